"""The options that set PyTorch's configuration, and those that a campaign varies."""

from __future__ import annotations

import ast
import difflib
import importlib
from typing import Any

import torch

from ..errors import RequestError

_CONFIGS = {
    "inductor": "torch._inductor.config",
    "dynamo": "torch._dynamo.config",
    "functorch": "torch._functorch.config",
}
PREFIXES = tuple(f"{name}." for name in _CONFIGS)

_SPLIT_AND_CAT_PASSES = (
    *("normalization_pass", "remove_split_with_size_one_pass", "merge_getitem_cat_pass"),
    *("merge_stack_tahn_unbind_pass", "merge_splits_pass", "mutate_cat_pass", "split_cat_pass"),
    *("unbind_stack_pass", "split_cat_to_slices_pass", "unbind_cat_to_view_pass"),
    *("split_stack_to_cats_pass", "unbind_stack_to_slices_pass"),
)
_BATCH_PASSES = ("batch_linear", "batch_layernorm", "batch_tanh", "batch_relu", "batch_sigmoid")
_LATE_PASSES = (
    *("normalization_aten_pass", "split_cat_aten_pass", "select_cat_aten_pass"),
    *("unbind_stack_aten_pass", "batch_aten_add", "batch_aten_mul", "batch_aten_sub"),
)
# By stage, each with the percentage of packs that get it. One that a version lacks is left out.
_VARIED: dict[str, list[tuple[int, dict[str, str]]]] = {
    "inductor": [
        (25, {"threads": "2"}),
        (6, {"threads": "5"}),
        (18, {"inductor.freezing": "true", "grad": "false"}),
        (12, {"inductor.pre_grad_fusion_options": "+".join(_SPLIT_AND_CAT_PASSES + _BATCH_PASSES)}),
        (6, {"inductor.post_grad_fusion_options": "+".join(_LATE_PASSES)}),
        (5, {"inductor.efficient_conv_bn_eval_fx_passes": "true"}),
        (15, {"cache": "warm"}),
        (3, {"inductor.aggressive_fusion": "true"}),
        (3, {"inductor.cpp.enable_tiling_heuristics": "false"}),
        (3, {"inductor.cpp.dynamic_threads": "true"}),
        (3, {"inductor.force_layout_optimization": "true"}),
        (3, {"inductor.memory_planning": "true"}),
        (3, {"inductor.force_pointwise_cat": "true"}),
        (3, {"inductor.unroll_reductions_threshold": "32"}),
        (3, {"inductor.permute_fusion": "true"}),
        (3, {"inductor.emulate_precision_casts": "true"}),
    ],
    "aot_eager": [(4, {"functorch.activation_memory_budget": "0.0"})],
    "dynamo": [
        (
            25,
            {
                "dynamo.capture_scalar_outputs": "true",
                "dynamo.capture_dynamic_output_shape_ops": "true",
            },
        ),
    ],
    "export": [(25, {"strict": "true"}), (25, {"dynamic": "true"})],
    "aoti": [
        (20, {"threads": "2"}),
        (20, {"inductor.freezing": "true", "grad": "false"}),
        (15, {"inductor.aot_inductor.use_runtime_constant_folding": "true"}),
        (15, {"inductor.memory_planning": "true"}),
    ],
    # Where two set one option, the first wins.
    "onnxruntime": [
        (15, {"optimization": "none"}),
        (10, {"optimization": "basic"}),
        (10, {"optimization": "extended"}),
        (15, {"threads": "2"}),
    ],
    "triton": [
        (20, {"blocks": "1"}),
        (30, {"blocks": "4"}),
        (20, {"blocks": "8"}),
        (30, {"inductor.triton.persistent_reductions": "false"}),
        (15, {"inductor.triton.prefer_nd_tiling": "true"}),
        (10, {"inductor.triton.max_tiles": "3"}),
        (5, {"inductor.triton.tile_reductions": "true"}),
        (5, {"inductor.emulate_precision_casts": "true"}),
    ],
}
_REDUCING = r"common\.(reduction|scan)|_reductions|moments|_norm|accumulate|message_passing"
# By the first key of a variation: the names of the catalogue on which it acts.
_FAVOURED = {
    "threads": _REDUCING,
    "inductor.triton.persistent_reductions": _REDUCING,
    "inductor.triton.tile_reductions": _REDUCING,
    "blocks": r"common\.",
    "inductor.freezing": r"motif\.(conv|linear|gated|squeeze|activation|recurrent|many_)",
    "inductor.pre_grad_fusion_options": r"motif\.(split|unbind|cat|many_|linears)",
    "inductor.post_grad_fusion_options": r"motif\.(split|unbind|select|many_)",
    "inductor.efficient_conv_bn_eval_fx_passes": r"motif\.conv_(norm|shared|residual)",
    "inductor.force_layout_optimization": r"motif\.conv",
    "inductor.force_pointwise_cat": r"[._]cat",
    "inductor.permute_fusion": r"linear_permute|permuted_product",
}
_SHORTCUT_PERCENTS = {"known": 72, "always": 100}


