"""`verify` as a user runs it. The sweeps have tests of their own."""

import os
import signal
import subprocess
import sys

import pytest

# Each property, a planted fault that breaks it, and operators that reach the fault quickly.
BROKEN_BY = [
    ("operators-match-reference", "floor-divide-rounds-first", "floor_divide"),
    ("integer-limits-are-survived", "lowest-by-minus-one-traps", "remainder"),
    ("degenerate-shapes-work", "empty-reduction-is-zero", "prod"),
    ("invalid-calls-raise", "in-place-skips-cast-check", "mul"),
    ("views-share-writes", "flatten-copies-zero-dim", "flatten"),
    ("inputs-are-unchanged", "plus-equals-mutates", "add"),
    ("gradients-match-reference", "acos-gradient-sign", "acos"),
    ("gradients-compose", "shared-value-gradient-overwritten", "mul,sin"),
    ("forms-agree", "in-place-skips-cast-check", "div"),
    ("layout-is-irrelevant", "argmax-in-storage-order", "argmax"),
    ("position-is-irrelevant", "vector-extreme-drops-nan", "amax"),
    ("batching-is-irrelevant", "triangle-spans-batch", "tril"),
    ("identities-change-nothing", "fold-drops-float-plus-zero", "neg"),
    ("repeats-stay-apart", "cse-merges-returned-results", "sin"),
    ("attributes-agree", "size-as-method", "neg"),
    ("scalars-work-on-either-side", "numpy-scalar-right", "add"),
    ("ndarrays-are-refused", "ndarray-left", "add"),
    ("tracing-changes-nothing", "lost-global-write", "add"),
    ("cached-calls-equal-fresh", "guard-ignores-extents", "add"),
    ("graph-breaks-change-nothing", "resume-restarts-loop", "add"),
    ("legacy-ops-translate", "pixel-unshuffle-lacks-definition", "pixel_unshuffle"),
    ("inferred-meta-is-executed", "dpsgd-lacks-infer-meta", "dpsgd"),
    ("attribute-types-agree", "frobenius-norm-axis-stays-attribute", "frobenius_norm"),
    ("attribute-and-tensor-forms-agree", "repeats-tensor-ignored", "repeat_interleave"),
    ("declared-types-translate", "raw-declaration-taken-as-dtype", "randint"),
    ("kernel-keys-are-registered", "seed-kernel-key-is-int64", "random_seed"),
    ("flags-select-kernels", "unique-ignores-is-sorted", "unique"),
    ("scalars-keep-their-precision", "inserted-scalars-are-float32", "full_like"),
    ("feeds-reach-the-program", "feed-declared-float32", "zeros_like"),
    ("stages-draw-alike", "exponential-loses-lambda", "exponential"),
    ("list-operands-combine", "combine-moves-repeated-operand", "add_n"),
    ("executors-agree", "fusion-tiles-broadcast-operand", "add,mul"),
    ("same-seed-same-values", "seed-keeps-position", "uniform"),
    ("distributions-are-right", "rate-taken-for-scale", "exponential"),
]


# The faults that copy reported defects of Paddle, OneFlow and PyTorch, and a property that finds
# each without a filter.
REPORTED_DEFECTS = {
    "size-as-method": "attributes-agree",
    "size-as-tensor": "attributes-agree",
    "numel-folded-to-int": "attributes-agree",
    "plus-equals-mutates": "inputs-are-unchanged",
    "pixel-unshuffle-lacks-definition": "legacy-ops-translate",
    "imag-has-extra-output": "legacy-ops-translate",
    "dpsgd-lacks-infer-meta": "inferred-meta-is-executed",
    "exponential-loses-lambda": "stages-draw-alike",
    "frobenius-norm-axis-stays-attribute": "attribute-types-agree",
    "momentum-axis-sought-as-attribute": "attribute-types-agree",
    "repeats-tensor-ignored": "attribute-and-tensor-forms-agree",
    "raw-declaration-taken-as-dtype": "declared-types-translate",
    "seed-kernel-key-is-int64": "kernel-keys-are-registered",
    "unique-ignores-is-sorted": "flags-select-kernels",
    "combine-moves-repeated-operand": "list-operands-combine",
    "feed-declared-float32": "feeds-reach-the-program",
    "shape-only-input-not-fed": "feeds-reach-the-program",
    "inserted-scalars-are-float32": "scalars-keep-their-precision",
    "numpy-scalar-left": "scalars-work-on-either-side",
    "numpy-scalar-right": "scalars-work-on-either-side",
    "numpy-bool-as-float": "scalars-work-on-either-side",
    "numpy-complex64-as-float": "scalars-work-on-either-side",
    "ndarray-left": "ndarrays-are-refused",
    "floats-keep-left-dtype": "promotion-table",
}


