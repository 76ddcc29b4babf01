"""Runs a worker, of any release, and writes down what it reaches of dynamo. For dynamo_reach.py."""

from __future__ import annotations

import builtins
import dis
import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any

import coverage
from torch._dynamo import symbolic_convert, variables
from torch._dynamo.variables.base import Method, VariableTracker
from watching import before_each_call, run_worker

# The modules of `variables` that model Python, and not PyTorch.
_PYTHON_MODELS = (
    *("builtin", "constant", "dicts", "exception", "functions"),
    *("iter", "lists", "misc", "sets", "user_defined"),
)

reached: set[str] = set()


def subclasses_of(base: Any) -> Iterator[Any]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from subclasses_of(subclass)


def modelled_instructions() -> set[str]:
    translators = list(subclasses_of(symbolic_convert.InstructionTranslatorBase))
    return {f"instruction {n}" for n in dis.opmap if any(hasattr(t, n) for t in translators)}


def modelled_methods() -> dict[tuple[int, str], str]:
    return {
        (id(method), name): f"method {model.__name__}.{name}"
        for model in subclasses_of(VariableTracker)
        if model.__module__.rpartition(".")[2] in _PYTHON_MODELS
        for name, method in vars(model).get("tp_methods", {}).items()
    }


def modelled_builtins() -> dict[int, str]:
    """Those with a handler, those that it folds, and the standard library's with a polyfill."""
    builtin = variables.BuiltinVariable
    named = [*vars(builtins).items(), *vars(operator).items()]
    functions = [function for name, function in named if hasattr(builtin, f"call_{name}")]
    functions += builtin._constant_fold_functions()
    functions += variables.PolyfilledFunctionVariable._get_polyfill_handlers()
    return {
        id(function): f"builtin {module}.{function.__qualname__}"
        for function in functions
        if (module := getattr(function, "__module__", None) or "builtins")
        in vars(sys)["stdlib_module_names"]
    }


def watch(owner: Any, method: str, name_of: Callable[..., str | None]) -> None:
    before_each_call(owner, method, lambda *arguments: reached.add(name_of(*arguments) or ""))


def watch_dynamo() -> set[str]:
    """Gives all that could be reached."""
    methods, functions = modelled_methods(), modelled_builtins()

    def instruction(frame: Any) -> str | None:
        at = frame.instruction_pointer
        return None if at is None else f"instruction {frame.instructions[at].opname}"

    def callee(variable: Any, *arguments: Any) -> str | None:
        held = vars(variable).get("fn", vars(variable).get("value"))
        # The variables of `int` and its like hold it in their class.
        return functions.get(id(getattr(type(variable), "_fn", None) or held))

    watch(symbolic_convert.InstructionTranslatorBase, "step", instruction)
    watch(Method, "__call__", lambda method, vt, tx, name, *_: methods.get((id(method), name)))
    for model in set(subclasses_of(VariableTracker)):
        if "call_function" in vars(model):
            watch(model, "call_function", callee)
    return {*modelled_instructions(), *methods.values(), *functions.values()}


def main() -> None:
    modelled = watch_dynamo()
    lines = coverage.Coverage(data_file=None, include=[f"{variables.__path__[0]}/*"])

    def found() -> dict[str, Any]:
        data = lines.get_data()
        seen = {file: data.lines(file) for file in data.measured_files()}
        return {"modelled": [*modelled], "reached": [*modelled & reached], "lines": seen}

    lines.start()
    run_worker(found)


if __name__ == "__main__":
    main()
