"""Takes a snippet apart, so that its calls can be written one after another."""

from __future__ import annotations

import ast
import re
import textwrap
from dataclasses import dataclass

from ..snippet import function_named, names_bound_by, parse

_HARNESS = {"inputs", "expected", "OBSERVE_PYTHON", "DIFFERENTIATE"}
_SCRIPTS_OWN = {"actual", "expected", "function", "result", "run", "shared"}
_SINGLE_RESULT = re.compile(r"\n    return (\w+),$")
_NAMED_RESULT = re.compile(r"\n    (\w+) = (.*)\n    return \1$")


@dataclass
class Call:
    before: list[str]  # The statements since the call before.
    arguments: list[str]  # Each is a variable.


@dataclass
class StraightLine:
    imports: list[str]
    definitions: list[str]
    calls: list[Call]
    returns_tuple: bool = False
    was_single: bool = False  # `f` returned a tuple of one, and now returns its member.


def straight_line(source: str) -> StraightLine | None:
    """None if `inputs()` does more than list its calls, or if one scope cannot hold all names."""
    tree = parse(source)
    f, inputs = function_named(tree, "f"), function_named(tree, "inputs")
    lines = source.split("\n")
    calls = _calls(inputs, f, source) if f and inputs else None
    if not f or not inputs or not calls or _has_clash(tree, inputs, calls):
        return None
    has_one_return = sum(isinstance(node, ast.Return) for node in ast.walk(f)) == 1
    program = StraightLine([], [], calls)
    for statement in tree.body:
        text = _text_of(statement, lines)
        if statement is f and has_one_return and _SINGLE_RESULT.search(text):
            text = _NAMED_RESULT.sub(r"\n    return \2", text.removesuffix(","))
            program.was_single = True
        if statement is f:
            last = ast.parse(text).body[0].body[-1]  # type: ignore[attr-defined]
            program.returns_tuple = isinstance(getattr(last, "value", None), ast.Tuple)
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            program.imports.append(text)
        elif not names_bound_by(statement) & _HARNESS:
            program.definitions.append(text)
    return program


def _has_clash(tree: ast.Module, inputs: ast.FunctionDef, calls: list[Call]) -> bool:
    outer = {name for statement in tree.body for name in names_bound_by(statement)} - _HARNESS
    declared = {n for node in ast.walk(inputs) if isinstance(node, ast.Global) for n in node.names}
    lines = [line for call in calls for line in call.before]
    inner = {name for line in parse("\n".join(lines)).body for name in names_bound_by(line)}
    return bool((inner - declared) & outer or (inner | outer) & _SCRIPTS_OWN)


def _text_of(statement: ast.stmt, lines: list[str]) -> str:
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return textwrap.dedent("\n".join(lines[first - 1 : statement.end_lineno]))


def _calls(inputs: ast.FunctionDef, f: ast.FunctionDef, source: str) -> list[Call] | None:
    parameters = [parameter.arg for parameter in f.args.args]
    calls: list[Call] = []
    before: list[str] = []
    for statement in inputs.body:
        if ast.unparse(statement) in ("calls = []", "return calls"):
            continue
        given = _calls_in(statement)
        if not given and re.search(r"\b(yield|return|calls)\b", ast.unparse(statement)):
            return None
        before += [] if given else _text_of(statement, source.split("\n")).split("\n")
        for call in given:
            if not isinstance(call, ast.Tuple) or len(call.elts) > len(parameters):
                return None
            arguments = []
            for parameter, value in zip(parameters, call.elts):
                if not isinstance(value, ast.Name):
                    text = ast.get_source_segment(source, value) or ""
                    is_long = value.lineno != value.end_lineno
                    before.append(f"{parameter} = {ast.unparse(value) if is_long else text}")
                arguments.append(value.id if isinstance(value, ast.Name) else parameter)
            calls.append(Call(before, arguments))
            before = []
    return calls


def _calls_in(statement: ast.stmt) -> list[ast.expr]:
    value = getattr(statement, "value", None)
    if isinstance(statement, ast.Return) and isinstance(value, ast.List):
        return value.elts
    if isinstance(value, ast.Yield) and value.value:
        return [value.value]
    is_appended = isinstance(value, ast.Call) and ast.unparse(value.func) == "calls.append"
    return value.args if isinstance(value, ast.Call) and is_appended else []
