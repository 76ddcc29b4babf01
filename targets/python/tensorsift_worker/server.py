"""The request loop: one JSON object per line each way."""

from __future__ import annotations

import binascii
import faulthandler
import gc
import json
import os
import resource
import socket
import sys
import warnings
from contextlib import suppress
from typing import Any

_SOCKET_DESCRIPTOR = 3
# Imports and compilers make many objects that live on, and that no collection would free.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def serve(connection: socket.socket) -> None:
    try:
        from .requests import Worker
    except ModuleNotFoundError as error:
        missing = {"error": f"{error.name} is not installed in {sys.executable}"}
        answer: Any = lambda line: dict(missing)  # noqa: E731
    else:
        answer = Worker().answer
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    sizes = os.open("/proc/self/statm", os.O_RDONLY)
    with connection.makefile("rb") as lines:
        for line in lines:
            reply = answer(line)
            resident_pages = int(os.pread(sizes, 128, 0).split()[1])
            reply["rss_mb"] = resident_pages * resource.getpagesize() >> 20
            attached = reply.pop("attached", None)
            ending = b"\n" if attached is None else b"\t" + binascii.b2a_base64(attached)
            connection.sendall(encode(reply).encode() + ending)


def main() -> None:
    faulthandler.enable()
    warnings.simplefilter("ignore")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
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
