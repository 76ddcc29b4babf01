"""The rows of the benchmark, each with its target."""

from __future__ import annotations

import json
import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

from . import processes
from .subjects import ROOT, TENSORSIFT, Campaign, CannotMeasure, Reading, Subject, measure, stop

LENGTH = 10
_NATIVE = ROOT / "build/bench/tensorsift_bench"
_NNSMITH = (ROOT / ".venvs/nnsmith/bin/python", ROOT / "bench/run_nnsmith.py")
_SNIPPETS = ("--target", "engine:traced", "--kind", "snippets")
_CALLS_ON_INDUCTOR = 16
# It reports each program, where a campaign reports whole packs.
_LONGEST_FOR_NNSMITH = 90
_TWO_JOBS_GAIN = 1.8
# Sorting takes n log n, which over these sizes is n to the 1.1.
_STEEPEST_GROWTH = 1.15
_MOST_MEGABYTES = 500
_MOST_DRIFT = 1.1
_MEMORY_SAMPLES = 360


@dataclass(frozen=True)
class Settings:
    work: Path
    seed: int
    is_quick: bool
    memory_target: str

    def window(self, seconds: float) -> float:
        return seconds / 8 if self.is_quick else seconds

    def campaign(self, *flags: object, calls: int = 1) -> Campaign:
        return Campaign(["--seed", self.seed, "--device", "cpu", *flags], self.work, calls)


@dataclass
class Result:
    measured: str
    target: str = ""
    met: bool | None = None
    notes: list[str] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _rate(window: Reading) -> float:
    return window.programs / window.cpu_seconds


def _medians(programs: Iterable[list[int]]) -> dict[str, float]:
    sizes = list(programs)
    return {
        "tensor": median(size for program in sizes for size in program),
        "program": median(map(sum, sizes)),
    }


def _medians_text(medians: dict[str, float]) -> str:
    return f"{medians['tensor']:,g} an input, {medians['program']:,g} a program"


def _own_rate(subject: Subject, seconds: float) -> Result:
    (window,) = measure([subject], seconds)
    result = Result(f"{_figure(_rate(window))} per CPU-second")
    result.data = {"rate": _rate(window), "window": asdict(window)}
    if isinstance(subject, Campaign):
        searching = window.programs / (window.cpu_seconds - window.triage_seconds)
        result.data.update(rate_without_triage=searching, tally=subject.run["tally"])
        result.notes.append(
            f"{subject.run['version']}: {_figure(searching)} without triage; "
            f"{subject.run['extra'].get('untriaged_hits', 0)} hits were still waiting for it"
        )
    return result


def _beside_nnsmith(ours: Result, work: str, factor: int, s: Settings, seconds: float) -> Result:
    nnsmith = Subject([*_NNSMITH, work, LENGTH, s.seed], s.work)
    try:
        (window,) = measure([nnsmith], seconds)
    except CannotMeasure as error:
        raise CannotMeasure(f"{ours.measured}, but NNSmith cannot run: {error}") from None
    counts = nnsmith.lines[-1]
    sizes = _medians(line["input_elements"] for line in nnsmith.lines)
    ratio = ours.data["rate"] / _rate(window)
    ours.measured += f", {_figure(ratio)}x NNSmith's {_figure(_rate(window))}"
    ours.target, ours.met = f"{factor}x", ratio >= factor
    ours.notes.append(
        f"NNSmith: {counts['programs']} programs of {counts['operators'] / counts['programs']:.1f} "
        f"operators, {counts['reported']} reported, {counts['failed_to_make']} more not made; "
        f"median elements {_medians_text(sizes)}"
    )
    theirs = {"rate": _rate(window), "window": asdict(window), "median_elements": sizes}
    ours.data.update(ratio=ratio, nnsmith=theirs)
    return ours


@cache
def _install_nnsmith() -> None:
    """And torch with it. Only the rows that need them do so, as that takes gigabytes."""
    if subprocess.run([ROOT / "dev", "frameworks", "nnsmith"], stdout=sys.stderr).returncode != 0:
        raise CannotMeasure("NNSmith and torch could not be installed")


def _programs_on(target: str) -> tuple[object, ...]:
    return "--target", target, "--kind", "programs", "--length", LENGTH


def generation(s: Settings) -> Result:
    _install_nnsmith()
    ours = _own_rate(Subject([_NATIVE, "generation", LENGTH, s.seed], s.work), s.window(8))
    return _beside_nnsmith(ours, "generation", 500, s, s.window(20))


def on_torch(stage: str, factor: int, seconds: float, s: Settings) -> Result:
    _install_nnsmith()
    calls = _CALLS_ON_INDUCTOR if stage == "inductor" else 1
    campaign = s.campaign(*_programs_on(f"torch:{stage}"), "--jobs", 1, calls=calls)
    ours = _own_rate(campaign, s.window(seconds))
    return _beside_nnsmith(ours, stage, factor, s, s.window(min(seconds, _LONGEST_FOR_NNSMITH)))


def on_engine(flags: tuple[object, ...], least: int, s: Settings) -> Result:
    result = _own_rate(s.campaign(*flags, "--jobs", 1), s.window(16))
    result.target, result.met = f"{least:,}", result.data["rate"] >= least
    return result


