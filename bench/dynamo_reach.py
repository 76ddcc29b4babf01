"""How much of what dynamo models a campaign reaches. See docs/benchmarks.md."""

from __future__ import annotations

import argparse
import ast
import json
import shlex
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from .subjects import ROOT, TENSORSIFT

# Only workers are watched, and not reproducers.
_INTERPRETER = """#!/bin/sh
case $1 in
  */run_worker.py) OMP_NUM_THREADS=1 exec {python} {watcher} {folder} "$1" ;;
  *) exec {python} "$@" ;;
esac
"""


def lines_in_functions(source: str) -> set[int]:
    """The others run at import."""
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    return {
        node.lineno
        for function in functions
        for statement in function.body
        for node in ast.walk(statement)
        if isinstance(node, ast.stmt)
    }


def report(folder: Path) -> None:
    modelled: set[str] = set()
    reached: set[str] = set()
    lines: dict[str, set[int]] = defaultdict(set)
    for path in folder.glob("*.json"):
        saved = json.loads(path.read_text())
        modelled.update(saved["modelled"])
        reached.update(saved["reached"])
        for file, numbers in saved["lines"].items():
            lines[file].update(numbers)
    if not modelled:
        raise SystemExit("no worker was watched: is `coverage` installed beside torch?")
    print("not reached:", ", ".join(sorted(modelled - reached)))
    for kind in ("builtin", "method", "instruction", ""):
        count, total = (sum(n.startswith(kind) for n in names) for names in (reached, modelled))
        print(f"{kind or 'all'}: {count} of {total}, {count / total:.1%}")
    covered = (seen & lines_in_functions(Path(file).read_text()) for file, seen in lines.items())
    print("lines of torch/_dynamo/variables:", sum(map(len, covered)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=str(ROOT / ".venvs/torch/bin/python"))
    parser.add_argument("--tensorsift", default=str(TENSORSIFT), help="such as another release")
    parser.add_argument("--time", default="5m")
    parser.add_argument("--seed", default="1")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        watcher = Path(__file__).with_name("watched_dynamo.py")
        words = {"python": options.python, "watcher": watcher, "folder": folder}
        interpreter = folder / "python"
        interpreter.write_text(
            _INTERPRETER.format(**{name: shlex.quote(str(word)) for name, word in words.items()})
        )
        interpreter.chmod(0o755)
        campaign = ["fuzz", "--target", "torch:dynamo", "--python", str(interpreter), *flags]
        campaign += ["--time", options.time, "--seed", options.seed, "--out", str(folder / "out")]
        done = subprocess.run([options.tensorsift, *campaign], capture_output=True, text=True)
        print(*(done.stdout or done.stderr).splitlines()[-4:], sep="\n")
        report(folder)


if __name__ == "__main__":
    main()
