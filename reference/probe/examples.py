"""Calls of the operators that are no NumPy ufunc, each with its meaning written in NumPy."""

import math
from typing import Callable, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


class Example(NamedTuple):
    name: str
    meaning: Callable
    arguments: tuple
    dialect: str
    form: str


EXAMPLES = []


def example(name, meaning, *calls, dialect="torch", form="function"):
    EXAMPLES.extend(Example(name, meaning, call, dialect, form) for call in calls)


_random = np.random.default_rng(7)


def floats(*shape):
    return np.asarray(_random.uniform(-4, 4, shape))


X, Y, Z = floats(2, 3, 4), floats(2, 3, 4), floats(2, 3, 4)
MATRIX, VECTOR, SCALAR, EMPTY = floats(3, 4), floats(4), floats(), floats(2, 0, 4)
INTEGERS = _random.permutation(24).reshape(2, 3, 4) - 9
MASK = X > 0
HOLES = np.array([[1.0, np.nan, -np.inf], [np.inf, -2.0, 0.0]])
PICKS = np.array([2, 0])
GRID = np.argsort(Y, 1)[:, :2]
FLOAT16, INT32 = np.dtype("float16"), np.dtype("int32")

erf = np.vectorize(math.erf, otypes=[float])
erfc = np.vectorize(math.erfc, otypes=[float])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softplus(x):
    return np.logaddexp(x, 0)


def elu(x, alpha):
    return np.where(x > 0, x, alpha * np.expm1(x))


def log_softmax(x, dim):
    return x - np.log(np.exp(x).sum(dim, keepdims=True))


for _name, _meaning in {
    "frac": lambda x: np.modf(x)[0],
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "erf": erf,
    "erfc": erfc,
    "sigmoid": sigmoid,
    "logit": lambda x: np.log(x / (1 - x)),
    "sinc": np.sinc,
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6),
    "hardtanh": lambda x: np.clip(x, -1, 1),
    "hardsigmoid": lambda x: np.clip(x / 6 + 0.5, 0, 1),
    "hardswish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "selu": lambda x: 1.0507009873554805 * elu(x, 1.6732632423543772),
    "gelu": lambda x: x * erfc(-x / math.sqrt(2)) / 2,
    "silu": lambda x: x * sigmoid(x),
    "mish": lambda x: x * np.tanh(softplus(x)),
    "softplus": softplus,
    "softsign": lambda x: x / (1 + abs(x)),
    "logsigmoid": lambda x: -softplus(-x),
    "tanhshrink": lambda x: x - np.tanh(x),
    "clone": np.copy,
    "detach": np.copy,
    "flatten": np.ravel,
}.items():
    example(_name, _meaning, (X * 2,), (X / 4,), (SCALAR,), (EMPTY,))

for _name in ("real", "imag", "conj"):
    example(_name, getattr(np, _name), (X + 1j * Y,))
example("isposinf", np.isposinf, (HOLES,))
example("isneginf", np.isneginf, (HOLES,))
example("leaky_relu", lambda x, slope: np.where(x > 0, x, slope * x), (X, 0.2))
example("elu", elu, (X, 1.5))
example("celu", lambda x, alpha: alpha * elu(x / alpha, 1), (X, 1.5))
example("hardshrink", lambda x, width: np.where(abs(x) > width, x, 0), (X, 1.5))
example("softshrink", lambda x, width: x - np.clip(x, -width, width), (X, 1.5))
example("threshold", lambda x, edge, value: np.where(x > edge, x, value), (X, 1.0, -7.0))
example("xlogy", lambda x, y: np.where(x == 0, 0, x * np.log(y)), (X * MASK, abs(Y) * MASK))
example("xlogy", lambda x, y: x * np.log(y), (X, abs(Y)))
example("ldexp", lambda x, y: x * 2**y, (X, Y))
example("heaviside", np.heaviside, (np.round(X), Y))
example("lerp", lambda x, y, weight: x + weight * (y - x), (X, Y, Z))
example("addcmul", lambda x, y, z, value: x + value * y * z, (X, Y, Z, 0.5))
example("addcdiv", lambda x, y, z, value: x + value * y / z, (X, Y, Z, 0.5))
example("trunc_divide", lambda x, y: np.trunc(x / y).astype(x.dtype), (X, Y), (INTEGERS, -4))
example("where", np.where, (MASK, X, VECTOR), (MASK, INTEGERS, 1.5), dialect="numpy")
example("masked_fill", lambda x, mask, v: np.where(mask, v, x), (X, MASK, 2.0), form="method")
example("clamp", np.clip, (X, -1, 2.0), (X, None, 0.5), (X, 2, 1), (INTEGERS, 0, None))


