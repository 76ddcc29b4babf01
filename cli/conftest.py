"""Runs the installed program as a user would."""

import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
from contextlib import closing, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]

# NumPy with a second stage, which does `{fault}` in place of any function that calls np.sin, and
# `{on_import}` as it is imported.
ADAPTER = """
import os, runpy, time
{on_import}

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
ON_IMPORT = """
import importlib.abc, importlib.machinery, sys

class Planting(importlib.abc.MetaPathFinder):
    def find_spec(self, name, path, target=None):
        if name != {module!r}:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        run = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (run(module), exec({code!r}, vars(module)))
        return spec

sys.meta_path.insert(0, Planting())
"""


class Program:
    path = Path(sys.prefix) / "bin" / "tensorsift"

    def __init__(self, folder):
        self.folder = folder
        self.temporary = folder.with_name(folder.name + "-tmp")
        self.temporary.mkdir(exist_ok=True)
        self.prefix = []
        # The debugger takes a second for each crash. The tests of reports cover its stacks.
        self.stubs = folder.with_name(folder.name + "-bin")
        if not self.stubs.exists():
            self.stubs.mkdir()
            (self.stubs / "gdb").symlink_to(shutil.which("true"))

    @property
    def environment(self):
        path = f"{self.stubs}:{os.environ['PATH']}"
        return {**os.environ, "TMPDIR": str(self.temporary), "PATH": path}

    def __call__(self, *arguments):
        command = [*self.prefix, self.path, *map(str, arguments)]
        # No test may pass or fail by luck.
        if arguments[:1] in [("fuzz",), ("verify",)] and "--seed" not in arguments:
            at = len(self.prefix) + 2
            command[at:at] = ["--seed", "1"]
        return subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )

    def refusal(self, *arguments):
        """What it says as it exits with status 2."""
        done = self(*arguments)
        assert done.returncode == 2, done.stdout + done.stderr
        return done.stdout + done.stderr

    def processes(self):
        """Those that work in the folder, as everything does that a command there has started."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "cwd").readlink() == self.folder:
                    found.append(int(process.name))
        return found

    def is_tidy(self):
        return not self.processes() and not any(self.temporary.iterdir())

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
    def write(fault, packs=False, counts=True, on_import=""):
        base = str(root / "examples" / "numpy_adapter.py")
        path = tmp_path / "my adapter.py"
        fields = {"fault": fault, "packs": packs, "counts": counts, "on_import": on_import}
        path.write_text(ADAPTER.format(base=base, **fields))
        return path

    return write


@pytest.fixture
def python_of(root):
    def find(framework):
        python = root / ".venvs" / framework / "bin" / "python"
        if not python.exists():
            pytest.skip(f"needs ./dev frameworks {framework}")
        return python

    return find


@pytest.fixture
def torch_pytest(tensorsift, python_of):
    """PyTorch's environment borrows tensorsift and pytest from ours."""
    program, ours = tensorsift.stubs / "pytest", sysconfig.get_path("purelib")
    command = shlex.join([f"PYTHONPATH={ours}", str(python_of("torch")), "-m", "pytest"])
    program.write_text(f'#!/bin/sh\nexec env {command} -p no:cacheprovider "$@"\n')
    program.chmod(0o755)
    return program


@pytest.fixture
def planted(tmp_path, python_of):
    """Gives an interpreter whose PyTorch runs `code` in a module, as that is imported."""

    def plant(module, code):
        (tmp_path / "site").mkdir()
        (tmp_path / "site/sitecustomize.py").write_text(ON_IMPORT.format(module=module, code=code))
        python = tmp_path / "python"
        python.write_text(f'#!/bin/sh\nPYTHONPATH={tmp_path}/site exec {python_of("torch")} "$@"')
        python.chmod(0o755)
        return python

    return plant
