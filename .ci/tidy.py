"""Runs clang-tidy on every C++ file, in the units that the build compiles.

Most of its time goes into the headers of libraries, which a unit reads once for all of its files.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# This check looks only at the file that it is given, and not at those which that file includes.
UNUSED_USING = "--checks=-*,misc-unused-using-decls"
USING_DECLARATION = re.compile(r"^\s*using [\w:]+::\w+[,;]", re.M)


def members_of(unit: Path) -> set[Path]:
    return set(map(Path, re.findall(r'^#include "(.*)"', unit.read_text(), re.M)))


def runs_for(build: Path, sources: set[Path]) -> list[list[str]]:
    """The arguments of each run, the longest first."""
    commands = json.loads((build / "compile_commands.json").read_text())
    files = {Path(command["file"]) for command in commands}
    units = {file: members_of(file) for file in files if file.parent.name == "Unity"}
    batched = sources & set().union(*units.values())
    by_size = sorted(units, key=lambda unit: -sum(file.stat().st_size for file in units[unit]))
    return [
        *([str(file)] for file in (*by_size, *sorted(sources - batched))),
        *(
            [UNUSED_USING, str(file)]
            for file in sorted(batched)
            if USING_DECLARATION.search(file.read_text())
        ),
    ]


def main(build: str, *sources: str) -> int:
    def passes(arguments: list[str]) -> bool:
        command = ["clang-tidy-22", "-p", build, "--quiet", *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout + done.stderr, flush=True)
        return done.returncode == 0

    runs = runs_for(Path(build), {Path(source).absolute() for source in sources})
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all([*pool.map(passes, runs)]) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
