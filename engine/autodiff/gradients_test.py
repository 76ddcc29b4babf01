"""The graph: leaves, writes and programs."""

import numpy as np
import pytest
from tensorsift import engine


def leaf(data, dtype=engine.float64):
    return engine.to_tensor(data, dtype, stop_gradient=False)


def gradients(output, *inputs):
    return [None if found is None else found.tolist() for found in engine.grad(output, inputs)]


def test_backward_adds_up_in_leaves_until_cleared(stage):
    x, unused = leaf([1, 2]), leaf(3)
    square = stage(lambda x, unused: x * x)
    square(x, unused).backward()
    square(x, unused).backward()
    assert (x.grad.tolist(), unused.grad) == ([4, 8], None)
    x.clear_grad()
    assert x.grad is None


def test_one_output_is_differentiated_by_another(stage):
    def f(x):
        h = x * 2
        return h, (h * h).sum(), x + 1

    x = leaf([1, 2])
    h, y, apart = stage(f)(x)
    assert gradients(y, h, x, apart) == [[4, 8], [8, 16], None]
    assert gradients(y + h.sum(), h, x, y) == [[5, 9], [10, 18], 1]
    assert gradients(h, y, h) == [None, [1, 1]]


def test_an_output_is_differentiated_by_an_argument_that_was_written(stage):
    h = leaf([1, 2]).clone()
    assert gradients(stage(lambda h: h.mul_(3).square())(h), h) == [[6, 12]]


def test_an_intermediate_is_differentiated_across_graph_breaks():
    def f(x):
        h = x * 2
        y = (h * h).sum()
        if y > 0:
            y = y + h.sum()
        return gradients(y, h)

    assert engine.symbolic_translate(f)(leaf([1, 2])) == [[5, 9]]


def test_a_gradient_has_the_dtype_of_its_input(stage):
    half, wide = leaf([1, 2], engine.float16), leaf(3)
    found = engine.grad(
        stage(lambda a, b, n: a * b * n)(half, wide, engine.to_tensor(2)), [half, wide]
    )
    assert [repr(gradient) for gradient in found] == [
        "Tensor([6.0, 6.0], float16[2])",
        "Tensor(6.0, float64[])",
    ]


def test_the_parts_of_a_complex_leaf(stage):
    z = leaf([1 + 2j], engine.complex64)
    assert gradients(stage(lambda z: 2 * z.real() + 3 * z.imag())(z), z) == [[2 + 3j]]


def test_flags_follow_the_values(stage):
    def f(x):
        canvas = x.zeros_like()
        before = canvas.stop_gradient
        canvas[0].add_(x[1])
        results = [x + 1, x > 0, x.detach(), x.cast(engine.int32), canvas]
        return results, [before, *(result.stop_gradient for result in results)]

    results, flags = stage(f)(leaf([1, 2]))
    assert flags == [True, False, True, True, True, False]
    assert [result.stop_gradient for result in results] == flags[1:]


def test_a_captured_tensor_is_trained(stage):
    weight = leaf(0.0)
    loss = stage(lambda x: (weight * x - 6).square())
    for _ in range(30):
        loss(engine.to_tensor(2.0)).backward()
        weight.detach().sub_(0.1 * weight.grad)
        weight.clear_grad()
    assert weight.item() == pytest.approx(3)


def test_later_writes_do_not_change_saved_values(stage):
    x, factor = leaf([1, 2]), engine.to_tensor([3.0, 4.0])
    y = stage(lambda x, factor: (x * factor).square())(x, factor)
    factor.fill_(0)
    y.mul_(2)
    assert gradients(y, x) == [[36, 128]]


def test_a_write_to_an_argument_reaches_its_other_views(stage):
    def f(first, middle, scale):
        first.mul_(scale).unsqueeze_(0)
        return middle + 0

    x, scale = leaf([1, 2, 3, 4]), leaf(10)
    whole = x.clone()
    first = whole[:2]
    result = stage(f)(first, whole[1:3], scale)
    assert gradients(result, x, scale) == [[0, 10, 1, 0], 2]
    assert gradients(whole, x, scale) == [[10, 10, 1, 1], 3]
    assert gradients(first, x, scale) == [[10, 10, 0, 0], 3]


