"""Paddle 2.6 and 3: eager, both tracers, and static programs in both IRs."""

from __future__ import annotations

import importlib
import os
import sys
import tempfile
from typing import Any

import numpy as np
import paddle

from ..errors import refuse_keywords
from .catalogues import rows_of
from .paddle_static import ir_guard, run_static, static_gradients
from .traced_lines import TracedLines

_STATIC_ROUTES = ("pir", "legacy", "translated")
_SOT_ENVIRONMENT = {
    # By default a graph of under 10 operators runs eagerly, and so does everything once the
    # process has spent 15 minutes compiling. Neither is reported.
    "MIN_GRAPH_SIZE": "0",
    "SOT_ENABLE_COMPILE_TIME_LIMIT": "False",
}
_DYNAMIC_SHAPES = "SOT_ALLOW_DYNAMIC_SHAPE"
# How building a program declines what only an eager tensor can do.
_REFUSAL_TEXTS = (
    "not supported in static graph mode",
    "only can be called by `paddle.Tensor` in dynamic graph mode",
    "is a viewed Tensor in dygraph",
    "use x = paddle.static.setitem",
    "not 'Variable'",
    "Requires a hashable object",
    "paddle.base.libpaddle.pir.OpResult'",
)
_BACKWARD = """
    def backward(function, arguments, result):
        wanted = [x for x in arguments if paddle.is_tensor(x) and not x.stop_gradient]
        outputs = [y for y in flatten(result) if paddle.is_tensor(y) and not y.stop_gradient]
        outputs = [y for y in outputs if paddle.is_floating_point(y)]
        if not outputs or not wanted:
            return [None] * len(arguments)
        seeds = [paddle.to_tensor(weights(y.shape)).astype(y.dtype) for y in outputs]
        wanted = {id(x): x for x in wanted}
        outputs = [paddle.assign(y) for y in outputs]
        found = paddle.grad(outputs, list(wanted.values()), seeds, allow_unused=True)
        return [dict(zip(wanted, found)).get(id(x)) for x in arguments]
"""


def _tracer_problem() -> str:
    try:
        importlib.import_module("paddle.jit.sot")
    except (ImportError, AssertionError) as error:
        return f"paddle.jit.sot cannot be imported: {error}"
    return ""


def _route_problem(route: str) -> str:
    """Paddle 3 still runs legacy programs, but most of its API can no longer build one."""
    try:
        run_static(lambda x: paddle.sin(x).sum(), [paddle.ones([2])], route)
    except Exception as error:
        reason = str(error).strip().partition("\n")[0].partition(" (at ")[0]
        return f"Paddle {paddle.__version__} cannot build sin(x).sum() in this IR: {reason}"
    return ""


def _refuse_static_branches() -> None:
    """Paddle 2 takes a static variable for true. Paddle 3 refuses the branch, and so do we."""

    def truth(variable: Any) -> bool:
        if sys._getframe(1).f_code.co_filename.startswith("snippet_"):
            raise TypeError("bool(Tensor) is not supported in static graph mode")
        return True

    kinds: list[Any] = [paddle.static.Variable, getattr(paddle.pir, "OpResult", None)]
    for kind in filter(None, kinds):
        if not hasattr(kind, "__bool__") and not hasattr(kind, "__len__"):
            kind.__bool__ = truth


def _watch_lines(lines: TracedLines) -> None:
    """That class traces a frame, and another the calls that are inlined into it."""
    from paddle.jit.sot.opcode_translator.executor.opcode_executor import OpcodeExecutor

    step = OpcodeExecutor.step

    def watched_step(frame: Any, instruction: Any) -> Any:
        code = frame.vframe.code if hasattr(frame, "vframe") else frame._code
        breaks = True
        try:
            stop = step(frame, instruction)
            breaks = bool(stop) and stop.state != "Return"
            return stop
        finally:
            lines.note(code, frame._current_line, breaks)

    OpcodeExecutor.step = watched_step


