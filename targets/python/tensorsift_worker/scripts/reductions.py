"""Smaller variants of a snippet outside the case language, made on its syntax tree."""

from __future__ import annotations

import ast
import copy
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..snippet import function_named, is_main_guard, names_bound_by, parse
from .instrument import code_under_test

# Changes one copy of the tree, given that copy's nodes in the order of `ast.walk`.
Edit = Callable[[list[Any]], None]

_ENTRY_POINTS = {"f", "inputs", "expected", "DIFFERENTIATE"}
_APPLICATIONS = (ast.BinOp, ast.BoolOp, ast.Compare, ast.Call, ast.Subscript, ast.AugAssign)
_CONTROL = (ast.If, ast.IfExp, ast.For, ast.While, ast.Try, ast.With, ast.comprehension)
_DIRECTIVE = re.compile(r"^#\s*(?:target|options)\s*:.*\n", re.MULTILINE)
_MAX_CANDIDATES = 400


def reductions(source: str) -> dict[str, Any]:
    tree = parse(source)
    tree.body = [statement for statement in tree.body if not is_main_guard(statement)]
    header = "".join(_DIRECTIVE.findall(source))
    size, unbound = _size(tree), _unbound_names(tree)
    candidates: dict[str, int] = {}
    for edit in _Edits(tree).all():
        variant = copy.deepcopy(tree)
        edit(list(ast.walk(variant)))
        text = _text_of(variant)
        if text is not None and _size(variant) < size and _unbound_names(variant) <= unbound:
            candidates[header + text] = _size(variant)
        if len(candidates) == _MAX_CANDIDATES:
            break
    ordered = sorted(candidates, key=candidates.__getitem__)
    return {"candidates": ordered, "statements": _count_statements(tree)}


def _count_statements(tree: ast.Module) -> int:
    function = function_named(tree, "f")
    return sum(
        isinstance(node, (*_APPLICATIONS, *_CONTROL))
        or (isinstance(node, ast.UnaryOp) and not isinstance(node.operand, ast.Constant))
        for statement in (function.body if function else ())
        for node in ast.walk(statement)
    )


def _size(tree: ast.AST) -> int:
    return sum(not isinstance(node, ast.Pass) for node in ast.walk(tree))


def _loaded_names(tree: ast.AST) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if not isinstance(name.ctx, ast.Store)}


def _unbound_names(tree: ast.Module) -> set[tuple[str, str]]:
    """A variant that only raises NameError would cost a compilation to reject."""
    shared = set().union(*map(names_bound_by, tree.body))
    unbound = set()
    for statement in tree.body:
        bound = set(shared)
        for node in ast.walk(statement):
            if isinstance(node, ast.stmt):
                bound |= names_bound_by(node)
            elif isinstance(node, ast.arg):
                bound.add(node.arg)
        owner = getattr(statement, "name", "")
        unbound |= {(owner, name) for name in _loaded_names(statement) - bound}
    return unbound


def _text_of(tree: ast.Module) -> str | None:
    text = ""
    for statement in ast.fix_missing_locations(tree).body:
        is_definition = isinstance(statement, (ast.FunctionDef, ast.ClassDef))
        gap = "\n\n" if is_definition else ""
        text = (text.rstrip("\n") + "\n" if is_definition else text) + gap
        text += f"{ast.unparse(statement)}\n{gap}"
    text = text.strip("\n") + "\n"
    try:
        compile(text, "candidate", "exec", dont_inherit=True)
    except SyntaxError:
        return None
    return text


def _returned(function: ast.FunctionDef | None) -> ast.expr | None:
    last = function.body[-1] if function else None
    return last.value if isinstance(last, ast.Return) else None


def _operands(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Call):
        receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        return [*receiver, *node.args]
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        return [node.value] if isinstance(node.ctx, ast.Load) else []
    if isinstance(node, ast.IfExp):
        return [node.body, node.orelse]
    if isinstance(node, (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare)):
        return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    return []


