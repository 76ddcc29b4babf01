"""Matches Python expressions against a dialect's spellings, such as `torch.sum({x}, dim={dim})`."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..errors import RequestError

# The expression found for each hole.
Bindings = dict[str, ast.expr]

_HOLE = "hole__"
# The names by which templates, like most programs, know these modules.
_USUAL_ALIASES = {
    "np": "numpy",
    "jnp": "jax.numpy",
    "lax": "jax.lax",
    "flow": "oneflow",
    "engine": "tensorsift.engine",
}


def dotted_name(node: ast.expr) -> str | None:
    if isinstance(node, ast.Attribute):
        owner = dotted_name(node.value)
        return owner and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def full_name(name: str) -> str:
    """A dotted name of a template or a dtype table, with its module spelt out."""
    root, dot, rest = name.partition(".")
    return _USUAL_ALIASES.get(root, root) + dot + rest


@functools.cache
def _parsed(template: str) -> ast.expr:
    try:
        return ast.parse(re.sub(r"\{(\w+)\}", _HOLE + r"\1", template), mode="eval").body
    except SyntaxError:
        raise RequestError(f"template {template!r} is not an expression") from None


class Spelling:
    def __init__(self, entry: dict[str, Any]) -> None:
        self.operator: str = entry["operator"]
        self.form: str = entry["form"]
        self.parameters: list[dict[str, Any]] = entry["parameters"]
        self.optional = {
            parameter["name"] for parameter in self.parameters if "default" in parameter
        }
        self.pattern = _parsed(entry["template"])


def _hole_name(node: object) -> str | None:
    if isinstance(node, ast.Name) and node.id.startswith(_HOLE):
        return node.id[len(_HOLE) :]
    return None


class Matcher:
    """`resolve` gives the full name of an expression that names something imported or built in."""

    def __init__(
        self, spellings: list[dict[str, Any]], resolve: Callable[[ast.expr], str | None]
    ) -> None:
        self._spellings = [Spelling(entry) for entry in spellings]
        self._resolve = resolve

    def matches(self, node: ast.expr) -> Iterator[tuple[Spelling, Bindings]]:
        for spelling in self._spellings:
            bindings: Bindings = {}
            if _hole_name(spelling.pattern) is None and self._unify(
                spelling.pattern, node, bindings, spelling.optional
            ):
                names = {parameter["name"] for parameter in spelling.parameters}
                if names - spelling.optional <= bindings.keys():
                    yield spelling, bindings

    def _unify(self, pattern: Any, node: Any, bindings: Bindings, optional: set[str]) -> bool:
        hole = _hole_name(pattern)
        if hole is not None:
            if not isinstance(node, ast.expr) or isinstance(node, ast.Starred):
                return False
            return ast.dump(bindings.setdefault(hole, node)) == ast.dump(node)
        if isinstance(pattern, list):
            return len(pattern) == len(node) and all(
                self._unify(*pair, bindings, optional) for pair in zip(pattern, node)
            )
        if not isinstance(pattern, ast.AST):
            return type(pattern) is type(node) and bool(pattern == node)
        name = dotted_name(pattern) if isinstance(pattern, ast.expr) else None
        if name is not None and not name.startswith(_HOLE):
            found = self._resolve(node) if isinstance(node, ast.expr) else None
            return found == full_name(name) or _is_functional(name, found)
        if type(pattern).__name__ != type(node).__name__:
            return False
        if isinstance(pattern, ast.Attribute) and self._resolve(node) is not None:
            # `torch.sum(x)` is no method of a value named torch.
            return False
        if isinstance(pattern, ast.Call):
            return self._unify_call(pattern, node, bindings, optional)
        return all(
            self._unify(content, getattr(node, field), bindings, optional)
            for field, content in ast.iter_fields(pattern)
            if field not in ("ctx", "kind")
        )

    def _unify_call(
        self, pattern: ast.Call, node: ast.Call, bindings: Bindings, optional: set[str]
    ) -> bool:
        if not self._unify(pattern.func, node.func, bindings, optional):
            return False
        positional = list(node.args)
        keywords = {keyword.arg: keyword.value for keyword in node.keywords}
        slots = [(None, argument) for argument in pattern.args]
        for keyword, wanted in [*slots, *((k.arg, k.value) for k in pattern.keywords)]:
            hole = _hole_name(wanted)
            if positional and (keyword is None or hole not in (None, "out")):
                given = positional.pop(0)
            elif keyword is not None and keyword in keywords:
                given = keywords.pop(keyword)
            elif hole in optional:
                continue
            else:
                return False
            if not self._unify(wanted, given, bindings, optional):
                return False
        return not positional and not keywords


def _is_functional(name: str, found: str | None) -> bool:
    """Each framework's `nn.functional` is known as F."""
    return name.startswith("F.") and (found or "").endswith(f".nn.functional.{name[2:]}")
