"""Operators against NumPy and Python, at every stage."""

import itertools
import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from tensorsift import engine
from tensorsift.engine import to_tensor

SPECIAL = [0.0, -0.0, 1e-40, 0.1, -0.5, 1.0, -1.0, 2.5, -7.0, 88.5, 1e30, math.inf, -math.inf]
GRID = np.arange(24, dtype=np.int64).reshape(2, 3, 4) * 7 % 11 - 3
REALS = np.random.default_rng(0).normal(size=(2, 3, 5, 7)) * 3
FILTERS = np.random.default_rng(1).normal(size=(4, 3, 2, 3))
PICKS = np.array([3, 0, 3])
PLACES = np.argsort(GRID, 2, kind="stable")

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def assert_same(tensor, expected):
    np.testing.assert_array_equal(tensor.numpy(), np.asarray(expected), strict=True)


def test_every_operator_of_the_dialect_has_a_row():
    """The reference may have more. Other tests hold each row to a gradient rule and a device."""
    listing = subprocess.check_output([Path(sys.prefix) / "bin" / "tensorsift", "ops", "--json"])
    promised = {op["name"] for op in json.loads(listing) if "engine" in op["dialects"]}
    assert len(promised) > 200
    assert promised - {name.removesuffix("_") for name in dir(engine)} == set()


LIBRARY_FUNCTIONS = """sqrt cbrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan asin
acos atan sinh cosh tanh asinh acosh atanh floor ceil round trunc deg2rad rad2deg"""


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("name", LIBRARY_FUNCTIONS.split())
def test_float_functions_are_within_one_ulp(name, dtype):
    x = np.array([*SPECIAL, math.nan]).astype(dtype)
    expected = getattr(np, name)(x.astype(np.longdouble)).astype(dtype)
    actual = getattr(engine, name)(to_tensor(x)).numpy()
    np.testing.assert_allclose(actual, expected, rtol=np.finfo(dtype).eps, strict=True)


FLOAT_PAIRS = "fmax fmin fmod hypot atan2 copysign logaddexp heaviside logical_xor"


@pytest.mark.parametrize("name", FLOAT_PAIRS.split())
def test_float_pairs_match_numpy(name):
    x = np.array(SPECIAL)[:, None]
    y = np.array([*SPECIAL, math.nan])
    actual = getattr(engine, name)(to_tensor(x), to_tensor(y)).numpy()
    np.testing.assert_allclose(actual, getattr(np, name)(x, y), rtol=1e-15, strict=True)


def softplus(x):
    return np.logaddexp(x, 0)


def log_softmax(x, axis):
    return x - np.logaddexp.reduce(x, axis, keepdims=True)


def windows(x, shape, stride):
    view = sliding_window_view(x, shape, tuple(range(2, x.ndim)))
    return view[(slice(None),) * 2 + (slice(None, None, stride),) * len(shape)]


erf = np.vectorize(math.erf)
X, Y = REALS

