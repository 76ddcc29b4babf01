"""A client of the worker, for tests."""

from __future__ import annotations

import base64
import json
import os
import socket
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

from .records import Reader

ROOT = Path(__file__).resolve().parents[3]
NUMPY_ADAPTER = str(ROOT / "examples" / "numpy_adapter.py")
# NumPy with a second stage. A snippet says what that stage makes of `f` by defining `compiled`.
TWO_STAGE_ADAPTER = f"""
import runpy

import numpy as np

Base = runpy.run_path({NUMPY_ADAPTER!r})["Adapter"]


class Adapter(Base):
    stages = [
        {{"name": "eager"}},
        {{"name": "fast", "parent": "eager", "packs": True}},
        {{"name": "lazy", "parent": "eager"}},
        {{"name": "lossy", "parent": "eager"}},
        {{"name": "gone", "parent": "eager", "usable": False, "why": "it was removed"}},
    ]
    compiler_packages = ["email"]
    runs = 0

    def compile(self, function, stage, options):
        def run(*arguments):
            self.runs += stage != "lazy"
            if stage == "lossy":
                return tuple(np.round(y) for y in function(*arguments))
            return function.__globals__.get("compiled", function)(*arguments)

        return run

    def graph_runs(self):
        return self.runs

    def refuses(self, raised):
        return raised["type"] == "NotImplementedError"

    def spelling(self, stage, options, fact):
        return {{"compiled": "f" if stage == "eager" else 'globals().get("compiled", f)'}}
"""


class Client:
    def __init__(self, scratch: Path, python: str = sys.executable) -> None:
        self._python = python
        self._scratch = scratch
        self._environment = {**os.environ, "TMPDIR": str(scratch)}
        self._socket, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                ["sh", "-c", 'exec "$@" 3<&0 </dev/null', "sh", python, "run_worker.py"],
                cwd=Path(__file__).parents[1],
                stdin=theirs.fileno(),
                env=self._environment,
            )
        self._replies = self._socket.makefile("rb")

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self._replies.close()
        self._socket.close()
        self.process.wait()

    def send(self, line: bytes) -> Any:
        """The reply with any `coverage` and `runs`, or None if the worker died."""
        self._socket.sendall(line + b"\n")
        text, _, attached = self._replies.readline().partition(b"\t")
        reply = json.loads(text or "null")
        if attached:
            reader = Reader(base64.b64decode(attached))
            reply.update(coverage=reader.sized(), runs=[])
            while not reader.is_at_end():
                reply["runs"].append(reader.run())
        return reply

    def ask(self, op: str, **fields: Any) -> Any:
        return self.send(json.dumps({"op": op, **fields}).encode())

    def execute(self, text: str) -> subprocess.CompletedProcess[str]:
        """Runs a reproducer as its reader would."""
        path = self._scratch / "reproducer.py"
        path.write_text(text, encoding="utf-8")
        return subprocess.run(
            [self._python, str(path)], capture_output=True, text=True, env=self._environment
        )


def numpy_snippet(body: str, calls: str, compiled: str | None = None, extra: str = "") -> str:
    """A snippet of `f(x, y=None)`. `compiled` is the body that the tests' compiler runs instead."""
    source = f"import numpy as np\n{extra}\n"
    for name, text in (("f", body), ("compiled", compiled)):
        if text is not None:
            source += f"def {name}(x, y=None):\n{textwrap.indent(text, '    ')}\n"
    return f"{source}def inputs():\n    return [{calls}]\n"
