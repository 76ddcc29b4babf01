"""Cases that come as a RECIPE of targets/worker/README.md, so that little code is compiled."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from .errors import RequestError, summary
from .snippet import Snippet

Recipe = dict[str, Any]
OnStep = Callable[[Any], None]


@lru_cache(maxsize=4)
def _namespace(header: str) -> dict[str, Any]:
    namespace: dict[str, Any] = {}
    exec(compile(header, "<recipe>", "exec", dont_inherit=True), namespace)
    return namespace


@lru_cache(maxsize=1 << 14)
def _function(header: str, text: str) -> Any:
    defined: dict[str, Any] = {}
    exec(compile(text, "<recipe>", "exec", dont_inherit=True), _namespace(header), defined)
    return defined["step"]


def _inputs(recipe: Recipe) -> list[tuple[Any, ...]]:
    header = recipe["header"]
    calls = []
    try:
        for steps in recipe["calls"]:
            values: list[Any] = []
            for text, positions, constants in steps:
                values.append(
                    _function(header, text)(*map(values.__getitem__, positions), *constants)
                )
            calls.append(tuple(values))
    except Exception as error:
        raise RequestError(f"inputs() raised: {summary(error)}") from None
    return calls


class _SnippetWithInputs(Snippet):
    def __init__(self, recipe: Recipe, provided: dict[str, Any]) -> None:
        super().__init__(recipe["source"], provided)
        self._recipe = recipe

    def inputs(self) -> list[tuple[Any, ...]]:
        return _inputs(self._recipe)


class Program:
    """Stands in for the Snippet of an op program, on a stage that does not read the code of `f`."""

    def __init__(self, recipe: Recipe, on_step: OnStep | None) -> None:
        self._recipe = recipe
        self._on_step = on_step
        self.namespace = {"DIFFERENTIATE": recipe["differentiate"]}
        try:
            self._steps = [
                (_function(recipe["header"], text), positions, constants)
                for text, positions, constants in recipe["body"]
            ]
        except Exception as error:
            raise RequestError(f"the snippet raised: {summary(error)}") from None

    def f(self, *arguments: Any) -> Any:
        values = list(arguments)
        for step in self._steps:
            function, positions, constants = step
            values.append(function(*map(values.__getitem__, positions), *constants))
            if self._on_step is not None and step is not self._steps[-1]:
                self._on_step(values[-1])
        return values[-1]

    def inputs(self) -> list[tuple[Any, ...]]:
        return _inputs(self._recipe)

    def data(self) -> dict[str, Any]:
        return {}

    def close(self) -> None:
        pass


def load(case: str | Recipe, on_step: OnStep | None = None) -> Snippet | Program:
    """`on_step` is given what each statement of `f` assigns."""
    provided = {"_step": on_step} if on_step else {}
    if isinstance(case, str):
        return Snippet(case, provided)
    return Program(case, on_step) if "body" in case else _SnippetWithInputs(case, provided)
