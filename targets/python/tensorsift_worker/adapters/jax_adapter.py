"""JAX: eager, and jax.jit, in 64-bit mode."""

from __future__ import annotations

import inspect
import os
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..errors import refuse_keywords
from .catalogues import rows_of
from .cuda_errors import abort_if_broken, spelling_of_crash

_ENVIRONMENT = {"JAX_ENABLE_X64": "1"}
# By default the first process takes three quarters of the GPU's memory.
_SHARES_GPU = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
_ONE_THREAD = "--xla_cpu_multi_thread_eigen=false"
# How jit declines Python that depends on traced values. It is documented to.
_REFUSALS = {"JAXTypeError", "JAXIndexError"}
_REFUSAL_TEXTS = (
    "as an abstract array",
    "not a valid JAX type",
    "Shapes must be 1D sequences of concrete values",
    "must have static start/stop/step",
    "Slice entries must be static",
)
_BACKWARD = """
    def backward(function, arguments, result):
        def outputs(*wanted):
            given = dict(enumerate(arguments)) | dict(zip(DIFFERENTIATE, wanted))
            arrays = [y for y in flatten(function(*given.values())) if isinstance(y, jax.Array)]
            return [y for y in arrays if jax.numpy.issubdtype(y.dtype, jax.numpy.floating)]

        found, pullback = jax.vjp(outputs, *(arguments[i] for i in DIFFERENTIATE))
        seeds = [jax.numpy.asarray(weights(y.shape), y.dtype) for y in found]
        return dict(zip(DIFFERENTIATE, pullback(seeds)))
"""


class Adapter:
    name = "jax"
    dialect = "jax"
    version = jax.__version__
    variable_prefixes = ("XLA_FLAGS", "JAX_")
    compiler = "jax.jit"
    catalogue = rows_of("jax")
    compiler_packages = ("jax._src",)
    stages = (
        # Even eagerly each primitive is compiled, and the gradient of a scan has hundreds.
        {"name": "eager", "timeout": 90},
        {
            "name": "jit",
            "parent": "eager",
            "packs": True,
            "traces": True,
            "pure": True,
            "converts": dict.fromkeys(("python", "numpy", "ndarray"), "tensor"),
        },
    )

    def __init__(self, device: str, options: dict[str, str]) -> None:
        if device not in ("cpu", "cuda"):
            raise ValueError(f"JAX has no device '{device}'")
        os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {_ONE_THREAD}".strip()
        os.environ.update(_SHARES_GPU)
        # XLA sizes its thread pools by this.
        os.environ["NPROC"] = "1"
        jax.config.update("jax_platforms", device)
        # A user's own cache would gain an entry for each case, and keep it.
        jax.config.update("jax_compilation_cache_dir", None)
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        jax.config.update("jax_traceback_filtering", "off")
        try:
            self.details = {"device": jax.devices()[0].device_kind}
        except (RuntimeError, AssertionError) as error:
            why = str(error) or "it sees no GPU, or lacks its CUDA plugin"
            raise ValueError(f"JAX {self.version} cannot use device '{device}': {why}") from None
        if device == "cuda":
            self.dialect = "jax_cuda"
        self._device = device
        self._graph_runs = 0

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, jax.Array)

    def is_dtype(self, value: Any) -> bool:
        return isinstance(value, type(jnp.float32))

    def dtype_name(self, dtype: Any) -> str:
        return str(getattr(dtype, "dtype", dtype))

    def synchronize(self) -> None:
        if self._device == "cuda":
            abort_if_broken(lambda: jax.device_put(1.0).item())

    def to_numpy(self, tensor: Any) -> Any:
        # Under `vjp` a tracer has its values, though NumPy may not see them.
        if isinstance(tensor, jax.core.Tracer) and tensor.to_concrete_value() is not None:
            tensor = tensor.to_concrete_value()
        # The GPU reports a failed kernel only to whoever waits for its result.
        if self._device == "cuda":
            try:
                tensor.block_until_ready()
            finally:
                self.synchronize()
        return np.asarray(tensor, np.float32 if tensor.dtype == jnp.bfloat16 else None)

    def from_numpy(self, array: Any, dtype: str) -> Any:
        return jax.device_put(np.array(array, jnp.dtype(dtype)))

    def is_plain(self, tensor: Any) -> bool:
        """A weakly typed array promotes as a Python scalar does."""
        return not tensor.weak_type

    def gradients(self, outputs: Any, cotangents: Any, inputs: Any, recompute: Any) -> Any:
        return jax.vjp(recompute, *inputs)[1](cotangents)

    def compile(self, function: Any, stage: str, options: dict[str, str]) -> Any:
        jitted = jax.jit(function)

        def counted(*arguments: Any) -> Any:
            result = jax.block_until_ready(jitted(*arguments))
            # JAX_DISABLE_JIT makes jit a plain call.
            self._graph_runs += not jax.config.jax_disable_jit
            return result

        return counted

    def read_compile(self, function: Any, keywords: dict[str, Any]) -> dict[str, Any]:
        refuse_keywords(self.compiler, keywords, "static_argnums", "static_argnames")
        given = jax.tree.leaves(keywords)
        # Either keyword holds for an argument however it is passed.
        places = enumerate(inspect.signature(function).parameters) if given else ()
        static = [key for place in places if set(place) & set(given) for key in place]
        return {"stage": "jit", "options": {}, "static": [*given, *static]}

    def graph_runs(self) -> int:
        return self._graph_runs

    def refuses(self, raised: dict[str, Any]) -> bool:
        named = _REFUSALS.intersection(raised["bases"])
        return bool(named) or any(text in raised["message"] for text in _REFUSAL_TEXTS)

    def spelling(self, stage: str, options: dict[str, str], fact: dict[str, Any]) -> dict[str, Any]:
        environment = {**_ENVIRONMENT, "JAX_PLATFORMS": self._device}
        on_gpu: dict[str, Any] = {}
        if self._device == "cuda":
            environment.update(_SHARES_GPU)
            if fact["kind"] == "crash":
                on_gpu = spelling_of_crash("jax.device_put(1.0).item()")
        return {
            **on_gpu,
            "imports": ["import jax"],
            "environment": environment,
            "compiled": "jax.jit(f)" if stage == "jit" else "f",
            "is_tensor": "isinstance({0}, jax.Array)",
            "backward": _BACKWARD,
        }
