"""Turns a snippet and a violated fact into a file that proves it without tensorsift."""

from __future__ import annotations

import ast
import inspect
import os
import re
import textwrap
from importlib.machinery import PathFinder
from typing import Any

from ..framework import SEED, Framework, Options, Stage
from ..observing.runner import observes_python
from ..snippet import is_main_guard, parse
from ..values import REAL_FLOATS
from .checks import Check, Fact
from .observing_check import ObservingCheck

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
    "needless_options": [],
}
# For an adapter that computes gradients, but does not spell how.
_BACKWARD_BY_ADAPTER = """
    def backward(function, arguments, result):
        import runpy

        adapter = runpy.run_path({path!r})["Adapter"]({device!r}, {options!r})
        is_marked = getattr(adapter, "requires_grad", None)
        name_of = getattr(adapter, "dtype_name", lambda dtype: str(dtype).split(".")[-1])

        def outputs(result):
            tensors = [leaf for leaf in flatten(result) if adapter.is_tensor(leaf)]
            floats = [y for y in tensors if name_of(y.dtype) in {floats!r}]
            return [y for y in floats if is_marked is None or is_marked(y)]

        def recompute(*values):
            given = dict(zip(places, values))
            return outputs(function(*(given.get(i, x) for i, x in enumerate(arguments))))

        places = globals().get("DIFFERENTIATE") or [
            i for i, x in enumerate(arguments) if adapter.is_tensor(x) and is_marked(x)
        ]
        ys = outputs(result)
        cotangents = [adapter.from_numpy(weights(y.shape), name_of(y.dtype)) for y in ys]
        found = adapter.gradients(ys, cotangents, [arguments[i] for i in places], recompute)
        return [dict(zip(places, found)).get(i) for i in range(len(arguments))]
"""


def spelling_for(
    framework: Framework, stage: Stage, options: Options, fact: Fact
) -> dict[str, Any]:
    spelling = dict(_DEFAULT_SPELLING)
    if hasattr(framework.adapter, "spelling"):
        spelling.update(framework.adapter.spelling(stage.name, options, fact))
    spelling["environment"] = {**framework.variables, **spelling["environment"]}
    return spelling


def write_reproducer(
    framework: Framework,
    stage: Stage,
    options: Options,
    source: str,
    fact: Fact,
    notes: list[str],
    loops: bool = False,
) -> str:
    spelling = spelling_for(framework, stage, options, fact)
    if framework.gradients is not None and "backward" not in spelling:
        spelling["backward"] = _BACKWARD_BY_ADAPTER.format(
            path=framework.origin,
            device=framework.device,
            options=options,
            floats=sorted(REAL_FLOATS),
        )
    if fact.get("seeded"):
        spelling["opening"] = [*spelling["opening"], *seeding(spelling)]
    futures, snippet = bare_snippet(source)
    check = Check(fact, stage, spelling, snippet)
    if observes_python(snippet):
        check = ObservingCheck(fact, stage, spelling, snippet, framework)
    body = check.lines()

    header = [f"target: {framework.target_name(stage)}"]
    if needed := {k: v for k, v in options.items() if k not in spelling["needless_options"]}:
        pairs = (key if value == "true" else f"{key}={value}" for key, value in needed.items())
        header.append(f"options: {' '.join(pairs)}")
    header += [line for note in (*notes, *spelling["notes"]) for line in note.splitlines()]
    header.append(_EXIT_STATUS)

    present = set(snippet.splitlines())
    imports = [line for line in (*check.imports(), *spelling["imports"]) if line not in present]
    # Inside `check`, its helpers hide none of the snippet's globals from `f`.
    body = [*(source_of(helper) + "\n" for helper in check.helpers), *body]
    ending = [
        "\n".join(imports),
        *map(source_of, spelling["helpers"]),
        "def check():\n" + _indented("\n".join(body)),
        _repeated_check(fact) if loops else "sys.exit(check())",
    ]
    opening = "".join(f"# {line}\n" for line in header) + futures
    rest = f"{snippet}\n\n\n" + _when_run("\n\n".join(filter(None, ending))) + "\n"
    prologue = _prologue(spelling, path_to_neighbours(framework, rest))
    return f"{opening}{_when_run(prologue)}\n\n{rest}"


def seeding(spelling: dict[str, Any]) -> list[str]:
    """The snippet draws its inputs or weights, and must get those that showed the bug."""
    own = [spelling["seed"].format(SEED)] if "seed" in spelling else []
    imports = ["import random", "import numpy as np", *spelling["imports"]]
    return [*imports, f"random.seed({SEED})", f"np.random.seed({SEED})", *own]


def _repeated_check(fact: Fact) -> str:
    rounds = f'int(os.environ.get("TENSORSIFT_ROUNDS", {3 if fact["kind"] == "hang" else 100}))'
    # These start a child. The rounds of a hang would add up there, and each child is slow to start.
    if fact["kind"] in ("crash", "hang"):
        rounds = f"{rounds} if {'not ' * (fact['kind'] == 'hang')}sys.argv[1:] else 1"
    return (
        "# The bug does not show every time.\nimport os\n\n"
        f"for _ in range({rounds}):\n    if status := check():\n        sys.exit(status)"
    )


def path_to_neighbours(framework: Framework, text: str) -> list[str]:
    """What lets `text` import the modules that are the user's own."""
    if not framework.folders:
        return []
    imported = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            imported.add(node.module.partition(".")[0])
    lines = []
    for folder in framework.folders:
        needed = sorted(name for name in imported if PathFinder.find_spec(name, [folder]))
        way = "insert(0, " if folder in getattr(framework.adapter, "folders", ()) else "append("
        if needed or (folder == os.path.dirname(framework.origin) and "runpy.run_path(" in text):
            lines.append(f"sys.path.{way}{folder!r})  # For {', '.join(needed) or 'the adapter'}.")
    return lines


def environment_lines(environment: dict[str, str]) -> list[str]:
    return [f'os.environ["{name}"] = "{value}"' for name, value in environment.items()]


def _prologue(spelling: dict[str, Any], paths: list[str]) -> str:
    """Comes before the snippet, whose imports may fail or read the environment."""
    environment = spelling["environment"]
    lines = ["import os"] if environment else []
    lines += ["import sys", ""]
    lines += environment_lines(environment)
    lines.append("sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))")
    return "\n".join([*lines, *paths, *spelling["opening"]])


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def _when_run(text: str) -> str:
    return 'if __name__ == "__main__":\n' + _indented(text)


def bare_snippet(source: str) -> tuple[str, str]:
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


def source_of(helper: Any) -> str:
    """A helper's text. A function is printed without the annotations that need imports."""
    if isinstance(helper, str):
        return textwrap.dedent(helper).strip()
    tree = ast.parse(textwrap.dedent(inspect.getsource(helper)))
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
            node.body = [*map(_without_annotation, node.body)]
        elif isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(tree)


def _without_annotation(statement: ast.stmt) -> ast.stmt:
    if isinstance(statement, ast.AnnAssign) and statement.value:
        return ast.Assign([statement.target], statement.value, lineno=statement.lineno)
    return statement
