"""Turns off inductor's passes, decompositions and lowerings by name, where its own bisector can."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

_KINDS = {
    "pre_grad_passes": "pre-grad pass",
    "joint_graph_passes": "joint pass",
    "post_grad_passes": "post-grad pass",
    "decomposition": "decomposition of",
    "lowerings": "lowering of",
}
# An overload's `repr` has its name in quotes, and a graph numbers the nodes of one operator.
_NAME = re.compile(r"(?:<\w+\(op=')?([\w.]+?)(?:_\d+)?(?:'.*)?")


class Bisection:
    def __init__(self) -> None:
        self._applied: dict[str, None] = {}
        self._disabled: list[str] = []
        self._own_hook: Any = None

    def configure(self, options: dict[str, str]) -> None:
        if "disable" not in options and self._own_hook is None:
            return
        from torch._inductor import graph, lowering
        from torch._inductor.compiler_bisector import CompilerBisector

        self._own_hook = self._own_hook or CompilerBisector.disable_subsystem
        self._disabled = options.get("disable", "").split("+")
        # That also keeps these graphs out of the caches.
        CompilerBisector.bisection_enabled = is_on = "disable" in options
        CompilerBisector.disable_subsystem = self._disables if is_on else self._own_hook
        # An operator that is no longer decomposed needs eager's kernel.
        overriding = partial(lowering.make_fallback, override_decomp=True)
        graph.make_fallback = overriding if is_on else lowering.make_fallback

    def take_applied(self) -> list[str]:
        applied, self._applied = self._applied, {}
        return list(applied)

    def _disables(self, backend: str, subsystem: str, describe: Any = None) -> bool:
        found = describe and subsystem in _KINDS and _NAME.fullmatch(describe())
        if not found:
            return False
        name = f"{_KINDS[subsystem]} {found[1]}"
        self._applied[name] = None
        return name in self._disabled
