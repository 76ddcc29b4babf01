"""Builds inductor's C++ kernels in less time, and leaves their code as it is."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import Any

import torch

from ..errors import GraphBreak

_INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)
_INTEGER = "const int64_t"
# Reading the symbols of libtorch_cpu takes a tenth of a build. The tiny libtorch brings it along.
_LIBRARIES = " -ltorch -ltorch_cpu "
_UMBRELLA = " -Wl,--push-state,--no-as-needed -ltorch -Wl,--pop-state "


def quicken_builds() -> None:
    """Flags that inductor's caches do not see, so that reproducers still share them."""
    from torch._inductor import cpp_builder

    run: Any = getattr(cpp_builder, "_run_compile_cmd", None)
    # PyTorch's own headers give hundreds of these warnings.
    flags = " -pipe -Wno-overflow" + " -fuse-ld=gold" * bool(shutil.which("ld.gold"))

    def run_quickly(command: str, folder: str) -> Any:
        return run(command.replace(_LIBRARIES, _UMBRELLA) + flags, folder)

    if run:
        cpp_builder._run_compile_cmd = run_quickly


class _Library:
    """Kernels that are compiled in one file, when the first of them is called."""

    def __init__(self) -> None:
        self.is_built = False
        self.kernels: list[tuple[list[str], str]] = []

    @cached_property
    def _entry(self) -> Any:
        from torch._inductor.codecache import CppPythonBindingsCodeCache

        self.is_built = True
        if len(self.kernels) == 1:
            # A reproducer then finds it in the cache.
            return CppPythonBindingsCodeCache.load_pybinding(*self.kernels[0])
        includes, bodies, cases = [], [], []
        for number, (types, source) in enumerate(self.kernels):
            includes += _INCLUDE.findall(source)
            body = _INCLUDE.sub("", source).replace('extern "C"', "__attribute__((noinline))")
            bodies.append(f"namespace k{number} {{{body}}}")
            arguments = ", ".join(f"({name})words[{i + 1}]" for i, name in enumerate(types))
            cases.append(f"case {number}: return k{number}::kernel({arguments});")
        entry = ['extern "C" void kernel(const int64_t* words) { switch (*words) {', *cases, "}}"]
        text = "\n".join([*dict.fromkeys(includes), *bodies, *entry])
        return CppPythonBindingsCodeCache.load_pybinding(["const int64_t*"], text)

    def add(self, types: list[str], source: str) -> Any:
        number = len(self.kernels)
        self.kernels.append((types, source))

        def kernel(*arguments: Any) -> None:
            if len(self.kernels) == 1:
                self._entry(*arguments)
                return
            words = [one.data_ptr() if torch.is_tensor(one) else one for one in arguments]
            self._entry(torch.tensor([number, *words], dtype=torch.int64, device="cpu"))

        return kernel


@contextmanager
def kernels_built_together() -> Iterator[None]:
    """Each file costs the C++ compiler half a second before it reads the first kernel."""
    from torch._inductor.async_compile import AsyncCompile

    build_alone = AsyncCompile.cpp_pybinding
    library = _Library()

    def build(compiler: Any, types: list[str], source: str) -> Any:
        nonlocal library
        if not all(name.endswith("*") or name == _INTEGER for name in types):
            return build_alone(compiler, types, source)
        if library.is_built:
            library = _Library()
        return library.add(types, source)

    AsyncCompile.cpp_pybinding = build
    try:
        yield
    finally:
        AsyncCompile.cpp_pybinding = build_alone


@contextmanager
def one_graph_and_one_library() -> Iterator[None]:
    """A graph break would split the library, and so would a backward pass that is compiled late."""
    from torch._dynamo.exc import Unsupported
    from torch._functorch import config

    # Older versions lack either, and their packs just take longer.
    unbroken: Any = getattr(torch._dynamo, "error_on_graph_break", nullcontext)
    early = {"force_non_lazy_backward_lowering"} & config._config.keys()
    try:
        with unbroken(True), config.patch(dict.fromkeys(early, True)):
            yield
    except Unsupported as error:
        raise GraphBreak from error
