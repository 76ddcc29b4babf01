"""Operators against NumPy and Python, at every stage."""

import itertools
import math

import numpy as np
import pytest
from tensorsift import engine
from tensorsift.engine import to_tensor

SPECIAL = [0.0, -0.0, 1e-40, 0.1, -0.5, 1.0, -1.0, 2.5, -7.0, 88.5, 1e30, math.inf, -math.inf]
GRID = np.arange(24, dtype=np.int64).reshape(2, 3, 4) * 7 % 11 - 3

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def assert_same(tensor, expected):
    np.testing.assert_array_equal(tensor.numpy(), np.asarray(expected), strict=True)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    "name", ["sqrt", "reciprocal", "exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "round"]
)
def test_float_functions_are_within_one_ulp(name, dtype):
    x = np.array([*SPECIAL, math.nan]).astype(dtype)
    expected = getattr(np, name)(x.astype(np.longdouble)).astype(dtype)
    actual = getattr(engine, name)(to_tensor(x)).numpy()
    np.testing.assert_allclose(actual, expected, rtol=np.finfo(dtype).eps, strict=True)


def test_float_division_is_pythons():
    for a, b in itertools.product(SPECIAL[:-2], SPECIAL[2:]):
        x = to_tensor(a, engine.float64)
        assert repr(((x // b).item(), (x % b).item())) == repr(divmod(a, b))


def test_integers_wrap():
    least = to_tensor(-(2**63))
    assert [(least // -1).item(), (least % -1).item(), abs(least).item()] == [-(2**63), 0, -(2**63)]
    assert (to_tensor(200, engine.uint8) + 300).item() == 244
    assert (to_tensor(3, engine.int8) ** 5).item() == -13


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