def variations(shortcut: dict[str, str]) -> list[dict[str, Any]]:
    shortcuts = [
        {"options": shortcut, "stage": "inductor", "is_a_shortcut": True, "percent": percent}
        for way, percent in _SHORTCUT_PERCENTS.items()
        if way in shortcut.values()
    ]
    return shortcuts + [
        {
            "options": options,
            "percent": percent,
            "stage": stage,
            "trains": "grad" not in options,
            "favours": _FAVOURED.get(next(iter(options)), ""),
            "needs_large_inputs": "threads" in options,
        }
        for stage, rows in _VARIED.items()
        for percent, options in rows
        if all(_exists(key) for key in options if key.startswith(PREFIXES))
    ]


def _config_of(key: str) -> tuple[Any, str]:
    prefix, _, name = key.partition(".")
    return importlib.import_module(_CONFIGS[prefix]), name


def _exists(key: str) -> bool:
    config, name = _config_of(key)
    return name in config._config


def _value_of(key: str, text: str) -> Any:
    config, name = _config_of(key)
    if not _exists(key):
        near = difflib.get_close_matches(name, config._config, 1, cutoff=0)[0]
        advice = f"did you mean '{key.removesuffix(name)}{near}'?"
        raise RequestError(f"unknown option '{key}' of torch; {advice}")
    if name.endswith("_fusion_options"):
        return {one: {} for one in text.split("+")}
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError):
        return text


def check_mode(mode: str) -> None:
    known = list(importlib.import_module("torch._inductor").list_mode_options())
    if mode not in known:
        near = difflib.get_close_matches(mode, known, 1)
        advice = f"did you mean '{near[0]}'?" if near else f"choose from {', '.join(known)}"
        raise RequestError(f"unknown mode '{mode}' of torch; {advice}")


def _threads(options: dict[str, str]) -> int:
    text = options.get("threads", "1")
    if not text.isdecimal() or int(text) < 1:
        raise RequestError(f"threads must be a positive number, not '{text}'")
    return int(text)


def _has_grad(options: dict[str, str]) -> bool:
    if options.get("grad", "true") not in ("true", "false"):
        raise RequestError(f"grad must be true or false, not '{options['grad']}'")
    return options.get("grad") != "false"


def _settings_in(options: dict[str, str]) -> dict[str, Any]:
    return {key: _value_of(key, text) for key, text in options.items() if key.startswith(PREFIXES)}


class Settings:
    """Holds PyTorch at the options of the latest request."""

    def __init__(self) -> None:
        self._options: dict[str, str] = {}
        self._before: dict[str, Any] = {}

    def apply(self, options: dict[str, str]) -> None:
        if options == self._options and _has_grad(options):
            return
        if options.get("cache", "warm") != "warm":
            raise RequestError(f"cache can only be warm, not '{options['cache']}'")
        wanted, threads, has_grad = _settings_in(options), _threads(options), _has_grad(options)
        for key, value in {**self._before, **wanted}.items():
            config, name = _config_of(key)
            self._before.setdefault(key, getattr(config, name))
            setattr(config, name, value)
        self._before = {key: self._before[key] for key in wanted}
        torch.set_num_threads(threads)
        torch.set_grad_enabled(has_grad)
        self._options = dict(options)


def spelling_of_settings(options: dict[str, str]) -> list[str]:
    lines = [f"torch.set_num_threads({_threads(options)})"]
    lines += [] if _has_grad(options) else ["torch.set_grad_enabled(False)"]
    for key, value in _settings_in(options).items():
        prefix, _, name = key.partition(".")
        lines.append(f"{_CONFIGS[prefix]}.{name} = {value!r}".replace("'", '"'))
    return lines


def imports_of_settings(options: dict[str, str]) -> list[str]:
    prefixes = {key.partition(".")[0] for key in _settings_in(options)}
    return [f"import {_CONFIGS[prefix]}" for prefix in sorted(prefixes)]
