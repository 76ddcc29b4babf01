"""Lifts any snippet into a case, with opaque nodes for all that the tree has no kind for."""

from __future__ import annotations

import ast
import builtins
import copy
import re
import struct
from typing import Any

from ..framework import SEED, Framework
from ..snippet import Snippet, function_named, is_main_guard, names_bound_by, parse
from .lift_inputs import Node, NotLiftable, make_case, make_node
from .templates import dotted_name

_HOLE = "hole__"
_HOLES = re.compile(_HOLE + r"(\d+)_")
_LOOSE = (
    *(ast.BinOp, ast.BoolOp, ast.Compare, ast.UnaryOp, ast.IfExp, ast.Lambda, ast.NamedExpr),
    *(ast.Await, ast.Yield, ast.YieldFrom),
)
_SETS = re.compile(r"(^|[._])(set_|config\.|environ\.|use_deterministic|enable_|disable_)")


def opaque(parts: list[str], *children: Node, is_loose: bool = False) -> Node:
    """Its text is the parts, with a child between each two. A loose one binds as an operator."""
    return make_node("opaque", *children, parts=parts, form="operator" if is_loose else "function")


def opaque_statement(parts: list[str], *children: Node) -> Node:
    return make_node("opaque_statement", *children, parts=parts)


def integer(number: int) -> Node:
    """Minimizing may shrink it, along with the shapes that it must fit."""
    if not -(2**63) <= number < 2**63:
        return opaque([repr(number)], is_loose=number < 0)
    data = struct.pack("<q", number).hex()
    value = {"type": "python", "dtype": "int64", "shape": [], "bytes": data}
    return make_node("literal", value=value)


def variable(name: str) -> Node:
    return make_node("variable", name=name)


def settings_in(tree: ast.Module) -> list[str]:
    """The statements that configure a library. A worker keeps their effect once they are gone."""
    imported = _imported_names(tree)
    found = []

    def visit(statements: list[ast.stmt]) -> None:
        for statement in statements:
            if _is_setting(statement, imported):
                found.append(ast.unparse(statement))
            elif isinstance(statement, ast.With):
                visit(statement.body)

    visit(tree.body)
    return found


def lift_opaque(framework: Framework, source: str) -> dict[str, Any]:
    tree = parse(source)
    framework.seed(SEED)
    with Snippet(source) as snippet:
        arities = [len(arguments) for arguments in snippet.inputs()]
    if len(set(arities)) > 1:
        return {"why": "its calls differ in their number of arguments"}
    try:
        return {"case": _OpaqueLifter(tree).case(arities), "settings": settings_in(tree)}
    except (NotLiftable, RecursionError) as refusal:
        return {"why": str(refusal)}


def _imported_names(tree: ast.Module) -> set[str]:
    imports = (node for node in ast.walk(tree) if isinstance(node, (ast.Import, ast.ImportFrom)))
    return set().union(*map(names_bound_by, imports))


def _is_setting(statement: ast.stmt, imported: set[str]) -> bool:
    if isinstance(statement, ast.Assign):
        target = statement.targets[0]
        name = dotted_name(target.value if isinstance(target, ast.Subscript) else target) or ""
        return "." in name and name.partition(".")[0] in imported
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        name = dotted_name(statement.value.func) or ""
        return name.partition(".")[0] in imported and bool(_SETS.search(name))
    return False