class _Edits:
    def __init__(self, tree: ast.Module) -> None:
        self._tree = tree
        self._numbers = {id(node): number for number, node in enumerate(ast.walk(tree))}
        self._f = function_named(tree, "f")
        self._inputs = _returned(function_named(tree, "inputs"))
        self._expected = _returned(function_named(tree, "expected"))
        self._has_expected = any("expected" in names_bound_by(node) for node in tree.body)
        imports = (node for node in tree.body if isinstance(node, (ast.Import, ast.ImportFrom)))
        self._modules = set().union(*map(names_bound_by, imports))

    def all(self) -> Iterator[Edit]:
        yield from self._drop_calls()
        yield from self._drop_definitions()
        yield from self._drop_arguments()
        # Any change to what f computes would differ from expected(), bug or no bug.
        if self._has_expected:
            yield from self._drop_dead_assignments()
            return
        for statement in code_under_test(self._tree):
            for node in ast.walk(statement):
                yield from self._reduce_blocks(node)
                yield from self._reduce_expressions(node)

    def _set(self, *changes: tuple[ast.AST, str, Any]) -> Edit:
        """Sets fields of nodes. Nodes of the original among the values stand for their copies."""

        def edit(nodes: list[Any]) -> None:
            def translate(value: Any) -> Any:
                if isinstance(value, list):
                    return [translate(item) for item in value]
                return nodes[self._numbers[id(value)]] if id(value) in self._numbers else value

            for node, field, value in changes:
                setattr(translate(node), field, translate(value))

        return edit

    def _drop_calls(self) -> Iterator[Edit]:
        lists = [self._inputs, *([self._expected] if self._has_expected else [])]
        displays = [node for node in lists if isinstance(node, (ast.List, ast.Tuple))]
        if len(displays) == len(lists) and len({len(node.elts) for node in displays}) == 1:
            for kept in _subsets(len(displays[0].elts)):
                yield self._set(*((n, "elts", [n.elts[i] for i in kept]) for n in displays))
        elif isinstance(self._inputs, ast.ListComp) and not self._has_expected:
            values = self._inputs.generators[0].iter
            if isinstance(values, (ast.List, ast.Tuple)):
                for kept in _subsets(len(values.elts)):
                    yield self._set((values, "elts", [values.elts[i] for i in kept]))

    def _drop_definitions(self) -> Iterator[Edit]:
        body = self._tree.body
        for statement in body:
            if not names_bound_by(statement) & _ENTRY_POINTS:
                yield self._set((self._tree, "body", [s for s in body if s is not statement]))

    def _drop_dead_assignments(self) -> Iterator[Edit]:
        for function in (self._f, function_named(self._tree, "inputs")):
            for statement in function.body if function else ():
                if function and _is_dead(statement, function):
                    rest = [other for other in function.body if other is not statement]
                    yield self._set((function, "body", rest))

    def _drop_arguments(self) -> Iterator[Edit]:
        inputs = self._inputs
        rows: list[Any] = [inputs.elt] if isinstance(inputs, ast.ListComp) else []
        rows = rows or list(getattr(inputs, "elts", ()))
        if self._f is None or self._f.args.defaults or "DIFFERENTIATE" in ast.dump(self._tree):
            return
        parameters = self._f.args.args
        if not rows or any(len(getattr(row, "elts", ())) != len(parameters) for row in rows):
            return
        for position, parameter in enumerate(parameters):
            if parameter.arg not in _loaded_names(self._f):
                changes = [(row, "elts", _without(row.elts, position)) for row in rows]
                yield self._set((self._f.args, "args", _without(parameters, position)), *changes)
        if not self._has_expected:
            yield from self._drop_dead_assignments()

    def _reduce_blocks(self, node: ast.AST) -> Iterator[Edit]:
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if not isinstance(block, list):
                continue
            filler = [ast.Pass()] if field == "body" else []
            for position, statement in enumerate(block):
                before, after = block[:position], block[position + 1 :]
                for replacement in _replacements(statement):
                    yield self._set((node, field, [*before, *replacement, *after] or filler))
                if node is self._f and after and isinstance(statement, ast.Assign):
                    yield self._set((node, field, [*before, ast.Return(statement.value)]))

    def _reduce_expressions(self, node: ast.AST) -> Iterator[Edit]:
        if isinstance(node, ast.Return) and isinstance(node.value, (ast.Tuple, ast.List)):
            values = node.value.elts
            yield from (self._set((node, "value", value)) for value in values)
            for kept in _subsets(len(values)):
                yield self._set((node.value, "elts", [values[i] for i in kept]))
        if isinstance(node, ast.Call):
            for position in range(len(node.keywords)):
                yield self._set((node, "keywords", _without(node.keywords, position)))
        for field, content in ast.iter_fields(node):
            children = content if isinstance(content, list) else [content]
            for position, child in enumerate(children):
                for operand in _operands(child) if field != "func" else ():
                    if self._is_value(operand):
                        changed = [*children[:position], operand, *children[position + 1 :]]
                        yield self._set((node, field, changed if content is children else operand))

    def _is_value(self, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        is_module = isinstance(node, ast.Name) and node.id in self._modules
        return not is_module and not isinstance(node, (ast.Constant, ast.Starred))


def _is_dead(statement: ast.stmt, function: ast.FunctionDef) -> bool:
    """Binds local names that nothing reads, and writes to no tensor."""
    return (
        isinstance(statement, ast.Assign)
        and all(isinstance(target, ast.Name) for target in statement.targets)
        and not names_bound_by(statement) & _loaded_names(function)
        and not any(isinstance(node, ast.Global) for node in ast.walk(function))
        and not re.search(r"_\(|out=|\.pop\(|next\(", ast.unparse(statement))
    )


def _replacements(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    yield []
    if isinstance(statement, (ast.If, ast.For, ast.While, ast.With, ast.Try)):
        yield statement.body
        handlers = [handler.body for handler in getattr(statement, "handlers", ())]
        yield from filter(None, [getattr(statement, "orelse", []), *handlers])


def _without(items: list[Any], position: int) -> list[Any]:
    return items[:position] + items[position + 1 :]


def _subsets(count: int) -> Iterator[list[int]]:
    """Each alone, then each left out."""
    if count > 1:
        yield from ([position] for position in range(count))
    if count > 2:
        yield from (_without(list(range(count)), position) for position in range(count))
