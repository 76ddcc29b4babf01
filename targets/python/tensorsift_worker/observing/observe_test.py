import collections
import random
import types

import numpy as np
import pytest

from .observe import observe


class Stack(list):
    pass


def seen(**values):
    return observe(values, lambda value: False)


def half_used(items):
    iterator = iter(items)
    next(iterator)
    return iterator


def holding(value):
    return lambda: value


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (1, True),
        (0.0, -0.0),
        ([1], (1,)),
        ([1], Stack([1])),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
        ({1: 0}, {"1": 0}),
        ({"a": 1}, collections.OrderedDict(a=1)),
        (collections.deque([1]), collections.deque([1], 2)),
        (collections.defaultdict(int), collections.defaultdict(list)),
        (iter([1, 2]), half_used([1, 2])),
        (KeyError("a"), KeyError("b")),
        ([[]] * 2, [[], []]),
        (random.Random(1), random.Random(2)),
        (holding(1), holding(2)),
        (types.SimpleNamespace(a=1), types.SimpleNamespace(a=2)),
    ],
)
def test_what_python_tells_apart_is_told_apart(one, other):
    assert seen(value=one) != seen(value=other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({8, 0}, {0, 8}),
        (object(), object()),
        ((a for a in [1, 2]), iter((1, 2))),
        (np.float32(2), np.array(2, "float32")),
    ],
)
def test_what_nobody_promises_is_left_out(one, other):
    assert seen(value=one) == seen(value=other)


def test_a_result_that_is_an_argument_says_so():
    items = [1]
    assert seen(result=items, argument=items)["argument"]["text"] == "<as in result>"


def test_tensors_are_left_to_the_judge():
    tensor = object()
    observed = observe({"value": iter([{"a": tensor}])}, lambda value: value is tensor)["value"]
    assert (observed["text"], observed["tensors"]) == ("iterator({'a': tensor})", [tensor])
