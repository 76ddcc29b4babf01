"""A subject as a framework of two stages. It changes nothing else in the caller's process."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch

from ..adapters import torch_calls
from ..adapters.torch_tensors import TorchTensors
from ..examples.calls import GIVEN_CALLS, GIVEN_INPUTS, Call
from ..framework import Framework
from .subject import Subject, tensors_in

CALLEE = "subject"
# An example of more elements is only varied, as its results would take too long to compare.
_MOST_GIVEN_ELEMENTS = 1 << 22


def binding_for(dtype: Any) -> str:
    return f"{CALLEE} = implementation({dtype})"


class Adapter(TorchTensors):
    opens_any_object = True

    def __init__(self, subject: Subject) -> None:
        super().__init__(str(subject.device))
        self._subject = subject
        device = "" if subject.device.type == "cpu" else f", device={str(subject.device)!r}"
        tensor = f"torch.tensor({{data}}, dtype={{dtype}}{device})"
        self.dialect = {"extends": "torch", "literals": {"tensor": tensor}}
        tested: dict[str, Any] = {"name": "function", "compiles": False, "reimplements": True}
        if subject.reference is None:
            tested = {"name": "compiled", "converts": {"numpy": "ndarray"}}
            self.layouts = torch_calls.layouts
        self.stages = [{"name": "eager"}, {**tested, "parent": "eager"}]
        if not subject.trains:
            vars(self)["gradients"] = None

    def provided(self, stage: str) -> dict[str, Any]:
        return {
            "implementation": partial(self._subject.implementation, stage == "eager"),
            GIVEN_INPUTS: self._subject.copied_examples,
        }

    def compile(self, function: Any, stage: str, options: dict[str, str]) -> Any:
        if stage == "function":
            return function
        return torch.compile(function, backend=self._subject.backend or "inductor")

    def reset(self) -> None:
        torch.compiler.reset()

    def graph_runs(self) -> int:
        # Each graph runs as soon as it is compiled, and counting the runs would take a patch.
        return int(torch._dynamo.utils.counters["stats"]["unique_graphs"])

    def calls(self, framework: Framework) -> list[Call]:
        def is_varied(tensor: Any) -> bool:
            return bool(tensor.device == self._subject.device and tensor.layout is torch.strided)

        return [
            Call.given(framework, number, example.arguments, is_varied=is_varied)
            for number, example in enumerate(self._subject.examples)
        ]

    def examples(self, framework: Framework, name: str) -> dict[str, Any]:
        """In the form of the reply to `examples`."""
        examples: list[dict[str, Any]] = []
        given: list[dict[str, Any]] = []
        for number, call in enumerate(self.calls(framework)):
            _, arguments, dtype = self._subject.examples[number]
            binding = binding_for(dtype)
            examples.append(call.example(name, CALLEE, [binding]))
            if sum(tensor.numel() for tensor in tensors_in(arguments)) > _MOST_GIVEN_ELEMENTS:
                continue
            definitions = "\n".join([binding, *(call.definitions() or [GIVEN_CALLS])])
            own = {"name": name, "definitions": definitions, "call": examples[-1]["call"]}
            # A compiled function may go wrong only after another call.
            if self._subject.reference is None and given and own.items() <= given[-1].items():
                given[-1]["calls"].append(call.places)
            else:
                given.append({**own, "calls": [call.places]})
        return {"code": "", "given": given, "examples": examples}
