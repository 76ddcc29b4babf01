"""Builds inductor's C++ kernels in less time, and leaves their code as it is."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch

_INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)
_INTEGER = "const int64_t"


def quicken_builds() -> None:
    """Flags that inductor's caches do not see, so that reproducers still share them."""
    from torch._inductor import cpp_builder

    run = getattr(cpp_builder, "_run_compile_cmd", None)
    # PyTorch's own headers give hundreds of these warnings, and libtorch is slow to link with.
    flags = " -Wno-overflow" + " -fuse-ld=gold" * bool(shutil.which("ld.gold"))
    cpp_builder._run_compile_cmd = run and (lambda command, folder: run(command + flags, folder))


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
