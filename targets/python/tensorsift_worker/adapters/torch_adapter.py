"""PyTorch: eager; torch.compile with each of its three backends or a user's; and export."""

from __future__ import annotations

import importlib.util
import logging
import os
import re
from pathlib import Path
from typing import Any

import torch

from ..errors import refuse_keywords
from . import torch_caches, torch_calls, torch_deployment, torch_kernels, torch_settings
from .catalogues import HARVEST_TORCH, rows_of
from .cuda_errors import abort_if_broken, spelling_of_crash
from .torch_backend import Backend, is_a_decline
from .torch_bisection import Bisection
from .torch_leftovers import Leftovers
from .torch_tensors import TorchTensors
from .traced_lines import TracedLines

_BACKENDS = {
    "dynamo": "eager",
    "aot_eager": "aot_eager",
    "inductor": "inductor",
    "triton": "inductor",
}
_DYNAMIC = {"true": True, "false": False, "auto": None}
# How torch.compile declines what it says is not well defined, such as writes through `unfold`,
# or one tensor as two of the values that a loop carries.
_BANNED = re.compile(r"this is banned|cond_fn might be aliasing the input")
_OWN_OPTIONS = ("shortcut", "disable", "passes")
_CODEGEN_OPTIONS = ("mode", "threads", "inductor.cpp", "inductor.max_autotune")
_RECOMPILE_LIMIT = 256
_DEFAULT_RECOMPILE_LIMIT = 8
_LIMIT_KEYS = ("dynamo.cache_size_limit", "dynamo.recompile_limit")
_ONE_COMPILE_THREAD = {"TORCHINDUCTOR_COMPILE_THREADS": "1"}
_BACKWARD = """
    def backward(function, arguments, result):
        wanted = [x for x in arguments if torch.is_tensor(x) and x.requires_grad]
        outputs = [y for y in flatten(result) if torch.is_tensor(y) and y.requires_grad]
        outputs = [y for y in outputs if y.is_floating_point()]
        if not outputs or not wanted:
            return [None] * len(arguments)
        seeds = [torch.tensor(weights(y.shape)).to(y) for y in outputs]
        found = torch.autograd.grad(outputs, wanted, seeds, allow_unused=True)
        by_identity = dict(zip(map(id, wanted), found))
        return [by_identity.get(id(x)) for x in arguments]
"""


def _compile_arguments(stage: str, options: dict[str, str]) -> dict[str, Any]:
    """All but the backend."""
    arguments: dict[str, Any] = {}
    dynamic = _DYNAMIC[options.get("dynamic", "auto")]
    if dynamic is not None:
        arguments["dynamic"] = dynamic
    if options.get("fullgraph") == "true":
        arguments["fullgraph"] = True
    if "mode" in options and stage in ("inductor", "backend"):
        arguments["mode"] = options["mode"]
    if stage == "triton":
        arguments["options"] = {"cpu_backend": "triton"}
    return arguments


def _shortcut_for(device: str, options: dict[str, str]) -> dict[str, str]:
    codegen = options.get("codegen")
    if codegen not in (None, "true", "false"):
        raise ValueError(f"codegen must be true or false, not '{codegen}'")
    if codegen == "false" and device != "cpu":
        raise ValueError("codegen=false works only on the CPU")
    if codegen == "false":
        return {"shortcut": "always"}
    # The shortcut would pass over what the user has set.
    tests_codegen = codegen or any(key.startswith(_CODEGEN_OPTIONS) for key in options)
    return {} if tests_codegen or device != "cpu" else {"shortcut": "known"}


def _start_gpu() -> dict[str, str]:
    """Makes the GPU the home of every new tensor, and describes it."""
    if not torch.cuda.is_available():
        why = "it sees no GPU" if torch.version.cuda else "it was built without CUDA"
        raise ValueError(f"torch {torch.__version__} cannot use device 'cuda': {why}")
    torch.set_default_device("cuda")
    # Starts CUDA here, where its seconds count against no case.
    torch.ones(1).add(1).item()
    return {"gpu": torch.cuda.get_device_name(), "cuda": str(torch.version.cuda)}