def reducing(function, **options):
    return lambda x, dim, keepdim: function(x, axis=dim, keepdims=keepdim, **options)


ONE_AXIS = [(X, 1, False), (X, -1, True), (X, None, False), (X, None, True)]
AXES = [*ONE_AXIS, (X, (0, 2), False)]
FEW = [(EMPTY, 1, False), (EMPTY, 0, True), (SCALAR, None, False)]
SMALL = (INTEGERS.astype("int8"), 2, False)
for _name, _calls in {
    "sum": [*AXES, *FEW, SMALL, (MASK, 0, False), (X + 1j * Y, 1, False)],
    "prod": [
        (X / 2, None, False),
        (X, 1, True),
        *FEW,
        SMALL,
        (HOLES, 0, False),
        (np.array([2, np.inf, -3]), 0, False),
    ],
    "mean": [*AXES, *FEW, (X + 1j * Y, 1, False)],
    "amax": [*AXES, SMALL, (HOLES, 1, False)],
    "amin": [*AXES, SMALL, (HOLES, 1, False)],
    "argmax": [*ONE_AXIS, SMALL, (HOLES, 1, False)],
    "argmin": [*ONE_AXIS, SMALL, (HOLES, 1, False)],
    "any": [(MASK, 0, False), (HOLES, 0, False), *FEW],
    "all": [(MASK, 0, False), (HOLES, 1, False), *FEW],
}.items():
    example(_name, reducing(getattr(np, _name)), *_calls, dialect="numpy")
example("var", reducing(np.var, ddof=1), *AXES, dialect="numpy")
example("std", reducing(np.std, ddof=1), *AXES, dialect="numpy")
example("nansum", reducing(np.nansum), *AXES, (HOLES, 0, False))
example("norm", reducing(np.linalg.norm), *AXES, *FEW)
example("count_nonzero", reducing(np.count_nonzero), (X * MASK, 1, False), (HOLES, 1, False))
example("logsumexp", reducing(np.logaddexp.reduce), *AXES, (HOLES, 0, False))
for _name in ("max", "min"):
    example(
        f"{_name}_with_index",
        lambda *call, name=_name: [reducing(getattr(np, f))(*call) for f in (name, "arg" + name)],
        *ONE_AXIS[:2],
        (HOLES, 1, False),
    )

LANES = [(X, 0), (X, -1), (EMPTY, 2)]
example("cumsum", np.cumsum, *LANES, (MASK, 1), (HOLES, 1), dialect="numpy")
example("cumprod", np.cumprod, *LANES, (INTEGERS, 1), dialect="numpy")
example("cummax", np.maximum.accumulate, *LANES, (HOLES, 1))
example("cummin", np.minimum.accumulate, *LANES, (HOLES, 1))
example("logcumsumexp", np.logaddexp.accumulate, *LANES)
example("diff", lambda x, dim: np.diff(x, axis=dim), *LANES, dialect="numpy")


def order(x, dim, descending):
    ascending = np.argsort(x, dim)
    return np.flip(ascending, dim) if descending else ascending


def top_k(x, k, dim, largest):
    positions = order(x, dim, largest).take(range(k), dim)
    return [np.take_along_axis(x, positions, dim), positions]


ORDERINGS = [(X, 1, False), (INTEGERS, -1, True), (HOLES, 1, True), (EMPTY, 1, False)]
example("argsort", order, *ORDERINGS)
TIES = np.float32([[2, 0, 2, -0.0, 1, 2]])
example(
    "stable_argsort",
    lambda x, dim, down: np.argsort(-x if down else x, dim, kind="stable"),
    (TIES, 1, False),
    (TIES, 1, True),
)
example("sort", lambda x, dim, down: np.take_along_axis(x, order(x, dim, down), dim), *ORDERINGS)
example("topk", top_k, (X, 2, 1, True), (X, 3, -1, False), (HOLES, 1, 1, True))
example("kthvalue", lambda x, k, dim: np.sort(x, dim).take(k - 1, dim), (X, 2, 1))
example("isin", np.isin, (INTEGERS, PICKS), (HOLES, HOLES), dialect="numpy")
example("unique", lambda x, _: list(np.unique(x, return_inverse=True)), (INTEGERS % 5, True))

