"""Records all that a program outside the case language can change: its models too."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from .. import records
from ..errors import RequestError, describe_error
from ..execution import NO_GLOBALS, Arguments, Loaded, Runner
from ..framework import Framework, Options, Stage
from ..snippet import Snippet
from ..values import Snapshotter, tensors_in
from .models import models_in, tensors_of


class ModelRunner(Runner):
    """`names` are the globals that the snippet's functions mention."""

    def __init__(
        self, framework: Framework, stage: Stage, options: Options, names: set[str]
    ) -> None:
        super().__init__(framework, stage, options)
        # Holds while `f` runs.
        self.context: Any = nullcontext
        self.on_results: Callable[[list[Any]], None] = lambda tensors: None
        # As a reproducer would list them for its backward pass.
        self.parameters: list[str] = []
        self._snapshots = Snapshotter(framework, open_instances=True)
        self._names = names
        self._noted: set[int] = set()

    def record_calls(self, snippet: Snippet, inputs: list[Arguments], first_seed: int) -> bytes:
        return self._record(snippet, inputs, lambda call: self._framework.seed(first_seed + call))

    def record_expected(self, entries: list[Any]) -> bytes:
        state = records.listed([]) + NO_GLOBALS
        calls = [records.call(self._outcome_of(entry), state, []) for entry in entries]
        return records.run(0, calls)

    def note(self, number: int, value: Any) -> Any:
        """Keeps the first value that a numbered expression has in each call."""
        if number not in self._noted:
            self._noted.add(number)
            self._note_step((number, value))
        return value

    def roots(self, snippet: Loaded, arguments: Arguments) -> dict[str, Any]:
        roots = {name: value for name, value in snippet.namespace.items() if name in self._names}
        return {**roots, **{f"arguments[{i}]": value for i, value in enumerate(arguments)}}

    def _outcome_of(self, entry: Any) -> bytes:
        if isinstance(entry, type) and issubclass(entry, Exception):
            error = {"type": entry.__name__, "bases": [], "message": "", "where": ""}
            return records.raised(error, False)
        if isinstance(entry, Exception):
            return records.raised(describe_error(entry), False)
        return records.returned(self._snapshots.encode(entry))

    def _call(self, snippet: Loaded, function: Any, arguments: Arguments) -> bytes:
        self._noted.clear()
        positions = self._differentiated(snippet, arguments)
        layouts = getattr(self._framework.adapter, "layouts", None)
        checks = layouts(arguments) if layouts else None
        context: AbstractContextManager[Any] = self.context()
        try:
            with context:
                result = function(*arguments)
            self._framework.synchronize()
            encoded = self._snapshots.encode(result)
        except (Exception, SystemExit) as error:
            self._refuse_a_typo(error)
            return records.call(self._raised(error), self._model_state(snippet, arguments, {}), [])
        self.on_results(list(tensors_in(result, self._framework)))
        state = self._model_state(snippet, arguments, checks(result) if checks else {})
        held = self._trained(snippet, arguments)
        if not positions and not held:
            return records.call(records.returned(encoded), state, [], self._steps)
        count = len(arguments)
        everything = (*arguments, *held.values())
        positions += range(count, len(everything))

        def again(*values: Any) -> Any:
            """Without a tape, the gradients are those of this run, so it must be varied too."""
            with self.context():
                return function(*values)

        try:
            found = self._gradients(again, everything, positions, result)
        except Exception as error:
            outcome = records.raised_in_backward(encoded, self._raised(error))
            return records.call(outcome, state, [], self._steps)
        gradients = [*found[:count], records.keyed_value("dict", list(held), found[count:])]
        return records.call(records.returned(encoded), state, gradients, self._steps)

    def _model_state(self, snippet: Loaded, arguments: Arguments, layouts: dict[str, Any]) -> bytes:
        encode = self._snapshots.encode
        parameters, buffers = tensors_of(models_in(self.roots(snippet, arguments)))
        data = {name: value for name, value in snippet.data().items() if name in self._names}
        state = records.listed([*map(encode, arguments)])
        # A training step runs its own backward pass.
        kept = {
            f"{name}.grad": getattr(tensor, "grad", None) for name, tensor in parameters.items()
        }
        state += encode({**data, **parameters, **kept, **buffers, **layouts})
        self._snapshots.forget()
        return state

    def _trained(self, snippet: Loaded, arguments: Arguments) -> dict[str, Any]:
        """The tensors besides the arguments that get gradients."""
        framework = self._framework
        asks = framework.requires_grad
        if asks is None or framework.gradients is None or not self._stage.differentiates:
            return {}
        models = models_in(self.roots(snippet, arguments))
        data = {name: value for name, value in snippet.data().items() if name in self._names}
        held, seen = {}, set(map(id, arguments))
        for name, tensor in {**tensors_of(models)[0], **data}.items():
            if framework.is_tensor(tensor) and asks(tensor) and id(tensor) not in seen:
                seen.add(id(tensor))
                held[name] = tensor
        self.parameters = [f"*{name}.parameters()" for name in models]
        self.parameters += [name for name in held if name in data]
        return held

    def _refuse_a_typo(self, error: BaseException) -> None:
        """It is no refusal by the framework."""
        raised = describe_error(error)
        miscalled = isinstance(error, TypeError) and raised["message"].startswith("f() ")
        is_typo = miscalled or isinstance(error, NameError)
        if is_typo and not raised["where"] and self._stage.parent is None:
            raise RequestError(f"the snippet is broken: {raised['type']}: {raised['message']}")
