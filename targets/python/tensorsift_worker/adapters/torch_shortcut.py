"""Inductor up to its loops, which are then interpreted, as generating code is most of its time.

That tests its decompositions, graph passes and lowerings, but not fusion. Loops can still go on to
the C++ compiler if they have an operation that it has not yet had on their dtypes.
"""

from __future__ import annotations

from functools import partial
from typing import Any
from unittest.mock import patch

import sympy
import torch
from torch._functorch import config
from torch._inductor import compile_fx, scheduler
from torch._inductor.codegen.cpp import CppScheduling
from torch._inductor.virtualized import V

from .torch_loops import can_interpret, run_loops

# The code that inductor writes finds them here, by their position.
_BODIES: list[Any] = []
# Below so many iterations, a loop has no whole vector.
_VECTOR = 16
# The features of loops whose C++ has run, and those that are new in the graph being compiled.
_known: set[tuple[Any, ...]] = set()
_new: set[tuple[Any, ...]] = set()


def _buffers_of(body: Any) -> set[str]:
    used = {use.buffer_name for uses in body.memory_usage.values() for use in uses} - {None}
    # An assertion has an output, but no memory.
    return used - set(V.graph.removed_buffers)


def _features_of(body: Any) -> set[tuple[Any, ...]]:
    """What picks the C++ that inductor writes for each operation of the body."""
    blocks = [body.root_block, *body.subblocks.values()]
    calls = [node for block in blocks for node in block.graph.nodes if node.op == "call_method"]
    operations = {node.args[3] if node.target == "reduction" else node.target for node in calls}
    extents = list(body.var_ranges.values())
    has_vectors = any(not n.is_number or n >= _VECTOR for n in map(sympy.sympify, extents))
    dtypes = {V.graph.get_dtype(name) for name in _buffers_of(body)}
    return {(operation, dtype, has_vectors) for operation in operations for dtype in dtypes}


class _Interpreting(CppScheduling):  # type: ignore[misc]
    def _is_interpreted(self, body: Any) -> bool:
        return can_interpret(body)

    def can_fuse_vertical(self, first: Any, second: Any) -> bool:
        return False

    can_fuse_horizontal = can_fuse_vertical_outer_loop = can_fuse_vertical

    def codegen_node(self, fused: Any) -> None:
        if not all(self._is_interpreted(node._body) for node in fused.get_nodes()):
            super().codegen_node(fused)
            return
        self.flush()
        for node in fused.get_nodes():
            node.mark_run()
            self._write_call(node._body)

    def _write_call(self, body: Any) -> None:
        renamed = self.scheduler.mutation_real_name
        limits = (shim.clone.keywords["size"] for shim in _indirections(body))
        expressions = [*body.indexing_exprs.values(), *body.var_ranges.values(), *limits]
        symbols = {s for one in expressions for s in getattr(one, "free_symbols", ())}
        symbols -= {*body.var_ranges, *body.indirect_vars}
        names = {name: renamed.get(name, name) for name in (*_buffers_of(body), *map(str, symbols))}
        values = ", ".join(f"{name}={value}" for name, value in sorted(names.items()))
        here = f"__import__('sys').modules[{__name__!r}]"
        V.graph.wrapper_code.writeline(f"{here}.run_body({len(_BODIES)}, {values})")
        _BODIES.append(body)


class _InterpretingTheKnown(_Interpreting):
    def _is_interpreted(self, body: Any) -> bool:
        features = _features_of(body) - _known
        _new.update(features)
        return not features and can_interpret(body)


def _indirections(body: Any) -> list[Any]:
    return [shim for name, shim in body.submodules.items() if name.startswith("set_indirect")]


def run_body(position: int, /, **values: Any) -> None:
    with torch.no_grad():
        run_loops(_BODIES[position], values)


def _compile_graph(scheduling: type, *arguments: Any, **keywords: Any) -> Any:
    # A backward pass is compiled later, so these cannot be set around the whole.
    uncached = torch._inductor.config.patch(fx_graph_cache=False, max_fusion_size=1)
    with uncached, patch.object(scheduler, "get_scheduling_for_device", lambda _: scheduling):
        _new.clear()
        graph = compile_fx.compile_fx_inner(*arguments, **keywords)
    if _new:
        graph.current_callable = partial(_run_and_learn, graph.current_callable, {*_new})
    return graph


def _run_and_learn(call: Any, features: set[tuple[Any, ...]], inputs: Any) -> Any:
    """C++ that does not build must be written again for each part of a pack that is bisected."""
    outputs = call(inputs)
    _known.update(features)
    return outputs


def backend_for(way: str) -> Any:
    """For `torch.compile`. It interprets the loops "always", or those that are "known"."""
    _BODIES.clear()
    inner = partial(_compile_graph, _Interpreting if way == "always" else _InterpretingTheKnown)

    def shortcut(graph: Any, inputs: Any) -> Any:
        # The caches would take its results for inductor's own.
        with config.patch(enable_autograd_cache=False):
            return compile_fx.compile_fx(graph, inputs, inner_compile=inner)

    return shortcut
