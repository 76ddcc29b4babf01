"""Makes each call as `inputs()` yields it, and observes all that the last one has left."""

from __future__ import annotations

import io
import re
from contextlib import redirect_stdout
from typing import Any

from .. import records
from ..errors import RequestError, summary
from ..execution import NO_GLOBALS, Runner
from ..framework import SEED, Framework, Options, Stage
from ..snippet import Snippet
from .observe import observe

_MARKER = re.compile(r"^OBSERVE_PYTHON = True\b", re.MULTILINE)
_UNOBSERVED = records.listed([]) + NO_GLOBALS
# Quicker than a parse, which would be a third of a run on eager.
_BOUND = re.compile(r"^(?:def |class | *global |(?=\w+ =))(\w+)", re.MULTILINE)


def observes_python(source: str) -> bool:
    return bool(_MARKER.search(source))


def state_expressions(source: str, framework: Framework) -> dict[str, str]:
    """For all that a call may change besides its arguments: a name, and the code that reads it."""
    names = dict.fromkeys(_BOUND.findall(source))
    skipped = ("f", "inputs", "expected", "OBSERVE_PYTHON")
    state = {name: f'globals().get("{name}")' for name in names if name not in skipped}
    if re.search("grad|_mode|autocast|default_dtype", source):
        state.update({mode: mode for mode in getattr(framework.adapter, "modes", ())})
    if "print(" in source:
        state["printed text"] = "printed.getvalue()"
    if re.search(r"^import random$", source, re.MULTILINE):
        state["next random number"] = "random.random()"
    return state


def observe_call(result: Any, arguments: Any, state: dict[str, Any], is_tensor: Any) -> Any:
    """All in one go, as they may share objects."""
    results = result if type(result) is tuple else (result,)
    values = {f"result[{i}]": value for i, value in enumerate(results)}
    values.update({f"arguments[{i}]": value for i, value in enumerate(arguments)}, **state)
    seen = list(observe(values, is_tensor).values())
    middle = len(results) + len(arguments)
    return seen[: len(results)], seen[len(results) : middle], dict(zip(state, seen[middle:]))


class ObservingRunner(Runner):
    def record_source(self, source: str) -> bytes:
        self._framework.seed(SEED)
        with Snippet(source) as snippet:
            return self._record_calls(snippet, source)

    def _record_calls(self, snippet: Snippet, source: str) -> bytes:
        function = self._prepare(snippet.f)
        runs_before = self._graph_runs()
        printed = io.StringIO()
        calls: list[bytes] = []
        last = None
        for number, arguments in enumerate(snippet.each_input(), 1):
            self._framework.seed(number)
            try:
                with redirect_stdout(printed):
                    last = function(*arguments), arguments
                outcome = records.returned(records.NONE)
            except (Exception, SystemExit) as error:
                last, outcome = None, self._raised(error)
            calls.append(records.call(outcome, _UNOBSERVED, []))
        if last is not None:
            code = state_expressions(source, self._framework)
            scope = {"printed": printed}
            state = {name: eval(text, snippet.namespace, scope) for name, text in code.items()}
            calls[-1] = self._observed(*last, state)
        return records.run(self._graph_runs() - runs_before, calls)

    def _observed(self, result: Any, arguments: Any, state: dict[str, Any]) -> bytes:
        encode = self._snapshots.encode
        try:
            results, after, state = observe_call(
                result, arguments, state, self._framework.is_tensor
            )
            outcome = records.returned(encode(results))
            return records.call(outcome, records.listed([*map(encode, after)]) + encode(state), [])
        except Exception as error:
            if self._stage.parent is None:
                raise RequestError(f"its values cannot be read: {summary(error)}") from None
            # Such as a tensor that the tracer has let out without its data.
            return records.call(self._raised(error), _UNOBSERVED, [])
        finally:
            self._snapshots.forget()


def measure_python(framework: Framework, stage: Stage, options: Options, source: str) -> Any:
    runner = ObservingRunner(framework, stage, options)
    take_lines = getattr(framework.adapter, "take_traced_lines", lambda: ((), ()))
    take_lines()
    try:
        run = runner.record_source(source)
    finally:
        is_clean = getattr(framework.adapter, "restore_modes", lambda: True)()
    traced, breaking = take_lines()
    lines = {"traced_lines": sorted(traced), "breaking_lines": sorted(breaking)}
    reply = {"observes_python": True, "seeded": "rand" in source, "is_spent": not is_clean}
    return {**reply, "raised": runner.errors, **lines, "attached": run}
