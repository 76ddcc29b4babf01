"""Runs a worker of any release, and writes down what it reaches of inductor."""

from __future__ import annotations

from typing import Any

import torch
from torch._inductor import compile_fx, lowering, pattern_matcher
from torch._inductor.graph import GraphLowering
from watching import before_each_call, run_worker

_MARKS_IN_CODE = {"threaded": "#pragma omp parallel", "tiled": "transpose_mxn"}

found: dict[str, list[str]] = {"operators": [], "lowered": [], "rewrites": [], "code": []}
# Of the compilation under way. They count once it has generated code.
pending: set[str] = set()


def add(kind: str, name: str) -> None:
    if name not in found[kind]:
        found[kind].append(name)


def operators_in(module: Any) -> list[tuple[str, Any]]:
    """Each node remembers the operator from whose decomposition it comes."""
    graphs = (one.graph for one in module.modules() if isinstance(one, torch.fx.GraphModule))
    return [
        (origin.overloadpacket.__name__, node.target)
        for graph in graphs
        for node in graph.nodes
        if isinstance(origin := node.meta.get("original_aten"), torch._ops.OpOverload)
        and origin.namespace == "aten"
    ]


def note_graph(module: Any, *rest: Any) -> None:
    pending.update(name for name, _ in operators_in(module))


def note_rewrite(entry: Any, *rest: Any) -> None:
    handler = getattr(entry, "handler", None)
    add("rewrites", getattr(entry, "pattern_name", None) or getattr(handler, "__name__", "unnamed"))


def watch_code() -> None:
    generate = GraphLowering.codegen

    def watched(graph: Any) -> Any:
        try:
            code = generate(graph)
            for name in pending:
                add("operators", name)
        finally:
            pending.clear()
        for name, target in operators_in(graph.orig_gm):
            add("operators", name)
            if isinstance(target, torch._ops.OpOverload) and target not in lowering.fallbacks:
                add("lowered", name)
        for kind, mark in _MARKS_IN_CODE.items():
            found["code"] += [kind] * (mark in code[0].value)
        found["code"].append("all")
        return code

    GraphLowering.codegen = watched


if __name__ == "__main__":
    for passes in ("_recursive_joint_graph_passes", "_recursive_post_grad_passes"):
        before_each_call(compile_fx, passes, note_graph)
    for entry_class in pattern_matcher.PatternEntry.__subclasses__():
        before_each_call(entry_class, "apply", note_rewrite)
    watch_code()
    run_worker(lambda: found)
