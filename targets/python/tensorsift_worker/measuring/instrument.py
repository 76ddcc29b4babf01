"""Rewrites a snippet so that every operation passes through a `Probe`."""

from __future__ import annotations

import ast
import re

from ..snippet import code_under_test, names_bound_by
from .operations import DIFFERENTIATES

# A dunder name is neither mangled in classes nor reported as the snippet's data.
PROBE = "__probe__"

WIDER = {
    **dict.fromkeys(("float16", "bfloat16", "float32"), "float64"),
    **dict.fromkeys(("half", "float", "single"), "double"),
    "complex64": "complex128",
    "cfloat": "cdouble",
}
_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
}
_READS_THE_FORMAT = re.compile(
    r"view\((dtype=)?\w+\.(b?float|u?int|half|double|long|short|complex)|view\(['\"]|bitcast"
    r"|nextafter|finfo|spacing\(|element_size|itemsize|nbytes|as_strided|stride\("
    r"|\.dtype (==|!=|is|in) "
)


def mentioned_names(tree: ast.Module) -> set[str]:
    """The names in the snippet's functions. A call can reach no other global."""
    nodes = (node for statement in code_under_test(tree) for node in ast.walk(statement))
    functions = (node for node in nodes if isinstance(node, (ast.FunctionDef, ast.Lambda)))
    return {"f"} | {
        node.id
        for function in functions
        for node in ast.walk(function)
        if isinstance(node, ast.Name)
    }


def operation_names(tree: ast.Module) -> set[str]:
    """What the snippet's functions call, and their operators, without in-place marks."""
    nodes = (node for statement in code_under_test(tree) for node in ast.walk(statement))
    names = set()
    for function in (node for node in nodes if isinstance(node, (ast.FunctionDef, ast.Lambda))):
        for node in ast.walk(function):
            if isinstance(node, ast.Call):
                names.add(getattr(node.func, "attr", None) or getattr(node.func, "id", "?"))
            elif isinstance(node, (ast.BinOp, ast.AugAssign)) and type(node.op) in _OPERATORS:
                names.add(_OPERATORS[type(node.op)])
    return {name.rstrip("_") for name in names}


def depends_on_float_format(tree: ast.Module) -> bool:
    """Whether running in float64 would make it a different program."""
    return any(_READS_THE_FORMAT.search(ast.unparse(node)) for node in code_under_test(tree))


def instrument(tree: ast.Module) -> ast.Module:
    imported = [names_bound_by(node) for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    rewriter = _Rewriter(set().union(*imported))
    for statement in code_under_test(tree):
        rewriter.visit(statement)
    return ast.fix_missing_locations(tree)


def _probe(method: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(
        ast.Attribute(ast.Name(PROBE, ast.Load()), method, ast.Load()), [*arguments], []
    )


def _derivative_in(callee: ast.expr) -> str:
    """Of `jax.linearize(g, x)[1]`, `linearize`. No operation inside such a function is seen."""
    maker = callee.value if isinstance(callee, ast.Subscript) else callee
    name = getattr(maker.func, "attr", "") if isinstance(maker, ast.Call) else ""
    return name if DIFFERENTIATES.fullmatch(name) else ""


class _Rewriter(ast.NodeTransformer):
    def __init__(self, imported: set[str]) -> None:
        self._imported = imported

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.op))
        return _probe("binary", ast.Constant(name), node.left, node.right) if name else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        callee = node.func
        if isinstance(callee, ast.Attribute) and not callee.attr.startswith("__"):
            owner = self.visit(callee.value)
            # JAX writes with `x.at[index].set(values)`.
            if callee.attr == "set" and isinstance(owner, ast.Subscript):
                owner.slice = _probe("written", owner.slice)
            callee = _probe("method", owner, ast.Constant(callee.attr))
        elif isinstance(callee, ast.Name) and callee.id in self._imported:
            callee = _probe("function", callee, ast.Constant(callee.id))
        elif name := _derivative_in(callee):
            callee = _probe("function", self.visit(callee), ast.Constant(name))
        else:
            callee = self.visit(callee)
        arguments = [self.visit(argument) for argument in node.args]
        return ast.Call(callee, arguments, [self.visit(keyword) for keyword in node.keywords])

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if node.attr in WIDER and isinstance(node.ctx, ast.Load):
            return _probe("member", node.value, ast.Constant(node.attr))
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        is_dtype = isinstance(node.value, str) and node.value in WIDER and node.value[-1].isdigit()
        return _probe("dtype_text", node) if is_dtype else node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        # Writing one constant twice is the same in any order.
        return node if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            node.slice = _probe("written", node.slice)
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return node

    def visit_MatchValue(self, node: ast.AST) -> ast.AST:
        return node
