"""Runs the installed program as a user would."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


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


@pytest.fixture
def tensorsift(tmp_path):
    return Program(tmp_path)


@pytest.fixture
def root():
    return ROOT