def verify(tensorsift, *arguments):
    return tensorsift.json("verify", "--seed", 1, "--out", "out", "--timeout", "20s", *arguments)


def statuses(result):
    return {entry["name"]: entry["status"] for entry in result["properties"]}


def test_each_law_has_a_fault_that_breaks_it(tensorsift):
    _, listed = tensorsift.json("verify", "--list")
    laws = {entry["name"] for entry in listed if not entry["exhaustive"]}
    assert len(laws) >= 25
    assert laws == {name for name, _, _ in BROKEN_BY} | {"bad-feeds-are-named"}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "fault", "operators"), BROKEN_BY)
def test_a_fault_breaks_its_law(tensorsift, name, fault, operators):
    asked = ["--property", name, "--fault", fault, "--ops", operators]
    # Most faults show in the short form, which costs a fraction of the whole.
    status, result = verify(tensorsift, *asked, "--short")
    if statuses(result) != {name: "failed"}:
        status, result = verify(tensorsift, *asked)
    (entry,) = result["properties"]
    assert (status, entry["status"]) == (1, "failed")
    findings = [f for cause in result["findings"] for f in [cause, *cause["variants"]]]
    assert set() < set(entry["findings"]) <= {finding["id"] for finding in findings}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(("fault", "name"), REPORTED_DEFECTS.items())
def test_a_reported_defect_is_found_unaided(tensorsift, fault, name, seed):
    status, result = tensorsift.json("verify", "--property", name, "--fault", fault, "--seed", seed)
    assert (status, statuses(result)) == (1, {name: "failed"})


