"""`replay` and `minimize` on programs that the reference cannot interpret."""

import subprocess
import sys

import pytest
from tensorsift_worker.testing import TWO_STAGE_ADAPTER, numpy_snippet

ONES = "(np.ones(3),)"
WAVE = "(np.sin(np.arange(1.0, 200.0)).astype('float32'),)"
STATE = "import types\nlog = []\nbox = types.SimpleNamespace(count=0)\ntable = {1: 0}"

# name: f, what the compiler runs instead, the calls, and the kind of the fact
BUGS = {
    "floor of an exact quotient": (
        "return x // y",
        "return np.floor(x / y)",
        "(np.float32([2, 7]), np.float32([0.2, 2]))",
        "value",
    ),
    "the same after a copy": (
        "return x.copy()[::-1] // y",
        "return np.floor(x / y)",
        "(np.array([1.0]), np.array([0.1]))",
        "value",
    ),
    "one part in a thousand": ("return np.exp(x)", "return np.exp(x) * 1.001", WAVE, "value"),
    "float64 through float32": (
        "return x / 3",
        "return (x / 3).astype('float32').astype('float64')",
        ONES,
        "value",
    ),
    "last bit of an exact operator": (
        "return np.floor(x)",
        "return np.nextafter(x, np.inf)",
        "(np.float32([8388609]),)",
        "value",
    ),
    "sign of zero": ("return x + 0.0", "return x.copy()", "(np.array([-0.0]),)", "value"),
    "lost nan": ("return x * 0", "return np.zeros(1)", "(np.array([np.nan]),)", "value"),
    "integer off by one": ("return x + 1", "return x + 0", "(np.array([2**62]),)", "value"),
    "imaginary part": ("return x * 1j", "return x * -1j", ONES, "value"),
    "wrong index beside ties": (
        "return x.argmax()",
        "return x.argmin()",
        "(np.eye(3)[1],)",
        "value",
    ),
    "later call": ("return x * y", "return x * 2", "(1.0, 2), (1.0, 3)", "value"),
    "filled empty array": (
        "z = np.empty(3)\nz[:] = x\nreturn z",
        "return x * 2",
        ONES,
        "value",
    ),
    "beside a mask": (
        "return np.where(x > 0, x @ x, np.float32(-1e9))",
        "return np.where(x > 0, x @ x * 2, np.float32(-1e9))",
        "(np.sin(np.arange(64.0)).reshape(8, 8).astype('float32'),)",
        "value",
    ),
    "text": ("return 'a'", "return 'b'", ONES, "value"),
    "set": ("return {1, 2}", "return {1}", ONES, "value"),
    "dtype object": ("return x.dtype", "return np.dtype('int8')", ONES, "value"),
    "python type": ("return 1", "return True", ONES, "type"),
    "length": ("return x.shape", "return ()", ONES, "type"),
    "keys": ("return {'a': 1}", "return {'b': 1}", ONES, "type"),
    "dtype": ("return x + 1", "return np.float32(x + 1)", ONES, "dtype"),
    "shape": ("return x + 1", "return x[None] + 1", ONES, "shape"),
    "alias": ("return x * 1", "return x", ONES, "alias"),
    "lost write": ("x += 1", "x = x + 1", ONES, "mutation"),
    "lost attribute write": ("box.count += 1", "pass", ONES, "mutation"),
    "lost item write": ("table[1] = 5", "pass", ONES, "mutation"),
    "lost append": ("log.append(1)", "pass", ONES, "type"),
    "error": ("return x", "raise KeyError('lowering')", ONES, "raises"),
    "missing error": ("return x[9]", "return x[0]", ONES, "missing-error"),
}

