"""Measures the rows that are asked for, and prints each beside its target."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from . import guidance, processes, rates, scaling
from .headline import headline
from .results import Result, Settings
from .subjects import CannotMeasure

_SNIPPETS = ("--target", "engine:traced", "--kind", "snippets", "--length", rates.LENGTH)
ROWS: dict[str, Callable[[Settings], Result]] = {
    "headline": headline,
    "generation": rates.generation,
    "programs": partial(rates.on_engine, ("--target", "engine:ir", *rates.PROGRAMS), 2.5),
    "snippets": partial(rates.on_engine, _SNIPPETS, 2),
    "eager": partial(rates.on_torch, "eager", None, 20, 60),
    "dynamo": partial(rates.on_torch, "dynamo", None, 2.5, 60),
    "passes": partial(rates.on_torch, "inductor", "false", 5, 90),
    "inductor": partial(rates.on_torch, "inductor", None, 1.8, 150),
    "elements": rates.elements,
    "jobs": scaling.jobs,
    "judging": scaling.judging,
    "guided-engine": guidance.on_engine,
    "guided-dynamo": partial(guidance.on_torch, "dynamo", 60),
    "guided-inductor": partial(guidance.on_torch, "inductor", 100),
}
_VERDICTS = {True: "met", False: "MISSED", None: ""}


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; by default all")
    parser.add_argument("--quick", action="store_true", help="measure an eighth as long")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--release", default="2e90259", help="the commit to compare with")
    arguments = parser.parse_args()
    for name in arguments.rows:
        if name not in ROWS:
            parser.error(f"unknown row '{name}': choose from {', '.join(ROWS)}")
    return arguments


def _table_line(name: str, measured: str, target: str, verdict: str) -> str:
    return f"{name:<16}{measured:<60}{target:<14}{verdict}".rstrip()


def main() -> int:
    arguments = _parse_arguments()
    table = sys.stderr if arguments.json else sys.stdout
    processes.adopt_orphans()
    results = {}
    status = 0
    print(_table_line("row", "measured", "target", ""), file=table, flush=True)
    with tempfile.TemporaryDirectory(prefix="tensorsift-bench-") as work:
        settings = Settings(Path(work), arguments.seed, arguments.quick, arguments.release)
        for name in arguments.rows or ROWS:
            try:
                result = ROWS[name](settings)
            except (CannotMeasure, OSError) as error:
                result, status = Result("not measured", notes=[str(error)]), 2
            results[name] = asdict(result)
            line = _table_line(name, result.measured, result.target, _VERDICTS[result.met])
            print(line, *result.notes, sep="\n" + " " * 18, file=table, flush=True)
    if arguments.json:
        print(json.dumps(results))
    return status


if __name__ == "__main__":
    sys.exit(main())
