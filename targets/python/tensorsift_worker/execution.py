"""Calls snippets on one stage, alone or packed, and records what happened."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from .errors import RequestError, describe_error
from .framework import Framework, Options, Stage
from .snippet import Snippet
from .values import REAL_FLOATS, Snapshotter, Value, tensors_in

# A CALL of docs/protocol.md.
Call = dict[str, Any]
Arguments = tuple[Any, ...]


class Runner:
    def __init__(
        self, framework: Framework, stage: Stage, options: Options, open_instances: bool = False
    ) -> None:
        self._framework = framework
        self._stage = stage
        self._options = options
        self._open_instances = open_instances
        self._is_recomputing = False

    def run_source(self, source: str, with_steps: bool = False) -> dict[str, Any]:
        if not with_steps:
            with Snippet(source) as snippet:
                return self.run(snippet, snippet.inputs(), seeds=True)
        steps: list[Value] = []

        def step(value: Any = None) -> None:
            # A framework without a tape runs `f` again for its gradients, on values without data.
            if not self._is_recomputing:
                steps.append(Snapshotter(self._framework).take(value))

        with Snippet(source, {"_step": step}) as snippet:
            return self.run(snippet, snippet.inputs(), steps, seeds=True)

    def run(
        self,
        snippet: Snippet,
        inputs: Sequence[Arguments],
        steps: list[Value] | None = None,
        seeds: bool = False,
    ) -> dict[str, Any]:
        """With `seeds`, the nth call has seed n, as in the reference."""
        function = self._prepare(snippet.f)
        runs_before = self._graph_runs()
        calls = []
        for number, arguments in enumerate(inputs, 1):
            if seeds and hasattr(self._framework.adapter, "seed"):
                self._framework.adapter.seed(number)
            calls.append(self._call(snippet, function, arguments))
            if steps is not None:
                calls[-1]["steps"] = steps.copy()
                steps.clear()
        return {"calls": calls, "compiled": self._graph_runs() - runs_before}

    def run_packed(self, sources: Sequence[str]) -> list[dict[str, Any]] | None:
        """One compiled function calls every member. None if that function fails."""
        with ExitStack() as stack:
            members = [stack.enter_context(Snippet(source)) for source in sources]
            inputs = [member.inputs() for member in members]
            if len({len(calls) for calls in inputs}) != 1:
                raise RequestError("the members of a pack must have equally many calls")
            if any(len({len(arguments) for arguments in calls}) != 1 for calls in inputs):
                return None
            functions = {f"f{number}": member.f for number, member in enumerate(members)}
            source = _pack_source([len(calls[0]) for calls in inputs])
            function = self._prepare(stack.enter_context(Snippet(source, functions)).f)
            runs_before = self._graph_runs()
            try:
                rounds = [self._call_packed(members, function, row) for row in zip(*inputs)]
            except (Exception, SystemExit):
                return None
            compiled = self._graph_runs() - runs_before
            return [{"calls": list(calls), "compiled": compiled} for calls in zip(*rounds)]

    def _prepare(self, function: Any) -> Any:
        if self._stage.compiles:
            self._framework.reset()
        try:
            return self._framework.wrap(function, self._stage, self._options)
        except Exception as error:
            failure = error

        # A stage that compiles at once fails where a lazy one would fail in the call.
        def fail(*arguments: Any) -> None:
            raise failure

        return fail

    def _graph_runs(self) -> int:
        return self._framework.graph_runs() if self._stage.compiles else 0

    def _call(self, snippet: Snippet, function: Any, arguments: Arguments) -> Call:
        positions = self._differentiated(snippet, arguments)
        snapshots = Snapshotter(self._framework, self._open_instances)
        try:
            result = function(*arguments)
            self._framework.synchronize()
            # Reading a result can fail too: lazy frameworks report errors only then.
            call = {"result": snapshots.take(result)}
        except (Exception, SystemExit) as error:
            call = {"raised": self._describe(error)}
        call.update(_state(snapshots, snippet, arguments))
        if positions:
            call["gradients"] = [None] * len(arguments)
        if positions and "result" in call:
            try:
                call["gradients"] = self._gradients(function, arguments, positions, result)
            except Exception as error:
                del call["result"]
                call["raised"] = self._describe(error)
        return call

    def _describe(self, error: BaseException) -> dict[str, Any]:
        raised = describe_error(error)
        if self._stage.compiles and self._framework.refuses(raised):
            raised["refused"] = True
        return raised

    def _call_packed(
        self, members: list[Snippet], function: Any, row: Sequence[Arguments]
    ) -> list[Call]:
        wanted = [self._differentiated(*pair) for pair in zip(members, row)]
        flat = tuple(argument for arguments in row for argument in arguments)
        results = function(*flat)
        calls, positions, starts = [], [], [0]
        for member, arguments, result, own in zip(members, row, results, wanted):
            snapshots = Snapshotter(self._framework)
            calls.append({"result": snapshots.take(result), **_state(snapshots, member, arguments)})
            positions += [starts[-1] + position for position in own]
            starts.append(starts[-1] + len(arguments))
        if positions:
            # A compiled backward pass may run only once, so all members share it.
            gradients = self._gradients(function, flat, positions, results)
            for call, own, start, end in zip(calls, wanted, starts, starts[1:]):
                if own:
                    call["gradients"] = gradients[start:end]
        return calls

    def _differentiated(self, snippet: Snippet, arguments: Arguments) -> list[int]:
        framework = self._framework
        if framework.gradients is None or not self._stage.differentiates:
            return []
        if framework.requires_grad is None:
            named = snippet.namespace.get("DIFFERENTIATE", ())
            return [position for position in range(len(arguments)) if position in named]
        return [
            position
            for position, argument in enumerate(arguments)
            if framework.is_tensor(argument) and framework.requires_grad(argument)
        ]

    def _differentiable(self, result: Any) -> list[Any]:
        framework = self._framework
        return [
            tensor
            for tensor in tensors_in(result, framework)
            if framework.dtype_name(tensor.dtype) in REAL_FLOATS
            and (framework.requires_grad is None or framework.requires_grad(tensor))
        ]

    def _gradients(
        self, function: Any, arguments: Arguments, positions: list[int], result: Any
    ) -> list[Value]:
        framework = self._framework
        assert framework.gradients is not None
        snapshots: list[Value] = [None] * len(arguments)
        outputs = self._differentiable(result)
        if not outputs:
            return snapshots

        def recompute(*replacements: Any) -> list[Any]:
            replaced = dict(zip(positions, replacements))
            changed = [replaced.get(place, argument) for place, argument in enumerate(arguments)]
            self._is_recomputing = True
            try:
                return self._differentiable(function(*changed))
            finally:
                self._is_recomputing = False

        cotangents = [
            framework.from_numpy(_cotangent(output.shape), framework.dtype_name(output.dtype))
            for output in outputs
        ]
        inputs = [arguments[position] for position in positions]
        gradients = framework.gradients(outputs, cotangents, inputs, recompute)
        for position, gradient in zip(positions, gradients):
            snapshot = snapshots[position] = Snapshotter(framework).take(gradient)
            if snapshot is not None:
                # Whether gradients share memory is nobody's promise.
                snapshot["storage"] = None
        return snapshots


def _state(snapshots: Snapshotter, snippet: Snippet, arguments: Arguments) -> Call:
    return {
        "arguments": [snapshots.take(argument) for argument in arguments],
        "globals": snapshots.take(snippet.data()),
    }


def _cotangent(shape: Sequence[int]) -> Any:
    return ((1 + np.arange(math.prod(shape)) % 7) / 4).reshape(tuple(shape))


def _pack_source(arities: list[int]) -> str:
    groups = [[f"a{member}_{i}" for i in range(arity)] for member, arity in enumerate(arities)]
    parameters = ", ".join(name for group in groups for name in group)
    calls = "".join(f"f{member}({', '.join(group)}), " for member, group in enumerate(groups))
    return f"def f({parameters}):\n    return ({calls})\n"
