"""Drops what inductor keeps of each graph, on disk and in memory, so that long runs stay flat."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

# The triage of a hit is long over by then, and with it any use for its kernels.
_KEPT_SECONDS = 300
_SECONDS_BETWEEN_SWEEPS = 60
# No header, as every kernel needs those.
_PER_GRAPH = ("??/*.py", "??/*.cpp", "??/*.so", "locks/*", "fxgraph/*/*/*", "aotautograd/*/*")


def remove_files(cache: Path, before: float) -> None:
    # Inductor's probes of the processor take seconds, and each reproducer needs them.
    probes = {path.name.partition(".")[0] for path in cache.glob("??/*.load_ok")}
    for path in [path for pattern in _PER_GRAPH for path in cache.glob(pattern)]:
        # Another job sweeps the same folder.
        with suppress(OSError):
            if path.stat().st_mtime < before and path.name.partition(".")[0] not in probes:
                path.unlink()


class Leftovers:
    def __init__(self) -> None:
        self._last_sweep = time.time()

    def sweep_if_due(self) -> None:
        now = time.time()
        codecache = sys.modules.get("torch._inductor.codecache")
        if codecache is None or now - self._last_sweep < _SECONDS_BETWEEN_SWEEPS:
            return
        self._last_sweep = now
        for module in getattr(codecache.PyCodeCache, "modules", ()):
            sys.modules.pop(module.__name__, None)
        codecache.PyCodeCache.cache_clear()
        # A worker's TMPDIR is the campaign's own.
        folder = os.environ.get("TMPDIR")
        for cache in Path(folder).glob("torchinductor_*") if folder else ():
            remove_files(cache, now - _KEPT_SECONDS)
