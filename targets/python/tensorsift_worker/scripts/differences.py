"""Finds where two CALL records differ. Structure is decided here; elements are left to `spread`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Union

import numpy as np

from ..checks import Fact
from ..framework import Stage
from ..records import Call
from ..values import NUMERIC_TYPES, Value, elements_of

Path = tuple[Union[str, int], ...]

_PYTHON_TYPES = {"bool": "bool", "int64": "int", "float64": "float", "complex128": "complex"}
_VALUE_KINDS = {"result": "value", "gradients": "gradient"}


@dataclass
class Difference:
    fact: Fact
    # False where the framework may have meant it.
    certain: bool = True
    # Set where only the elements differ: the right VALUE and the actual one.
    leaves: tuple[Value, Value] | None = None

    @property
    def path(self) -> Path:
        return tuple(self.fact["path"])


def _fact(kind: str, path: Path, expected: object, actual: object, **details: Any) -> Fact:
    texts = {"expected": str(expected), "actual": str(actual)}
    return {"kind": kind, "path": list(path), **texts, **details}


def _value_kind(path: Path) -> str:
    return _VALUE_KINDS.get(str(path[0]), "mutation")


def _type_name(value: Value) -> str:
    if value is None:
        return "none"
    return str(_PYTHON_TYPES[value["dtype"]] if value["type"] == "python" else value["type"])


def _outline(value: Value) -> str:
    name = _type_name(value)
    if name in ("tensor", "ndarray", "numpy"):
        return f"{name} {value['dtype']}{value['shape']}"
    if name in ("tuple", "list", "dict", "object"):
        return f"{name} of {len(value['items'])}"
    return str(value["text"]) if name == "other" else name


def _error_text(raised: dict[str, Any]) -> str:
    return f"{raised['type']}: {raised['message']}"


def _members(value: Value) -> dict[str | int, Value]:
    return dict(zip(value.get("keys") or itertools.count(), value["items"]))


def _roots(call: Call) -> Iterator[tuple[Path, Value]]:
    if "result" in call:
        yield ("result",), call["result"]
    for part in ("arguments", "gradients"):
        for position, value in enumerate(call.get(part, ())):
            yield (part, position), value
    if "globals" in call:
        for name, value in _members(call["globals"]).items():
            yield ("globals", name), value


def leaves_of(call: Call) -> dict[Path, Value]:
    """Every numeric VALUE in the record."""
    leaves = {}

    def visit(path: Path, value: Value) -> None:
        if value is not None and "items" in value:
            for key, item in _members(value).items():
                visit((*path, key), item)
        elif value is not None and value["type"] in NUMERIC_TYPES:
            leaves[path] = value

    for root in _roots(call):
        visit(*root)
    return leaves


def differences(right: Call, actual: Call, stage: Stage) -> Iterator[Difference]:
    """Compares only the parts that `right` has."""
    if "raised" in right or "raised" in actual:
        yield from _error_differences(right, actual, stage)
        return
    found = dict(_roots(actual))
    for path, value in _roots(right):
        if stage.pure and path[0] in ("arguments", "globals"):
            continue
        if path[0] == "gradients" and not stage.differentiates:
            continue
        if path[0] == "gradients":
            yield from _gradient_differences(path, value, found.get(path), stage)
        else:
            yield from _value_differences(path, value, found.get(path), stage)
    if not stage.pure and "arguments" in right:
        yield from _alias_differences(right, actual)


def _error_differences(right: Call, actual: Call, stage: Stage) -> Iterator[Difference]:
    path = ("result",)
    if "raised" not in actual:
        error = right["raised"]
        fact = _fact("missing-error", path, _error_text(error), _outline(actual["result"]))
        # Where Python numbers become tensors, their arithmetic stops raising.
        yield Difference(fact, not ("python" in stage.converts and _is_arithmetic(error)))
        return
    text = _error_text(actual["raised"])
    details = {"error": text, "where": actual["raised"]["where"]}
    if "raised" not in right:
        yield Difference(_fact("raises", path, _outline(right["result"]), text, **details))
    elif right["raised"]["type"] not in actual["raised"]["bases"]:
        wanted = right["raised"]["type"]
        fact = _fact("raises", path, wanted, text, error_type=wanted, **details)
        # Compilers wrap errors in classes of their own, so only `expected()` can insist.
        yield Difference(fact, certain="arguments" not in right)


def _is_arithmetic(raised: dict[str, Any]) -> bool:
    return "ArithmeticError" in raised["bases"]


def _gradient_differences(
    path: Path, right: Value, actual: Value, stage: Stage
) -> Iterator[Difference]:
    """A missing gradient is a gradient of zeros."""
    known = right or actual
    if known is not None:
        zeros = {**known, "bytes": "0" * len(known["bytes"])}
        yield from _element_differences(path, right or zeros, actual or zeros, stage)


def _value_differences(
    path: Path, right: Value, actual: Value, stage: Stage
) -> Iterator[Difference]:
    if right == actual:
        return
    wanted, found = _type_name(right), _type_name(actual)
    converted = right is not None and stage.converts.get(right["type"]) == found
    if wanted == "other":
        if actual is None or right["text"] != actual.get("text"):
            fact = _fact(_value_kind(path), path, right["text"], _outline(actual))
            # Other reprs may round, or show what is no part of the value.
            plain = right["text"].lstrip("-").isdigit() or right["text"].startswith(
                ("{", "set(", "range(", "slice(", "b'", "deque(", "<class ")
            )
            yield Difference({**fact, "text": right["text"]}, certain=plain)
    elif wanted != found and not converted:
        yield Difference(_fact("type", path, _outline(right), _outline(actual), type=wanted))
    elif right["type"] in NUMERIC_TYPES:
        yield from _element_differences(path, right, actual, stage)
        flag = right.get("requires_grad")
        if flag is not None and flag != actual.get("requires_grad", flag) and not stage.pure:
            texts = (f"requires_grad={flag}", f"requires_grad={not flag}")
            yield Difference(_fact("gradient", path, *texts, requires_grad=flag))
    elif "items" in right:
        yield from _container_differences(path, right, actual, stage)
    elif wanted == "str":
        texts = (repr(right["text"]), repr(actual["text"]))
        yield Difference(_fact(_value_kind(path), path, *texts, equals=texts[0]))
    else:
        texts = (right["dtype"], actual["dtype"])
        yield Difference(_fact(_value_kind(path), path, *texts, text=texts[0]))


def _container_differences(
    path: Path, right: Value, actual: Value, stage: Stage
) -> Iterator[Difference]:
    wanted, found = _members(right), _members(actual)
    if wanted.keys() == found.keys():
        for key, item in wanted.items():
            yield from _value_differences((*path, key), item, found[key], stage)
    elif "keys" in right:
        texts = (f"keys {right['keys']}", f"keys {actual['keys']}")
        yield Difference(_fact("type", path, *texts, type=right["type"], keys=right["keys"]))
    else:
        texts = (_outline(right), _outline(actual))
        yield Difference(_fact("type", path, *texts, type=right["type"], length=len(wanted)))


def _element_differences(
    path: Path, right: Value, actual: Value, stage: Stage
) -> Iterator[Difference]:
    # A number that became a tensor follows the tensor's rules from then on.
    same_rules = right["type"] == actual["type"] or actual["type"] != "tensor"
    for kind in ("dtype", "shape"):
        if right[kind] != actual[kind]:
            fact = _fact(kind, path, right[kind], actual[kind], **{kind: right[kind]})
            yield Difference(fact, certain=same_rules or kind == "shape")
            return
    if right["bytes"] != actual["bytes"]:
        shown = (np.array2string(elements_of(side), threshold=8) for side in (right, actual))
        yield Difference(_fact(_value_kind(path), path, *shown), same_rules, (right, actual))


def _alias_differences(right: Call, actual: Call) -> Iterator[Difference]:
    found = leaves_of(actual)
    storages = [
        (path, value["storage"], found[path]["storage"])
        for path, value in leaves_of(right).items()
        if value.get("storage") is not None and found.get(path, {}).get("storage") is not None
    ]
    for first, second in itertools.combinations(storages, 2):
        shared = first[1] == second[1]
        if shared != (first[2] == second[2]):
            texts = ("shared memory", "separate memory")[:: 1 if shared else -1]
            yield Difference(_fact("alias", first[0], *texts, other=list(second[0]), shared=shared))
