"""What tensorsift adds to Triton's interpreter, on kernels that inductor did not write."""

import os
import re
import sys
from pathlib import Path

import mpmath
import numpy as np
import pytest
import torch

os.environ["TRITON_INTERPRET"] = "1"
sys.path.insert(0, str(Path(__file__).parents[2] / "targets" / "python"))

import triton
import triton.language as tl
from tensorsift_worker.adapters import torch_triton
from torch._inductor.runtime import triton_helpers
from triton.runtime import interpreter
from triton.runtime.errors import InterpreterError

torch_triton.interpret_triton()
libdevice = triton_helpers.libdevice

EXACT = {
    **{name: getattr(mpmath, name) for name in ("acos", "asin", "asinh", "atan", "atanh", "cos")},
    **{name: getattr(mpmath, name) for name in ("cosh", "erf", "erfc", "erfinv", "exp", "expm1")},
    **{name: getattr(mpmath, name) for name in ("log", "log10", "log1p", "sin", "sinh", "sqrt")},
    **{name: getattr(mpmath, name) for name in ("tan", "tanh", "ceil", "floor", "atan2", "hypot")},
    **{f"j{n}": lambda x, n=n: mpmath.besselj(n, x) for n in (0, 1)},
    **{f"y{n}": lambda x, n=n: mpmath.bessely(n, x) for n in (0, 1)},
    **{f"cyl_bessel_i{n}": lambda x, n=n: mpmath.besseli(n, x) for n in (0, 1)},
    "erfcx": lambda x: mpmath.exp(x * x) * mpmath.erfc(x),
    "exp2": lambda x: 2**x,
    "log2": lambda x: mpmath.log(x, 2),
    "lgamma": mpmath.loggamma,
    "rsqrt": lambda x: 1 / mpmath.sqrt(x),
    "rcp_rn": lambda x: 1 / x,
    "pow": mpmath.power,
    "fmod": mpmath.fmod,
    "mul_rn": mpmath.fmul,
}
BINARY = ("atan2", "hypot", "pow", "fmod", "mul_rn")


@triton.jit
def _apply(first, second, out, function: tl.constexpr, count: tl.constexpr):
    at = tl.arange(0, count)
    tl.store(out + at, function(tl.load(first + at), tl.load(second + at)))


def applied(function, x, y=None, dtype=None):
    out = torch.empty_like(x, dtype=dtype)
    storages = [tensor.untyped_storage() for tensor in (x, x if y is None else y, out)]
    torch_triton.check_bounds(interpreter.interpreter_builder, storages)
    _apply[(1,)](x, x if y is None else y, out, function, x.numel())
    return out


@pytest.mark.parametrize("name", EXACT)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_stand_in_is_accurate(name, dtype):
    x = torch.linspace(0.03, 0.97, 16, dtype=dtype)
    y, count = x.flip(0) * 0.7, 1 + (name in BINARY)
    got = applied(lambda *both: getattr(libdevice, name)(*both[:count]), x, y)
    with mpmath.workdps(40):
        pairs = [[*map(mpmath.mpf, pair)] for pair in zip(x.tolist(), y.tolist())]
        exact = [float(EXACT[name](*pair[:count])) for pair in pairs]
    np.testing.assert_allclose(got, exact, rtol=8 * torch.finfo(dtype).eps)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("nearbyint", [-2, 0, 2, 4]),
        ("trunc", [-2, 0, 2, 3]),
        ("ilogb", [1, -1, 1, 1]),
        ("signbit", [1, 0, 0, 0]),
    ],
)
def test_a_stand_in_that_gives_whole_numbers(name, expected):
    x = torch.tensor([-2.5, 0.5, 2.5, 3.5])
    assert applied(lambda a, b: getattr(libdevice, name)(a), x).tolist() == expected


