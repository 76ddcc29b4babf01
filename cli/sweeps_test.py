"""The exhaustive sweeps of `verify`, under planted faults and on a library with odd defects."""

import pytest

# NumPy, but for one operator whose spelling is a defective helper.
ADAPTER = """
import sys

sys.path.append({examples!r})
import numpy_adapter


class Adapter(numpy_adapter.Adapter):
    dialect = {{
        "extends": "numpy",
        "imports": ["import os"],
        "literals": {{"helper_defective": {helper!r}}},
        "operators": [{{"names": {name!r}, "operator": [], "function": [{call!r}]}}],
    }}
"""


def sweep(tensorsift, name, *arguments):
    """The property's entry, the titles of the findings, and the tables."""
    common = ["--seed", 1, "--out", "out", "--timeout", "20s", "--device", "cpu"]
    status, result = tensorsift.json("verify", "--property", name, *common, *arguments)
    (entry,) = result["properties"]
    assert status == (1 if result["findings"] else 0)
    findings = [f for cause in result["findings"] for f in [cause, *cause["variants"]]]
    return entry, [finding["title"] for finding in findings], result["tables"]


def defective(tmp_path, root, name, parameters, *body):
    helper = "".join([f"def defective({parameters}):\n", *(f"    {line}\n" for line in body)])
    call = "defective({x}, {y})" if "," in parameters else "defective({x})"
    text = ADAPTER.format(examples=str(root / "examples"), helper=helper, name=name, call=call)
    (tmp_path / "defective.py").write_text(text)
    return ["--target", "defective.py", "--ops", name]


def text_of(cell):
    return cell if isinstance(cell, str) else cell["text"]


def marked(tables):
    """Each marked cell's text, by the first cell of its row and its column."""
    return {
        (text_of(row[0]), column): cell["text"]
        for table in tables
        for row in table["rows"]
        for column, cell in zip(table["columns"], row)
        if not isinstance(cell, str) and cell.get("marked")
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "dtypes", "place", "text"),
    [
        ("numpy-bool-as-float", "bool,int32", ("np.bool", "i32"), "f32, not i32"),
        ("numpy-complex64-as-float", "complex64", ("np.c64", "c64"), "wrong value"),
        ("numpy-scalar-left", "float64", ("np.f64", "f64"), "ndarray, not tensor"),
        ("numpy-scalar-right", "int64", ("np.i64", "i64"), "raises"),
        ("floats-keep-left-dtype", "float16,float32", ("f16", "f32"), "f16, not f32"),
        ("zero-dim-never-promotes", "int32,float32", ("0-d f32", "i32"), "i32, not f32"),
    ],
)
def test_the_promotion_table_marks_a_fault(tensorsift, fault, dtypes, place, text):
    only = ["--fault", fault, "--ops", "add,mul", "--dtypes", dtypes]
    entry, titles, tables = sweep(tensorsift, "promotion-table", *only)
    assert entry["status"] == "failed"
    assert marked(tables)[place] == text
    assert 1 <= len(titles) <= 3


def test_values_show_the_dtype_in_which_a_comparison_is_made(tensorsift):
    only = ["--fault", "numpy-complex64-as-float", "--ops", "eq", "--dtypes", "int32,complex64"]
    _, _, tables = sweep(tensorsift, "promotion-table", *only)
    assert marked(tables)["np.c64", "i32"] == "wrong value"


def test_operators_that_promote_alike_share_a_table(tensorsift):
    only = ["--ops", "add,mul,div", "--dtypes", "uint8,int8"]
    entry, _, tables = sweep(tensorsift, "promotion-table", *only)
    # Four tensors and three scalars, but never two scalars.
    assert (entry["status"], entry["cases"]) == ("passed", 3 * (7 * 7 - 3 * 3))
    assert [table["title"] for table in tables] == ["Promotion: add, mul", "Promotion: div"]
    assert [text_of(cell) for cell in tables[0]["rows"][0][:4]] == ["u8", "either", "u8", "i16"]


