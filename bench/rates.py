"""Programs per CPU-second, beside NNSmith and beside an earlier release."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from statistics import median

from .peers import RUN_NNSMITH, release, shared_python
from .results import Result, Settings, figure
from .subjects import NATIVE, ROOT, Campaign, Subject, measure, native_lines

LENGTH = 10
PROGRAMS = ("--kind", "programs", "--length", LENGTH)
_CALLS_ON_INDUCTOR = 16
# It reports each program, where a campaign reports whole packs.
_SECONDS_FOR_NNSMITH = {"eager": 15, "dynamo": 20, "inductor": 60}


def _medians(programs: Iterable[list[int]]) -> dict[str, float]:
    sizes = list(programs)
    return {
        "tensor": median(size for program in sizes for size in program),
        "program": median(map(sum, sizes)),
    }


def _medians_text(medians: dict[str, float]) -> str:
    return f"{medians['tensor']:,g} an input, {medians['program']:,g} a program"


def _rate_of(subject: Subject, seconds: float) -> Result:
    (window,) = measure([subject], seconds)
    rate = window.programs / window.cpu_seconds
    result = Result(f"{figure(rate)} per CPU-second", data={"rate": rate, "window": asdict(window)})
    if isinstance(subject, Campaign) and window.triage_seconds > 0:
        searching = rate / (1 - window.triage_seconds / window.seconds)
        result.data["rate_without_triage"] = searching
        result.notes.append(f"{subject.run['version']}: {figure(searching)} without triage")
    if isinstance(subject, Campaign):
        result.data["tally"] = subject.run["tally"]
    return result


def _beside(ours: Result, name: str, theirs: Result, factor: float) -> Result:
    ratio = ours.data["rate"] / theirs.data["rate"]
    ours.measured += f", {figure(ratio)}x {name}'s {figure(theirs.data['rate'])}"
    ours.target, ours.met = f"{factor}x", ratio >= factor
    ours.notes += theirs.notes
    ours.data.update(ratio=ratio, theirs=theirs.data)
    return ours


def _nnsmith(work: str, s: Settings, seconds: float) -> Result:
    if work not in s.nnsmith_rates:
        nnsmith = Subject([shared_python(), RUN_NNSMITH, work, LENGTH, s.seed], s.work)
        result = s.nnsmith_rates[work] = _rate_of(nnsmith, seconds)
        counts = nnsmith.lines[-1]
        sizes = _medians(line["input_elements"] for line in nnsmith.lines)
        result.notes.append(
            f"NNSmith: {counts['programs']} programs of "
            f"{counts['operators'] / counts['programs']:.1f} operators, "
            f"{counts['failed_to_make']} more not made; median elements {_medians_text(sizes)}"
        )
    return s.nnsmith_rates[work]


def generation(s: Settings) -> Result:
    ours, theirs = (
        _rate_of(Subject([root / NATIVE, "generation", LENGTH, s.seed], s.work), s.window(8))
        for root in (ROOT, release(s.release))
    )
    return _beside(ours, s.release, theirs, 3)


def on_engine(flags: tuple[object, ...], factor: float, s: Settings) -> Result:
    ours, theirs = (
        _rate_of(
            s.campaign(*flags, "--jobs", 1, program=root / ".venv/bin/tensorsift"), s.window(16)
        )
        for root in (ROOT, release(s.release))
    )
    return _beside(ours, s.release, theirs, factor)


def on_torch(stage: str, codegen: str | None, factor: float, seconds: float, s: Settings) -> Result:
    flags = ("--target", f"torch:{stage}", "--python", shared_python(), "--jobs", 1, *PROGRAMS)
    campaign = s.campaign(*flags, *(("--option", f"codegen={codegen}") if codegen else ()))
    campaign.calls = _CALLS_ON_INDUCTOR if stage == "inductor" else 1
    campaign.counts_shortcuts = codegen == "false"
    ours = _rate_of(campaign, s.window(seconds))
    theirs = _nnsmith(stage, s, s.window(_SECONDS_FOR_NNSMITH[stage]))
    return _beside(ours, "NNSmith", theirs, factor)


def elements(s: Settings) -> Result:
    lines = native_lines("sizes", LENGTH, s.seed, 1000)
    alone, packed = (_medians(line[use] for line in lines) for use in ("alone", "packed"))
    return Result(
        f"median {_medians_text(alone)}",
        notes=[f"in batches and packs, {_medians_text(packed)}"],
        data={"alone": alone, "packed": packed},
    )
