"""The text of a failed check, with code that fails in the same way."""

from __future__ import annotations

import ast
import functools
import operator
import re
from typing import Any

import torch

from ..adapters.torch_calls import public_name
from .adapter import CALLEE, binding_for
from .registration import is_an_operator
from .subject import Subject


def name_of(function: Any, fallback: str) -> str:
    """What the test is likely to call it."""
    if public := public_name(function):
        return public
    if is_an_operator(function):
        function = function._init_fn
    name = getattr(function, "__name__", "")
    is_a_method = hasattr(function, "__self__")
    return name if name.isidentifier() and not is_a_method else fallback


def failure_text(subject: Subject, verdict: dict[str, Any], seed: int) -> str:
    if (failure := verdict.get("failure")) is None:
        return _gap_in(subject, verdict)
    code = "".join(f"    {line}\n" for line in _code_of(subject, failure))
    return f"{failure['title']}\n\n{code}\nseed={seed} repeats the search."


def _gap_in(subject: Subject, verdict: dict[str, Any]) -> str:
    """Why a check that saw no failure has shown nothing. Empty if it has."""
    if verdict["is_random"]:
        return "the results differ, and cannot be judged as they depend on random numbers"
    for dtype in dict.fromkeys(example.dtype for example in subject.examples):
        if binding_for(dtype) not in verdict["judged"]:
            why = verdict["why"].get(binding_for(dtype), "it is too large to run as it is")
            return f"no input{f' of {dtype}' * (dtype is not None)} could be judged: {why}"
    return ""


def _code_of(subject: Subject, failure: dict[str, Any]) -> list[str]:
    # The program's own definitions say which dtype a module has, and where a constant lies.
    definitions = dict(line.split(" = ", 1) for line in failure["definitions"].splitlines())
    binding = f"{CALLEE} = {definitions.pop(CALLEE)}"
    dtype = next(each.dtype for each in subject.examples if binding_for(each.dtype) == binding)
    definitions.pop("given_calls", None)
    call: Any = ast.parse(failure["call"], mode="eval").body
    arguments = ast.unparse(ast.Tuple(call.args))
    lines = [f"{name} = {_located(subject, place)}" for name, place in definitions.items()]
    lines.append("failing = []")
    for inputs in failure["calls"]:
        lines += [f"x{i} = {_located(subject, text)}" for i, text in enumerate(inputs)]
        lines.append(f"failing.append({arguments})")
    given = [
        name_of(side, role)
        + f".to({dtype})" * (isinstance(side, torch.nn.Module) and dtype is not None)
        for side, role in ((subject.function, "function"), (subject.reference, "reference"))
        if side is not None
    ]
    if len(failure["calls"]) == 1:
        lines = [line for line in lines if not line.startswith("failing")]
    given.append(f"examples={f'[{arguments}]' if len(failure['calls']) == 1 else 'failing'}")
    if subject.backend is not None:
        is_named = isinstance(subject.backend, str)
        backend = repr(subject.backend) if is_named else name_of(subject.backend, "backend")
        given.append(f"backend={backend}")
    if any("examples[" in line for line in lines):
        lines.insert(0, "# `examples` is the list that the test gave.")
    imports = ["import numpy as np"] * any("np." in line for line in lines)
    imports += ["import tensorsift", "import torch"]
    return [*imports, *lines, f"tensorsift.check({', '.join(given)}, runs=0)"]


def _located(subject: Subject, text: str) -> str:
    """A part of an example, as the test would name it."""
    place = re.fullmatch(r"given_calls\[(\d+)\](.*)", text)
    if place is None:
        return text
    number, value, dtype = subject.examples[int(place[1])]
    steps: Any = ast.parse(f"_{place[2]}", mode="eval").body
    keys: list[Any] = []
    while isinstance(steps, ast.Subscript):
        keys.insert(0, ast.literal_eval(steps.slice))
        steps = steps.value
    value = functools.reduce(operator.getitem, keys, value)
    cast = f".to({dtype})" if dtype is not None and getattr(value, "dtype", None) == dtype else ""
    return f"examples[{number}]{place[2]}{cast}"
