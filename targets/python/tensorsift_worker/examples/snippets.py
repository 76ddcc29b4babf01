"""The examples in a snippet file: its own calls, and those of each layer of its models."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any

from ..framework import SEED, Framework
from ..measuring.instrument import mentioned_names
from ..measuring.models import models_in, path_of
from ..scripts.renaming import RESERVED, Renamer, own_names
from ..snippet import Snippet, is_main_guard, parse
from .calls import GIVEN_CALLS, Call

_PREFIX = "given_"
_PART = "given_part"
# Each costs a compilation whenever the whole is wrong.
_MOST_PARTS = 40


def examples_in(framework: Framework, source: str, name: str) -> dict[str, Any]:
    code = _as_definitions(source)
    framework.seed(SEED)
    with Snippet(source) as snippet:
        calls = snippet.inputs()
    examples = [
        Call.given(framework, number, arguments).example(name, f"{_PREFIX}f", [])
        for number, arguments in enumerate(calls)
    ]
    # In their order, as a call may go wrong only after another.
    given = [
        {
            "name": name,
            "definitions": GIVEN_CALLS,
            "call": f"{_PREFIX}f({', '.join(f'x{i}' for i in range(arity))})",
            "calls": [
                [f"given_calls[{number}][{i}]" for i in range(arity)]
                for number, arguments in enumerate(calls)
                if len(arguments) == arity
            ],
        }
        for arity in sorted({*map(len, calls)})
    ]
    return {"code": code, "given": given, "examples": examples}


def _as_definitions(source: str) -> str:
    """The file, fit to stand after other imports and before another `f`."""
    tree = parse(source)
    tree = Renamer({name: _PREFIX + name for name in own_names(source) & RESERVED}).visit(tree)
    futures = [node for node in tree.body if getattr(node, "module", "") == "__future__"]
    tree.body = [node for node in tree.body if node not in futures and not is_main_guard(node)]
    for node in ast.walk(tree) if futures else ():
        for field in ("annotation", "returns"):
            if annotation := getattr(node, field, None):
                setattr(node, field, ast.Constant(ast.unparse(annotation)))
    return ast.unparse(tree)


def parts_in(framework: Framework, source: str) -> dict[str, Any]:
    """The layers that the last call runs, each after those that it has called."""
    parts: list[dict[str, Any]] = []
    seen: set[Any] = set()

    def watched(path: str, layer: Any, forward: Any) -> Any:
        def run(*arguments: Any, **keywords: Any) -> Any:
            call = Call(framework, dict([*enumerate(arguments), *keywords.items()]), {})
            name = f"{path} ({type(layer).__name__})"
            part = call.example(name, _PART, [_definition_of(framework, path)])
            try:
                return forward(*arguments, **keywords)
            finally:
                kind = repr(layer), call.text, *(tuple(tensor.shape) for tensor in call.tensors)
                if call.tensors and not call.constants and kind not in seen:
                    seen.add(kind)
                    parts.append({**part, "leaving_it_eager": leaving_eager(type(layer))})

        return run

    def leaving_eager(kind: type) -> str:
        line = getattr(framework.adapter, "uncompiled_layer", "")
        return "\n".join(
            line.format(path) for path, layer in layers if line and type(layer) is kind
        )

    names = mentioned_names(parse(source)) - {_PART}
    framework.seed(SEED)
    with Snippet(source) as snippet, ExitStack() as stack:
        arguments = snippet.inputs()[-1]
        roots = {name: value for name, value in snippet.namespace.items() if name in names}
        layers = list(_layers_of(models_in(roots), set()))
        for path, layer in layers:
            if "forward" not in vars(layer):
                vars(layer)["forward"] = watched(path, layer, layer.forward)
                stack.callback(vars(layer).pop, "forward")
        with suppress(Exception):
            snippet.f(*arguments)
    return {"examples": parts[:_MOST_PARTS]}


def _layers_of(models: dict[str, Any], seen: set[int]) -> Iterator[tuple[str, Any]]:
    for path, model in models.items():
        if id(model) not in seen:
            seen.add(id(model))
            yield path, model
            children = {path + path_of(key): child for key, child in model.named_children()}
            yield from _layers_of(children, seen)


def _definition_of(framework: Framework, path: str) -> str:
    context = ", ".join(getattr(framework.adapter, "call_context", list)())
    if not context:
        return f"{_PART} = {path}"
    return (
        f"def {_PART}(*arguments, **keywords):\n    with {context}:\n"
        f"        return {path}(*arguments, **keywords)"
    )