class Adapter:
    name = "paddle"
    forks = True
    version = paddle.__version__
    # A development build calls itself 0.0.0.
    dialect = "paddle2" if version.startswith("2.") else "paddle"
    variable_prefixes = ("FLAGS_", "SOT_")
    compiler = "paddle.jit.to_static"
    catalogue = rows_of("paddle")
    modes = ("paddle.is_grad_enabled()",)
    compiler_packages = ("paddle.jit", "paddle.pir", "paddle.static", "paddle.base")

    def __init__(self, device: str, options: dict[str, str]) -> None:
        if device != "cpu":
            raise ValueError(
                f"Paddle cannot use device '{device}': no dialect says what it promises there"
            )
        paddle.set_device(device)
        os.environ.update(_SOT_ENVIRONMENT)
        # Paddle's own choice is under ~/.cache, where a file would stay for each function.
        paddle.jit.dy2static.utils.get_temp_dir = tempfile.gettempdir
        self._graph_runs = 0
        self._builds_a_program = False
        self._last_static_call: Any = (None, (), "", [])
        avx = paddle.base.libpaddle.is_compiled_with_avx()
        self.details = {"device": device, "vector_isa": "AVX" if avx else "none"}

        def stage(name: str, parent: str, problem: str, **traits: Any) -> dict[str, Any]:
            return {"name": name, "parent": parent, "usable": not problem, "why": problem, **traits}

        whole_program = {"pure": True, "converts": {"python": "tensor", "ndarray": "tensor"}}
        self.stages = [
            {"name": "eager"},
            stage("sot", "eager", _tracer_problem(), traces=True),
            stage("ast", "eager", "", traces=True, **whole_program),
            stage("pir", "eager", _route_problem("pir"), **whole_program),
            stage("legacy", "eager", _route_problem("legacy"), **whole_program),
            stage("translated", "legacy", _route_problem("translated"), **whole_program),
        ]
        self._count_graph_runs()
        _refuse_static_branches()
        lines = TracedLines()
        self.take_traced_lines = lines.take
        if not _tracer_problem():
            _watch_lines(lines)

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, paddle.Tensor)

    def is_dtype(self, value: Any) -> bool:
        return isinstance(value, paddle.dtype)

    def to_numpy(self, tensor: Any) -> Any:
        array = tensor.numpy()
        if tensor.dtype == paddle.bfloat16:
            # NumPy is handed the bits.
            return np.array(array.astype(np.uint32) << 16, np.uint32).view(np.float32)
        return array

    def from_numpy(self, array: Any, dtype: str) -> Any:
        if dtype == "bfloat16":
            return paddle.to_tensor(np.array(array, np.float32)).astype(dtype)
        return paddle.to_tensor(np.array(array, dtype))

    def storage(self, tensor: Any) -> int:
        # A tensor that no kernel has written to has no pointer.
        return int((tensor.data_ptr() or 0) - tensor._offset())

    def strides(self, tensor: Any) -> Any:
        return tensor.strides

    def requires_grad(self, tensor: Any) -> bool:
        return not tensor.stop_gradient

    def require_grad(self, tensor: Any) -> Any:
        tensor.stop_gradient = False
        return tensor

    def gradients(self, outputs: Any, cotangents: Any, inputs: Any, recompute: Any) -> Any:
        function, arguments, route, fetched = self._last_static_call
        if any(outputs[0] is tensor for tensor in fetched):
            found = run_static(function, arguments, route, static_gradients)
            return [dict(zip(map(id, arguments), found))[id(tensor)] for tensor in inputs]
        # paddle.grad refuses an input given twice, and may skip an output that is an input.
        outputs = [paddle.assign(output) for output in outputs]
        distinct = {id(tensor): tensor for tensor in inputs}
        found = paddle.grad(outputs, list(distinct.values()), cotangents, allow_unused=True)
        return [dict(zip(distinct, found))[id(tensor)] for tensor in inputs]

    def seed(self, seed: int) -> None:
        paddle.seed(seed)

    def random_state(self) -> Any:
        return [state.__getstate__() for state in paddle.get_rng_state()]

    def restore_modes(self) -> bool:
        paddle.set_grad_enabled(True)
        return bool(paddle.in_dynamic_mode())

    def reset(self) -> None:
        if not _tracer_problem():
            from paddle.jit.sot.opcode_translator.executor.executor_cache import OpcodeExecutorCache
            from paddle.jit.sot.symbolic.compile_cache import CompileSIRCache

            OpcodeExecutorCache().clear()
            CompileSIRCache().clear()

    def compile(self, function: Any, stage: str, options: dict[str, str]) -> Any:
        self._builds_a_program = stage in _STATIC_ROUTES
        if not self._builds_a_program:
            _set_dynamic_shapes(options.get("dynamic") != "false")
            return paddle.jit.to_static(function, full_graph=stage == "ast")

        def run(*arguments: Any) -> Any:
            result = run_static(function, arguments, stage)
            fetched = list(filter(self.is_tensor, paddle.utils.flatten(result)))
            self._graph_runs += bool(fetched)
            self._last_static_call = (function, arguments, stage, fetched)
            return result

        return run

    def read_compile(self, function: Any, keywords: dict[str, Any]) -> dict[str, Any]:
        refuse_keywords(self.compiler, keywords, "full_graph")
        return {"stage": "ast" if keywords.get("full_graph") else "sot", "options": {}}

    def intercept(self, handler: Any) -> Any:
        """Paddle has no hook for its functions, so each of its own layers is one operation."""
        from unittest import mock

        call = paddle.nn.Layer.__call__

        def intercepted(layer: Any, *arguments: Any, **keywords: Any) -> Any:
            if not type(layer).__module__.startswith("paddle."):
                return call(layer, *arguments, **keywords)
            return handler("layer", call, (layer, *arguments), keywords)

        return mock.patch.object(paddle.nn.Layer, "__call__", intercepted)

    def graph_runs(self) -> int:
        return self._graph_runs

    def refuses(self, raised: dict[str, Any]) -> bool:
        # Only a tracer carries an eager layer's parameters into a program.
        has_a_layer = self._builds_a_program and "but got EagerParamBase" in raised["message"]
        return has_a_layer or any(text in raised["message"] for text in _REFUSAL_TEXTS)

    def _count_graph_runs(self) -> None:
        """Both tracers run their graphs through these layers."""

        def counting(run: Any) -> Any:
            def counted(*arguments: Any, **keywords: Any) -> Any:
                self._graph_runs += 1
                return run(*arguments, **keywords)

            return counted

        for name in ("partial_program", "pir_partial_program"):
            try:
                layer = importlib.import_module(f"paddle.jit.dy2static.{name}").PartialProgramLayer
            except ImportError:
                continue
            for method in {"__call__", "sot_call"} & vars(layer).keys():
                setattr(layer, method, counting(getattr(layer, method)))

    def spelling(self, stage: str, options: dict[str, str], fact: dict[str, Any]) -> dict[str, Any]:
        spelling: dict[str, Any] = {
            "imports": ["import paddle"],
            "setup": ['paddle.set_device("cpu")'],
            "seed": "paddle.seed({0})",
            "is_tensor": "paddle.is_tensor({0})",
            "to_numpy": '({0}.astype("float32") if {0}.dtype == paddle.bfloat16 else {0}).numpy()',
            "shares_memory": "{0}._is_shared_buffer_with({1})",
            "requires_grad": "not {0}.stop_gradient",
            "backward": _BACKWARD,
        }
        if stage not in _STATIC_ROUTES:
            spelling["gradient"] = "paddle.grad({0}, {1})[0]"
            spelling["weights"] = (
                "(1 + paddle.arange({0}.size) % 7).reshape({0}.shape).astype({0}.dtype) / 4"
            )
        if stage in _STATIC_ROUTES:
            spelling["helpers"] = [ir_guard, run_static]
            spelling["compiled"] = f'lambda *given: run_static(f, given, "{stage}")'
            spelling["backward_helpers"] = [static_gradients]
            spelling["backward"] = f"""
                def backward(function, arguments, result):
                    return run_static(f, arguments, "{stage}", static_gradients)
            """
        elif stage != "eager":
            spelling["compiled"] = f"paddle.jit.to_static(f, full_graph={stage == 'ast'})"
        if stage == "sot":
            static_shapes = {_DYNAMIC_SHAPES: "False"} if options.get("dynamic") == "false" else {}
            spelling["environment"] = {"MIN_GRAPH_SIZE": "0", **static_shapes}
        return spelling


def _set_dynamic_shapes(allowed: bool) -> None:
    os.environ[_DYNAMIC_SHAPES] = str(allowed)
    # Paddle 3 reads the variable once.
    settings = None if _tracer_problem() else importlib.import_module("paddle.jit.sot.utils.envs")
    if hasattr(settings, f"ENV_{_DYNAMIC_SHAPES}"):
        getattr(settings, f"ENV_{_DYNAMIC_SHAPES}").set(allowed)
