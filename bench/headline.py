"""One CPU-hour each for tensorsift and NNSmith on inductor, side by side on a core each."""

from __future__ import annotations

import json
import shutil
import time
from pathlib import Path
from typing import Any

from . import processes
from .peers import RUN_NNSMITH, shared_python
from .rates import LENGTH
from .results import Result, Settings, figure
from .subjects import ROOT, TENSORSIFT, Subject, stop
from .watched_campaign import watched_interpreter
from .watched_lines import lines_in

_KEPT = ROOT / "build/bench/headline"
_SECONDS_BETWEEN_LOOKS = 5
_LONGEST_STALL_SECONDS = 300
_LINES_GAIN = 1.5
_MOST_DRIFT = 1.1


class _NNSmith:
    """Started again with the next seed when a model crashes or stalls it, which is a report."""

    def __init__(self, s: Settings) -> None:
        self._s = s
        self._seed = s.seed
        self._earlier = {"cpu_seconds": 0.0, "programs": 0}
        self.reports: list[dict[str, Any]] = []
        self._start()

    def _start(self) -> None:
        watcher = (ROOT / "bench/watched_lines.py", _KEPT / "lines-nnsmith")
        command = [shared_python(), *watcher, RUN_NNSMITH, "inductor", LENGTH, self._seed]
        self.subject = Subject(command, self._s.work)
        self._seed += 1
        self._seen = 0
        self._last_change = time.monotonic()

    def total(self, key: str) -> float:
        return float(self._earlier[key] + (self.subject.lines or [{key: 0}])[-1][key])

    def follow(self) -> None:
        self.subject.programs()
        for line in self.subject.lines[self._seen :]:
            self._last_change = time.monotonic()
            if "report" in line:
                seconds = self._earlier["cpu_seconds"] + line["cpu_seconds"]
                self.reports.append({"cpu_seconds": seconds, **line["report"]})
        self._seen = len(self.subject.lines)
        has_stalled = time.monotonic() - self._last_change > _LONGEST_STALL_SECONDS
        if self.subject.process.poll() is None and not has_stalled:
            return
        if self.total("programs") == 0:
            self.subject.check_alive()
        self._earlier = {key: self.total(key) for key in self._earlier}
        log = "it stalled" if has_stalled else f"it ended with {self.subject.process.returncode}"
        graph = "".join(path.read_text() for path in self.subject.folder.glob("latest.txt"))
        self.reports.append(
            {"cpu_seconds": self._earlier["cpu_seconds"], "log": log, "graph": graph}
        )
        self.subject.stop()
        self._start()


def _megabytes_of(campaign: Subject, out: Path) -> dict[str, float]:
    running = processes.below(campaign.process.pid, processes.all_processes())
    own = [process for process in running if process.name == TENSORSIFT.name]
    workers = [process for process in running if process.name.startswith("python")]
    sizes = {
        "job": sum(process.resident_bytes for process in own),
        "largest worker": max((process.resident_bytes for process in workers), default=0),
        "temporary files": processes.folder_bytes(campaign.temporary),
        "campaign folder": processes.folder_bytes(out),
    }
    return {name: size / 1e6 for name, size in sizes.items()}


def peaks_by_thirds(samples: list[float]) -> list[float]:
    return [max(samples[i * len(samples) // 3 : (i + 1) * len(samples) // 3]) for i in range(3)]


def headline(s: Settings) -> Result:
    seconds = s.window(3600)
    shutil.rmtree(_KEPT, ignore_errors=True)
    python = watched_interpreter(shared_python(), "watched_lines.py", _KEPT / "lines-tensorsift")
    flags = ("--target", "torch:inductor", "--python", python, "--jobs", 1, "--seed", s.seed)
    out = _KEPT / "campaign"
    campaign = Subject(
        [TENSORSIFT, "fuzz", *flags, "--time", f"{seconds}s", "--out", out, "--json"], s.work
    )
    nnsmith = _NNSmith(s)
    samples = []
    try:
        while campaign.process.poll() is None or nnsmith.subject.process.returncode is None:
            if nnsmith.total("cpu_seconds") < seconds:
                nnsmith.follow()
            else:
                nnsmith.subject.stop()
            if campaign.process.poll() is None:
                samples.append(_megabytes_of(campaign, out))
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    finally:
        stop([campaign, nnsmith.subject])
    summary = campaign.summary()
    (_KEPT / "tensorsift.json").write_text(json.dumps(summary, indent=1))
    (_KEPT / "nnsmith.json").write_text(json.dumps(nnsmith.reports, indent=1))

    (ours, our_imports), (theirs, their_imports) = (
        lines_in(_KEPT / f"lines-{name}") for name in ("tensorsift", "nnsmith")
    )
    lines = [len(run - our_imports - their_imports) for run in (ours, theirs)]
    peaks = {name: peaks_by_thirds([one[name] for one in samples]) for name in samples[0]}
    # The campaign's folder holds the findings, and so has to grow.
    is_flat = all(
        last <= _MOST_DRIFT * middle
        for name, (_, middle, last) in peaks.items()
        if name != "campaign folder"
    )
    left = len(list(campaign.temporary.rglob("*")))
    return Result(
        f"{lines[0]:,} lines, {lines[0] / lines[1]:.2f}x NNSmith's {lines[1]:,}",
        f"{_LINES_GAIN}x, flat",
        lines[0] >= _LINES_GAIN * lines[1] and is_flat and left == 0,
        [
            f"tensorsift: {len(summary['findings'])} findings, {summary['compiled']:,} compiled, "
            f"{summary['cpu_seconds']:,.0f} CPU-seconds, {summary['triage_share']:.0%} in triage",
            f"NNSmith: {len(nnsmith.reports)} reports, {nnsmith.total('programs'):,.0f} compiled, "
            f"{nnsmith.total('cpu_seconds'):,.0f} CPU-seconds",
            *(
                f"{name}, peak MB by thirds: {' '.join(map(figure, mb))}"
                for name, mb in peaks.items()
            ),
            f"{left} temporary files were left",
            f"which are bugs has to be read from {_KEPT.relative_to(ROOT)}",
        ],
        {"lines": lines, "peaks": peaks},
    )
