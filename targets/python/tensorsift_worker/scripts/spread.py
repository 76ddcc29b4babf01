"""Decides whether elements that differ lie well outside the spread of eager's variations."""

from __future__ import annotations

import ast
import math
import re
from typing import Any

import numpy as np

from ..checks import Fact
from ..values import FLOAT_FORMATS, Array, Value, elements_of
from .differences import Difference, leaves_of
from .instrument import operation_names
from .variations import STEP_RATIO, Run, Variations, step_precision

# A program made of these alone has one right answer, to the last bit.
_EXACT = re.compile(
    r"floor|ceil|trunc|fix|rint|sign|mod|fmod|remainder|frac|abs|neg(ative)?|copysign|nextafter"
    r"|clone|contiguous|reshape|view|t|transpose|permute|flip|roll|cat|stack|gather|where"
)
_ACCUMULATES = re.compile(r".*(sum|mean|prod|mm|matmul|dot|conv|norm|var|std|loss|_add).*|linear")
# IEEE 754 and the frameworks leave open which zero these return.
_EITHER_ZERO = re.compile(
    r".*(max|min|clamp|clip|relu|sort|median|sum|mean|matmul|dot|conv|norm|shrink|pool).*|b?mm|linear"
)


class Spread:
    """With `decided`, the right values come from `expected()` and eager is not trusted."""

    def __init__(self, variations: Variations, tree: ast.Module, decided: bool) -> None:
        self._variations = variations
        self._decided = decided
        names = operation_names(tree)
        self._exact = not decided and all(_EXACT.fullmatch(name) for name in names)
        self._accumulates = not decided and any(_ACCUMULATES.fullmatch(name) for name in names)
        self._either_zero = not decided and any(_EITHER_ZERO.fullmatch(name) for name in names)

    def judge(self, call: int, difference: Difference) -> tuple[Fact, bool] | None:
        """The fact about one element and whether it is certain; None for mere rounding."""
        assert difference.leaves is not None
        right, actual = map(elements_of, difference.leaves)
        dtype = difference.leaves[0]["dtype"]
        place = _Place(self._variations, call, difference, right.shape)
        if dtype not in FLOAT_FORMATS:
            return self._judge_integers(place, right, actual)
        parts = ("real", "imag") if dtype.startswith("complex") else (None,)
        findings = [self._judge_floats(place, dtype, part, right, actual) for part in parts]
        return max(filter(None, findings), key=lambda finding: finding[1], default=None)

    def _judge_integers(self, place: _Place, right: Array, actual: Array) -> tuple[Fact, bool]:
        differs = right != actual
        firm = differs.copy()
        for sample in [] if self._decided else place.samples():
            firm &= sample == right
        certain = bool(firm.any()) and (self._decided or not place.is_arbitrary(right))
        index = _first(firm if certain else differs)
        bound, found = (str(int(side[index])) for side in (right, actual))
        return _element_fact(index, None, bound, found, bound, bound, False), certain

    def _judge_floats(
        self, place: _Place, dtype: str, part: str | None, whole: Array, found: Array
    ) -> tuple[Fact, bool] | None:
        precision, least_exponent = FLOAT_FORMATS[dtype]
        right, actual = _part(whole, part), _part(found, part)
        magnitude = np.abs(whole.astype(np.complex128))
        ulp = np.where(np.isfinite(magnitude), magnitude, 0) * 2.0 ** (1 - precision)
        same = (right == actual) | (np.isnan(right) & np.isnan(actual))
        other_zero = (right == 0) & same & (np.signbit(right) != np.signbit(actual))
        if place.is_gradient or part:
            other_zero &= False
        negligible = 0 if self._exact else 4 if precision >= 24 else 1
        differs = ~(same | (np.abs(right - actual) <= negligible * ulp))
        if not differs.any() and not other_zero.any():
            return None

        samples = [right] + ([] if self._decided else [_part(s, part) for s in place.samples()])
        low, high = np.fmin.reduce(samples), np.fmax.reduce(samples)
        if not self._exact:
            # Subnormal numbers may be flushed; float16 ones are not, being computed in float32.
            flushed = 2.0 ** (least_exponent - (precision - 1) * (dtype == "float16"))
            radius = self._radius(place, samples, part, precision, ulp) + flushed
            low, high = low - radius, high + radius
        if place.is_gradient and not self._decided:
            samples += [_part(sample, part) for sample in place.beside_kinks()]
            low, high = np.fmin.reduce([low, *samples]), np.fmax.reduce([high, *samples])
        may_be_nan = np.asarray(np.isnan(samples).any(axis=0))
        inside = np.where(np.isnan(actual), may_be_nan, (low <= actual) & (actual <= high))
        outside = differs & ~inside
        if not self._decided and self._variations.watched.out_of_range:
            outside &= (np.isfinite(right) & (right != 0)) | ~np.isfinite(actual)
        for sample in samples:
            firm_zero = (sample == 0) & (np.signbit(sample) == np.signbit(right))
            differs, other_zero = differs | other_zero, other_zero & firm_zero
        if self._either_zero:
            other_zero &= False

        certain = bool((outside | other_zero).any())
        certain = certain and (self._decided or not place.is_arbitrary(whole))
        index = _first(outside if outside.any() else other_zero if other_zero.any() else differs)
        bounds = (low[index], high[index]) if outside[index] else (right[index], right[index])
        texts = [repr(float(number)) for number in (right[index], actual[index], *bounds)]
        least, most = (None, None) if math.isnan(bounds[0]) else (texts[2], texts[3])
        nan = bool(may_be_nan[index] if outside[index] else np.isnan(right[index]))
        return _element_fact(index, part, texts[0], texts[1], least, most, nan), certain

    def _radius(
        self, place: _Place, samples: list[Array], part: str | None, precision: int, ulp: Array
    ) -> Array:
        """How far beyond the samples a result is still not "well outside"."""
        finite = np.where(np.isfinite(samples), samples, np.nan)
        width = np.nan_to_num(np.fmax.reduce(finite) - np.fmin.reduce(finite))
        # Adding terms one by one can lose a fraction of an ULP each time. 16-bit floats are
        # summed in float32, and have few bits to spare.
        terms = place.largest_input if self._accumulates else 0
        margin, ulps = (8, 32 + terms / 4) if precision >= 24 else (2, 2)
        response = place.smooth_response(part, precision)
        radius: Array = margin * (width + response) + ulps * ulp
        return radius


