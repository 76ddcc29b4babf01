"""The embedded engine, through its Python module."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import tensorsift.engine as engine

_FAULT_VARIABLE = "TENSORSIFT_FAULT"
_COMPILED = {
    "eager": "f",
    "legacy": 'engine.to_static(f, executor="legacy")',
    "ir": 'engine.to_static(f, executor="ir")',
    "traced": "engine.symbolic_translate(f)",
}


class Adapter:
    name = "engine"
    dialect = "engine"
    stages = (
        {"name": "eager"},
        {"name": "legacy", "parent": "eager"},
        {"name": "ir", "parent": "legacy"},
        {"name": "traced", "parent": "eager"},
    )

    def __init__(self, device: str, options: dict[str, str]) -> None:
        if device != "cpu":
            raise ValueError(f"the engine's Python module cannot use device '{device}'")
        self.version = getattr(engine, "__version__", "embedded")
        self._static_runs = 0
        self._dtype_class = type(engine.to_tensor(0).dtype)

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, engine.Tensor)

    def is_dtype(self, value: Any) -> bool:
        return isinstance(value, self._dtype_class)

    def to_numpy(self, tensor: Any) -> Any:
        return tensor.numpy()

    def from_numpy(self, array: Any, dtype: str) -> Any:
        return engine.to_tensor(np.array(array), dtype=getattr(engine, dtype))

    def storage(self, tensor: Any) -> int:
        return int(tensor.storage_id())

    def reset(self) -> None:
        engine.reset_tracer()

    def compile(self, function: Any, stage: str, options: dict[str, str]) -> Any:
        if stage == "traced":
            return engine.symbolic_translate(function)
        static = engine.to_static(function, executor=stage)

        # to_static never falls back to eager, and the tracer's counts leave it out.
        def counted(*arguments: Any) -> Any:
            result = static(*arguments)
            self._static_runs += 1
            return result

        return counted

    def graph_runs(self) -> int:
        return self._static_runs + int(engine.tracer_counts()["graph_runs"])

    def take_coverage(self) -> bytes:
        return bytes(engine.take_coverage())

    def spelling(self, stage: str, options: dict[str, str], fact: dict[str, Any]) -> dict[str, Any]:
        fault = os.environ.get(_FAULT_VARIABLE)
        return {
            "imports": ["from tensorsift import engine"],
            "notes": [f"Run with {_FAULT_VARIABLE}={fault}, which the engine reads."]
            if fault
            else [],
            "compiled": _COMPILED[stage],
            "is_tensor": "isinstance({0}, engine.Tensor)",
            "to_numpy": "{0}.numpy()",
            "shares_memory": "{0}.storage_id() == {1}.storage_id()",
        }