def test_a_reshape_that_copied_is_not_written_with_its_source(stage):
    def f(x):
        y = x.clone()
        viewed, copied = y.reshape([4]), y.T.reshape([4])
        y[0] = 0
        return viewed + 10 * copied

    x = leaf([[1, 2], [3, 4]])
    assert gradients(stage(f)(x), x) == [[[10, 10], [11, 11]]]


def test_extents_may_depend_on_data(stage):
    x = leaf([1, -2, 3])
    picked = stage(lambda x: (lambda y: (y * (y > 2)).squeeze(0).sum())(x.masked_select(x > 0)))
    assert gradients(picked(x), x) == [[0, 0, 1]]


def test_gradients_draw_no_random_numbers(stage):
    x = leaf([1, 2])
    engine.seed(3)
    noise, following = (x.detach().exponential().tolist() for _ in range(2))
    engine.seed(3)
    assert gradients(stage(lambda x: x * x.exponential())(x), x) == [noise]
    assert x.exponential().tolist() == following


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.add_(1),
        lambda x: x[0].fill_(1),
        lambda x: x.unsqueeze_(0),
        lambda x: (x * 1j).prod(),
        lambda x: engine.exp_grad(x, x, "x"),
    ],
)
def test_what_is_not_supported_is_refused(stage, function):
    with pytest.raises(NotImplementedError):
        stage(function)(leaf([1, 2])).backward()


def test_a_write_by_a_failed_program_is_refused():
    y = leaf([1, 2]).clone()
    with pytest.raises(IndexError):
        engine.to_static(lambda y, index: y.mul_(2).take(index))(y, engine.to_tensor([5]))
    with pytest.raises(NotImplementedError, match="program that failed"):
        y.backward()


def test_bad_requests_are_explained():
    x, constant = leaf([1, 2]), engine.to_tensor([1.0])
    for error, message, request in [
        (TypeError, "only float and complex", lambda: leaf(1, engine.int32)),
        (TypeError, "must be a bool", lambda: engine.to_tensor(1.0, stop_gradient=0)),
        (ValueError, "output does not require", constant.backward),
        (ValueError, "input does not require", lambda: engine.grad(x, constant)),
        (ValueError, "does not fit", lambda: engine.grad(x, x, constant)),
        (ValueError, "needs a cotangent", lambda: engine.grad([x, x], x, [None])),
        (ValueError, "no tensor argument", lambda: engine.mul_grad(x, 2, x, "y")),
        (RuntimeError, "out_grad is", lambda: engine.mul_grad(x, 2, constant, "x")),
        (RuntimeError, "being recorded", lambda: engine.to_static(lambda x: x.backward())(x)),
        (ValueError, "passes must be", lambda: engine.to_static(abs, passes=-1)),
    ]:
        with pytest.raises(error, match=message):
            request()


def test_a_long_chain_is_differentiated_and_released():
    x = y = leaf(0)
    for _ in range(50_000):
        y = y + 1
    assert gradients(y, x) == [1]
    del y


def test_a_static_function_records_once_for_each_kind_of_call():
    recorded = []
    static = engine.to_static(lambda a, b, n: recorded.append(n) or {"sum": a + b * n})
    x, y = engine.to_tensor([1]), engine.to_tensor([5])
    calls = [(x, y, 2), (y, x, 2), (x, x, 2), (x, y, 2.0), (x[0], y, 2), (y, y, 2)]
    assert [static(*call)["sum"].item() for call in calls] == [11, 7, 3, 11, 11, 15]
    assert len(recorded) == len(static.programs()) == 4


def test_an_argument_that_may_change_is_recorded_anew():
    static = engine.to_static(lambda x, array: x + float(array[0]))
    x, array = engine.to_tensor(0.0), np.zeros(1)
    static(x, array)
    array[0] = 4
    assert static(x, array).item() == 4


def test_a_tensor_that_is_passed_and_captured_stays_captured():
    captured = engine.to_tensor(1)
    static = engine.to_static(lambda x: x - captured)
    assert [static(x).item() for x in (captured, engine.to_tensor(5))] == [0, 4]
