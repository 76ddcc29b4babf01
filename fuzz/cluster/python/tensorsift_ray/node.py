"""What runs on a node: one tensorsift process, and the folder through which it trades parcels.

Ray sends this module to the nodes by value, so it imports only the standard library.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

# A small campaign folder, as the content of each file by its relative path. Only tensorsift looks
# inside; fuzz/cluster/relay.h has the other end.
Parcel = dict[str, bytes]

CANNOT_RUN = 2


class Mailbox:
    """The folders `in` and `out` of one tensorsift process. Names with a dot are not ready."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._delivered = 0
        for name in ("in", "out"):
            (folder / name).mkdir(parents=True, exist_ok=True)

    def deliver(self, parcels: Iterable[Parcel]) -> None:
        for parcel in parcels:
            self._delivered += 1
            partial = self._folder / "in" / ".partial"
            unpack(parcel, partial)
            partial.rename(partial.with_name(f"{self._delivered:09d}"))

    def collect(self) -> list[Parcel]:
        parcels = []
        for folder in sorted((self._folder / "out").glob("[0-9]*")):
            parcels.append(pack(folder))
            shutil.rmtree(folder)
        return parcels


def pack(folder: Path) -> Parcel:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def unpack(parcel: Parcel, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, content in parcel.items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise ValueError(f"a parcel names a file outside itself: {name}")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@dataclass
class Order:
    parcels: list[Parcel] = field(default_factory=list)
    # The first order starts this command, in a folder that holds `files`.
    command: list[str] = field(default_factory=list)
    files: Parcel = field(default_factory=dict)
    stop: bool = False


@dataclass
class Reply:
    parcels: list[Parcel]
    status: int | None = None  # Once the process has ended; negative for a signal.
    last_words: str = ""


def remove_when_released(folder: Path) -> int:
    """Gives a descriptor. The folder goes once no process has that open, however they ended."""
    watched, held = os.pipe()
    # Ray kills its worker's children with it, so the one that waits is a grandchild.
    script = 'exec 3<&0; (cat <&3; rm -rf -- "$0") >/dev/null 2>&1 &'
    subprocess.run(["sh", "-c", script, folder], stdin=watched, start_new_session=True, check=True)
    os.close(watched)
    return held


class Node:
    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="tensorsift-node-"))
        self._hold = remove_when_released(self._folder)
        self._mailbox = Mailbox(self._folder)
        self._process: subprocess.Popen[bytes] | None = None

    def obey(self, order: Order) -> Reply:
        self._mailbox.deliver(order.parcels)
        if self._process is None:
            try:
                self._process = self._start(order)
            except OSError as error:
                return self._end(CANNOT_RUN, f"cannot run {order.command[0]}: {error.strerror}")
        if order.stop:
            self._process.send_signal(signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout=1)
        # Asked before collecting, so that the last parcel is among those collected.
        status = self._process.poll()
        if status is None:
            return Reply(self._mailbox.collect())
        lines = (self._folder / "log").read_text(errors="replace").strip().splitlines()
        return self._end(status, lines[-1].removeprefix("tensorsift: ") if lines else "")

    def _start(self, order: Order) -> subprocess.Popen[bytes]:
        program, *arguments = order.command
        if not os.access(program, os.X_OK):
            places = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
            program = shutil.which(Path(program).name, path=places) or program
        unpack(order.files, self._folder)
        with (self._folder / "log").open("wb") as log:
            return subprocess.Popen(
                [program, *arguments, f"--relay={self._folder}"],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, "TMPDIR": str(self._folder)},
                pass_fds=[self._hold],
            )

    def _end(self, status: int, last_words: str) -> Reply:
        parcels = self._mailbox.collect()
        os.close(self._hold)
        return Reply(parcels, status, last_words)
