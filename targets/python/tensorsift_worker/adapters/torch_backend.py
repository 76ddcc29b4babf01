"""A user's own backend of torch.compile, as `--backend` names it."""

from __future__ import annotations

import difflib
import importlib
import operator
import os
import re
import sys
from pathlib import Path
from typing import Any

import torch

from ..errors import RequestError, summary

_DECLINES = re.compile(
    r"unsupported|(not|n't)( yet| currently)? (support|implement|handle)|unhandled|unimplemented"
    r"|(no|missing|unknown) (lowering|converter|handler|op\b|operat|target)",
    re.IGNORECASE,
)
# A table of lowerings that lacks an entry.
_NAMES_AN_OPERATOR = re.compile(r"OpOverload|<built-in |<function |aten[.:]")


class Backend:
    def __init__(self, name: str) -> None:
        module_name, _, member = name.rpartition(":")
        # What torch.compile is given, and what a reproducer needs to say the same.
        self.value: Any = member
        self.spelling = repr(member)
        self.imports: list[str] = []
        self.folders: list[str] = []
        if module_name:
            module = self._import(module_name)
            if hasattr(module, member.partition(".")[0]):
                self.value = operator.attrgetter(member)(module)
                self.spelling = f"{module_name}.{member}"
                if not callable(self.value):
                    raise RequestError(f"the backend {name} is not callable")
                return
        known = torch.compiler.list_backends(exclude_tags=())
        if member in known:
            return
        names = [*known, *(vars(module) if module_name else ())]
        near = difflib.get_close_matches(member, names, 1)
        advice = f"; did you mean '{near[0]}'?" if near else ""
        if module_name:
            raise RequestError(f"{module_name} neither defines nor registers '{member}'{advice}")
        advice = advice or "; give MODULE:NAME if a module must be imported first"
        raise RequestError(f"no backend is registered as '{member}'{advice}")

    def _import(self, name: str) -> Any:
        if not all(part.isidentifier() for part in name.split(".")):
            raise RequestError(f"the backend's module '{name}' has no name that Python can import")
        sys.path.append(os.getcwd())
        try:
            module = importlib.import_module(name)
        except (Exception, SystemExit) as error:
            raise RequestError(f"cannot import the backend {name}: {summary(error)}") from None
        self.imports.append(f"import {name}")
        top = sys.modules[name.partition(".")[0]]
        folder = Path(next(iter(getattr(top, "__path__", ())), None) or str(top.__file__)).parent
        if not folder.name.endswith("-packages"):
            self.folders.append(str(folder.absolute()))
        return module


def is_a_decline(raised: dict[str, Any]) -> bool:
    """Whether the error says that the backend lacks an operator."""
    cause, message = raised["cause"], raised["message"]
    if cause == "KeyError":
        return bool(_NAMES_AN_OPERATOR.search(message))
    # Python and PyTorch have the same words for a backend's slips, as in `None + 1`.
    if raised["raised_by"] in ("", "torch"):
        return False
    return cause == "NotImplementedError" or bool(_DECLINES.search(f"{cause} {message}"))
