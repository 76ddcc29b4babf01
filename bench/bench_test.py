import json
import subprocess
import sys

import pytest

from .headline import peaks_by_thirds
from .scaling import steepest_growth
from .subjects import ROOT

# After an expensive start, each program has an orphaned grandchild spend 50 ms of CPU time.
ORPHANING = """
import os, time
def spend(seconds):
    while time.process_time() < seconds: pass
spend(0.7)
for programs in range(1, 1000):
    done, doing = os.pipe()
    if os.fork() == 0:
        if os.fork() == 0: spend(0.05)
        os._exit(0)
    os.close(doing)
    os.read(done, 1)
    print('{"programs": %d}' % programs, flush=True)
"""
# In a process of its own, as it ends all its descendants.
MEASURING = """
import pathlib, sys
from bench import processes, subjects
processes.adopt_orphans()
subject = subjects.Subject([sys.executable, "-c", sys.argv[1]], pathlib.Path(sys.argv[2]))
(window,) = subjects.measure([subject], 1)
print(window.cpu_seconds / window.programs, len(processes.descendants()))
"""
CAMPAIGNING = """
import pathlib, sys
from bench import results, subjects
settings = results.Settings(pathlib.Path(sys.argv[1]), 1, True, "")
campaign = settings.campaign("--target", "engine:ir", "--jobs", 1)
(window,) = subjects.measure([campaign], 1)
print(window.programs, campaign.run["tally"]["reached"])
"""


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_orphans_are_counted_and_the_start_is_not(tmp_path):
    each, left = python("-c", MEASURING, ORPHANING, tmp_path).stdout.split()
    assert 0.025 < float(each) < 0.08
    assert left == "0"


def test_a_fuzzer_that_dies_is_reported_with_its_last_words(tmp_path):
    done = python("-c", MEASURING, "import absent", tmp_path)
    assert "CannotMeasure: it exited with 1: ModuleNotFoundError" in done.stderr


def test_growth_ignores_the_overhead_of_small_sizes():
    assert steepest_growth({100: 1, 1000: 50, 10_000: 500, 100_000: 6000}) == 12


def test_a_late_peak_shows_in_the_last_third():
    assert peaks_by_thirds([3, 1, 2, 2, 1, 1, 9]) == [3, 2, 9]


@pytest.mark.slow
def test_a_rate_is_measured_on_a_real_campaign(tmp_path):
    done = python("-c", CAMPAIGNING, tmp_path)
    in_window, in_all = map(int, done.stdout.split())
    assert 0 < in_window < in_all


@pytest.mark.slow
def test_rows_give_their_figures():
    done = python("-m", "bench", "--quick", "--json", "judging", "elements")
    rows = json.loads(done.stdout)
    assert done.returncode == 0, done.stderr
    assert rows["judging"]["data"]["seconds"]["sort"].keys() == {"100", "1000", "10000"}
    assert rows["elements"]["data"]["alone"]["program"] > 1


def test_an_unknown_row_is_refused():
    done = python("-m", "bench", "egar")
    assert (done.returncode, done.stdout) == (2, "")
    assert "unknown row 'egar'" in done.stderr
