"""The request loop: one JSON object per line each way."""

from __future__ import annotations

import faulthandler
import json
import os
import resource
import socket
import sys
import warnings
from contextlib import suppress
from typing import Any

_SOCKET_DESCRIPTOR = 3
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def resident_megabytes() -> int:
    try:
        with open("/proc/self/statm", "rb", buffering=0) as file:
            return int(file.read(128).split()[1]) * resource.getpagesize() >> 20
    except OSError:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return peak >> (20 if sys.platform == "darwin" else 10)


def serve(connection: socket.socket) -> None:
    try:
        from .requests import Worker
    except ModuleNotFoundError as error:
        missing = {"error": f"{error.name} is not installed in {sys.executable}"}
        answer: Any = lambda line: dict(missing)  # noqa: E731
    else:
        answer = Worker().answer
    with connection.makefile("rb") as lines:
        for line in lines:
            reply = answer(line)
            reply["rss_mb"] = resident_megabytes()
            connection.sendall(json.dumps(reply, separators=(",", ":")).encode() + b"\n")


def main() -> None:
    faulthandler.enable()
    warnings.simplefilter("ignore")
    # Libraries read these when they are imported, which is why `serve` imports late.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    try:
        connection = socket.socket(fileno=_SOCKET_DESCRIPTOR)
    except OSError:
        sys.exit("this worker is started by tensorsift, with a socket as file descriptor 3")
    # A compiler that outlived a crash would otherwise hold the socket open and hide it.
    connection.set_inheritable(False)
    with suppress(ConnectionError):
        serve(connection)
    sys.stdout.flush()
    # Frameworks take seconds to shut down, and some crash while doing so.
    os._exit(0)
