"""Tensors, ndarrays and NumPy scalars, treated alike."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..framework import Framework
from ..values import DTYPES, FLOAT_FORMATS, Array


class Arrays:
    def __init__(self, framework: Framework, is_recomputing: Callable[[], bool] = bool) -> None:
        self._framework = framework
        self._is_recomputing = is_recomputing

    def dtype_of(self, value: Any) -> str:
        """Empty for anything but an array of a dtype that tensorsift knows."""
        if self._framework.is_tensor(value):
            name = self._framework.dtype_name(value.dtype)
        else:
            name = value.dtype.name if isinstance(value, (np.ndarray, np.generic)) else ""
        return name if name in DTYPES else ""

    def is_float(self, value: Any) -> bool:
        return self.dtype_of(value) in FLOAT_FORMATS

    def requires_grad(self, value: Any) -> bool:
        """Without a tape, any tensor may while `f` runs again for its gradients."""
        if not self._framework.is_tensor(value):
            return False
        asks = self._framework.requires_grad
        return self._is_recomputing() and self.is_float(value) if asks is None else asks(value)

    def storage(self, value: Any) -> int | None:
        if self._framework.is_tensor(value):
            return self._framework.storage(value) if 0 not in value.shape else None
        while isinstance(getattr(value, "base", None), np.ndarray):
            value = value.base
        return id(value) if isinstance(value, np.ndarray) else None

    def elements(self, value: Any) -> Array:
        is_tensor = self._framework.is_tensor(value)
        return np.asarray(self._framework.to_numpy(value) if is_tensor else value)

    def places(self, value: Any) -> Array:
        """A number for each element, which is the same for two that lie in one place."""
        shape = tuple(value.shape)
        strides = self._framework.strides(value) if self._framework.is_tensor(value) else None
        if strides is None:
            return np.arange(math.prod(shape)).reshape(shape)
        steps = (index * stride for index, stride in zip(np.indices(shape, sparse=True), strides))
        return np.asarray(sum(steps, np.zeros(shape, np.int64)))

    def like(self, model: Any, elements: Any, dtype: str) -> Any:
        if self._framework.is_tensor(model):
            return self._framework.from_numpy(np.asarray(elements), dtype)
        array = np.array(elements, dtype)
        return array if isinstance(model, np.ndarray) else array[()]

    def in_place_of(self, value: Any, elements: Any, dtype: str) -> Any:
        """An input that gets a gradient if `value` does."""
        new = self.like(value, elements, dtype)
        return self._framework.adapter.require_grad(new) if self.requires_grad(value) else new

    def numbers_in(self, values: Any) -> Iterator[Array]:
        for value in values:
            if isinstance(value, (tuple, list)):
                yield from self.numbers_in(value)
            elif isinstance(value, (int, float, complex)) or self.dtype_of(value):
                yield self.elements(value).ravel()
