"""Inductor's decompositions and graph passes, with the graph then run as it stands."""

from __future__ import annotations

from typing import Any
from unittest.mock import patch

import torch
from torch._functorch import config
from torch._inductor import compile_fx, pattern_matcher
from torch._inductor.virtualized import V


def _rewrite(graph: Any, inputs: Any, is_inference: bool = False, **rest: Any) -> Any:
    compile_fx.view_to_reshape(graph)
    with torch.no_grad():
        fake_mode = compile_fx.fake_tensor_prop(graph, inputs)
    # What these rewrites put in can only be lowered.
    with V.set_fake_mode(fake_mode), patch.object(pattern_matcher.LoweringPatternEntry, "apply"):
        compile_fx._recursive_post_grad_passes(graph, is_inference=is_inference)

    def run(arguments: list[Any]) -> Any:
        with torch.no_grad():
            return graph(*arguments)

    run._boxed_call = True  # type: ignore[attr-defined]
    return run


def without_codegen(graph: Any, inputs: Any) -> Any:
    """A backend for `torch.compile`."""
    # That cache would take the result for inductor's own.
    uncached = {"fx_graph_cache": False}
    with config.patch(enable_autograd_cache=False), torch._inductor.config.patch(uncached):
        return compile_fx.compile_fx(graph, inputs, inner_compile=_rewrite)
