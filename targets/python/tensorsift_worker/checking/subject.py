"""What a test has given to `tensorsift.check`: two implementations, and examples."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from ..values import DTYPES
from .registration import is_an_operator, with_registration_checked


class Example(NamedTuple):
    number: int  # Among those of the test.
    arguments: tuple[Any, ...]
    dtype: Any = None  # If its floats, and those of a module, are cast to one of `dtypes`.


class Subject:
    def __init__(
        self,
        function: Callable[..., Any],
        reference: Callable[..., Any] | None,
        examples: Iterable[Sequence[Any]],
        dtypes: Iterable[Any],
        backend: Any,
    ) -> None:
        if not callable(function) or not (reference is None or callable(reference)):
            raise TypeError("function and reference must be callable")
        if reference is not None and backend is not None:
            raise TypeError("with a reference nothing is compiled, so give no backend")
        self.function = function
        self.reference = reference
        self.backend = backend
        self.dtypes = list(dtypes)
        for dtype in self.dtypes:
            if not isinstance(dtype, torch.dtype) or str(dtype).rpartition(".")[2] not in DTYPES:
                raise TypeError(
                    f"dtypes takes torch.{{{', '.join(sorted(DTYPES))}}}, not {dtype!r}"
                )
        own = [Example(i, _detached(arguments, i)) for i, arguments in enumerate(examples)]
        if not own:
            raise ValueError("examples is empty")
        self.examples = own + [
            _retyped(example, dtype)
            for example in own
            for dtype in self.dtypes
            if dtype != _main_dtype(example)
        ]
        self.device = tensors_in(own[0].arguments)[0].device
        self.trains = any(tensor.requires_grad for tensor in tensors_in(own))

    def implementation(self, is_reference: bool, dtype: Any) -> Any:
        """A module is a copy, since a run may widen it, or update its buffers."""
        chosen = self.reference if is_reference and self.reference is not None else self.function
        if is_an_operator(chosen) and not is_reference:
            return with_registration_checked(chosen)
        if not isinstance(chosen, torch.nn.Module):
            return chosen
        module = copy.deepcopy(chosen)
        if dtype is not None and dtype.is_floating_point:
            module.to(dtype)
        is_comparable = self.reference is None or _names(self.reference) == _names(self.function)
        return module if is_comparable else _Sealed(module)

    def copied_examples(self) -> list[tuple[Any, ...]]:
        return [copy.deepcopy(example.arguments) for example in self.examples]


class _Sealed:
    """A module that can be widened, but whose tensors the other side has no match for."""

    def __init__(self, module: Any) -> None:
        self.to = module.to
        self._module = module

    def __call__(self, *arguments: Any) -> Any:
        return self._module(*arguments)

    def named_parameters(self) -> list[Any]:
        return []

    named_buffers = named_parameters


def tensors_in(value: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(value) if torch.is_tensor(leaf)]


def _names(module: Any) -> Any:
    if not isinstance(module, torch.nn.Module):
        return None
    named = (*module.named_parameters(), *module.named_buffers())
    return {name: (tensor.shape, tensor.dtype) for name, tensor in named}


def _mapped(arguments: Sequence[Any], change: Callable[[Any], Any]) -> tuple[Any, ...]:
    """One tensor that is given twice stays one."""
    changed = {id(tensor): change(tensor) for tensor in tensors_in(tuple(arguments))}
    return tuple(tree_map_only(torch.Tensor, lambda x: changed[id(x)], tuple(arguments)))


def _detached(arguments: Sequence[Any], number: int) -> tuple[Any, ...]:
    if not isinstance(arguments, (tuple, list)):
        kind = type(arguments).__name__
        raise TypeError(f"examples[{number}] is a {kind}, not a tuple of arguments such as (x,)")
    if not tensors_in(tuple(arguments)):
        raise TypeError(f"examples[{number}] has no tensor of PyTorch")
    return _mapped(arguments, lambda x: x.detach().requires_grad_(x.requires_grad))


def _main_dtype(example: Example) -> Any:
    dtypes = [tensor.dtype for tensor in tensors_in(example.arguments)]
    return next((dtype for dtype in dtypes if dtype.is_floating_point), dtypes[0])


def _retyped(example: Example, dtype: Any) -> Example:
    old = _main_dtype(example)

    def cast(x: Any) -> Any:
        if x.dtype != old:
            return x
        return x.detach().to(dtype).requires_grad_(x.requires_grad and dtype.is_floating_point)

    return Example(example.number, _mapped(example.arguments, cast), dtype)
