"""Runs NNSmith's fuzzing loop until it is killed, and prints a line of JSON after each program.

usage: run_nnsmith.py generation|eager|dynamo|inductor OPERATORS SEED
It runs under the interpreter of .venvs/nnsmith, and writes to the working folder.
"""

from __future__ import annotations

import inspect
import json
import logging
import operator
import random
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import nnsmith
import torch
from nnsmith.backends import BackendFactory
from nnsmith.cli.fuzz import FuzzingLoop
from nnsmith.graph_gen import model_gen
from omegaconf import OmegaConf

_BACKENDS = {"dynamo": "eager", "inductor": "inductor"}


class _Operators(torch.nn.Module):  # type: ignore[misc]
    """A model without its checks for NaN, at each of which torch.compile would break the graph."""

    def __init__(self, net: Any) -> None:
        super().__init__()
        self.net = net

    def forward(self, *inputs: Any) -> tuple[Any, ...]:
        tensors = {name: inputs[i] for i, name in enumerate(self.net.input_like)}
        for function, operands, results, _ in self.net.instructions:
            if inspect.ismethoddescriptor(function):
                # Such as `torch.Tensor.flatten`, which would refuse the tracer's stand-ins.
                function = operator.methodcaller(function.__name__)
            outputs = function(*(tensors[name] for name in operands))
            tensors.update(zip(results, outputs if isinstance(outputs, list) else [outputs]))
        return tuple(tensors[name] for name in self.net.output_like)


class _Torch(BackendFactory):  # type: ignore[misc]
    """The release has no backend for torch.compile. Without `backend`, this one runs eagerly."""

    system_name = "torch"

    def __init__(self, backend: str | None = None) -> None:
        super().__init__()
        self._backend = backend

    def critical_assert_dispatchable(self, model: Any) -> None:
        """Only torch models are made."""

    def make_backend(self, model: Any) -> Callable[[dict[str, Any]], dict[str, Any]]:
        function = _Operators(model.torch_model.eval())
        if self._backend is not None:
            torch._dynamo.reset()
            # Flat code spares dynamo the loop above. With `fullgraph` it cannot fall back to eager.
            flat = torch.fx.symbolic_trace(function)
            function = torch.compile(flat, backend=self._backend, fullgraph=True)

        def run(inputs: dict[str, Any]) -> dict[str, Any]:
            with torch.no_grad():
                outputs = function(*map(torch.from_numpy, inputs.values()))
            return {name: y.numpy(force=True) for name, y in zip(model.output_like, outputs)}

        return run


def _start_loop(operators: int, seed: int) -> Any:
    settings = OmegaConf.merge(
        OmegaConf.load(Path(nnsmith.__file__).parent / "config" / "main.yaml"),
        {
            "model": {"type": "torch"},
            "mgen": {"max_nodes": operators},
            "fuzz": {"root": "reports", "seed": seed},
        },
    )
    random.seed(seed)
    # It first tries each operator on each dtype, which on inductor would take a quarter of an hour.
    with mock.patch.object(BackendFactory, "init", return_value=_Torch()):
        return FuzzingLoop(settings)


def _generate(loop: Any, seed: int) -> Any:
    """The first step of the loop's `make_testcase`."""
    keys = ("method", "max_elem_per_tensor", "max_nodes", "timeout_ms")
    settings = {key: loop.cfg["mgen"][key] for key in keys}
    return model_gen(opset=loop.opset, seed=seed, **settings).make_concrete()


def main(work: str, operators: str, seed: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    torch.set_num_threads(1)
    loop = _start_loop(int(operators), int(seed))
    loop.factory = _Torch(_BACKENDS.get(work))
    counts = {"programs": 0, "operators": 0, "failed_to_make": 0, "reported": 0}
    while True:
        next_seed = random.getrandbits(32)
        try:
            case = None if work == "generation" else loop.make_testcase(next_seed)
            graph = case.model.torch_model.ir if case else _generate(loop, next_seed)
        except Exception:
            # Its own loop goes on too.
            counts["failed_to_make"] += 1
            continue
        if work in _BACKENDS:
            counts["reported"] += not loop.validate_and_report(case)
        counts["programs"] += 1
        counts["operators"] += graph.n_compute_inst()
        sizes = [graph.vars[name].nelement() for name in graph.input_var()]
        print(json.dumps({**counts, "input_elements": sizes}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