class _Place:
    """One numeric leaf of one call, across the variations."""

    def __init__(
        self, variations: Variations, call: int, difference: Difference, shape: tuple[int, ...]
    ) -> None:
        self._variations = variations
        self._call = call
        self._path = difference.path
        self._shape = shape
        self.is_gradient = self._path[0] == "gradients"
        leaves = leaves_of(variations.eager[call]).items()
        self._inputs = [leaf for path, leaf in leaves if path[0] == "arguments" and leaf["bytes"]]
        self.largest_input = max((math.prod(leaf["shape"]) for leaf in self._inputs), default=1)

    def _in(self, *runs: Run | None) -> list[Array]:
        leaves = [leaves_of(run[self._call]).get(self._path) for run in runs if run]
        return [
            elements_of(leaf)
            for leaf in leaves
            if leaf is not None and leaf["bytes"] and tuple(leaf["shape"]) == self._shape
        ]

    def samples(self) -> list[Array]:
        return self._in(self._variations.wide, *self._variations.rounded)

    def beside_kinks(self) -> list[Array]:
        return self._in(*self._variations.beside_kinks)

    def is_arbitrary(self, right: Array) -> bool:
        """A few samples cannot show which elements are free, so one frees the whole leaf."""
        samples = self._in(*self._variations.arbitrary)
        varies = any(not np.array_equal(sample, right, equal_nan=True) for sample in samples)
        return varies or self._variations.watched.undefined

    def smooth_response(self, part: str | None, precision: int) -> Any:
        """How far the leaf moves when the inputs move by an ULP, leaving out jumps.

        A jump is a discontinuous operator meeting an exact input, and excuses nothing.
        """
        centre = self._in(self._variations.wide)
        if not centre:
            return self._largest_float_input() * self.largest_input**0.5 * 2.0 ** (1 - precision)
        response = np.zeros(self._shape)
        for pair in self._variations.moved:
            moved = self._in(*pair)
            if len(moved) == 2:
                far, near = (np.abs(_part(side, part) - _part(centre[0], part)) for side in moved)
                smooth = (far < 4 * STEP_RATIO * near) & (far > STEP_RATIO / 4 * near)
                response = np.fmax(response, np.where(smooth, far, 0))
        return response * 2.0 ** (step_precision(precision) - precision)

    def _largest_float_input(self) -> float:
        floats: list[Value] = [leaf for leaf in self._inputs if leaf["dtype"] in FLOAT_FORMATS]
        sizes = [np.abs(elements_of(leaf)) for leaf in floats]
        return max((float(size[np.isfinite(size)].max(initial=0)) for size in sizes), default=0)


def _part(elements: Array, part: str | None) -> Array:
    return np.asarray(getattr(elements, part or "real"), np.float64)


def _first(mask: Array) -> tuple[int, ...]:
    return tuple(int(position) for position in np.unravel_index(np.argmax(mask), np.shape(mask)))


def _element_fact(
    index: tuple[int, ...],
    part: str | None,
    expected: str,
    actual: str,
    low: str | None,
    high: str | None,
    nan: bool,
) -> Fact:
    texts = {"expected": expected, "actual": actual}
    return {"index": list(index), "part": part, **texts, "low": low, "high": high, "nan": nan}
