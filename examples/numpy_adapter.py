"""NumPy as a tensorsift target: `tensorsift fuzz --target examples/numpy_adapter.py`.

Copy this file to test your own framework; targets/python/README.md describes every member.
"""

from __future__ import annotations

from typing import Any

import numpy as np


class Adapter:
    name = "numpy"
    version = np.__version__
    # NumPy 2 changed how scalars promote.
    dialect = "numpy1" if version.startswith("1.") else "numpy"

    def __init__(self, device: str, options: dict[str, str]) -> None:
        if device != "cpu":
            raise ValueError("NumPy runs only on the CPU")

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, np.ndarray)

    def to_numpy(self, tensor: Any) -> Any:
        return tensor

    def from_numpy(self, array: Any, dtype: str) -> Any:
        return np.array(array, dtype=dtype)

    # The rest is optional. These two let tensorsift check aliasing, and keep layouts.

    def storage(self, tensor: Any) -> int:
        while isinstance(tensor.base, np.ndarray):
            tensor = tensor.base
        return id(tensor)

    def strides(self, tensor: Any) -> list[int]:
        return [stride // tensor.itemsize for stride in tensor.strides]
