"""Enclosures hold the true value, by mpmath, and little else."""

import itertools
import math
from typing import Callable, NamedTuple

import mpmath
import numpy as np
import pytest

from .client import Tensor, apply, node

mp = mpmath.mp.clone()
mp.prec = 200


class Format(NamedTuple):
    name: str
    precision: int
    highest_exponent: int

    @property
    def epsilon(self):
        return 2.0 ** (1 - self.precision)

    def round(self, x):
        """To nearest, and NaN for what is no real number."""
        x = mp.mpmathify(x)
        if isinstance(x, mp.mpc) or mp.isnan(x):
            return math.nan
        if x == 0 or mp.isinf(x):
            return float(x)
        gap = mp.ldexp(1, max(mp.frexp(x)[1], 2 - self.highest_exponent) - self.precision)
        rounded = mp.nint(x / gap) * gap if abs(x) > gap / 2 else 0
        fits = abs(rounded) < mp.ldexp(2, self.highest_exponent)
        return math.copysign(float(rounded) if fits else math.inf, mp.sign(x))

    def array(self, values):
        return np.array([self.round(value) for value in values])

    def extremes(self):
        normal = 2.0 ** (1 - self.highest_exponent)
        highest = 2.0**self.highest_exponent * (2 - self.epsilon)
        near_one = [1 - self.epsilon / 2, 1 + self.epsilon]
        sizes = [normal * self.epsilon, normal, self.epsilon, *near_one, math.pi / 2, math.pi]
        sizes += [11, 20.5, 88.5, 104, 710, highest**0.5, highest]
        return self.array([sign * size for size in sizes for sign in (1, -1)])


FORMATS = [
    Format("float16", 11, 15),
    Format("bfloat16", 8, 127),
    Format("float32", 24, 127),
    Format("float64", 53, 1023),
]


class Function(NamedTuple):
    exact: Callable
    ordinary: tuple = (-3, 3)
    # The widest enclosure on ordinary values, in epsilons of the result or of `scale` if larger.
    width: float = 10
    scale: float = 0
    arity: int = 1


def sigmoid(x):
    return 1 / (1 + mp.exp(-x))


def softplus(x):
    return mp.log1p(mp.exp(x))


def erfc(x):
    return mp.erfc(max(min(x, 100), -100))  # mpmath overflows on huge arguments.


POSITIVE, UNIT = (0.2, 9), (-0.9, 0.9)
FUNCTIONS = {
    **{
        name: Function(getattr(mp, name))
        for name in ("exp", "expm1", "sin", "cos", "atan", "sinh", "cosh", "tanh", "asinh", "erf")
    },
    **{name: Function(getattr(mp, name), UNIT) for name in ("tan", "asin", "acos", "atanh")},
    **{name: Function(getattr(mp, name), POSITIVE) for name in ("log", "log10", "log1p", "sqrt")},
    "log2": Function(lambda x: mp.log(x, 2), POSITIVE),
    "exp2": Function(lambda x: mp.exp(x * mp.ln2)),
    "acosh": Function(mp.acosh, (1.2, 9)),
    "erfc": Function(erfc, (-1, 1)),
    "rsqrt": Function(lambda x: 1 / mp.sqrt(x), POSITIVE, 12),
    "reciprocal": Function(lambda x: 1 / x, POSITIVE, 2),
    "square": Function(lambda x: x * x, width=1),
    "deg2rad": Function(mp.radians, width=4),
    "rad2deg": Function(mp.degrees, width=4),
    "sigmoid": Function(sigmoid, width=14),
    "logit": Function(lambda x: mp.log(x / (1 - x)), (0.1, 0.9), 16, 1),
    "sinc": Function(mp.sincpi, (0.5, 3), 24, 1),
    "softplus": Function(softplus, width=28),
    "logsigmoid": Function(lambda x: -softplus(-x), width=28),
    "softsign": Function(lambda x: x / (1 + abs(x)), width=4),
    "silu": Function(lambda x: x * sigmoid(x), width=24),
    "mish": Function(lambda x: x * mp.tanh(softplus(x)), width=48),
    "gelu": Function(lambda x: x * erfc(-x / mp.sqrt(2)) / 2, width=24, scale=1),
    "tanhshrink": Function(lambda x: x - mp.tanh(x), scale=1),
    "add": Function(lambda x, y: x + y, width=0, arity=2),
    "sub": Function(lambda x, y: x - y, width=0, arity=2),
    "mul": Function(lambda x, y: x * y, width=1, arity=2),
    "div": Function(lambda x, y: x / y, POSITIVE, 2, arity=2),
    "pow": Function(lambda x, y: x**y, (0.5, 2), 14, arity=2),
    "atan2": Function(mp.atan2, arity=2),
    "hypot": Function(mp.hypot, arity=2),
    "logaddexp": Function(
        lambda x, y: max(x, y) + softplus(-abs(x - y)), width=20, scale=1, arity=2
    ),
}

LANE_FUNCTIONS = {
    "sum": (lambda x: [sum(x)], [0, False]),
    "mean": (lambda x: [sum(x) / len(x)], [0, False]),
    "prod": (lambda x: [mp.fprod(x)], [0, False]),
    "var": (lambda x: [sum((v - sum(x) / len(x)) ** 2 for v in x) / (len(x) - 1)], [0, False]),
    "norm": (lambda x: [mp.norm(x)], [0, False]),
    "logsumexp": (lambda x: [mp.log(sum(map(mp.exp, x)))], [0, False]),
    "cumsum": (lambda x: list(itertools.accumulate(x)), [0]),
    "softmax": (lambda x: [mp.exp(v) / sum(map(mp.exp, x)) for v in x], [0]),
    "log_softmax": (lambda x: [v - mp.log(sum(map(mp.exp, x))) for v in x], [0]),
    "normalize": (lambda x: [v / mp.norm(x) for v in x], [0]),
}