@pytest.mark.parametrize(
    ("defect", "title"),
    [
        ("[declared[0] if x is None else x for x in feeds]", "a missing feed"),
        (
            "[x if x is None else x.cast(engine.bool).cast(engine.float32) for x in feeds]",
            "dtype",
        ),
    ],
)
def test_an_executor_that_makes_up_feeds_breaks_their_law(
    tensorsift, tmp_path, monkeypatch, defect, title
):
    (tmp_path / "sitecustomize.py").write_text(
        "from tensorsift import engine\n"
        "run = engine.run_program\n"
        f"engine.run_program = lambda f, declared, feeds, **k: run(f, declared, {defect}, **k)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    status, result = verify(tensorsift, "--property", "bad-feeds-are-named")
    assert (status, statuses(result)) == (1, {"bad-feeds-are-named": "failed"})
    assert all(title in finding["title"] for finding in result["findings"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "defect"),
    [
        ("distributions-are-right", "uniform = lambda *a, **k: engine.to_tensor([])"),
        ("distributions-are-right", "uniform = lambda *a, **k: uniform(*a, **k) * 1.001"),
        ("bad-feeds-are-named", "run_program = lambda *a, **k: 1 / 0"),
    ],
)
def test_a_broken_function_does_not_pass(tensorsift, tmp_path, monkeypatch, name, defect):
    patch = f"from tensorsift import engine\nuniform = engine.uniform\nengine.{defect}\n"
    (tmp_path / "sitecustomize.py").write_text(patch)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert verify(tensorsift, "--property", name)[0] == 1


def test_the_short_form_passes_on_the_engine(tensorsift):
    status, result = verify(tensorsift, "--short", "--device", "cpu")
    assert (status, result["findings"]) == (0, [])
    others = {name for name, status in statuses(result).items() if status != "passed"}
    assert all(name.startswith("gpu-") for name in others)
    assert not any(entry["exhaustive"] for entry in result["properties"])


@pytest.mark.slow
def test_a_finding_has_a_reproducer_and_a_life(tensorsift, tmp_path):
    asked = ["--property", "distributions-are-right,gradients-match-reference", "--ops", "acos"]
    asked += ["--target", "engine:eager", "--dtypes", "float32", "--short"]
    faulty = [*asked, "--fault", "acos-gradient-sign,rate-taken-for-scale"]
    status, result = verify(tensorsift, *faulty)
    assert (status, len(result["findings"])) == (1, 2)
    for finding in result["findings"]:
        for fault, expected in [(faulty[-1], 1), ("", 0)]:
            command = [sys.executable, tmp_path / "out" / finding["reproducer"]]
            done = subprocess.run(command, env={**os.environ, "TENSORSIFT_FAULT": fault})
            assert done.returncode == expected
    assert tensorsift("accept", "out", "--known", "known.toml").returncode == 0
    status, result = verify(tensorsift, *faulty, "--known", "known.toml")
    assert (status, set(statuses(result).values())) == (0, {"failed"})
    status, result = verify(tensorsift, *asked)
    assert (status, {finding["state"] for finding in result["findings"]}) == (0, {"fixed"})


def test_a_seed_fixes_the_cases_whatever_else_runs(tensorsift, tmp_path):
    def checked(folder, *arguments):
        law = ["--property", "forms-agree", "--fault", "in-place-skips-cast-check", "--runs", 20]
        law += ["--target", "engine:eager", "--ops", "add,div"]
        _, result = tensorsift.json("verify", "--out", folder, *law, *arguments)
        entry = next(entry for entry in result["properties"] if entry["name"] == "forms-agree")
        return entry, [
            (tmp_path / folder / f["reproducer"]).read_text() for f in result["findings"]
        ]

    first = checked("a", "--seed", 3)
    assert first[1]
    assert first == checked("b", "--seed", 3, "--property", "attributes-agree", "--jobs", 2)
    assert any(first != checked(str(seed), "--seed", seed) for seed in (4, 5, 6))


def test_what_meets_no_case_is_vacuous(tensorsift):
    laws = "legacy-ops-translate,stages-draw-alike,gradients-match-reference,forms-agree"
    only = ["--target", "engine:eager", "--ops", "eq", "--runs", 20]
    status, result = verify(tensorsift, "--property", laws, *only)
    assert status == 0
    assert [name for name, status in statuses(result).items() if status != "vacuous"] == [
        "forms-agree"
    ]
    status, result = verify(tensorsift, "--property", "legacy-ops-translate", *only)
    assert (status, statuses(result)) == (2, {"legacy-ops-translate": "vacuous"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "fault", "operators"),
    [
        ("layout-is-irrelevant", "neg-subtracts-from-zero", "neg"),
        ("position-is-irrelevant", "neg-subtracts-from-zero", "neg"),
        ("gradients-match-reference", "neg-subtracts-from-zero", "neg"),
        ("cached-calls-equal-fresh", "fold-commutes-subtraction", "sub"),
    ],
)
def test_a_fault_of_another_kind_is_found_but_not_blamed(tensorsift, name, fault, operators):
    only = ["--fault", fault, "--ops", operators, "--runs", 100]
    status, result = verify(tensorsift, "--property", name, *only)
    assert (status, statuses(result)) == (1, {name: "passed"})


def test_an_unknown_property_is_refused(tensorsift):
    done = tensorsift("verify", "--property", "forms-agre")
    assert done.returncode == 2
    assert "unknown property 'forms-agre'" in done.stderr


def test_an_interrupted_run_passes_nothing_that_it_has_not_checked(tensorsift, tmp_path):
    laws = "distributions-are-right,forms-agree"
    command = [tensorsift.path, "verify", "--property", laws, "--runs", "100000000", "--out", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        # Until it has recorded its run, it has no summary to print.
        while tensorsift("report", "out", "--junit", "junit.xml").stderr.count("no case was") == 0:
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        output = process.stdout.read()
    assert process.returncode == 2
    assert ("forms-agree" in output, "passed" in output) == (True, False)
