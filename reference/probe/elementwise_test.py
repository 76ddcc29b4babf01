"""The numpy dialect's elementwise operators and promotion, against NumPy itself."""

import itertools
import operator

import numpy as np
import pytest

from .client import UnmodelledError, apply
from .ufuncs import UFUNCS
from .values import DTYPES, special_values

WEAK_SCALARS = [True, 3, 1.5, 1j]


def takes_floats(function):
    return any("d" in types for types in getattr(function, "types", ["d"]))


def every_pairing(function, values):
    return [values[:, None], values][-getattr(function, "nin", 1) :]


@pytest.mark.parametrize("name", UFUNCS)
def test_special_values_in_every_dtype(probe, name):
    function = UFUNCS[name]
    modelled = 0
    for dtype in DTYPES:
        values = special_values(dtype)
        operands = every_pairing(function, values)
        if name == "pow" and dtype.kind == "i":
            operands[1] = values[values >= 0]  # NumPy refuses the others.
        try:
            allowed = probe.evaluate("numpy", apply(name, *operands))
        except UnmodelledError:
            continue
        allowed.assert_allows(function(*operands), dtype)
        modelled += 1
    assert modelled >= 3


@pytest.mark.parametrize("name", UFUNCS)
def test_ordinary_values_leave_little_freedom(probe, name):
    function = UFUNCS[name]
    values = np.array([0.3, 0.7, 1.7, 2.9] if takes_floats(function) else [1, 3, 6, 12])
    operands = every_pairing(function, values)
    allowed = probe.evaluate("numpy", apply(name, *operands))
    allowed.assert_allows(function(*operands))
    assert allowed.width() < 1e-13


# The sign of a NaN is not tracked, and frameworks disagree on its `sign`.
@pytest.mark.parametrize("name", sorted(set(UFUNCS) - {"sign", "signbit", "copysign"}))
def test_zeros_infinities_and_nan_leave_little_freedom(probe, name):
    function = UFUNCS[name]
    values = np.array([0.0, -0.0, 2.0, -2.0, np.inf, -np.inf, np.nan])
    if not takes_floats(function):
        values = np.array([0, 1, 5])
    operands = every_pairing(function, values)
    assert probe.evaluate("numpy", apply(name, *operands)).width() < 1e-12


@pytest.mark.parametrize("name", ["add", "div", "eq"])
def test_promotion_table(probe, name):
    vectors = [np.ones(2, dtype) for dtype in DTYPES]
    others = [*vectors, *(np.ones((), d) for d in DTYPES), *(d.type(1) for d in DTYPES)]
    function = {"add": operator.add, "div": operator.truediv, "eq": operator.eq}[name]
    for x, y in itertools.product(vectors, others + WEAK_SCALARS):
        allowed = probe.evaluate("numpy", apply(name, x, y, form="operator"))
        allowed.assert_allows(function(x, y), (x, y))


def test_numpy_scalars_keep_numpy_rules_inside_another_dialect(probe):
    scalars = [dtype.type(1) for dtype in DTYPES]
    for x, y in itertools.product(scalars, scalars + WEAK_SCALARS):
        probe.evaluate("torch", apply("mul", y, x, form="operator")).assert_allows(y * x, (x, y))


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts(probe, source):
    values = special_values(source)
    for target in DTYPES:
        if source.kind != "c" or target.kind in "bc":
            allowed = probe.evaluate("numpy", apply("cast", values, target, form="method"))
            allowed.assert_allows(values.astype(target), target)
