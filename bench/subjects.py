"""Starts a fuzzer with cold caches, and follows how many programs it has done."""

from __future__ import annotations

import json
import os
import signal
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import processes

ROOT = Path(__file__).resolve().parents[1]
TENSORSIFT = ROOT / ".venv/bin/tensorsift"
NATIVE = "build/bench/tensorsift_bench"
_POLL_SECONDS = 0.02
_LONGEST_STALL_SECONDS = 900


class CannotMeasure(Exception):
    """The message is for the user."""


class Subject:
    """A command that prints a line of JSON, with `programs` so far, whenever it has done more."""

    def __init__(self, command: Sequence[object], work: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=work))
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.lines: list[dict[str, Any]] = []
        self._read = 0
        environment = {
            **os.environ,
            "TMPDIR": str(self.temporary),
            # NNSmith keeps here which operators work, so it tries them once for all rows.
            "XDG_CACHE_HOME": str(work / "cache"),
            # An environment without bytecode would have torch compiled anew for each reproducer.
            "PYTHONPYCACHEPREFIX": str(ROOT / "build/bench/bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
            # As in tensorsift's workers.
            "OMP_NUM_THREADS": "1",
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
        }
        environment.pop("TORCHINDUCTOR_CACHE_DIR", None)
        with open(self.folder / "stdout", "w") as out, open(self.folder / "stderr", "w") as err:
            self.process = subprocess.Popen(
                list(map(str, command)), cwd=self.folder, env=environment, stdout=out, stderr=err
            )

    def programs(self) -> int:
        with open(self.folder / "stdout", "rb") as output:
            output.seek(self._read)
            whole_lines, newline, _ = output.read().rpartition(b"\n")
        self._read += len(whole_lines + newline)
        self.lines += map(json.loads, whole_lines.splitlines())
        return int(self.lines[-1]["programs"]) if self.lines else 0

    def triage_seconds(self) -> float:
        return 0

    def summary(self) -> dict[str, Any]:
        """Of a command of tensorsift with `--json`, once it has ended."""
        if self.process.returncode not in (0, 1):
            self.check_alive()
        return dict(json.loads((self.folder / "stdout").read_text()))

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            last_words = (self.folder / "stderr").read_text(errors="replace").splitlines()[-1:]
            raise CannotMeasure(f"it exited with {self.process.returncode}: {''.join(last_words)}")

    def stop(self) -> None:
        self.process.send_signal(signal.SIGTERM)
        self.process.wait()


class Campaign(Subject):
    """`tensorsift fuzz`, followed through the row that it saves every two seconds.

    A program counts once it has been judged on a last stage, and for each `calls` calls.
    """

    def __init__(self, program: Path, flags: Sequence[object], work: Path) -> None:
        super().__init__([program, "fuzz", "--time", "24h", "--out", "out", *flags], work)
        self.run: dict[str, Any] = {}
        self.calls = 1
        self.counts_shortcuts = False
        self._saved = 0

    def programs(self) -> int:
        database = self.folder / "out/campaign.sqlite"
        # At first there is no file, then no table, and then no row.
        with suppress(FileNotFoundError, sqlite3.OperationalError):
            if (saved := database.stat().st_mtime_ns) != self._saved:
                with closing(sqlite3.connect(database)) as connection:
                    for (row,) in connection.execute("SELECT run FROM runs"):
                        self.run = json.loads(row)
                self._saved = saved
        if not self.run:
            return 0
        tally = self.run["tally"]
        shortcuts = 0 if self.counts_shortcuts else tally.get("shortcuts", 0)
        return int(min(tally["reached"], tally["reached_calls"] // self.calls) - shortcuts)

    def triage_seconds(self) -> float:
        """Of each job, on average."""
        return float(self.run["extra"].get("triage_share", 0) * self.run["seconds"])


@dataclass(frozen=True)
class Reading:
    programs: int
    seconds: float
    cpu_seconds: float
    triage_seconds: float

    def __sub__(self, earlier: Reading) -> Reading:
        return Reading(*(now - vars(earlier)[name] for name, now in vars(self).items()))


def measure(subjects: Sequence[Subject], seconds: float) -> list[Reading]:
    """What each does in a window of at least `seconds`. They are stopped afterwards.

    A window opens and closes just as programs are reported, so it holds none of the start-up, and
    no half-done work. Its CPU time is that of all the subjects together.
    """
    first: dict[Subject, Reading] = {}
    windows: dict[Subject, Reading] = {}
    counts = dict.fromkeys(subjects, 0)
    last_change = time.monotonic()
    try:
        while len(windows) < len(subjects):
            time.sleep(_POLL_SECONDS)
            now = time.monotonic()
            if now - last_change > _LONGEST_STALL_SECONDS:
                raise CannotMeasure(f"no program was done in {_LONGEST_STALL_SECONDS} s")
            for subject in set(subjects) - set(windows):
                subject.check_alive()
                count = subject.programs()
                if count == counts[subject]:
                    continue
                counts[subject], last_change = count, now
                if subject not in first:
                    first[subject] = _read(subject, count)
                elif now - first[subject].seconds >= seconds:
                    windows[subject] = _read(subject, count) - first[subject]
    finally:
        stop(subjects)
    return [windows[subject] for subject in subjects]


def _read(subject: Subject, programs: int) -> Reading:
    spent = processes.cpu_seconds(processes.descendants())
    return Reading(programs, time.monotonic(), spent, subject.triage_seconds())


def stop(subjects: Sequence[Subject]) -> None:
    for subject in subjects:
        subject.stop()
    processes.end_descendants()


def native_lines(*arguments: object) -> list[dict[str, Any]]:
    done = subprocess.run([ROOT / NATIVE, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode != 0:
        raise CannotMeasure(f"it exited with {done.returncode}: {done.stderr.strip()}")
    return [json.loads(line) for line in done.stdout.splitlines()]
