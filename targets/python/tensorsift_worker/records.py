"""The bytes in which values and runs go to the verifier, as targets/worker/README.md gives them.

Snapshots are taken in this form, which is the cheapest to make and to send. Where the worker must
look at one, `Reader` turns it into dicts.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

# A VALUE: None or a dict.
Value = Any
Call = dict[str, Any]

NONE = b"N"
ELLIPSIS = b"E"
ARRAY_TAGS = {"tensor": b"t", "ndarray": b"a", "numpy": b"n", "python": b"p"}
COLLECTION_TAGS = {"tuple": b"(", "list": b"[", "dict": b"{", "object": b"."}
TEXT_TAGS = {"str": b"S", "other": b"O", "dtype": b"D"}
_TYPES = {
    tag: name for tags in (ARRAY_TAGS, COLLECTION_TAGS, TEXT_TAGS) for name, tag in tags.items()
}
_RETURNED, _RAISED, _RAISED_IN_BACKWARD = b"=", b"!", b"<"
_UNKNOWN = -1

_count = struct.Struct("<I").pack


def sized(data: bytes) -> bytes:
    return _count(len(data)) + data


def listed(items: Sequence[bytes]) -> bytes:
    return _count(len(items)) + b"".join(items)


def _text(text: str) -> bytes:
    return sized(text.encode("utf-8", "backslashreplace"))


def text_value(kind: str, text: str) -> bytes:
    return TEXT_TAGS[kind] + _text(text)


def keyed_value(kind: str, keys: list[str], items: list[bytes]) -> bytes:
    return COLLECTION_TAGS[kind] + listed([*map(_text, keys)]) + listed(items)


@lru_cache(maxsize=1 << 14)
def array_head(
    kind: str,
    dtype: str,
    shape: tuple[int, ...],
    size: int,
    requires_grad: bool | None = None,
    storage: int | None = None,
) -> bytes:
    """What goes before the `size` bytes of an array."""
    marks = (_UNKNOWN if mark is None else mark for mark in (requires_grad, storage))
    numbers = struct.pack(f"<I{len(shape)}qbiI", len(shape), *shape, *marks, size)
    return ARRAY_TAGS[kind] + _text(dtype) + numbers


def returned(result: bytes) -> bytes:
    return _RETURNED + result


def raised(error: dict[str, Any], is_refusal: bool) -> bytes:
    bases = listed([*map(_text, error["bases"])])
    texts = _text(error["type"]) + bases + _text(error["message"]) + _text(error["where"])
    return _RAISED + texts + bytes([is_refusal])


def raised_in_backward(result: bytes, raised: bytes) -> bytes:
    return _RAISED_IN_BACKWARD + result + raised.removeprefix(_RAISED)


def call(
    outcome: bytes, state: bytes, gradients: list[bytes], steps: Sequence[bytes] = ()
) -> bytes:
    return b"".join((outcome, state, listed(gradients), listed(steps)))


def run(compiled: int, calls: Sequence[bytes]) -> bytes:
    return struct.pack("<i", compiled) + listed(calls)


class Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def is_at_end(self) -> bool:
        return self._position == len(self._data)

    def sized(self) -> bytes:
        return self._take(self._number("<I"))

    def run(self) -> dict[str, Any]:
        return {"compiled": self._number("<i"), "calls": self._listed(self._call)}

    def value(self) -> Value:
        tag = self._take(1)
        if tag in (NONE, ELLIPSIS):
            return None if tag == NONE else {"type": "ellipsis"}
        kind = _TYPES[tag]
        if kind in ARRAY_TAGS:
            return self._array(kind)
        if kind in TEXT_TAGS:
            return {"type": kind, "dtype" if kind == "dtype" else "text": self._text()}
        keys = {"keys": self._listed(self._text)} if kind in ("dict", "object") else {}
        return {"type": kind, **keys, "items": self._listed(self.value)}

    def _take(self, size: int) -> bytes:
        self._position += size
        return self._data[self._position - size : self._position]

    def _number(self, layout: str) -> int:
        return int(struct.unpack(layout, self._take(struct.calcsize(layout)))[0])

    def _text(self) -> str:
        return self.sized().decode()

    def _listed(self, read: Any) -> list[Any]:
        return [read() for _ in range(self._number("<I"))]

    def _array(self, kind: str) -> Value:
        dtype, shape = self._text(), self._listed(lambda: self._number("<q"))
        requires_grad, storage = self._number("<b"), self._number("<i")
        array: Value = {"type": kind, "dtype": dtype, "shape": shape, "bytes": self.sized().hex()}
        if kind in ("tensor", "ndarray"):
            array["storage"] = None if storage == _UNKNOWN else storage
        if requires_grad != _UNKNOWN:
            array["requires_grad"] = bool(requires_grad)
        return array

    def _call(self) -> Call:
        record: Call = {}
        outcome = self._take(1)
        if outcome != _RAISED:
            record["result"] = self.value()
        if outcome != _RETURNED:
            error: dict[str, Any] = {"type": self._text(), "bases": self._listed(self._text)}
            error.update(message=self._text(), where=self._text())
            record["raised"] = {**error, "refused": True} if self._number("<B") else error
        record.update(arguments=self._listed(self.value), globals=self.value())
        for key in ("gradients", "steps"):
            if values := self._listed(self.value):
                record[key] = values
        return record
