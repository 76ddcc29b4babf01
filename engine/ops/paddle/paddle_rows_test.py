"""The operators of engine/ops/README.md, at every stage."""

import math

import numpy as np
import pytest
from tensorsift import engine
from tensorsift.engine import to_tensor

GRID = np.arange(24.0).reshape(2, 3, 4) * 7 % 11 - 3


def lists(results):
    return [result.numpy().tolist() for result in results]


def test_draws_are_those_of_eager_on_every_call(stage):
    def f(x):
        engine.uniform((2,))  # Unused, but it takes a stream.
        return engine.uniform((3,)), engine.uniform((3,)), x.exponential(), engine.random_seed()

    x, staged = to_tensor([0.0, 0.0]), stage(f)
    engine.seed(5)
    expected = [lists(f(x)), lists(f(x))]
    engine.seed(5)
    assert [lists(staged(x)), lists(staged(x))] == expected
    assert expected[0] != expected[1]
    assert expected[0][0] != expected[0][1]


def test_the_first_words_are_the_known_answer():
    engine.seed(0)
    assert engine.randint(0, 2**32, (2,)).numpy().tolist() == [0xE169C58D, 0x9B00DBD8]


def test_distributions():
    count = 20000
    uniform = engine.uniform((count,), 2, 6, seed=3, dtype=engine.float16).numpy().astype(float)
    assert (uniform.min(), uniform.max()) == (2, 6 - 2**-8)
    assert uniform.mean() == pytest.approx(4, abs=0.05)
    counts = np.bincount(engine.randint(0, 4, (count,), seed=3).numpy())
    np.testing.assert_allclose(counts, [count / 4] * 4, rtol=0.05)
    engine.seed(3)
    assert to_tensor(uniform).exponential_(4).numpy().mean() == pytest.approx(0.25, rel=0.05)
    zero, one = to_tensor([0.0]), to_tensor([1.0])
    noise = [engine.dpsgd(zero, zero, one, batch_size=1, sigma=2).item() for _ in range(2000)]
    assert (np.mean(noise), np.std(noise)) == pytest.approx((0, 2), abs=0.15)


def test_attribute_and_tensor_forms_agree(stage):
    def f(x, shape, two, three, repeats):
        shapes = ((2, 3), shape, [two, three])
        drawn = [engine.uniform(each, seed=9, diag_num=2, diag_step=3) for each in shapes]
        return *drawn, x.repeat_interleave(2, 1), x.repeat_interleave(repeats, 1)

    a, b, c, d, e = lists(stage(f)(*map(to_tensor, (GRID, [2, 3], 2, [3], [2, 2, 2]))))
    assert a == b == c
    assert a[0][0] == a[1][1] == 1
    assert d == e == GRID.repeat(2, 1).tolist()


def test_batch_size_like_takes_one_extent(stage):
    f = stage(lambda x: engine.uniform_random_batch_size_like(x, (5, 1), 2, 1, seed=9))
    assert lists([f(to_tensor(GRID))]) == lists([engine.uniform((5, 4), seed=9)])


@pytest.mark.parametrize("order", [0, 1, 2, 3.5, math.inf, -math.inf])
def test_norms(stage, order):
    f = stage(lambda x: (engine.p_norm(x, order, 1), engine.frobenius_norm(x, (0, 2), True)))
    vector, matrix = lists(f(to_tensor(GRID)))
    np.testing.assert_allclose(vector, np.linalg.norm(GRID, order, 1), rtol=1e-15)
    np.testing.assert_allclose(matrix, np.linalg.norm(GRID, None, (0, 2), True), rtol=1e-15)


def test_pixel_unshuffle_orders_channels_alike_in_both_layouts(stage):
    def f(x):
        return x.pixel_unshuffle(2), x.permute((0, 2, 3, 1)).pixel_unshuffle(2, True)

    first, last = stage(f)(to_tensor(np.arange(8).reshape(1, 2, 2, 2)))
    assert (first.shape, last.shape) == ([1, 8, 1, 1], [1, 1, 1, 8])
    assert all(result.numpy().ravel().tolist() == list(range(8)) for result in (first, last))


def test_unique_all(stage):
    f = stage(lambda x: (*engine.unique_all(x), *engine.unique_all(x, 0, engine.int32)))
    x = np.array([[7, 4], [1, 7], [7, 4]])
    flat = [[1, 4, 7], [2, 1, 0], [2, 1, 0, 2, 2, 1], [1, 2, 3]]
    assert lists(f(to_tensor(x))) == [*flat, [[1, 7], [7, 4]], [1, 0], [1, 0, 1], [1, 2]]


def test_sums_skip_empty_tensors_and_add_repeated_rows(stage):
    def f(x, value, rows, empty):
        total = engine.add_n([empty, engine.selected_rows(value, rows, 3).share_data(), x])
        return x.share_data().accumulate_([total]), total

    x = to_tensor([1.0, 2.0, 3.0])
    results = stage(f)(x, to_tensor([10.0, 20.0]), to_tensor([2, 2]), x[:0])
    assert lists([*results, x]) == [[2, 4, 36], [1, 2, 33], [2, 4, 36]]


def test_momentum_updates_unindexed_elements_too(stage):
    def f(x, axis, index, grad, rate):
        half, half_grad = x.cast(engine.float16), grad.cast(engine.float16)
        return (
            *engine.sparse_momentum(x, 0, index, grad, x, rate, 0.5),
            *engine.sparse_momentum_master(half, axis, index, half_grad, x, rate, x, 0.5, True, 1),
        )

    arguments = ([[2.0], [4.0]], [0], [1, 1], [[1.0], [3.0]], [2.0])
    plain, nesterov = [[[0], [-8]], [[1], [6]]], [[[-5], [-22]], [[3], [10]], [[-5], [-22]]]
    assert lists(stage(f)(*map(to_tensor, arguments))) == plain + nesterov


def test_dpsgd_clips_the_gradient(stage):
    f = stage(lambda x, rate: engine.dpsgd(x, x, rate, clip=2.5, sigma=0))
    assert lists([f(to_tensor([3.0, 4.0]), to_tensor([1.0]))]) == [[1.5, 2]]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: engine.uniform((2,), 1, 1), ValueError),
        (lambda x: engine.uniform((2, 2), diag_num=2, diag_step=3), ValueError),
        (lambda x: engine.randint(0, 2**40, (1,), dtype=engine.int32), ValueError),
        (lambda x: engine.randint(0, 2, (1,), dtype=engine.int8), NotImplementedError),
        (lambda x: x.exponential(0), ValueError),
        (lambda x: x.pixel_unshuffle(2), ValueError),
        (lambda x: x.repeat_interleave(to_tensor([1, -1]), 0), ValueError),
        (lambda x: engine.selected_rows(x, to_tensor([0, 2]), 2), IndexError),
        (lambda x: engine.add_n([x, x[0]]), ValueError),
        (lambda x: engine.dpsgd(x, x, x), ValueError),
    ],
)
def test_bad_arguments_are_refused_before_any_draw(call, error):
    engine.seed(4)
    with pytest.raises(error):
        call(to_tensor(GRID))
    assert lists([engine.uniform((2,))]) == lists([engine.uniform((2,), seed=4)])
