"""Puts float64 in the place of each narrower float that a snippet starts from, or makes."""

from __future__ import annotations

from typing import Any

from ..errors import RequestError
from ..framework import Framework
from .arrays import Arrays
from .instrument import WIDER
from .models import is_model
from .rounding import Operation


class Widener:
    """What was one object stays one object."""

    def __init__(self, framework: Framework, arrays: Arrays) -> None:
        self._framework = framework
        self._arrays = arrays
        self._replaced: dict[int, tuple[Any, Any]] = {}
        self._storages: set[int] = set()

    def __call__(self, value: Any) -> Any:
        if id(value) not in self._replaced:
            self._replaced[id(value)] = (value, value)
            self._replaced[id(value)] = (value, self._widen(value))
        return self._replaced[id(value)][1]

    def result(self, operation: Operation, result: Any) -> Any:
        """Widens what is narrow by default, as `ones(3)` is, but never a view of a narrow value."""
        arrays = self._arrays
        dtype = arrays.dtype_of(result)
        if dtype not in WIDER or dtype in map(arrays.dtype_of, operation.operands):
            return result
        # A copy would cut the gradients off.
        if arrays.requires_grad(result):
            return result
        return arrays.like(result, arrays.elements(result), WIDER[dtype])

    def _widen(self, value: Any) -> Any:
        if self._arrays.dtype_of(value):
            return self._widen_array(value)
        if type(value) is tuple:
            return tuple(map(self, value))
        if isinstance(value, list):
            value[:] = map(self, value)
        elif isinstance(value, dict):
            value.update({key: self(item) for key, item in value.items()})
        elif is_model(value):
            value.to(dtype=self._framework.from_numpy([0.0], "float64").dtype)
        elif type(value).__module__.startswith(("snippet_", "types")) and not callable(value):
            self(getattr(value, "__dict__", None))
        return value

    def _widen_array(self, value: Any) -> Any:
        arrays = self._arrays
        dtype, storage = arrays.dtype_of(value), arrays.storage(value)
        if dtype not in WIDER:
            return value
        if storage in self._storages:
            raise RequestError("its inputs overlap, and their copies would not")
        if storage is not None:
            self._storages.add(storage)
        return arrays.in_place_of(value, arrays.elements(value), WIDER[dtype])
