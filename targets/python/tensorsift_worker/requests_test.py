import signal

import numpy as np
import pytest

from tensorsift_worker.testing import NUMPY_ADAPTER, Client, numpy_snippet
from tensorsift_worker.values import elements_of


def calls_of(worker, source, stage="eager", **fields):
    return worker.ask("run", stage=stage, sources=[source], **fields)["runs"][0]["calls"]


def test_the_example_adapter_greets_and_passes_its_selfcheck(tmp_path):
    with Client(tmp_path) as client:
        assert "hello first" in client.ask("selfcheck", stage="eager")["error"]
        hello = client.ask("hello", framework=NUMPY_ADAPTER, device="cpu", options={})
        assert (hello["protocol"], hello["framework"]) == (1, "numpy")
        assert [stage["name"] for stage in hello["stages"]] == ["eager"]
        assert client.ask("selfcheck", stage="eager").keys() == {"rss_mb"}
    assert client.process.returncode == 0


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"framework": "keras"}, "unknown framework"),
        ({"framework": "absent.py"}, "no adapter file"),
        ({"framework": NUMPY_ADAPTER, "device": "cuda"}, "only on the CPU"),
        ({"framework": NUMPY_ADAPTER, "options": {"fast": "1"}}, "unknown option 'fast'"),
        ({"framework": NUMPY_ADAPTER, "options": {"dynamic": "maybe"}}, "true, false or auto"),
    ],
)
def test_a_bad_hello_is_explained(tmp_path, fields, message):
    with Client(tmp_path) as client:
        assert message in client.ask("hello", **fields)["error"]


@pytest.mark.parametrize(
    ("stage", "message"),
    [("lazy", "no compiled graph"), ("lossy", "went unseen"), ("gone", "it was removed")],
)
def test_selfcheck_rejects_a_stage_that_would_prove_nothing(worker, stage, message):
    assert message in worker.ask("selfcheck", stage=stage)["error"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef f(:\n", ":2: syntax error"),
        ("def inputs(): return [()]", "no function f"),
        ("def f(): pass\ndef inputs(): return 1 / 0", "inputs() raised at line 2"),
        ("def f(x): pass\ndef inputs(): return [1]", "argument tuples"),
        ("raise SystemExit(3)", "SystemExit"),
    ],
)
def test_a_bad_snippet_is_an_error(worker, source, message):
    assert message in worker.ask("run", stage="eager", sources=[source])["error"]


def test_a_bad_request_leaves_the_worker_serving(worker):
    assert "JSON object" in worker.send(b"\xff{")["error"]
    assert "lacks 'stage'" in worker.ask("run")["error"]
    assert "error" not in worker.ask("selfcheck", stage="fast")


def test_each_call_is_recorded_at_once_and_an_error_does_not_end_the_run(worker):
    body = "log.append(y)\nx += 1\nreturn x[1:], 6 // y"
    source = numpy_snippet(body, "(shared, 0), (shared, 2)", extra="log = []\nshared = np.zeros(2)")
    first, second = calls_of(worker, source)
    assert first["raised"]["type"] == "ZeroDivisionError"
    assert "ArithmeticError" in first["raised"]["bases"]
    assert [elements_of(call["arguments"][0])[0] for call in (first, second)] == [1, 2]
    assert second["globals"]["keys"] == ["log", "shared"]
    view, quotient = second["result"]["items"]
    assert view["storage"] == second["arguments"][0]["storage"]
    assert (quotient["type"], elements_of(quotient)) == ("python", 3)


def test_values_keep_their_python_type(worker):
    body = (
        "loop = []\nloop.append(loop)\n"
        "return True, np.float64(-0.0), np.dtype('int8'), '\\ud800', 2**70, ..., {1: None}, loop"
    )
    items = calls_of(worker, numpy_snippet(body, "(0,)"))[0]["result"]["items"]
    types = ["python", "numpy", "dtype", "str", "other", "ellipsis", "dict", "list"]
    assert [item["type"] for item in items] == types
    assert np.signbit(elements_of(items[1]))
    assert items[3]["text"].encode() == b"\\ud800"


def test_steps_are_returned_even_from_a_call_that_raises(worker):
    source = numpy_snippet("_step(x)\nx += 1\n_step(x)\nx.missing", "(np.zeros(1),)")
    (call,) = calls_of(worker, source, steps=True)
    assert "raised" in call
    assert [elements_of(step)[0] for step in call["steps"]] == [0, 1]


def test_a_recipe_does_what_its_snippet_does(worker):
    body = "_step(y := x[1:])\ny[0] = 7\n_step(None)\nreturn y * 2"
    snippet = numpy_snippet(body, "(np.arange(3),), (np.arange(1),)")
    recipe = {
        "header": "import numpy as np",
        "calls": [[["def step(c0): return np.arange(c0)", [], [size]]] for size in (3, 1)],
    }
    steps = [
        ["def step(v0, c0): return v0[c0:]", [0], [1]],
        ["def step(v0, c0, c1): v0[c0] = c1", [1], [0, 7]],
        ["def step(v0, c0): return v0 * c0", [1], [2]],
    ]
    expected = calls_of(worker, snippet, steps=True)
    assert elements_of(expected[0]["result"]).tolist() == [14, 4]
    assert expected[1]["raised"]["type"] == "IndexError"
    for form in ({"source": snippet}, {"body": steps, "differentiate": []}):
        assert calls_of(worker, {**recipe, **form}, steps=True) == expected


def test_a_pack_is_one_function_and_fails_as_one(worker):
    sources = [numpy_snippet(f"return x * {factor}", "(1,), (2,)") for factor in (3, 5)]
    runs = worker.ask("run", stage="fast", sources=sources)["runs"]
    assert [[elements_of(call["result"]) for call in run["calls"]] for run in runs] == [
        [3, 6],
        [5, 10],
    ]
    assert runs[0]["compiled"] == 2
    sources.append(numpy_snippet("return 1 // (x - 2)", "(1,), (2,)"))
    reply = worker.ask("run", stage="fast", sources=sources)
    assert (reply["pack_failed"], reply["suspect"]) == (True, len(sources) - 1)


def test_coverage_reports_only_what_is_new(worker):
    source = numpy_snippet("return email.utils.quote('a')", "(0,)", extra="import email.utils")
    first, second = (
        worker.ask("run", stage="fast", sources=[source], coverage=True)["coverage"] for _ in "12"
    )
    assert first
    assert not second


def test_a_crash_is_seen_as_the_end_of_the_stream(tmp_path):
    with Client(tmp_path) as client:
        client.ask("hello", framework=NUMPY_ADAPTER)
        source = numpy_snippet("os.abort()", "(0,)", extra="import os")
        assert client.ask("run", stage="eager", sources=[source]) is None
    assert client.process.returncode == -signal.SIGABRT


def test_read_accepts_other_editors_files_and_names_the_bad_line(worker, tmp_path):
    path = tmp_path / "case.py"
    path.write_bytes(b"\xef\xbb\xbfdef f():\r\n\tpass\r\ndef inputs(): pass\r\nexpected = f\r\n")
    (reply,) = worker.ask("read", path=str(path))["snippets"]
    assert reply["source"].startswith("def f():\n\tpass\n")
    assert reply["has_expected"]
    path.write_bytes(b"#\n#\nx = '\xff'\n")
    assert "case.py:3" in worker.ask("read", path=str(path))["error"]
    assert "cannot read" in worker.ask("read", path=str(tmp_path))["error"]
