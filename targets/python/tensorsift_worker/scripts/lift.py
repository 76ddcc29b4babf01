"""Lifts a snippet into the case language, for the reference to judge. In doubt, it refuses."""

from __future__ import annotations

import ast
import builtins
from types import ModuleType
from typing import Any

from ..framework import SEED, Framework
from ..snippet import Snippet, code_under_test, function_named, names_bound_by, parse
from .lift_inputs import Node, NotLiftable, ValueLifter, make_case, make_node
from .templates import Matcher, dotted_name, full_name

_BUILT_IN_CALLS = ("len", "int", "float", "bool", "range", "sum")
# Methods that are no operators. Any other has no template, so the reference cannot know it.
_METHODS = (
    *("size", "dim", "numel", "item", "shape", "ndim", "dtype", "T", "mT"),
    *("append", "extend", "pop"),
)
_CONSTANTS = {
    f"{module}.{name}" for module in ("math", "numpy", "torch") for name in ("inf", "nan")
}


def lift(
    framework: Framework, source: str, spellings: list[dict[str, Any]], dtypes: dict[str, str]
) -> dict[str, Any]:
    framework.seed(SEED)
    with Snippet(source) as snippet:
        try:
            return {"case": _Lifter(framework, snippet, parse(source), spellings, dtypes).case()}
        except NotLiftable as refusal:
            return {"why": str(refusal)}
        except RecursionError:
            return {"why": "the snippet is nested too deeply"}


def _refuse(node: ast.AST, reason: str = "is outside the case language") -> NotLiftable:
    text = ast.unparse(node).partition("\n")[0][:60]
    return NotLiftable(f"line {getattr(node, 'lineno', '?')}: `{text}` {reason}")


def _parameters(function: ast.FunctionDef) -> list[str]:
    given = function.args
    fancy = given.vararg or given.kwarg or given.kwonlyargs or given.posonlyargs
    if fancy or function.decorator_list:
        raise _refuse(function, "has a decorator, or more than plain parameters")
    return [parameter.arg for parameter in given.args]


