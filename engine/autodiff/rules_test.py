"""Every gradient rule against finite differences, and every stage against eager."""

import numpy as np
import pytest
from tensorsift import engine

M = (3, 4)
INDEX = engine.to_tensor([2, 0, 2])
GRID = engine.to_tensor([[2, 0, 1, 2], [2, 1, 1, 0]])
MASK = engine.to_tensor([[True, False, False, True]] * 3)


class Positive(tuple):
    """The shape of an input in (0.1, 0.9). The others are in (-4, 4)."""


P = Positive(M)


def row(name, shapes, *plain, **keywords):
    return name, lambda *tensors: getattr(engine, name)(*tensors, *plain, **keywords), shapes


def rows(names, shapes, *plain):
    return [row(name, shapes, *plain) for name in names.split()]


def written(write):
    def function(x, *others):
        copy = x.clone()
        write(copy, *others)
        return copy

    return function


ANY_REAL = """
neg abs sign square reciprocal cbrt exp exp2 expm1 sin cos tan atan sinh cosh tanh asinh erf erfc
sigmoid sinc deg2rad rad2deg floor ceil round trunc frac nan_to_num relu relu6 hardtanh hardsigmoid
hardswish selu gelu silu mish softplus softsign logsigmoid tanhshrink clone contiguous flatten real
conj diag_embed trace layer_norm"""
UNIT_INTERVAL = "sqrt rsqrt log log2 log10 log1p asin acos atanh logit"
BINARY = """
add sub mul div floor_divide trunc_divide remainder fmod maximum minimum fmax fmin atan2 hypot
copysign logaddexp ldexp"""
REDUCTIONS = "sum nansum mean var std norm logsumexp amax amin"
ALONG_DIM = """
prod max_with_index min_with_index cumsum cumprod cummax cummin logcumsumexp diff softmax
log_softmax normalize sort flip unsqueeze"""
PAIRED = "mse_loss l1_loss smooth_l1_loss binary_cross_entropy_with_logits heaviside"
WITH_ZEROS = engine.to_tensor(np.array([[1.0, 0, 1, 1], [1, 1, 1, 1], [0, 1, 0, 1]]))

