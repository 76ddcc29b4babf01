"""PyTorch with a stage `faulty`, on which one intermediate or one weight's gradient is too large.

Its options are `error`, and one of `intermediate`, `gradient` and `operator`. The first two say how
far through the graph the fault lies, from 0 to 1; the last names an ATen operator.
"""

from __future__ import annotations

from typing import Any

import torch
from tensorsift_worker.adapters import torch_adapter


def faulty(options: dict[str, str]) -> Any:
    from functorch.compile import make_boxed_func
    from torch._dynamo.backends.common import aot_autograd

    computing = ("addmm", "mm", "bmm", "convolution", "add", "mul", "tanh", "sigmoid", "relu")

    def planted(module: Any, nodes: list[Any], share: str) -> Any:
        for node in nodes[int(float(share) * len(nodes)) :][:1]:
            with module.graph.inserting_after(node):
                factor = 1 + float(options["error"])
                wrong = module.graph.call_function(torch.ops.aten.mul.Tensor, (node, factor))
            node.replace_all_uses_with(wrong, lambda user, wrong=wrong: user is not wrong)
        module.recompile()
        return make_boxed_func(module.forward)

    def is_float(node: Any, least_rank: int = 0) -> bool:
        value: Any = node.meta.get("val") if node is not None else None
        return bool(
            torch.is_tensor(value) and value.is_floating_point() and value.dim() >= least_rank
        )

    def forward(module: Any, inputs: Any) -> Any:
        names = (
            (*computing, "gelu", "silu", "_softmax")
            if "intermediate" in options
            else [options.get("operator")]
        )
        nodes = [node for node in module.graph.nodes if is_float(node)]
        nodes = [node for node in nodes if f"{node.target}..".split(".")[1] in names]
        return planted(module, nodes, options.get("intermediate", "0"))

    def backward(module: Any, inputs: Any) -> Any:
        gradients = list(module.graph.nodes)[-1].args[0] if "gradient" in options else []
        weights = [node for node in gradients if is_float(node, 2)]
        return planted(module, weights, options.get("gradient", "0"))

    return aot_autograd(fw_compiler=forward, bw_compiler=backward)


class Adapter(torch_adapter.Adapter):
    option_names = ("error", "intermediate", "gradient", "operator")

    def __init__(self, device: str, options: dict[str, str]) -> None:
        super().__init__(device, options)
        self.stages = [{"name": "eager"}, {"name": "faulty", "parent": "eager"}]

    def compile(self, function: Any, stage: str, options: dict[str, str]) -> Any:
        # A snippet may carry its own fault, so that one worker serves many.
        given = {**options, **function.__globals__.get("FAULT", {})}
        return torch.compile(function, backend=faulty(given))

    def spelling(self, stage: str, options: dict[str, str], fact: dict[str, Any]) -> dict[str, Any]:
        spelling = super().spelling("eager", options, fact)
        if stage == "faulty":
            compiled = f"torch.compile(f, backend=faulty({options!r}))"
            spelling.update(helpers=[faulty], compiled=compiled)
        return spelling
