"""Reads, parses and executes snippet files."""

from __future__ import annotations

import ast
import itertools
import linecache
import sys
import tokenize
import traceback
from collections.abc import Iterator
from types import ModuleType, TracebackType
from typing import Any

from .errors import RequestError, summary

_serial_numbers = itertools.count()
_NOT_DATA = ("DIFFERENTIATE", "annotations")
# The parser says MemoryError when its own stack is full.
_TOO_DEEP = (RecursionError, MemoryError)
_NOT_COMPILED = (SyntaxError, ValueError, *_TOO_DEEP)


def parse(source: str, path: str = "snippet") -> ast.Module:
    try:
        return ast.parse(source)
    except _NOT_COMPILED as error:
        raise _syntax_error(error, path) from None


def _syntax_error(error: Exception, path: str) -> RequestError:
    if isinstance(error, SyntaxError) and error.lineno:
        return RequestError(f"{path}:{error.lineno}: syntax error: {error.msg}")
    if isinstance(error, _TOO_DEEP):
        return RequestError(f"{path}: nested more deeply than Python can compile")
    return RequestError(f"{path}: not Python source: {error}")


def is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"


def function_named(tree: ast.Module, name: str) -> ast.FunctionDef | None:
    for statement in reversed(tree.body):
        if isinstance(statement, ast.FunctionDef) and statement.name == name:
            return statement
    return None


def names_bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        return {statement.name}
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def code_under_test(tree: ast.Module) -> list[ast.stmt]:
    """The statements that are not there just to supply inputs, or to check."""
    return [
        statement
        for statement in tree.body
        if not is_main_guard(statement)
        and not (
            isinstance(statement, (ast.FunctionDef, ast.Assign))
            and names_bound_by(statement) & {"inputs", "expected"}
        )
    ]


def read_source(path: str) -> str:
    try:
        with tokenize.open(path) as file:
            return file.read()
    except OSError as error:
        raise RequestError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        with open(path, "rb") as raw:
            line = raw.read().decode(error.encoding, "replace").partition("\ufffd")[0].count("\n")
        raise RequestError(f"{path}:{line + 1}: not valid {error.encoding}") from None
    except (SyntaxError, ValueError) as error:
        raise _syntax_error(error, path) from None


class Snippet:
    """A snippet executed as a module of its own, which tracers can import and inspect can read.

    `tree`, if given, is executed in place of the source.
    """

    def __init__(
        self, source: str, provided: dict[str, Any] | None = None, tree: ast.Module | None = None
    ) -> None:
        self._name = f"snippet_{next(_serial_numbers)}"
        self._path = f"{self._name}.py"
        try:
            code = compile(tree or source, self._path, "exec", dont_inherit=True)
        except _NOT_COMPILED as error:
            raise _syntax_error(error, "snippet") from None
        module = sys.modules[self._name] = ModuleType(self._name)
        # Without a modification time, linecache never looks for the file.
        linecache.cache[self._path] = (len(source), None, source.splitlines(True), self._path)
        self.namespace = vars(module)
        self.namespace.update(provided or {}, __file__=self._path)
        try:
            self._guarded("the snippet", lambda: exec(code, self.namespace))
            self.f = self._function("f")
        except RequestError:
            self.close()
            raise

    def __enter__(self) -> Snippet:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        sys.modules.pop(self._name, None)
        linecache.cache.pop(self._path, None)

    def inputs(self) -> list[tuple[Any, ...]]:
        calls = self._listed("inputs")
        if not calls or not all(isinstance(call, (tuple, list)) for call in calls):
            raise RequestError("inputs() must give one or more argument tuples, such as [(x,)]")
        return [tuple(call) for call in calls]

    def each_input(self) -> Iterator[tuple[Any, ...]]:
        """A generator runs only as far as each call, so it can change things between two."""
        calls = self._guarded("inputs()", lambda: iter(self._function("inputs")()))
        while (call := self._guarded("inputs()", lambda: next(calls, None))) is not None:
            yield tuple(call)

    def has_expected(self) -> bool:
        return callable(self.namespace.get("expected"))

    def expected(self) -> list[Any] | None:
        return self._listed("expected") if self.has_expected() else None

    def data(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.namespace.items()
            if not name.startswith("__")
            and not isinstance(value, ModuleType)
            and not callable(value)
            and name not in _NOT_DATA
        }

    def _function(self, name: str) -> Any:
        function = self.namespace.get(name)
        if not callable(function):
            raise RequestError(f"the snippet defines no function {name}")
        return function

    def _listed(self, name: str) -> list[Any]:
        function = self._function(name)
        return list(self._guarded(f"{name}()", lambda: list(function())))

    def _guarded(self, what: str, action: Any) -> Any:
        try:
            return action()
        except (Exception, SystemExit) as error:
            frames = traceback.walk_tb(error.__traceback__)
            lines = [line for frame, line in frames if frame.f_code.co_filename == self._path]
            place = f" at line {lines[-1]}" if lines else ""
            raise RequestError(f"{what} raised{place}: {summary(error)}") from None