FORMULAS = {
    "x.erfc()": 1 - erf(X),
    "x.sinc()": np.sinc(X),
    "x.sigmoid().logit()": X,
    "x.frac()": np.modf(X)[0],
    "x.trunc_divide(y)": np.trunc(X / Y),
    "x.xlogy(abs(y))": X * np.log(abs(Y)),
    "x.ldexp(y)": X * 2**Y,
    "x.lerp(y, y / 4)": X + Y / 4 * (Y - X),
    "x.addcmul(y, x, value=3)": X + 3 * Y * X,
    "x.addcdiv(y, x, value=-0.5)": X - Y / X / 2,
    "x.relu6()": X.clip(0, 6),
    "x.hardtanh()": X.clip(-1, 1),
    "x.hardsigmoid()": (X / 6 + 0.5).clip(0, 1),
    "x.hardswish()": X * (X / 6 + 0.5).clip(0, 1),
    "x.leaky_relu()": np.maximum(X, X / 100),
    "x.elu(alpha=2)": np.where(X > 0, X, 2 * np.expm1(X)),
    "x.celu(2)": np.where(X > 0, X, 2 * np.expm1(X / 2)),
    "x.selu()": 1.0507009873554805 * np.where(X > 0, X, 1.6732632423543772 * np.expm1(X)),
    "x.gelu()": X * (1 + erf(X / 2**0.5)) / 2,
    "x.silu()": X / (1 + np.exp(-X)),
    "x.mish()": X * np.tanh(softplus(X)),
    "x.softplus()": softplus(X),
    "x.softsign()": X / (1 + abs(X)),
    "x.logsigmoid()": -softplus(-X),
    "x.tanhshrink()": X - np.tanh(X),
    "x.hardshrink(2)": X * (abs(X) > 2),
    "x.softshrink()": X - X.clip(-0.5, 0.5),
    "x.threshold(1, -9)": np.where(X > 1, X, -9),
    "x.threshold(0, math.nan).nansum((0, 2))": X.clip(0).sum((0, 2)),
    "x.T.mean()": X.mean(),
    "x.var(1)": X.var(1, ddof=1),
    "x.std()": X.std(ddof=1),
    "x.norm(2, keepdim=True)": np.linalg.norm(X, axis=2, keepdims=True),
    "(x * 500).logsumexp(0)": np.logaddexp.reduce(X * 500, 0),
    "x.logcumsumexp(1)": np.logaddexp.accumulate(X, 1),
    "x.softmax(0)": np.exp(log_softmax(X, 0)),
    "x.log_softmax(1)": log_softmax(X, 1),
    "x.normalize(1)": X / np.linalg.norm(X, axis=1, keepdims=True),
    "x.layer_norm()": (X - X.mean(2, keepdims=True)) / np.sqrt(X.var(2, keepdims=True) + 1e-5),
    "x.sort(1)": np.sort(X, 1),
    "x.linear(y[0])": X @ Y[0].T,
    "x.conv1d(y[:2, :, :3], stride=2)": np.einsum(
        "ncpk,ock->nop", windows(X, [3], 2), Y[:2, :, :3]
    ),
    "x[None].conv2d(to_tensor(FILTERS), padding=1)": np.einsum(
        "ncpqij,ocij->nopq", windows(np.pad(X, [(0, 0), (1, 1), (1, 1)])[None], [2, 3], 1), FILTERS
    ),
    "x.max_pool1d(3, 2)": windows(X, [3], 2).max(-1),
    "x.avg_pool1d(2, 3)": windows(X, [2], 3).mean(-1),
    "x[None].max_pool2d(2, 2)": windows(X[None], [2, 2], 2).max((-2, -1)),
    "x[None].avg_pool2d(5, 1)": windows(X[None], [5, 5], 1).mean((-2, -1)),
    "x.mse_loss(y)": np.mean((X - Y) ** 2),
    "x.l1_loss(y)": np.mean(abs(X - Y)),
    "x.smooth_l1_loss(y)": np.where(abs(X - Y) < 1, (X - Y) ** 2 / 2, abs(X - Y) - 0.5).mean(),
    "x.binary_cross_entropy_with_logits(y)": np.mean(Y * softplus(-X) + (1 - Y) * softplus(X)),
    "x[:, 0].cross_entropy(to_tensor(PICKS))": -log_softmax(X[:, 0], 1)[range(3), PICKS].mean(),
}


@pytest.mark.parametrize("expression", FORMULAS)
def test_float_operators_follow_their_formulas(stage, expression):
    actual = stage(eval(f"lambda x, y: {expression}"))(to_tensor(X), to_tensor(Y)).numpy()
    np.testing.assert_allclose(actual, FORMULAS[expression], rtol=1e-11, atol=1e-14, strict=True)