class Adapter(TorchTensors):
    forks = True
    dialect = "torch"
    option_names = (
        *("fullgraph", "mode", "threads", "grad", "cache", "backend", "codegen"),
        *_OWN_OPTIONS,
        *torch_deployment.OPTIONS,
        *torch_settings.PREFIXES,
    )
    catalogue = rows_of("torch")
    harvester = HARVEST_TORCH
    variable_prefixes = ("TORCHINDUCTOR_", "TORCHDYNAMO_", "ATEN_CPU_CAPABILITY")
    # Their documentation promises the first index at a tie.
    takes_the_first = ("argmax", "argmin", "max", "min")
    compiler = "torch.compile"
    uncompiled_layer = "{0}.forward = torch.compiler.disable({0}.forward)"
    call_context = staticmethod(torch_calls.call_context)
    packing = staticmethod(torch_kernels.kernels_built_together)
    keeping_whole = staticmethod(torch_kernels.one_graph_and_one_library)
    layouts = staticmethod(torch_calls.layouts)
    modes = (
        "torch.is_grad_enabled()",
        "torch.is_inference_mode_enabled()",
        "torch.get_default_dtype()",
        "torch.is_autocast_enabled('cpu')",
    )
    compiler_packages = (
        "torch._dynamo",
        "torch._numpy",
        "torch._functorch",
        "torch._subclasses",
        "torch._decomp",
        "torch._refs",
        "torch._prims",
        "torch._inductor",
    )

    def __init__(self, device: str, options: dict[str, str]) -> None:
        super().__init__(device)
        os.environ.update(_ONE_COMPILE_THREAD)
        # The default is under TMPDIR, which a campaign's workers and reproducers share.
        os.environ.pop("TORCHINDUCTOR_CACHE_DIR", None)
        for key in options.keys() & _OWN_OPTIONS:
            raise ValueError(f"the option '{key}' is a campaign's own, and cannot be set")
        torch.set_num_threads(1)
        self._settings = torch_settings.Settings()
        self._bisection = Bisection()
        self.take_applied = self._bisection.take_applied
        self.warms = torch_caches.Caches().warms
        if options.get("grad") == "false":
            vars(self)["gradients"] = None
        self._has_own_limit = any(key.endswith(_LIMIT_KEYS) for key in options)
        self._shortcut = _shortcut_for(device, options)
        self._stage = ""
        self._graph_runs = 0
        self._is_fullgraph = False
        self._dynamo: Any = None
        self._leftovers = Leftovers()
        self._lines = TracedLines()
        self.take_traced_lines = self._lines.take
        self.details = {"device": device, "vector_isa": torch.backends.cpu.get_cpu_capability()}
        bisector = Path(torch.__file__).parent / "_inductor" / "compiler_bisector.py"
        inductor: dict[str, Any] = {"bisects": bisector.exists()}
        inductor.update(shortcut=self._shortcut, prefers_shortcut=options.get("codegen") == "false")
        if device == "cuda":
            self.dialect = "torch_cuda"
            self.details = {"device": device, **_start_gpu()}
            if importlib.util.find_spec("triton") is None:
                inductor = {"usable": False, "why": "on the GPU it needs Triton"}
        compiled = {"converts": {"numpy": "ndarray"}}
        self.stages: list[dict[str, Any]] = [
            {"name": "eager"},
            {
                "name": "dynamo",
                "parent": "eager",
                "packs": True,
                "quick": True,
                "traces": True,
                **compiled,
            },
            {"name": "aot_eager", "parent": "dynamo", "packs": True, **compiled},
            {"name": "inductor", "parent": "aot_eager", "packs": True, **compiled, **inductor},
        ]
        if "backend" in options:
            self._backend = Backend(options["backend"])
            self.folders = self._backend.folders
            own = {"name": "backend", "parent": "aot_eager", "packs": True, **compiled}
            self.stages = [*({**stage, "upstream": True} for stage in self.stages[:3]), own]
            return
        if "mode" in options:
            torch_settings.check_mode(options["mode"])
        self.stages += torch_deployment.stages(device)

    def prepare(self, stage: str) -> None:
        if stage == "triton":
            # Triton reads it as it is imported, which an earlier stage may do.
            os.environ["TRITON_INTERPRET"] = "1"

    def configure(self, options: dict[str, str]) -> None:
        torch_deployment.check_options(options)
        self._settings.apply(options)
        self._bisection.configure(options)

    def variations(self) -> list[dict[str, Any]]:
        return torch_settings.variations(self._shortcut)

    def synchronize(self) -> None:
        if self._device == "cuda":
            abort_if_broken(torch.cuda.synchronize)

    def to_numpy(self, tensor: Any) -> Any:
        # Arguments are read after a call that raised, too.
        self.synchronize()
        return super().to_numpy(tensor)

    def restore_modes(self) -> bool:
        torch.set_grad_enabled(True)
        torch.set_default_dtype(torch.float32)
        torch.set_autocast_enabled("cpu", False)
        torch.set_autocast_dtype("cpu", torch.bfloat16)
        # The GPU is the default device through one such mode.
        has_more_modes = torch._C._len_torch_function_stack() > (self._device == "cuda")
        return not has_more_modes and not torch.is_inference_mode_enabled()

    def reset(self) -> None:
        if self._dynamo is None:
            self._start_dynamo()
        self._dynamo.reset()
        self._leftovers.sweep_if_due()

    def compile(self, function: Any, stage: str, options: dict[str, str]) -> Any:
        self._is_fullgraph = options.get("fullgraph") == "true"
        self._stage = stage
        if stage in torch_deployment.EXPORTING:
            return torch_deployment.exported(function, stage, options, self._count_run)
        if stage == "triton":
            torch_deployment.interpret_triton(options, self._count_run)
        arguments = _compile_arguments(stage, options)
        arguments["backend"] = self._backend.value if stage == "backend" else _BACKENDS[stage]
        if stage == "inductor" and "shortcut" in options:
            from .torch_shortcut import backend_for

            arguments.update(backend=backend_for(options["shortcut"]), mode=None)
        return torch.compile(function, **arguments)

    def read_compile(self, function: Any, keywords: dict[str, Any]) -> dict[str, Any]:
        refuse_keywords(self.compiler, keywords, "backend", "dynamic", "fullgraph", "mode")
        backend = keywords.get("backend", "inductor")
        stages = [stage for stage, name in _BACKENDS.items() if name == backend]
        given = {key: value for key, value in keywords.items() if value is not None}
        options = {key: str(value).lower() for key, value in given.items() if key != "backend"}
        return {"stage": stages[0] if stages else str(backend), "options": options}

    def graph_runs(self) -> int:
        return self._graph_runs

    def _count_run(self) -> None:
        self._graph_runs += 1

    def refuses(self, raised: dict[str, Any]) -> bool:
        if self._stage == "backend" and is_a_decline(raised):
            return True
        if self._stage in torch_deployment.STAGES and torch_deployment.refuses(self._stage, raised):
            return True
        is_break = self._is_fullgraph and torch_deployment.is_a_graph_break(raised)
        return is_break or bool(_BANNED.search(raised["message"]))

    def _start_dynamo(self) -> None:
        """Put off until needed, as the import takes seconds."""
        from torch import _dynamo
        from torch._dynamo.output_graph import OutputGraph

        self._dynamo = _dynamo
        # Past the limit torch runs eagerly, and says nothing.
        if not self._has_own_limit:
            _dynamo.config.cache_size_limit = _RECOMPILE_LIMIT
        logging.disable(logging.ERROR)
        torch_kernels.quicken_builds()
        # After each compilation it flushes the processor's caches, to time the guards for a log.
        _dynamo.guards.profile_guard_manager = lambda *arguments: 0.0
        # And it copies all settings, for a table of metrics.
        _dynamo.utils._scrubbed_inductor_config_for_logging = lambda: None
        # A counting backend of our own would not do: torch treats backends by name.
        call_compiler = OutputGraph.call_user_compiler

        def call_compiler_and_count(*arguments: Any, **keywords: Any) -> Any:
            graph = call_compiler(*arguments, **keywords)

            def counted(*inputs: Any) -> Any:
                # The later stages count only what their own runtime has run.
                self._graph_runs += self._stage not in torch_deployment.STAGES
                return graph(*inputs)

            return counted

        OutputGraph.call_user_compiler = call_compiler_and_count
        self._watch_lines(_dynamo.symbolic_convert.InstructionTranslator)

    def _watch_lines(self, translator: Any) -> None:
        """That class traces a frame, and another the calls that are inlined into it."""
        step = translator.step

        def watched_step(frame: Any) -> Any:
            try:
                return step(frame)
            except Exception as error:
                # The other reasons to start again have nothing to do with this line.
                name = type(error).__name__
                if name.startswith("Speculation") or not name.endswith("RestartAnalysis"):
                    self._lines.note(frame.f_code, frame.lineno, breaks=True)
                raise
            finally:
                self._lines.note(frame.f_code, frame.lineno)

        translator.step = watched_step

    def spelling(self, stage: str, options: dict[str, str], fact: dict[str, Any]) -> dict[str, Any]:
        setup = torch_settings.spelling_of_settings(options)
        on_gpu: dict[str, Any] = {}
        if self._device == "cuda":
            on_gpu["opening"] = ["import torch", 'torch.set_default_device("cuda")']
            if fact["kind"] == "crash":
                on_gpu.update(spelling_of_crash("torch.cuda.synchronize()"))
                setup += on_gpu["setup"]
        opening = on_gpu.get("opening", [])
        if torch_caches.is_warm(stage, options):
            opening = [*torch_caches.SPELLING_OF_WARMING, *opening]
        compiled = "f"
        if stage not in ("eager", *torch_deployment.EXPORTING):
            arguments = _compile_arguments(stage, options).items()
            backend = self._backend.spelling if stage == "backend" else repr(_BACKENDS[stage])
            listed = "".join(f", {key}={value!r}" for key, value in arguments)
            compiled = f"torch.compile(f, backend={backend}{listed})".replace("'", '"')
            if (fact.get("call") or 0) >= _DEFAULT_RECOMPILE_LIMIT and not self._has_own_limit:
                setup.append(f"torch._dynamo.config.cache_size_limit = {_RECOMPILE_LIMIT}")
        own = torch_deployment.spelling(stage, options) if stage in torch_deployment.STAGES else {}
        return {
            **on_gpu,
            **({"seed": "torch.manual_seed({0})"} if fact.get("seeded") else {}),
            "opening": opening,
            "imports": [
                "import torch",
                *torch_settings.imports_of_settings(options),
                *(self._backend.imports if stage == "backend" else ()),
            ],
            "needless_options": ["codegen", *(() if stage == "backend" else ["backend"])],
            "compiled": compiled,
            "is_tensor": "torch.is_tensor({0})",
            "to_numpy": "np.array({0}.tolist())",
            "view_as_numpy": "{0}.detach().numpy()",
            "shares_memory": "{0}.untyped_storage().data_ptr() == {1}.untyped_storage().data_ptr()",
            "backward": _BACKWARD,
            # A fork would wait forever for the threads of its parent's pool.
            "environment": _ONE_COMPILE_THREAD if fact.get("is_a_warm_up") else {},
            "assert_close": "torch.testing.assert_close({0}, {1})",
            "float64": "{0}.double()",
            "cast_like": "{0}.to({1}.dtype)",
            "gradient": "torch.autograd.grad({0}, {1})[0]",
            "weights": "(1 + torch.arange({0}.numel()).view({0}.shape) % 7) / 4",
            **own,
            "setup": [*setup, *own.get("setup", ())],
        }
