"""Runs a campaign whose workers start under a watcher, which writes down what they reach."""

from __future__ import annotations

import argparse
import json
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from .subjects import ROOT, TENSORSIFT

# Only workers are watched, and not reproducers.
_INTERPRETER = """#!/bin/sh
export PYTHONPATH={site}
case $1 in
  */run_worker.py) OMP_NUM_THREADS=1 exec {python} {watcher} {folder} "$1" ;;
  *) exec {python} "$@" ;;
esac
"""


def watched_interpreter(python: object, watcher: str, folder: Path, site: object = "") -> Path:
    """For `--python`. The watcher saves in `folder`, and all scripts import from `site`."""
    script = Path(__file__).with_name(watcher)
    words = {"python": python, "watcher": script, "folder": folder, "site": site}
    folder.mkdir(parents=True, exist_ok=True)
    interpreter = folder / "python"
    interpreter.write_text(
        _INTERPRETER.format(**{name: shlex.quote(str(word)) for name, word in words.items()})
    )
    interpreter.chmod(0o755)
    return interpreter


def watch_campaign(description: str | None, target: str, watcher: str, time: str) -> list[Any]:
    """Reads the command line, and gives what each worker has saved. Further flags go to `fuzz`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--python", default=str(ROOT / ".venvs/torch/bin/python"))
    parser.add_argument("--tensorsift", default=str(TENSORSIFT), help="such as another release")
    parser.add_argument("--time", default=time)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--out", help="keeps the campaign's folder")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        interpreter = watched_interpreter(options.python, watcher, folder)
        campaign = ["fuzz", "--target", target, "--python", str(interpreter), *flags]
        campaign += ["--time", options.time, "--seed", options.seed]
        campaign += ["--out", options.out or str(folder / "out")]
        done = subprocess.run([options.tensorsift, *campaign], capture_output=True, text=True)
        print(*(done.stdout or done.stderr).splitlines()[-5:], sep="\n")
        saved = [json.loads(path.read_text()) for path in folder.glob("*.json")]
    if not saved:
        raise SystemExit(f"no worker was watched:\n{done.stderr}")
    return saved