def test_float_division_is_pythons():
    for a, b in itertools.product(SPECIAL[:-2], SPECIAL[2:]):
        x = to_tensor(a, engine.float64)
        assert repr(((x // b).item(), (x % b).item())) == repr(divmod(a, b))


def test_integers_wrap():
    least = to_tensor(-(2**63))
    assert [(least // -1).item(), (least % -1).item(), abs(least).item()] == [-(2**63), 0, -(2**63)]
    assert (to_tensor(200, engine.uint8) + 300).item() == 244
    assert (to_tensor(3, engine.int8) ** 5).item() == -13
    assert [least.gcd(6).item(), least.fmod(-1).item(), least.lcm(1).item()] == [2, 0, -(2**63)]
    assert [(to_tensor(-5) << 64).item(), (to_tensor(-5) >> -1).item()] == [0, -1]


@pytest.mark.parametrize("dtype", [np.int8, np.float32, np.float64, np.complex64])
def test_sums_cover_the_tail_at_every_length(dtype):
    for length in range(50):
        assert to_tensor(np.arange(length, dtype=dtype)).sum().item() == sum(range(length))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_extremes_see_every_lane(dtype):
    for place in range(35):
        marked = to_tensor(np.arange(35) == place)
        x = to_tensor(np.full(35, -0.0, dtype))
        assert math.isnan(x.masked_fill(marked, math.nan).amax().item())
        assert math.isnan(x.masked_fill(marked, math.nan).amin().item())
        assert x.masked_fill(marked, -1).amin().item() == -1
        assert repr(x.masked_fill(marked, 0).amax().item()) == "0.0"


def written(ufunc, index, values):
    result = GRID.copy()
    if ufunc is None:
        result[index] = values
    else:
        ufunc.at(result, index, values)
    return result


ROWS = tuple(np.indices(GRID.shape)[:2])


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (to_tensor([1], engine.uint8), to_tensor([1], engine.int8), engine.int16),
        (to_tensor([1], engine.float16), to_tensor([1], engine.bfloat16), engine.float32),
        (to_tensor([1]), to_tensor([1], engine.float16), engine.float16),
        (to_tensor([1], engine.float64), to_tensor([1j]), engine.complex128),
        (to_tensor([1.0]), to_tensor(1, engine.float64), engine.float32),
        (to_tensor([1]), to_tensor(1, engine.float64), engine.float64),
        (to_tensor([True]), 1, engine.int64),
        (to_tensor([1], engine.int32), 1.5, engine.float32),
        (to_tensor([1], engine.float16), 1j, engine.complex64),
    ],
)
def test_promotion(left, right, expected):
    assert (left + right).dtype is expected
    assert (right * left).dtype is expected


@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda x: x.sum((0, -1), keepdim=True), GRID.sum((0, -1), keepdims=True)),
        (lambda x: x.T.amax(1), GRID.T.max(1)),
        (lambda x: x.argmin(), GRID.argmin()),
        (lambda x: x.prod(2), GRID.prod(2)),
        (lambda x: x.all(0), GRID.all(0)),
        (lambda x: x[:, :0].sum(1), GRID[:, :0].sum(1)),
        (lambda x: x.cumsum(1), GRID.cumsum(1)),
        (lambda x: x.sort(1, descending=True), -np.sort(-GRID, 1)),
        (lambda x: x @ x[0].mT, GRID @ GRID[0].T),
        (lambda x: x[0, :, 0] @ x, GRID[0, :, 0] @ GRID),
        (lambda x: x[None, ..., 1::2, -1], GRID[None, ..., 1::2, -1]),
        (lambda x: x.permute([2, 0, 1]).reshape([-1, 3]), GRID.transpose(2, 0, 1).reshape(-1, 3)),
        (lambda x: x.narrow(1, -1, 1).expand([2, -1, 2, 4]), np.tile(GRID[:, 2:], (2, 1, 2, 1))),
        (lambda x: x.flip([0, 2]), GRID[::-1, :, ::-1]),
        (lambda x: engine.cat([x, x[:, :1]], 1), np.concatenate([GRID, GRID[:, :1]], 1)),
        (lambda x: x.index_select(2, to_tensor([3, 0, 3])), GRID[..., [3, 0, 3]]),
        (lambda x: engine.where(x > 0, x, -1), np.where(GRID > 0, GRID, -1)),
        (lambda x: x.clamp(max=2), GRID.clip(max=2)),
        (lambda x: x.cast(engine.uint8), GRID.astype(np.uint8)),
        (lambda x: (x.unique()[0][1:] + 1).cumsum(0), (np.unique(GRID)[1:] + 1).cumsum()),
        (lambda x: x.unique()[1], np.unique(GRID, return_inverse=True)[1].reshape(GRID.shape)),
        (lambda x: x.gcd(x[0] * 3), np.gcd(GRID, GRID[0] * 3)),
        (lambda x: x.lcm(x[1]), np.lcm(GRID, GRID[1])),
        (
            lambda x: x.trunc_divide(-2) * 9 + x.fmod(-2),
            -(GRID / 2).astype(int) * 9 + np.fmod(GRID, 2),
        ),
        (lambda x: x << 3 >> abs(x), GRID << 3 >> abs(GRID)),
        (lambda x: ~x * ~(x > 0), ~GRID * (GRID <= 0)),
        (lambda x: (x / 0).isfinite() | (x / 0).isposinf(), GRID > 0),
        (lambda x: (x / 0).isneginf() & x.signbit(), GRID < 0),
        (lambda x: (x.cast(engine.float16) / 0).nan_to_num(), np.float16(np.sign(GRID) * 65504)),
        (lambda x: x.masked_fill(x[0] > 2, 9), np.where(GRID[0] > 2, 9, GRID)),
        (lambda x: x.count_nonzero(1), np.count_nonzero(GRID, 1)),
        (lambda x: x.T.argmax(), GRID.T.argmax()),
        (lambda x: engine.stack(x.max_with_index(1)), [GRID.max(1), GRID.argmax(1)]),
        (lambda x: engine.stack(x.min_with_index(0), 2), np.dstack([GRID.min(0), GRID.argmin(0)])),
        (lambda x: x.cumprod(2), GRID.cumprod(2)),
        (lambda x: x.cummax(1), np.maximum.accumulate(GRID, 1)),
        (lambda x: x.cummin(2), np.minimum.accumulate(GRID, 2)),
        (lambda x: x.diff(1), np.diff(GRID, axis=1)),
        (lambda x: (x // 4).argsort(), np.argsort(GRID // 4, kind="stable")),
        (lambda x: x.topk(2)[0], np.sort(GRID)[..., :1:-1]),
        (lambda x: x.topk(3, largest=False)[1], PLACES[..., :3]),
        (lambda x: x.kthvalue(2, 1), np.sort(GRID, 1)[:, 1]),
        (lambda x: x.isin(x[0, 0]), np.isin(GRID, GRID[0, 0])),
        (lambda x: x[1].trace(), GRID[1].trace()),
        (lambda x: x[0, 1].dot(x[1, 2]), GRID[0, 1] @ GRID[1, 2]),
        (lambda x: x[0, 1].outer(x[1, :, 2]), np.outer(GRID[0, 1], GRID[1, :, 2])),
        (lambda x: x.movedim(0, 2).detach().flatten(), np.moveaxis(GRID, 0, 2).flatten()),
        (lambda x: x.movedim(-1, 0).contiguous(), np.moveaxis(GRID, -1, 0)),
        (lambda x: x.T.diagonal(-2), GRID.T.diagonal(-2)),
        (lambda x: x.diagonal(9), GRID.diagonal(9)),
        (lambda x: x.unfold(2, 2, 2), sliding_window_view(GRID, 2, 2)[:, :, ::2]),
        (lambda x: x.roll(-5, 2), np.roll(GRID, -5, 2)),
        (lambda x: x.tile([2, 3]), np.tile(GRID, [2, 3])),
        (lambda x: x[0, 0].tile([2, 1, 3]), np.tile(GRID[0, 0], [2, 1, 3])),
        (lambda x: x.tril(1), np.tril(GRID, 1)),
        (lambda x: x.mT.triu(-1), np.triu(GRID.swapaxes(1, 2), -1)),
        (
            lambda x: x.pad([1, 0, 0, 2], 7),
            np.pad(GRID, [(0, 0), (0, 2), (1, 0)], constant_values=7),
        ),
        (lambda x: x.diag_embed(), GRID[..., None] * np.eye(4, dtype=int)),
        (
            lambda x: x.gather(2, to_tensor(PLACES[:1, 1:])),
            np.take_along_axis(GRID[:1, :2], PLACES[:1, 1:], 2),
        ),
        (lambda x: x.T.take(to_tensor(PICKS)), GRID.T.take(PICKS)),
        (lambda x: x.index_fill(2, to_tensor(PICKS), 9), written(None, (..., PICKS), 9)),
        (
            lambda x: x.index_copy(2, to_tensor(PICKS), x[..., 1:]),
            written(None, (..., PICKS), GRID[..., 1:]),
        ),
        (
            lambda x: x.index_add(2, to_tensor(PICKS), x[..., 1:]),
            written(np.add, (..., PICKS), GRID[..., 1:]),
        ),
        (lambda x: x.scatter(2, x.argsort(), -x), written(None, (*ROWS, PLACES), -GRID)),
        (lambda x: x.scatter_add(2, x % 4, x), written(np.add, (*ROWS, GRID % 4), GRID)),
        (lambda x: x.masked_select(x[0] > 2), GRID[:, GRID[0] > 2].flatten()),
        (lambda x: x.T.nonzero(), np.argwhere(GRID.T)),
        (lambda x: x.zeros_like() + x.ones_like() * x.full_like(5), np.full_like(GRID, 5)),
        (lambda x: engine.full([2], 3, x.dtype) * engine.arange(2), [0, 3]),
        (lambda x: engine.eye(3), np.eye(3, dtype=np.float32)),
    ],
)
def test_matches_numpy(stage, f, expected):
    assert_same(stage(f)(to_tensor(GRID)), expected)


def test_nan_propagates_and_sorts_last():
    x = to_tensor([1.0, math.nan, -2.0])
    assert math.isnan(x.amin().item())
    assert x.argmax().item() == 1
    assert_same(x.sort(0), np.float32([-2, 1, math.nan]))
    assert_same(x.maximum(0), np.float32([1, math.nan, 0]))


@pytest.mark.parametrize(
    ("f", "error"),
    [
        (lambda x: x // 0, ZeroDivisionError),
        (lambda x: 1 % x, ZeroDivisionError),
        (lambda x: 2**x, ValueError),
        (lambda x: x.mean(), NotImplementedError),
        (lambda x: -(x > 0), NotImplementedError),
        (lambda x: x + x.T, RuntimeError),
        (lambda x: x.add_(0.5), RuntimeError),
        (lambda x: x[0].add_(x), RuntimeError),
        (lambda x: x[:1].expand([2, 3, 4]).neg_(), RuntimeError),
        (lambda x: x.expand([2**40, 2**40, 2, 3, 4]), RuntimeError),
        (lambda x: x[2], IndexError),
        (lambda x: x[::-1], ValueError),
        (lambda x: x.unique()[0][50], IndexError),
        (lambda x: x.fmod(0), ZeroDivisionError),
        (lambda x: x.gather(0, x), IndexError),
        (lambda x: x.gather(0, x[0]), RuntimeError),
        (lambda x: x.take(x * 9), IndexError),
        (lambda x: x.scatter(2, x % 4, x[:1]), RuntimeError),
        (lambda x: x.masked_fill(x, 0), RuntimeError),
        (lambda x: x.topk(5), RuntimeError),
        (lambda x: x.kthvalue(0), RuntimeError),
        (lambda x: x.unfold(0, 1, 0), RuntimeError),
        (lambda x: x.pad([-1, 0]), RuntimeError),
        (lambda x: x.tile([2**40, 2**40]), RuntimeError),
        (lambda x: (x / 1).max_pool1d(5, 1), RuntimeError),
        (lambda x: (x / 1).conv2d(x / 1), RuntimeError),
        (lambda x: (x[0] / 1).cross_entropy(x[0, :, 0]), IndexError),
        (lambda x: engine.stack([x, x[0]]), RuntimeError),
        (lambda x: engine.arange(-1), RuntimeError),
        (lambda x: engine.neg(x[0], out=x), RuntimeError),
        (lambda x: engine.sin(x, out=x), RuntimeError),
        (lambda x: x.sum(axis=0), TypeError),
        (lambda x: x.no_such_attribute, AttributeError),
    ],
)
def test_errors_are_the_same_at_every_stage(stage, f, error):
    with pytest.raises(error) as raised:
        stage(f)(to_tensor(GRID))
    assert raised.type is error


def test_overlapping_writes_read_first(stage):
    def f(x):
        x[1:] = x[:-1]
        return x.add_(x[0]), [x.reshape([2, 2]), x.reshape([2, 2]).T.reshape([4])]

    x = to_tensor([1, 2, 3, 4])
    same, (view, copy) = stage(f)(x)
    assert same is x
    assert x.tolist() == [2, 2, 3, 4]
    assert view.storage_id() == x.storage_id() != copy.storage_id()


def test_out_receives_the_result(stage):
    x, out = to_tensor([1, 2]), to_tensor([0.0, 0.0])
    assert stage(lambda x, out: engine.add(x, 2, out=out))(x, out) is out
    assert_same(out, np.float32([3, 4]))
