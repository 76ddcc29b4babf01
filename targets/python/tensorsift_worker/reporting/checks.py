"""Writes the body of a reproducer's `check()`, which tests one fact and returns the exit status."""

from __future__ import annotations

import ast
import json
import math
import re
from collections.abc import Callable
from typing import Any

from ..errors import RequestError
from ..framework import Stage
from ..values import DTYPES

# A FACT of targets/worker/README.md.
Fact = dict[str, Any]

_ASKS_FOR_GRADIENTS = re.compile(r"requires_grad|stop_gradient|DIFFERENTIATE")
_START_UP_SECONDS = 60
_MEMBER = """
    def member(owner, name):
        members = owner if isinstance(owner, dict) else vars(owner)
        return {str(key): value for key, value in members.items()}[name]
"""
_FLATTEN = """
    def flatten(value):
        if isinstance(value, types.SimpleNamespace):
            value = vars(value)
        if not isinstance(value, (tuple, list, dict)):
            return [value]
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in flatten(item)]
"""
_WEIGHTS = """
    def weights(shape):
        return np.array((1 + np.arange(np.prod(shape, dtype=int)) % 7) / 4).reshape(tuple(shape))
"""
_TYPE_TESTS = {
    "none": "{0} is None",
    "ellipsis": "{0} is ...",
    "ndarray": "isinstance({0}, np.ndarray)",
    "numpy": "isinstance({0}, np.generic)",
    "python": "type({0}) in (bool, int, float, complex)",
    "object": "hasattr({0}, '__dict__')",
    "dtype": "'type' in type({0}).__name__.lower()",
    **{name: f"type({{0}}) is {name}" for name in ("bool", "int", "float", "complex")},
    **{name: f"isinstance({{0}}, {name})" for name in ("tuple", "list", "dict", "str")},
}


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _number(text: str) -> int | float:
    try:
        return int(text) if text != "-0" else -0.0
    except ValueError:
        return float(text)


def _literal(number: int | float) -> str:
    return repr(number) if math.isfinite(number) else repr(number).replace("inf", "np.inf")


def indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def element_of(fact: Fact) -> str:
    index = ", ".join(str(position) for position in fact.get("index") or ())
    return (f"[{index}]" if index else "") + (f".{fact['part']}" if fact.get("part") else "")


def bounds_test(fact: Fact) -> tuple[str, str]:
    """A condition on `actual`, and the same in words."""
    if fact["low"] is None:
        return "actual != actual", "nan"
    low, high = _number(fact["low"]), _number(fact["high"])
    if repr(low) == repr(high):
        test, words = f"actual == {_literal(low)}", repr(low)
    else:
        test, words = f"{_literal(low)} <= actual <= {_literal(high)}", f"{low!r} to {high!r}"
    if repr(low) == "0.0":
        test += " and not np.signbit(actual)"
    elif repr(high) == "-0.0":
        test += " and np.signbit(actual)"
    if fact.get("nan"):
        return f"actual != actual or {test}", f"{words}, or nan"
    return test, words


def _memory_watch(megabytes: int) -> list[str]:
    """Runs the child, and ends it before it can fill the machine."""
    return [
        f'print("expected: needs at most {megabytes} MB")',
        'child = subprocess.Popen([sys.executable, __file__, "child"])',
        "while child.poll() is None:",
        '    pages = pathlib.Path(f"/proc/{child.pid}/statm").read_text().split()[1]',
        f"    if int(pages) * resource.getpagesize() >> 20 > {megabytes}:",
        "        child.kill()",
        "    time.sleep(0.01)",
        "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10",
        f"if peak > {megabytes} or child.returncode == -9:",
        '    print(f"actual:   {peak} MB or more")',
        "    return 1",
        "status = child.returncode",
    ]


