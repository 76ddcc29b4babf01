"""An operand that is a range must allow whatever any of its members would."""

import numpy as np
import pytest

from .client import UnmodelledError, apply, as_list
from .examples import EXAMPLES
from .ufuncs import UFUNCS

_SIZES = [0, 1e-45, 0.3, 0.5, 1, 1.5, 2, 3, 7, 100, 3e38, np.inf]
FLOATS = np.array([*(-float(size) for size in reversed(_SIZES)), *_SIZES], np.float32)
INTEGERS = np.array([-128, -100, -7, -2, -1, 0, 1, 2, 3, 7, 100, 127], np.int8)
# The exponential is not promised to the last bit, so this may be true or false.
UNDECIDED = apply("eq", apply("exp", np.array(1.0)), np.e)


class Ranges:
    """A tensor of ranges whose ends are drawn from `ladder`. Some are points; some allow NaN."""

    def __init__(self, random, ladder, shape):
        self.random, self.ladder = random, ladder
        self.low = random.integers(len(ladder), size=shape)
        spans = random.choice([0, 0, 1, 1, 2, 5, 12, 24], shape)
        self.high = np.minimum(self.low + spans, len(ladder) - 1)
        self.node = apply("where", UNDECIDED, ladder[self.low], ladder[self.high])
        self.may_be_nan = (random.random(shape) < 0.05) & (ladder.dtype.kind == "f")
        if self.may_be_nan.any():
            is_nan = apply("logical_and", UNDECIDED, self.may_be_nan)
            self.node = apply("where", is_nan, np.array(np.nan, ladder.dtype), self.node)

    def member(self):
        values = self.ladder[self.random.integers(self.low, self.high + 1)]
        if self.may_be_nan.any():
            values[self.may_be_nan & (self.random.random(values.shape) < 0.3)] = np.nan
        return values


@pytest.mark.parametrize("name", UFUNCS)
def test_ufuncs(probe, name):
    random = np.random.default_rng(1)
    modelled = 0
    for ladder in (FLOATS, INTEGERS[INTEGERS >= 0] if name == "pow" else INTEGERS):
        operands = [Ranges(random, ladder, 150) for _ in range(getattr(UFUNCS[name], "nin", 1))]
        try:
            allowed = probe.evaluate("numpy", apply(name, *(operand.node for operand in operands)))
        except UnmodelledError:
            continue
        modelled += 1
        for _ in range(20):
            allowed.assert_allows(UFUNCS[name](*(operand.member() for operand in operands)))
    assert modelled > 0


def test_a_fractional_power_is_nan_between_ends_that_are_not(probe):
    base = apply("where", UNDECIDED, np.array(-np.inf), np.array(0.0))
    probe.evaluate("numpy", apply("pow", base, 0.3)).assert_allows(np.power(-1.0, 0.3))


def test_an_even_power_of_a_range_is_not_negative(probe):
    base = apply("where", UNDECIDED, np.array(-1.0), np.array(2.0))
    assert probe.evaluate("numpy", apply("pow", base, 2)).parts["real"].low == 0


def takes_floats(example):
    x = example.arguments[0]
    # A range leaves the shape of nonzero's result open.
    return (
        isinstance(x, np.ndarray)
        and x.dtype == np.float64
        and x.size > 1
        and example.name != "nonzero"
    )


@pytest.mark.parametrize(
    "example",
    {example.name: example for example in reversed(EXAMPLES) if takes_floats(example)}.values(),
    ids=lambda example: example.name,
)
def test_other_operators(probe, example):
    x, *rest = example.arguments
    rest = [a.astype(np.float32) if getattr(a, "dtype", None) == np.float64 else a for a in rest]
    random = np.random.default_rng(2)

    def evaluate(operand):
        result = probe.evaluate(
            example.dialect, apply(example.name, operand, *rest, form=example.form)
        )
        return [part.parts["real"] for part in as_list(result)]

    checked = 0
    for ladder in (FLOATS, FLOATS[2:-2]):
        ranges = Ranges(random, ladder, x.shape)
        wide = evaluate(ranges.node)
        for _ in range(2):
            member = ranges.member()
            for outer, inner in zip(wide, evaluate(member)):
                # An undefined result is no claim that each value occurs.
                defined = np.isfinite(inner.width())
                checked += defined.sum()
                holds = outer.contains(inner.low) & outer.contains(inner.high)
                assert holds[defined].all(), (
                    member,
                    inner.low[~holds],
                    outer.low[~holds],
                    outer.high[~holds],
                )
    assert checked > 0
