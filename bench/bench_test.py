import json
import subprocess
import sys

import pytest

from .rows import growth_exponent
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
    linear = {10**k: 1e-6 * 10**k + 1e-4 for k in range(2, 7)}
    assert growth_exponent(linear) == pytest.approx(1, abs=0.02)
    assert growth_exponent({10**k: 100.0**k for k in range(2, 7)}) == pytest.approx(2)


@pytest.mark.slow
def test_rows_are_measured_on_real_campaigns():
    done = python("-m", "bench", "--quick", "--json", "programs", "elements")
    rows = json.loads(done.stdout)
    assert done.returncode == 0, done.stderr
    programs = rows["programs"]["data"]
    assert 0 < programs["window"]["programs"] < programs["tally"]["reached"]
    assert rows["elements"]["data"]["alone"]["program"] > 1


def test_an_unknown_row_is_refused():
    done = python("-m", "bench", "egar")
    assert (done.returncode, done.stdout) == (2, "")
    assert "unknown row 'egar'" in done.stderr
