"""Which lines of a snippet a tracer has followed, and where it gave up."""

from __future__ import annotations

from types import CodeType


class TracedLines:
    def __init__(self) -> None:
        self._traced: set[int] = set()
        self._breaking: set[int] = set()

    def note(self, code: CodeType, line: int | None, breaks: bool = False) -> None:
        if line and code.co_filename.startswith("snippet_"):
            (self._breaking if breaks else self._traced).add(line)

    def take(self) -> tuple[set[int], set[int]]:
        lines = self._traced, self._breaking
        self._traced, self._breaking = set(), set()
        return lines
