"""Silent wrong-value faults for torch.compile, to compare search strategies against.

Each fault rewrites the arguments of one call as the compiler handles it. Its rule takes those
arguments and returns the wrong ones, or something false where its conditions do not hold.
"""

from __future__ import annotations

import copy
import operator
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, NamedTuple


class _Fault(NamedTuple):
    name: str
    rule: Callable[..., Any]
    keywords: dict[str, Any] | None = None  # Replaces the call's keywords.
    instead: str = ""  # The ATen operator lowered in place of the right one.


def _backward_slice(items: Any, at: Any) -> Any:
    holds = isinstance(items, (list, tuple)) and at.step < 0 and at.start is not None
    return holds and (items, slice(at.start - 1, at.stop, at.step))


def _strided_slice(x: Any, dim: int, start: int, end: int, step: int) -> Any:
    # Both ends move, so that the shape stays right.
    start, end, _ = slice(start, end).indices(int(x.get_size()[dim]))
    return step > 1 and 0 < start < end and (x, dim, start - 1, end - 1, step)


def _integral(x: Any) -> bool:
    return "int" in str(x.get_dtype())


def _long(x: Any, dims: Sequence[int]) -> bool:
    """Whether the dimensions have more than one element each, so that a mix-up shows."""
    return all(x.get_size()[dim] not in (0, 1) for dim in dims)


