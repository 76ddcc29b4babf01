"""The Python surface: conversion, attributes, NumPy scalars, coverage and planted faults."""

import operator
import os
import subprocess
import sys

import numpy as np
import pytest
from tensorsift import engine
from tensorsift.engine import to_tensor

NUMPY_SCALARS = [np.dtype(code).type for code in "?bhilqBHILQefdgFDG"]


@pytest.mark.parametrize(
    ("data", "dtype", "shape"),
    [
        (True, "bool", []),
        ([[1], [True]], "int64", [2, 1]),
        ((1, 2.5), "float32", [2]),
        ([1j], "complex64", [1]),
        ([[], []], "float32", [2, 0]),
        (np.arange(6, dtype=">i2").reshape(2, 3).T, "int16", [3, 2]),
    ],
)
def test_to_tensor(data, dtype, shape):
    tensor = to_tensor(data)
    assert (tensor.dtype, tensor.shape) == (getattr(engine, dtype), shape)
    assert str(tensor.dtype).endswith(dtype)
    assert tensor.tolist() == np.asarray(data).tolist()


def test_to_tensor_converts_directly():
    assert to_tensor(0.1, engine.float64).item() == 0.1
    assert to_tensor([2**62 + 1, 0.0], engine.int64).tolist() == [2**62 + 1, 0]
    assert to_tensor(1.5, engine.bfloat16).numpy().dtype == np.float32


def test_dump_gives_the_elements_in_c_order():
    assert to_tensor([[1, 2], [3, 4]], engine.int8).T.dump() == ("int8", (2, 2), b"\1\3\2\4")
    assert to_tensor([9.0, 1.5], engine.bfloat16)[1].dump() == ("bfloat16", (), b"\xc0\x3f")
    assert to_tensor([]).dump() == ("float32", (0,), b"")


@pytest.mark.parametrize(
    ("data", "error"),
    [([[1], [1, 2]], ValueError), ("1", TypeError), (np.uint16([1]), TypeError)],
)
def test_to_tensor_rejects(data, error):
    with pytest.raises(error):
        to_tensor(data)


def test_attributes(stage):
    def f(x):
        return x.size, x.shape, x.ndim, x.dim(), len(x), x.T.shape, x.stop_gradient, x.numel()

    *plain, numel = stage(f)(to_tensor([[1, 2, 3]]))
    assert plain == [3, [1, 3], 2, 2, 1, [3, 1], True]
    assert (numel.item(), numel.shape, numel.dtype) == (3, [], engine.int64)


def test_size_is_a_property_and_plus_equals_rebinds(stage):
    def f(x):
        x += 1
        return x + x.size

    x = to_tensor(0)
    assert (stage(f)(x).item(), x.item()) == (2, 0)
    with pytest.raises(TypeError):
        stage(lambda x: x.size())(x)


@pytest.mark.parametrize("scalar_type", NUMPY_SCALARS)
@pytest.mark.parametrize("op", [operator.add, operator.truediv, operator.eq])
def test_numpy_scalars_act_as_python_scalars(stage, op, scalar_type):
    kind = np.dtype(scalar_type).kind
    plain = {"b": True, "i": 3, "u": 3, "f": 1.5, "c": 1 + 2j}[kind]
    x = to_tensor([1, 3], engine.int32)
    both_sides = stage(lambda x, s: (op(x, s), op(s, x)))
    assert repr(both_sides(x, scalar_type(plain))) == repr((op(x, plain), op(plain, x)))


@pytest.mark.parametrize("op", [operator.add, operator.eq])
def test_ndarrays_do_not_mix_with_tensors(op):
    for operands in [(np.ones(1), to_tensor([1.0])), (to_tensor([1.0]), np.ones(1))]:
        with pytest.raises(TypeError):
            op(*operands)


def test_a_method_can_be_decorated(stage):
    class Layer:
        def __init__(self, scale):
            self.scale = scale

        @stage
        def forward(self, x):
            return x * self.scale

    x = to_tensor(3)
    assert [Layer(2).forward(x).item(), Layer.forward(Layer(5), x).item()] == [6, 15]


def test_to_static_refuses_to_branch_on_data():
    with pytest.raises(RuntimeError, match="recorded"):
        engine.to_static(lambda x: x if x > 0 else -x)(to_tensor(1))


def test_coverage_tells_operators_apart_and_is_cleared():
    def counters(action):
        engine.take_coverage()
        action()
        words = np.frombuffer(engine.take_coverage(), "<u4")
        assert np.all(words & 0xFF)
        return set(words >> 8)

    x = to_tensor([1.0])
    assert counters(x.sin) - counters(x.cos)
    assert len(counters(lambda: None)) < len(counters(x.sin))


def evaluate(expression, fault):
    """The type of the expression's value or exception, in a process with `fault` switched on."""
    script = f"""
try:
    import numpy as np
    from tensorsift.engine import symbolic_translate, to_tensor
    x = to_tensor([1.0])
    result = {expression}
except Exception as error:
    result = error
print(type(result).__name__)
"""
    environment = {**os.environ, "TENSORSIFT_FAULT": fault}
    return subprocess.check_output(
        [sys.executable, "-c", script], env=environment, text=True
    ).strip()


@pytest.mark.parametrize(
    ("fault", "expression", "healthy", "faulty"),
    [
        ("size-as-method", "symbolic_translate(lambda x: x + x.size)(x)", "Tensor", "TypeError"),
        ("size-as-method", "symbolic_translate(lambda x: x.size())(x)", "TypeError", "int"),
        ("numpy-scalar-left", "np.float64(1) + x", "Tensor", "ndarray"),
        ("numpy-scalar-right", "x + np.int64(1)", "Tensor", "RuntimeError"),
        ("no-such-fault", "x", "Tensor", "ImportError"),
    ],
)
def test_planted_faults(fault, expression, healthy, faulty):
    assert (evaluate(expression, ""), evaluate(expression, fault)) == (healthy, faulty)
