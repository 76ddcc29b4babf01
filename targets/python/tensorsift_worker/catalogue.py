"""Gathers the rows of an adapter's catalogue: its own, and those harvested from its framework."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from .errors import RequestError
from .framework import Framework

_WHERE_IS_EXPECTTEST = "import expecttest; print(expecttest.__file__)"


class _HarvestError(Exception):
    pass


def read_catalogue(framework: Framework, own_python: str) -> dict[str, Any]:
    """`own_python` is the interpreter that tensorsift is installed in."""
    return {**_rows_of(framework, own_python), "variations": _variations_of(framework)}


def _variations_of(framework: Framework) -> list[Any]:
    """An adapter that extends another may take fewer options."""
    usable: list[Any] = []
    offered: list[Any] = getattr(framework.adapter, "variations", list)()
    for variation in offered:
        with suppress(RequestError):
            framework.options_with(variation["options"])
            usable.append(variation)
    return usable


def _rows_of(framework: Framework, own_python: str) -> dict[str, str]:
    rows = str(getattr(framework.adapter, "catalogue", ""))
    harvester = getattr(framework.adapter, "harvester", None)
    if harvester is None:
        return {"rows": rows, "problem": ""}
    version = f"{framework.name} {framework.adapter.version}"
    try:
        return {"rows": f"{rows}\n{_harvest(Path(harvester), version, own_python)}", "problem": ""}
    except _HarvestError as error:
        problem = f"the list of operators in {version} could not be read, so most go untested"
        return {"rows": rows, "problem": f"{problem}: {error}"}


def _harvest(harvester: Path, version: str, own_python: str) -> str:
    script = harvester.read_bytes()
    helpers = (path for path in harvester.parent.glob("*.py") if path.stem.encode() in script)
    parts = [script, *map(Path.read_bytes, sorted(helpers)), version.encode()]
    key = hashlib.sha256(b"".join(parts)).hexdigest()[:16]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    cached = Path(home, "tensorsift", f"{key}.rows")
    with suppress(OSError):
        return cached.read_text("utf-8")
    expecttest = _output_of([own_python, "-c", _WHERE_IS_EXPECTTEST]).strip()
    rows = _output_of([sys.executable, str(harvester), expecttest])
    # Without a cache, the next run only takes longer.
    with suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
            whole = Path(folder, cached.name)
            whole.write_text(rows, "utf-8")
            whole.replace(cached)
    return rows


def _output_of(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    except OSError as error:
        raise _HarvestError(error) from None
    if done.returncode != 0:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise _HarvestError(last_line or f"exit status {done.returncode}")
    return done.stdout
