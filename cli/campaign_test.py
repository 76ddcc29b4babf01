"""Campaigns on the engine and on small adapters, from the command line to the reproducer."""

import json
import os
import subprocess
import sys

import pytest

FAULTS = {
    "size-as-method": ("engine:traced", ["--kind", "snippets", "--runs", 1500]),
    "numpy-scalar-left": ("engine:eager", ["--kind", "snippets", "--runs", 600]),
    "numpy-scalar-right": ("engine:eager", ["--kind", "snippets", "--runs", 600]),
    "unique-ignores-is-sorted": ("engine:ir", ["--ops", "unique,add,sort,sum", "--runs", 300]),
}
WITH_A_FINDING = [
    "--fault",
    "unique-ignores-is-sorted",
    "--ops",
    "unique",
    "--runs",
    80,
    "--blind",
]


def run_reproducer(path, fault):
    environment = {**os.environ, "TENSORSIFT_FAULT": fault}
    return subprocess.run([sys.executable, path], env=environment, capture_output=True).returncode


def test_the_engine_alone_gives_no_finding(tensorsift):
    status, summary = tensorsift.fuzz("--runs", 1200, "--blind")
    assert (status, summary["findings"], summary["cases"]) == (0, [], 1200)
    assert summary["valid"] >= 0.95 * summary["cases"]
    assert summary["inconclusive"] <= 0.05 * summary["cases"]
    assert summary["compiled"] > summary["cases"] / 2


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(name, marks=[pytest.mark.slow] * ("snippets" in flags))
        for name, (_, flags) in FAULTS.items()
    ],
)
def test_a_planted_fault_is_found_with_a_small_reproducer(tensorsift, tmp_path, fault):
    stage, flags = FAULTS[fault]
    status, summary = tensorsift.fuzz("--fault", fault, "--blind", *flags)
    assert status == 1
    assert {finding["stage"] for finding in summary["findings"]} == {stage}
    smallest = min(summary["findings"], key=lambda finding: finding["statements"])
    assert smallest["statements"] <= 3
    reproducer = tmp_path / "out" / smallest["reproducer"]
    assert run_reproducer(reproducer, fault) == 1
    assert run_reproducer(reproducer, "") == 0
    for path in (reproducer, reproducer.with_name("case.json")):
        status, line = tensorsift.json("replay", path, "--fault", fault)
        assert (status, line["stage"], line["kind"]) == (1, stage, smallest["kind"])
        assert tensorsift.json("replay", path)[1]["verdict"] == "agree"


@pytest.mark.slow
@pytest.mark.parametrize("packs", [False, True])
def test_a_crash_is_a_finding_and_the_campaign_goes_on(tensorsift, adapter, packs):
    target = adapter("os.abort()", packs)
    # So short a run has one pack, which must hold a sine.
    operators = "sin,add,sum" if packs else "sin,add,sum,reshape,abs,maximum,sort,cumsum,eq,mul"
    flags = ["--kind", "programs", "--ops", operators]
    status, summary = tensorsift.fuzz("--target", target, "--runs", 90, "--blind", *flags)
    assert (status, summary["cases"]) == (1, 90)
    assert {(f["kind"], f["stage"], f["statements"]) for f in summary["findings"]} == {
        ("crash", f"{target}:fast", 1)
    }


def test_a_compiler_that_never_runs_is_an_error(tensorsift, adapter):
    done = tensorsift("fuzz", "--target", adapter("pass", counts=False), "--runs", 10)
    assert done.returncode == 2
    assert "ran no compiled graph" in done.stderr


@pytest.mark.slow
def test_a_waiting_hit_is_triaged_by_the_next_run(tensorsift, tmp_path):
    (finding,) = tensorsift.fuzz(*WITH_A_FINDING)[1]["findings"]
    case = json.loads((tmp_path / "out" / finding["reproducer"]).with_name("case.json").read_text())
    hit = tmp_path / "later" / "waiting" / "engine" / "hit"
    hit.parent.mkdir(parents=True)
    hit.write_text(json.dumps({"case": case, "seconds": 0}))
    flags = ["--fault", "unique-ignores-is-sorted", "--ops", "neg", "--runs", 1, "--out", "later"]
    _, summary = tensorsift.json("fuzz", *flags)
    assert [found["id"] for found in summary["findings"]] == [finding["id"]]
    assert not hit.exists()


def test_a_resumed_campaign_searches_for_all_its_runs(tensorsift, tmp_path):
    tensorsift.fuzz("--runs", 60)
    stored = len(list(tmp_path.glob("out/corpus/*")))
    assert tensorsift.fuzz("--runs", 20)[1]["cases"] == stored + 20 > 20


