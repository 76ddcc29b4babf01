"""Installs what the benchmark compares with: NNSmith, and an earlier release."""

from __future__ import annotations

import subprocess
import sys
from functools import cache
from pathlib import Path

from .subjects import NATIVE, ROOT, CannotMeasure

RUN_NNSMITH = ROOT / "bench/run_nnsmith.py"


def _run(what: str, *command: object, folder: Path = ROOT) -> None:
    if subprocess.run(list(map(str, command)), cwd=folder, stdout=sys.stderr).returncode != 0:
        raise CannotMeasure(f"{what} could not be installed")


@cache
def shared_python() -> Path:
    """Has NNSmith, and the torch on which both fuzzers run."""
    _run("NNSmith and torch", ROOT / "dev", "frameworks", "nnsmith")
    return ROOT / ".venvs/nnsmith/bin/python"


@cache
def release(commit: str) -> Path:
    """A checkout of that commit, built by its own `./dev`."""
    folder = ROOT / "build/bench" / f"release-{commit}"
    if not (folder / NATIVE).exists():
        folder.mkdir(parents=True, exist_ok=True)
        _run(commit, "git", "archive", "-o", folder / "source.tar", commit)
        _run(commit, "tar", "-xf", "source.tar", folder=folder)
        flags = ("-DTENSORSIFT_CUDA=OFF", "-DBUILD_TESTING=OFF")
        _run(commit, "./dev", "setup", *flags, folder=folder)
        _run(commit, "cmake", "--build", "build", "--target", "tensorsift_bench", folder=folder)
    return folder
