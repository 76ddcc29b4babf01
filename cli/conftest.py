"""Runs the installed program as a user would."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]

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


class Program:
    path = Path(sys.prefix) / "bin" / "tensorsift"

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments):
        command = [self.path, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def json_lines(self, *arguments):
        """The exit status, and each line of standard output."""
        done = self(*arguments, "--json")
        assert done.stdout, done.stderr
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]

    def json(self, *arguments):
        status, (only,) = self.json_lines(*arguments)
        return status, only

    def fuzz(self, *arguments):
        return self.json("fuzz", "--jobs", 1, "--seed", 1, "--out", "out", *arguments)

    def runs(self, out="out"):
        """The row of each run in a campaign folder."""
        with closing(sqlite3.connect(self.folder / out / "campaign.sqlite")) as database:
            rows = database.execute("SELECT run FROM runs ORDER BY rowid")
            return [json.loads(run) for (run,) in rows]


@pytest.fixture
def tensorsift(tmp_path):
    return Program(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def adapter(tmp_path, root):
    def write(fault, packs=False, counts=True):
        base = str(root / "examples" / "numpy_adapter.py")
        path = tmp_path / "my adapter.py"
        path.write_text(ADAPTER.format(base=base, fault=fault, packs=packs, counts=counts))
        return path

    return write
