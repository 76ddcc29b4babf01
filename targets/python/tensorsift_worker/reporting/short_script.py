"""The few lines that a person would put in an issue. Only running them shows which are right."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from typing import Any

from ..framework import Framework, Options, Stage
from ..observing.runner import observes_python
from .checks import Check, Fact, bounds_test, element_of, indented
from .reproducer import (
    bare_snippet,
    environment_lines,
    path_to_neighbours,
    seeding,
    source_of,
    spelling_for,
)
from .straight_line import StraightLine, straight_line

# What stands for the function under test, which a control replaces with `f`.
_TESTED = "\0"
_LONGEST_SCRIPT = 10_000
_PATH_LINE = re.compile(r"^sys\.path\..*  # For (.*)\.$", re.MULTILINE)
_SAME_OBJECT = re.compile(r"<as in (\w+)(?:\[(\d+)\])?>")
_NARROW_FLOAT = re.compile(r"dtype=\w+\.(b?float16|float32)\b")

_MARKED = re.compile(r"^\w+ = .*(requires_grad|stop_gradient)")

Lines = list[str]


def short_scripts(
    framework: Framework, stage: Stage, options: Options, source: str, fact: Fact
) -> list[dict[str, str]]:
    """The best first. Each `text` should fail in its last line, and any `control` should pass."""
    futures, snippet = bare_snippet(source)
    program = straight_line(snippet)
    # These need a watchdog.
    if program is None or futures or fact["kind"] == "hang" or "megabytes" in fact:
        return []
    spelling = spelling_for(framework, stage, options, fact)
    writer = _Writer(program, stage, spelling, snippet, fact)
    scripts = []
    for body, control in writer.bodies():
        texts = {"text": _with_function(body, spelling["compiled"])}
        if control or stage.parent:
            texts["control"] = _with_function(control or body, "f")
        script = {k: _whole(framework, program, spelling, fact, v) for k, v in texts.items()}
        # No report has a folder of this machine.
        script["shown"] = _PATH_LINE.sub(r"# Python must find \1.", script["text"])
        scripts += [script] * (len(script["text"]) <= _LONGEST_SCRIPT)
    return scripts


def _with_function(body: Lines, function: str) -> str:
    text = "\n".join(body)
    if function != "f" and (text.count(_TESTED) > 1 or function.startswith("lambda")):
        return f"compiled = {function}\n" + text.replace(_TESTED, "compiled")
    return text.replace(_TESTED, function)


def _whole(
    framework: Framework, program: StraightLine, spelling: dict[str, Any], fact: Fact, body: str
) -> str:
    setting = environment_lines(spelling["environment"])
    definitions = [*map(source_of, spelling["helpers"]), *program.definitions]
    code = "\n\n".join([*definitions, "\n".join(spelling["setup"]), body])
    seeds = [
        line
        for line in (seeding(spelling) if fact.get("seeded") else ())
        if "(" in line and ("random." not in line or line.partition("seed")[0] in code)
    ]
    imports = [*program.imports, *spelling["imports"]]
    setting += [*path_to_neighbours(framework, "\n".join([*imports, code])), *spelling["opening"]]
    used = "\n".join([*setting, *seeds, code])
    plain = [f"import {name}" for name in ("os", "sys", "random", "unittest") if _uses(name, used)]
    imports += ["import numpy as np"] * _uses("np", used)
    parts = [
        [f"# {note}" for note in spelling["notes"]],
        [*plain, *setting] if setting else [],
        [*dict.fromkeys(line for line in (*plain, *imports) if not (setting and line in plain))],
        seeds,
        [code],
    ]
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join("\n".join(part) for part in parts)).strip() + "\n"


def _uses(module: str, code: str) -> bool:
    return bool(re.search(rf"(?<![\w.]){module}\.", code))


def _is_literal(text: str) -> bool:
    try:
        return repr(ast.literal_eval(text)) == text
    except (ValueError, SyntaxError, TypeError):
        return False


class _Writer:
    def __init__(
        self,
        program: StraightLine,
        stage: Stage,
        spelling: dict[str, Any],
        snippet: str,
        fact: Fact,
    ) -> None:
        self._program = program
        self._stage = stage
        self._spelling = spelling
        self._fact = fact
        self._check = Check(fact, stage, spelling, snippet)
        self._observes = observes_python(snippet)
        self._path: list[Any] = fact.get("path") or ["result"]
        # Nothing says in which call a process died.
        count = None if fact["kind"] == "crash" else int(fact.get("call") or 0) + 1
        self._calls = program.calls[:count]
        self._arguments = ", ".join(self._calls[-1].arguments)
        # Without a control, a missing seed would pass for the bug.
        self._seeds = "seed" in spelling and bool(
            re.search("rand|uniform|normal|dropout|bernoulli|exponential", snippet)
        )

    def bodies(self) -> Iterator[tuple[Lines, Lines | None]]:
        """Each with its control, unless that is the same lines on `f`."""
        kind, lead_in = self._fact["kind"], self._lead_in(_TESTED)
        if kind == "missing-error" or self._fact.get("error_type"):
            # A compiler may wrap the error that eager raises.
            name = self._fact.get("error_type") or ""
            error = name if isinstance(getattr(builtins, name, None), type) else "Exception"
            given = ", ".join([error, _TESTED, *self._calls[-1].arguments])
            yield [*lead_in, f"unittest.TestCase().assertRaises({given})"], None
        elif kind in ("raises", "crash"):
            call = f"{_TESTED}({self._arguments})"
            # A lazy framework fails only once the result is read.
            yield from (([*lead_in, line], None) for line in (call, f"print({call})"))
            marked = [line for line in self._calls[-1].before if _MARKED.search(line)]
            if marked and "gradient" in self._spelling:
                backward = self._gradient(marked[0].partition(" = ")[0], weighted=False)
                yield [*lead_in, f"result = {call}", backward], None
        elif self._observes and "tensors" not in self._path:
            yield from ((body, None) for body in self._of_python())
        else:
            yield from self._of_tensors()

    def _lead_in(self, function: str) -> Lines:
        """All before the last call."""
        lines: Lines = []
        for number, call in enumerate(self._calls, 1):
            lines += [line for line in call.before if function != _TESTED or "global " not in line]
            lines += [self._spelling["seed"].format(number)] if self._seeds else []
            lines.append(f"{function}({', '.join(call.arguments)})")
        return lines[:-1]

    def _place(self, path: list[Any]) -> str:
        """An expression, after the call has given `result`."""
        root, *steps = path[:2] if self._observes else path
        if root == "result" and self._program.was_single:
            steps = steps[1:]
        text = self._check.expression([root, *steps])
        if root in ("arguments", "gradients") and isinstance(steps[0], int):
            return self._calls[-1].arguments[steps[0]] + text.partition("]")[2]
        return (
            str(steps[0])
            if root == "gradients"
            else re.sub(r'^globals\(\)\["(\w+)"\]', r"\1", text)
        )

    def _ending(self, function: str, subject: str, verb: str) -> Lines:
        """The last call, and `verb` with the subject."""
        call = f"{function}({self._arguments})"
        if len(uses := re.findall(r"\bresult\b", subject)) == 1 and self._path[0] == "result":
            return [verb + re.sub(r"\bresult\b", lambda _: call, subject)]
        return [f"result = {call}" if uses else call, verb + subject]

    def _comparisons(self, subject: str, assertion: str) -> Iterator[Lines]:
        if self._path[0] == "result" and len(self._calls) == 1 and not self._seeds:
            expected = self._ending("f", subject, "expected = ")
            actual = self._ending(_TESTED, subject, "actual = ")
            yield [*self._lead_in(_TESTED), *expected, *actual, assertion]
        # With inputs of its own for each side.
        run = [*self._lead_in("function"), *self._ending("function", subject, "return ")]
        sides = ["expected = run(f)", f"actual = run({_TESTED})"]
        yield ["def run(function):", *indented(run), "", *sides, assertion]

    def _asserting(self, subject: str, test: str) -> Lines:
        ending = self._ending(_TESTED, subject, "actual = ")
        return [*self._lead_in(_TESTED), *ending, f"assert {test}, actual"]

    def _of_python(self) -> Iterator[Lines]:
        subject = self._place(self._path)
        expected, actual = self._fact["expected"], self._fact["actual"]
        if not re.fullmatch(r"[\w\[\]]+", subject):
            return
        is_literal = self._path[-1] == "text" and _is_literal(expected)
        if twin := _SAME_OBJECT.fullmatch(expected) or _SAME_OBJECT.fullmatch(actual):
            other = self._place([twin[1], int(twin[2])]) if twin[2] else twin[1]
            views = ["{} is " + other]
        elif self._path[-1] == "type":
            is_in_the_message = expected.startswith("error ") and actual.startswith("error ")
            views = ["repr({})", *["type({})"] * (not is_in_the_message)]
        elif expected.startswith("iterator("):
            views = ["repr(list({}))"]
        else:
            views = ["repr({})", *["repr(vars({}))"] * (not is_literal)]
        for view in views:
            assertion = "assert actual == expected, (actual, expected)"
            yield from self._comparisons(view.format(subject), assertion)
        # For a program that changes its globals, and so cannot run twice.
        if is_literal:
            yield self._asserting(subject, f"repr(actual) == {expected!r}")

    def _subjects(self) -> Iterator[str]:
        place = self._place(self._path)
        if self._path[0] != "gradients":
            yield place
        elif "gradient" in self._spelling:
            if self._compares():
                yield self._gradient(place, weighted=False)
            # The fact's numbers hold only for this one.
            yield self._gradient(place, weighted=True)

    def _gradient(self, tensor: str, weighted: bool) -> str:
        output = "y" if self._program.returns_tuple else "result"
        term = f"({output} * {self._spelling['weights'].format(output)})" if weighted else output
        loss = f"sum({term}.sum() for y in result)" if output == "y" else f"{term}.sum()"
        return str(self._spelling["gradient"].format(loss, tensor))

    def _compares(self) -> bool:
        """Whether the framework's own assertion would see this very difference."""
        is_about_tensors = "index" in self._fact or self._fact["kind"] in ("dtype", "shape")
        is_large = not self._fact.get("is_within_tolerance")
        return is_about_tensors and is_large and "assert_close" in self._spelling

    def _of_tensors(self) -> Iterator[tuple[Lines, Lines | None]]:
        subjects = list(self._subjects())
        if not subjects:
            return
        subject, fact = subjects[-1], self._fact
        if self._compares():
            assertion = self._spelling["assert_close"].format("actual", "expected")
            if self._stage.parent:
                for one in subjects:
                    yield from ((body, None) for body in self._comparisons(one, assertion))
            elif "low" in fact and self._path[0] == "result" and len(self._calls) == 1:
                yield from self._beside_float64(subject, assertion)
        if "low" in fact:
            test = bounds_test(fact)[0]
            yield self._asserting(f"{subject}{element_of(fact)}.item()", test), None
            return
        other = self._place(fact["other"]) if "other" in fact else ""
        lines = [*self._lead_in(_TESTED), f"result = {_TESTED}({self._arguments})"]
        if other:
            shares = self._spelling["shares_memory"].format(subject, other)
            verdict = "shared" if fact["shared"] else "not shared"
            yield [*lines, f"shared = {shares}", f"assert {verdict}"], None
        observe, test, words = self._check.observation(subject, other)
        yield [*lines, *observe, f"assert {test}, {'expected ' + words!r}"], None

    def _beside_float64(self, subject: str, assertion: str) -> Iterator[tuple[Lines, Lines]]:
        (call,) = self._calls
        narrow = {line.partition(" = ")[0] for line in call.before if _NARROW_FLOAT.search(line)}
        if not narrow or self._seeds:
            return
        wide = [self._spelling["float64"].format(x) if x in narrow else x for x in call.arguments]
        lines = [
            *call.before,
            f"expected = {subject.replace('result', 'f(' + ', '.join(wide) + ')', 1)}",
            *self._ending("f", subject, "actual = "),
            f"expected = {self._spelling['cast_like'].format('expected', 'actual')}",
        ]
        element = f"actual = expected{element_of(self._fact)}.item()"
        yield [*lines, assertion], [*lines, element, f"assert {bounds_test(self._fact)[0]}"]
