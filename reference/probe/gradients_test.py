"""Gradients of every differentiable operand, against difference quotients of NumPy's results."""

import numpy as np
import pytest

from .client import Tensor, apply, as_list, node
from .examples import EXAMPLES, VECTOR, Example, X
from .row_examples import ROW_EXAMPLES
from .ufuncs import UFUNCS

# The smooth ufuncs are checked against mpmath, in accuracy_test.py.
PIECEWISE = "neg abs sign floor round nan_to_num remainder fmod maximum minimum fmax fmin copysign"
# A cast is a staircase to a difference quotient, and the others cut the gradient.
CUTTING = "cast detach heaviside share_data dpsgd sparse_momentum sparse_momentum_master"
CALLS = [*EXAMPLES, *ROW_EXAMPLES] + [
    Example(name, UFUNCS[name], (X, VECTOR)[: getattr(UFUNCS[name], "nin", 1)], "numpy", "function")
    for name in [*PIECEWISE.split(), "cbrt"]
]


def is_away_from_kinks(x):
    is_real = isinstance(x, np.ndarray) and x.dtype == np.float64
    return is_real and np.isfinite(x).all() and np.unique(x).size == x.size > 0


def is_differentiable(example):
    result = as_list(example.meaning(*example.arguments))[0]
    cuts = example.name in CUTTING.split() or example.form == "inplace"
    return not cuts and np.isfinite(result).all() and np.isrealobj(result)


with np.errstate(all="ignore"):
    OPERANDS = [
        pytest.param(example, place, id=f"{example.name}-{place}")
        for example in CALLS
        for place, argument in enumerate(example.arguments)
        if is_away_from_kinks(argument) and is_differentiable(example)
    ]


@pytest.mark.parametrize(("example", "place"), OPERANDS)
def test_gradient(probe, example, place):
    before, x, after = (
        example.arguments[:place],
        example.arguments[place],
        example.arguments[place + 1 :],
    )

    def loss(at):
        result = np.ravel(as_list(example.meaning(*before, at, *after))[0])
        return result @ ((1 + np.arange(result.size) % 7) / 4)

    steps = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    slopes = np.reshape([(loss(x + step) - loss(x - step)) / 2e-6 for step in steps], x.shape)
    body = [node("return", apply(example.name, *before, "x", *after, form=example.form))]
    answer = probe.run(example.dialect, body, x=Tensor(x, "float64", requires_grad=True))
    bounds = answer["gradients"][0].parts["real"]
    np.testing.assert_allclose(bounds.low, slopes, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(bounds.high, slopes, rtol=1e-5, atol=1e-6)


def test_detach_cuts_the_gradient(probe):
    body = [node("return", apply("mul", "x", apply("detach", "x")))]
    answer = probe.run("torch", body, x=Tensor(np.array([8.0]), "float64", requires_grad=True))
    answer["gradients"][0].assert_allows([8.0 / 4])
    assert answer["gradients"][0].width() < 1e-13
