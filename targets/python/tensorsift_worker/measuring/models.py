"""Finds the models that a function can reach. Each is named by an expression that gives it."""

from __future__ import annotations

import functools
import keyword
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any

_DEEPEST = 4


def is_model(value: Any) -> bool:
    """PyTorch's and OneFlow's modules, and Paddle's layers, all have these."""
    return all(hasattr(type(value), name) for name in ("named_parameters", "named_buffers"))


def models_in(roots: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    seen: set[int] = set()
    level = list(roots.items())
    for _ in range(_DEEPEST):
        level = [(name, value) for name, value in level if id(value) not in seen]
        for name, value in level:
            if is_model(value) and id(value) not in seen:
                found[name] = value
            seen.add(id(value))
        level = [part for name, value in level for part in _parts(name, value)]
    return found


def tensors_of(models: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters, and the buffers."""
    parameters, buffers = {}, {}
    for name, model in models.items():
        parameters.update({name + path_of(key): tensor for key, tensor in model.named_parameters()})
        buffers.update({name + path_of(key): tensor for key, tensor in model.named_buffers()})
    return parameters, buffers


def path_of(dotted: str) -> str:
    """The layers of a Sequential or a list are named by their positions."""
    steps = []
    for part in dotted.split("."):
        if part.isdecimal():
            steps.append(f"[{part}]")
        else:
            is_plain = part.isidentifier() and not keyword.iskeyword(part)
            steps.append(f".{part}" if is_plain else f"[{part!r}]")
    return "".join(steps)


def _parts(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    is_own = type(value).__module__.startswith("snippet_") or isinstance(value, SimpleNamespace)
    if is_model(value):
        return
    if isinstance(value, (tuple, list)):
        yield from ((f"{name}[{position}]", item) for position, item in enumerate(value))
    elif isinstance(value, dict):
        yield from ((f"{name}[{k!r}]", item) for k, item in value.items() if type(k) in (str, int))
    elif isinstance(value, MethodType):
        yield f"{name}.__self__", value.__self__
    elif isinstance(value, functools.partial):
        yield from ((f"{name}.func", value.func), (f"{name}.args", value.args))
    elif isinstance(value, FunctionType) and str(value.__module__).startswith("snippet_"):
        for position, cell in enumerate(value.__closure__ or ()):
            with suppress(ValueError):
                yield f"{name}.__closure__[{position}].cell_contents", cell.cell_contents
    elif is_own:
        yield from ((f"{name}.{key}", item) for key, item in getattr(value, "__dict__", {}).items())
