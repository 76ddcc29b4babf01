"""What released versions stored opens whole, and other versions are refused by name."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

RELEASES = sorted(Path(__file__).with_name("testdata").glob("released-*.tar.gz"))
ELSEWHERE = ["--ops", "abs", "--kind", "programs", "--runs", 3, "--jobs", 1]
KEPT = ("id", "title", "kind", "stage", "pass", "signature", "statements", "hits", "reproducer")


def members(summary):
    return [f for cause in summary["findings"] for f in (cause, *cause["variants"])]


def by_id(summary):
    return {finding["id"]: {key: finding[key] for key in KEPT} for finding in members(summary)}


def states(summary):
    return {finding["state"] for finding in members(summary)}


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path):
    """Unpacks `campaign/` and `known.toml`. Gives that campaign's summary, and its faults."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert len(members(summary)) >= 3
    return summary, ["--fault", (tmp_path / "faults.txt").read_text().strip()]


def test_there_is_data_of_a_release():
    assert RELEASES


def test_a_released_folder_is_read_without_being_changed(tensorsift, release, tmp_path):
    stored, _ = release
    database = tmp_path / "campaign" / "campaign.sqlite"
    before = database.read_bytes()
    status, report = tensorsift.json("report", "campaign")
    assert (status, by_id(report), states(report)) == (0, by_id(stored), {"new"})
    page = (tmp_path / "campaign" / "report.html").read_text()
    assert page.count('"format":"tensorsift-details"') == len(by_id(stored))
    assert tensorsift("report", "campaign", "--known", "known.toml").returncode == 0
    merged = tensorsift.json("merge", "campaign", "--out", "merged")[1]
    assert (by_id(merged), merged["cases"]) == (by_id(stored), stored["cases"])
    assert database.read_bytes() == before


def test_a_released_folder_resumes(tensorsift, release, tmp_path):
    stored, faults = release
    corpus = set((tmp_path / "campaign" / "corpus").iterdir())
    (earlier,) = tensorsift.runs("campaign")
    resume = ["fuzz", *ELSEWHERE, "--out", "campaign"]
    status, summary = tensorsift.json(*resume, *faults, "--known", "known.toml")
    assert (status, by_id(summary), states(summary)) == (0, by_id(stored), {"known"})
    status, summary = tensorsift.json(*resume)
    assert (status, by_id(summary), states(summary)) == (0, by_id(stored), {"fixed"})
    assert tensorsift.runs("campaign")[0] == earlier
    assert corpus <= set((tmp_path / "campaign" / "corpus").iterdir())


def test_released_known_findings_name_the_same_bugs_in_a_fresh_folder(tensorsift, release):
    stored, faults = release
    status, summary = tensorsift.json("fuzz", *ELSEWHERE, *faults, "--known", "known.toml")
    assert (status, states(summary)) == (0, {"known"})
    verdicts = {entry["id"]: entry["status"] for entry in summary["known"]}
    assert verdicts == dict.fromkeys(by_id(stored), "reproduces")


def test_released_cases_replay(tensorsift, release, tmp_path):
    _, faults = release
    findings = sorted(tmp_path.glob("campaign/findings/*/case.json"))
    corpus = sorted(tmp_path.glob("campaign/corpus/*"))
    _, lines = tensorsift.json_lines("replay", *findings, *faults)
    assert {line["verdict"] for line in lines} == {"diverge"}
    status, lines = tensorsift.json_lines("replay", *findings, *corpus)
    assert (status, len(lines)) == (0, len(findings) + len(corpus))


@pytest.mark.parametrize(
    ("version", "cause"), [(1, "no release"), (2, "no release"), (99, "a later tensorsift")]
)
def test_another_version_is_refused_and_left_alone(tensorsift, tmp_path, version, cause):
    (tmp_path / "out").mkdir()
    path = tmp_path / "out" / "campaign.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {version}")
    before = path.read_bytes()
    for command in (["fuzz", "--runs", 1, "--out", "out"], ["report", "out"]):
        refusal = tensorsift.refusal(*command)
        assert f"format version {version}," in refusal
        assert cause in refusal
    assert path.read_bytes() == before


@pytest.mark.parametrize("column", ["kind", "state"])
def test_a_word_that_no_release_wrote_is_damage(tensorsift, release, tmp_path, column):
    with closing(sqlite3.connect(tmp_path / "campaign" / "campaign.sqlite")) as database, database:
        database.execute(f"UPDATE findings SET {column} = 'odd'")
    refusal = tensorsift.refusal("report", "campaign")
    assert "campaign.sqlite is damaged: unknown word 'odd'" in refusal