def test_each_function_that_inductor_names_has_a_stand_in():
    folder = Path(torch._inductor.__file__).parent
    text = "".join(
        (folder / name).read_text() for name in ("codegen/triton.py", "runtime/triton_helpers.py")
    )
    # It is only for ROCm.
    names = set(re.findall(r"libdevice\.(\w+)\(", text)) - {"fast_tanhf"}
    assert len(names) > 30
    for name in names:
        count = len(getattr(triton.language.extra.cuda.libdevice, name).signature.parameters) - 1

        def call(a, b, name=name, count=count):
            return getattr(libdevice, name)(
                *[a, b.to(tl.int32) if name == "ldexp" else b, a][:count]
            )

        assert applied(call, torch.ones(1) / 2).shape == (1,)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda a, b: libdevice.normcdf(a), "not supported in interpreter mode"),
        (lambda a, b: a.to(tl.float8e5).to(tl.float32), "not supported in interpreter mode"),
        (lambda a, b: libdevice.tanh(a.to(tl.float16)), "KeyError"),
        (lambda a, b: tl.fma(*[a.to(tl.int32)] * 3), "only floats"),
    ],
    ids=["no stand-in", "float8", "a type that libdevice lacks", "fma on integers"],
)
def test_what_cannot_run_is_an_error(function, cause):
    with pytest.raises(InterpreterError, match=cause):
        applied(function, torch.ones(2))


def test_bfloat16_rounds_to_nearest_even_and_computes_on_numbers():
    x = torch.tensor([1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-20, -3.39e38, 1e-40, -7.3, 0, 2])
    narrow = x.bfloat16()
    assert applied(lambda a, b: a, x, dtype=torch.bfloat16).equal(narrow)
    assert applied(lambda a, b: a * b, narrow, narrow.flip(0)).equal(narrow * narrow.flip(0))
    assert applied(lambda a, b: a < b, narrow, narrow.flip(0), torch.bool).equal(x < x.flip(0))
    assert applied(lambda a, b: a, torch.arange(4), dtype=torch.bfloat16).tolist() == [0, 1, 2, 3]


@triton.jit
def _logic(a, b):
    return ((not a) and b) or (a and not b)


def test_logic_maps_over_a_block():
    a, b = torch.tensor([[0, 0, 1, 1], [0, 1, 0, 1]]).bool()
    assert applied(_logic, a, b).equal(a ^ b)


def test_a_comparison_of_scalars_stays_boolean_in_a_block():
    x = torch.tensor([1.0, -2.0])
    assert applied(lambda a, b: (a > 0) & (tl.sum(b) < 0), x).tolist() == [1, 0]


@triton.jit
def _last_nonzero(a, b):
    return tl.where(b != 0, b, a)


@pytest.mark.parametrize("axis", [0, 1])
def test_folds_keep_their_order_and_axis(axis):
    x = torch.tensor([[1, 0, 2, 0], [0, 0, 0, 3], [4, 5, 0, 0], [0, 6, 0, 0]])
    expected = np.frompyfunc(lambda a, b: b or a, 2, 1).accumulate(x.numpy(), axis).astype(int)

    def scan(a, b):
        return tl.associative_scan(a.reshape(4, 4), axis, _last_nonzero).reshape(16)

    def reduce(a, b):
        last = tl.reduce(a.reshape(4, 4), axis, _last_nonzero, keep_dims=True)
        return last.broadcast_to(4, 4).reshape(16)

    assert applied(scan, x).tolist() == expected.tolist()
    assert (applied(reduce, x).numpy() == expected.take([3], axis)).all()


@triton.jit
def _touch(pointer, how: tl.constexpr, first, end):
    at = first + tl.arange(0, 8)
    if how == "load":
        tl.load(pointer + at, at < end)
    elif how == "store":
        tl.store(pointer + at, 1.0, at < end)
    else:
        tl.atomic_add(pointer + at, 1.0, at < end)


@pytest.mark.parametrize("how", ["load", "store", "atomic"])
def test_one_element_outside_a_tensor_is_an_error(how):
    x = torch.zeros(5)
    torch_triton.check_bounds(interpreter.interpreter_builder, [x.untyped_storage()])
    _touch[(1,)](x, how, 0, 5)
    assert x.tolist() == [how != "load"] * 5
    for first, end in [(0, 6), (-1, 5)]:
        with pytest.raises(InterpreterError, match="outside its tensor"):
            _touch[(1,)](x, how, first, end)


@pytest.mark.parametrize("blocks", [1, 4])
def test_inductors_kernels_run_in_so_many_blocks(blocks, monkeypatch):
    grids = []
    builder = interpreter.interpreter_builder
    set_grid = builder.set_grid_dim
    monkeypatch.setattr(
        builder, "set_grid_dim", lambda *grid: (grids.append(grid), set_grid(*grid))
    )
    torch_triton.interpret_triton(blocks)
    x = torch.arange(61.0)
    assert torch.compile(lambda a: a * 2, options={"cpu_backend": "triton"})(x).equal(x * 2)
    assert grids == [(blocks, 1, 1)]
