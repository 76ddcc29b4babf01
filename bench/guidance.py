"""Campaigns with coverage beside campaigns with `--blind`, on planted faults."""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from .peers import shared_python
from .planted_torch import FAULTS
from .results import Result, Settings
from .subjects import ROOT, TENSORSIFT, Subject, stop
from .watched_campaign import watched_interpreter
from .watched_lines import lines_in

_SEEDS = 3
_WAYS = {"guided": (), "blind": ("--blind",)}
_SECONDS_PER_FAULT = 15
_MARK = re.compile(r"planted fault: ([\w-]+)")
_PLANTING = """import runpy
runpy.run_path({path!r})["plant"]({group!r})
"""


def _summaries(subjects: list[Subject]) -> list[dict[str, Any]]:
    try:
        for subject in subjects:
            subject.process.wait()
    finally:
        stop(subjects)
    return [subject.summary() for subject in subjects]


def on_engine(s: Settings) -> Result:
    """The faults of the compiler and the tracer that need several conditions at once."""
    listed = subprocess.run([TENSORSIFT, "faults", "--json"], capture_output=True).stdout
    hard = [
        fault["name"]
        for fault in json.loads(listed)
        if fault["needs"] and fault["device"] == "cpu" and fault["stage"] != "engine:eager"
    ]
    hard = hard[:: 8 if s.is_quick else 1]
    flags = ("--fault", ",".join(hard), "--time", f"{_SECONDS_PER_FAULT}s", "--linger", "0.01s")
    times: dict[str, list[float]] = {way: [] for way in _WAYS}
    for seed in range(s.seed, s.seed + _SEEDS):
        for way, own in _WAYS.items():
            command = [TENSORSIFT, "selftest", *flags, *own, "--seed", seed, "--json"]
            (summary,) = _summaries([Subject(command, s.work)])
            times[way] += (one.get("seconds", _SECONDS_PER_FAULT) for one in summary["faults"])
    guided, blind = map(geometric_mean, times.values())
    return Result(
        f"first hit after {guided:.2f} s guided, {blind:.2f} s blind",
        "guided wins",
        guided < blind,
        [
            f"{way}: {sum(one < _SECONDS_PER_FAULT for one in all_)} of {len(all_)} found, "
            f"in {sum(all_):.0f} s in all"
            for way, all_ in times.items()
        ],
        times,
    )


def _faults_shown_in(campaign: Path) -> set[str]:
    """A fault says so when it strikes, and a finding keeps what its reproducer has printed."""
    details = (json.loads(path.read_text()) for path in campaign.glob("findings/*/details.json"))
    return {name for one in details for name in _MARK.findall(one["output"])}


def on_torch(stage: str, seconds: float, s: Settings) -> Result:
    runs: dict[str, list[dict[str, int]]] = {way: [] for way in _WAYS}
    for seed in range(s.seed, s.seed + _SEEDS):
        folders = [Path(tempfile.mkdtemp(dir=s.work)) for _ in _WAYS]
        campaigns = []
        for folder, own in zip(folders, _WAYS.values(), strict=True):
            planting = _PLANTING.format(path=str(ROOT / "bench/planted_torch.py"), group=stage)
            (folder / "sitecustomize.py").write_text(planting)
            python = watched_interpreter(shared_python(), "watched_lines.py", folder, site=folder)
            flags = ("--target", f"torch:{stage}", "--python", python, "--jobs", 1, "--seed", seed)
            limits = ("--time", f"{s.window(seconds)}s", "--out", folder / "out", "--json")
            campaigns.append(Subject([TENSORSIFT, "fuzz", *flags, *limits, *own], s.work))
        for way, folder, summary in zip(_WAYS, folders, _summaries(campaigns), strict=True):
            lines, imports = lines_in(folder)
            faults = _faults_shown_in(folder / "out")
            counts = (len(faults), len(summary["findings"]), len(lines - imports))
            runs[way].append(dict(zip(("faults", "findings", "lines"), counts, strict=True)))
    guided, blind = (sum(run["faults"] for run in own) for own in runs.values())
    return Result(
        f"{guided} guided and {blind} blind, of {_SEEDS} x {len(FAULTS[stage])} planted faults",
        notes=[
            f"{way}: " + "; ".join(f"{key} {[run[key] for run in own]}" for key in own[0])
            for way, own in runs.items()
        ],
        data=runs,
    )
