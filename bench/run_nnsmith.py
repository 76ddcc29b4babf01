"""Runs NNSmith's fuzzing loop until it is killed, and prints a line of JSON after each program.

usage: run_nnsmith.py eager|dynamo|inductor OPERATORS SEED
It runs under the interpreter of .venvs/nnsmith, and writes to the working folder.
"""

from __future__ import annotations

import inspect
import json
import logging
import operator
import os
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


def _cpu_seconds() -> float:
    return sum(os.times()[:4])


def _latest_log(loop: Any) -> str:
    return str(max(loop.status.root.glob("*/err.log"), key=os.path.getmtime).read_text())


def main(work: str, operators: str, seed: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    torch.set_num_threads(1)
    loop = _start_loop(int(operators), int(seed))
    loop.factory = _Torch(_BACKENDS.get(work))
    counts = {"programs": 0, "operators": 0, "failed_to_make": 0}
    start = _cpu_seconds()
    while True:
        try:
            case = loop.make_testcase(random.getrandbits(32))
        except Exception:
            # Its own loop goes on too.
            counts["failed_to_make"] += 1
            continue
        graph = case.model.torch_model.ir
        line: dict[str, Any] = {}
        if work in _BACKENDS:
            # For the report of a crash.
            Path("latest.txt").write_text(graph.pretty())
            if not loop.validate_and_report(case):
                line["report"] = {"log": _latest_log(loop), "graph": graph.pretty()}
        counts["programs"] += 1
        counts["operators"] += graph.n_compute_inst()
        line["input_elements"] = [graph.vars[name].nelement() for name in graph.input_var()]
        print(json.dumps({**counts, **line, "cpu_seconds": _cpu_seconds() - start}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
