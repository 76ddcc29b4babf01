"""Whether `--known` hides a new bug, or fails on an accepted one. See bench/README.md."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .subjects import TENSORSIFT


def related_groups(faults: list[dict[str, Any]]) -> list[list[str]]:
    """The faults of one stage whose names start with the same word."""
    groups = defaultdict(list)
    for fault in faults:
        if fault["device"] == "cpu":
            groups[fault["stage"], fault["name"].partition("-")[0]].append(fault["name"])
    return [names for names in groups.values() if len(names) > 1]


def neighbours(names: list[str]) -> list[tuple[str, str]]:
    """Each with the next and the previous one, in a ring."""
    ring = [pair for pair in zip(names, [*names[1:], *names[:1]]) if pair[0] != pair[1]]
    return sorted({*ring, *((second, first) for first, second in ring)})


class Gate:
    def __init__(self, program: str, folder: Path, seed: int, runs: int) -> None:
        self._program, self._folder, self._seed, self._runs = program, folder, seed, runs

    def _new_findings(self, out: str, faults: str, seed: int, *flags: object) -> list[Any]:
        flags = ("--fault", faults, "--seed", seed, "--runs", self._runs, "--out", out, *flags)
        command = [self._program, "fuzz", "--jobs", "1", "--json", *map(str, flags)]
        command += ["--timeout", "0.5s"]  # Some faults hang.
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True)
        if done.returncode > 1:
            raise SystemExit(f"{faults}: {done.stderr}")
        causes = json.loads(done.stdout)["findings"]
        return [f for cause in causes for f in (cause, *cause["variants"]) if f["state"] != "known"]

    def accept(self, fault: str) -> int:
        """Gives how many findings the fault has alone."""
        found = self._new_findings(fault, fault, self._seed)
        command = [self._program, "accept", fault, "--known", f"{fault}.toml"]
        subprocess.run(command, cwd=self._folder, capture_output=True, check=True)
        return len(found)

    def fails(self, accepted: str, *added: str) -> bool:
        """With no fault added, the run has another seed."""
        faults = ",".join((accepted, *added))
        seed = self._seed + (not added)
        return bool(self._new_findings(f"{faults}+", faults, seed, "--known", f"{accepted}.toml"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(TENSORSIFT))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=1500)
    parser.add_argument("--only", nargs="+", default=[""], help="faults that start with these")
    parser.add_argument("--out", help="keep the campaigns in this folder")
    options = parser.parse_args()
    listing = json.loads(subprocess.check_output([options.program, "faults", "--json"]))
    groups = related_groups([f for f in listing if f["name"].startswith(tuple(options.only))])
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores) as pool:
        folder = Path(options.out or scratch)
        folder.mkdir(exist_ok=True)
        gate = Gate(options.program, folder, options.seed, options.runs)
        faults = [name for group in groups for name in group]
        alone = dict(zip(faults, pool.map(gate.accept, faults)))
        found = [fault for fault in faults if alone[fault]]
        pairs = [pair for group in groups for pair in neighbours([f for f in group if alone[f]])]
        seen = pool.map(lambda pair: gate.fails(*pair), pairs)
        hidden = [pair for pair, is_seen in zip(pairs, seen) if not is_seen]
        red = [fault for fault, fails in zip(found, pool.map(gate.fails, found)) if fails]
    print(f"found alone: {len(found)} of {len(faults)} faults, as {sum(alone.values())} findings")
    print(
        f"hidden: {len(hidden)} of {len(pairs)} pairs",
        *(f"{b} by {a}" for a, b in hidden),
        sep="\n  ",
    )
    print(f"red with nothing new: {len(red)} of {len(found)} runs", *red, sep="\n  ")


if __name__ == "__main__":
    main()
