"""Holds a `torch.library` operator to its schema and its fake kernel."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import torch

from ..errors import innermost_cause

_FLAWS = {
    "test_schema": "its schema does not declare what it does",
    "test_faketensor": "its fake kernel is wrong",
}
_HAS_NO_FAKE_KERNEL = re.compile(r"no fake impl|Cannot access data pointer", re.IGNORECASE)


class RegistrationError(Exception):
    pass


def is_an_operator(function: Any) -> bool:
    kinds = (torch._ops.OpOverload, torch._ops.OpOverloadPacket, torch.library.CustomOpDef)
    return isinstance(function, kinds)


def with_registration_checked(operator: Any) -> Callable[..., Any]:
    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def flaw_at(*arguments: Any) -> str:
        results = torch.library.opcheck(
            operator, arguments, test_utils=tuple(_FLAWS), raise_exception=False
        )
        for test, error in results.items():
            if isinstance(error, Exception):
                cause = str(innermost_cause(error))
                if not _HAS_NO_FAKE_KERNEL.search(cause):
                    return f"{_FLAWS[test]}: {cause}"
        return ""

    def call(*arguments: Any) -> Any:
        # Before the operator writes to them. An error of its own comes first, though.
        flaw = flaw_at(*arguments)
        result = operator(*arguments)
        if flaw:
            raise RegistrationError(flaw)
        return result

    return call
