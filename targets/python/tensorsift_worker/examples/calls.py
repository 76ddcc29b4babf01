"""Turns the arguments of a call into code, and its tensors into what the generator varies."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..framework import Framework
from ..values import DTYPES

# Gives the arguments of each call, afresh.
GIVEN_INPUTS = "given_inputs"
GIVEN_CALLS = f"given_calls = list({GIVEN_INPUTS}())"
# A recipe's bounds are printed to a few digits, and must stay within a 32-bit integer.
_LARGEST_BOUND = 1e9


class Call:
    """`places` has an expression for each argument, which gives what no literal can spell."""

    def __init__(
        self,
        framework: Framework,
        arguments: dict[int | str, Any],
        places: dict[int | str, str],
        is_varied: Callable[[Any], bool] = lambda tensor: True,
    ) -> None:
        # The tensors are the parameters x0, x1, ... Each has its place.
        self.tensors: list[Any] = []
        self.places: list[str] = []
        self.constants: dict[str, str] = {}
        self._framework = framework
        self._is_varied = is_varied
        self.text = ", ".join(
            f"{key}=" * isinstance(key, str) + self._spelt(value, places.get(key, ""))
            for key, value in arguments.items()
        )

    @classmethod
    def given(cls, framework: Framework, number: int, arguments: Any, **settings: Any) -> Call:
        places: dict[int | str, str] = {
            i: f"given_calls[{number}][{i}]" for i in range(len(arguments))
        }
        return cls(framework, dict(enumerate(arguments)), places, **settings)

    def definitions(self) -> list[str]:
        lines = [f"{name} = {place}" for name, place in self.constants.items()]
        return [GIVEN_CALLS, *lines] if lines else []

    def example(self, name: str, callee: str, definitions: list[str]) -> dict[str, Any]:
        return {
            "name": name,
            "definitions": "\n".join([*definitions, *self.definitions()]),
            "call": f"{callee}({self.text})",
            "inputs": [self._described(tensor) for tensor in self.tensors],
        }

    def _spelt(self, value: Any, place: str) -> str:
        framework = self._framework
        is_known = framework.is_tensor(value) and framework.dtype_name(value.dtype) in DTYPES
        if is_known and self._is_varied(value):
            if not any(value is tensor for tensor in self.tensors):
                self.tensors.append(value)
                self.places.append(place)
            return f"x{[*map(id, self.tensors)].index(id(value))}"
        if value is None or type(value) in (bool, int, str):
            return repr(value)
        if type(value) is float:
            return repr(value) if math.isfinite(value) else f'float("{value}")'
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            items = ", ".join(self._spelt(item, f"{place}[{i}]") for i, item in enumerate(value))
            return f"{self._constant(place)}._make([{items}])"
        if type(value) in (tuple, list) or type(value).__name__ == "Size":
            items = ", ".join(self._spelt(item, f"{place}[{i}]") for i, item in enumerate(value))
            return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"
        if type(value) is dict and all(type(key) is str for key in value):
            pairs = (f"{k!r}: {self._spelt(item, f'{place}[{k!r}]')}" for k, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        return self._constant(place)

    def _constant(self, place: str) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants[name] = place
        return name

    def _described(self, tensor: Any) -> dict[str, Any]:
        framework = self._framework
        numbers = np.asarray(framework.to_numpy(tensor)).real
        finite = numbers[np.isfinite(numbers)]
        bounds = [float(finite.min()), float(finite.max())] if finite.size else [0, 1]
        low, high = np.clip(bounds, -_LARGEST_BOUND, _LARGEST_BOUND).tolist()
        return {
            "dtype": framework.dtype_name(tensor.dtype),
            "shape": [*map(int, tensor.shape)],
            "low": low,
            "high": high,
            "layout": _layout_of(tensor.shape, framework.strides(tensor)),
            "requires_grad": bool(framework.requires_grad and framework.requires_grad(tensor)),
        }


def _layout_of(shape: Any, strides: Any) -> str:
    """The nearest of those that the generator writes."""

    def is_dense(*axes: int) -> bool:
        steps = [math.prod(shape[axis] for axis in axes[i + 1 :]) for i in range(len(axes))]
        return all(shape[axis] < 2 or strides[axis] == step for axis, step in zip(axes, steps))

    rank = len(shape)
    if strides is None or is_dense(*range(rank)):
        return "contiguous"
    if rank > 1 and is_dense(*range(rank - 2), rank - 1, rank - 2):
        return "transposed"
    if rank > 2 and is_dense(0, *range(2, rank), 1):
        return "channels_last"
    return "padded" if strides[-1] == 1 else "strided"