def test_jobs_share_the_replay_of_a_corpus(tensorsift, tmp_path):
    tensorsift.fuzz("--runs", 60, "--kind", "programs")
    stored = len(list(tmp_path.glob("out/corpus/*")))
    flags = ["--runs", 20, "--jobs", 2, "--kind", "programs", "--out", "out"]
    # The job that starts later may also replay what the other has added by then.
    assert (
        stored + 20 <= tensorsift.json("fuzz", *flags)[1]["cases"] <= stored + 30 < 2 * stored + 20
    )


@pytest.mark.slow
def test_a_slow_corpus_leaves_time_to_search(tensorsift, adapter, tmp_path):
    corpus = tmp_path / "out" / "corpus"
    corpus.mkdir(parents=True)
    for i in range(200):
        (corpus / str(i)).write_text(sine_of(i))
    flags = ["--ops", "abs", "--kind", "programs", "--time", "8s", "--runs", 5]
    assert tensorsift.fuzz("--target", adapter("time.sleep(0.1)"), *flags)[0] == 0
    counts = tensorsift.runs()[-1]["operators"]
    assert 0 < counts["sin"]["float32"][0] <= 21
    assert sum(judged for judged, _ in counts["abs"].values()) > 0


def sine_of(number):
    x = {"type": "tensor", "dtype": "float32", "shape": [1], "bytes": f"{number:02x}00803f"}
    variable = {"kind": "variable", "name": "x"}
    sine = {"kind": "apply", "name": "sin", "form": "function", "children": [variable]}
    return json.dumps(
        {
            "format": "tensorsift-case",
            "version": 1,
            "parameters": ["x"],
            "preamble": [],
            "body": [{"kind": "return", "children": [sine]}],
            "calls": [[{"kind": "literal", "value": x}]],
        }
    )


@pytest.mark.parametrize("on_engine", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_seed_and_runs_fix_the_cases_and_findings_of_one_job(tensorsift, adapter, on_engine):
    if on_engine:
        flags = ["--fault", "neg-subtracts-from-zero", "--ops", "neg,add,sum", "--runs", 250]
    else:
        target = adapter("raise RuntimeError('no sines')", packs=True)
        flags = ["--target", target, "--ops", "sin,add,sum", "--kind", "programs", "--runs", 150]

    def outcome(seed, out):
        _, summary = tensorsift.json("fuzz", *flags, "--jobs", 1, "--seed", seed, "--out", out)
        (run,) = tensorsift.runs(out)
        return run["tally"], run["operators"], [(f["id"], f["hits"]) for f in summary["findings"]]

    first = outcome(3, "a")
    assert first[2]
    assert first == outcome(3, "b") != outcome(4, "c")


def test_prune_keeps_the_coverage_and_what_is_not_its_own(tensorsift, tmp_path):
    tensorsift.fuzz("--runs", 80, "--target", "engine:ir")
    corpus = tmp_path / "out" / "corpus"
    originals = list(corpus.iterdir())
    for path in originals:
        path.with_suffix(".longer").write_text(path.read_text() + "\n")
    (corpus / "notes.txt").write_text("mine")
    status, first = tensorsift.json("prune", "out")
    assert (status, first["target"], first["unjudged"]) == (0, "engine:ir", 1)
    assert first["kept"] == len(list(corpus.iterdir()))
    assert first["removed"] >= 0.9 * len(originals)
    assert (corpus / "notes.txt").read_text() == "mine"
    second = tensorsift.json("prune", "out")[1]
    assert second["coverage"] == pytest.approx(first["coverage"], rel=0.01)


def test_prune_removes_nothing_where_it_cannot_tell(tensorsift, tmp_path, root):
    numpy = root / "examples" / "numpy_adapter.py"
    for target in ("engine:ir", numpy):
        tensorsift.fuzz("--runs", 20, "--target", target)
    before = set(tmp_path.glob("out/corpus/*"))
    for flags, cause in (([], "choose with --target"), (["--target", numpy], "no coverage")):
        done = tensorsift("prune", "out", *flags)
        assert (done.returncode, cause in done.stderr) == (2, True)
    assert set(tmp_path.glob("out/corpus/*")) == before != set()


def test_the_example_adapter_gives_no_finding(tensorsift, root):
    target = root / "examples" / "numpy_adapter.py"
    status, summary = tensorsift.fuzz(
        "--target", target, "--kind", "snippets", "--runs", 300, "--blind"
    )
    assert (status, summary["findings"]) == (0, [])
