"""Examples of the operators in engine/ops/README.md, written from that page."""

import math
from fractions import Fraction

import numpy as np

from .examples import EMPTY, FLOAT16, INT32, INTEGERS, MATRIX, Example, X, Y, floats, written

ROW_EXAMPLES = []
FLOAT32, FLOAT64, INT64 = map(np.dtype, ("float32", "float64", "int64"))
# The global generator's seed in the first call of a case.
FIRST_SEED = 1


def example(name, meaning, *calls, form="function"):
    ROW_EXAMPLES.extend(Example(name, meaning, call, "engine", form) for call in calls)


def words(seed, count, stream=0):
    mask, found = 2**32 - 1, []
    for block in range((count + 1) // 2):
        c = [block, 0, stream, 0]
        k = [(seed or FIRST_SEED) & mask, seed >> 32 & mask]
        for _ in range(10):
            p, q = 0xD2511F53 * c[0], 0xCD9E8D57 * c[2]
            c = [q >> 32 ^ c[1] ^ k[0], q & mask, p >> 32 ^ c[3] ^ k[1], p & mask]
            k = [k[0] + 0x9E3779B9 & mask, k[1] + 0xBB67AE85 & mask]
        found += [c[0] + (c[1] << 32), c[2] + (c[3] << 32)]
    return found[:count]


def fractions(seed, count, dtype=FLOAT64):
    bits = np.finfo(dtype).nmant + 1
    return np.array([(word >> 64 - bits) / 2**bits for word in words(seed, count)])


def uniform(shape, low, high, seed, diag_num, diag_step, diag_val, dtype):
    low, high = float(dtype.type(low)), float(dtype.type(high))
    drawn = fractions(seed, math.prod(shape), dtype)
    fused = [float(Fraction(u) * Fraction(high - low) + Fraction(low)) for u in drawn]
    values = np.array(fused).astype(dtype)
    values[values >= high] = low
    values[np.arange(diag_num) * (diag_step + 1)] = diag_val
    return values.reshape(shape)


def randint(low, high, shape, seed, dtype, stream=0):
    shape = tuple(np.ravel(shape))
    drawn = words(seed, math.prod(shape), stream)
    return np.array([low + (word * (high - low) >> 64) for word in drawn], dtype).reshape(shape)


example(
    "uniform",
    uniform,
    ((3, 3), -1.0, 1.0, 0, 0, 0, 1.0, FLOAT64),
    ((3, 3), 0.1, 7, -7, 3, 3, 9.0, FLOAT32),
    (np.array([40]), 100.0, 100.1, 2**32 + 5, 0, 0, 1.0, FLOAT16),
)
example(
    "uniform_random_batch_size_like",
    lambda x, _, source, __, *rest: uniform((2, x.shape[source]), *rest),
    (X, (2, 1), 2, 1, 0.0, 1.0, 42, 0, 0, 1.0, FLOAT32),
)
example(
    "randint",
    randint,
    (-5, 5, (2, 3), 0, INT32),
    (-(2**63), 2**63 - 1, [np.array([5]), np.array([1])], 42, INT64),
)
example(
    "exponential",
    lambda x, lam: -np.log1p(-fractions(0, x.size)).reshape(x.shape) / lam,
    (X, 2.0),
)
example(
    "random_seed",
    lambda seed, deterministic, _: (
        np.array([seed], INT32) if seed and not deterministic else randint(1, 2**31, (1,), 0, INT32)
    ),
    (0, False, False),
    (42, False, True),
    (42, True, False),
)


def dpsgd(x, grad, rate, clip, batch_size, sigma, seed):
    u, v = fractions(seed, 2)
    noise = sigma * math.sqrt(-2 * math.log1p(-u)) * math.cos(2 * math.pi * v)
    return x - rate * (grad / max(1, np.linalg.norm(grad) / clip) + noise / batch_size)


def momentum(x, axis, index, grad, velocity, rate, mu, nesterov, decay, rescale):
    dense = written(decay * x, (slice(None),) * axis + (index,), rescale * grad, np.add)
    velocity = mu * velocity + dense
    return [x - rate * (dense + mu * velocity if nesterov else velocity), velocity]


def momentum_with_master(_, axis, index, grad, velocity, rate, master, *attributes):
    x, velocity = momentum(master, axis, index, grad, velocity, rate, *attributes)
    return [x, velocity, x]


RATE, TWICE = np.array([0.5]), np.array([2, 0, 2])
BY_ROW = (MATRIX, 0, TWICE, floats(3, 4), floats(3, 4), RATE)
BY_COLUMN = (MATRIX, 1, TWICE, floats(3, 3), floats(3, 4), RATE)
example("dpsgd", dpsgd, (X, Y, RATE, 2.0, 16.0, 3.0, 0), (X, Y, RATE, 99.0, 1.0, 1.0, 42))
example(
    "sparse_momentum",
    momentum,
    (*BY_ROW, 0.9, False, 0.0, 1.0),
    (*BY_COLUMN, 0.9, True, 0.25, 2.0),
)
example("sparse_momentum_master", momentum_with_master, (*BY_ROW, Y[0], 0.9, True, 0.25, 2.0))


def p_norm(x, order, axis, _, keepdim, asvector):
    if asvector:
        return np.linalg.norm(x.ravel(), order).reshape((1,) * x.ndim * keepdim)
    return np.linalg.norm(x, order, axis, keepdim)


example(
    "p_norm",
    p_norm,
    *((X, order, 1, 1e-12, False, False) for order in (0, 1, 2, 3.5, -1, np.inf, -np.inf)),
    (X, 2, -1, 1e-12, True, True),
)
example(
    "frobenius_norm",
    lambda x, dim, keep, every: np.sqrt((x * x).sum(None if every else dim, keepdims=keep)),
    (X, (0, 2), True, False),
    (X, (1,), False, True),
)


def pixel_unshuffle(x, r, channels_last):
    if channels_last:
        return pixel_unshuffle(x.transpose(0, 3, 1, 2), r, False).transpose(0, 2, 3, 1)
    n, c, h, w = x.shape
    blocks = x.reshape(n, c, h // r, r, w // r, r).transpose(0, 1, 3, 5, 2, 4)
    return blocks.reshape(n, c * r * r, h // r, w // r)


def unique_all(x, axis, dtype):
    values, *indices = np.unique(x, True, True, True, axis)
    return [values, *(index.ravel().astype(dtype) for index in indices)]


example(
    "pixel_unshuffle",
    pixel_unshuffle,
    (floats(1, 2, 4, 6), 2, False),
    (floats(2, 3, 6, 2), 3, True),
)
example("repeat_interleave", np.repeat, (X, np.array([2, 0, 1], INT32), 1))
example("unique_all", unique_all, (INTEGERS % 5, None, INT64), (INTEGERS % 2 * (X > 3), 2, INT32))
example(
    "selected_rows",
    lambda value, rows, height: written(np.zeros((height, 4)), rows, value, np.add),
    (MATRIX, TWICE, 4),
)
example("add_n", lambda parts: sum(x for x in parts if x.size), ([EMPTY, X, Y],), ([INTEGERS],))
example("accumulate", lambda x, parts: x + sum(parts), (X, [Y, Y]), form="inplace")
example("share_data", np.copy, (X,))
