"""What the examples of engine/ops/README.md omit: the global generator, and special gradients."""

import numpy as np
import pytest

from .client import Tensor, UnmodelledError, apply, node
from .row_examples import INT64, randint


def gradient(probe, result, x, dialect="engine"):
    leaf = Tensor(np.array(x), np.array(x).dtype.name, requires_grad=True)
    return probe.run(dialect, [node("return", result)], x=leaf)["gradients"][0]


def test_only_seed_zero_takes_the_next_stream(probe):
    draws = probe.evaluate("engine", [apply("randint", 0, 999, (5,), s, INT64) for s in (0, 7, 0)])
    for allowed, seed, stream in zip(draws, (0, 7, 0), (0, 0, 1)):
        allowed.assert_allows(randint(0, 999, (5,), seed, INT64, stream))
        assert allowed.width() == 0


def test_another_generator_is_held_to_its_range(probe):
    bounds = probe.evaluate("paddle2", apply("randint", -2, 5, (1,), 7, INT64)).parts["real"]
    assert (bounds.low, bounds.high) == (-2, 4)


def test_every_tied_extreme_gets_the_whole_gradient(probe):
    found = gradient(probe, apply("p_norm", "x", np.inf, 0, 1e-12, False, False), [3.0, -3.0, 1.0])
    found.assert_allows([0.25, -0.25, 0])
    assert found.width() < 1e-13


def test_epsilon_damps_the_gradient_of_a_norm(probe):
    found = gradient(probe, apply("p_norm", "x", 2, 0, 3.0, False, False), [3.0, -4.0])
    found.assert_allows([3 / 32, -4 / 32])
    assert found.width() < 1e-13


def test_each_summand_gets_the_gradient_and_shared_data_none(probe):
    found = gradient(probe, apply("add_n", ["x", apply("share_data", "x"), "x"]), [5.0])
    found.assert_allows([0.5])
    assert found.width() < 1e-13


@pytest.mark.parametrize(("part", "expected"), [("real", 0.25 + 0j), ("imag", 0.25j)])
def test_a_part_has_a_complex_gradient_where_that_is_promised(probe, part, expected):
    found = gradient(probe, apply(part, "x"), [1 + 2j])
    found.assert_allows([expected])
    assert found.width() < 1e-13
    with pytest.raises(UnmodelledError):
        gradient(probe, apply(part, "x"), [1 + 2j], "jax")


def test_a_tensor_attribute_needs_the_dialects_promise(probe):
    with pytest.raises(UnmodelledError):
        probe.evaluate("jax", apply("repeat_interleave", np.ones(2), np.array([1, 2]), 0))
