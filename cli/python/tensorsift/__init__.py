"""Checks a kernel or a model from a test. docs/check.md is the manual."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch

__all__ = ["check"]

_SHARE = "share/tensorsift"


def check(
    function: Callable[..., Any],
    reference: Callable[..., Any] | None = None,
    *,
    examples: Iterable[Sequence[Any]],
    seed: int | None = None,
    dtypes: Iterable[torch.dtype] = (),
    runs: int | None = None,
    backend: str | Callable[..., Any] | None = None,
) -> None:
    """Raises AssertionError, with the smallest failing input, if `function` is wrong.

    Each of `examples` is a tuple of arguments. It is tried as it is, and then `runs` times in all
    with other sizes, strides, offsets and values, and in `dtypes` too. `seed` fixes these.
    With no `reference`, `torch.compile(function, backend=backend)` is compared with `function`.
    """
    __tracebackhide__ = True
    # A wheel has the program inside the package, and CMake installs it beside the interpreter.
    prefix = next(folder for folder in Path(__file__).parents if (folder / _SHARE).is_dir())
    sys.path.append(str(prefix / _SHARE))
    try:
        importlib.import_module("tensorsift_worker")
    finally:
        sys.path.pop()
    from tensorsift_worker.checking.run import failure_of
    from tensorsift_worker.checking.subject import Subject

    subject = Subject(function, reference, examples, dtypes, backend)
    if failure := failure_of(subject, prefix / "bin" / "tensorsift", seed, runs):
        raise AssertionError(failure)
