"""Campaigns that are killed, interrupted, or given a folder that is in use."""

import os
import random
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

FAULTS = "neg-subtracts-from-zero,unique-ignores-is-sorted,acos-gradient-sign"
FAULTY = ["--fault", FAULTS, "--ops", "neg,unique,acos,add", "--kind", "programs"]
ENDLESS = ["--time", "10m", "--timeout", "10m"]
# What a compiler looks like from outside: a child of the worker that takes its time.
COMPILE = "os.system('touch busy; exec sleep 600')"
# The first worker to meet a sine is the job's, and the second is that of triage.
FAIL_THEN_COMPILE = (
    "os.path.exists('first') or open('first', 'w').write(str(os.getpid())); "
    f"open('first').read() == str(os.getpid()) or {COMPILE}; raise RuntimeError('no sines')"
)


def children_of(pid):
    return [int(p) for p in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@pytest.fixture
def campaign(tensorsift, tmp_path):
    @contextmanager
    def start(*flags, out="out", jobs=1):
        with subprocess.Popen(
            [tensorsift.path, "fuzz", "--jobs", str(jobs), "--out", out, *map(str, flags)],
            cwd=tmp_path,
            env=tensorsift.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


@pytest.mark.slow
def test_a_kill_at_any_moment_loses_nothing(tensorsift, campaign, tmp_path):
    chance = random.Random(7)
    # The moments are spread over the time that this machine needs to report the three faults.
    started = time.monotonic()
    with campaign(*FAULTY, *ENDLESS, "--seed", 0, out="timed", jobs=2) as process:
        for _ in range(3):
            assert process.stderr.readline()
    span = 1.2 * (time.monotonic() - started)
    reported, total = set(), 0
    for kill in range(50):
        # Every other kill falls on a folder that has been killed before.
        out = f"out-{kill // 2}"
        reported = reported if kill % 2 else set()
        with campaign(*FAULTY, *ENDLESS, "--seed", kill, out=out, jobs=2) as process:
            # Chance alone might put every kill before the first finding.
            said = process.stderr.readline() if kill == 0 else ""
            time.sleep(span * chance.random())
            assert process.poll() is None, process.stderr.read()
            chance.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
            announced = re.findall(r"^(?:new|also) (\w{8}) ", said + process.stderr.read(), re.M)
        reported.update(announced)
        total += len(announced)
        wait_for(tensorsift.is_tidy, seconds=5)
        if kill % 2 == 0:
            continue
        status, summary = tensorsift.json("fuzz", *FAULTY, "--runs", 1, "--jobs", 1, "--out", out)
        kept = [f for cause in summary["findings"] for f in (cause, *cause["variants"])]
        assert status == bool(kept)
        assert reported <= {finding["id"] for finding in kept if finding["state"] == "new"}
        for finding in kept:
            folder = (tmp_path / out / finding["reproducer"]).parent
            assert {"reproducer.py", "case.json", "issue.md"} <= {p.name for p in folder.iterdir()}
    assert total > 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("moment", ["start-up", "compile", "triage"])
def test_a_signal_ends_everything(campaign, tensorsift, adapter, tmp_path, number, moment):
    target = adapter(FAIL_THEN_COMPILE if moment == "triage" else COMPILE)
    if moment == "start-up":
        target.write_text(f"import os\n{COMPILE}\n")
    flags = ["--target", target, "--ops", "sin", "--kind", "programs", "--runs", 1000, *ENDLESS]
    with campaign(*flags) as process:
        wait_for((tmp_path / "busy").exists)
        # A terminal signals the whole group.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        output = process.communicate(timeout=5)
    if number == signal.SIGKILL:
        wait_for(tensorsift.is_tidy, seconds=5)
        return
    assert tensorsift.is_tidy()
    assert "interrupted" in "".join(output)
    assert [run["status"] for run in tensorsift.runs()] == ["interrupted"]
    assert (tmp_path / "out" / "report.html").exists()
    assert any(tmp_path.glob("out/waiting/*/*")) == (moment == "triage")


def test_a_folder_in_use_can_be_read_but_refuses_other_writers(campaign, tensorsift, tmp_path):
    with campaign(*FAULTY, *ENDLESS) as process:
        first = wait_for(lambda: re.match(r"new (\w{8}) ", process.stderr.readline()))[1]
        for command in (["fuzz", "--runs", 1, "--out", "out"], ["prune", "out"]):
            done = tensorsift(*command)
            assert done.returncode == 2
            assert f"in use by another campaign (process {process.pid})" in done.stderr
        assert tensorsift("accept", "out", "--known", "known.toml").returncode == 0
        assert first in (tmp_path / "known.toml").read_text()
        process.send_signal(signal.SIGTERM)
        assert first in process.communicate(timeout=5)[0]
    assert (process.returncode, tensorsift.is_tidy()) == (1, True)
    assert first in (tmp_path / "out" / "report.html").read_text()
    assert [run["status"] for run in tensorsift.runs()] == ["interrupted"]


def test_of_two_campaigns_that_start_together_one_is_refused(campaign):
    with campaign(*ENDLESS) as one, campaign(*ENDLESS) as other:
        (refused,) = wait_for(lambda: [p for p in (one, other) if p.poll() is not None])
        assert (refused.returncode, "in use" in refused.stderr.read()) == (2, True)
        assert (other if refused is one else one).poll() is None


def test_a_case_that_killed_a_job_only_once_is_kept(campaign, tensorsift, adapter, tmp_path):
    target = adapter(f"os.path.exists('busy') or {COMPILE}")
    with campaign(
        "--target", target, "--ops", "sin", "--kind", "programs", "--runs", 30
    ) as process:
        wait_for((tmp_path / "busy").exists)
        own = os.path.realpath(tensorsift.path)
        (job,) = [
            child
            for child in children_of(process.pid)
            if os.readlink(f"/proc/{child}/exe") == own and children_of(child)
        ]
        os.kill(job, signal.SIGKILL)
        assert "1 hit did not happen again" in process.communicate()[0]
    assert (process.returncode, tensorsift.is_tidy()) == (0, True)
    (case,) = tmp_path.glob("out/unconfirmed/died-*.json")
    assert "SIGKILL" in case.with_suffix(".txt").read_text()
    assert tensorsift.json("replay", case, "--target", target)[1]["verdict"] == "agree"


def test_the_next_run_removes_what_a_kill_of_everything_left(campaign, tensorsift, adapter):
    mine = tensorsift.temporary / "tensorsift-backup"
    mine.mkdir()
    with campaign("--target", adapter(COMPILE), "--ops", "sin", *ENDLESS) as process:
        wait_for((tensorsift.folder / "busy").exists)
        (scratch,) = set(tensorsift.temporary.iterdir()) - {mine}
        assert (tensorsift("faults").returncode, scratch.exists()) == (0, True)
        # Stopped first, so that none can clean up after another.
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in tensorsift.processes():
                with suppress(ProcessLookupError):
                    os.kill(pid, number)
        process.wait()
    wait_for(lambda: not tensorsift.processes())
    assert scratch.exists()
    tensorsift("faults")
    assert list(tensorsift.temporary.iterdir()) == [mine]
