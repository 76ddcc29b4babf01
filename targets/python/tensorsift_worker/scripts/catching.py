"""Turns a script that compiles a function itself into snippets, one for each way it is called."""

from __future__ import annotations

import ast
import re
from typing import Any

from ..errors import RequestError
from ..framework import SEED, Framework
from ..reporting.reproducer import source_of
from ..snippet import Snippet, function_named, is_main_guard, names_bound_by, parse, read_source
from ..values import Snapshotter
from .renaming import RESERVED, Renamer, own_names

_MOST_SNIPPETS = 8
_MOST_CALLS = 64
_PASSING_SETTING = re.compile(r"config\.patch\b|set_stance\b")


def catch_calls(compiler: str, calls: list[Any], count: int, context: Any = list) -> Any:
    """Has `compiler` compile nothing. Lists `count` calls of what it gives, and ends the block."""
    import contextlib
    import copy
    import functools
    import pkgutil
    import sys
    from unittest import mock

    original, is_on = pkgutil.resolve_name(compiler), [True]

    def kept(value: Any) -> Any:
        with contextlib.suppress(Exception):
            return copy.deepcopy(value)
        return value

    class Caught:
        def __init__(self, function: Any, options: Any) -> None:
            vars(self).update(_function=function, _options=options, _first={})

        def __call__(self, *arguments: Any, **keywords: Any) -> Any:
            way = (getattr(self._function, "training", None), *context()) if is_on else ()
            if way and way not in self._first:
                self._first[way] = [kept(self._function), 0]
            if way and self._first[way][1] < 8:
                self._first[way][1] += 1
                function = self._first[way][0]
                calls.append((function, *kept((arguments, keywords)), self._options, way))
                # The function's globals are now as this call would find them.
                if len(calls) == count:
                    raise SystemExit
            return self._function(*arguments, **keywords)

        def __get__(self, instance: Any, owner: Any) -> Any:
            return self if instance is None else functools.partial(self, instance)

        def __getattr__(self, name: str) -> Any:
            function = object.__getattribute__(self, "_function")
            member = getattr(function, name)
            if getattr(member, "__self__", None) is not function:
                return member

            def method(*arguments: Any, **keywords: Any) -> Any:
                result = member(*arguments, **keywords)
                return self if result is function else result

            return self if name == "forward" else method

    def catch(function: Any = None, **options: Any) -> Any:
        caller = sys._getframe(1)
        if caller.f_globals is not globals() and caller.f_code.co_name != "compile":
            return original(function, **options)
        if function is None:
            return functools.partial(Caught, options=options)
        return Caught(function, options)

    stack = contextlib.ExitStack()
    stack.callback(is_on.clear)
    # What the script asserts about the results is beside the point.
    stack.push(lambda kind, error, trace: bool(calls))
    stack.enter_context(mock.patch(compiler, catch))
    return stack


def read_file(framework: Framework, path: str) -> dict[str, Any]:
    source = read_source(path)
    tree = parse(source, path)
    defined = set().union(*(names_bound_by(node) for node in tree.body if not is_main_guard(node)))
    compiler: str = getattr(framework.adapter, "compiler", "")
    missing = [name for name in ("f", "inputs") if name not in defined]
    compiles = bool(compiler) and compiler.rpartition(".")[2] in source
    is_script = compiles and (missing or not function_named(tree, "inputs"))
    if is_script and (setting := _PASSING_SETTING.search(source)):
        raise RequestError(f"{path} uses {setting[0]}, which ends before its calls are judged")
    snippets = _Script(framework, tree, source).snippets() if is_script else []
    if not snippets and not missing:
        snippets = [{"source": source, "has_expected": "expected" in defined}]
    if not snippets:
        advice = "a snippet needs f and inputs"
        advice += f", and a script must call what it gives to {compiler}" if compiler else ""
        lack = (missing or ["inputs"])[0]
        raise RequestError(f"{path} defines no function {lack}, and compiles nothing; {advice}")
    return {"snippets": snippets}


class _Script:
    def __init__(self, framework: Framework, tree: ast.Module, source: str) -> None:
        self._framework = framework
        self._adapter = framework.adapter
        tree = Renamer({name: f"{name}_" for name in own_names(source) & RESERVED}).visit(tree)
        self._futures = [s for s in tree.body if getattr(s, "module", "") == "__future__"]
        self._statements = [
            inner
            for statement in tree.body
            if statement not in self._futures
            for inner in (statement.body if is_main_guard(statement) else [statement])
        ]

    def snippets(self) -> list[dict[str, Any]]:
        self._framework.seed(SEED)
        with Snippet(self._opening(_MOST_CALLS) + "f = print\n") as script:
            calls = script.namespace["caught"]
        groups: dict[Any, list[int]] = {}
        for number, call in enumerate(calls):
            if self._is_concrete(call):
                groups.setdefault(self._way_of(call), []).append(number)
        chosen = list(groups.values())[:_MOST_SNIPPETS]
        return [self._snippet(calls[numbers[0]], numbers) for numbers in chosen]

    def _opening(self, count: int) -> str:
        compiler = self._adapter.compiler
        context = getattr(self._adapter, "call_context", None)
        call = f"catch_calls({compiler!r}, caught, {count}{', call_context' if context else ''})"
        block: Any = ast.parse(f"with {call}: pass").body[0]
        block.body = self._statements
        futures = "".join(ast.unparse(statement) + "\n" for statement in self._futures)
        helper = "\n\n".join(map(source_of, filter(None, (catch_calls, context))))
        package = compiler.partition(".")[0]
        return f"{futures}import {package}\n\n{helper}\n\ncaught = []\n{ast.unparse(block)}\n"

    def _is_concrete(self, call: Any) -> bool:
        """Under another transformation, such as jax.grad, the arguments have no values."""
        try:
            Snapshotter(self._framework).encode(call[1:3])
        except Exception:
            return False
        return True

    def _static(self, call: Any) -> dict[int | str, Any]:
        _, arguments, keywords, options, _ = call
        given: dict[int | str, Any] = {**dict(enumerate(arguments)), **keywords}
        static = self._adapter.read_compile(call[0], options).get("static", ())
        return {place: value for place, value in given.items() if place in static}

    def _way_of(self, call: Any) -> Any:
        function, arguments, keywords, options, way = call
        return id(function), len(arguments), *keywords, repr(options), way, repr(self._static(call))

    def _snippet(self, first: Any, numbers: list[int]) -> dict[str, Any]:
        function, arguments, keywords, options, (_, *context) = first
        static = self._static(first)
        places: list[int | str] = [*range(len(arguments)), *keywords]
        lines = [f"caught_function = caught[{numbers[0]}][0]"]
        parameters, given = [], []
        passed: list[str] = []
        for place in places:
            step = f"[{1 + isinstance(place, str)}][{place!r}]"
            name = f"{'static' if place in static else 'x'}{len(passed)}"
            if place in static:
                lines.append(f"{name} = caught[{numbers[0]}]{step}")
            else:
                parameters.append(name)
                given.append(f"caught[i]{step}, ")
            passed.append(f"{place}={name}" if isinstance(place, str) else name)
        body = f"return caught_function({', '.join(passed)})"
        if context:
            body = f"with {', '.join(context)}:\n        {body}"
        lines.append(f"\n\ndef f({', '.join(parameters)}):\n    {body}")
        lines.append(f"\n\ndef inputs():\n    return [({''.join(given)}) for i in {numbers}]\n")
        compiled = self._adapter.read_compile(function, options)
        compiled.pop("static", None)
        return {"source": self._opening(numbers[-1] + 1) + "\n".join(lines), **compiled}
