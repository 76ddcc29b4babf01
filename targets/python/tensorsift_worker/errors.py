"""Errors of the worker itself, and the record of an error raised by a framework."""

from __future__ import annotations

import dis
import os
import re
import traceback
from subprocess import CalledProcessError
from typing import Any

_WORKER_FOLDER = os.path.dirname(__file__)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_HASHED_NAME = re.compile(r"^[a-z0-9]{32,}\.py$")
_ADVICE = ("from user code:", "Set TORCH", "You can suppress", "While executing", "Hint:")
_RAISE = dis.opmap["RAISE_VARARGS"]
_MESSAGE_LINES = 4
_MESSAGE_CHARACTERS = 600


class RequestError(Exception):
    """A request cannot be served. The message is for the user."""


class GraphBreak(Exception):
    """An adapter raises it for a pack that had to stay whole."""


def refuse_keywords(compiler: str, keywords: dict[str, Any], *known: str) -> None:
    """To leave a script's keyword out would be to test something else."""
    for key, value in keywords.items():
        if key not in known and value is not None:
            raise RequestError(f"the script gives {compiler} `{key}`, which no stage has")


def printable(text: str) -> str:
    """The text without lone surrogates, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def without_addresses(text: str) -> str:
    return printable(_ADDRESS.sub("", text))


def innermost_cause(error: BaseException) -> BaseException:
    seen = {id(error)}
    while True:
        # torch hides the context of its wrappers, and keeps the cause in an attribute.
        cause = getattr(error, "inner_exception", None) or error.__cause__
        # An error that was merely being handled is a cause only if it is quoted.
        if cause is None and error.__context__ and str(error.__context__) in str(error):
            cause = error.__context__
        # A failed command says less than the error that holds its output.
        if not isinstance(cause, BaseException) or isinstance(cause, CalledProcessError):
            return error
        if id(cause) in seen:
            return error
        seen.add(id(cause))
        error = cause


def _meaningful_lines(error: BaseException) -> str:
    text = _TERMINAL_COLOUR.sub("", str(error))
    # Paddle puts C++ and user tracebacks first.
    text = text.rpartition("Error Message Summary:")[2]
    lines = [line.strip() for line in text.splitlines() if line.strip("-= \t^~")]
    if lines and lines[0].startswith("In transformed code"):
        starts = [i for i, line in enumerate(lines) if re.match(r"\w*(Error|Exception)\b", line)]
        lines = lines[starts[-1] if starts else 0 :]
    # A failed build starts with its command line; the compiler's complaint identifies it.
    complaints = [line.partition(" error: ")[2] for line in lines if ": error: " in line]
    if complaints:
        lines = [lines[0], complaints[0]]
    for position, line in enumerate(lines):
        if position and line.startswith(_ADVICE):
            del lines[position:]
            break
    return without_addresses("\n".join(lines[:_MESSAGE_LINES]))[:_MESSAGE_CHARACTERS]


def _innermost_framework_frame(error: BaseException) -> str:
    where = ""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        path = frame.f_code.co_filename
        name = os.path.basename(path)
        # Generated files are named by a hash of their content.
        name = _HASHED_NAME.sub("generated.py", name)
        if not path.startswith((_WORKER_FOLDER, "<")) and not name.startswith("snippet_"):
            where = f"{name}:{frame.f_code.co_name}"
    return where


def _raising_package(error: BaseException) -> str:
    """Empty unless the error comes from a `raise` or an `assert`."""
    trace = error.__traceback__
    while trace is not None and trace.tb_next is not None:
        trace = trace.tb_next
    if trace is None or trace.tb_frame.f_code.co_code[trace.tb_lasti] != _RAISE:
        return ""
    return str(trace.tb_frame.f_globals.get("__name__", "")).partition(".")[0]


def describe_error(error: BaseException) -> dict[str, Any]:
    cause = innermost_cause(error)
    return {
        "type": type(error).__name__,
        "bases": [base.__name__ for base in type(error).__mro__[:-1]],
        "cause": type(cause).__name__,
        "raised_by": _raising_package(cause),
        "message": _meaningful_lines(cause) or type(cause).__name__,
        "where": _innermost_framework_frame(cause),
    }


def summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {_meaningful_lines(error)}"
