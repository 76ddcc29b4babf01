"""Notices, and varies, the results that no framework specifies."""

from __future__ import annotations

import itertools
from collections.abc import Collection
from typing import Any

import numpy as np

from ..values import FLOAT_FORMATS
from . import operations
from .arrays import Arrays
from .rounding import Operation

_HALVES = ("float16", "bfloat16")
_MAY_UNDERFLOW = ("exp", "exp2", "mul", "square", "pow", "sigmoid", "softmax")

# An infinity may meet a zero, or another infinity, in one order of their steps and not in another.
_IN_ANY_ORDER = ("addcmul", "addcdiv", "lerp")


class Unspecified:
    """Breaks ties and fills uninitialised memory, differently for each seed."""

    def __init__(self, arrays: Arrays, seed: int, takes_the_first: Collection[str]) -> None:
        # Why the results from here on are undefined, if they are.
        self.undefined = ""
        # Whether a value that overflowed or underflowed was used. A rewrite may avoid that.
        self.out_of_range = False
        # Whether no two results share an element, though they may lie in one allocation.
        self.are_apart = True
        self._arrays = arrays
        self._seed = seed
        self._takes_the_first = takes_the_first
        self._random = np.random.default_rng(seed)
        self._overflowed: list[Any] = []
        self._has_rounded = False

    def __call__(self, operation: Operation, result: Any) -> Any:
        self._watch(operation, result)
        if operations.UNINITIALISED.fullmatch(operation.bare_name):
            return self._fill(operation, result)
        is_stable = operation.keywords.get("stable") or operation.keywords.get("kind") == "stable"
        is_stable = is_stable or operation.name in self._takes_the_first
        if operations.BREAKS_TIES.fullmatch(operation.name) and not is_stable:
            return self._break_ties(operation, result)
        return result

    def note_write(self, index: Any) -> None:
        if self._repeats(index if isinstance(index, tuple) else (index,)):
            self.undefined = "it writes twice to one place"

    def note_results(self, tensors: list[Any]) -> None:
        arrays = self._arrays
        for a, b in itertools.combinations(tensors, 2):
            if arrays.storage(a) is not None and arrays.storage(a) == arrays.storage(b):
                views = arrays.elements(a), arrays.elements(b)
                # Elements that had to be converted are copies, and show nothing.
                is_a_view = np.may_share_memory(views[0], arrays.elements(a))
                self.are_apart &= is_a_view and not np.shares_memory(*views)

    def _fill(self, operation: Operation, result: Any) -> Any:
        if operation.name in ("resize_", "resize_as_"):
            self.undefined = "it resizes a tensor"
        elif "empty" in operation.name or all(type(size) is int for size in operation.operands):
            result[...] = self._seed % 2 * (self._seed + 40)
        return result

    def _break_ties(self, operation: Operation, result: Any) -> Any:
        """Takes the indices from a run on distinct values in the same order."""
        arrays = self._arrays
        first, *rest = operation.arguments
        if any(map(arrays.dtype_of, rest)):
            return result
        elements = arrays.elements(first)
        ranks = np.unique(elements, return_inverse=True)[1].reshape(elements.shape)
        ramp = np.linspace(0, 0.5, elements.size).reshape(elements.shape)
        jitter = (ramp, -ramp, self._random.random(elements.shape) / 2)[self._seed % 3]
        distinct = np.where(elements != elements, np.nan, ranks + jitter)
        wide = arrays.like(first, distinct, "float64")
        other = operation.function(wide, *rest, **operation.keywords)
        if isinstance(result, (tuple, list)):
            has_moved = np.any(arrays.elements(result[1]) != arrays.elements(other[1]))
            if has_moved and arrays.requires_grad(first):
                self.undefined = "a gradient may go to either of two equal elements"
            return type(result)([result[0], other[1]])
        return other if arrays.dtype_of(other).startswith("int") else result

    def _watch(self, operation: Operation, result: Any) -> None:
        arrays, name, operands = self._arrays, operation.bare_name, operation.operands
        if any(operand is value for operand in operands for value in self._overflowed):
            self.out_of_range = True
        dtype = arrays.dtype_of(result)
        self._watch_bits(operation, dtype)
        if dtype in FLOAT_FORMATS:
            self._watch_range(operation, result)
        elif "int" in dtype and operations.CASTS.fullmatch(name) and arrays.is_float(operands[0]):
            whole = np.trunc(arrays.elements(operands[0]).real.astype(np.float64))
            limits = np.iinfo(dtype)
            if not np.all((whole >= limits.min) & (whole < limits.max + 1.0)):
                self.undefined = "it casts a number that is out of range"
        accumulates = operation.keywords.get("accumulate") or operation.keywords.get("reduce")
        if name == "setitem" and arrays.dtype_of(operands[-1]):
            self._watch_places(*operands[:2])
        if operations.OVERWRITES.fullmatch(name) and not accumulates:
            self._watch_writes(name, operands)

    def _watch_bits(self, operation: Operation, dtype: str) -> None:
        """No margin suits the bits of a rounded number, which a fused kernel may also keep wide."""
        name = operation.bare_name
        if operations.REINTERPRETS.fullmatch(name):
            source = self._arrays.dtype_of(operation.operands[0])
            if self._has_rounded and source in FLOAT_FORMATS and dtype != source:
                self.undefined = "it reads the bits of a rounded number"
        elif dtype in FLOAT_FORMATS and not operations.EXACT.fullmatch(name):
            self._has_rounded |= dtype in _HALVES or not operations.CASTS.fullmatch(name)

    def _watch_range(self, operation: Operation, result: Any) -> None:
        if operation.bare_name in _IN_ANY_ORDER:
            operands = self._arrays.numbers_in(operation.operands)
            self.out_of_range |= any(np.isinf(numbers).any() for numbers in operands)
        self._watch_totals(operation, self._arrays.dtype_of(result))
        elements = self._arrays.elements(result)
        vanishes = operation.bare_name in _MAY_UNDERFLOW and (elements == 0).any()
        if not vanishes and not np.isinf(elements).any():
            return
        given = np.concatenate([np.zeros(0), *self._arrays.numbers_in(operation.operands)])
        if given.size and np.all(np.isfinite(given) & (given != 0)):
            self._overflowed.append(result)

    def _watch_totals(self, operation: Operation, dtype: str) -> None:
        """Eager may keep a wider total than another kernel does."""
        squares = operations.SUMS_SQUARES.fullmatch(operation.bare_name)
        if not squares and not operations.ACCUMULATES.fullmatch(operation.bare_name):
            return
        sizes = np.abs(next(self._arrays.numbers_in(operation.operands)).astype(np.complex128))
        total = (sizes[np.isfinite(sizes)] ** (2 if squares else 1)).sum()
        if total > np.finfo("float64" if FLOAT_FORMATS[dtype][0] > 24 else "float32").max / 4:
            self.undefined = "a total may overflow on the way"

    def _watch_writes(self, name: str, operands: list[Any]) -> None:
        if operands[-1] is True or isinstance(operands[-1], float):
            # Accumulates, or writes one constant.
            return
        rest = operands[1:]
        for operand in rest:
            if isinstance(operand, (tuple, list)):
                return self._watch_places(operands[0], tuple(operand))
            if "int" in self._arrays.dtype_of(operand):
                index = self._arrays.elements(operand)
                axes = [axis for axis in rest if type(axis) is int]
                along = axes[0] if axes and name in ("scatter", "put_along_axis") else None
                ordered = np.sort(index, axis=along if index.ndim > 1 else None)
                if (np.diff(ordered, axis=along or 0) == 0).any():
                    self.undefined = "it writes twice to one place"
                return

    def _watch_places(self, target: Any, index: Any) -> None:
        """Two indices may be one place, as -1 and the last are, or where a view overlaps."""
        arrays = self._arrays
        parts = index if isinstance(index, tuple) else (index,)
        parts = tuple(arrays.elements(part) if arrays.dtype_of(part) else part for part in parts)
        places = arrays.places(target)[parts]
        if np.unique(places).size < np.size(places):
            self.undefined = "it writes twice to one place"

    def _repeats(self, index: tuple[Any, ...]) -> bool:
        parts = [
            self._arrays.elements(part)
            for part in index
            if isinstance(part, list) or self._arrays.dtype_of(part)
        ]
        if not parts or any(part.dtype.kind not in "iu" for part in parts):
            return False
        rows = np.stack([part.ravel() for part in np.broadcast_arrays(*parts)], axis=1)
        return len(np.unique(rows, axis=0)) < len(rows)
