"""Lifts the values that a snippet's `inputs()` gives into nodes of the case language."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..framework import Framework
from ..values import DTYPES, Snapshotter, Value, elements_of, encode_elements

# A node of a case, as in triage/store/README.md.
Node = dict[str, Any]

# In all inputs together. The reference has the same limit for each array.
_MAX_ELEMENTS = 2**20
# A snapshot shows a subclass as its base, which behaves otherwise.
_BASE_TYPES = (tuple, list, dict, int, float, str)


class NotLiftable(Exception):
    """The snippet is outside the case language. The message says where."""


def make_node(kind: str, *children: Node, **fields: Any) -> Node:
    return {"kind": kind, **fields, **({"children": list(children)} if children else {})}


def make_case(
    preamble: list[Node], parameters: list[str], body: list[Node], calls: list[list[Node]]
) -> dict[str, Any]:
    parts = {"preamble": preamble, "parameters": parameters, "body": body, "calls": calls}
    return {"format": "tensorsift-case", "version": 1, **parts}


class ValueLifter:
    """Remembers what it has lifted, since a literal can express no sharing."""

    def __init__(self, framework: Framework) -> None:
        self._framework = framework
        self._snapshots = Snapshotter(framework)
        self._storages: set[int] = set()
        self._mutable: dict[int, Any] = {}
        self._elements = 0

    def arguments(self, parameters: list[str], arguments: tuple[Any, ...]) -> list[Node]:
        if len(arguments) != len(parameters):
            raise NotLiftable(f"a call has {len(arguments)} arguments, and f {len(parameters)}")
        nodes = []
        for position, argument in enumerate(arguments):
            first = next(i for i, other in enumerate(arguments) if other is argument)
            if first < position and self._is_mutable(argument):
                nodes.append(make_node("variable", name=parameters[first]))
            else:
                nodes.append(self.lift(argument))
        return nodes

    def lift(self, value: Any) -> Node:
        order = self._memory_order(value)
        self._check(value, laid_out=order is not None)
        snapshot = self._snapshots.take(value)
        self._check_snapshot(snapshot)
        return self._laid_out(snapshot, order)

    def copy(self, tensor: Any) -> Node:
        """Its elements, and its layout if that is dense. All else about it is lost."""
        self._count(tensor)
        snapshot = self._snapshots.take(tensor)
        if snapshot["dtype"] not in DTYPES:
            raise NotLiftable(f"no literal holds {snapshot['dtype']}")
        del snapshot["storage"]
        try:
            return self._laid_out(snapshot, self._memory_order(tensor))
        except NotLiftable:
            return self._laid_out(snapshot, None)

    def _count(self, array: Any) -> None:
        self._elements += math.prod(array.shape)
        if self._elements > _MAX_ELEMENTS:
            raise NotLiftable(f"the inputs have more than {_MAX_ELEMENTS} elements")

    def _laid_out(self, snapshot: Value, order: list[int] | None) -> Node:
        if order is None:
            return make_node("literal", value=snapshot)
        stored = elements_of(snapshot).transpose(order)
        snapshot.update(shape=list(stored.shape), bytes=encode_elements(stored, snapshot["dtype"]))
        dims = self._snapshots.take(tuple(order.index(axis) for axis in range(len(order))))
        children = (make_node("literal", value=snapshot), make_node("literal", value=dims))
        return make_node("apply", *children, name="permute", form="function")

    def _is_array(self, value: Any) -> bool:
        return self._framework.is_tensor(value) or isinstance(value, np.ndarray)

    def _is_mutable(self, value: Any) -> bool:
        if self._framework.is_tensor(value):
            return self._framework.storage(value) is not None
        return isinstance(value, (np.ndarray, list, dict, SimpleNamespace))

    def _memory_order(self, value: Any) -> list[int] | None:
        """The axes of a permuted dense array from outermost to innermost; None if contiguous."""
        if not self._is_array(value) or 0 in value.shape:
            return None
        is_tensor = self._framework.is_tensor(value)
        if is_tensor:
            strides = self._framework.strides(value)
        else:
            strides = [stride / value.itemsize for stride in value.strides]
        if strides is None:
            return None
        shape = list(value.shape)

        def is_dense(order: list[int]) -> bool:
            return all(
                shape[axis] == 1 or strides[axis] == math.prod(shape[a] for a in order[i + 1 :])
                for i, axis in enumerate(order)
            )

        if is_dense(list(range(len(shape)))):
            return None
        order = sorted(range(len(shape)), key=lambda axis: -strides[axis])
        if not is_dense(order) or not is_tensor:
            raise NotLiftable(f"an input has strides {tuple(strides)}")
        return order

    def _check(self, value: Any, laid_out: bool = False) -> None:
        if self._is_mutable(value):
            if id(value) in self._mutable:
                raise NotLiftable("a mutable input is shared")
            self._mutable[id(value)] = value
        if self._is_array(value):
            self._count(value)
            if not laid_out and self._memory_order(value) is not None:
                raise NotLiftable("a container holds a tensor that is not contiguous")
            is_plain = getattr(self._framework.adapter, "is_plain", lambda tensor: True)
            if self._framework.is_tensor(value) and not is_plain(value):
                raise NotLiftable("an input has more to it than its elements and layout")
        elif type(value) in (dict, SimpleNamespace):
            members = value if type(value) is dict else vars(value)
            for key, item in members.items():
                if not isinstance(key, str):
                    raise NotLiftable("a dict has keys that are not strings")
                self._check(item)
        elif type(value) in (tuple, list):
            for item in value:
                self._check(item)
        elif isinstance(value, _BASE_TYPES) and type(value).__module__ not in ("builtins", "numpy"):
            raise NotLiftable(f"an input is a {type(value).__name__}")

    def _check_snapshot(self, snapshot: Value) -> None:
        if snapshot is None:
            return
        if snapshot["type"] == "other" or snapshot.get("dtype", "bool") not in DTYPES:
            raise NotLiftable(f"no literal holds {snapshot.get('text') or snapshot['dtype']}")
        storage = snapshot.pop("storage", None)
        if storage in self._storages:
            raise NotLiftable("inputs share memory")
        if storage is not None:
            self._storages.add(storage)
        for item in snapshot.get("items", ()):
            self._check_snapshot(item)
