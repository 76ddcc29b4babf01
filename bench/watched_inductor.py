"""Runs a worker of any release, and writes down what it reaches of inductor."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

import torch
from torch._inductor import compile_fx, lowering, pattern_matcher, scheduler
from torch._inductor.codegen.common import get_scheduling_for_device
from torch._inductor.graph import GraphLowering
from watching import before_each_call, run_worker

_MARKS_IN_CODE = {"threaded": "#pragma omp parallel", "tiled": "transpose_mxn"}

found: dict[str, list[str]] = defaultdict(list)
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
    name = getattr(entry, "pattern_name", None) or getattr(handler, "__name__", "unnamed")
    # Not again for each dtype, or for training.
    add("rewrites", re.sub(r"(_half|_bs1)*_(training|inference)$", "", name))


def note_code(graph: Any, code: str) -> None:
    nodes = operators_in(graph.orig_gm)
    takes_the_shortcut = scheduler.get_scheduling_for_device is not get_scheduling_for_device
    for name in {*pending, *(name for name, _ in nodes)}:
        add("operators", name)
        if not takes_the_shortcut:
            add("with_codegen", name)
    for name, target in nodes:
        if isinstance(target, torch._ops.OpOverload) and target not in lowering.fallbacks:
            add("lowered", name)
    if not takes_the_shortcut:
        found["code"] += ["all", *(kind for kind, mark in _MARKS_IN_CODE.items() if mark in code)]


def watch_code() -> None:
    generate = GraphLowering.codegen

    def watched(graph: Any) -> Any:
        try:
            code = generate(graph)
            note_code(graph, code[0].value)
        finally:
            pending.clear()
        return code

    GraphLowering.codegen = watched


if __name__ == "__main__":
    for passes in ("_recursive_joint_graph_passes", "_recursive_post_grad_passes"):
        before_each_call(compile_fx, passes, note_graph)
    for entry_class in pattern_matcher.PatternEntry.__subclasses__():
        before_each_call(entry_class, "apply", note_rewrite)
    watch_code()
    run_worker(lambda: found)