@pytest.mark.slow
def test_a_crash_or_a_refusal_costs_only_its_cell(tensorsift, tmp_path, root):
    target = defective(
        tmp_path,
        root,
        "maximum",
        "x, y",
        'if (x.ndim, y.ndim, x.dtype, y.dtype) == (1, 1, "int8", "int64"):',
        "    os.abort()",
        'if (x.ndim, y.ndim, x.dtype, y.dtype) == (1, 1, "int64", "int8"):',
        '    raise TypeError("no such kernel")',
        "return np.maximum(x, y)",
    )
    entry, titles, tables = sweep(tensorsift, "promotion-table", *target, "--dtypes", "int8,int64")
    assert set(marked(tables).values()) == {"crash"}
    assert "15 cells judged on eager; 1 deviate, 1 refused" in entry["note"]
    assert titles == ["maximum(int8, int64) crashes with SIGABRT"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "uses"),
    [
        ("size-as-method", {"x.size", "x.size()", "y + x.size", "callable(x.size)"}),
        ("size-as-tensor", {"x.size"}),
        ("numel-folded-to-int", {"x.numel()"}),
    ],
)
def test_every_attribute_shows_a_fault_of_the_tracer(tensorsift, fault, uses):
    only = ["--fault", fault, "--dtypes", "float32", "--target", "engine:traced"]
    entry, _, tables = sweep(tensorsift, "every-attribute", *only)
    assert entry["status"] == "failed"
    assert {use for use, _ in marked(tables)} == uses
    assert all(text.startswith("traced: ") for text in marked(tables).values())


def test_one_wrong_half_input_is_found(tensorsift):
    only = ["--fault", "neg-subtracts-from-zero", "--ops", "neg,exp", "--target", "engine:eager"]
    entry, titles, tables = sweep(tensorsift, "every-half-input", *only)
    assert marked(tables) == {("neg", "float16"): "0; 1 wrong", ("neg", "bfloat16"): "0; 1 wrong"}
    assert titles == ["neg(float32) gives 0.0, not -0.0, given zero"]
    # Every pattern of bits, with all NaNs as one.
    assert f"{2 * (2 * 65536 - 2046 - 254 + 2)} elements" in entry["note"]
    assert text_of(tables[0]["rows"][1][1]).startswith("0.5 at ")


def test_an_error_of_the_vector_path_keeps_its_vector(tensorsift, tmp_path, root):
    target = defective(
        tmp_path,
        root,
        "sqrt",
        "x",
        "y = np.sqrt(x)",
        "return np.where(x == 2.25, y + 2**-8, y) if x.size >= 16 else y",
    )
    entry, _, tables = sweep(tensorsift, "every-half-input", *target)
    assert entry["status"] == "failed"
    assert marked(tables) == {("sqrt", "float16"): "4 at 2.25; 1 wrong"}


def test_every_byte_pair_looks_past_a_zero_divisor(tensorsift):
    only = [
        "--fault",
        "integer-floor-divide-truncates",
        "--ops",
        "floor_divide",
        "--dtypes",
        "int8",
    ]
    entry, _, tables = sweep(tensorsift, "every-byte-pair", *only, "--target", "engine:eager")
    signed = range(-128, 128)
    wrong = sum(x * y < 0 and x % y != 0 for x in signed for y in signed)
    assert entry["status"] == "failed"
    assert marked(tables)["floor_divide", "int8, int8"].endswith(f"; {wrong} wrong")


@pytest.mark.slow
def test_refused_and_undefined_pairs_hide_nothing(tensorsift, tmp_path, root):
    target = defective(
        tmp_path,
        root,
        "floor_divide",
        "x, y",
        "if np.any(y == 0) or np.any((x >= 120) & (y == 77)):",
        '    raise ValueError("a bad divisor")',
        "if np.any((x == -128) & (y == -1)):",
        "    os.abort()",
        "return x // y + np.asarray((x == 100) & (y == 78))",
    )
    _, titles, tables = sweep(tensorsift, "every-byte-pair", *target, "--dtypes", "int8")
    assert marked(tables) == {
        ("floor_divide", "int8, int8"): "1 at (100, 78); 1 wrong; crash at (-128, -1); 8 refused"
    }
    assert len(titles) == 2


@pytest.mark.parametrize("name", ["promotion-table", "every-half-input", "every-byte-pair"])
def test_a_sweep_with_nothing_to_cover_is_vacuous(tensorsift, name):
    done = tensorsift("verify", "--property", name, "--ops", "sum", "--out", "out")
    assert done.returncode == 2
    assert f"vacuous     {name}" in done.stdout
