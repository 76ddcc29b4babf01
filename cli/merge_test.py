"""Shards, and the merging of campaign folders."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

NEG = ["--fault", "neg-subtracts-from-zero", "--ops", "neg"]
EXTREMES = ["--fault", "vector-extreme-drops-nan", "--runs", 600]


@pytest.fixture
def fuzz(tensorsift):
    def run(out, *flags):
        runs = [] if "--runs" in flags else ["--runs", 50]
        common = ["--jobs", 1, "--seed", 1, "--blind", "--kind", "programs", "--timeout", "20s"]
        return tensorsift.json("fuzz", "--out", out, *common, *runs, *flags)[1]

    return run


@pytest.fixture
def merge(tensorsift):
    return lambda *arguments, out="all": tensorsift.json("merge", *arguments, "--out", out)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def names(folder):
    return {path.name for path in folder.iterdir()}


def states(summary):
    return [finding["state"] for finding in summary["findings"]]


def ids_by_cause(summary):
    return sorted(sorted(f["id"] for f in [c, *c["variants"]]) for c in summary["findings"])


def test_shards_of_one_seed_do_different_work_and_each_can_be_repeated(fuzz, tmp_path):
    for out, shard in [("a", "1/2"), ("b", "2/2"), ("again", "2/2")]:
        fuzz(out, "--shard", shard, "--runs", 40)
    a, b, again = (names(tmp_path / out / "corpus") for out in ("a", "b", "again"))
    assert len(a) > 10 and not a & b
    assert len(b & again) > 0.8 * len(b)


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "1/2/3", "a/b", "-1/-1"])
def test_a_wrong_shard_is_named(tensorsift, shard):
    done = tensorsift("fuzz", f"--shard={shard}", "--runs", 1)
    assert (done.returncode, f"'{shard}' is not I/N" in done.stderr) == (2, True)


@pytest.mark.slow
def test_merged_shards_give_one_finding_for_each_fault(fuzz, merge, tensorsift, tmp_path):
    faults = ["neg-subtracts-from-zero", "acos-gradient-sign", "vector-extreme-drops-nan"]
    flags = ["--fault", ",".join(faults), "--ops", "neg,acos,amax,amin", "--runs", 1200]
    shards = [fuzz(f"shard-{i}", "--shard", f"{i}/3", *flags) for i in (1, 2, 3)]
    assert sum(len(shard["findings"]) for shard in shards) > len(faults)
    status, summary = merge("shard-1", "shard-2", "shard-3")
    assert (status, summary["cases"], len(summary["findings"])) == (1, 3600, len(faults))
    reproducers = [tmp_path / "all" / finding["reproducer"] for finding in summary["findings"]]
    for fault in faults:
        _, lines = tensorsift.json_lines("replay", *reproducers, "--fault", fault)
        assert [line["verdict"] for line in lines].count("diverge") == 1


def test_merging_adds_up_leaves_its_inputs_alone_and_can_be_repeated(fuzz, merge, tmp_path):
    shards = [fuzz(out, "--shard", f"{i}/2", *NEG) for i, out in [(1, "a"), (2, "b")]]
    for out in "ab":
        (tmp_path / out / "waiting" / "engine" / "hit").write_text(out)
    before = [contents(tmp_path / out) for out in "ab"]
    status, summary = merge("a", "b")
    (finding,) = summary["findings"]
    assert (status, summary["cases"], summary["untriaged_hits"]) == (1, 100, 2)
    assert finding["hits"] == sum(shard["findings"][0]["hits"] for shard in shards)
    assert [contents(tmp_path / out) for out in "ab"] == before
    merged = tmp_path / "all"
    assert names(merged / "corpus") == names(tmp_path / "a/corpus") | names(tmp_path / "b/corpus")
    assert names((merged / finding["reproducer"]).parent) >= {"case.json", "issue.md"}
    assert finding["id"] in (merged / "report.html").read_text()

    files = contents(merged).keys()
    assert merge("b", "a", "all", "a") == (1, summary)
    assert contents(merged).keys() == files
    assert merge("all", "b", out="other") == (1, summary)


def test_what_shards_resumed_from_is_counted_once(fuzz, merge, tmp_path):
    (start,) = fuzz("start", *NEG)["findings"]
    added = 0
    for i in (1, 2):
        shutil.copytree(tmp_path / "start", tmp_path / f"s{i}")
        added += fuzz(f"s{i}", "--shard", f"{i}/2", *NEG)["findings"][0]["hits"] - start["hits"]
    _, summary = merge("s1", "s2")
    assert added > 0
    assert (summary["runs"], summary["findings"][0]["hits"]) == (3, start["hits"] + added)


@pytest.mark.slow
def test_findings_of_one_cause_are_joined_as_in_one_campaign(fuzz, merge, tmp_path):
    fuzz("a", *EXTREMES, "--ops", "amax")
    fuzz("b", *EXTREMES, "--ops", "amin")
    joined = ids_by_cause(merge("a", "b")[1])
    assert [len(ids) for ids in joined] == [2]
    assert ids_by_cause(merge("a", "b", "--python", "/nowhere/python", out="read")[1]) == joined
    # Without conditions, only running each operator on the other's operands shows it.
    for name in ("a", "b"):
        with closing(sqlite3.connect(tmp_path / name / "campaign.sqlite")) as database, database:
            database.execute("UPDATE findings SET conditions = 'null'")
    assert ids_by_cause(merge("a", "b", out="run")[1]) == joined
    status, apart = merge("a", "b", "--python", "/nowhere/python", out="apart")
    assert (status, len(apart["findings"])) == (1, 2)
    assert len(fuzz("a", *EXTREMES, "--ops", "amin")["findings"]) == 1


def test_a_cause_that_the_cases_show_needs_no_framework(fuzz, merge):
    flags = ["--fault", "cat-keeps-first-dtype", "--ops", "cat", "--runs", 60]
    (a,) = ids_by_cause(fuzz("a", *flags, "--dtypes", "int64,float32"))
    (b,) = ids_by_cause(fuzz("b", *flags, "--dtypes", "float32,complex64"))
    assert not set(a) & set(b)
    assert ids_by_cause(merge("a", "b", "--python", "/nowhere/python")[1]) == [sorted(a + b)]


@pytest.mark.slow
def test_the_latest_state_stands_in_any_order(fuzz, merge, tmp_path):
    fuzz("broken", *NEG)
    shutil.copytree(tmp_path / "broken", tmp_path / "mended")
    assert states(fuzz("mended", "--runs", 5)) == ["fixed"]
    assert states(fuzz("afresh", *NEG)) == ["new"]
    for inputs, expected in [
        (["broken", "mended"], (0, ["fixed"])),
        (["mended", "afresh"], (1, ["regressed"])),
        (["broken", "mended", "afresh"], (1, ["regressed"])),
    ]:
        for order in (inputs, inputs[::-1]):
            status, summary = merge(*order, out="-".join(order))
            assert (status, states(summary)) == expected


def test_a_failure_on_one_machine_outweighs_a_pass_on_another_at_that_time(fuzz, merge, tmp_path):
    fuzz("a", *NEG)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert states(fuzz("b", "--runs", 5)) == ["fixed"]
    with closing(sqlite3.connect(tmp_path / "a" / "campaign.sqlite")) as database, database:
        database.execute("UPDATE runs SET run = json_set(run, '$.seconds', 3600)")
    assert states(merge("a", "b")[1]) == states(merge("b", "a", out="other")[1]) == ["new"]


def test_known_findings_do_not_fail_a_merge(fuzz, merge, tensorsift, tmp_path):
    fuzz("a", *NEG)
    tensorsift("accept", "a", "--known", "known.toml")
    status, summary = merge("a", "--known", "known.toml", "--junit", "junit.xml")
    assert (status, states(summary)) == (0, ["known"])
    assert [entry["status"] for entry in summary["known"]] == ["reproduces"]
    assert "<testsuite" in (tmp_path / "junit.xml").read_text()


def test_a_merged_folder_resumes(fuzz, merge):
    (finding,) = fuzz("a", *NEG)["findings"]
    merge("a")
    resumed = fuzz("all", "--runs", 5)
    assert [(f["id"], f["state"]) for f in resumed["findings"]] == [(finding["id"], "fixed")]


def test_bad_inputs_are_named(fuzz, tensorsift, tmp_path):
    def complaint(*folders):
        done = tensorsift("merge", *folders, "--out", "all", "--json")
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    (finding,) = fuzz("a", *NEG)["findings"]
    assert "typo is not a campaign folder" in complaint("a", "typo")
    assert not (tmp_path / "all").exists()
    (tmp_path / "a" / finding["reproducer"]).unlink()
    assert "reproducer.py is missing" in complaint("a")
    with closing(sqlite3.connect(tmp_path / "a" / "campaign.sqlite")) as database, database:
        database.execute("UPDATE findings SET id = '../../x'")
    assert "'../../x' is not an id" in complaint("a")


def test_a_merge_of_runs_that_judged_nothing_is_an_error(fuzz, tensorsift, tmp_path):
    fuzz("a", "--runs", 5)
    with closing(sqlite3.connect(tmp_path / "a" / "campaign.sqlite")) as database, database:
        (run,) = (json.loads(row[0]) for row in database.execute("SELECT run FROM runs"))
        run["tally"]["unsupported"] = run["tally"]["cases"]
        database.execute("UPDATE runs SET run = ?", [json.dumps(run)])
    done = tensorsift("merge", "a", "--out", "all")
    assert (done.returncode, "no case was judged" in done.stderr) == (2, True)
