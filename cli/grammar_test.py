"""Campaigns on the Python grammar, against NumPy with a tracer that models Python wrongly."""

import json
import subprocess
import sys

import pytest

# `trace` runs `f` with other builtins, and perhaps takes its second call for its first.
ADAPTER = '''
import runpy

TRACE = """
def trace(f):
    import builtins, types
    wrong = {{**vars(builtins), **{wrong}}}
    results = []

    def traced(*arguments):
        f.__globals__["__builtins__"] = wrong
        copy = types.FunctionType(f.__code__, f.__globals__)
        f.__globals__["__builtins__"] = builtins
        results.append(copy(*arguments))
        return results[{call}]

    return traced
"""
exec(TRACE)


class Adapter(runpy.run_path({base!r})["Adapter"]):
    forks = True
    stages = [{{"name": "eager"}}, {{"name": "traced", "parent": "eager", "traces": True}}]
    runs = 0

    def compile(self, function, stage, options):
        return trace(function)

    def graph_runs(self):
        self.runs += 1
        return self.runs

    def spelling(self, stage, options, fact):
        return {{"helpers": [TRACE], "compiled": "trace(f)" if stage == "traced" else "f"}}
'''
IGNORES_REVERSE = "{'sorted': lambda items, key=None, reverse=0: sorted(items, key=key)}"
DROPS_THE_SIGN = "{'bin': lambda n: bin(n).lstrip('-'), 'chr': lambda n: chr(n + 1)}"


@pytest.fixture
def fuzz(tensorsift, tmp_path, root):
    def run(*flags, wrong="{}", call=-1, runs=700):
        base = str(root / "examples" / "numpy_adapter.py")
        (tmp_path / "tracer.py").write_text(ADAPTER.format(base=base, wrong=wrong, call=call))
        return tensorsift.fuzz("--target", "tracer.py", "--kind", "python", "--runs", runs, *flags)

    return run


def test_a_faithful_tracer_gives_no_finding(fuzz):
    status, summary = fuzz()
    assert (status, summary["findings"], summary["unrunnable"]) == (0, [], 0)
    assert summary["observations"] > 3 * summary["cases"]


@pytest.mark.slow
def test_the_life_of_a_finding(fuzz, tensorsift, tmp_path):
    status, summary = fuzz(wrong=IGNORES_REVERSE, runs=1500)
    assert status == 1
    for finding in summary["findings"]:
        assert "construct: with reverse=<bool>" in finding["conditions"]
        assert (finding["severity"], finding["statements"]) == ("high", 2)
    reproducer = tmp_path / "out" / summary["findings"][0]["reproducer"]
    assert subprocess.run([sys.executable, reproducer]).returncode == 1
    code = json.loads(reproducer.with_name("details.json").read_text())["script"]["text"]
    for text, status in [
        (code, 1),
        (code.replace("lambda items, key=None, reverse=0: sorted(items, key=key)", "sorted"), 0),
    ]:
        assert subprocess.run([sys.executable, "-c", text]).returncode == status
    for file in (reproducer, reproducer.with_name("case.json")):
        assert tensorsift.json("replay", file, "--target", "tracer.py")[1]["verdict"] == "diverge"

    assert tensorsift("accept", "out", "--known", "known.toml").returncode == 0
    (tmp_path / "out").rename(tmp_path / "first")
    assert fuzz("--known", "known.toml", wrong=IGNORES_REVERSE, runs=300)[0] == 0
    both = "{**" + IGNORES_REVERSE + ", **" + DROPS_THE_SIGN + "}"
    status, summary = fuzz("--known", "known.toml", wrong=both, runs=1500)
    new = [finding["title"] for finding in summary["findings"] if finding["state"] == "new"]
    assert status == 1
    assert all("bin(" in title or "chr(" in title for title in new)
    assert {finding["state"] for finding in fuzz(runs=1)[1]["findings"]} == {"fixed"}


def test_a_missing_guard_needs_its_change_and_a_later_call(fuzz):
    status, summary = fuzz(call=0, runs=12)
    assert status == 1
    assert all("later call" in finding["conditions"] for finding in summary["findings"])


def test_a_corpus_cannot_bring_its_own_code(fuzz, tmp_path):
    fuzz(runs=1)
    node = {"kind": "opaque", "form": "function", "parts": ["open('ran', 'w')"]}
    target = {"kind": "variable", "name": "v1"}
    node["construct"] = ["int", "3", "plain"]
    case = {"format": "tensorsift-case", "version": 2, "parameters": ["x"], "preamble": []}
    case.update(
        body=[{"kind": "assign", "children": [target, node]}], calls=[[{"kind": "literal"}]]
    )
    (tmp_path / "out" / "corpus" / "planted").write_text(json.dumps(case))
    assert fuzz(runs=5)[0] == 0
    assert not (tmp_path / "ran").exists()


def test_the_engines_tracer_falls_back_on_what_it_does_not_model(tensorsift):
    status, summary = tensorsift.fuzz("--kind", "python", "--runs", 400)
    assert (status, summary["findings"]) == (0, [])
    assert summary["compiled"] > 100


def test_generated_files_replay(tensorsift, tmp_path):
    tensorsift("generate", "--kind", "python", "--count", 10, "--seed", 1, "--out", "files")
    status, lines = tensorsift.json_lines(
        "replay", *(tmp_path / "files").iterdir(), "--target", "engine:traced"
    )
    assert (status, [line["verdict"] for line in lines]) == (0, ["agree"] * 10)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--target", "engine:eager"], "traces Python"), (["--ops", "sin"], "takes no --ops")],
)
def test_the_kind_is_refused_where_it_cannot_run(tensorsift, flags, cause):
    assert cause in tensorsift.refusal("fuzz", "--kind", "python", *flags)
