"""Campaigns on the engine and on small adapters, from the command line to the reproducer."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

# Without coverage, which varies a little between runs, a seed fixes the cases up to the first hit.
REPEATABLE = "--blind"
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
    REPEATABLE,
]

# NumPy with a second stage, which does `{fault}` in place of any function that calls np.sin.
ADAPTER = """
import os, runpy, time

class Adapter(runpy.run_path({base!r})["Adapter"]):
    stages = [{{"name": "eager"}}, {{"name": "fast", "parent": "eager", "packs": {packs}}}]
    runs = 0

    def compile(self, function, stage, options):
        def run(*arguments):
            self.runs += {counts}
            members = [v for k, v in function.__globals__.items() if k[0] == "f" and callable(v)]
            if any("sin" in member.__code__.co_names for member in members):
                {fault}
            return function(*arguments)
        return run

    def graph_runs(self):
        return self.runs

    def spelling(self, stage, options, fact):
        helper = "def fast(*arguments):\\n    {fault}"
        return {{"imports": ["import os, time"], "helpers": [helper], "compiled": "fast"}}
"""


@pytest.fixture
def adapter(tmp_path, root):
    def write(fault, packs=False, counts=True):
        base = str(root / "examples" / "numpy_adapter.py")
        path = tmp_path / "my adapter.py"
        path.write_text(ADAPTER.format(base=base, fault=fault, packs=packs, counts=counts))
        return path

    return write


def run_reproducer(path, fault):
    environment = {**os.environ, "TENSORSIFT_FAULT": fault}
    return subprocess.run([sys.executable, path], env=environment, capture_output=True).returncode


def test_the_engine_alone_gives_no_finding(tensorsift):
    status, summary = tensorsift.fuzz("--runs", 1200, REPEATABLE)
    assert (status, summary["findings"], summary["cases"]) == (0, [], 1200)
    assert summary["valid"] >= 0.95 * summary["cases"]
    assert summary["inconclusive"] <= 0.05 * summary["cases"]
    assert summary["compiled"] > summary["cases"] / 2


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found_with_a_small_reproducer(tensorsift, tmp_path, fault):
    stage, flags = FAULTS[fault]
    status, summary = tensorsift.fuzz("--fault", fault, REPEATABLE, *flags)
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


def test_a_finding_keeps_its_id_through_its_life(tensorsift, tmp_path):
    def states(*flags):
        status, summary = tensorsift.fuzz(*flags)
        return status, {finding["id"]: finding["state"] for finding in summary["findings"]}

    status, found = states(*WITH_A_FINDING)
    (id_,) = found
    assert (status, found[id_]) == (1, "new")
    (tmp_path / "known.toml").write_bytes(b"\xef\xbb\xbf# ours\r\nversion = 1\r\n")
    assert tensorsift.json("accept", "out", "--known", "known.toml") == (0, {"accepted": 1})
    assert b"# ours" in (tmp_path / "known.toml").read_bytes()
    assert states(*WITH_A_FINDING, "--known", "known.toml") == (0, {id_: "known"})
    assert states("--runs", 40) == (0, {id_: "fixed"})
    assert states(*WITH_A_FINDING) == (1, {id_: "regressed"})


@pytest.mark.parametrize("packs", [False, True])
def test_a_crash_is_a_finding_and_the_campaign_goes_on(tensorsift, adapter, packs):
    target = adapter("os.abort()", packs)
    flags = ["--kind", "programs", "--ops", "sin,add,sum,reshape,abs,maximum,sort,cumsum,eq,mul"]
    status, summary = tensorsift.fuzz("--target", target, "--runs", 300, REPEATABLE, *flags)
    assert (status, summary["cases"]) == (1, 300)
    assert {(f["kind"], f["stage"], f["statements"]) for f in summary["findings"]} == {
        ("crash", f"{target}:fast", 1)
    }


def test_a_hang_is_a_divergence(tensorsift, adapter, tmp_path):
    (tmp_path / "s.py").write_text(
        "import numpy as np\ndef f(x): return np.sin(x)\ndef inputs(): return [(np.ones(2),)]\n"
    )
    target = adapter("time.sleep(600)")
    status, line = tensorsift.json("replay", "s.py", "--target", target, "--timeout", "2s")
    assert (status, line["kind"]) == (1, "hang")


def test_a_compiler_that_never_runs_is_an_error(tensorsift, adapter):
    done = tensorsift("fuzz", "--target", adapter("pass", counts=False), "--runs", 10)
    assert done.returncode == 2
    assert "ran no compiled graph" in done.stderr


def test_an_interrupted_campaign_reports_and_keeps_others_out_until_then(tensorsift, tmp_path):
    command = [tensorsift.path, "fuzz", "--time", "10m", "--jobs", "1", "--out", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as campaign:
        try:
            while len(list(tmp_path.glob("out/corpus/*"))) < 20:
                assert campaign.poll() is None
                time.sleep(0.05)
            second = tensorsift("fuzz", "--runs", 1, "--out", "out")
        finally:
            campaign.send_signal(signal.SIGINT)
        assert "interrupted" in campaign.communicate()[0]
    assert second.returncode == 2
    assert "in use by another campaign" in second.stderr
    assert tensorsift.fuzz("--runs", 30)[0] == 0


def test_a_folder_of_a_later_format_is_refused_and_left_alone(tensorsift, tmp_path):
    (tmp_path / "out").mkdir()
    path = tmp_path / "out" / "campaign.sqlite"
    sqlite3.connect(path).execute("PRAGMA user_version = 99").connection.close()
    before = path.read_bytes()
    done = tensorsift("fuzz", "--runs", 1, "--out", "out")
    assert (done.returncode, path.read_bytes()) == (2, before)
    assert "format version 99" in done.stderr


def test_a_folder_of_version_1_opens_whole(tensorsift, tmp_path):
    (before,) = tensorsift.fuzz(*WITH_A_FINDING)[1]["findings"]
    with closing(sqlite3.connect(tmp_path / "out" / "campaign.sqlite")) as database:
        for column in ("pass", "origin", "same_as"):
            database.execute(f"ALTER TABLE findings DROP COLUMN {column}")
        database.execute("PRAGMA user_version = 1")
    status, summary = tensorsift.fuzz(
        "--fault", "unique-ignores-is-sorted", "--runs", 1, "--ops", "neg"
    )
    (after,) = summary["findings"]
    assert (status, {**after, "hits": 0}) == (1, {**before, "hits": 0})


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


def test_a_damaged_waiting_hit_is_named_and_set_aside(tensorsift, tmp_path):
    hit = tmp_path / "out" / "waiting" / "engine" / "hit"
    hit.parent.mkdir(parents=True)
    hit.write_text("{")
    done = tensorsift("fuzz", "--runs", 5, "--out", "out")
    assert (done.returncode, "hit is damaged" in done.stderr) == (2, True)
    assert hit.with_name(".damaged-hit").read_text() == "{"
    assert tensorsift.fuzz("--runs", 5)[0] == 0


def test_a_variant_is_listed_with_its_finding_but_known_only_by_its_own_id(tensorsift, tmp_path):
    flags = ["--fault", "vector-extreme-drops-nan", "--kind", "programs", REPEATABLE, "--runs", 600]
    (first,) = tensorsift.fuzz(*flags, "--ops", "amax")[1]["findings"]
    tensorsift("accept", "out", "--known", "known.toml")
    status, summary = tensorsift.fuzz(*flags, "--ops", "amin", "--known", "known.toml")
    assert (status, [found["state"] for found in summary["findings"]]) == (1, ["known", "new"])
    (both,) = tensorsift.fuzz(*flags, "--ops", "amin")[1]["findings"]
    assert both["id"] == first["id"]
    assert [variant["title"][:4] for variant in both["variants"]] == ["amin"]


def test_a_resumed_campaign_searches_for_all_its_runs(tensorsift, tmp_path):
    tensorsift.fuzz("--runs", 60)
    stored = len(list(tmp_path.glob("out/corpus/*")))
    assert tensorsift.fuzz("--runs", 20)[1]["cases"] == stored + 20


def test_the_example_adapter_gives_no_finding(tensorsift, root):
    target = root / "examples" / "numpy_adapter.py"
    status, summary = tensorsift.fuzz(
        "--target", target, "--kind", "snippets", "--runs", 300, REPEATABLE
    )
    assert (status, summary["findings"]) == (0, [])
