"""A reproducer's `check()` for a snippet whose Python values are observed."""

from __future__ import annotations

import json
from typing import Any

from ..framework import Framework, Stage
from ..observing.observe import observe
from ..observing.runner import observe_call, state_expressions
from .checks import Check, Fact


class ObservingCheck(Check):
    def __init__(
        self, fact: Fact, stage: Stage, spelling: dict[str, Any], snippet: str, framework: Framework
    ) -> None:
        # A type is observed as a text too.
        fact = {**fact, "kind": "value"} if "equals" in fact else fact
        super().__init__(fact, stage, spelling, snippet)
        self._state = state_expressions(snippet, framework)

    def _set_up(self) -> list[str]:
        return self._start()[0]

    def _call(self, backward: bool) -> list[str]:
        call = [f"result = {self._start()[1]}(*arguments)"]
        lines = []
        if "printed text" in self._state:
            self._modules += ["contextlib", "io"]
            lines.append("printed = io.StringIO()")
            call = ["with contextlib.redirect_stdout(printed):", "    " + call[0]]
        if "next random number" in self._state:
            call.insert(0, "random.seed(call)")
        if self._fact.get("seeded") and "seed" in self._spelling:
            call.insert(0, self._spell("seed", "call"))
        lines += ["for call, arguments in enumerate(inputs(), 1):", *("    " + c for c in call)]
        if "path" not in self._fact:
            return lines
        self.helpers += [observe, observe_call]
        state = ", ".join(f"{json.dumps(name)}: {code}" for name, code in self._state.items())
        is_tensor = "lambda value: " + self._spell("is_tensor", "value")
        return [
            *lines,
            f"state = {{{state}}}",
            f"result, arguments, state = observe_call(result, arguments, state, {is_tensor})",
        ]

    def expression(self, path: list[Any]) -> str:
        root = "state" if path[0] == "globals" else str(path[0])
        return root + "".join(f"[{json.dumps(step)}]" for step in path[1:])
