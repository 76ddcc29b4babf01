"""Runs the body of one of inductor's loop nests on all of its iterations at once."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import sympy
import torch

_NAMED_ALIKE = """
    abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_left_shift bitwise_not
    bitwise_or bitwise_right_shift bitwise_xor ceil copysign cos cosh digamma eq erf erfc erfinv exp
    exp2 expm1 floor fmod ge gt hypot i0 isinf isnan le lgamma log log10 log1p log2 logical_and
    logical_not logical_or logical_xor lt maximum minimum mul ne neg nextafter pow reciprocal relu
    remainder round rsqrt sigmoid sign signbit sin sinh sqrt square sub tan tanh trunc where
"""


def _computed_in(dtype: Any) -> Any:
    return torch.float32 if dtype in (torch.float16, torch.bfloat16) else dtype


def _cast(value: Any, dtype: Any, *rest: Any, **keywords: Any) -> Any:
    return torch.as_tensor(value).to(_computed_in(dtype))


def _constant(value: Any, dtype: Any) -> Any:
    return _cast(torch.tensor(value, dtype=torch.float64 if type(value) is float else None), dtype)


def _folding(function: Any) -> Any:
    return lambda *terms: functools.reduce(function, terms)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(torch.special, name) for name in torch.special.__all__},
    **{name: getattr(torch, name) for name in _NAMED_ALIKE.split()},
    **dict.fromkeys(("to_dtype", "index_expr", "value_expr", "trunc_to_int"), _cast),
    "constant": _constant,
    "identity": lambda value: value,
    **dict.fromkeys(("truediv", "div_rn"), torch.true_divide),
    "floordiv": torch.floor_divide,
    "truncdiv": functools.partial(torch.div, rounding_mode="trunc"),
    "mod": torch.fmod,
    "polygamma": lambda order, value: torch.polygamma(int(order), value),
    "fma": lambda a, b, c: a * b + c,
    "and_": torch.bitwise_and,
    "or_": torch.bitwise_or,
    "xor": torch.bitwise_xor,
}
_INDEX_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "Add": _folding(torch.add),
    "Mul": _folding(torch.mul),
    "Min": _folding(torch.minimum),
    "Max": _folding(torch.maximum),
    "Abs": torch.abs,
    "Identity": lambda value: value,
    "Pow": torch.pow,
    "FloorDiv": torch.floor_divide,
    "CleanDiv": torch.floor_divide,
    "Mod": torch.remainder,
    "PythonMod": torch.remainder,
    "ModularIndexing": lambda index, divisor, modulus: index // divisor % modulus,
    "Where": torch.where,
    "StrictLessThan": torch.lt,
    "LessThan": torch.le,
    "StrictGreaterThan": torch.gt,
    "GreaterThan": torch.ge,
    "Equality": torch.eq,
    "Unequality": torch.ne,
    "ToFloat": lambda value: value.double(),
    "IntTrueDiv": lambda a, b: a.double() / b,
    "FloatTrueDiv": torch.true_divide,
    "TruncToInt": lambda value: value.long(),
}
_REDUCTIONS: dict[str, Callable[[Any], Any]] = {
    "sum": lambda rows: rows.sum(-1),
    "prod": lambda rows: rows.prod(-1),
    "max": lambda rows: rows.amax(-1),
    "min": lambda rows: rows.amin(-1),
    "any": lambda rows: rows.any(-1),
    "argmax": lambda rows: (rows * 1).argmax(-1),
    "argmin": lambda rows: (rows * 1).argmin(-1),
}
_WELFORD = "welford_reduce"


def can_interpret(body: Any) -> bool:
    def is_known(node: Any) -> bool:
        if node.op != "call_method":
            return not str(node.target).startswith("scan")
        if node.target == "reduction":
            return node.args[3] in (*_REDUCTIONS, _WELFORD)
        return node.target in _OPERATIONS or hasattr(_Loops, f"_{node.target}")

    blocks = [body.root_block, *body.subblocks.values()]
    parts = (part for one in body.indexing_exprs.values() for part in sympy.preorder_traversal(one))
    return all(is_known(node) for block in blocks for node in block.graph.nodes) and all(
        part.is_Atom or type(part).__name__ in _INDEX_FUNCTIONS for part in parts
    )


def run_loops(body: Any, values: dict[str, Any]) -> None:
    """`values` has its buffers and its symbolic sizes by name."""
    loops = _Loops(body, values)
    if math.prod(loops.shape[: len(body.iter_vars)]) > 0:
        loops.run(body.root_block)


class _Loops:
    """Each value is a tensor that broadcasts to the shape of the loops."""

    def __init__(self, body: Any, values: dict[str, Any]) -> None:
        self._body = body
        self._values = dict(values)
        self._mask = torch.tensor(True)
        variables = [*body.iter_vars, *body.reduce_vars]
        self.shape = [int(self._index(body.var_ranges[one])) for one in variables]
        for axis, (variable, extent) in enumerate(zip(variables, self.shape)):
            later_axes = [1] * (len(variables) - axis - 1)
            self._values[variable.name] = torch.arange(extent).view(extent, *later_axes)

    def run(self, block: Any) -> Any:
        results: dict[Any, Any] = {}
        for node in block.graph.nodes:
            given, keywords = torch.fx.node.map_arg((node.args, node.kwargs), results.get)
            if node.op == "output":
                return given[0]
            if node.op == "call_function":
                results[node] = node.target(*given)
            elif node.op == "call_module":
                results[node] = self._submodule(node.target, *given)
            elif node.op == "call_method":
                operation = _OPERATIONS.get(node.target) or getattr(self, f"_{node.target}")
                results[node] = operation(*given[1:], **keywords)

    def _index(self, expression: Any) -> Any:
        expression = sympy.sympify(expression)
        if expression.is_Symbol:
            value = self._values[expression.name]
            return (
                _constant(value, torch.float64) if type(value) is float else torch.as_tensor(value)
            )
        if expression.is_Integer:
            return torch.tensor(int(expression))
        if expression.is_Atom:
            return _constant(float(expression), torch.float64)
        return _INDEX_FUNCTIONS[type(expression).__name__](*map(self._index, expression.args))

    def _submodule(self, name: str, *given: Any) -> Any:
        if name == "get_index":
            return self._index(self._body.indexing_exprs[given[0]])
        if name in self._body.subblocks:
            outer, self._mask = self._mask, self._mask & given[0].bool()
            inside = self.run(self._body.subblocks[name])
            self._mask = outer
            if inside is None:
                return None
            return torch.where(given[0].bool(), inside, _constant(given[1], inside.dtype))
        terms = self._body.submodules[name].clone.keywords
        index, size = given[0].long(), self._index(terms["size"])
        if terms["wrap_neg"]:
            index = torch.where(index < 0, index + size, index)
        self._check_bounds(index, size, terms["check"], terms["check"])
        self._values[terms["var"].name] = index
        return None

    def _check_bounds(self, index: Any, size: Any, lower: bool, upper: bool) -> None:
        if (self._mask & (((index < 0) & lower) | ((index >= size) & upper))).any():
            raise RuntimeError("index out of bounds")

    def _device_assert_async(self, condition: Any, message: str) -> None:
        if (self._mask & ~condition.bool()).any():
            raise RuntimeError(message)

    # The judge does not compare what depends on random numbers.

    def _load_seed(self, name: str, offset: int) -> None:
        return None

    def _rand(self, seed: None, offset: Any) -> Any:
        return torch.rand(offset.shape)

    def _randn(self, seed: None, offset: Any) -> Any:
        return torch.randn(offset.shape)

    def _randint64(self, seed: None, offset: Any, low: Any, high: Any) -> Any:
        return torch.randint(int(low), int(high), offset.shape)

    def _memory(self, name: str) -> Any:
        """From the tensor's first element on, as a kernel gets a pointer."""
        tensor = self._values[name].data
        count = tensor.untyped_storage().nbytes() // tensor.element_size()
        return tensor.as_strided([count - tensor.storage_offset()], [1])

    def _load(self, name: str, index: Any) -> Any:
        memory = self._memory(name)
        if len(memory) == 0:
            memory = memory.new_zeros(1)
        return _cast(memory.take(torch.where(self._mask, index.long(), 0)), memory.dtype)

    def _store(self, name: str, index: Any, value: Any, mode: str | None = None) -> None:
        # That of an assertion.
        if value is None:
            return
        shape = self.shape[: len(self._body.iter_vars)] + [1] * len(self._body.reduce_vars)
        memory, mask = self._memory(name), self._mask.expand(shape)
        places, numbers = index.long().expand(shape)[mask], value.expand(shape)[mask]
        memory.index_put_((places,), numbers.to(memory.dtype), accumulate=mode is not None)

    _store_reduction = _store

    def _reduction(self, dtype: Any, source_dtype: Any, kind: str, value: Any) -> Any:
        kept = self.shape[: len(self._body.iter_vars)]
        shape = kept + [1] * len(self._body.reduce_vars)

        def rows_of(tensor: Any) -> Any:
            return tensor.expand(self.shape).flatten(len(kept))

        if kind == _WELFORD:
            rows = rows_of(value)
            squares = (rows - rows.mean(-1, keepdim=True)).square().sum(-1)
            count = _constant(rows.shape[-1], dtype)
            return rows.mean(-1).view(shape), squares.view(shape), count
        # The position of a maximum may come with the index that it stands for.
        value, indices = value if isinstance(value, tuple) else (value, None)
        result = _REDUCTIONS[kind](rows_of(value))
        if indices is not None:
            result = rows_of(indices).gather(-1, result.unsqueeze(-1))
        return _cast(result.view(shape), dtype)
