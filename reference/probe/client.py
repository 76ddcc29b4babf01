"""Writes cases for reference_probe, and reads back the enclosures that it prints."""

from __future__ import annotations

import json
import subprocess
from dataclasses import dataclass

import numpy as np


class UnmodelledError(Exception):
    """The dialect promises nothing about the case."""


class RaisesError(Exception):
    """The case must raise."""


@dataclass
class Tensor:
    """What a plain ndarray cannot say: bfloat16, or that gradients are required."""

    values: np.ndarray
    dtype: str
    requires_grad: bool = False

    def to_bytes(self):
        if self.dtype == "bfloat16":
            return (self.values.astype(np.float32).view(np.uint32) >> 16).astype("<u2").tobytes()
        return self.values.astype(self.dtype).tobytes()


def _array(container, tensor):
    return {
        "type": container,
        "dtype": tensor.dtype,
        "shape": tensor.values.shape,
        "bytes": tensor.to_bytes().hex(),
        "requires_grad": tensor.requires_grad,
    }


def _value(value):
    if value is None:
        return None
    if value is Ellipsis:
        return {"type": "ellipsis"}
    if isinstance(value, np.dtype):
        return {"type": "dtype", "dtype": value.name}
    if isinstance(value, Tensor):
        return _array("tensor", value)
    array = np.asarray(value)
    scalar = "numpy" if isinstance(value, np.generic) else "python"
    container = "tensor" if isinstance(value, np.ndarray) else scalar
    return _array(container, Tensor(array, array.dtype.name))


def node(kind, *children, **fields):
    return {"kind": kind, "children": [expression(child) for child in children], **fields}


def expression(value):
    """A node as it is, a string as a variable, and anything else as the literal that it is."""
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return node("variable", name=value)
    if isinstance(value, (tuple, list)):
        return node(type(value).__name__, *value)
    if isinstance(value, slice):
        return node("slice", value.start, value.stop, value.step)
    return node("literal", value=_value(value))


def apply(name, *arguments, form="function"):
    return node("apply", *arguments, name=name, form=form)


def as_list(results):
    return results if isinstance(results, list) else [results]


def _at_most(a, b):
    """a <= b, with -0.0 below 0.0."""
    return (a < b) | ((a == b) & (np.signbit(a) >= np.signbit(b)))


class Bounds:
    """The allowed values of one real component of each element."""

    def __init__(self, text, shape, is_float):
        words = text.split()
        parse, dtype = (float, np.float64) if is_float else (int, np.int64)
        self.low, self.high, nan = (
            np.array([parse(word) for word in words[i::3]], dtype).reshape(shape) for i in range(3)
        )
        self.may_be_nan = nan != 0

    def contains(self, values):
        values = np.asarray(values).astype(self.low.dtype)
        inside = _at_most(self.low, values) & _at_most(values, self.high)
        return np.where(np.isnan(values), self.may_be_nan, inside)

    def width(self):
        """Infinite where a NaN is allowed beside numbers."""
        spread = np.where(self.high > self.low, self.high - self.low, 0)
        return np.where(self.may_be_nan & ~np.isnan(self.low), np.inf, spread)


class Enclosure:
    def __init__(self, description):
        self.dtype = description["dtype"]
        self.shape = tuple(description["shape"])
        is_float = "float" in self.dtype or "complex" in self.dtype
        self.parts = {
            part: Bounds(description[part], self.shape, is_float)
            for part in ("real", "imag")
            if part in description
        }

    def assert_allows(self, expected, context=None):
        expected = np.asarray(expected)
        assert (self.dtype, self.shape) == (expected.dtype.name, expected.shape), context
        for part, bounds in self.parts.items():
            values = getattr(expected, part)
            out = ~bounds.contains(values)
            assert not out.any(), (
                f"{context}: at {np.argwhere(out).tolist()}, {values[out]} is outside "
                f"{bounds.low[out]} to {bounds.high[out]}"
            )

    def width(self):
        return max(bounds.width().max(initial=0) for bounds in self.parts.values())


def _enclosures(description):
    if isinstance(description, list):
        return [_enclosures(item) for item in description]
    return description and Enclosure(description)


class Probe:
    def __init__(self, path):
        self.path = path
        self.process = subprocess.Popen(
            [path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def close(self):
        self.process.communicate()

    def operators(self):
        return set(subprocess.check_output([self.path, "--operators"], text=True).split())

    def run(self, dialect, body, **arguments):
        """The enclosures of the "result", the "arguments" after the call, and the "gradients"."""
        case = {
            "format": "tensorsift-case",
            "version": 1,
            "preamble": [],
            "parameters": list(arguments),
            "body": body,
            "calls": [[expression(argument) for argument in arguments.values()]],
        }
        print(json.dumps({"dialect": dialect, "case": case}), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        if "unmodelled" in answer:
            raise UnmodelledError(answer["unmodelled"])
        if "raises" in answer:
            raise RaisesError(answer["raises"])
        assert "undecided" not in answer, answer
        return {key: _enclosures(description) for key, description in answer.items()}

    def evaluate(self, dialect, result):
        return self.run(dialect, [node("return", result)])["result"]
