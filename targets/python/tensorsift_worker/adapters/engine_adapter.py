"""The embedded engine, through its Python module."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import tensorsift.engine as engine

_FAULT_VARIABLE = "TENSORSIFT_FAULT"
_DEVICE_VARIABLE = "TENSORSIFT_CUDA"
_TIMEOUT_SECONDS = 2
# The first case on the GPU also starts CUDA, which takes seconds where many workers do so at once.
_GPU_TIMEOUT_SECONDS = 30
_ON_GPU = "@cuda"
_BACKWARD = """
    def backward(function, arguments, result):
        def differentiable(values):
            return [x for x in values if isinstance(x, engine.Tensor) and not x.stop_gradient]

        wanted = differentiable(arguments)
        outputs = [y for y in differentiable(flatten(result)) if "float" in repr(y.dtype)]
        seeds = [engine.to_tensor(weights(y.shape), y.dtype) for y in outputs]
        by_identity = dict(zip(map(id, wanted), engine.grad(outputs, wanted, seeds)))
        return [by_identity.get(id(x)) for x in arguments]
"""


def _compiler(stage: str, options: dict[str, str]) -> tuple[str, dict[str, Any]]:
    """The function of the module that compiles for a stage, and its keywords."""
    stage = stage.removesuffix(_ON_GPU)
    keywords: dict[str, Any] = {}
    if stage != "traced":
        keywords["executor"] = stage
    elif "executor" in options:
        keywords["executor"] = options["executor"].removesuffix(_ON_GPU)
    if "passes" in options and keywords.get("executor") != "legacy":
        keywords["passes"] = int(options["passes"])
    return "symbolic_translate" if stage == "traced" else "to_static", keywords


def _check_options(options: dict[str, str]) -> None:
    if options.get("executor", "ir").removesuffix(_ON_GPU) not in ("legacy", "ir"):
        raise ValueError("the option executor must be legacy or ir")
    most = len(engine.pass_names())
    if options.get("passes", "0") not in map(str, range(most + 1)):
        raise ValueError(f"the option passes must be an integer from 0 to {most}")


def _twin_on_gpu(stage: dict[str, Any]) -> dict[str, Any]:
    problem = engine.cuda_problem()
    twin = {**stage, "usable": not problem, "why": problem, "timeout": _GPU_TIMEOUT_SECONDS}
    twin["traces"] = False
    twin.update(
        {key: stage[key] + _ON_GPU for key in ("name", "parent", "executor") if key in stage}
    )
    return {"parent": "eager", "compiles": "parent" in stage, **twin}


class Adapter:
    name = "engine"
    forks = True
    dialect = "engine"
    option_names = ("executor", "passes")
    stages = tuple(
        {**stage, "timeout": _TIMEOUT_SECONDS}
        for stage in (
            {"name": "eager"},
            {"name": "legacy", "parent": "eager"},
            {"name": "ir", "parent": "legacy", "passes": engine.pass_names()},
            {
                "name": "traced",
                "parent": "eager",
                "passes": engine.pass_names(),
                "executor": "ir",
                "traces": True,
            },
        )
    )

    def __init__(self, device: str, options: dict[str, str]) -> None:
        if device != "cpu":
            self.stages += tuple(map(_twin_on_gpu, self.stages))
            if not engine.cuda_problem():
                self.dialect = "engine_cuda"
                self.details = {"gpu": engine.cuda_name()}
        _check_options(options)
        self.version = getattr(engine, "__version__", "embedded")
        self._static_runs = 0
        self._returned_from_gpu = False
        self._backward: Any = engine.grad
        self._dtype_class = type(engine.to_tensor(0).dtype)

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, engine.Tensor)

    def is_dtype(self, value: Any) -> bool:
        return isinstance(value, self._dtype_class)

    dump = staticmethod(engine.Tensor.dump)

    def to_numpy(self, tensor: Any) -> Any:
        return tensor.numpy()

    def from_numpy(self, array: Any, dtype: str) -> Any:
        return engine.to_tensor(np.array(array), dtype=getattr(engine, dtype))

    def storage(self, tensor: Any) -> int:
        return int(tensor.storage_id())

    def requires_grad(self, tensor: Any) -> bool:
        return not tensor.stop_gradient

    def require_grad(self, tensor: Any) -> Any:
        tensor.stop_gradient = False
        return tensor

    def gradients(self, outputs: Any, cotangents: Any, inputs: Any, recompute: Any) -> Any:
        return self._backward(outputs, inputs, cotangents)

    def synchronize(self) -> None:
        """Follows each call that returns, so it tells the backward pass where that call ran."""
        self._backward = self._on_gpu(engine.grad) if self._returned_from_gpu else engine.grad
        self._returned_from_gpu = False

    def _on_gpu(self, function: Any) -> Any:
        def placed(*arguments: Any) -> Any:
            engine.set_device("cuda")
            try:
                return function(*arguments)
            finally:
                engine.synchronize()
                engine.set_device("cpu")

        return placed

    def seed(self, seed: int) -> None:
        engine.seed(seed)

    def reset(self) -> None:
        engine.reset_tracer()

    def compile(self, function: Any, stage: str, options: dict[str, str]) -> Any:
        if not stage.endswith(_ON_GPU):
            return self._compile(function, stage, options)
        placed = self._on_gpu(self._compile(function, stage.removesuffix(_ON_GPU), options))

        def noted(*arguments: Any) -> Any:
            result = placed(*arguments)
            self._returned_from_gpu = True
            return result

        return noted

    def _compile(self, function: Any, stage: str, options: dict[str, str]) -> Any:
        if stage == "eager":
            return function
        name, keywords = _compiler(stage, options)
        compiled = getattr(engine, name)(function, **keywords)
        if stage == "traced":
            return compiled

        # to_static never falls back to eager, and the tracer's counts leave it out.
        def counted(*arguments: Any) -> Any:
            result = compiled(*arguments)
            self._static_runs += 1
            return result

        return counted

    def graph_runs(self) -> int:
        return self._static_runs + int(engine.tracer_counts()["graph_runs"])

    def take_coverage(self) -> bytes:
        return bytes(engine.take_coverage())

    def spelling(self, stage: str, options: dict[str, str], fact: dict[str, Any]) -> dict[str, Any]:
        on_gpu = stage.endswith(_ON_GPU)
        variables = (_FAULT_VARIABLE, _DEVICE_VARIABLE) if on_gpu else (_FAULT_VARIABLE,)
        settings = " ".join(f"{key}={os.environ[key]}" for key in variables if os.environ.get(key))
        name, keywords = _compiler(stage, options)
        listed = "".join(f", {key}={value!r}" for key, value in keywords.items()).replace("'", '"')
        imports = ["from tensorsift import engine"]
        setup = ['engine.set_device("cuda")'] if on_gpu else []
        if on_gpu and fact["kind"] in ("crash", "hang"):
            # A kernel whose result is never read fails only when it is waited for.
            imports.insert(0, "import atexit")
            setup.append("atexit.register(engine.synchronize)")
        return {
            "imports": imports,
            "notes": [f"Run with {settings}, which the engine reads."] if settings else [],
            "setup": setup,
            "compiled": "f" if stage.startswith("eager") else f"engine.{name}(f{listed})",
            "is_tensor": "isinstance({0}, engine.Tensor)",
            "to_numpy": "{0}.numpy()",
            "shares_memory": "{0}.storage_id() == {1}.storage_id()",
            "requires_grad": "not {0}.stop_gradient",
            "backward": _BACKWARD,
            "seed": "engine.seed({0})",
        }
