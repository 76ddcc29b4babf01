"""Proves that a stage really compiles, and that a wrong answer would be seen."""

from __future__ import annotations

import numpy as np

from .errors import RequestError
from .execution import Runner
from .framework import Framework, Stage
from .snippet import Snippet
from .values import elements_of

# The second result is the planted wrong answer: `error` is zero in all but one element.
_SOURCE = "def f(x, error):\n    y = x * x + x\n    return y, y + error\n"
# A backend may have few operators, and may get any of them wrong.
_SMALL_PROGRAMS = ("x * x + x", "x + x", "x.relu()", "x[None] @ x[:, None]", "x.sum()", "x.exp()")
_LENGTH = 19
_PLANTED_AT = 17


def check_stage(framework: Framework, stage: Stage) -> None:
    if stage.parent is not None and framework.stage(stage.parent).upstream and not stage.upstream:
        _require_a_graph(framework, stage)
        stage = framework.stage(stage.parent)
    target = f"{framework.name}:{stage.name}"
    x = np.arange(_LENGTH, dtype=np.float32)
    error = np.where(x == _PLANTED_AT, np.float32(2.0**-15), np.float32(0))
    arguments = (framework.from_numpy(x, "float32"), framework.from_numpy(error, "float32"))
    with Snippet(_SOURCE) as snippet:
        run = Runner(framework, stage, framework.options_with({})).run(snippet, [arguments])
    call = run["calls"][0]
    if "raised" in call:
        raised = call["raised"]
        raise RequestError(f"{target} cannot run x * x + x: {raised['type']}: {raised['message']}")
    if stage.compiles and run["compiled"] == 0:
        raise RequestError(f"{target} ran no compiled graph, so testing it would prove nothing")
    results = (call["result"] or {}).get("items", [])
    if [result and (result["type"], result.get("shape")) for result in results] != [
        ("tensor", [_LENGTH])
    ] * 2:
        raise RequestError(f"{target} did not return the two tensors of its self-check")
    right, planted = (np.flatnonzero(elements_of(result) != x * x + x) for result in results)
    if right.size:
        raise RequestError(f"{target} computes x * x + x wrongly, or its adapter misreads tensors")
    if planted.tolist() != [_PLANTED_AT]:
        raise RequestError(f"{target}: a planted wrong answer went unseen")


def _require_a_graph(framework: Framework, stage: Stage) -> None:
    causes = []
    for code in _SMALL_PROGRAMS:
        x = framework.from_numpy(np.arange(_LENGTH), "float32")
        with Snippet(f"def f(x):\n    return {code}\n") as snippet:
            run = Runner(framework, stage, framework.options_with({})).run(snippet, [(x,)])
        raised = run["calls"][0].get("raised")
        if run["compiled"] and not raised:
            return
        outcome = f"raises {raised['type']}: {raised['message']}" if raised else "runs eagerly"
        causes.append(f"{code} {outcome}")
    raise RequestError(f"{framework.name}:{stage.name} ran no graph: {causes[0]}")
