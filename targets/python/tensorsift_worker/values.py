"""Snapshots of Python and framework values."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import is_dataclass
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import records
from .errors import without_addresses
from .framework import Framework
from .records import COLLECTION_TAGS, array_head, listed, text_value

Value = records.Value
Array = NDArray[Any]

# Bits of precision, and the exponent of the smallest normal number.
FLOAT_FORMATS = {
    "float16": (11, -14),
    "bfloat16": (8, -126),
    "float32": (24, -126),
    "float64": (53, -1022),
    "complex64": (24, -126),
    "complex128": (53, -1022),
}
REAL_FLOATS = ("float16", "bfloat16", "float32", "float64")
DTYPES = frozenset(("bool", "int8", "int16", "int32", "int64", "uint8", *FLOAT_FORMATS))
NUMERIC_TYPES = ("tensor", "ndarray", "numpy", "python")

_LITTLE_ENDIAN = {name: np.dtype(name).newbyteorder("<") for name in DTYPES - {"bfloat16"}}
_NUMPY_NAMES = {dtype: name for name, dtype in _LITTLE_ENDIAN.items()}
_COLLECTIONS = (tuple, list, dict, SimpleNamespace)
_MAX_DEPTH = 24
_MAX_TEXT = 400


def _bytes_of(array: Any, dtype: str) -> bytes:
    if dtype == "bfloat16":
        return bytes((np.asarray(array, "<f4").view("<u4") >> 16).astype("<u2").tobytes())
    return np.asarray(array, _LITTLE_ENDIAN[dtype]).tobytes()


def encode_elements(array: Any, dtype: str) -> str:
    return _bytes_of(array, dtype).hex()


def elements_of(value: Value) -> Array:
    """The elements of a numeric VALUE, with bfloat16 widened to float32."""
    data = bytes.fromhex(value["bytes"])
    flat: Array
    if value["dtype"] == "bfloat16":
        flat = (np.frombuffer(data, "<u2").astype("<u4") << 16).view("<f4")
    else:
        flat = np.frombuffer(data, _LITTLE_ENDIAN[value["dtype"]])
    return flat.reshape(value["shape"])


def tensors_in(value: Any, framework: Framework, depth: int = 0) -> Iterator[Any]:
    """The tensors inside a value, depth first."""
    if framework.is_tensor(value):
        yield value
    elif depth < _MAX_DEPTH:
        if isinstance(value, SimpleNamespace) or is_dataclass(value):
            value = getattr(value, "__dict__", None)
        if isinstance(value, (tuple, list, dict)):
            for item in value.values() if isinstance(value, dict) else value:
                yield from tensors_in(item, framework, depth + 1)


def _python_number(dtype: str, data: bytes) -> bytes:
    return array_head("python", dtype, (), len(data)) + data


class Snapshotter:
    """Takes snapshots, whose `storage` numbers are comparable until `forget`.

    With `open_instances`, instances of the snippet's own classes count as objects. Without
    `sees_sharing` no array has a storage, which is quicker.
    """

    def __init__(
        self, framework: Framework, open_instances: bool = False, sees_sharing: bool = True
    ) -> None:
        self._framework = framework
        self._dump = getattr(framework.adapter, "dump", self._dump_through_numpy)
        self._open_instances = open_instances
        self._sees_sharing = sees_sharing
        self.forget()

    def forget(self) -> None:
        self._storages: dict[int, int] = {}
        # Keeps every storage alive, so that its address is not given to another.
        self._tensors: list[Any] = []
        self._ndarrays: list[tuple[Array, int | None]] = []

    def take(self, value: Any) -> Value:
        return records.Reader(self.encode(value)).value()

    def encode(self, value: Any, enclosing: tuple[int, ...] = ()) -> bytes:
        if self._framework.is_tensor(value):
            return self._tensor(value)
        if value is None:
            return records.NONE
        if isinstance(value, _COLLECTIONS):
            return self._container(value, enclosing)
        if isinstance(value, (np.ndarray, np.generic)) and not isinstance(value, str):
            return self._numpy(value)
        if isinstance(value, bool):
            return _python_number("bool", bytes([value]))
        if isinstance(value, int) and -(2**63) <= value < 2**63:
            return _python_number("int64", struct.pack("<q", value))
        if isinstance(value, float):
            return _python_number("float64", struct.pack("<d", value))
        if isinstance(value, complex):
            return _python_number("complex128", struct.pack("<dd", value.real, value.imag))
        if isinstance(value, str):
            return text_value("str", value)
        if value is Ellipsis:
            return records.ELLIPSIS
        if self._is_open(value):
            return self._container(value, enclosing)
        dtype = self._as_dtype(value)
        return text_value("dtype", dtype) if dtype else text_value("other", _text_of(value))

    def _is_open(self, value: Any) -> bool:
        if not self._open_instances or not hasattr(value, "__dict__") or callable(value):
            return False
        opens_any = getattr(self._framework.adapter, "opens_any_object", False)
        is_own = type(value).__module__.startswith("snippet_") or is_dataclass(value)
        return is_own or (opens_any and not isinstance(value, ModuleType))

    def _container(self, value: Any, enclosing: tuple[int, ...]) -> bytes:
        if id(value) in enclosing or len(enclosing) >= _MAX_DEPTH:
            return text_value("other", "...")
        enclosing = (*enclosing, id(value))
        if isinstance(value, (tuple, list)):
            tag = COLLECTION_TAGS["tuple" if isinstance(value, tuple) else "list"]
            return tag + listed([self.encode(item, enclosing) for item in value])
        members = value if isinstance(value, dict) else vars(value)
        return records.keyed_value(
            "dict" if members is value else "object",
            [without_addresses(str(key)) for key in members],
            [self.encode(item, enclosing) for item in members.values()],
        )

    def _as_dtype(self, value: Any) -> str | None:
        if self._framework.is_dtype(value):
            return self._framework.dtype_name(value)
        if isinstance(value, np.dtype):
            return value.name
        if isinstance(value, type) and issubclass(value, np.generic):
            return "bool" if value is np.bool_ else value.__name__
        return None

    def _dump_through_numpy(self, tensor: Any) -> tuple[str, tuple[int, ...], bytes]:
        framework = self._framework
        dtype = framework.dtype_name(tensor.dtype)
        shape = tuple(map(int, tensor.shape))
        readable = dtype in DTYPES and 0 not in shape
        return dtype, shape, _bytes_of(framework.to_numpy(tensor), dtype) if readable else b""

    def _tensor(self, tensor: Any) -> bytes:
        framework = self._framework
        data: bytes
        dtype, shape, data = self._dump(tensor)
        storage = None
        if self._sees_sharing and 0 not in shape:
            storage = self._number(framework.storage(tensor))
            self._tensors.append(tensor)
        flag = None if framework.requires_grad is None else bool(framework.requires_grad(tensor))
        return array_head("tensor", dtype, shape, len(data), flag, storage) + data

    def _numpy(self, value: Any) -> bytes:
        dtype = _NUMPY_NAMES.get(value.dtype) or value.dtype.name
        data = _bytes_of(value, dtype) if dtype in DTYPES else b""
        if not isinstance(value, np.ndarray):
            return array_head("numpy", dtype, (), len(data)) + data
        storage = self._ndarray_storage(value) if self._sees_sharing and value.size else None
        return array_head("ndarray", dtype, value.shape, len(data), None, storage) + data

    def _ndarray_storage(self, array: Array) -> int | None:
        for earlier, number in self._ndarrays:
            if np.may_share_memory(array, earlier):
                return number
        owner: Any = array
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        if self._framework.is_tensor(owner.base):
            number = self._number(self._framework.storage(owner.base))
        else:
            number = self._number(owner.__array_interface__["data"][0])
        self._ndarrays.append((array, number))
        return number

    def _number(self, address: int | None) -> int | None:
        if address is None:
            return None
        return self._storages.setdefault(address, len(self._storages))


def _text_of(value: Any) -> str:
    if isinstance(value, int) and value.bit_length() > 4 * _MAX_TEXT:
        return f"int of {value.bit_length()} bits"
    if isinstance(value, (set, frozenset)) and value:
        return ("{" + ", ".join(sorted(map(_text_of, value))) + "}")[:_MAX_TEXT]
    # Their reprs hold the name of the snippet's module, which differs from run to run.
    if isinstance(value, type):
        return f"<class {value.__name__}>"
    if callable(value) or type(value).__module__.startswith("snippet_"):
        return f"<{type(value).__name__}>"
    try:
        return without_addresses(repr(value))[:_MAX_TEXT]
    except Exception:
        return f"<{type(value).__name__}>"
