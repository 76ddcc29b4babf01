"""What `to_static` accepts, and when it records again."""

import math
from collections import OrderedDict, namedtuple
from types import SimpleNamespace

import numpy as np
import pytest
from tensorsift import engine
from tensorsift.engine import to_static, to_tensor

Pair = namedtuple("Pair", "a b")


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (lambda x: Pair(x + 1, x), "Pair"),
        (lambda x: OrderedDict(a=x + 1), "OrderedDict"),
        (lambda x: [SimpleNamespace(a=x + 1)], "SimpleNamespace"),
        (lambda x: {"a": x, "b": {1}}, "set"),
        (lambda x: {(x + 1,): 0}, "Tensor as a key"),
    ],
)
def test_a_result_that_is_not_plain_is_refused(function, named):
    with pytest.raises(TypeError, match=f"cannot return .*{named}"):
        to_static(function)(to_tensor(1))


def test_each_call_gets_its_own_containers():
    static = to_static(lambda x: {"a": [x + 1], (1, "b"): (None, range(2), x.dtype)})
    static(to_tensor(1))["a"].clear()
    result = static(to_tensor(2))
    assert (result["a"][0].item(), result[1, "b"]) == (3, (None, range(2), engine.int64))


@pytest.mark.parametrize(
    "change",
    [
        lambda items, table: items.append(items[0] + 1),
        lambda items, table: items.reverse(),
        lambda items, table: items[1].append(items.pop()),
        lambda items, table: table.update(n=2),
        lambda items, table: table.update(m=table.pop("n")),
    ],
)
def test_a_change_to_a_container_argument_is_refused(change):
    with pytest.raises(TypeError, match="changed a list or dict"):
        to_static(change)([to_tensor(1), [], 5], table={"n": 1})


def test_a_cyclic_argument_is_refused():
    cycle = []
    cycle.append(cycle)
    with pytest.raises(ValueError, match="nested too deeply"):
        to_static(len)(cycle)


@pytest.mark.parametrize("kind", [float, np.float32, complex])
def test_floats_are_compared_by_bits(kind):
    static = to_static(lambda x, sign: engine.copysign(x, sign.real))
    signs = [math.nan, -math.nan, 0.0, -0.0, math.nan]
    assert [static(to_tensor(1.0), kind(sign)).item() for sign in signs] == [1, -1, 1, -1, 1]
    assert len(static.programs()) == 4


@pytest.mark.parametrize("executor", ["legacy", "ir"])
def test_a_captured_tensor_may_change_shape(executor):
    weight = to_tensor([[1, 2]])
    static = to_static(lambda x: (x * weight, weight.shape), executor=executor)
    static(to_tensor(1))
    weight.transpose_(0, 1)
    product, shape = static(to_tensor(3))
    assert (product.tolist(), shape, len(static.programs())) == ([[3], [6]], [2, 1], 1)


@pytest.mark.parametrize("kind", [engine.StaticFunction, engine.dtype])
def test_an_object_with_no_value_cannot_be_made(kind):
    with pytest.raises(TypeError):
        kind.__new__(kind)
