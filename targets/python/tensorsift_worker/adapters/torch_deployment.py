"""The stages that a bare `torch` leaves out: export, AOTInductor, ONNX Runtime and Triton."""

from __future__ import annotations

import functools
import importlib.util
import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import torch

from ..errors import RequestError
from ..reporting.reproducer import source_of
from . import torch_export, torch_triton

EXPORTING = ("export", "aoti", "onnxruntime")
STAGES = (*EXPORTING, "triton")
OPTIONS = ("strict", "optimization", "blocks")

# They lean on the insides of PyTorch, and were tried on no older one.
_OLDEST_TORCH = "2.14"
_PACKAGES = {"onnxruntime": ("onnx", "onnxscript", "onnxruntime"), "triton": ("triton",)}
_DEPLOY: dict[str, Any] = {
    "export": torch_export.reloaded,
    "aoti": torch_export.packaged,
    "onnxruntime": torch_export.in_onnxruntime,
}
_ONNX_PASSES = {
    "none": "onnx_conversion",
    "exporter": "onnxscript_optimizer",
    "basic": "ORT_ENABLE_BASIC",
    "extended": "ORT_ENABLE_EXTENDED",
    "all": "ORT_ENABLE_ALL",
}
_INTERPRETER = (
    torch_triton.supply_libdevice,
    torch_triton.mend_floats,
    torch_triton.mend_logic,
    torch_triton.vectorize_folds,
    torch_triton.check_bounds,
    torch_triton.block_sizes,
    torch_triton.interpret_triton,
)
_ON_CUDA_OR_INTERPRETED = [
    "import os, torch",
    'if os.environ.get("TENSORSIFT_DEVICE") != "cpu" and torch.cuda.is_available():',
    '    torch.set_default_device("cuda")',
    '    os.environ["TRITON_INTERPRET"] = "0"',
    "else:",
    '    os.environ["TRITON_INTERPRET"] = "1"',
]
_INTERPRETED = (
    "Found under Triton's interpreter. It runs on CUDA where there is one, which does not show an\n"
    "access outside a tensor. Set TENSORSIFT_DEVICE=cpu to interpret it there too."
)

# Where a graph must be whole, these stand for a break (torch/_dynamo/exc.py). An exception that
# Dynamo has observed is the program's own, and wrong unless eager raises too.
_GRAPH_BREAK = r"^(Unsupported|UserError)\b(?!.*Observed exception)"
# Each is matched against the innermost error's class and message.
_EXPORT_REFUSES = (
    r"^(GuardOnDataDependentSymNode|DataDependentOutputException|DynamicOutputShapeException)"
    rf"|^UnsupportedOperatorException\b|{_GRAPH_BREAK}"
    r"|Unsupported input type|in output, which is not a known type|Pls register it as buffer"
    r"|\.numpy\(\) is not supported for tensor subclasses"
    r"|refers to a single memory location"
)
_REFUSALS = {
    "export": _EXPORT_REFUSES,
    "aoti": _EXPORT_REFUSES,
    "onnxruntime": _EXPORT_REFUSES
    + r"|^(DispatchError|NotImplemented)\b"
    # ONNX's own operator, or the runtime's kernel, does not take that dtype.
    + r"|Type Error: Type '[^']*' of input parameter .* is invalid"
    + r"|data type is not supported with|^\w+: torch\.\w+$",
    # The others are said of atomic operations on bfloat16, and on float16 that overflows.
    "triton": r"not supported in interpreter mode|Unsupported data type|overflow to signed inf",
}
_STATES_A_LIMIT = re.compile(r"(not|only .*) (supported|implemented)")


def _obstacle(stage: str, device: str) -> str:
    if device != "cpu":
        return "on a GPU that is torch:inductor" if stage == "triton" else "it runs on the CPU only"
    if torch.__version__ < _OLDEST_TORCH:
        return f"it needs torch {_OLDEST_TORCH} or later"
    missing = [name for name in _PACKAGES.get(stage, ()) if not importlib.util.find_spec(name)]
    return f"it needs `pip install {' '.join(missing)}`" if missing else ""


def stages(device: str) -> list[dict[str, Any]]:
    exports = {"differentiates": False, "declines": True}
    own: dict[str, dict[str, Any]] = {
        "export": {"parent": "eager", "passes": ["run_decompositions", "save_and_load"], **exports},
        "aoti": {"parent": "export", "timeout": 240, **exports},
        "onnxruntime": {
            "parent": "export",
            "passes": list(_ONNX_PASSES.values()),
            "pure": True,
            "reimplements": True,
            **exports,
        },
        "triton": {
            "parent": "aot_eager",
            "converts": {"numpy": "ndarray"},
            "bisects": True,
            "everyday": True,
        },
    }
    described = []
    for name, keys in own.items():
        why = _obstacle(name, device)
        common = {"name": name, "packs": True, "optional": True, "usable": not why, "why": why}
        described.append({**common, **keys})
    return described


