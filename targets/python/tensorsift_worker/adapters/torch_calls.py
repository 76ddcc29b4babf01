"""Looks into the calls that a PyTorch program makes, also inside its modules."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

_CHANNELS_LAST = {4: "channels_last", 5: "channels_last_3d"}


class Interceptor(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, handler: Callable[..., Any]) -> None:
        super().__init__()
        self._handler = handler

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        # Even on eager, `cond` and its like trace their functions, and with them this method.
        if torch.compiler.is_compiling():
            return function(*arguments, **(keywords or {}))
        # Some functions have several names, of which `resolve_name` gives any.
        name = public_name(function) or torch.overrides.resolve_name(function) or ""
        return self._handler(name, function, arguments, keywords or {})


def public_name(function: Any) -> str:
    """Empty unless it is an operator, or in one of PyTorch's main namespaces."""
    if isinstance(function, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
        return f"torch.ops.{function}"
    name = getattr(function, "__name__", "")
    owners = {
        "torch.nn.functional": torch.nn.functional,
        "torch": torch,
        "torch.Tensor": torch.Tensor,
    }
    for prefix, owner in owners.items():
        if getattr(owner, name, None) is function:
            return f"{prefix}.{name}"
    return ""


def call_context() -> list[str]:
    items = [] if torch.is_grad_enabled() else ["torch.no_grad()"]
    for device in ("cpu", "cuda"):
        if torch.is_autocast_enabled(device):
            items.append(f"torch.autocast('{device}', {torch.get_autocast_dtype(device)})")
    return items


def _is_channels_last(value: Any) -> bool:
    if not torch.is_tensor(value) or value.layout is not torch.strided:
        return False
    name = _CHANNELS_LAST.get(value.dim())
    return name is not None and value.is_contiguous(memory_format=getattr(torch, name))


def layouts(arguments: tuple[Any, ...]) -> Callable[[Any], dict[str, bool]] | None:
    """PyTorch's operators preserve the channels-last format, and promise no other strides."""
    tensors = filter(torch.is_tensor, arguments)
    # A bias of one value for each channel has no format.
    images = [x for x in tensors if x.dim() > 3 or (x.dim() == 3 and x.shape[1:] != (1, 1))]
    # Where formats mix, either may win.
    if not all(map(_is_channels_last, images)) or all(x.is_contiguous() for x in images):
        return None

    def checks(result: Any) -> dict[str, bool]:
        places = {"result": result}
        if isinstance(result, (tuple, list)):
            places = {f"result[{position}]": item for position, item in enumerate(result)}
        return {
            f"{place}.is_contiguous(memory_format=torch.{name})": _is_channels_last(value)
            for place, value in places.items()
            if torch.is_tensor(value) and (name := _CHANNELS_LAST.get(value.dim()))
        }

    return checks
