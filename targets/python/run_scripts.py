"""Runs scripts in forks of a process that has run one like them, which spares them its imports."""

from __future__ import annotations

import gc
import json
import os
import runpy
import signal
import socket
import sys
import traceback

_SOCKET_DESCRIPTOR = 3


def exit_status_of(script: str) -> int:
    sys.argv = [script]
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0 if stop.code is None else 2
    except Exception as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename != script:
            trace = trace.tb_next
        traceback.print_exception(type(error), error, trace)
        return 2
    finally:
        sys.stdout.flush()
    return 0


def main() -> None:
    exit_status_of(sys.argv[1])
    gc.freeze()
    connection = socket.socket(fileno=_SOCKET_DESCRIPTOR)
    for line in connection.makefile("rb"):
        request = json.loads(line)
        child = os.fork()
        if child == 0:
            connection.close()
            signal.alarm(request["seconds"])
            log = os.open(request["log"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
            os.dup2(log, 1)
            os.dup2(log, 2)
            os._exit(exit_status_of(request["script"]))
        connection.sendall(b'{"status":%d}\n' % os.waitpid(child, 0)[1])
    os._exit(0)


if __name__ == "__main__":
    main()