def _names_in(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


class _Lifter:
    def __init__(
        self,
        framework: Framework,
        snippet: Snippet,
        tree: ast.Module,
        spellings: list[dict[str, Any]],
        dtypes: dict[str, str],
    ) -> None:
        self._framework = framework
        self._snippet = snippet
        self._tree = tree
        self._dtypes = {full_name(spelling): name for spelling, name in dtypes.items()}
        self._matcher = Matcher(spellings, self._resolve)
        self._imports: dict[str, str] = {}
        self._variables: set[str] = set()
        self._functions: set[str] = set()

    def case(self) -> dict[str, Any]:
        function = function_named(self._tree, "f")
        if function is None or self._snippet.f.__name__ != "f":
            raise NotLiftable("f is not a plain function definition")
        needed = self._read_module(function)
        values = ValueLifter(self._framework)
        # inputs() may change module-level data, so that is read afterwards.
        inputs = self._snippet.inputs()
        preamble = [self._statement(node) for node in needed if isinstance(node, ast.FunctionDef)]
        used = set().union(*map(_names_in, [function, *needed]))
        data = [
            make_node("assign", make_node("variable", name=name), values.lift(value))
            for name, value in self._snippet.data().items()
            if name in used and name not in self._imports
        ]
        if function.args.defaults:
            raise _refuse(function, "has defaults")
        parameters = _parameters(function)
        body = self._statements(function.body)
        calls = [values.arguments(parameters, arguments) for arguments in inputs]
        self._mark_differentiated(calls)
        return make_case(data + preamble, parameters, body, calls)

    def _mark_differentiated(self, calls: list[list[Node]]) -> None:
        for position in self._snippet.namespace.get("DIFFERENTIATE", ()):
            for call in calls:
                value = call[position].get("value") if position < len(call) else None
                if not value or value["type"] != "tensor":
                    raise NotLiftable("DIFFERENTIATE names an argument that is no plain tensor")
                value["requires_grad"] = True

    def _read_module(self, function: ast.FunctionDef) -> list[ast.stmt]:
        """Notes what each name means, and returns the helper functions that f needs."""
        helpers: dict[str, ast.FunctionDef] = {}
        for statement in code_under_test(self._tree):
            if isinstance(statement, ast.Import):
                for alias in statement.names:
                    root = alias.name.partition(".")[0]
                    self._imports[alias.asname or root] = alias.name if alias.asname else root
            elif isinstance(statement, ast.ImportFrom):
                for alias in statement.names:
                    self._imports[alias.asname or alias.name] = f"{statement.module}.{alias.name}"
            elif isinstance(statement, ast.FunctionDef):
                helpers[statement.name] = statement
            elif not _is_data_assignment(statement) and not _is_docstring(statement):
                # It may configure the framework, which a case cannot record.
                raise _refuse(statement)
        used, count = _names_in(function), 0
        while count != len(used):
            count = len(used)
            used = used.union(*(_names_in(helpers[name]) for name in used & helpers.keys()))
        if "f" in used:
            raise NotLiftable("f refers to itself")
        needed = [helper for name, helper in helpers.items() if name in used]
        self._variables = set(self._snippet.data()) - self._imports.keys()
        for node in (child for root in (function, *needed) for child in ast.walk(root)):
            if isinstance(node, ast.FunctionDef):
                self._functions.add(node.name)
                self._variables |= {node.name, *_parameters(node)}
            elif isinstance(node, ast.stmt):
                self._variables |= names_bound_by(node)
        if self._variables & self._imports.keys():
            raise NotLiftable("a variable has the name of an import")
        return list(needed)

    def _resolve(self, node: ast.expr) -> str | None:
        root, dot, rest = (dotted_name(node) or "").partition(".")
        if root in self._imports:
            return self._imports[root] + dot + rest
        if root not in self._variables and hasattr(builtins, root):
            return root + dot + rest
        return None

    def _statements(self, statements: list[ast.stmt]) -> list[Node]:
        kept = (s for s in statements if not isinstance(s, ast.Pass) and not _is_docstring(s))
        return [self._statement(statement) for statement in kept]

    def _block(self, statements: list[ast.stmt]) -> Node:
        return make_node("block", *self._statements(statements))

    def _statement(self, node: ast.stmt) -> Node:
        lifted = self._expression
        if isinstance(node, ast.Assign) and len(node.targets) == 1:
            return make_node("assign", self._target(node.targets[0]), lifted(node.value))
        if isinstance(node, ast.AugAssign):
            return self._update(node)
        if isinstance(node, ast.Expr):
            return make_node("evaluate", lifted(node.value))
        if isinstance(node, ast.Return):
            return make_node("return", lifted(node.value or ast.Constant(None)))
        if isinstance(node, ast.If):
            blocks = (self._block(node.body), self._block(node.orelse))
            return make_node("if", lifted(node.test), *blocks)
        if isinstance(node, ast.For) and isinstance(node.target, ast.Name) and not node.orelse:
            return make_node("for", lifted(node.iter), self._block(node.body), name=node.target.id)
        if isinstance(node, ast.Try) and len(node.handlers) == 1:
            handler = node.handlers[0]
            name = self._resolve(handler.type) if handler.type else None
            if name and "." not in name and not (handler.name or node.orelse or node.finalbody):
                blocks = (self._block(node.body), self._block(handler.body))
                return make_node("try", *blocks, name=name)
        if isinstance(node, ast.FunctionDef):
            children = (make_node("tuple", *self._signature(node)), self._block(node.body))
            return make_node("def", *children, name=node.name)
        if isinstance(node, (ast.Global, ast.Nonlocal)) and len(node.names) == 1:
            return make_node("outer", name=node.names[0], form=type(node).__name__.lower())
        raise _refuse(node)

    def _signature(self, function: ast.FunctionDef) -> list[Node]:
        parameters = [make_node("variable", name=name) for name in _parameters(function)]
        for parameter, default in zip(reversed(parameters), reversed(function.args.defaults)):
            value = self._expression(default).get("value")
            if value is None or ast.unparse(default) == "None":
                raise _refuse(default, "is a default other than a constant number")
            parameter["default"] = value
        return parameters

    def _update(self, node: ast.AugAssign) -> Node:
        for spelling, bindings in self._matcher.matches(
            ast.BinOp(node.target, node.op, node.value)
        ):
            operands = [bindings.get(parameter["name"]) for parameter in spelling.parameters]
            if operands[:2] == [node.target, node.value]:
                children = (self._target(node.target), self._expression(node.value))
                return make_node("update", *children, name=spelling.operator)
        raise _refuse(node)

    def _target(self, node: ast.expr) -> Node:
        if isinstance(node, ast.Tuple) and all(isinstance(item, ast.Name) for item in node.elts):
            return make_node("tuple", *map(self._target, node.elts))
        if isinstance(node, (ast.Name, ast.Subscript, ast.Attribute)):
            return self._plain_expression(node)
        raise _refuse(node)

    def _expression(self, node: ast.expr) -> Node:
        return self._literal(node) or self._application(node) or self._plain_expression(node)

    def _literal(self, node: ast.expr) -> Node | None:
        name = self._resolve(node)
        if name in self._dtypes or ast.unparse(node) in self._dtypes:
            dtype = self._dtypes.get(name or "") or self._dtypes[ast.unparse(node)]
            if not isinstance(node, ast.Name) or name:
                return make_node("literal", value={"type": "dtype", "dtype": dtype})
        if not self._is_constant(node):
            return None
        code = compile(ast.fix_missing_locations(ast.Expression(node)), "literal", "eval")
        try:
            value = eval(code, dict(self._snippet.namespace))
        except Exception:
            raise _refuse(node, "raises") from None
        if isinstance(value, ModuleType):
            raise _refuse(node)
        return ValueLifter(self._framework).lift(value)

    def _is_constant(self, node: ast.expr) -> bool:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, (ast.USub, ast.UAdd)):
            return self._is_constant(node.operand)
        if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Sub)):
            is_imaginary = isinstance(getattr(node.right, "value", None), complex)
            return is_imaginary and self._is_constant(node.left)
        if isinstance(node, ast.Call) and not node.keywords:
            callee = self._resolve(node.func) or ""
            module, _, name = callee.rpartition(".")
            is_scalar_type = name.startswith(("bool", "int", "uint", "float", "complex"))
            is_scalar_type &= name.rstrip("_0123456789").isalpha() and name != "interp"
            makes_scalar = callee in ("float", "complex") or (module == "numpy" and is_scalar_type)
            return makes_scalar and all(map(self._is_constant, node.args))
        return isinstance(node, ast.Constant) or self._resolve(node) in _CONSTANTS

    def _application(self, node: ast.expr) -> Node | None:
        for spelling, bindings in self._matcher.matches(node):
            children = [
                self._expression(bindings[parameter["name"]])
                if parameter["name"] in bindings
                else parameter["default"]
                for parameter in spelling.parameters
            ]
            if spelling.form == "out" and all(p["name"] != "out" for p in spelling.parameters):
                children.append(self._expression(bindings["out"]))
            return make_node("apply", *children, name=spelling.operator, form=spelling.form)
        return None

    def _plain_expression(self, node: ast.expr) -> Node:
        lifted = self._expression
        if isinstance(node, ast.Name) and node.id in self._variables:
            return make_node("variable", name=node.id)
        if isinstance(node, (ast.Tuple, ast.List)):
            return make_node(type(node).__name__.lower(), *map(lifted, node.elts))
        if isinstance(node, ast.Subscript):
            return make_node("item", lifted(node.value), lifted(node.slice))
        if isinstance(node, ast.Slice):
            parts = (node.lower, node.upper, node.step)
            return make_node("slice", *(lifted(part or ast.Constant(None)) for part in parts))
        if isinstance(node, ast.Attribute) and self._resolve(node) is None:
            if not self._is_unknown_attribute(node.attr):
                return make_node("attribute", lifted(node.value), name=node.attr)
        elif isinstance(node, ast.Call) and not node.keywords:
            return make_node("call", self._callee(node), *map(lifted, node.args))
        elif isinstance(node, ast.IfExp):
            return make_node("conditional", *map(lifted, (node.test, node.body, node.orelse)))
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return make_node("not", lifted(node.operand))
        elif isinstance(node, ast.ListComp) and len(node.generators) == 1:
            loop = node.generators[0]
            if isinstance(loop.target, ast.Name) and not loop.ifs and not loop.is_async:
                children = (lifted(node.elt), lifted(loop.iter))
                return make_node("comprehension", *children, name=loop.target.id)
        raise _refuse(node)

    def _is_unknown_attribute(self, name: str) -> bool:
        """One that tensors have and the language lacks: the reference would call it missing."""
        if name in _METHODS or name in ("requires_grad", "stop_gradient"):
            return False
        return hasattr(self._framework.from_numpy([0.0], "float32"), name) or name in (
            "values",
            "indices",
        )

    def _callee(self, call: ast.Call) -> Node:
        callee = call.func
        if isinstance(callee, ast.Name):
            if callee.id in self._functions or self._resolve(callee) in _BUILT_IN_CALLS:
                return make_node("variable", name=callee.id)
        elif isinstance(callee, ast.Attribute) and callee.attr in _METHODS:
            return self._plain_expression(callee)
        raise _refuse(call, "matches no operator")


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _is_data_assignment(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and all(
        isinstance(target, (ast.Name, ast.Tuple)) for target in statement.targets
    )
