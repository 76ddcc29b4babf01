"""Subscripts, and writes through chains of views, against NumPy's."""

import numpy as np
import pytest

from .client import RaisesError, apply, node


def random_index(random, shape):
    parts = []
    for extent in shape[: random.integers(1, len(shape) + 1)]:
        start, stop = (int(end) for end in random.integers(-extent - 1, extent + 2, 2))
        choices = [slice(start, None), slice(None, stop, 2), slice(start, stop), slice(None)]
        choices += [int(random.integers(-extent, extent))] if extent else []
        parts.append(choices[random.integers(len(choices))])
    parts.insert(random.integers(len(parts) + 1), None)
    return (*parts, ...)


def random_view(random, expression, view):
    """The same step, as a node and as NumPy's view."""
    a, b = (int(axis) for axis in random.integers(-view.ndim, view.ndim, 2))
    index = random_index(random, view.shape)
    steps = [
        (node("item", expression, index), view[index]),
        (apply("transpose", expression, a, b), view.swapaxes(a, b)),
        (apply("movedim", expression, a, b), np.moveaxis(view, a, b)),
        (apply("unsqueeze", expression, a), np.expand_dims(view, a)),
    ]
    return steps[random.integers(len(steps))]


@pytest.mark.parametrize("seed", range(60))
def test_writes_through_views_reach_the_argument(probe, seed):
    random = np.random.default_rng(seed)
    original = np.arange(60).reshape(3, 4, 5)
    x = original.copy()
    expression, view = "x", x
    for _ in range(3):
        expression, view = random_view(random, expression, view)
    index = random_index(random, view.shape)
    addend = random.integers(100, 200, view.shape[-1])
    body = [
        node("assign", "view", expression),
        node("update", "view", addend, name="add"),
        node("assign", node("item", "view", index), -1),
        node("return", "view"),
    ]
    answer = probe.run("numpy", body, x=original)
    view += addend
    view[index] = -1
    for allowed, expected in [(answer["result"], view), (answer["arguments"][0], x)]:
        allowed.assert_allows(expected)
        assert allowed.width() == 0


def test_out_form_writes_to_a_strided_destination(probe):
    x, y = np.zeros((3, 2)), np.array([1.0, -2.0, 3.0])
    column = node("item", "x", (slice(None), 1))
    answer = probe.run("torch", [node("evaluate", apply("neg", y, column, form="out"))], x=x)
    np.negative(y, out=x[:, 1])
    answer["arguments"][0].assert_allows(x)


@pytest.mark.parametrize(
    ("name", "function", "arguments"),
    [
        ("add", np.add, [np.ones(2)]),
        ("matmul", np.matmul, [np.ones((2, 3))]),
        ("reshape", np.reshape, [(4, -1)]),
        ("permute", np.transpose, [(0, 0)]),
        ("cumsum", np.cumsum, [2]),
    ],
)
def test_what_numpy_rejects_must_raise(probe, name, function, arguments):
    x = np.ones((2, 3))
    with pytest.raises(ValueError):
        function(x, *arguments)
    with pytest.raises(RaisesError):
        probe.evaluate("numpy", apply(name, x, *arguments))