class Check:
    def __init__(self, fact: Fact, stage: Stage, spelling: dict[str, Any], snippet: str) -> None:
        self.helpers: list[Any] = []
        self._fact = fact
        self._stage = stage
        self._spelling = spelling
        self._snippet = snippet
        self._path: list[Any] = fact.get("path") or ["result"]
        self._has_backward = stage.differentiates and "backward" in spelling
        self._modules: list[str] = []

    def imports(self) -> list[str]:
        return [f"import {module}" for module in sorted(set(self._modules))] + [
            "import numpy as np"
        ]

    def lines(self) -> list[str]:
        kind = self._fact["kind"]
        if kind in ("crash", "hang"):
            return self._survives()
        if kind in ("raises", "missing-error"):
            return self._raises_or_not()
        if self._path[0] == "gradients" and not self._has_backward:
            raise RequestError(f"the adapter spells no backward pass for '{self._stage.name}'")
        lines = [*self._set_up(), *self._call(backward=self._path[0] == "gradients")]
        other = self.expression(self._fact["other"]) if "other" in self._fact else ""
        observe, test, expected = self.observation(self.expression(self._path), other)
        return [
            *lines,
            *observe,
            f"print({_quoted('expected: ' + expected)})",
            'print("actual:  ", actual)',
            f"return 0 if {test} else 1",
        ]

    def observation(self, subject: str, other: str) -> tuple[list[str], str, str]:
        """Lines that set `actual`, a condition on it, and the same in words."""
        kind = self._fact["kind"]
        observers: dict[str, Callable[[str], tuple[list[str], str, str]]] = {
            "value": self._value,
            "mutation": self._value,
            "gradient": self._value,
            "type": self._type,
            "dtype": self._dtype,
            "shape": self._shape,
            "alias": lambda subject: self._alias(subject, other),
        }
        if kind not in observers:
            raise RequestError(f"no reproducer checks a fact of kind '{kind}'")
        return observers[kind](subject)

    def _start(self) -> tuple[list[str], str]:
        compiled = self._spelling["compiled"]
        if compiled == "f":
            return list(self._spelling["setup"]), "f"
        return [*self._spelling["setup"], f"compiled = {compiled}"], "compiled"

    def _set_up(self) -> list[str]:
        lines, function = self._start()
        call = int(self._fact.get("call") or 0)
        # Each call of a campaign has its number as its seed, whether it draws or not.
        seed = [self._spell("seed", str(call + 1))] if "seed" in self._spelling else []
        if call == 0:
            return [*lines, "arguments = next(iter(inputs()))", *seed]
        self._modules.append("contextlib")
        return [
            *lines,
            f"*earlier_calls, arguments = list(inputs())[:{call + 1}]",
            "for earlier in earlier_calls:",
            "    with contextlib.suppress(Exception):",
            f"        {function}(*earlier)",
            *seed,
        ]

    def _call(self, backward: bool) -> list[str]:
        function = self._start()[1]
        lines = [f"result = {function}(*arguments)"]
        if backward and self._has_backward:
            source = self._spelling["backward"]
            if "flatten(" in source:
                self._modules.append("types")
                self.helpers += [_FLATTEN, _WEIGHTS]
            self.helpers += [*self._spelling.get("backward_helpers", ()), source]
            # A parameter's gradient is named by the parameter, and comes last.
            held = [*self._fact.get("parameters", ())]
            if self._path[0] == "gradients" and isinstance(self._path[1], str):
                held = [self._path[1]]
            held = [f"globals()[{_quoted(name)}]" if name.isidentifier() else name for name in held]
            tensors = f"[*arguments, {', '.join(held)}]" if held else "arguments"
            lines.append(f"gradients = backward({function}, {tensors}, result)")
        return lines

    def _whole_call(self) -> list[str]:
        """The call, and the backward pass if there is one, as either may be what fails."""
        asks = _ASKS_FOR_GRADIENTS.search(self._snippet) or self._fact.get("parameters")
        return self._call(backward=bool(asks))

    def _raises_or_not(self) -> list[str]:
        wanted = self._fact.get("error_type")
        must_raise = self._fact["kind"] == "missing-error"
        if wanted and not must_raise:
            expected = wanted
            on_error = f"0 if {_quoted(wanted)} in [c.__name__ for c in type(error).__mro__] else 1"
        else:
            expected, on_error = ("an error", "0") if must_raise else ("no error", "1")
        is_unexpected = not (wanted or must_raise)
        self._modules += ["traceback"] * is_unexpected
        return [
            *self._set_up(),
            f"print({_quoted('expected: ' + expected)})",
            "try:",
            *indented(self._whole_call()),
            "    shown = repr(result)",
            "except Exception as error:",
            *["    traceback.print_exc()"] * is_unexpected,
            '    print("actual:  ", type(error).__name__, error)',
            f"    return {on_error}",
            'print("actual:  ", shown)',
            f"return {1 if must_raise or wanted else 0}",
        ]

    def _survives(self) -> list[str]:
        self._modules += ["contextlib", "subprocess"]
        child = [
            *self._start()[0],
            "for arguments in inputs():",
            "    with contextlib.suppress(Exception):",
            *indented(indented([*self._whole_call(), "repr(result)"])),
            "return 0",
        ]
        run = 'status = subprocess.run([sys.executable, __file__, "child"]{}).returncode'
        if self._fact["kind"] == "hang":
            limit = math.ceil(float(self._fact.get("seconds") or _START_UP_SECONDS))
            parent = [
                f'print("expected: ends within {limit} s")',
                "try:",
                "    " + run.format(f", timeout={limit}"),
                "except subprocess.TimeoutExpired:",
                '    print("actual:   still running")',
                "    return 1",
            ]
        elif "megabytes" in self._fact:
            self._modules += ["pathlib", "resource", "time"]
            parent = _memory_watch(int(self._fact["megabytes"]))
        else:
            parent = ['print("expected: the process survives")', run.format("")]
        return [
            'if sys.argv[1:] == ["child"]:',
            *indented(child),
            *parent,
            'print("actual:  ", f"signal {-status}" if status < 0 else f"exit status {status}")',
            "return status if status in (0, 2) else 1",
        ]

    def expression(self, path: list[Any]) -> str:
        text, steps = str(path[0]), path[1:]
        if text == "gradients" and isinstance(steps[0], str):
            steps[0] = -1
        if text == "globals" and steps and not steps[0].isidentifier():
            # A model's tensor, or a result's layout, is named by an expression.
            text = steps.pop(0)
        elif text == "globals":
            text = f"globals()[{_quoted(steps.pop(0))}]" if steps else "globals()"
        nodes = list(ast.walk(ast.parse(self._snippet)))
        strings = [node.value for node in nodes if isinstance(node, ast.Constant)]
        for step in steps:
            spelt_as_name = any(
                step in (getattr(node, "attr", None), getattr(node, "arg", None)) for node in nodes
            )
            if isinstance(step, int):
                text += f"[{step}]"
            elif step in strings and not spelt_as_name:
                text += f"[{_quoted(step)}]"
            elif spelt_as_name and step not in strings and "dict(" not in self._snippet:
                text += f".{step}"
            else:
                self.helpers += [] if _MEMBER in self.helpers else [_MEMBER]
                text = f"member({text}, {_quoted(step)})"
        return text

    def _spell(self, what: str, *operands: str) -> str:
        return str(self._spelling[what].format(*operands))

    def _value(self, subject: str) -> tuple[list[str], str, str]:
        fact = self._fact
        if "requires_grad" in fact:
            wanted = bool(fact["requires_grad"])
            observe = [f"actual = {self._spell('requires_grad', subject)}"]
            return observe, f"actual == {wanted}", f"{wanted} ({subject} requires gradients)"
        if "text" in fact:
            shown = f"str({subject})"
            if fact["text"].startswith("{"):
                shown = f'"{{" + ", ".join(sorted(map(repr, {subject}))) + "}}"'
            elif fact["text"].startswith("<class "):
                shown = f'"<class %s>" % getattr({subject}, "__name__", "?")'
            elif fact["text"] in DTYPES:
                shown += """.split(".")[-1].strip("'>")"""
            test = f"actual == {_quoted(fact['text'])}"
            return [f"actual = {shown}"], test, fact["text"]
        if "low" not in fact:
            if "equals" not in fact:
                raise RequestError(f"a {fact['kind']} fact needs 'low' and 'high', or 'equals'")
            return [f"actual = {subject}"], f"actual == {fact['equals']}", fact["equals"]
        element = element_of(fact)
        converted, is_tensor = self._spell("to_numpy", "value"), self._spell("is_tensor", "value")
        array = f"{converted} if {is_tensor} else np.asarray(value)"
        if converted == "np.asarray(value)":
            array = converted
        observe = [f"value = {subject}", f"array = {array}", f"actual = array{element}.item()"]
        if self._path[0] == "gradients":
            observe[-1] = f"actual = 0.0 if value is None else array{element}.item()"
        test, words = bounds_test(fact)
        return observe, test, f"{words} in {subject}{element}"

    def _type(self, subject: str) -> tuple[list[str], str, str]:
        fact = self._fact
        wanted: str = fact["type"]
        tests = {**_TYPE_TESTS, "tensor": self._spelling["is_tensor"]}
        if wanted not in tests:
            raise RequestError(f"no reproducer checks for type '{wanted}'")
        accepted = [wanted]
        source_type = "python" if wanted in ("bool", "int", "float", "complex") else wanted
        if source_type in self._stage.converts:
            accepted.append(self._stage.converts[source_type])
        test = " or ".join(tests[name].format("value") for name in accepted)
        observe = [f"value = {subject}", "actual = type(value).__name__"]
        words = {"numpy": "NumPy scalar", "none": "None"}.get(wanted, wanted)
        if "keys" in fact:
            members = "vars(value)" if wanted == "object" else "value"
            keys = sorted(fact["keys"])
            observe[1] = f"actual = sorted(map(str, {members}))"
            return observe, f"actual == {keys}", f"keys {keys} in {subject}"
        if fact.get("length") is not None:
            observe[1] = "actual = repr(value)"
            size = "len(vars(value))" if wanted == "object" else "len(value)"
            test += f" and {size} == {fact['length']}"
            words += f" of {fact['length']}"
        return observe, test, f"{words} as {subject}"

    def _dtype(self, subject: str) -> tuple[list[str], str, str]:
        observe = [
            f"value = {subject}",
            'dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype',
            'actual = str(dtype).split(".")[-1]',
        ]
        dtype = self._fact["dtype"]
        return observe, f"actual == {_quoted(dtype)}", f"{dtype} as the dtype of {subject}"

    def _shape(self, subject: str) -> tuple[list[str], str, str]:
        shape = tuple(self._fact["shape"])
        observe = [f'actual = tuple(getattr({subject}, "shape", ()))']
        return observe, f"actual == {shape}", f"{shape} as the shape of {subject}"

    def _alias(self, subject: str, other: str) -> tuple[list[str], str, str]:
        shared = bool(self._fact["shared"])
        observe = [
            f"a, b = {subject}, {other}",
            f"actual = {self._spell('shares_memory', 'a', 'b')}",
        ]
        if "np.shares_memory" not in observe[1] and re.search(r"\bnp\.|numpy\(", self._snippet):
            a, b = (self._spell("view_as_numpy", name) for name in "ab")
            observe[1:] = [
                "if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):",
                f"    a = a if isinstance(a, np.ndarray) else {a}",
                f"    b = b if isinstance(b, np.ndarray) else {b}",
                "    actual = np.may_share_memory(a, b)",
                "else:",
                "    " + observe[1],
            ]
        return observe, f"actual == {shared}", f"{shared} ({subject} shares memory with {other})"