each_format = pytest.mark.parametrize("fmt", FORMATS, ids=lambda fmt: fmt.name)


def cotangent(index):
    return (1 + index % 7) / 4


def ordinary_operands(function, fmt):
    random = np.random.default_rng(11)
    return [fmt.array(random.uniform(*function.ordinary, 12)) for _ in range(function.arity)]


def run(probe, fmt, result, operands, requires_grad=False):
    tensors = {name: Tensor(x, fmt.name, requires_grad) for name, x in zip("xy", operands)}
    return probe.run("torch", [node("return", result)], **tensors)


def rows(operands):
    return [[mp.mpf(value) for value in row] for row in zip(*operands)]


def assert_holds(enclosure, fmt, exact, context=None):
    bounds = enclosure.parts["real"]
    true = fmt.array(exact).reshape(enclosure.shape)
    # mpmath has one zero.
    out = ~(bounds.contains(true) | ((true == 0) & bounds.contains(-true)))
    assert enclosure.dtype == fmt.name
    assert not out.any(), (context, np.argwhere(out), true[out], bounds.low[out], bounds.high[out])


def epsilons_wide(enclosure, fmt, exact, scale):
    sizes = np.maximum(abs(fmt.array(exact)), scale)
    return np.max(enclosure.parts["real"].width().ravel() / (sizes * fmt.epsilon))


@each_format
@pytest.mark.parametrize("name", FUNCTIONS)
def test_ordinary_values(probe, name, fmt):
    function = FUNCTIONS[name]
    operands = ordinary_operands(function, fmt)
    result = run(probe, fmt, apply(name, *"xy"[: function.arity]), operands)["result"]
    exact = [function.exact(*row) for row in rows(operands)]
    assert_holds(result, fmt, exact)
    assert epsilons_wide(result, fmt, exact, function.scale) <= function.width


@each_format
@pytest.mark.parametrize("name", FUNCTIONS)
def test_extreme_values(probe, name, fmt):
    function = FUNCTIONS[name]
    values = fmt.extremes()
    operands = [values] if function.arity == 1 else [np.tile(values, 7), values[::4].repeat(28)]
    if name == "pow":
        operands[1] = fmt.array([-3, -0.5, 0.1, 0.5, 2, 7, 40]).repeat(28)
    result = run(probe, fmt, apply(name, *"xy"[: function.arity]), operands)["result"]
    assert_holds(result, fmt, [function.exact(*row) for row in rows(operands)], operands)


@each_format
@pytest.mark.parametrize("name", FUNCTIONS)
def test_gradients(probe, name, fmt):
    function = FUNCTIONS[name]
    operands = ordinary_operands(function, fmt)
    call = apply(name, *"xy"[: function.arity])
    gradients = run(probe, fmt, call, operands, requires_grad=True)["gradients"]
    assert len(gradients) == function.arity
    for gradient, orders in zip(gradients, np.eye(function.arity, dtype=int).tolist()):
        exact = [
            cotangent(i) * mp.diff(function.exact, row, orders)
            for i, row in enumerate(rows(operands))
        ]
        assert_holds(gradient, fmt, exact)
        if fmt.precision >= 24:
            assert epsilons_wide(gradient, fmt, exact, 1) <= 512


@each_format
@pytest.mark.parametrize("name", LANE_FUNCTIONS)
def test_lanes_and_their_gradients(probe, name, fmt):
    function, arguments = LANE_FUNCTIONS[name]
    x = fmt.array(np.random.default_rng(5).uniform(0.5, 2, 6))
    answer = run(probe, fmt, apply(name, "x", *arguments), [x], requires_grad=True)
    point = [mp.mpf(value) for value in x]

    def loss(*at):
        return sum(cotangent(i) * value for i, value in enumerate(function(at)))

    slopes = [mp.diff(loss, point, orders) for orders in np.eye(len(x), dtype=int).tolist()]
    assert_holds(answer["result"], fmt, function(point))
    assert_holds(answer["gradients"][0], fmt, slopes)
    assert epsilons_wide(answer["result"], fmt, function(point), 0) <= 80
    if fmt.precision >= 24:
        assert epsilons_wide(answer["gradients"][0], fmt, slopes, 1) <= 1024


@each_format
def test_chains_hold_fused_and_stepwise_results(probe, fmt):
    unary = ["sin", "cos", "tanh", "atan", "erf", "sigmoid", "softsign", "asinh", "silu", "square"]
    random = np.random.default_rng(3)
    widths = []
    for _ in range(25):
        operands = [fmt.array(random.uniform(-2, 2, 4)) for _ in "xy"]
        fused, y = ([mp.mpf(value) for value in operand] for operand in operands)
        stepwise, chain = fused, "x"
        names = random.choice([*unary, "add", "sub", "mul", "hypot", "atan2"], 5).tolist()
        for name in names:
            exact, arity = FUNCTIONS[name].exact, FUNCTIONS[name].arity
            chain = apply(name, *[chain, "y"][:arity])
            fused = [exact(*row[:arity]) for row in zip(fused, y)]
            stepwise = [mp.mpf(fmt.round(exact(*row[:arity]))) for row in zip(stepwise, y)]
        result = run(probe, fmt, chain, operands)["result"]
        assert_holds(result, fmt, fused, names)
        assert_holds(result, fmt, stepwise, names)
        widths.append(epsilons_wide(result, fmt, fused, 0.1))
    assert np.median(widths) <= 64
