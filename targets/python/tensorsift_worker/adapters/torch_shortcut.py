"""Inductor up to its loops, which are then interpreted, as generating code is most of its time.

That tests its decompositions, graph passes and lowerings, but not fusion or the C++ code.
"""

from __future__ import annotations

from typing import Any
from unittest.mock import patch

import torch
from torch._functorch import config
from torch._inductor import compile_fx, scheduler
from torch._inductor.codegen.cpp import CppScheduling
from torch._inductor.virtualized import V

from .torch_loops import can_interpret, run_loops

# The code that inductor writes finds them here, by their position.
BODIES: list[Any] = []


class _Interpreting(CppScheduling):  # type: ignore[misc]
    def can_fuse_vertical(self, first: Any, second: Any) -> bool:
        return False

    can_fuse_horizontal = can_fuse_vertical_outer_loop = can_fuse_vertical

    def codegen_node(self, fused: Any) -> None:
        if not all(can_interpret(node._body) for node in fused.get_nodes()):
            super().codegen_node(fused)
            return
        self.flush()
        for node in fused.get_nodes():
            node.mark_run()
            self._write_call(node._body)

    def _write_call(self, body: Any) -> None:
        renamed = self.scheduler.mutation_real_name
        buffers = {use.buffer_name for uses in body.memory_usage.values() for use in uses} - {None}
        limits = (shim.clone.keywords["size"] for shim in _indirections(body))
        expressions = [*body.indexing_exprs.values(), *body.var_ranges.values(), *limits]
        symbols = {s for one in expressions for s in getattr(one, "free_symbols", ())}
        symbols -= {*body.var_ranges, *body.indirect_vars}
        names = {name: renamed.get(name, name) for name in (*buffers, *map(str, symbols))}
        values = ", ".join(f"{name}={value}" for name, value in sorted(names.items()))
        here = f"__import__('sys').modules[{__name__!r}]"
        V.graph.wrapper_code.writeline(f"{here}.run_body({len(BODIES)}, {values})")
        BODIES.append(body)


def _indirections(body: Any) -> list[Any]:
    return [shim for name, shim in body.submodules.items() if name.startswith("set_indirect")]


def run_body(position: int, /, **values: Any) -> None:
    with torch.no_grad():
        run_loops(BODIES[position], values)


def _compile_graph(*arguments: Any, **keywords: Any) -> Any:
    # A backward pass is compiled later, so these cannot be set around the whole.
    uncached = torch._inductor.config.patch(fx_graph_cache=False, max_fusion_size=1)
    with uncached, patch.object(scheduler, "get_scheduling_for_device", lambda _: _Interpreting):
        return compile_fx.compile_fx_inner(*arguments, **keywords)


def without_codegen(graph: Any, inputs: Any) -> Any:
    """A backend for `torch.compile`. The caches would take its results for inductor's own."""
    with config.patch(enable_autograd_cache=False):
        return compile_fx.compile_fx(graph, inputs, inner_compile=_compile_graph)
