"""Flattens one call of a snippet, layers and all, into the framework's own calls in a line."""

from __future__ import annotations

import ast
import itertools
import math
import re
from contextlib import suppress
from typing import Any

from ..framework import SEED, Framework
from ..snippet import Snippet, parse
from .lift_inputs import Node, NotLiftable, ValueLifter, make_case, make_node
from .lift_opaque import integer, opaque, opaque_statement, settings_in, variable

_MOST_STATEMENTS = 2000
_METHOD = re.compile(r".*\.Tensor\.(\w+)(\.__get__)?")


def trace(framework: Framework, source: str, call: int) -> dict[str, Any]:
    if not hasattr(framework.adapter, "call_context"):
        return {"why": "the adapter cannot trace"}
    tree = parse(source)
    tracer = _Tracer(framework)
    framework.seed(SEED)
    with Snippet(source) as snippet:
        *earlier, arguments = snippet.inputs()[: call + 1]
        for others in earlier:
            with suppress(Exception):
                snippet.f(*others)
        try:
            with framework.adapter.intercept(tracer.record):
                result = snippet.f(*arguments)
            returned = tracer.result(result)
        except NotLiftable as refusal:
            return {"why": str(refusal)}
        except Exception:
            # Its last operation has raised, and should again.
            returned = opaque(["None"])
    settings = settings_in(tree)
    imports = (node for node in ast.walk(tree) if isinstance(node, (ast.Import, ast.ImportFrom)))
    lines = [ast.unparse(node) for node in imports if "__future__" not in ast.unparse(node)]
    preamble = [opaque_statement([line]) for line in (*dict.fromkeys(lines), *settings)]
    arguments_by_name = tracer.arguments
    case = make_case(
        preamble, [*arguments_by_name], tracer.body(returned), [[*arguments_by_name.values()]]
    )
    return {"case": case, "settings": settings}


class _Tracer:
    def __init__(self, framework: Framework) -> None:
        self.arguments: dict[str, Node] = {}
        self._framework = framework
        self._values = ValueLifter(framework)
        self._statements: list[tuple[str, Node]] = []
        # Keeps each tensor alive, so that its id is not given to another.
        self._names: dict[int, tuple[Any, str]] = {}

    def record(self, name: str, function: Any, arguments: Any, keywords: Any) -> Any:
        if len(self._statements) > _MOST_STATEMENTS:
            raise NotLiftable(f"it runs more than {_MOST_STATEMENTS} operations")
        context = ", ".join(self._framework.adapter.call_context())
        try:
            # Before the call, which may write to its operands.
            call: Node | NotLiftable = self._call(name, arguments, keywords)
        except NotLiftable as refusal:
            call = refusal
        result, has_raised = None, True
        try:
            result = function(*arguments, **keywords)
            has_raised = False
            return result
        finally:
            items = result if isinstance(result, (tuple, list)) else [result]
            # What Python reads of a tensor, such as its shape, is kept as the constants it becomes.
            if has_raised or name.endswith("__setitem__") or any(map(self._is_tensor, items)):
                self._add(context, call, result)

    def result(self, value: Any) -> Node:
        if self._is_tensor(value):
            return self._spelt(value)
        if not isinstance(value, (tuple, list, dict)):
            return opaque(["None"])
        items = value.values() if isinstance(value, dict) else value
        return make_node("tuple", *map(self.result, items))

    def body(self, returned: Node) -> list[Node]:
        last = self._statements[-1][0] if self._statements else ""
        statements = [*self._statements, (last, make_node("return", returned))]
        body: list[Node] = []
        for context, group in itertools.groupby(statements, lambda statement: statement[0]):
            nodes = [node for _, node in group]
            block = make_node("block", *nodes)
            body += [opaque_statement([f"with {context}:\n    ", ""], block)] if context else nodes
        return body

    def _is_tensor(self, value: Any) -> bool:
        return self._framework.is_tensor(value)

    def _add(self, context: str, call: Node | NotLiftable, result: Any) -> None:
        if isinstance(call, NotLiftable):
            raise call
        if call["kind"] == "opaque_statement":
            self._statements.append((context, call))
            return
        name = f"v{len(self._statements)}"
        self._statements.append((context, make_node("assign", variable(name), call)))
        if self._is_tensor(result):
            self._names[id(result)] = (result, name)
        for position, item in enumerate(result if isinstance(result, (tuple, list)) else ()):
            if self._is_tensor(item) or isinstance(item, (tuple, list)):
                self._add(context, opaque(["", f"[{position}]"], variable(name)), item)

    def _call(self, name: str, arguments: Any, keywords: Any) -> Node:
        if not name:
            raise NotLiftable("it calls a function that has no public name")
        children = [self._spelt(argument) for argument in (*arguments, *keywords.values())]
        labels = [""] * len(arguments) + [f"{key}=" for key in keywords]
        method = _METHOD.fullmatch(name)
        if method is None:
            return opaque(_parts(f"{name}(", labels, ")"), *children)
        if method[2]:
            return opaque(["", f".{method[1]}"], children[0])
        if method[1] == "__getitem__":
            return opaque(["", "[", "]"], *children)
        if method[1] == "__setitem__":
            return opaque_statement(["", "[", "] = ", ""], *children)
        return opaque(["", *_parts(f".{method[1]}(", labels[1:], ")")], *children)

    def _spelt(self, value: Any) -> Node:
        if self._is_tensor(value):
            if id(value) not in self._names:
                name = f"x{len(self.arguments)}"
                self.arguments[name] = self._values.copy(value)
                self._names[id(value)] = (value, name)
            return variable(self._names[id(value)][1])
        if type(value) is int:
            return integer(value)
        if isinstance(value, tuple):
            return make_node("tuple", *map(self._spelt, value))
        if isinstance(value, list):
            return opaque(_parts("[", [""] * len(value), "]"), *map(self._spelt, value))
        if isinstance(value, slice):
            bounds = (value.start, value.stop, value.step)
            return opaque(["slice(", ", ", ", ", ")"], *map(self._spelt, bounds))
        if isinstance(value, float) and not math.isfinite(value):
            return opaque([f'float("{value}")'])
        if type(value).__name__ == "device":
            return opaque([repr(str(value))])
        is_plain = value is None or value is ... or type(value) in (bool, float, complex, str)
        if not is_plain and not re.fullmatch(r"\w+\.\w+", repr(value)):
            raise NotLiftable(f"an operand is a {type(value).__name__}")
        return opaque([repr(value)], is_loose=repr(value).startswith("-"))


def _parts(opening: str, labels: list[str], closing: str) -> list[str]:
    if not labels:
        return [opening + closing]
    return [opening + labels[0], *(f", {label}" for label in labels[1:]), closing]
