"""The exit status where a gate could mislead: moved, failed or merged folders, scripts and GPUs."""

import shutil
import sqlite3
from contextlib import closing

import pytest

ONLY = ["--kind", "programs", "--blind", "--timeout", "20s"]
FIND_NEG = [*ONLY, "--fault", "neg-subtracts-from-zero", "--ops", "neg", "--runs", 40]
FIND_SIN = [*ONLY, "--ops", "sin", "--runs", 10]
ELSEWHERE = [*ONLY, "--ops", "abs", "--runs", 3]
KNOWN = ["--known", "known.toml"]
SCRIPTED = ["verify", "--property", "distributions-are-right", "--short", "--seed", 1, "--jobs", 1]
BAD_RATE = ["--fault", "rate-taken-for-scale"]


def states(result):
    status, summary = result
    return status, [finding["state"] for finding in summary["findings"]]


def verdicts(result):
    return [(entry["status"], entry["why"]) for entry in result[1]["known"]]


@pytest.mark.slow
def test_a_finding_follows_its_adapter_to_another_folder(tensorsift, adapter, tmp_path):
    first = adapter("raise RuntimeError('no sines')")
    assert states(tensorsift.fuzz("--target", first, *FIND_SIN)) == (1, ["new"])
    tensorsift("accept", "out", *KNOWN)
    assert str(tmp_path) not in (tmp_path / "known.toml").read_text()
    (tmp_path / "checkout").mkdir()
    moved = ["--target", first.rename(tmp_path / "checkout" / first.name)]
    assert states(tensorsift.fuzz(*moved, *FIND_SIN)) == (1, ["new"])
    shutil.rmtree(tmp_path / "out")
    assert verdicts(tensorsift.fuzz(*moved, *ELSEWHERE, *KNOWN)) == [("reproduces", "")]
    done = tensorsift("prune", "out")
    assert (done.returncode, "name it with --target" in done.stderr) == (2, True)


@pytest.mark.slow
def test_a_script_is_fixed_only_once_it_runs_and_passes(tensorsift, tmp_path):
    _, summary = tensorsift.json(*SCRIPTED, *BAD_RATE, "--out", "out")
    (finding,) = summary["findings"]
    tensorsift("accept", "out", *KNOWN)
    script = tmp_path / "out" / "findings" / finding["id"] / "snippet.py"
    text = script.read_text()
    for change, why in [
        ("import os\ndef f(): os._exit(3)", "its case fails in another way"),
        ("import a_module_that_is_gone", "its case cannot run on this version"),
    ]:
        script.write_text(f"{text}\n{change}\n")
        result = tensorsift.fuzz(*ELSEWHERE, *KNOWN)
        assert (states(result), verdicts(result)) == ((0, ["known"]), [("unchecked", why)])
    script.write_text(text)
    assert states(tensorsift.fuzz(*ELSEWHERE, *KNOWN)) == (0, ["fixed"])
    assert states(tensorsift.fuzz(*ELSEWHERE, *BAD_RATE)) == (1, ["regressed"])


@pytest.mark.slow
def test_folders_of_verify_merge(tensorsift):
    for out in "ab":
        tensorsift(*SCRIPTED, *BAD_RATE, "--out", out)
    assert states(tensorsift.json("merge", "a", "b", "--out", "out")) == (1, ["new"])
    assert tensorsift.json("accept", "out", *KNOWN) == (0, {"accepted": 1})
    assert states(tensorsift.json("merge", "a", "--out", "out", *KNOWN)) == (0, ["known"])
    assert states(tensorsift.fuzz(*ELSEWHERE)) == (0, ["fixed"])


def test_a_vacuous_verify_passes_no_later_gate(tensorsift, tmp_path):
    only = ["--target", "engine:eager", "--ops", "bitwise_and", "--runs", 5]
    done = tensorsift("verify", "--property", "gradients-match-reference", *only, "--out", "out")
    assert (done.returncode, (tmp_path / "out" / "report.html").exists()) == (2, True)
    assert tensorsift("report", "out", "--junit", "junit.xml").returncode == 2
    assert tensorsift("merge", "out", "--out", "all").returncode == 2


