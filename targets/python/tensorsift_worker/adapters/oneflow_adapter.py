"""OneFlow: eager, and nn.Graph."""

from __future__ import annotations

from typing import Any

import numpy as np
import oneflow as flow

# How nn.Graph declines to give the value of a lazy tensor, or to return what is no tensor.
_REFUSAL_TEXTS = ("nn.Graph.build", "Only eager scalar tensor", "lazy tensor", "in eager mode")
_BACKWARD = """
    def backward(function, arguments, result):
        outputs = [y for y in flatten(result) if flow.is_tensor(y) and y.requires_grad]
        if outputs:
            seeds = [flow.tensor(weights(y.shape)).to(y.dtype) for y in outputs]
            flow.autograd.backward(outputs, seeds)
        return [getattr(x, "grad", None) for x in arguments]
"""


def run_graph(function: Any, arguments: Any) -> Any:
    """nn.Graph takes only tensors, and is built for one set of shapes."""

    class Graph(flow.nn.Graph):  # type: ignore[misc]
        def build(self, *tensors: Any) -> Any:
            lazy = iter(tensors)
            return function(*(next(lazy) if flow.is_tensor(x) else x for x in arguments))

    return Graph()(*filter(flow.is_tensor, arguments))


class Adapter:
    name = "oneflow"
    dialect = "oneflow"
    version = flow.__version__
    compiler_packages = ("oneflow.nn.graph", "oneflow.framework")
    stages = (
        {"name": "eager"},
        {"name": "graph", "parent": "eager", "pure": True, "differentiates": False},
    )

    def __init__(self, device: str, options: dict[str, str]) -> None:
        if device != "cpu":
            raise ValueError("OneFlow has no default device to set, so only the CPU is supported")
        flow.set_num_threads(1)
        self._graph_runs = 0

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, flow.Tensor)

    def is_dtype(self, value: Any) -> bool:
        return isinstance(value, flow.dtype)

    def to_numpy(self, tensor: Any) -> Any:
        return (tensor.float() if tensor.dtype == flow.bfloat16 else tensor).numpy()

    def from_numpy(self, array: Any, dtype: str) -> Any:
        if dtype == "bfloat16":
            return flow.tensor(np.array(array, np.float32)).to(flow.bfloat16)
        return flow.tensor(np.array(array, dtype))

    def storage(self, tensor: Any) -> int | None:
        """Tensors have no data_ptr, but numpy() is a view."""
        if tensor.dtype == flow.bfloat16:
            return None
        view = tensor.numpy()
        return int(view.__array_interface__["data"][0] - tensor.storage_offset() * view.itemsize)

    def strides(self, tensor: Any) -> Any:
        return tensor.stride()

    def requires_grad(self, tensor: Any) -> bool:
        return bool(tensor.requires_grad)

    def require_grad(self, tensor: Any) -> Any:
        return tensor.requires_grad_()

    def gradients(self, outputs: Any, cotangents: Any, inputs: Any, recompute: Any) -> Any:
        # autograd.grad cannot allow an unused input.
        for tensor in inputs:
            if not tensor.is_leaf:
                tensor.retain_grad()
            tensor.grad = None
        flow.autograd.backward(outputs, cotangents)
        return [tensor.grad for tensor in inputs]

    def seed(self, seed: int) -> None:
        flow.manual_seed(seed)

    def synchronize(self) -> None:
        """Operators run on another thread, where they draw their numbers and may crash."""
        flow._oneflow_internal.eager.Sync()

    def random_state(self) -> bytes:
        self.synchronize()
        return bytes(flow.get_rng_state().numpy())

    def compile(self, function: Any, stage: str, options: dict[str, str]) -> Any:
        def run(*arguments: Any) -> Any:
            result = run_graph(function, arguments)
            self.synchronize()
            self._graph_runs += 1
            return result

        return run

    def graph_runs(self) -> int:
        return self._graph_runs

    def refuses(self, raised: dict[str, Any]) -> bool:
        return any(text in raised["message"] for text in _REFUSAL_TEXTS)

    def spelling(self, stage: str, options: dict[str, str], fact: dict[str, Any]) -> dict[str, Any]:
        graph = {"helpers": [run_graph], "compiled": "lambda *given: run_graph(f, given)"}
        return {
            "imports": ["import oneflow as flow"],
            "is_tensor": "flow.is_tensor({0})",
            "to_numpy": "({0}.float() if {0}.dtype == flow.bfloat16 else {0}).numpy()",
            "view_as_numpy": "{0}.numpy()",
            "shares_memory": "np.may_share_memory({0}.numpy(), {1}.numpy())",
            "backward": _BACKWARD,
            **(graph if stage == "graph" else {}),
        }
