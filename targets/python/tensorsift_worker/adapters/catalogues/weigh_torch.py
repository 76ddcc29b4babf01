"""Weighs each name by the lines of inductor that are there for it, as its bugs lie in those."""

from __future__ import annotations

import dis
import inspect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

_COMPILER = ("torch._inductor", "torch._decomp", "torch._refs")
_DEPTH = 3
# Each argument that is no tensor is a way to get an operator wrong.
_LINES_PER_SETTING = 6
_DIVISOR_FOR_FALLBACKS = 6
_FEW_CALLS = 2
# Above it, one name would take the time of dozens.
_MOST_LINES = 50
_MOST_LINES_WITH_CODEGEN = 3


class Weights(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._operators: dict[str, set[Any]] = defaultdict(set)
        self._most_calls: Counter[str] = Counter()
        self._name = ""
        self._calls = 0

    def __torch_dispatch__(
        self, operator: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        self._calls += torch.is_grad_enabled() and not operator.is_view
        self._most_calls[self._name] = max(self._most_calls[self._name], self._calls)
        # Most backward passes are made of everyday operators.
        if torch.is_grad_enabled() or "backward" in operator.name():
            self._operators[self._name].add(operator)
        return operator(*arguments, **(keywords or {}))

    def watch(self, name: str, function: Callable[..., Any], arguments: Any, keywords: Any) -> None:
        """Notes the operators of one call, and of its backward pass."""
        self._name, self._calls = name, 0
        with suppress(Exception):
            given = tree_map_only(torch.Tensor, torch.clone, (arguments, keywords))
            first = tree_leaves(given)[0]
            if torch.is_tensor(first) and first.is_floating_point():
                first.requires_grad_()
            with self:
                result = tree_leaves(function(*given[0], **given[1]))[0]
                result.backward(result)

    def lines(self) -> Iterator[str]:
        from torch._inductor import decomposition, lowering

        decompositions = decomposition.select_decomp_table()
        lowerings = {op: f for op, f in lowering.lowerings.items() if op not in lowering.fallbacks}
        early, late = self._shares_of(decompositions), self._shares_of(lowerings)
        for name, operators in self._operators.items():
            own = early[name] + late[name]
            if all(op in lowerings or op in decompositions for op in operators):
                own += _LINES_PER_SETTING * max(map(settings_of, operators))
            else:
                own /= _DIVISOR_FOR_FALLBACKS
            # A whole layer takes as long to compile as all its operators.
            lines = round(min(own, _MOST_LINES) / max(1, self._most_calls[name] / _FEW_CALLS))
            # The shortcut tests those lines for less. Generating their code is slow, too.
            yield f"weigh {name} {min(lines, _MOST_LINES_WITH_CODEGEN)} {lines}"

    def _shares_of(self, table: dict[Any, Any]) -> dict[str, float]:
        """The lines of a function are divided among the names that need it."""
        needed = {
            name: {code for op in operators for code in code_behind(table.get(op), _DEPTH)}
            for name, operators in self._operators.items()
        }
        users = Counter(code for codes in needed.values() for code in codes)
        sizes = {code: len(lines_of(code)) for code in users}
        return {name: sum(sizes[c] / users[c] for c in codes) for name, codes in needed.items()}


def settings_of(operator: Any) -> int:
    kinds = [str(argument.type) for argument in operator._schema.arguments]
    is_a_factory = any("Device" in kind for kind in kinds)
    return 0 if is_a_factory else sum("Tensor" not in kind for kind in kinds)


def nested_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_in(constant)


def lines_of(code: CodeType) -> set[int | None]:
    return {line for part in nested_in(code) for _, line in dis.findlinestarts(part)}


def code_behind(function: Any, depth: int) -> Iterator[CodeType]:
    """Its own, and that of the compiler's functions which it names."""
    function = inspect.unwrap(getattr(function, "func", function)) if callable(function) else None
    if depth == 0 or not inspect.isfunction(function):
        return
    if not function.__globals__["__name__"].startswith(_COMPILER):
        return
    yield function.__code__
    for name in {name for part in nested_in(function.__code__) for name in part.co_names}:
        yield from code_behind(function.__globals__.get(name), depth - 1)