def _keywords(stage: str, options: dict[str, str]) -> dict[str, Any]:
    """Those that differ from the defaults."""
    if stage == "triton":
        return {"blocks": int(options["blocks"])} if "blocks" in options else {}
    keywords: dict[str, Any] = {
        key: True for key in ("dynamic", "strict") if options.get(key) == "true"
    }
    limits = [int(options["passes"])] if "passes" in options else []
    if stage == "onnxruntime" and "optimization" in options:
        limits.append(list(_ONNX_PASSES).index(options["optimization"]) + 1)
    return {**keywords, "passes": min(limits)} if limits else keywords


def check_options(options: dict[str, str]) -> None:
    allowed = {
        "strict": ["true", "false"],
        "optimization": list(_ONNX_PASSES),
        "blocks": [str(2**power) for power in range(7)],
    }
    for key, values in allowed.items():
        if options.get(key, values[0]) not in values:
            raise RequestError(f"{key} must be one of {', '.join(values)}, not '{options[key]}'")


class OptimizerError(Exception):
    """The runtime refuses a model that it takes without optimizations."""


def is_a_graph_break(raised: dict[str, Any]) -> bool:
    return bool(re.search(_GRAPH_BREAK, f"{raised['type']}: {raised['message']}", re.S))


def refuses(stage: str, raised: dict[str, Any]) -> bool:
    # ATen uses that class too, when a decomposition calls a kernel with the wrong dtype.
    if stage in EXPORTING and raised["cause"] == "NotImplementedError":
        return bool(raised["raised_by"])
    if raised["raised_by"] == "onnxscript" and _STATES_A_LIMIT.search(raised["message"]):
        return True
    text = f"{raised['cause']}: {raised['message']}"
    return raised["type"] != OptimizerError.__name__ and bool(
        re.search(_REFUSALS[stage], text, re.S)
    )


def _deployed(stage: str, program: Any, model: Any, **keywords: Any) -> Any:
    try:
        return _DEPLOY[stage](program, model, **keywords)
    except Exception as error:
        if type(error).__name__ not in ("InvalidGraph", "NotImplemented"):
            raise
        _DEPLOY[stage](program, model, passes=1)
        raise OptimizerError from error


@functools.cache
def _quicken(stage: str) -> None:
    """Each export would build the same tables again, which is most of its time."""
    from torch._export import utils

    utils._materialize_cpp_cia_ops = functools.cache(utils._materialize_cpp_cia_ops)
    if stage == "onnxruntime":
        from torch.onnx._internal.exporter._registration import ONNXRegistry

        ONNXRegistry.from_torchlib = staticmethod(functools.cache(ONNXRegistry.from_torchlib))


def exported(function: Any, stage: str, options: dict[str, str], on_run: Any) -> Any:
    def deploy(*arguments: Any, **keywords: Any) -> Any:
        run = _deployed(stage, *arguments, **keywords)
        return lambda *inputs: (run(*inputs), on_run())[0]

    def call(*arguments: Any) -> Any:
        try:
            return program(*arguments)
        finally:
            _leave_transforms()

    _quicken(stage)
    program = torch_export.exported(function, deploy, **_keywords(stage, options))
    return call


def _leave_transforms() -> None:
    """A graph that raises within `grad` or `jvp` never reaches the node that would end them."""
    torch._C._functorch.pop_dynamic_layer_stack_and_undo_to_depth(0)
    while torch.autograd.forward_ad._current_level >= 0:
        torch.autograd.forward_ad.exit_dual_level()


def interpret_triton(options: dict[str, str], on_launch: Any) -> None:
    torch_triton.interpret_triton(on_launch=on_launch, **_keywords("triton", options))


def _lines_of(helpers: Sequence[Any]) -> list[str]:
    """As local functions, they hide none of the snippet's globals."""
    return [line for helper in helpers for line in [*source_of(helper).splitlines(), ""]]


def spelling(stage: str, options: dict[str, str]) -> dict[str, Any]:
    keywords = [f"{key}={value!r}" for key, value in _keywords(stage, options).items()]
    versions = [f"{name} {import_module(name).__version__}" for name in _PACKAGES.get(stage, ())]
    notes = [f"With {', '.join(versions)}."] if versions else []
    if stage == "triton":
        start = f"    interpret_triton({', '.join(keywords)})"
        return {
            "notes": [*notes, _INTERPRETED],
            "opening": _ON_CUDA_OR_INTERPRETED,
            "setup": [*_lines_of(_INTERPRETER), 'if os.environ["TRITON_INTERPRET"] == "1":', start],
        }
    deploy = _DEPLOY[stage]
    helpers = [torch_export.as_module, torch_export.exported, deploy]
    return {
        "notes": notes,
        "setup": _lines_of(helpers + [torch_export.as_declared] * (stage != "export")),
        "compiled": f"exported({', '.join(['f', deploy.__name__, *keywords])})",
    }
