"""Runs a function as a Paddle static program. Reproducers quote these functions whole."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle


def ir_guard(route: str) -> Any:
    """Selects the IR that programs are built in. Each version has a default and a guard."""
    import contextlib

    flag = "FLAGS_enable_pir_api"
    if paddle.get_flags(flag)[flag] == (route == "pir"):
        return contextlib.nullcontext()
    return paddle.pir_utils.IrGuard() if route == "pir" else paddle.pir_utils.OldIrGuard()


def run_static(function: Any, arguments: Any, route: str, differentiate: Any = None) -> Any:
    """Feeds the tensors among the arguments, and fetches those in the result."""
    tensors = {f"x{i}": x for i, x in enumerate(arguments) if isinstance(x, paddle.Tensor)}
    feed = {name: x.numpy() for name, x in tensors.items()}
    flag = "FLAGS_enable_pir_in_executor"
    saved = paddle.get_flags(flag)
    paddle.enable_static()
    try:
        with ir_guard(route):
            paddle.set_flags({flag: route != "legacy"})
            program = paddle.static.Program()
            with paddle.static.program_guard(program, paddle.static.Program()):
                inputs = list(arguments)
                for name, x in tensors.items():
                    data = paddle.static.data(name, list(x.shape), str(x.dtype).split(".")[-1])
                    data.stop_gradient = x.stop_gradient
                    inputs[int(name[1:])] = data
                result = function(*inputs)
                if differentiate:
                    result = differentiate(inputs, result, feed)
            leaves = paddle.utils.flatten(result)
            fetch = [leaf for leaf in leaves if hasattr(leaf, "stop_gradient")]
            arrays = paddle.static.Executor().run(program, feed, fetch) if fetch else []
    finally:
        paddle.disable_static()
        paddle.set_flags(saved)
    # It fetches None for a gradient that nothing has written.
    found = (
        None if array is None else paddle.to_tensor(array, stop_gradient=y.stop_gradient)
        for array, y in zip(arrays, fetch)
    )
    leaves = [next(found) if hasattr(leaf, "stop_gradient") else leaf for leaf in leaves]
    return paddle.utils.pack_sequence_as(result, leaves)


def static_gradients(inputs: Any, result: Any, feed: Any) -> Any:
    """Appends the backward pass, and returns a gradient or None for each input."""
    outputs = [y for y in paddle.utils.flatten(result) if not getattr(y, "stop_gradient", True)]
    outputs = [y for y in outputs if str(y.dtype).lower().split(".")[-1].startswith(("f", "bf"))]
    wanted = [i for i, x in enumerate(inputs) if not getattr(x, "stop_gradient", True)]
    # An output that is also an input, or is returned twice, needs a variable of its own.
    outputs = [paddle.assign(y) for y in outputs]
    seeds = []
    for i, y in enumerate(outputs):
        weights = (1 + np.arange(np.prod(y.shape, dtype=int)) % 7) / 4
        feed[f"seed{i}"] = weights.reshape(y.shape)
        seeds.append(paddle.static.data(f"seed{i}", y.shape, "float64").astype(y.dtype))
    found = paddle.static.gradients(outputs, [inputs[i] for i in wanted], seeds) if outputs else []
    return [dict(zip(wanted, found)).get(i) for i in range(len(inputs))]