_DYNAMO: dict[object, _Fault] = {
    operator.floordiv: _Fault(
        "floordiv_negative_divisor_truncates", lambda a, b: b < 0 < a and (-(a // -b) * b, b)
    ),
    operator.getitem: _Fault("backward_slice_skips_start", _backward_slice),
    operator.xor: _Fault(
        "set_xor_keeps_overlap", lambda a, b: isinstance(a, set) and len(b) > 1 and (a, b - a)
    ),
    range: _Fault(
        "descending_range_drops_last",
        lambda a, b, step: step < -1 and (a - b) % step and (a, b + (a - b) % -step, step),
    ),
    round: _Fault("round_negative_loses_digit", lambda x, n: x < 0 < n and (x, n - 1)),
    sorted: _Fault(
        "sorted_duplicates_ignore_reverse",
        lambda items, reverse: reverse and len(set(items)) < len(items) and (items,),
        keywords={},
    ),
    "split": _Fault("split_limit_off_by_one", lambda s, sep, n: n > 0 and (s, sep, n - 1)),
    "strip": _Fault("strip_uses_first_char", lambda s, chars: len(chars) > 1 and (s, chars[0])),
    "insert": _Fault(
        "insert_negative_index_late",
        lambda items, at, x: at < 0 and (items, len(items) + at + 1, x),
    ),
    "get": _Fault(
        "get_falsy_value_gives_default",
        lambda d, key, default: not d[key] and (d, "\0absent", default),
    ),
}

_INDUCTOR: dict[object, _Fault] = {
    "aten.div.Tensor_mode": _Fault(
        "integer_floor_div_truncates",
        lambda a, b, rounding_mode: (
            rounding_mode == "floor" and _integral(a) and a.get_dtype().is_signed and (a, b)
        ),
        keywords={"rounding_mode": "trunc"},
    ),
    "aten.sub.Tensor": _Fault(
        "integer_sub_drops_alpha",
        lambda a, b, alpha: alpha != 1 and _integral(a) and (a, b),
        keywords={},
    ),
    "aten.clamp_min.default": _Fault(
        "integer_clamp_negative_min_is_zero", lambda x, low: low < 0 and _integral(x) and (x, 0)
    ),
    "prims.rev.default": _Fault(
        "flip_forgets_last_dim",
        lambda x, dims: len(dims) > 1 and _long(x, dims[-1:]) and (x, dims[:-1]),
    ),
    "aten.constant_pad_nd.default": _Fault(
        "uneven_pad_fills_zero",
        lambda x, pad, fill: fill != 0 and pad[0] != pad[1] and max(pad) > 0 and (x, pad, 0),
    ),
    "aten.cat.default": _Fault(
        "inner_cat_swaps_last_two",
        lambda xs, dim: (
            dim != 0 and len(xs) > 2 and xs[-1] is not xs[-2] and ([*xs[:-2], xs[-1], xs[-2]], dim)
        ),
    ),
    "aten.slice.Tensor": _Fault("strided_slice_starts_early", _strided_slice),
    "aten.cumsum.default": _Fault(
        "cumsum_negative_dim_is_first",
        lambda x, dim, **_: -len(x.get_size()) < dim < 0 and _long(x, [dim]) and (x, 0),
    ),
    "aten.amax.default": _Fault(
        "amax_negative_dim_keepdim_is_amin",
        lambda x, dims, keep: keep and min(dims) < -1 and _long(x, dims) and (x, dims, keep),
        instead="amin",
    ),
    "aten.var.correction": _Fault(
        "var_keepdim_drops_correction",
        lambda x, dims, keepdim, correction=None: (
            keepdim and correction in (None, 1) and _long(x, dims) and (x, dims)
        ),
        keywords={"correction": 0, "keepdim": True},
    ),
}

FAULTS: dict[str, tuple[str, ...]] = {
    "dynamo": tuple(fault.name for fault in _DYNAMO.values()),
    "inductor": tuple(fault.name for fault in _INDUCTOR.values()),
}


def _announce(fault: _Fault) -> None:
    os.write(2, f"planted fault: {fault.name}\n".encode())


def _plain(value: Any) -> Any:
    """Returns builtin data and refuses the rest, so that trying a fault runs no user code."""
    if type(value) in (list, tuple, set, frozenset, dict):
        for item in value.items() if type(value) is dict else value:
            _plain(item)
    elif type(value) is slice:
        _plain((value.start, value.stop, value.step))
    elif value is not None and type(value) not in (bool, int, float, str, bytes, range):
        raise TypeError(type(value))
    return value


def _outcome(site: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> str:
    first, *rest = copy.deepcopy(args)
    method = isinstance(site, str)
    result = getattr(first, site)(*rest, **kwargs) if method else site(first, *rest, **kwargs)
    if isinstance(result, range):
        return repr((result.start, len(result)))
    return repr((result, first if method else None))


def _distort(site: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
    """The variables that Dynamo goes on with: wrong ones only if they change the outcome."""
    try:
        fault = _DYNAMO[site]
        values = [_plain(arg.as_python_constant()) for arg in args]
        named = {key: _plain(arg.as_python_constant()) for key, arg in kwargs.items()}
        wrong = fault.rule(*values, **named)
        if not wrong or _outcome(site, values, named) == _outcome(site, wrong, {}):
            return args, kwargs
    except Exception:  # Another signature, no constants, or a call that raises in eager too.
        return args, kwargs
    _announce(fault)
    create = sys.modules["torch._dynamo.variables.constant"].ConstantVariable.create
    triples = zip(args, values, wrong, strict=True)
    return [arg if new is old else create(new) for arg, old, new in triples], {}


def _patch_dynamo(module: ModuleType) -> None:
    builtin, method = module.builtin.BuiltinVariable, module.base.Method
    call_builtin, call_method = builtin.call_function, method.__call__

    def call_function(self: Any, tx: Any, args: Any, kwargs: Any) -> Any:
        # Reading a container as a constant guards on all of it, so plain indexing is left alone.
        if self.fn is not operator.getitem or any(type(a) is module.SliceVariable for a in args):
            args, kwargs = _distort(self.fn, args, kwargs)
        return call_builtin(self, tx, args, kwargs)

    def call(self: Any, owner: Any, tx: Any, name: str, args: Any, kwargs: Any) -> Any:
        if name in _DYNAMO:
            (_, *args), kwargs = _distort(name, [owner, *args], kwargs)
        return call_method(self, owner, tx, name, args, kwargs)

    builtin.call_function, method.__call__ = call_function, call


def _patch_inductor(module: ModuleType) -> None:
    lower = module.GraphLowering.call_function

    def call_function(self: Any, target: Any, args: Any, kwargs: Any) -> Any:
        fault = _INDUCTOR.get(str(target))
        try:
            wrong = fault and fault.rule(*args, **kwargs)
        except (AttributeError, IndexError, TypeError, ValueError):
            wrong = None  # Another signature, or a symbolic size.
        if fault and wrong:
            _announce(fault)
            args, kwargs = wrong, dict(kwargs if fault.keywords is None else fault.keywords)
            if fault.instead:
                target = getattr(module.torch.ops.aten, fault.instead).default
        return lower(self, target, args, kwargs)

    module.GraphLowering.call_function = call_function


class _Finder(NamedTuple):
    name: str
    patch: Callable[[ModuleType], None]

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == self.name else None
        if spec is not None:
            loader: Any = spec.loader
            execute = loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                self.patch(module)

            loader.exec_module = exec_module
        return spec


def plant(group: str) -> None:
    """Arranges for a group's faults to be applied. Call it before torch is imported."""
    finder = {
        "dynamo": _Finder("torch._dynamo.variables", _patch_dynamo),
        "inductor": _Finder("torch._inductor.graph", _patch_inductor),
    }[group]
    if group == "inductor":
        # The graph caches' keys miss the faults: a hit would hide one, or serve it to a clean run.
        os.environ.update(TORCHINDUCTOR_FX_GRAPH_CACHE="0", TORCHINDUCTOR_AUTOGRAD_CACHE="0")
    if finder not in sys.meta_path:
        sys.meta_path.insert(0, finder)
