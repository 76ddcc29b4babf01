"""The binaries of `./dev fuzzers`, or those in the folder that TENSORSIFT_FUZZERS names."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]
FOLDER = Path(os.environ.get("TENSORSIFT_FUZZERS", ROOT / "build-sanitized" / "fuzzers"))


@pytest.fixture
def run(tmp_path):
    def run_fuzzer(name, *flags, fault=""):
        if not (FOLDER / name).exists():
            pytest.skip("needs ./dev fuzzers")
        return subprocess.run(
            [FOLDER / name, "-seed=1", *flags],
            cwd=tmp_path,
            env={**os.environ, "TENSORSIFT_FAULT": fault},
            capture_output=True,
            text=True,
            errors="replace",
        )

    return run_fuzzer


@pytest.mark.parametrize("name", ["engine_fuzzer", "case_fuzzer", "reply_fuzzer"])
def test_a_short_run_reaches_new_code_and_finds_nothing(run, name):
    done = run(name, "-runs=2000")
    assert done.returncode == 0, done.stderr[-5000:]
    assert done.stderr.count("\tNEW ") > 50


@pytest.mark.parametrize(
    ("fault", "stage"),
    [("neg-subtracts-from-zero", "engine:eager"), ("fold-commutes-subtraction", "engine:ir")],
)
def test_replay_takes_the_crash_file_of_a_planted_fault(run, tmp_path, fault, stage):
    done = run("engine_fuzzer", "-runs=50000", fault=fault)
    assert f"{stage} diverges" in done.stderr
    (crash,) = tmp_path.glob("crash-*")
    assert run("engine_fuzzer", crash).returncode == 0

    def replay(*flags):
        command = [Path(sys.prefix) / "bin" / "tensorsift", "replay", crash, "--json", *flags]
        line = json.loads(subprocess.run(command, capture_output=True).stdout)
        return line["verdict"], line["stage"]

    assert replay("--fault", fault) == ("diverge", stage)
    assert replay() == ("agree", None)


def test_an_unknown_fault_is_refused(run):
    done = run("engine_fuzzer", "-runs=1", fault="nonesuch")
    assert done.returncode == 2
    assert "unknown fault 'nonesuch'" in done.stderr
