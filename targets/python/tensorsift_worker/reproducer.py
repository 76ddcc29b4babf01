"""Turns a snippet and a violated fact into a file that proves it without tensorsift."""

from __future__ import annotations

import ast
import inspect
import re
import textwrap
from typing import Any

from .checks import Check, Fact
from .framework import Framework, Options, Stage
from .snippet import is_main_guard, parse

_DIRECTIVE = re.compile(r"#\s*(target|options)\s*:")
_EXIT_STATUS = "Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run."
_DEFAULT_SPELLING: dict[str, Any] = {
    "imports": [],
    "environment": {},
    "opening": [],
    "notes": [],
    "setup": [],
    "helpers": [],
    "compiled": "f",
    "is_tensor": "hasattr({0}, 'shape') and not isinstance({0}, np.generic)",
    "to_numpy": "np.asarray({0})",
    "view_as_numpy": "np.asarray({0})",
    "shares_memory": "np.shares_memory({0}, {1})",
    "requires_grad": "{0}.requires_grad",
}


def write_reproducer(
    framework: Framework, stage: Stage, options: Options, source: str, fact: Fact, notes: list[str]
) -> str:
    spelling = dict(_DEFAULT_SPELLING)
    if hasattr(framework.adapter, "spelling"):
        spelling.update(framework.adapter.spelling(stage.name, options, fact))
    futures, snippet = _bare_snippet(source)
    check = Check(fact, stage, spelling, snippet)
    body = check.lines()

    header = [f"target: {framework.target_name(stage)}"]
    if options:
        pairs = (key if value == "true" else f"{key}={value}" for key, value in options.items())
        header.append(f"options: {' '.join(pairs)}")
    header += [line for note in (*notes, *spelling["notes"]) for line in note.splitlines()]
    header.append(_EXIT_STATUS)

    present = set(snippet.splitlines())
    imports = [line for line in (*check.imports(), *spelling["imports"]) if line not in present]
    helpers = [_source_of(helper) for helper in (*spelling["helpers"], *check.helpers)]
    ending = [
        "\n".join(imports),
        *helpers,
        "def check():\n" + _indented("\n".join(body)),
        "sys.exit(check())",
    ]
    opening = "".join(f"# {line}\n" for line in header) + futures
    return (
        f"{opening}{_when_run(_prologue(spelling))}\n\n{snippet}\n\n\n"
        + _when_run("\n\n".join(filter(None, ending)))
        + "\n"
    )


def _prologue(spelling: dict[str, Any]) -> str:
    """Comes before the snippet, whose imports may fail or read the environment."""
    environment = spelling["environment"]
    lines = ["import os"] if environment else []
    lines += ["import sys", ""]
    lines += [f'os.environ["{name}"] = "{value}"' for name, value in environment.items()]
    lines.append("sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))")
    return "\n".join([*lines, *spelling["opening"]])


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def _when_run(text: str) -> str:
    return 'if __name__ == "__main__":\n' + _indented(text)


def _bare_snippet(source: str) -> tuple[str, str]:
    """The `__future__` imports, and the rest without any earlier header and check."""
    lines = dict(enumerate(re.split(r"\r\n|\r|\n", source), 1))
    statements = parse(source).body
    futures = ""
    for statement in statements:
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        if is_future:
            futures += ast.unparse(statement) + "\n"
        if is_future or is_main_guard(statement):
            for number in range(statement.lineno, (statement.end_lineno or 0) + 1):
                lines.pop(number, None)
    was_reproducer = _EXIT_STATUS in source
    for number in range(1, statements[0].lineno if statements else 1):
        line = lines[number]
        # The file is written as UTF-8, whatever it was read as.
        stale = _DIRECTIVE.match(line) or re.match(r"#!|#.*coding[:=]", line)
        if stale or (was_reproducer and line.startswith("#")):
            del lines[number]
    return futures, "\n".join(lines.values()).strip()


def _source_of(helper: Any) -> str:
    """A helper's text. A function is printed without the annotations that need imports."""
    if isinstance(helper, str):
        return textwrap.dedent(helper).strip()
    tree = ast.parse(textwrap.dedent(inspect.getsource(helper)))
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(tree)
