"""What packs of either oracle share: their one function, and the member to blame for an error."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from .errors import GraphBreak, RequestError
from .framework import Framework
from .snippet import Snippet


class PackFailed(Exception):
    """`reply` is the answer to the request."""

    def __init__(self, **details: Any) -> None:
        super().__init__()
        self.reply = {"pack_failed": True, **details}


def pack_of(members: Sequence[Any], inputs: Sequence[Sequence[Sequence[Any]]]) -> Snippet:
    """Its `f` takes the arguments of all members in a row, and calls each."""
    if len({len(calls) for calls in inputs}) != 1:
        raise RequestError("the members of a pack must have equally many calls")
    if any(len({len(arguments) for arguments in calls}) != 1 for calls in inputs):
        raise PackFailed
    groups = [[f"a{k}_{i}" for i in range(len(calls[0]))] for k, calls in enumerate(inputs)]
    parameters = ", ".join(name for group in groups for name in group)
    results = "".join(f"f{k}({', '.join(group)}), " for k, group in enumerate(groups))
    functions = {f"f{k}": member.f for k, member in enumerate(members)}
    return Snippet(f"def f({parameters}):\n    return ({results})\n", functions)


@contextmanager
def calls_of_pack(framework: Framework, members: Sequence[Any], is_whole: bool) -> Iterator[None]:
    """Turns any error into PackFailed. A compiler's error quotes the user's file too."""
    try:
        with framework.keeping_whole() if is_whole else nullcontext():
            yield
    except (Exception, SystemExit) as error:
        text = traceback.format_exc()
        named = [k for k, one in enumerate(members) if one.f.__code__.co_filename in text]
        suspect = {"suspect": named[0]} if len(named) == 1 else {}
        raise PackFailed(broke=isinstance(error, GraphBreak), **suspect) from None