def _has_no_effect(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
    return is_docstring or is_future or isinstance(statement, ast.Pass)


class _OpaqueLifter:
    def __init__(self, tree: ast.Module) -> None:
        self._tree = tree
        self._imported = _imported_names(tree)

    def case(self, arities: list[int]) -> dict[str, Any]:
        function, inputs = function_named(self._tree, "f"), function_named(self._tree, "inputs")
        module = [statement for statement in self._tree.body if not is_main_guard(statement)]
        parameters = self._plain_parameters(function, arities[0])
        if function and parameters is not None:
            module.remove(function)
            given = function.args
            unpassed = list(zip(reversed(given.args[arities[0] :]), reversed(given.defaults)))
            body = [
                make_node("assign", variable(parameter.arg), self._expression(default))
                for parameter, default in unpassed
            ] + self._statements(function.body)
        else:
            parameters = [f"x{position}" for position in range(arities[0])]
            module += ast.parse("given_f = f").body
            body = self._statements(ast.parse(f"return given_f({', '.join(parameters)})").body)
        rows = self._listed_calls(inputs, arities)
        if inputs and rows:
            module.remove(inputs)
            module += inputs.body[:-1]
        else:
            module += ast.parse("given = list(inputs())").body
            rows = [
                [ast.parse(f"given[{call}][{place}]", mode="eval").body for place in range(arity)]
                for call, arity in enumerate(arities)
            ]
        calls = [[self._expression(argument) for argument in row] for row in rows]
        return make_case(self._statements(module), parameters, body, calls)

    def _plain_parameters(self, function: ast.FunctionDef | None, arity: int) -> list[str] | None:
        if function is None or function.decorator_list:
            return None
        given = function.args
        if given.vararg or given.kwarg or given.kwonlyargs or given.posonlyargs:
            return None
        return [parameter.arg for parameter in given.args[:arity]]

    def _listed_calls(
        self, inputs: ast.FunctionDef | None, arities: list[int]
    ) -> list[list[ast.expr]] | None:
        """The arguments, if `inputs` spells each out, and its other statements can stand alone."""
        if inputs is None or not isinstance(inputs.body[-1], ast.Return):
            return None
        others = [statement for statement in self._tree.body if statement is not inputs]
        taken = set().union(*map(names_bound_by, others))
        if any(names_bound_by(statement) & taken for statement in inputs.body):
            return None
        rows = [getattr(row, "elts", None) for row in getattr(inputs.body[-1].value, "elts", ())]
        if [None if row is None else len(row) for row in rows] != arities:
            return None
        listed: list[list[ast.expr]] = [row or [] for row in rows]
        nodes = (node for row in listed for argument in row for node in ast.walk(argument))
        return None if any(isinstance(n, (ast.Starred, ast.NamedExpr)) for n in nodes) else listed

    def _statements(self, statements: list[ast.stmt]) -> list[Node]:
        return [self._statement(node) for node in statements if not _has_no_effect(node)]

    def _statement(self, node: ast.stmt) -> Node:
        if _is_setting(node, self._imported):
            return opaque_statement([ast.unparse(node)])
        if isinstance(node, ast.Assign) and len(node.targets) == 1:
            target = node.targets[0]
            if isinstance(target, ast.Name):
                return make_node("assign", variable(target.id), self._expression(node.value))
        if isinstance(node, ast.Return):
            return make_node("return", self._expression(node.value or ast.Constant(None)))
        if isinstance(node, ast.Expr):
            return make_node("evaluate", self._expression(node.value))
        parts, children = self._template(node)
        return opaque_statement(parts, *children)

    def _expression(self, node: ast.expr) -> Node:
        number = node.operand if isinstance(node, ast.UnaryOp) else node
        if type(getattr(number, "value", None)) is int and ast.unparse(node)[0] not in "n~":
            return integer(int(ast.unparse(node)))
        if isinstance(node, ast.Name) and not self._is_library_name(node):
            return variable(node.id)
        if isinstance(node, ast.Tuple) and all(map(self._is_hole, node.elts)):
            return make_node("tuple", *map(self._expression, node.elts))
        if self._is_library_name(node) or isinstance(number, (ast.Constant, ast.JoinedStr)):
            return opaque([ast.unparse(node)], is_loose=number is not node)
        parts, children = self._template(node)
        return opaque(parts, *children, is_loose=isinstance(node, _LOOSE))

    def _is_library_name(self, node: ast.expr) -> bool:
        root = (dotted_name(node) or "").partition(".")[0]
        is_builtin = hasattr(builtins, root) and root != "input"
        return root in self._imported or is_builtin

    def _is_hole(self, node: ast.AST) -> bool:
        """Whether it is an expression that could stand alone."""
        if not isinstance(node, ast.expr) or isinstance(node, (ast.Starred, ast.Slice)):
            return False
        if isinstance(node, ast.Tuple) and any(isinstance(item, ast.Slice) for item in node.elts):
            return False
        return isinstance(getattr(node, "ctx", ast.Load()), ast.Load)

    def _template(self, root: ast.AST) -> tuple[list[str], list[Node]]:
        children: list[Node] = []

        def hole(child: Node) -> ast.expr:
            children.append(child)
            return ast.Name(f"{_HOLE}{len(children) - 1}_", ast.Load())

        def replaced(node: Any, is_callee: bool = False) -> Any:
            if not isinstance(node, ast.AST) or type(node).__name__.startswith("Match"):
                return node
            if is_callee and isinstance(node, ast.expr) and self._is_library_name(node):
                return node
            # A method is part of its call.
            is_method = is_callee and isinstance(node, ast.Attribute)
            if isinstance(node, ast.expr) and self._is_hole(node) and not is_method:
                return hole(self._expression(node))
            return with_holes(node)

        def with_holes(node: ast.AST) -> ast.AST:
            node = copy.copy(node)
            for field, content in ast.iter_fields(node):
                if not isinstance(content, list):
                    setattr(node, field, replaced(content, field == "func"))
                elif content and isinstance(content[0], ast.stmt):
                    block = make_node("block", *self._statements(content))
                    setattr(node, field, [ast.Expr(hole(block))])
                else:
                    setattr(node, field, [*map(replaced, content)])
            return node

        pieces = _HOLES.split(ast.unparse(with_holes(root)).strip("\n"))
        if len(pieces) != 2 * len(children) + 1:
            raise NotLiftable(f"the snippet has a name like {_HOLE}0_")
        return pieces[::2], [children[int(number)] for number in pieces[1::2]]
