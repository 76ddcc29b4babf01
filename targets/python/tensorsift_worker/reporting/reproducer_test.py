import pytest

from tensorsift_worker.testing import numpy_snippet


def reproducer(worker, source, fact, **fields):
    return worker.ask("reproducer", source=source, stage="eager", fact=fact, **fields)["text"]


@pytest.mark.parametrize(
    ("value", "low", "high", "nan", "status"),
    [
        ("0.0", "-0.0", "0.0", False, 0),
        ("-0.0", "0.0", "1.0", False, 1),
        ("0.0", "-1.0", "-0.0", False, 1),
        ("np.nan", "-inf", "inf", False, 1),
        ("np.nan", "1.0", "1.0", True, 0),
        ("np.inf", None, None, True, 1),
        ("2**62 + 1", str(2**62), str(2**62), False, 1),
        ("np.float16(0.1)", "0.1", "0.1", False, 1),
    ],
)
def test_bounds_are_checked_exactly(worker, value, low, high, nan, status):
    fact = {"kind": "value", "path": ["result"], "index": [0], "low": low, "high": high, "nan": nan}
    text = reproducer(worker, numpy_snippet(f"return np.array([{value}])", "(0,)"), fact)
    assert worker.execute(text).returncode == status


@pytest.mark.parametrize(
    ("body", "fact", "status"),
    [
        ("os.abort()", {"kind": "crash"}, 1),
        ("raise ValueError", {"kind": "crash"}, 0),
        ("while True: pass", {"kind": "hang", "seconds": 1}, 1),
        ("return x", {"kind": "hang", "seconds": 600}, 0),
    ],
)
def test_crashes_and_hangs_are_watched_from_outside(worker, body, fact, status):
    text = reproducer(worker, numpy_snippet(body, "(0,)", extra="import os"), fact)
    assert worker.execute(text).returncode == status


@pytest.mark.parametrize("kind", ["raises", "crash"])
def test_a_missing_framework_is_status_two(worker, kind):
    source = numpy_snippet("return x", "(0,)", extra="import absent_framework")
    done = worker.execute(reproducer(worker, source, {"kind": kind}))
    assert (done.returncode, "No module named 'absent_framework'" in done.stderr) == (2, True)


def test_a_reproducer_is_a_snippet_whose_reproducer_is_itself(worker):
    source = "# target: old\nfrom __future__ import annotations\n" + numpy_snippet("1 / x", "(0,)")
    fields = {"title": "Division\nraises", "options": {"dynamic": "true"}}
    text = reproducer(worker, source, {"kind": "raises"}, **fields)
    assert text.splitlines()[1:4] == ["# options: dynamic", "# Division", "# raises"]
    assert reproducer(worker, text, {"kind": "raises"}, **fields) == text
    assert "raised" in worker.ask("run", stage="eager", sources=[text])["runs"][0]["calls"][0]
    assert worker.execute(text).returncode == 1
