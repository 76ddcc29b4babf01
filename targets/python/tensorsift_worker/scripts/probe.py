"""Varies, one operation at a time, what a correct implementation is free to vary."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

import numpy as np

from ..framework import Framework
from ..values import DTYPES, FLOAT_FORMATS, Array
from .instrument import WIDER

# Never round, so that a discontinuous operator downstream still has an exact input.
_UNROUNDED = re.compile(
    r"floor|ceil|round|rint|trunc|fix|sign|sgn|floordiv|floor_divide|mod|fmod|remainder|frac"
    r"|view.*|bitcast.*|as_strided|real|imag|nextafter|numpy|detach"
)
# May be off even where the true result is a round number.
_APPROXIMATE = re.compile(
    r"(true_?)?div(ide)?|.*(pow|mean|norm|sqrt|softmax|avg_pool|average).*|cbrt|reciprocal"
    r"|log(2|10|1p)?|exp(2|m1)?|a?(rc)?(sin|cos|tan)h?|sigmoid|std|var|hypot|interpolate|det|inv"
)
# Computed as start + i * step, so that the error is that of the largest element.
_STEPS = re.compile(r"linspace|arange|.*_window")
_BREAKS_TIES = re.compile(
    r"(nan)?(arg)?(max|min|median)|(arg)?sort|top_?k|kthvalue|mode|cum(max|min)|argpartition"
)
_UNINITIALISED = re.compile(r"(new_)?empty(_like|_strided|_permuted)?|resize(_as)?|(Float)?Tensor")
_OVERWRITES = re.compile(r"index_put|index_copy|put|scatter|put_along_axis|max_unpool\dd")
_CASTS = re.compile(r"to|type|type_as|astype|cast|int|long|short|char|byte|u?int\d+|(as)?array")


class Probe:
    """Does nothing until `active`, so that the snippet's inputs are built as usual.

    wide: compute in float64, casts included.
    rounding: -1 or 1 moves every rounded result towards or away from zero, 0 either way.
    arbitrary: break ties and fill uninitialised memory, differently for each seed.
    """

    def __init__(
        self,
        framework: Framework,
        seed: int = 0,
        wide: bool = False,
        rounding: int | None = None,
        arbitrary: bool = False,
    ) -> None:
        self.active = False
        self.wide = wide
        self.undefined = False
        self.out_of_range = False
        self.random = np.random.default_rng(seed)
        self._framework = framework
        self._seed = seed
        self._rounding = rounding
        self._arbitrary = arbitrary
        self._overflowed: list[Any] = []

    # What instrumented code calls.

    def binary(self, name: str, left: Any, right: Any) -> Any:
        return self.function(getattr(operator, name), name)(left, right)

    def member(self, owner: Any, name: str) -> Any:
        if self.active and self.wide and name in WIDER:
            for wider in (WIDER[name], "double"):
                if hasattr(owner, wider):
                    return getattr(owner, wider)
        return getattr(owner, name)

    def dtype_text(self, name: str) -> str:
        return WIDER[name] if self.active and self.wide else name

    def method(self, owner: Any, name: str) -> Any:
        if isinstance(owner, ModuleType):
            return self.function(self.member(owner, name), name)
        if self.dtype_of(owner) is None:
            return getattr(owner, name)
        return self.function(
            lambda receiver, *rest, **keywords: self.member(receiver, name)(*rest, **keywords),
            name,
            owner,
        )

    def function(self, function: Any, name: str, *bound: Any) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            arguments = (*bound, *arguments)
            result = function(*arguments, **keywords)
            if self.active:
                # Values inside a framework's own transforms (vmap, grad) cannot be read.
                with suppress(Exception):
                    return self._vary(function, name, arguments, keywords, result)
            return result

        return call

    def written(self, index: Any) -> Any:
        if self.active:
            with suppress(Exception):
                self.undefined |= self._repeats(index if isinstance(index, tuple) else (index,))
        return index

    # Tensors, ndarrays and NumPy scalars alike.

    def dtype_of(self, value: Any) -> str | None:
        if self._framework.is_tensor(value):
            name = self._framework.dtype_name(value.dtype)
        else:
            name = value.dtype.name if isinstance(value, (np.ndarray, np.generic)) else ""
        return name if name in DTYPES else None

    def elements(self, value: Any) -> Array:
        is_tensor = self._framework.is_tensor(value)
        return np.asarray(self._framework.to_numpy(value) if is_tensor else value)

    def like(self, model: Any, elements: Any, dtype: str) -> Any:
        if self._framework.is_tensor(model):
            return self._framework.from_numpy(np.asarray(elements), dtype)
        array = np.array(elements, dtype)
        return array if isinstance(model, np.ndarray) else array[()]

    def _vary(
        self, function: Any, name: str, arguments: Any, keywords: dict[str, Any], result: Any
    ) -> Any:
        operands = [*arguments, *keywords.values()]
        bare = name.rstrip("_")
        self._watch(bare, operands, keywords, result)
        if self._arbitrary and _UNINITIALISED.fullmatch(bare):
            return self._fill(bare, operands, result)
        if self._arbitrary and _BREAKS_TIES.fullmatch(name) and not keywords.get("stable"):
            return self._break_ties(function, arguments, keywords, result)
        dtype = self.dtype_of(result)
        if dtype not in FLOAT_FORMATS or any(result is operand for operand in operands):
            return result
        assert dtype is not None
        if _UNROUNDED.fullmatch(bare) or keywords.get("rounding_mode"):
            return result
        if self._rounding is not None:
            return self._round_otherwise(bare, operands, result, dtype)
        # Widens what is narrow by default, as `ones(3)` is, but never a view of a narrow value.
        if self.wide and dtype in WIDER and dtype not in map(self.dtype_of, operands):
            return self.like(result, self.elements(result), WIDER[dtype])
        return result

    def _numbers_in(self, values: Any) -> Iterator[Array]:
        for value in values:
            if isinstance(value, (tuple, list)):
                yield from self._numbers_in(value)
            elif isinstance(value, (int, float, complex)) or self.dtype_of(value):
                yield self.elements(value).ravel()

    def _round_otherwise(self, name: str, operands: list[Any], result: Any, dtype: str) -> Any:
        precision = FLOAT_FORMATS[dtype][0]
        elements = self.elements(result)
        rounded = np.isfinite(elements) & (elements != 0)
        if not _APPROXIMATE.fullmatch(name):
            given = np.concatenate([np.zeros(0), *self._numbers_in(operands)])
            if _few_bits(given, precision) and _few_bits(elements, precision):
                return result
            # Moved, selected or negated, but not computed.
            rounded &= ~np.isin(np.abs(elements), np.abs(given.astype(elements.dtype)))
        if not rounded.any():
            return result
        direction = self._rounding or self.random.choice((-1, 1), elements.shape)
        step = 2.0 ** ((1 if precision < 24 else 2) - precision)
        if _STEPS.fullmatch(name):
            error = direction * step * np.abs(elements).max()
            return result + self.like(result, np.broadcast_to(error, elements.shape), dtype)
        return result * self.like(result, 1 + rounded * direction * step, dtype)

    def _fill(self, name: str, operands: list[Any], result: Any) -> Any:
        if name.startswith("resize"):
            self.undefined = True
        elif "empty" in name or all(isinstance(operand, int) for operand in operands):
            result[...] = self._seed % 2 * (self._seed + 40)
        return result

    def _break_ties(self, function: Any, arguments: Any, keywords: Any, result: Any) -> Any:
        """Takes the indices from a run on distinct values in the same order."""
        elements = self.elements(arguments[0])
        ranks = np.unique(elements, return_inverse=True)[1].reshape(elements.shape)
        ramp = np.linspace(0, 0.5, elements.size).reshape(elements.shape)
        jitter = (ramp, -ramp, self.random.random(elements.shape) / 2)[self._seed % 3]
        distinct = np.where(elements != elements, np.nan, ranks + jitter)
        if any(self.dtype_of(argument) for argument in arguments[1:]):
            return result
        other = function(self.like(arguments[0], distinct, "float64"), *arguments[1:], **keywords)
        if isinstance(result, (tuple, list)):
            return type(result)([result[0], other[1]])
        return other if str(self.dtype_of(other)).startswith("int") else result

    def _watch(self, name: str, operands: list[Any], keywords: dict[str, Any], result: Any) -> None:
        if any(operand is value for operand in operands for value in self._overflowed):
            self.out_of_range = True
        dtype = self.dtype_of(result) or ""
        if dtype in FLOAT_FORMATS:
            self._watch_range(name, operands, result)
        elif (
            "int" in dtype
            and _CASTS.fullmatch(name)
            and self.dtype_of(operands[0]) in FLOAT_FORMATS
        ):
            whole = np.trunc(self.elements(operands[0]).real.astype(np.float64))
            limits = np.iinfo(dtype)
            self.undefined |= not np.all((whole >= limits.min) & (whole < limits.max + 1.0))
        accumulates = keywords.get("accumulate") or keywords.get("reduce")
        if _OVERWRITES.fullmatch(name) and not accumulates:
            self.undefined |= self._writes_twice(name, operands)

    def _watch_range(self, name: str, operands: list[Any], result: Any) -> None:
        """Notes overflow and underflow, which an algebraic rewrite may avoid."""
        given = np.concatenate([np.zeros(0), *self._numbers_in(operands)])
        if given.size and np.all(np.isfinite(given) & (given != 0)):
            elements = self.elements(result)
            vanishes = name in ("exp", "exp2", "mul", "square", "pow", "sigmoid", "softmax")
            if np.isinf(elements).any() or (vanishes and (elements == 0).any()):
                self._overflowed.append(result)

    def _writes_twice(self, name: str, operands: list[Any]) -> bool:
        if operands[-1] is True or isinstance(operands[-1], float):
            # Accumulates, or writes one constant.
            return False
        rest = operands[1:]
        for operand in rest:
            if isinstance(operand, (tuple, list)):
                return self._repeats(operand)
            if "int" in (self.dtype_of(operand) or ""):
                index = self.elements(operand)
                axes = [axis for axis in rest if type(axis) is int]
                along = axes[0] if axes and name in ("scatter", "put_along_axis") else None
                ordered = np.sort(index, axis=along if index.ndim > 1 else None)
                return bool((np.diff(ordered, axis=along or 0) == 0).any())
        return False

    def _repeats(self, index: Any) -> bool:
        arrays = [
            self.elements(part) for part in index if isinstance(part, list) or self.dtype_of(part)
        ]
        if not arrays or any(array.dtype.kind not in "iu" for array in arrays):
            return False
        rows = np.stack([array.ravel() for array in np.broadcast_arrays(*arrays)], axis=1)
        return len(np.unique(rows, axis=0)) < len(rows)


def _few_bits(elements: Array, precision: int) -> bool:
    """Whether sums and products of such numbers are likely to be exact."""
    parts = np.concatenate([elements.real.ravel(), elements.imag.ravel()]).astype(np.float64)
    scaled = np.frexp(parts[np.isfinite(parts)])[0] * 2.0 ** (precision * 2 // 3)
    return bool(np.all(scaled == np.trunc(scaled)))
