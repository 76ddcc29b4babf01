"""Loads an adapter and fills in what it leaves out. targets/python/README.md has each member."""

from __future__ import annotations

import difflib
import importlib
import importlib.util
import os
import platform
import random
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

import numpy as np

from .errors import RequestError, summary

BUILT_IN = ("engine", "torch", "paddle", "jax", "oneflow")
_REQUIRED = ("name", "version", "dialect", "is_tensor", "to_numpy", "from_numpy")

# Of every generator, as a snippet is loaded.
SEED = 0
# Variables that name a place or may hold a secret stay out of reproducers.
_PRIVATE_NAME = re.compile(r"CACHE|DIR|HOME|PATH|LOG|TRACE|HOST|URL|KEY|TOKEN|SECRET|PASS|AUTH")
_PLAIN_VALUE = re.compile(r"[\w.,=+ -]*")

Options = dict[str, str]


@dataclass(frozen=True)
class Stage:
    name: str
    parent: str | None = None
    usable: bool = True
    why: str = ""
    packs: bool = False
    # With `packs`: one case compiles quickly enough that each guided case also runs alone on it.
    quick: bool = False
    compiles: bool = False
    # It takes any Python, and so gets the cases of the grammar.
    traces: bool = False
    # Promises results only: writes to arguments and globals may be lost.
    pure: bool = False
    # False if there is no backward pass: its calls then have no `gradients`.
    differentiates: bool = True
    # Documented changes of VALUE type in what the stage returns, such as {"numpy": "ndarray"}.
    converts: dict[str, str] = field(default_factory=dict)
    # Its optimizing passes, in order. The option `passes=N` runs only the first N.
    passes: Sequence[str] = ()
    # The option `disable=A+B` turns off those of the names that `take_applied` gives.
    bisects: bool = False
    # The stage that runs this one's graphs. The option `executor=NAME` picks that stage's parent.
    executor: str = ""
    # Seconds after which a case counts as a hang, unless `--timeout` says otherwise.
    timeout: float | None = None
    # It is not what is under test, so its findings do not fail the run.
    upstream: bool = False
    # It computes the same by other steps, and not with eager's operators.
    reimplements: bool = False
    # It runs only when the target names it.
    optional: bool = False
    # It refuses many operators, so a campaign learns which, and avoids them.
    declines: bool = False
    # Its own code is mostly for the everyday operators, so a campaign leans to those.
    everyday: bool = False
    # Options that leave out its slowest part. What fails under them is run again without.
    shortcut: Options = field(default_factory=dict)
    # The whole search takes the shortcut.
    prefers_shortcut: bool = False


class Framework:
    def __init__(self, adapter: Any, origin: str, device: str, options: Options) -> None:
        missing = [member for member in _REQUIRED if not hasattr(adapter, member)]
        if missing:
            raise RequestError(f"the adapter lacks {', '.join(missing)}; see docs/adapters.md")
        self.adapter = adapter
        self.name: str = adapter.name
        # What `--target` calls it: a built-in name, or the adapter's path.
        self.origin = origin
        self.device = device
        self.stages = _stages_of(adapter)
        # The engine has stages for each device. Any other framework is wholly on one.
        self._suffix = "@cuda" if device == "cuda" and origin != "engine" else ""
        self._base_options = options
        self.options_with({})
        # The user's settings of the framework, which a reproducer must repeat.
        self.variables: dict[str, str] = {}
        # Where the user's own modules lie, which a reproducer must find too.
        self.folders: list[str] = list(getattr(adapter, "folders", ()))

        def member(name: str, default: Any) -> Any:
            return getattr(adapter, name, default)

        self.is_tensor: Callable[[Any], bool] = adapter.is_tensor
        self.to_numpy: Callable[[Any], Any] = adapter.to_numpy
        self.from_numpy: Callable[[Any, str], Any] = adapter.from_numpy
        self.is_dtype: Callable[[Any], bool] = member("is_dtype", self._has_dtype_class)
        self.dtype_name: Callable[[Any], str] = member("dtype_name", _last_component)
        self.storage: Callable[[Any], int | None] = member("storage", lambda tensor: None)
        self.strides: Callable[[Any], Any] = member("strides", lambda tensor: None)
        self.requires_grad: Callable[[Any], bool] | None = member("requires_grad", None)
        self.gradients: Callable[..., Any] | None = member("gradients", None)
        self.reset: Callable[[], None] = member("reset", lambda: None)
        self.configure: Callable[[Options], None] = member("configure", lambda options: None)
        self.packing: Callable[[], Any] = member("packing", nullcontext)
        self.keeping_whole: Callable[[], Any] = member("keeping_whole", nullcontext)
        self.warms: Callable[[str, Options], bool] = member("warms", lambda stage, options: False)
        self.provided: Callable[[str], dict[str, Any]] = member("provided", lambda stage: {})
        self.synchronize: Callable[[], None] = member("synchronize", lambda: None)
        self.graph_runs: Callable[[], int] = member("graph_runs", lambda: 0)
        self.refuses: Callable[[dict[str, Any]], bool] = member("refuses", lambda raised: False)
        self.compiler_packages: tuple[str, ...] = tuple(member("compiler_packages", ()))

    @cached_property
    def _dtype_class(self) -> type:
        return type(self.from_numpy(np.zeros(1, np.float32), "float32").dtype)

    def _has_dtype_class(self, value: Any) -> bool:
        # NumPy's dtypes are known anyway, and a framework's may be mere names.
        return isinstance(value, self._dtype_class) and not isinstance(value, (str, np.dtype))

    def stage(self, name: str) -> Stage:
        stage = self.stages.get(name)
        if stage is None:
            raise RequestError(f"{self.name} has no stage '{name}', only {', '.join(self.stages)}")
        if not stage.usable:
            raise RequestError(f"{self.name}:{name} is not usable: {stage.why}")
        return stage

    def target_name(self, stage: Stage) -> str:
        return f"{self.origin}:{stage.name}{self._suffix}"

    @property
    def eager(self) -> Stage:
        return next(iter(self.stages.values()))

    def options_with(self, overlay: Options) -> Options:
        options = {**self._base_options, **overlay}
        known = ("dynamic", *getattr(self.adapter, "option_names", ()))
        prefixes = tuple(name for name in known if name.endswith("."))
        for key in options:
            if key not in known and not key.startswith(prefixes):
                near = difflib.get_close_matches(key, known, 1)
                advice = f"did you mean '{near[0]}'?" if near else f"choose from {', '.join(known)}"
                raise RequestError(f"unknown option '{key}' of {self.name}; {advice}")
        options = {key: value or "true" for key, value in options.items()}
        if options.get("dynamic", "auto") not in ("true", "false", "auto"):
            raise RequestError(f"dynamic must be true, false or auto, not '{options['dynamic']}'")
        return options

    def wrap(self, function: Any, stage: Stage, options: Options) -> Any:
        if stage.parent is None:
            return function
        return self.adapter.compile(function, stage.name, options)

    def seed(self, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)
        if hasattr(self.adapter, "seed"):
            self.adapter.seed(seed)

    def random_state(self) -> object:
        """Changes whenever a random number is drawn."""
        own = self.adapter.random_state() if hasattr(self.adapter, "random_state") else None
        numpy_state: Any = np.random.get_state()
        return own, random.getstate(), numpy_state[1].tobytes(), numpy_state[2]

    def describe(self) -> dict[str, Any]:
        details = {"python": platform.python_version(), "numpy": np.__version__}
        details.update(getattr(self.adapter, "details", {}))
        return {
            "framework": self.name,
            "version": str(self.adapter.version),
            "details": {key: str(value) for key, value in details.items()},
            "python_minor": sys.version_info.minor,
            "dialect": self.adapter.dialect,
            "differentiates": self.gradients is not None,
            "seeds": hasattr(self.adapter, "seed"),
            "forks": self.device == "cpu" and getattr(self.adapter, "forks", False),
            "stages": [vars(stage) for stage in self.stages.values()],
        }


