import pytest

from tensorsift_worker.testing import numpy_snippet

X = "(np.array([1.0, 2.0]),)"
ONE = {"index": [0], "low": "1.0", "high": "1.0"}
OBSERVING = """
OBSERVE_PYTHON = True
seen = []
def f(x):
    seen.append(x)
    return {result}, x
def compiled(x):
    return {wrong}, x
def inputs():
    yield (1,)
    seen.append(5)
    yield (2,)
"""


def proposals(worker, source, fact):
    return worker.ask("short_scripts", source=source, stage="fast", fact=fact)["scripts"]


def first_that_works(worker, source, fact):
    for script in proposals(worker, source, fact):
        if worker.execute(script["control"]).returncode == 0:
            done = worker.execute(script["text"])
            lines = script["text"].count("\n")
            if f"line {lines}, in <module>" in done.stderr:
                return script["text"], done.stderr.splitlines()[-1]
    return None, None


@pytest.mark.parametrize(
    ("right", "wrong", "fact", "error"),
    [
        ("return x", "return x + 1", {"kind": "value", **ONE}, "AssertionError: 2.0"),
        (
            "v = x * 1\nreturn v,",
            "return x * 3",
            {"kind": "value", "path": ["result", 0], **ONE},
            "AssertionError: 3.0",
        ),
        (
            "return 0",
            "x += 3",
            {"kind": "mutation", "path": ["arguments", 0], **ONE},
            "AssertionError: 4.0",
        ),
        (
            "return x",
            "return x[0]",
            {"kind": "shape", "shape": [2]},
            "AssertionError: expected (2,)",
        ),
        (
            "return x * 1",
            "return x",
            {"kind": "alias", "other": ["arguments", 0], "shared": False},
            "AssertionError",
        ),
        ("return x", "return {}[1]", {"kind": "raises"}, "KeyError: 1"),
        (
            "return x[5]",
            "return x",
            {"kind": "missing-error", "expected": "IndexError: too far"},
            "AssertionError: Exception not raised",
        ),
    ],
)
def test_each_kind_of_failure_has_a_short_script(worker, right, wrong, fact, error):
    text, said = first_that_works(worker, numpy_snippet(right, X, wrong), fact)
    assert said.startswith(error)
    assert "inputs" not in text
    assert len([line for line in text.splitlines() if line]) <= 12


def test_an_argument_may_take_several_lines(worker):
    source = numpy_snippet("return x", "(np.ones(2)\n        * 1,)", "return x + 1")
    assert first_that_works(worker, source, {"kind": "value", **ONE})[1] == "AssertionError: 2.0"


def test_an_argument_does_not_replace_a_global(worker):
    source = numpy_snippet("return x", X, extra="x = 3")
    assert proposals(worker, source, {"kind": "value", **ONE}) == []


def test_what_happens_between_calls_stays(worker):
    source = OBSERVING.format(result="list(seen)", wrong="[]")
    fact = {"kind": "value", "call": 1, "path": ["result", 0, "text"]}
    text, said = first_that_works(worker, source, {**fact, "expected": "[1, 5, 2]", "actual": "[]"})
    assert "seen.append(5)" in text
    assert said == "AssertionError: []"


def test_two_objects_are_compared_by_identity(worker):
    source = OBSERVING.format(result="seen", wrong="[]")
    fact = {
        "kind": "mutation",
        "path": ["globals", "seen", "text"],
        "expected": "<as in result[0]>",
    }
    text, said = first_that_works(worker, source, {**fact, "actual": "[]"})
    assert ("seen is result[0]" in text, said) == (True, "AssertionError: (False, True)")


@pytest.mark.parametrize(
    ("calls", "fact"),
    [(X, {"kind": "hang"}), (X, {"kind": "crash", "megabytes": 9}), ("(x,) for x in [1]", {})],
)
def test_what_needs_the_reproducer_gets_no_proposal(worker, calls, fact):
    assert proposals(worker, numpy_snippet("return x", calls), {"kind": "raises", **fact}) == []
