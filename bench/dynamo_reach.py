"""How much of what dynamo models a campaign reaches. See bench/README.md."""

from __future__ import annotations

import ast
from collections import defaultdict
from pathlib import Path

from .watched_campaign import watch_campaign


def lines_in_functions(source: str) -> set[int]:
    """The others run at import."""
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    return {
        node.lineno
        for function in functions
        for statement in function.body
        for node in ast.walk(statement)
        if isinstance(node, ast.stmt)
    }


def main() -> None:
    modelled: set[str] = set()
    reached: set[str] = set()
    lines: dict[str, set[int]] = defaultdict(set)
    for saved in watch_campaign(__doc__, "torch:dynamo", "watched_dynamo.py", "5m"):
        modelled.update(saved["modelled"])
        reached.update(saved["reached"])
        for file, numbers in saved["lines"].items():
            lines[file].update(numbers)
    print("not reached:", ", ".join(sorted(modelled - reached)))
    for kind in ("builtin", "method", "instruction", ""):
        count, total = (sum(n.startswith(kind) for n in names) for names in (reached, modelled))
        print(f"{kind or 'all'}: {count} of {total}, {count / total:.1%}")
    covered = (seen & lines_in_functions(Path(file).read_text()) for file, seen in lines.items())
    print("lines of torch/_dynamo/variables:", sum(map(len, covered)))


if __name__ == "__main__":
    main()
