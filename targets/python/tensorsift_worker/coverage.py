"""Reports the parts of a framework's tracer and compiler that run for the first time."""

from __future__ import annotations

import cProfile
import importlib.util
import os
import struct
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

from .framework import Framework


class Coverage:
    """Lines where `sys.monitoring` exists (3.12), and functions before that."""

    def __init__(self, framework: Framework) -> None:
        self._native = getattr(framework.adapter, "take_coverage", None)
        self._folders = _folders_of(framework.compiler_packages)
        self._seen: set[CodeType] = set()
        self._new: list[int] = []
        self._monitoring: Any = None

    @contextmanager
    def recording(self, compiles: bool) -> Iterator[None]:
        if self._native is not None:
            # What earlier requests covered is not this one's.
            self._native()
        if self._native is not None or not compiles or not self._folders:
            yield
        elif hasattr(sys, "monitoring"):
            self._monitor_lines()
            yield
        else:
            # A profiler written in C: a tracer's frame hook would see one written in Python.
            profiler = cProfile.Profile(subcalls=False, builtins=False)
            profiler.enable()
            try:
                yield
            finally:
                profiler.disable()
                self._note_functions(profiler)

    def take(self) -> bytes:
        if self._native is not None:
            return bytes(self._native())
        words, self._new = self._new, []
        return struct.pack(f"<{len(words)}I", *words)

    def _monitor_lines(self) -> None:
        if self._monitoring is not None:
            return
        monitoring = self._monitoring = vars(sys)["monitoring"]
        tool = monitoring.COVERAGE_ID
        monitoring.use_tool_id(tool, "tensorsift")
        monitoring.register_callback(tool, monitoring.events.LINE, self._on_line)
        monitoring.set_events(tool, monitoring.events.LINE)

    def _on_line(self, code: CodeType, line: int) -> Any:
        self._note(code.co_filename, line)
        return self._monitoring.DISABLE

    def _note_functions(self, profiler: cProfile.Profile) -> None:
        for entry in profiler.getstats():
            code = entry.code
            if (
                isinstance(code, CodeType)
                and code.co_filename.startswith(tuple(self._folders))
                and code not in self._seen
            ):
                self._seen.add(code)
                self._note(code.co_filename, code.co_firstlineno)

    def _note(self, path: str, line: int) -> None:
        for folder, package in self._folders.items():
            if path.startswith(folder):
                place = f"{package}/{path[len(folder) :]}:{line}"
                self._new.append((zlib.crc32(place.encode()) & 0xFFFFFF) << 8 | 1)
                return


def _folders_of(packages: tuple[str, ...]) -> dict[str, str]:
    folders = {}
    for package in packages:
        # Only the top package is looked up, as finding a subpackage would import its parents.
        top, *rest = package.split(".")
        specification = importlib.util.find_spec(top)
        for root in (specification and specification.submodule_search_locations) or ():
            folders[os.path.join(root, *rest, "")] = package
    return folders
