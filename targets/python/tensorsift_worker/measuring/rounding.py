"""Moves the result of one operation by more than another correct implementation would."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..values import FLOAT_FORMATS, Array
from . import operations
from .arrays import Arrays

# For float32 and wider. A 16-bit result moves by one ULP, which is the least that it can.
_ULPS = 4
# A sum whose terms have one sign may lose a fraction of an ULP at each of them.
_TERMS_PER_ULP = 64
_USUAL_EPSILON = 1e-5
_FLOAT32_PRECISION = FLOAT_FORMATS["float32"][0]


@dataclass
class Operation:
    name: str
    function: Any
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    @property
    def operands(self) -> list[Any]:
        return [*self.arguments, *self.keywords.values()]

    @property
    def bare_name(self) -> str:
        return self.name.rstrip("_")


class Rounding:
    """Two with one seed and opposite signs move each element to either side.

    With seed 0, an element moves the same way in every operation, so that no steps cancel.
    """

    def __init__(self, arrays: Arrays, seed: int, sign: int) -> None:
        self._arrays = arrays
        self._seed = seed
        self._sign = sign
        self._random = np.random.default_rng(seed)

    def __call__(self, operation: Operation, result: Any) -> Any:
        arrays = self._arrays
        if isinstance(result, (tuple, list)):
            moved = [self(operation, item) for item in result]
            if all(new is old for new, old in zip(moved, result)):
                return result
            return getattr(type(result), "_make", type(result))(moved)
        if not arrays.is_float(result) or not self._rounds(operation, result):
            return result
        dtype, elements = arrays.dtype_of(result), arrays.elements(result)
        precision = FLOAT_FORMATS[dtype][0]
        if self._is_exact_here(operation, elements, precision):
            return result
        is_finite = np.isfinite(elements)
        direction = self._directions(elements.shape, precision) * is_finite
        # A factor, unlike a term, also moves the gradients that pass through it.
        factor = arrays.like(result, 1 + direction * _step(precision), dtype)
        is_in_place = any(result is operand for operand in operation.operands)
        error = self._scattering_error(operation, precision)
        # The error of a sum is taken from its terms, which a write has replaced.
        has_terms = not (is_in_place and operations.ACCUMULATES.fullmatch(operation.bare_name))
        if error is None and has_terms:
            error = self._inner_error(operation, np.where(is_finite, elements, 0), precision)
        moved = result * factor
        if error is not None:
            outward = direction * np.where(elements.real < 0, -1, 1)
            moved = moved + arrays.like(result, outward * np.nan_to_num(error, posinf=0), dtype)
        if not is_in_place:
            return moved
        # The backward pass may need what was written.
        if not arrays.requires_grad(result):
            result[...] = moved
        return result

    def moved_input(self, value: Any) -> Any:
        arrays = self._arrays
        if not arrays.is_float(value):
            return value
        dtype, elements = arrays.dtype_of(value), arrays.elements(value)
        precision = FLOAT_FORMATS[dtype][0]
        if _has_few_bits(elements, precision):
            return value
        factor = 1 + self._directions(elements.shape, precision) * _step(precision)
        return arrays.in_place_of(value, elements * factor, dtype)

    def _rounds(self, operation: Operation, result: Any) -> bool:
        arrays, name = self._arrays, operation.bare_name
        if operations.EXACT.fullmatch(name) or operation.keywords.get("rounding_mode"):
            return False
        writes = name != operation.name or "out" in operation.keywords
        storage = arrays.storage(result)
        for operand in filter(arrays.dtype_of, operation.operands):
            if operand is result or (storage is not None and arrays.storage(operand) == storage):
                return writes and operand is result
        if not operations.CASTS.fullmatch(name):
            return True
        source = FLOAT_FORMATS.get(arrays.dtype_of(operation.arguments[0]))
        return source is not None and source[0] > FLOAT_FORMATS[arrays.dtype_of(result)][0]

    def _is_exact_here(self, operation: Operation, elements: Array, precision: int) -> bool:
        name = operation.bare_name
        if operations.APPROXIMATE.fullmatch(name) or operations.COMPOUND.fullmatch(name):
            return False
        return _has_few_bits(elements, precision) and all(
            _has_few_bits(numbers, precision) and _spans_few_bits(name, numbers, precision)
            for numbers in self._arrays.numbers_in(operation.operands)
        )

    def _directions(self, shape: tuple[int, ...], precision: int) -> Array:
        random = self._random if self._seed else np.random.default_rng(0)
        signs = self._sign * (2.0 * random.integers(0, 2, shape) - 1)
        sizes = random.uniform(0.5, 1.5, shape) if precision >= _FLOAT32_PRECISION else 1
        return np.asarray(signs * sizes)

    def _magnified_mean(self, operation: Operation) -> float:
        """A norm divides the error of a mean of equal numbers by the root of its epsilon."""
        if not operations.CENTRES.fullmatch(operation.bare_name):
            return 0
        given = self._arrays.elements(operation.arguments[0])
        is_flat = any(n > 1 and not np.ptp(given, axis).any() for axis, n in enumerate(given.shape))
        return float(np.abs(given).mean() / np.sqrt(_USUAL_EPSILON)) * is_flat

    def _scattering_error(self, operation: Operation, precision: int) -> Array | None:
        """In 16 bits, the order of a few terms shows in an ULP of the largest."""
        keywords = operation.keywords
        scatters = operations.SCATTERS.fullmatch(operation.bare_name) or keywords.get("accumulate")
        if not scatters or precision >= _FLOAT32_PRECISION:
            return None
        terms = filter(self._arrays.is_float, operation.operands)
        largest = max(np.abs(self._arrays.elements(term)).max(initial=0) for term in terms)
        return np.asarray(largest * _step(precision))

    def _inner_error(self, operation: Operation, elements: Array, precision: int) -> Array | None:
        """What does not shrink with an element, as the steps behind it cancel."""
        arrays, name = self._arrays, operation.bare_name
        # 16-bit floats are summed in float32.
        ulp = 2.0 ** (1 - max(precision, _FLOAT32_PRECISION))
        sizes = np.abs(elements.astype(np.complex128))
        if operations.COMPOUND.fullmatch(name):
            size = _ULPS * sizes.mean() + self._magnified_mean(operation)
            return np.full(elements.shape, ulp * size)
        if operations.CANCELS_WITH_ONE.fullmatch(name):
            return np.full(elements.shape, ulp)
        if not operations.ACCUMULATES.fullmatch(name):
            if not sizes.size or (
                operations.is_one_step(name) and "alpha" not in operation.keywords
            ):
                return None
            # Any other, such as a polynomial, may cancel near its roots.
            return np.full(elements.shape, ulp * np.sort(sizes, None)[(sizes.size - 1) // 2])

        def magnitude(value: Any) -> Any:
            if type(value) in (tuple, list):
                return type(value)(map(magnitude, value))
            is_real = arrays.is_float(value) and "complex" not in arrays.dtype_of(value)
            return abs(value) if is_real else value

        keywords = {key: magnitude(value) for key, value in operation.keywords.items()}
        total = operation.function(*magnitude(operation.arguments), **keywords)
        largest = max(numbers.size for numbers in arrays.numbers_in(operation.operands))
        terms = largest if name.startswith("cum") else largest / elements.size
        return np.asarray(np.abs(arrays.elements(total)) * (ulp * (1 + terms / _TERMS_PER_ULP)))


def _step(precision: int) -> float:
    return 2.0 ** (1 - precision) * (_ULPS if precision >= _FLOAT32_PRECISION else 1)


def _has_few_bits(elements: Array, precision: int) -> bool:
    """Whether sums and products of such numbers are likely to be exact."""
    parts = np.concatenate([elements.real.ravel(), elements.imag.ravel()]).astype(np.float64)
    scaled = np.frexp(parts[np.isfinite(parts)])[0] * 2.0 ** (precision * 2 // 3)
    return bool(np.all(scaled == np.trunc(scaled)))


def _spans_few_bits(name: str, elements: Array, precision: int) -> bool:
    """Whether no order of summing them lets a large one absorb a small one."""
    sizes = np.abs(elements.astype(np.complex128))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if not operations.ACCUMULATES.fullmatch(name) or not sizes.size:
        return True
    return bool(sizes.sum() / sizes.min() < 2.0 ** (precision * 2 // 3))
