"""Traces each snippet file of a folder from an empty cache, and says how that went."""

import sys
import time
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import tensorsift.engine as engine


def main(paths: list[Path]) -> None:
    snippets_with: Counter[str] = Counter()
    seconds = 0.0
    for path in paths:
        snippet: dict[str, Any] = {}
        exec(path.read_text(), snippet)
        calls = snippet["inputs"]()
        start = time.process_time()
        engine.reset_tracer()
        traced = engine.symbolic_translate(snippet["f"])
        for arguments in calls:
            with suppress(Exception):  # Some snippets raise on purpose.
                traced(*arguments)
        seconds += time.process_time() - start
        snippets_with.update(name for name, count in engine.tracer_counts().items() if count)
    print(f"{len(paths)} snippets, {len(paths) / seconds:.0f} a CPU second")
    for name in ("graphs", "breaks", "cache_hits", "fallbacks"):
        print(f"{snippets_with[name] / len(paths):6.1%} with {name}")


if __name__ == "__main__":
    found = sorted(Path(sys.argv[1]).glob("*.py")) if len(sys.argv) == 2 else []
    if not found:
        sys.exit("usage: measure.py FOLDER, as written by `tensorsift generate --kind snippets`")
    warnings.simplefilter("ignore")
    main(found)
