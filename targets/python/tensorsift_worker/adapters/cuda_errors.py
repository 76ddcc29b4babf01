"""Ends a process whose CUDA context is broken.

After an illegal access or a failed assertion in a kernel, every later use of the GPU raises. A
worker that lived on would blame the cases that follow, so the error becomes its own case's crash.
"""

from __future__ import annotations

from typing import Any


def abort_if_broken(use_gpu: Any) -> None:
    import os
    import traceback

    try:
        use_gpu()
    except RuntimeError:
        traceback.print_exc()
        os.abort()


def spelling_of_crash(use_gpu: str) -> dict[str, Any]:
    """Makes a reproducer end in the same way. The first use fails plainly if there is no GPU."""
    return {
        "helpers": ["import atexit", abort_if_broken],
        "setup": [use_gpu, f"atexit.register(abort_if_broken, lambda: {use_gpu})"],
    }
