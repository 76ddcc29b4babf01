"""Runs a script, and writes down each line of dynamo and inductor as it first runs.

usage: watched_lines.py FOLDER SCRIPT [ARGUMENT...], on Python 3.12 or later
"""

from __future__ import annotations

import os
import re
import runpy
import sys
import traceback
from pathlib import Path
from types import CodeType
from typing import Any

_WATCHED = re.compile(r".*/torch/(_(?:inductor|dynamo)/.*)")
# The worker's own coverage has another.
_TOOL = 4


def lines_in(folder: Path) -> tuple[set[str], set[str]]:
    """All that have run, and those that ran while a module was being imported."""
    records = [line.split() for path in folder.glob("*.txt") for line in path.open()]
    return {place for place, _ in records}, {place for place, how in records if how == "import"}


def main() -> None:
    folder, script = Path(sys.argv[1]), sys.argv[2]
    folder.mkdir(parents=True, exist_ok=True)
    # Unbuffered, as the process ends by a signal.
    output = os.open(folder / f"{os.getpid()}.txt", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    monitoring = vars(sys)["monitoring"]

    def note(code: CodeType, line: int) -> Any:
        if place := _WATCHED.fullmatch(code.co_filename):
            callers = (
                frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())
            )
            how = "import" if "<frozen importlib._bootstrap>" in callers else "run"
            os.write(output, f"{place[1]}:{line} {how}\n".encode())
        return monitoring.DISABLE

    monitoring.use_tool_id(_TOOL, "bench")
    monitoring.register_callback(_TOOL, monitoring.events.LINE, note)
    monitoring.set_events(_TOOL, monitoring.events.LINE)
    del sys.argv[:2]
    sys.path[0] = os.path.dirname(script)
    runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    main()
