"""Snapshots of Python and framework values in the VALUE form of docs/protocol.md."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import printable, without_addresses
from .framework import Framework

# A VALUE: None or a dict.
Value = Any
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
_MAX_DEPTH = 24
_MAX_TEXT = 400


def encode_elements(array: Any, dtype: str) -> str:
    if dtype == "bfloat16":
        return bytes((np.asarray(array, "<f4").view("<u4") >> 16).astype("<u2").tobytes()).hex()
    return np.asarray(array, _LITTLE_ENDIAN[dtype]).tobytes().hex()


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
        if isinstance(value, SimpleNamespace):
            value = vars(value)
        if isinstance(value, (tuple, list, dict)):
            for item in value.values() if isinstance(value, dict) else value:
                yield from tensors_in(item, framework, depth + 1)


def _python_number(dtype: str, data: bytes) -> Value:
    return {"type": "python", "dtype": dtype, "shape": [], "bytes": data.hex()}


class Snapshotter:
    """Takes the snapshots of one record, within which `storage` numbers are comparable.

    With `open_instances`, instances of the snippet's own classes count as objects.
    """

    def __init__(self, framework: Framework, open_instances: bool = False) -> None:
        self._framework = framework
        self._open_instances = open_instances
        self._storages: dict[int, int] = {}
        # Keeps every storage alive, so that its address is not given to another.
        self._tensors: list[Any] = []
        self._ndarrays: list[tuple[Array, int | None]] = []
        self._enclosing: list[int] = []

    def take(self, value: Any) -> Value:
        if value is None:
            return None
        if self._framework.is_tensor(value):
            return self._tensor(value)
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
            return {"type": "str", "text": printable(value)}
        if value is Ellipsis:
            return {"type": "ellipsis"}
        if isinstance(value, (tuple, list, dict, SimpleNamespace)) or self._is_open(value):
            return self._container(value)
        dtype = self._as_dtype(value)
        if dtype is not None:
            return {"type": "dtype", "dtype": dtype}
        return {"type": "other", "text": _text_of(value)}

    def _is_open(self, value: Any) -> bool:
        return (
            self._open_instances
            and type(value).__module__.startswith("snippet_")
            and hasattr(value, "__dict__")
            and not callable(value)
        )

    def _container(self, value: Any) -> Value:
        if id(value) in self._enclosing or len(self._enclosing) >= _MAX_DEPTH:
            return {"type": "other", "text": "..."}
        self._enclosing.append(id(value))
        if isinstance(value, (tuple, list)):
            snapshot: Value = {"type": "tuple" if isinstance(value, tuple) else "list"}
            items: Any = value
        else:
            members = value if isinstance(value, dict) else vars(value)
            snapshot = {
                "type": "dict" if members is value else "object",
                "keys": [without_addresses(str(key)) for key in members],
            }
            items = members.values()
        snapshot["items"] = [self.take(item) for item in items]
        self._enclosing.pop()
        return snapshot

    def _as_dtype(self, value: Any) -> str | None:
        if self._framework.is_dtype(value):
            return self._framework.dtype_name(value)
        if isinstance(value, np.dtype):
            return value.name
        if isinstance(value, type) and issubclass(value, np.generic):
            return "bool" if value is np.bool_ else value.__name__
        return None

    def _tensor(self, tensor: Any) -> Value:
        framework = self._framework
        dtype = framework.dtype_name(tensor.dtype)
        shape = [int(extent) for extent in tensor.shape]
        empty = 0 in shape
        readable = dtype in DTYPES and not empty
        snapshot = {
            "type": "tensor",
            "dtype": dtype,
            "shape": shape,
            "bytes": encode_elements(framework.to_numpy(tensor), dtype) if readable else "",
            "storage": None if empty else self._number(framework.storage(tensor)),
        }
        self._tensors.append(tensor)
        if framework.requires_grad is not None:
            snapshot["requires_grad"] = bool(framework.requires_grad(tensor))
        return snapshot

    def _numpy(self, value: Any) -> Value:
        dtype = _NUMPY_NAMES.get(value.dtype) or value.dtype.name
        snapshot = {
            "type": "numpy",
            "dtype": dtype,
            "shape": list(value.shape),
            "bytes": encode_elements(value, dtype) if dtype in DTYPES else "",
        }
        if isinstance(value, np.ndarray):
            snapshot["type"] = "ndarray"
            snapshot["storage"] = self._ndarray_storage(value) if value.size else None
        return snapshot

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
