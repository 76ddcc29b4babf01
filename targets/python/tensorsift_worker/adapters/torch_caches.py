"""The option `cache=warm`, under which a graph comes from inductor's caches on disk."""

from __future__ import annotations

import uuid

import torch

SPELLING_OF_WARMING = [
    "import os, subprocess",
    "# A first process fills the caches.",
    'if "IS_WARM" not in os.environ:',
    '    os.environ["IS_WARM"] = "1"',
    "    subprocess.run([sys.executable, __file__], capture_output=True)",
]


def _can_empty_caches() -> bool:
    return hasattr(getattr(torch.compiler, "config", None), "cache_key_tag")


def is_warm(stage: str, options: dict[str, str]) -> bool:
    # The shortcut has no cache.
    return stage == "inductor" and "cache" in options and "shortcut" not in options


class Caches:
    def __init__(self) -> None:
        self._was_warm = False

    def warms(self, stage: str, options: dict[str, str]) -> bool:
        """The next run without the option is cold, or it would seem that none needs it."""
        warm = is_warm(stage, options)
        if stage == "inductor":
            if (warm or self._was_warm) and _can_empty_caches():
                torch.compiler.config.cache_key_tag = uuid.uuid4().hex
            self._was_warm = warm
        return warm
