"""The CPU time and memory of all that this process has started, read from /proc."""

from __future__ import annotations

import ctypes
import os
import resource
import signal
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    name: str
    # With that of the children which it has waited for.
    cpu_seconds: float
    resident_bytes: int


def adopt_orphans() -> None:
    """Keeps a process whose parent has died among our descendants, and so in the count."""
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError("cannot adopt orphaned processes")


def all_processes() -> list[Process]:
    processes = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(FileNotFoundError, ProcessLookupError):
            head, _, tail = path.read_text(errors="replace").rpartition(") ")
            pid, _, name = head.partition(" (")
            # They start at the third field of proc(5).
            fields = tail.split()
            seconds = sum(map(int, fields[11:15])) / _TICKS_PER_SECOND
            resident = int(fields[21]) * resource.getpagesize()
            processes.append(Process(int(pid), int(fields[1]), name, seconds, resident))
    return processes


def below(pid: int, processes: list[Process]) -> list[Process]:
    children = [process for process in processes if process.parent == pid]
    return children + [found for child in children for found in below(child.pid, processes)]


def descendants() -> list[Process]:
    return below(os.getpid(), all_processes())


def cpu_seconds(processes: Iterable[Process]) -> float:
    return sum(process.cpu_seconds for process in processes)


def end_descendants() -> None:
    while found := descendants():
        for process in found:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
        for process in found:
            with suppress(ChildProcessError):
                os.waitpid(process.pid, 0)


def folder_bytes(folder: Path) -> int:
    total = 0
    for root, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.lstat(os.path.join(root, name)).st_size
    return total