def test_a_failed_or_empty_shard_fails_the_merge(tensorsift, tmp_path):
    assert tensorsift.fuzz(*ELSEWHERE)[0] == 0
    failing = ["--baseline-python", "/nowhere/python", "--out", "failed"]
    assert tensorsift("fuzz", *ELSEWHERE, *failing).returncode == 2
    assert tensorsift.fuzz(*ELSEWHERE)[0] == 0
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty" / "campaign.sqlite").touch()
    for shard, cause in [("failed", "/nowhere/python"), ("empty", "no run is recorded")]:
        for command in (["merge", "out", shard, "--out", "all"], ["report", shard]):
            done = tensorsift(*command, "--junit", "junit.xml")
            assert (done.returncode, cause in done.stderr) == (2, True)
    assert len(tensorsift.runs("all")) == 3
    assert tensorsift("merge", "all", "out", "--out", "all").returncode == 0


@pytest.mark.slow
def test_an_accepted_regression_fails_one_merge(tensorsift, tmp_path):
    def night():
        shutil.rmtree(tmp_path / "out")
        tensorsift.fuzz(*FIND_NEG)
        return states(tensorsift.json("merge", "out", "--out", "all", *KNOWN))

    tensorsift.fuzz(*FIND_NEG)
    tensorsift("accept", "out", *KNOWN)
    tensorsift.fuzz(*ELSEWHERE)
    assert states(tensorsift.json("merge", "out", "--out", "all")) == (0, ["fixed"])
    assert night() == (1, ["regressed"])
    assert states(tensorsift.json("merge", "out", "--out", "all", *KNOWN)) == (1, ["regressed"])
    assert night() == (0, ["known"])


@pytest.mark.slow
def test_an_entry_for_the_gpu_holds_and_is_checked_only_there(tensorsift, monkeypatch, tmp_path):
    monkeypatch.setenv("TENSORSIFT_CUDA", "simulate")
    fault = ["--fault", "exp-uses-fast-math"]
    _, summary = tensorsift.fuzz(*fault, "--ops", "exp", "--dtypes", "float32", "--runs", 100)
    (finding,) = summary["findings"]
    done = tensorsift("accept", "out", "--known", "cpu.toml", "--device", "cpu")
    assert f"{finding['id']} was found outside these limits" in done.stderr
    assert tensorsift("report", "out", "--known", "cpu.toml").returncode == 1
    assert tensorsift("accept", "out", *KNOWN, "--device", "cuda").stderr == ""
    assert 'stage = "engine:eager@cuda"' in (tmp_path / "known.toml").read_text()

    shutil.rmtree(tmp_path / "out")
    on_cpu = tensorsift.fuzz(*ELSEWHERE, *KNOWN, "--device", "cpu")
    assert verdicts(on_cpu) == [("unchecked", "its stage is not run")]
    assert states(tensorsift.fuzz(*ELSEWHERE, *KNOWN, *fault)) == (0, ["known"])
    by_hand = f'version = 1\n[[finding]]\nid = "{finding["id"]}"\ndevice = "cuda"\n'
    (tmp_path / "known.toml").write_text(by_hand)
    assert verdicts(tensorsift.fuzz(*ELSEWHERE, *KNOWN, "--device", "cuda")) == [("gone", "")]


def test_a_known_file_of_a_later_format_is_refused_by_name(tensorsift, tmp_path):
    (tmp_path / "known.toml").write_text("# ours\nversion = 2\n")
    done = tensorsift("fuzz", *KNOWN)
    assert (done.returncode, "line 2: format version 2 is from a later" in done.stderr) == (2, True)


def test_accept_starts_a_file_that_has_nothing_in_it_yet(tensorsift, tmp_path):
    tensorsift.fuzz(*FIND_NEG)
    for start in (b"", b"\xef\xbb\xbf", b"\xef\xbb\xbf# ours\r\n", b"# ours"):
        (tmp_path / "known.toml").write_bytes(start)
        assert tensorsift.json("accept", "out", *KNOWN) == (0, {"accepted": 1})
        assert (tmp_path / "known.toml").read_bytes().startswith(start)
        assert tensorsift("report", "out", *KNOWN).returncode == 0


def test_a_title_cannot_steer_the_terminal(tensorsift, tmp_path):
    tensorsift.fuzz(*FIND_NEG)
    with closing(sqlite3.connect(tmp_path / "out" / "campaign.sqlite")) as database, database:
        database.execute("UPDATE findings SET title = ?", ["a\x1b[2Jb"])
    tensorsift("accept", "out", *KNOWN)
    output = tensorsift("fuzz", *ELSEWHERE, *KNOWN, "--jobs", 1, "--out", "out").stdout
    assert "a\\x1b[2Jb" in output and "\x1b" not in output
