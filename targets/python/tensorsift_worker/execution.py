"""Calls snippets on one stage, alone or packed, and records what happened."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, Union

import numpy as np

from . import records
from .errors import describe_error
from .framework import SEED, Framework, Options, Stage
from .packs import calls_of_pack, pack_of
from .recipes import Program, Recipe, load
from .snippet import Snippet
from .values import REAL_FLOATS, Snapshotter, tensors_in

Arguments = tuple[Any, ...]
Loaded = Union[Snippet, Program]

NO_GLOBALS = records.keyed_value("dict", [], [])


class Runner:
    def __init__(self, framework: Framework, stage: Stage, options: Options) -> None:
        self._framework = framework
        self._stage = stage
        self._options = options
        self._snapshots = Snapshotter(framework)
        # Whether steps or gradients share memory is nobody's promise.
        self._encode_alone = Snapshotter(framework, sees_sharing=False).encode
        self._steps: list[bytes] = []
        self.is_recomputing = False
        self.errors: list[dict[str, Any]] = []

    def run(self, snippet: Snippet, inputs: Sequence[Arguments]) -> dict[str, Any]:
        """The `calls` and `compiled` of a RUN, for the worker's own use."""
        return records.Reader(self._record(snippet, inputs)).run()

    def record(self, case: str | Recipe, with_steps: bool = False) -> bytes:
        """A RUN, in which the nth call has seed n, as in the reference."""
        # Its inputs may be drawn, and must be those that were lifted.
        if isinstance(case, str):
            self._framework.seed(SEED)
        loaded = load(case, self._note_step if with_steps else None)
        try:
            seed = getattr(self._framework.adapter, "seed", None)
            return self._record(loaded, loaded.inputs(), seed)
        finally:
            loaded.close()

    def record_packed(self, cases: Sequence[str | Recipe], is_whole: bool) -> list[bytes]:
        """One compiled function calls every member. Raises PackFailed if that function fails."""
        with ExitStack() as stack, self._framework.packing():
            members = [stack.enter_context(closing(load(case))) for case in cases]
            inputs = [member.inputs() for member in members]
            return self._record_rounds(
                members, inputs, is_whole, partial(self._call_packed, members)
            )

    def _record_rounds(
        self,
        members: Sequence[Loaded],
        inputs: Sequence[Any],
        is_whole: bool,
        call_all: Callable[[Any, Any], list[bytes]],
    ) -> list[bytes]:
        """`call_all` gets the pack's function, and one call's arguments for each member."""
        with pack_of(members, inputs) as pack:
            function = self._prepare(pack.f)
            runs_before = self._graph_runs()
            with calls_of_pack(self._framework, members, is_whole):
                rounds = [call_all(function, row) for row in zip(*inputs)]
            compiled = self._graph_runs() - runs_before
            return [records.run(compiled, calls) for calls in zip(*rounds)]

    def _record(self, snippet: Loaded, inputs: Sequence[Arguments], seed: Any = None) -> bytes:
        function = self._prepare(snippet.f)
        runs_before = self._graph_runs()
        calls = []
        for number, arguments in enumerate(inputs, 1):
            if seed is not None:
                seed(number)
            calls.append(self._call(snippet, function, arguments))
            self._steps.clear()
        return records.run(self._graph_runs() - runs_before, calls)

    def _note_step(self, value: Any) -> None:
        # A framework without a tape runs `f` again for its gradients, on values without data.
        if not self.is_recomputing:
            self._steps.append(self._encode_alone(value))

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

    def _call(self, snippet: Loaded, function: Any, arguments: Arguments) -> bytes:
        positions = self._differentiated(snippet, arguments)
        gradients = [records.NONE] * len(arguments) if positions else []
        try:
            result = function(*arguments)
            self._framework.synchronize()
            # Reading a result can fail too: lazy frameworks report errors only then.
            outcome = records.returned(self._snapshots.encode(result))
        except (Exception, SystemExit) as error:
            outcome, positions = self._raised(error), []
        state = self._state(snippet, arguments)
        if positions:
            try:
                gradients = self._gradients(function, arguments, positions, result)
            except Exception as error:
                outcome = self._raised(error)
        return records.call(outcome, state, gradients, self._steps)

    def _raised(self, error: BaseException) -> bytes:
        described = describe_error(error)
        self.errors.append(described)
        is_refusal = self._stage.compiles and self._framework.refuses(described)
        return records.raised(described, bool(is_refusal))

    def _state(self, snippet: Loaded, arguments: Arguments) -> bytes:
        """The arguments and the globals: the last snapshots that may share a result's memory."""
        encode = self._snapshots.encode
        data = snippet.data()
        state = records.listed([*map(encode, arguments)]) + (encode(data) if data else NO_GLOBALS)
        self._snapshots.forget()
        return state

    def _call_packed(
        self, members: list[Loaded], function: Any, row: Sequence[Arguments]
    ) -> list[bytes]:
        wanted = [self._differentiated(*pair) for pair in zip(members, row)]
        flat = tuple(argument for arguments in row for argument in arguments)
        results = function(*flat)
        observed, positions, starts = [], [], [0]
        for member, arguments, result, own in zip(members, row, results, wanted):
            outcome = records.returned(self._snapshots.encode(result))
            observed.append((outcome, self._state(member, arguments)))
            positions += [starts[-1] + position for position in own]
            starts.append(starts[-1] + len(arguments))
        # A compiled backward pass may run only once, so all members share it.
        gradients = self._gradients(function, flat, positions, results) if positions else []
        return [
            records.call(outcome, state, gradients[start:end] if own else [])
            for (outcome, state), own, start, end in zip(observed, wanted, starts, starts[1:])
        ]

    def _differentiated(self, snippet: Loaded, arguments: Arguments) -> list[int]:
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
    ) -> list[bytes]:
        framework = self._framework
        assert framework.gradients is not None
        snapshots = [records.NONE] * len(arguments)
        outputs = self._differentiable(result)
        if not outputs:
            return snapshots

        def recompute(*replacements: Any) -> list[Any]:
            replaced = dict(zip(positions, replacements))
            changed = [replaced.get(place, argument) for place, argument in enumerate(arguments)]
            self.is_recomputing = True
            try:
                return self._differentiable(function(*changed))
            finally:
                self.is_recomputing = False

        cotangents = [
            framework.from_numpy(_cotangent(output.shape), framework.dtype_name(output.dtype))
            for output in outputs
        ]
        inputs = [arguments[position] for position in positions]
        gradients = framework.gradients(outputs, cotangents, inputs, recompute)
        for position, gradient in zip(positions, gradients):
            snapshots[position] = self._encode_alone(gradient)
        return snapshots


def _cotangent(shape: Sequence[int]) -> Any:
    return ((1 + np.arange(math.prod(shape)) % 7) / 4).reshape(tuple(shape))
