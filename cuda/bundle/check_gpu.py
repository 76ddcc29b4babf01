#!/usr/bin/env python3
"""Checks the engine on this host's GPU in under 8 minutes, and prints a table.

Exits 0 if every check passes, 1 if one does not, and 2 if there is no usable GPU.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

BUNDLE = Path(__file__).resolve().parent
TOTAL_SECONDS = 465
PROGRAMS_A_SECOND = 15_000
SECONDS_A_SWEEP = 1
SANITIZER_TOOLS = ("memcheck", "racecheck", "synccheck")
# These tests switch on faults and provoke CUDA errors, which the sanitizer would rightly report.
SANITIZED_TESTS = "--gtest_filter=-*Fault*:*Death*"
# These reach every barrier in few launches, which leaves the GPU to memcheck.
BARRIER_TESTS = "--gtest_filter=Kernels.*"


class Row(NamedTuple):
    check: str
    passed: bool | None  # None where it does not apply.
    details: str


class CheckError(Exception):
    """A command gave no result."""


class Checks:
    def __init__(self, out: Path, campaign_seconds: int, jobs: int | None) -> None:
        self._out = out
        self._campaign_seconds = campaign_seconds
        self._jobs = ("--jobs", str(jobs)) if jobs else ()
        self._deadline = time.monotonic() + TOTAL_SECONDS
        self._is_simulated = os.environ.get("TENSORSIFT_CUDA") == "simulate"
        self._environment = {**os.environ, "TENSORSIFT_PYTHON": sys.executable}
        for variable, folder in (("LD_LIBRARY_PATH", "lib"), ("PYTHONPATH", "python")):
            paths = [str(BUNDLE / folder), os.environ.get(variable)]
            self._environment[variable] = os.pathsep.join(filter(None, paths))

    def _run(self, name: str, seconds: float, *command: object) -> int:
        """The exit status. The output goes to NAME.out and NAME.err."""
        seconds = min(seconds, self._deadline - time.monotonic())
        log = self._out / name
        with open(f"{log}.out", "w") as out, open(f"{log}.err", "w") as err:
            try:
                return subprocess.call(
                    list(map(str, command)),
                    stdout=out,
                    stderr=err,
                    cwd=self._out,
                    env=self._environment,
                    timeout=seconds,
                )
            except subprocess.TimeoutExpired:
                raise CheckError(f"stopped after {max(seconds, 0):.0f} s") from None

    def _text(self, file: str) -> str:
        return (self._out / file).read_text(errors="replace").strip()

    def _last_words(self, name: str, status: int) -> str:
        return self._text(f"{name}.err").rpartition("\n")[2] or f"exit status {status}"

    def _tensorsift(self, name: str, seconds: float, *arguments: object) -> tuple[int, Any]:
        program = BUNDLE / "bin/tensorsift"
        status = self._run(name, seconds, program, *arguments, "--device", "cuda", "--json")
        try:
            return status, json.loads(self._text(f"{name}.out"))
        except ValueError:
            raise CheckError(self._last_words(name, status)) from None

    def device(self) -> str:
        stage = self._tensorsift("targets", 60, "targets", "--target", "engine")[1][-1]
        if not stage["usable"]:
            raise CheckError(stage["why"])
        return str(stage["version"])

    def _test_row(self, check: str, name: str, *command: object) -> Row:
        status = self._run(name, 90, *command)
        report = self._out / f"{name}.xml"
        if not report.exists():
            return Row(check, False, self._last_words(name, status))
        cases = list(ElementTree.parse(report).iter("testcase"))
        failed = sum(any(part.tag in ("failure", "error") for part in case) for case in cases)
        skipped = sum(case.find("skipped") is not None for case in cases)
        passed = len(cases) - failed - skipped
        # On a GPU, a test that skips has not found it.
        is_sound = status == 0 and passed > 0 and (self._is_simulated or skipped == 0)
        return Row(check, is_sound, f"{passed} passed, {failed} failed, {skipped} skipped")

    def tests(self) -> Iterator[Row]:
        gtest = [BUNDLE / "bin/cuda_test", "--gtest_output=xml:gtest.xml"]
        yield self._test_row("C++ tests", "gtest", *gtest)
        pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", BUNDLE / "tests"]
        yield self._test_row("Python tests", "pytest", *pytest, "--junitxml=pytest.xml")

    def faults(self) -> Iterator[Row]:
        flags = ["--time", "30s", "--linger", "0.1s", "--out", "faults", *self._jobs]
        status, summary = self._tensorsift("faults", 180, "selftest", *flags)
        missed = [row["name"] for row in summary["faults"] if not row.get("right_stage")]
        details = f"{summary['right_stage']} of {len(summary['faults'])} found on the device"
        yield Row("faults", status == 0, details + "".join(f"; not {name}" for name in missed))

    def _fuzz(self, name: str, seconds: float, *flags: str) -> tuple[int, Any]:
        flags += ("--time", f"{seconds}s", "--out", name, *self._jobs)
        return self._tensorsift(name, seconds + 60, "fuzz", *flags)

    def campaign(self) -> Iterator[Row]:
        status, summary = self._fuzz("campaign", self._campaign_seconds)
        keys = ("hits", "unconfirmed_hits", "untriaged_hits", "unrunnable")
        troubles = {"findings": len(summary["findings"]), **{key: summary[key] for key in keys}}
        counts = ", ".join(f"{count} {key}" for key, count in troubles.items() if count)
        is_clean = status == 0 and not counts
        counts = counts or "no hit"
        yield Row("campaign", is_clean, f"{summary['cases']:,} cases, {counts}")

    def inductor(self) -> Iterator[Row]:
        if self._is_simulated or importlib.util.find_spec("torch") is None:
            yield Row("inductor", None, "it needs a real GPU, and PyTorch in this interpreter")
            return
        flags = ("--target", "torch:inductor", "--kind", "programs")
        summary = self._fuzz("inductor", self._campaign_seconds, *flags)[1]
        # PyTorch has bugs, so a finding is no failure.
        details = f"{summary['compiled']:,} cases compiled, {len(summary['findings'])} findings"
        yield Row("inductor", summary["compiled"] > 0, details)

    def _speed_row(self, check: str, is_met: bool, details: str) -> Row:
        if self._is_simulated:
            return Row(check, None, f"{details}; simulated, so this says nothing of a GPU")
        return Row(check, is_met, details)

    def benchmark(self) -> Iterator[Row]:
        flags = ("--target", "engine:eager", "--kind", "programs", "--blind")
        status, summary = self._fuzz("benchmark", self._campaign_seconds, *flags)
        if status != 0:
            raise CheckError(f"the campaign ended with status {status}")
        rate = summary["batched"] / summary["seconds"]
        details = f"{rate:,.0f} a second, end to end (the aim is {PROGRAMS_A_SECOND:,})"
        yield self._speed_row("8-op programs", rate >= PROGRAMS_A_SECOND, details)

    def sweeps(self) -> Iterator[Row]:
        # One job, so that each sweep is timed with the GPU to itself.
        flags = ["--property", "gpu-float32,gpu-float16-pairs", "--jobs", "1", "--out", "sweeps"]
        summary = self._tensorsift("sweeps", 180, "verify", *flags)[1]
        for row in summary["properties"]:
            yield Row(row["name"], row["status"] == "passed", f"{row['status']}: {row['note']}")
        for table in summary["tables"]:
            if "float32" in table["title"]:
                column = table["columns"].index("seconds")
                seconds, name = max((float(row[column]), row[0]) for row in table["rows"])
                details = f"at most {seconds:.3f} s, for {name} (the aim is {SECONDS_A_SWEEP} s)"
                yield self._speed_row("a float32 sweep", seconds < SECONDS_A_SWEEP, details)

    def _sanitize(self, program: str, tool: str) -> Row:
        command = [program, "--tool", tool, "--error-exitcode", 1, BUNDLE / "bin/cuda_test"]
        tests = SANITIZED_TESTS if tool == "memcheck" else BARRIER_TESTS
        try:
            status = self._run(tool, TOTAL_SECONDS, *command, tests)
        except CheckError as error:
            return Row(tool, False, str(error))
        output = self._text(f"{tool}.out")
        if "[  SKIPPED ]" in output:
            return Row(tool, False, "the tests found no GPU under it")
        summaries = re.findall(r"SUMMARY: (.*)", output)
        details = summaries[-1] if summaries else f"no summary, and exit status {status}"
        return Row(tool, status == 0 and bool(summaries), details)

    def sanitizer(self) -> Iterator[Row]:
        folders = os.pathsep.join([os.environ.get("PATH", ""), "/usr/local/cuda/bin"])
        program = shutil.which("compute-sanitizer", path=folders)
        if self._is_simulated:
            yield Row("compute-sanitizer", None, "it needs a real GPU")
        elif program is None:
            raise CheckError("compute-sanitizer is not on PATH")
        else:
            with ThreadPoolExecutor() as pool:
                yield from pool.map(lambda tool: self._sanitize(program, tool), SANITIZER_TOOLS)


def rows_of(step: Callable[[], Iterator[Row]]) -> Iterator[Row]:
    try:
        yield from step()
    except CheckError as error:
        yield Row(step.__name__, False, str(error))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=".", help="where to make a folder of results")
    parser.add_argument("--time", type=int, default=30, help="seconds for each campaign")
    parser.add_argument("--jobs", type=int, help="default: all cores")
    options = parser.parse_args()
    start = time.monotonic()
    try:
        if sys.version_info[:2] != (3, 12):
            raise CheckError(f"the engine's module needs Python 3.12, not {sys.version.split()[0]}")
        options.out.mkdir(parents=True, exist_ok=True)
        out = Path(tempfile.mkdtemp(prefix="gpu-check-", dir=options.out)).resolve()
        checks = Checks(out, options.time, options.jobs)
        print(checks.device(), end="\n\n")
    except (CheckError, OSError) as error:
        print(f"check_gpu.py: {error}", file=sys.stderr)
        return 2

    print(f"{'check':18} {'result':7} details")
    failures = 0
    steps = (checks.tests, checks.faults, checks.campaign, checks.benchmark, checks.sweeps)
    for step in (*steps, checks.inductor, checks.sanitizer):
        for row in rows_of(step):
            failures += row.passed is False
            result = {True: "pass", False: "FAIL", None: "-"}[row.passed]
            print(f"{row.check:18} {result:7} {row.details}", flush=True)
    print(f"\n{failures} failed, in {time.monotonic() - start:.0f} s. The logs are in {out}.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