CASES = [
    *rows(ANY_REAL, [M]),
    *rows(UNIT_INTERVAL, [P]),
    *rows(BINARY, [(2, 1, 4), (3, 1)]),
    *rows(BINARY, [(), M]),
    *rows(REDUCTIONS, [M]),
    *rows(REDUCTIONS, [(2, 3, 4)], [0, -1]),
    *rows(REDUCTIONS, [M], 1, True),
    *rows(ALONG_DIM, [M], 0),
    *rows(ALONG_DIM, [M], -1),
    *rows(PAIRED, [M, M]),
    *rows("leaky_relu elu celu hardshrink softshrink", [M], 0.7),
    *rows("addcmul addcdiv", [M, M, M], 0.5),
    *(row("p_norm", [M], order, 0) for order in (0, 1, 2.5, -1.5, np.inf, -np.inf)),
    *(row("matmul", pair) for pair in ([(2, 1, 3, 4), (5, 4, 2)], [(3,), (2, 3, 4)], [M, (4,)])),
    *rows("max_pool1d avg_pool1d", [(2, 2, 6)], 3, 2),
    *rows("max_pool2d avg_pool2d", [(1, 2, 4, 5)], 2, 1),
    *rows("tril triu diagonal", [M], 1),
    *(row("pixel_unshuffle", [(1, 2, 4, 2)], 2, last) for last in (False, True)),
    row("pow", [P, (4,)]),
    row("pow", [M], 3),
    row("xlogy", [M, P]),
    row("lerp", [M, M, M]),
    row("threshold", [M], 0.5, 9),
    row("clamp", [M], -1, 2),
    row("clamp", [M], min=1),
    row("clamp", [M], max=1),
    row("cast", [M], engine.float64),
    row("p_norm", [M], 3, asvector=True),
    row("frobenius_norm", [(2, 3, 4)], [0, 2]),
    row("topk", [M], 2, 0),
    row("kthvalue", [M], 2),
    row("sort", [M], descending=True),
    row("reshape", [M], [2, -1]),
    row("transpose", [M], 0, 1),
    row("permute", [(2, 3, 4)], [1, 2, 0]),
    row("movedim", [(2, 3, 4)], 0, 2),
    row("squeeze", [(3, 1)], 1),
    row("expand", [(3, 1)], [2, 3, 4]),
    row("narrow", [M], 1, 1, 2),
    row("select", [M], 0, -1),
    row("unfold", [M], 1, 3, 1),
    row("roll", [M], 1, 1),
    row("tile", [M], [2, 1, 2]),
    row("pad", [M], [1, 2], 5),
    row("repeat_interleave", [M], 2, 1),
    row("repeat_interleave", [M], INDEX, 0),
    row("index_select", [M], 1, INDEX),
    row("gather", [M], 0, GRID),
    row("take", [M], INDEX),
    row("masked_select", [M], MASK),
    row("index_fill", [M], 0, INDEX, 5),
    row("selected_rows", [M], INDEX, 5),
    row("cross_entropy", [M], INDEX),
    row("dot", [(4,), (4,)]),
    row("outer", [(3,), (4,)]),
    row("linear", [(2, 3, 4), (5, 4)]),
    row("linear", [(4,), (5, 4)]),
    row("conv1d", [(2, 2, 6), (3, 2, 3)], 2, 1),
    row("conv2d", [(2, 2, 4, 5), (3, 2, 2, 3)], 1, 2),
    ("prod", lambda x: (x * WITH_ZEROS).prod(1), [M]),
    ("cumprod", lambda x: (x * WITH_ZEROS).cumprod(1), [M]),
    ("acosh", lambda x: engine.acosh(x + 1), [P]),
    ("sub", lambda x: 2 - x, [M]),
    ("pow", lambda x: 2**x, [M]),
    ("getitem", lambda x: x[None, 1:, ::2], [M]),
    ("where", lambda x, y: engine.where(MASK, x, y), [M, (4,)]),
    ("masked_fill", lambda x, y: x.masked_fill(MASK, y), [M, ()]),
    ("cat", lambda x, y: engine.cat([x, y, x], 1), [M, (3, 1)]),
    ("stack", lambda x, y: engine.stack([x, y], 1), [M, M]),
    ("add_n", lambda x, y, z: engine.add_n([x, y, z, x]), [M, M, (0,)]),
    ("accumulate", lambda x, y: x.accumulate([y, x]), [M, M]),
    ("index_copy", lambda x, y: x.index_copy(0, INDEX, y), [M, M]),
    ("index_add", lambda x, y: x.index_add(0, INDEX, y), [M, M]),
    ("scatter", lambda x, y: x.scatter(0, GRID, y), [M, (2, 4)]),
    ("scatter_add", lambda x, y: x.scatter_add(0, GRID, y), [M, (2, 4)]),
    ("exponential", lambda x: x + x.exponential().clamp(max=0), [M]),
    ("imag", lambda x, y: ((x + 1j * y) * (2 + 3j) / (y - 1j)).exp().imag(), [P, P]),
    ("abs", lambda x, y: (x + 1j * y).conj().square().reciprocal().sum(0).abs(), [M, M]),
    ("matmul", lambda x, y: ((x + 2j) @ (1j * y - 1).T).real(), [M, M]),
    ("linear", lambda x, y: (x + 2j).linear(1j * y - 1).imag(), [M, M]),
    ("fill", written(lambda x: x[1].fill_(3)), [M]),
    ("copy", written(lambda x, y: x.T.copy_(y)), [M, (3,)]),
    ("assign", written(lambda x, y: x.assign_(y * x)), [M, M]),
    ("setitem", written(lambda x, y: x.__setitem__(slice(1, None), y)), [M, (4,)]),
    ("overwrite", written(lambda x, y: x.unfold(0, 3, 1).__setitem__(1, y)), [(5,), (3,)]),
    ("overwrite", lambda x, y: x.clone().unfold(0, 3, 1).mul_(y), [(5,), (3,)]),
    ("overwrite", written(lambda x, y: x[:, 1:3].mul_(y).T[0].exp_()), [P, (2,)]),
]


def first_result(function):
    def wrapped(*tensors):
        result = function(*tensors)
        return result[0] if isinstance(result, tuple) else result

    return wrapped


def draw_inputs(shapes):
    random = np.random.default_rng(5)
    ranges = [(0.1, 0.9) if isinstance(shape, Positive) else (-4, 4) for shape in shapes]
    return [random.uniform(*limits, shape) for limits, shape in zip(ranges, shapes, strict=True)]


def weights(shape):
    return np.cos(np.arange(np.prod(shape, dtype=int))).reshape(shape)


def gradients(function, arrays):
    inputs = [engine.to_tensor(array, stop_gradient=False) for array in arrays]
    output = function(*inputs)
    found = engine.grad(output, inputs, engine.to_tensor(weights(output.shape)))
    return [gradient.numpy() for gradient in found]


def finite_differences(function, arrays, step=1e-6):
    def loss():
        output = function(*map(engine.to_tensor, arrays))
        return (output.numpy() * weights(output.shape)).sum()

    found = [np.zeros_like(array) for array in arrays]
    for array, slopes in zip(arrays, found, strict=True):
        for index, value in np.ndenumerate(array.copy()):
            for side in (1, -1):
                array[index] = value + side * step
                slopes[index] += side * loss() / (2 * step)
            array[index] = value
    return found


@pytest.mark.parametrize(("name", "function", "shapes"), CASES, ids=[case[0] for case in CASES])
def test_a_rule_matches_finite_differences_at_every_stage(name, function, shapes):
    function, arrays = first_result(function), draw_inputs(shapes)
    eager = gradients(function, arrays)
    for found, expected in zip(eager, finite_differences(function, arrays), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-6, strict=True)
    for executor in ("legacy", "ir"):
        static = engine.to_static(function, executor=executor)
        for found, expected in zip(gradients(static, arrays), eager, strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-13, strict=True)
    assert f"{name}_grad" in static.programs()[0]


def test_the_table_covers_every_gradient_operator():
    rules = {name.removesuffix("_grad") for name in dir(engine) if name.endswith("_grad")}
    assert rules == {name for name, _, _ in CASES}
