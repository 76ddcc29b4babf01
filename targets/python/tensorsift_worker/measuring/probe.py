"""Passes each operation of a snippet, and its result, to whatever varies it."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from ..values import FLOAT_FORMATS
from . import operations
from .arrays import Arrays
from .instrument import WIDER
from .rounding import Operation

Vary = Callable[[Operation, Any], Any]


class Probe:
    """Does nothing until `active`, so that the snippet's inputs are built as usual.

    With `widens`, the snippet's names of narrow floats mean float64.
    """

    def __init__(self, arrays: Arrays, vary: Vary, widens: bool = False) -> None:
        self.active = False
        self.names: set[str] = set()
        # Of the narrowest float that an operation has given.
        self.precision = FLOAT_FORMATS["float64"][0]
        self.most_elements = 0
        self.on_write: Callable[[Any], None] = lambda index: None
        self._arrays = arrays
        self._vary = vary
        self._widens = widens
        self._last_result: Any = None

    def intercepted(self, name: str, function: Any, arguments: Any, keywords: Any) -> Any:
        """What an adapter's `intercept` calls, also from inside the framework's own layers."""
        return self.function(function, operations.short_name(name))(*arguments, **keywords)

    # What instrumented code calls.

    def binary(self, name: str, left: Any, right: Any) -> Any:
        return self.function(getattr(operator, name), name)(left, right)

    def member(self, owner: Any, name: str) -> Any:
        if self.active and self._widens and name in WIDER:
            for wider in (WIDER[name], "double"):
                if hasattr(owner, wider):
                    return getattr(owner, wider)
        return getattr(owner, name)

    def dtype_text(self, name: str) -> str:
        return WIDER[name] if self.active and self._widens else name

    def method(self, owner: Any, name: str) -> Any:
        if isinstance(owner, ModuleType):
            return self.function(self.member(owner, name), name)
        if not self.active or not self._arrays.dtype_of(owner):
            return getattr(owner, name)
        return self.function(
            lambda receiver, *rest, **keywords: self.member(receiver, name)(*rest, **keywords),
            name,
            owner,
        )

    def function(self, function: Any, name: str, *bound: Any) -> Any:
        if not self.active:
            return function

        def call(*arguments: Any, **keywords: Any) -> Any:
            arguments = (*bound, *arguments)
            self._last_result = None
            result = function(*arguments, **keywords)
            # An operation may be both written in the snippet and intercepted.
            if result is None or result is not self._last_result:
                result = self._quietly(Operation(name, function, arguments, keywords), result)
                self._last_result = result
            return result

        return call

    def written(self, index: Any) -> Any:
        if self.active:
            self.active = False
            with suppress(Exception):
                self.on_write(index)
            self.active = True
        return index

    def _quietly(self, operation: Operation, result: Any) -> Any:
        # Varying a result runs operations too.
        self.active = False
        self.names.add(operation.bare_name)
        # Values inside a framework's own transforms (vmap, grad) cannot be read.
        with suppress(Exception):
            for item in result if isinstance(result, tuple) else (result,):
                if format := FLOAT_FORMATS.get(self._arrays.dtype_of(item)):
                    self.precision = min(self.precision, format[0])
                    self.most_elements = max(self.most_elements, int(math.prod(item.shape)))
            result = self._vary(operation, result)
        self.active = True
        return result