example("reshape", np.reshape, (X, (4, -1)), (SCALAR, (1, 1)), (EMPTY, (0, 5)), dialect="numpy")
example("transpose", np.swapaxes, (X, 0, -1), (EMPTY, 0, 1), dialect="numpy")
example("permute", np.transpose, (X, (2, 0, 1)), (SCALAR, ()), dialect="numpy")
example("movedim", np.moveaxis, (X, 0, -1), (X, 2, 0), dialect="numpy")
example("squeeze", np.squeeze, (X[:, :1], 1), dialect="numpy")
example("unsqueeze", np.expand_dims, (X, -1), (X, 1), (SCALAR, 0), dialect="numpy")
example("expand", np.broadcast_to, (X[:, :1], (2, 2, 3, 4)), (SCALAR, (0, 2)))
example("narrow", lambda x, d, at, n: x.take(np.arange(at, at + n), d), (X, 2, 1, 2), (X, 1, 3, 0))
example("select", lambda x, dim, index: x.take(index, dim), (X, 1, -1), (VECTOR, 0, 2))
example("diagonal", np.diagonal, (X, 0), (MATRIX, 2), (MATRIX, -1), (MATRIX, 9))
example(
    "unfold",
    lambda x, _, n, step: sliding_window_view(x, n, 1)[:, ::step],
    (X, 1, 2, 1),
    form="method",
)
example(
    "unfold",
    lambda x, _, n, step: sliding_window_view(x, n)[::step],
    (VECTOR, 0, 2, 2),
    form="method",
)

example("contiguous", np.copy, (X,), form="method")
example("flip", np.flip, (X, (0, 2)), (EMPTY, (1,)))
example("roll", np.roll, (X, -5, 2), (X, 1, 1), (EMPTY, 1, 1), dialect="numpy")
example("tile", np.tile, (MATRIX, (2, 1, 2)), (SCALAR, (3,)), (VECTOR, (0,)), dialect="numpy")
example("repeat_interleave", np.repeat, (X, 2, 1), dialect="numpy")
example("tril", np.tril, (X, 0), (X, -1), dialect="numpy")
example("triu", np.triu, (X, 0), (MASK, 2), dialect="numpy")
example("pad", lambda x, w, v: np.pad(x, [(0, 0), w], constant_values=v), (MATRIX, (1, 2), 7.0))
example("diag_embed", lambda x: np.stack([np.diag(row) for row in x]), (MATRIX,))
example("cat", np.concatenate, ([X, EMPTY, Y[:, :1]], 1), ([MASK, X], -1), dialect="numpy")
example("stack", np.stack, ([X, INTEGERS], -1), ([SCALAR, SCALAR], 0), dialect="numpy")


def written(x, places, source, combine=None):
    result = x.copy()
    if combine:
        combine.at(result, places, source)
    else:
        result[places] = source
    return result


def slices(dim, index):
    return (slice(None),) * dim + (index,)


def elements(dim, index):
    places = list(np.indices(index.shape))
    places[dim] = index
    return tuple(places)


