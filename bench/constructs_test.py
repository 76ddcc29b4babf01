"""Runs each template of the Python grammar on CPython."""

import json
import subprocess
import sys

import pytest
from tensorsift_worker.framework import load_framework
from tensorsift_worker.observing.runner import measure_python
from tensorsift_worker.records import Reader

from .subjects import ROOT

# These ask for a name that is not there.
UNBOUND = ("del", "afterwards")


@pytest.mark.filterwarnings("ignore")
def test_each_construct_loads_ends_and_repeats_itself():
    printed = subprocess.check_output(
        [ROOT / "build/bench/tensorsift_bench", "constructs", "engine"]
    )
    rows = [
        row for row in map(json.loads, printed.splitlines()) if row["python"] <= sys.version_info[1]
    ]
    framework = load_framework("engine", "cpu", {})
    for row in rows:
        first, second = (
            measure_python(framework, framework.eager, {}, row["source"]) for _ in "12"
        )
        assert first == second, row["source"]
        observed = Reader(first["attached"]).run()["calls"][-1]["result"]["items"][0]
        is_misspelt = observed["items"][0]["text"].startswith("error NameError")
        assert not is_misspelt or any(word in row["label"] for word in UNBOUND), row["source"]
    assert len(rows) > 2000