BENIGN = {
    "low bits of a wider intermediate": (
        "return (x / 3).astype('float32').view('int32') & 255",
        "return (x.astype('float32') / 3).view('int32') & 255",
        "(np.float16([1, 2, 5]),)",
    ),
    "wider intermediate": (
        "return (x + y) - x",
        "return y.copy()",
        "(np.float16([4096]), np.float16([1]))",
    ),
    "elided cast": ("return x.astype(np.float16).astype(np.float32)", "return x.copy()", WAVE),
    "summation order": (
        "return x.sum()",
        "return np.sort(x).cumsum()[-1]",
        "(np.array([1e17, -1e17, 1.0, 3.0]),)",
    ),
    "long naive sum": (
        "return x.sum()",
        "return x.cumsum()[-1]",
        "(np.full(20000, 0.1, 'float32'),)",
    ),
    "floor of a rounded value": (
        "return np.floor(x / 49 * 49)",
        "return np.floor(x)",
        "(np.arange(9.0),)",
    ),
    "either zero": ("return np.maximum(x, -x)", "return -np.maximum(x, -x)", "(np.zeros(1),)"),
    "either zero as a remainder": ("return x % x", "return -(x % x)", ONES),
    "root of a polynomial": (
        "return np.polyval(y, x)",
        "return x * x - 2 + 2e-16",
        "(np.array([-3, 1.41421356, 0.3, 2]), np.array([1.0, 0, -2]))",
    ),
    "avoided overflow": ("return np.log(np.exp(x))", "return x + 0", "(np.array([1e3]),)"),
    "tie": ("return x.argmax()", "return np.int64(2)", "(np.array([4, 1, 4]),)"),
    "random": ("return np.random.rand(2)", "return np.random.rand(3)[1:]", ONES),
    "duplicate writes": (
        "x[y] = np.arange(2.0)",
        "x[y] = np.arange(2.0)[::-1]",
        "(np.ones(3), np.array([1, 1]))",
    ),
    "uninitialised": ("return np.empty(3)", "return np.full(3, 7.5)", ONES),
    "cast out of range": (
        "return x.astype('int32')",
        "return np.int32([7])",
        "(np.array([1e20]),)",
    ),
    "shape decided by rounding": (
        "return x[x / 49 * 49 < x]",
        "return x[:0].copy()",
        "(np.arange(9.0),)",
    ),
}

SETTLED = (
    "either zero",
    "either zero as a remainder",
    "root of a polynomial",
    "wider intermediate",
    "elided cast",
    "summation order",
    "long naive sum",
    "floor of a rounded value",
)
# No case can say what this does, so the reference takes no snippet that has it.
OPAQUE = "np.seterr(all='ignore')\n"


@pytest.fixture
def run(tensorsift, tmp_path):
    """Runs a command on a snippet, whose function `compiled` is what the compiler makes of `f`."""
    (tmp_path / "two.py").write_text(TWO_STAGE_ADAPTER)

    def run(command, source, *flags, stage="fast"):
        (tmp_path / "s.py").write_text(source)
        return tensorsift.json(command, "s.py", "--target", f"two.py:{stage}", *flags)[1]

    return run


def status_of(text, tmp_path):
    (tmp_path / "check.py").write_text(text)
    return subprocess.run([sys.executable, "check.py"], cwd=tmp_path).returncode


@pytest.mark.slow
@pytest.mark.parametrize("name", BUGS)
def test_a_bug_diverges_and_its_reproducer_follows_the_bug(run, tmp_path, name):
    body, compiled, calls, kind = BUGS[name]
    source = numpy_snippet(body, calls, compiled, OPAQUE + STATE)
    result = run("minimize", source, "-o", "o.py", "--time", "0.001s")
    assert (result["kind"], result["confirmed"]) == (kind, True)
    fixed = (tmp_path / "o.py").read_text().replace("def compiled(", "def fixed(")
    assert status_of(fixed, tmp_path) == 0


def test_a_permitted_difference_agrees_or_says_why_it_is_suspect(tensorsift, run, tmp_path):
    for name, (body, compiled, calls) in BENIGN.items():
        (tmp_path / f"{name}.py").write_text(numpy_snippet(body, calls, compiled, OPAQUE))
    files = [f"{name}.py" for name in BENIGN]
    status, lines = tensorsift.json_lines("replay", *files, "--target", "two.py:fast")
    verdicts = {name: (line["verdict"], "why" in line) for name, line in zip(BENIGN, lines)}
    assert verdicts == {
        name: ("agree", False) if name in SETTLED else ("suspect", True) for name in BENIGN
    }
    assert status == 0


@pytest.mark.parametrize(
    ("body", "compiled", "verdict", "why"),
    [
        ("return np.exp(x)", "return np.nextafter(np.exp(x), 9)", "agree", ""),
        (
            "return x",
            "raise NotImplementedError('no')",
            "unsupported",
            ":fast raises NotImplemented",
        ),
        ("return x[9]", "raise RuntimeError", "unsupported", ":eager raises IndexError"),
    ],
)
def test_other_verdicts(run, body, compiled, verdict, why):
    line = run("replay", numpy_snippet(body, ONES, compiled, OPAQUE))
    assert (line["verdict"], why in line.get("why", "")) == (verdict, True)


@pytest.mark.parametrize("extra", ["", OPAQUE], ids=["lifted", "opaque"])
def test_a_refused_call_does_not_cover_a_wrong_one(run, extra):
    compiled = "if y: raise NotImplementedError\nreturn x * 2"
    source = numpy_snippet("return x + y", "(np.ones(2), 1), (np.ones(2), 0)", compiled, extra)
    line = run("replay", source.replace("y=None", "y"))
    assert (line["verdict"], line["call"]) == ("diverge", 1)


