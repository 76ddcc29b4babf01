"""The request loop: one JSON object per line each way."""

from __future__ import annotations

import binascii
import faulthandler
import gc
import json
import os
import resource
import signal
import socket
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

Answer = Callable[[bytes], dict[str, Any]]

_SOCKET_DESCRIPTOR = 3
# Imports and compilers make many objects that live on, and that no collection would free.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_FORK_REQUEST = b'{"op":"fork"}\n'
_FAULTS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGBUS, signal.SIGILL)
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def _fork(connection: socket.socket, lines: BinaryIO) -> None:
    """Returns in a child. The parent tells of its crash, and forks again when it is asked to."""
    while child := os.fork():
        status = os.waitpid(child, 0)[1]
        if os.WIFEXITED(status):
            os._exit(os.WEXITSTATUS(status))
        # Such a signal may have come in the middle of a message.
        if os.WTERMSIG(status) not in _FAULTS:
            signal.raise_signal(os.WTERMSIG(status))
            os._exit(1)
        connection.sendall(b'{"crashed":%d}\n' % status)
        if _FORK_REQUEST not in lines:
            os._exit(0)
        # The end of the log is quoted for the next crash.
        os.ftruncate(sys.stderr.fileno(), 0)


def _new_worker() -> Answer:
    try:
        from .requests import Worker
    except ModuleNotFoundError as error:
        missing = {"error": f"{error.name} is not installed in {sys.executable}"}
        return lambda line: dict(missing)
    return Worker().answer


def serve(connection: socket.socket, answer: Answer) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    sizes = os.open("/proc/self/statm", os.O_RDONLY)
    with connection.makefile("rb") as lines:
        for line in lines:
            if line == _FORK_REQUEST:
                _fork(connection, lines)
                os.close(sizes)
                sizes = os.open("/proc/self/statm", os.O_RDONLY)
            reply = {} if line == _FORK_REQUEST else answer(line)
            resident_pages = int(os.pread(sizes, 128, 0).split()[1])
            reply["rss_mb"] = resident_pages * resource.getpagesize() >> 20
            attached = reply.pop("attached", None)
            ending = b"\n" if attached is None else b"\t" + binascii.b2a_base64(attached)
            connection.sendall(encode(reply).encode() + ending)
    os.close(sizes)


def main() -> None:
    # The C stack would push Python's out of the end of the log, which is all that is quoted.
    faulthandler.enable(**{"c_stack": False} if sys.version_info >= (3, 14) else {})
    warnings.simplefilter("ignore")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Libraries read these when they are imported, which is why the worker is imported late.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    # Threads that spin would take the cores of the other jobs.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    try:
        connection = socket.socket(fileno=_SOCKET_DESCRIPTOR)
    except OSError:
        sys.exit("this worker is started by tensorsift, with a socket as file descriptor 3")
    # A compiler that outlived a crash would otherwise hold the socket open and hide it.
    connection.set_inheritable(False)
    with suppress(ConnectionError):
        serve(connection, _new_worker())
    sys.stdout.flush()
    # Frameworks take seconds to shut down, and some crash while doing so.
    os._exit(0)
