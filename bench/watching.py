"""What the watchers of a worker share. They run in the framework's Python, beside this file."""

from __future__ import annotations

import functools
import json
import os
import runpy
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

_SECONDS_BETWEEN_SAVES = 5


def before_each_call(owner: Any, name: str, note: Callable[..., None]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def watched(*arguments: Any, **keywords: Any) -> Any:
        note(*arguments)
        return original(*arguments, **keywords)

    setattr(owner, name, watched)


def run_worker(found: Callable[[], Any]) -> None:
    """The command line names a folder, in which `found()` is saved, and the worker's script."""
    folder, worker = sys.argv[1:]

    def save_now_and_then() -> None:
        path = Path(folder, f"{os.getpid()}.json")
        while True:
            time.sleep(_SECONDS_BETWEEN_SAVES)
            # A worker ends by a signal.
            path.with_suffix(".part").write_text(json.dumps(found()))
            path.with_suffix(".part").replace(path)

    def start_saving() -> None:
        threading.Thread(target=save_now_and_then, daemon=True).start()

    start_saving()
    os.register_at_fork(after_in_child=start_saving)
    sys.path[0] = os.path.dirname(worker)
    runpy.run_path(worker, run_name="__main__")