def test_a_stage_must_match_eager_where_the_reference_leaves_a_result_open(run):
    calls = "(np.int8([1]), np.int8([9]))"
    source = numpy_snippet("return x << y", calls, "return x << (y % 8)").replace("y=None", "y")
    assert run("replay", source)["verdict"] == "diverge"


@pytest.mark.parametrize(
    ("body", "entries", "outcome"),
    [
        ("return x / 3", "np.full(3, 0.3333333333333334)", "agree"),
        ("return x / 3", "np.full(3, 0.3333)", "diverge"),
        ("return x[9]", "IndexError", "agree"),
        ("return x[9]", "ValueError", "diverge"),
        ("return x", "IndexError", "diverge"),
        ("return x", "1, 2", "one entry per call"),
    ],
)
def test_expected_decides_on_eager_too(run, body, entries, outcome):
    source = numpy_snippet(body, ONES, extra=f"def expected(): return [{entries}]")
    line = run("replay", source, stage="eager")
    assert outcome in line.get("error", line["verdict"])


def test_a_tensor_beyond_the_limits_of_the_reference_is_judged(run):
    compiled = "z = x.copy()\nz[-1] = 2\nreturn z"
    line = run("replay", numpy_snippet("return +x", "(np.ones(2**20 + 1, 'int8'),)", compiled))
    assert (line["verdict"], line["place"]) == ("diverge", f"result[{2**20}]")


PRODUCT = "(np.random.randn(64, 64).astype('float16'),)"


def test_errors_too_small_to_see_alone_add_up_and_are_explained(run):
    source = numpy_snippet("return x @ x", PRODUCT, "return (x @ x) * (1 + 2**-8)", OPAQUE)
    line = run("replay", source, "--explain")
    place = line["explanation"]["places"][0]
    assert (line["verdict"], place["place"]) == ("diverge", "result")
    assert place["stage_error"] > 10 * place["eager_error"] > 0
    assert place["distance"] > place["spread"]


def test_a_reproducer_draws_the_inputs_that_showed_the_bug(run, tmp_path):
    source = numpy_snippet("return np.tanh(x)", "(np.random.randn(999),)", "return x * 1", OPAQUE)
    assert run("minimize", source, "-o", "o.py", "--time", "0.001s")["confirmed"]
    fixed = (tmp_path / "o.py").read_text().replace("def compiled(", "def fixed(")
    assert status_of(fixed, tmp_path) == 0


def test_the_baseline_gets_a_verdict_of_its_own(tensorsift, tmp_path):
    (tmp_path / "s.py").write_text(
        "from tensorsift import engine\ndef f(x): return x + x.size\n"
        "def inputs(): return [(engine.to_tensor([1]),)]\n"
    )
    flags = ["--fault", "size-as-method", "--baseline-python", sys.executable]
    status, line = tensorsift.json("replay", "s.py", "--target", "engine:traced", *flags)
    assert (status, line["verdict"], line["baseline"]["verdict"]) == (1, "diverge", "agree")


# Its compiler raises one class of error, from one place, for two reasons.
JIT = """
def jit(function):
    def run(*arguments):
        names = function.__code__.co_names
        if "einsum" in names or not names:
            raise RuntimeError("einsum has no lowering" if names else "the graph is empty")
        return function(*arguments)
    return run
"""
JIT_ADAPTER = f"""{TWO_STAGE_ADAPTER}{JIT}
Adapter.compile = lambda self, function, stage, options: jit(function)
Adapter.spelling = lambda self, stage, options, fact: {{
    "helpers": [{JIT!r}], "compiled": "f" if stage == "eager" else "jit(f)"
}}
Adapter.variable_prefixes = ("MINE_",)
"""
LAYERS = """import numpy as np
def f(x, w, unused):
    h = np.maximum(x @ w, 0).reshape(6, 4, 8)
    for _ in range(2):
        h = h - h.mean(axis=(0, 1), keepdims=True)
    return {"out": np.tanh(np.einsum("ijk->kji", h, optimize=False)) + 1}
def inputs():
    return [(np.random.randn(24, 16), np.random.randn(16, 8), 3)]
"""


def test_minimizing_keeps_the_error_and_the_settings_but_no_secret(run, tmp_path, monkeypatch):
    (tmp_path / "two.py").write_text(JIT_ADAPTER)
    variables = {"MINE_FAST": "1", "MINE_TOKEN": "abc", "MINE_SERVER": "u:p@h", "OTHER": "1"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    result = run("minimize", LAYERS, "-o", "o.py")
    assert (result["title"], result["statements"], result["confirmed"]) == (
        "einsum raises RuntimeError: einsum has no lowering",
        1,
        True,
    )
    text = (tmp_path / "o.py").read_text()
    assert [name for name in variables if name in text] == ["MINE_FAST"]
    assert ("randn" in text, "optimize" in text) == (False, False)