def _native_lines(*arguments: object) -> list[dict[str, Any]]:
    done = subprocess.run([_NATIVE, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode != 0:
        raise CannotMeasure(f"it exited with {done.returncode}: {done.stderr.strip()}")
    return [json.loads(line) for line in done.stdout.splitlines()]


def elements(s: Settings) -> Result:
    lines = _native_lines("sizes", LENGTH, s.seed, 1000)
    alone, packed = (_medians(line[use] for line in lines) for use in ("alone", "packed"))
    return Result(
        f"median {_medians_text(alone)}",
        notes=[f"in batches and packs, {_medians_text(packed)}"],
        data={"alone": alone, "packed": packed},
    )


def jobs(s: Settings) -> Result:
    def per_second(*job_counts: int) -> float:
        campaigns = [s.campaign("--jobs", count) for count in job_counts]
        return sum(window.programs / window.seconds for window in measure(campaigns, s.window(30)))

    one, two, apart = per_second(1), per_second(2), per_second(1, 1)
    return Result(
        f"two give {two / one:.2f}x one's {_figure(one)} cases a second",
        f"{_TWO_JOBS_GAIN}x",
        two / one >= _TWO_JOBS_GAIN,
        [f"two separate campaigns at once give {apart / one:.2f}x"],
        {"one": one, "two": two, "two_campaigns": apart},
    )


def growth_exponent(seconds: dict[int, float]) -> float:
    """The e of time = c * elements ** e over the last three decades, where overheads are small."""
    sizes = sorted(seconds)[-4:]
    return math.log(seconds[sizes[-1]] / seconds[sizes[0]], sizes[-1] / sizes[0])


def judging(s: Settings) -> Result:
    most = 10**4 if s.is_quick else 10**6
    timings: dict[str, dict[int, float]] = {}
    for line in _native_lines("judging", most):
        timings.setdefault(line["case"], {})[line["elements"]] = line["seconds"]
    exponents = {name: growth_exponent(seconds) for name, seconds in timings.items()}
    steepest = max(exponents.values())
    return Result(
        f"time grows as n^{steepest:.2f} at worst, up to {most:,} elements",
        f"n^{_STEEPEST_GROWTH}",
        steepest <= _STEEPEST_GROWTH and all(most in seconds for seconds in timings.values()),
        [
            f"{name}: n^{exponents[name]:.2f}; ns an element from 100 up: "
            + " ".join(_figure(spent / size * 1e9) for size, spent in seconds.items())
            for name, seconds in timings.items()
        ],
        {"seconds": timings, "exponents": exponents},
    )


def _megabytes_now(campaign: Campaign) -> dict[str, float]:
    running = processes.descendants()
    own = [process for process in running if process.name == TENSORSIFT.name]
    sizes = {
        "verifier": sum(process.resident_bytes for process in own),
        "largest_worker": max((p.resident_bytes for p in running if p not in own), default=0),
        "scratch": processes.folder_bytes(campaign.temporary),
        "campaign_folder": processes.folder_bytes(campaign.folder / "out"),
    }
    return {name: size / 1e6 for name, size in sizes.items()}


def memory(s: Settings) -> Result:
    seconds = s.window(30 * 60)
    campaign = s.campaign("--target", s.memory_target, "--jobs", 2)
    samples = []
    try:
        for _ in range(_MEMORY_SAMPLES):
            time.sleep(seconds / _MEMORY_SAMPLES)
            campaign.check_alive()
            samples.append(_megabytes_now(campaign))
    finally:
        stop([campaign])
    third = _MEMORY_SAMPLES // 3
    peaks = {
        name: [
            max(sample[name] for sample in samples[i * third : (i + 1) * third]) for i in range(3)
        ]
        for name in samples[0]
    }
    _, middle, last = peaks["verifier"]
    left = len(list(campaign.temporary.rglob("*")))
    return Result(
        f"{max(peaks['verifier']):.0f} MB at most in {seconds / 60:.0f} min on {s.memory_target}",
        f"{_MOST_MEGABYTES} MB, flat",
        max(peaks["verifier"]) < _MOST_MEGABYTES and last <= _MOST_DRIFT * middle and left == 0,
        [
            *(
                f"{name.replace('_', ' ')}, peak MB by thirds: " + " ".join(map(_figure, thirds))
                for name, thirds in peaks.items()
            ),
            f"{left} temporary files and folders were left",
        ],
        {"peaks": peaks, "samples": samples, "files_left": left},
    )


ROWS: dict[str, Callable[[Settings], Result]] = {
    "generation": generation,
    "eager": partial(on_torch, "eager", 50, 24),
    "dynamo": partial(on_torch, "dynamo", 5, 48),
    "inductor": partial(on_torch, "inductor", 3, 300),
    "programs": partial(on_engine, _programs_on("engine:ir"), 10_000),
    "snippets": partial(on_engine, (*_SNIPPETS, "--length", LENGTH), 1_500),
    "short-snippets": partial(on_engine, _SNIPPETS, 1_500),
    "elements": elements,
    "jobs": jobs,
    "judging": judging,
    "memory": memory,
}