example("index_select", lambda x, d, i: x.take(i, d), (X, 1, PICKS), dialect="numpy")
example("gather", lambda x, d, i: np.take_along_axis(x, i, d), (X, 1, GRID), dialect="numpy")
example("take", np.take, (X, GRID * 7))
example("masked_select", lambda x, mask: x[mask], (X, MASK), (X, X > 9))
example("nonzero", np.argwhere, (X * MASK,), (HOLES,), (EMPTY,))
for _name, _places, _combine, _index, _source in [
    ("index_fill", slices, None, PICKS, 7.0),
    ("index_copy", slices, None, PICKS, Y[:, :2]),
    ("index_add", slices, np.add, np.array([2, 0, 2]), Y),
    ("scatter", elements, None, GRID, Y[:, :2]),
    ("scatter_add", elements, np.add, GRID // 2, Y[:, :2]),
]:
    example(
        _name,
        lambda x, d, i, source, at=_places, how=_combine: written(x, at(d, i), source, how),
        (X, 1, _index, _source),
        form="method",
    )

example("cast", np.ndarray.astype, (X, INT32), (X, FLOAT16), form="method")
example("full_like", np.full_like, (X, 2), (INTEGERS, -3))
example("full", np.full, ((2, 3), 0.1, FLOAT16), ((), 4, INT32))
example("arange", lambda size, dtype: np.arange(size, dtype=dtype), (5, INT32), (0, FLOAT16))
example("eye", lambda size, dtype: np.eye(size, dtype=dtype), (3, INT32))
example("fill", np.full_like, (X, 2.5), form="inplace")
example("copy", lambda x, y: written(x, ..., y), (INTEGERS, VECTOR), form="inplace")

example(
    "matmul",
    np.matmul,
    (X, MATRIX.T),
    (X, VECTOR),
    (VECTOR, MATRIX.T),
    (VECTOR, VECTOR),
    (X[:, None], floats(3, 4, 2)),
    (EMPTY.swapaxes(1, 2), EMPTY),
    (INTEGERS.astype("int8") * 9, INTEGERS[0].T.astype("int8")),
    (X + 1j * Y, MATRIX.T * (1 - 2j)),
    dialect="numpy",
)
example("dot", np.dot, (VECTOR, X[0, 0]))
example("outer", np.outer, (VECTOR, X[0, 0, :3]), dialect="numpy")
example("linear", lambda x, weight: x @ weight.T, (X, MATRIX))
example("trace", np.trace, (MATRIX,), (INTEGERS[0].astype("int8"),))


def windows(x, shape, stride, padding=0):
    """As (batch, channel, *place, *offset)."""
    padded = np.pad(x, [(0, 0)] * 2 + [(padding, padding)] * len(shape))
    every = sliding_window_view(padded, shape, range(2, x.ndim))
    return every[(slice(None),) * 2 + (slice(None, None, stride),) * len(shape)]


def convolution(subscripts):
    return lambda x, w, *steps: np.einsum(subscripts, windows(x, w.shape[2:], *steps), w)


def pooling(pool, rank):
    return lambda x, size, stride: pool(windows(x, (size,) * rank, stride), tuple(range(-rank, 0)))


IMAGES = floats(2, 2, 5, 4)
example("conv1d", convolution("ncxi,oci->nox"), (X, floats(2, 3, 2), 1, 0), (X, Y, 2, 3))
example("conv2d", convolution("ncxyij,ocij->noxy"), (IMAGES, floats(3, 2, 2, 3), 2, 1))
example("max_pool1d", pooling(np.max, 1), (X, 2, 1))
example("avg_pool1d", pooling(np.mean, 1), (X, 3, 2))
example("max_pool2d", pooling(np.max, 2), (IMAGES, 2, 2))
example("avg_pool2d", pooling(np.mean, 2), (IMAGES, 3, 1))
example("softmax", lambda x, dim: np.exp(x) / np.exp(x).sum(dim, keepdims=True), *LANES)
example("log_softmax", log_softmax, *LANES)
example("normalize", lambda x, dim: x / np.linalg.norm(x, axis=dim, keepdims=True), *LANES)
example(
    "layer_norm",
    lambda x: (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5),
    (X,),
)
example("mse_loss", lambda x, y: np.mean((x - y) ** 2), (X, Y))
example("l1_loss", lambda x, y: np.mean(abs(x - y)), (X, Y))
example(
    "smooth_l1_loss",
    lambda x, y: np.mean(np.where(abs(x - y) < 1, (x - y) ** 2 / 2, abs(x - y) - 0.5)),
    (X, Y),
)
example(
    "binary_cross_entropy_with_logits",
    lambda x, y: -np.mean(y * np.log(sigmoid(x)) + (1 - y) * np.log(sigmoid(-x))),
    (X, sigmoid(Y)),
)
example(
    "cross_entropy",
    lambda x, labels: -np.mean(log_softmax(x, 1)[range(len(x)), labels]),
    (MATRIX, np.array([3, 0, 1])),
)
