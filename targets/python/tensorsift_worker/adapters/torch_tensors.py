"""The members of an adapter that read and make PyTorch's tensors."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from . import torch_calls


class TorchTensors:
    name = "torch"
    intercept = staticmethod(torch_calls.Interceptor)

    def __init__(self, device: str) -> None:
        self.version = torch.__version__
        self._device = device

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, torch.Tensor)

    def is_dtype(self, value: Any) -> bool:
        return isinstance(value, torch.dtype)

    def to_numpy(self, tensor: Any) -> Any:
        if tensor.layout is not torch.strided:
            tensor = tensor.to_dense()
        return (tensor.float() if tensor.dtype is torch.bfloat16 else tensor).numpy(force=True)

    def from_numpy(self, array: Any, dtype: str) -> Any:
        return torch.from_numpy(np.array(array)).to(self._device, getattr(torch, dtype))

    def storage(self, tensor: Any) -> int | None:
        if tensor.layout is not torch.strided:
            return None
        return int(tensor.untyped_storage().data_ptr())

    def strides(self, tensor: Any) -> Any:
        return tensor.stride() if tensor.layout is torch.strided else None

    def is_plain(self, tensor: Any) -> bool:
        return (
            type(tensor) is torch.Tensor
            and tensor.layout is torch.strided
            and not (vars(tensor) or tensor.is_conj() or tensor.is_neg())
            and tensor.storage_offset() == 0
            and tensor.untyped_storage().nbytes() == tensor.numel() * tensor.element_size()
            and (tensor.is_leaf or tensor._base is not None)
        )

    def requires_grad(self, tensor: Any) -> bool:
        return bool(tensor.requires_grad)

    def require_grad(self, tensor: Any) -> Any:
        return tensor.requires_grad_()

    def gradients(self, outputs: Any, cotangents: Any, inputs: Any, recompute: Any) -> Any:
        return torch.autograd.grad(outputs, inputs, cotangents, allow_unused=True)

    def seed(self, seed: int) -> None:
        torch.default_generator.manual_seed(seed)
        if self._device != "cpu":
            torch.cuda.manual_seed(seed)

    def random_state(self) -> bytes:
        state = torch.get_rng_state() if self._device == "cpu" else torch.cuda.get_rng_state()
        return bytes(state.numpy())