def _last_component(dtype: Any) -> str:
    return str(dtype).rpartition(".")[2]


def _stages_of(adapter: Any) -> dict[str, Stage]:
    stages: dict[str, Stage] = {}
    for entry in getattr(adapter, "stages", None) or [{"name": "eager"}]:
        try:
            stage = Stage(**{"compiles": entry.get("parent") is not None, **entry})
        except (TypeError, AttributeError) as error:
            raise RequestError(f"bad stage {entry!r} in the adapter: {error}") from None
        if stage.parent not in (stages or (None,)):
            raise RequestError(f"stage '{stage.name}': one root comes first, then parents first")
        if stage.parent is not None and not hasattr(adapter, "compile"):
            raise RequestError(f"stage '{stage.name}' needs the adapter to define compile()")
        can_disable = "disable" in getattr(adapter, "option_names", ())
        if stage.bisects and not (can_disable and hasattr(adapter, "take_applied")):
            raise RequestError(f"stage '{stage.name}' needs take_applied() and the option disable")
        stages[stage.name] = stage
    return stages


def _import_adapter(name: str) -> ModuleType:
    if name in BUILT_IN:
        return importlib.import_module(f"{__package__}.adapters.{name}_adapter")
    if not name.lower().endswith(".py"):
        raise RequestError(f"unknown framework '{name}': use {', '.join(BUILT_IN)} or a .py file")
    specification = importlib.util.spec_from_file_location(
        "user_adapter", name, loader=SourceFileLoader("user_adapter", name)
    )
    if not os.path.isfile(name) or specification is None or specification.loader is None:
        raise RequestError(f"no adapter file {name}")
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def load_framework(
    name: str, device: str, options: Options, folders: Sequence[str] = ()
) -> Framework:
    # As for a script, so that the adapter and the snippets can import its neighbours.
    folders = [os.path.dirname(os.path.abspath(name))] * name.lower().endswith(".py") + [*folders]
    sys.path += folders
    # An adapter may set variables of its own.
    environment = dict(os.environ)
    try:
        module = _import_adapter(name)
        if not hasattr(module, "Adapter"):
            raise RequestError(f"{name} defines no class Adapter; see docs/adapters.md")
        # A file that the user has named goes before an installed module of its name.
        sys.path[:0] = folders
        try:
            adapter = module.Adapter(device, options)
        finally:
            for folder in folders:
                sys.path.remove(folder)
        framework = Framework(adapter, name, device, options)
    except RequestError:
        raise
    except ModuleNotFoundError as error:
        missing = f"{error.name} is not installed in {sys.executable}"
        raise RequestError(f"{missing}; --python names another interpreter") from None
    except Exception as error:
        raise RequestError(f"cannot start {name}: {summary(error)}") from None
    framework.folders = list(dict.fromkeys([*folders, *framework.folders]))
    framework.configure(framework.options_with({}))
    prefixes = tuple(getattr(framework.adapter, "variable_prefixes", ()))
    framework.variables = {
        key: value
        for key, value in sorted(environment.items())
        if key.startswith(prefixes)
        and not _PRIVATE_NAME.search(key.upper())
        and _PLAIN_VALUE.fullmatch(key + value)
    }
    return framework
