"""Frees the names that a snippet and its reproducer give a meaning."""

from __future__ import annotations

import ast
import symtable

from ..snippet import names_bound_by

RESERVED = frozenset(("f", "inputs", "expected", "check"))


def own_names(source: str) -> set[str]:
    symbols = symtable.symtable(source, "script", "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if not symbol.is_imported()}


class Renamer(ast.NodeTransformer):
    """Renames globals."""

    def __init__(self, names: dict[str, str]) -> None:
        self._names = names

    def visit_Name(self, node: ast.Name) -> ast.AST:
        node.id = self._names.get(node.id, node.id)
        return node

    def visit_Global(self, node: ast.Global) -> ast.AST:
        node.names = [self._names.get(name, name) for name in node.names]
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        methods = [(item, item.name) for item in node.body if isinstance(item, ast.FunctionDef)]
        self.generic_visit(node)
        for method, name in methods:
            method.name = name
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.name = self._names.get(node.name, node.name)
        return self._visit_scope(node, [s for s in node.body if isinstance(s, ast.Global)])

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        return self._visit_scope(node, [])

    def _visit_scope(
        self, node: ast.FunctionDef | ast.Lambda, declared: list[ast.Global]
    ) -> ast.AST:
        local = {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
        for statement in node.body if isinstance(node.body, list) else ():
            local |= names_bound_by(statement)
        local -= {name for statement in declared for name in statement.names}
        outer = {old: new for old, new in self._names.items() if old not in local}
        return Renamer(outer).generic_visit(node)
