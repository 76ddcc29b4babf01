"""The judge for snippets outside the case language: one stage against eager, or `expected()`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..checks import Fact
from ..errors import RequestError, describe_error
from ..execution import Runner
from ..framework import Framework, Options, Stage
from ..records import Call
from ..snippet import Snippet, parse
from ..values import Snapshotter
from .differences import Difference, differences
from .spread import Spread
from .variations import SEED, Run, Variations


def compare(framework: Framework, stage: Stage, options: Options, source: str) -> dict[str, Any]:
    comparison = _Comparison(framework, stage, options, source)
    verdict, fact = comparison.verdict()
    return {"verdict": verdict, "fact": fact, "compiled": comparison.compiled}


class _Comparison:
    def __init__(self, framework: Framework, stage: Stage, options: Options, source: str) -> None:
        self._framework = framework
        self._stage = stage
        self._options = options
        self._source = source
        self._random = False
        self.compiled = 0
        self._eager = self._run(framework.eager)
        _check_runnable(self._eager)
        self._actual = self._eager if stage.parent is None else self._run(stage)
        self._expected = self._read_expected()
        self._variations = Variations(framework, source, options, self._eager)
        self._spread = Spread(self._variations, parse(source), self._expected is not None)

    def verdict(self) -> tuple[str, Fact | None]:
        suspect = None
        for fact, certain in self._findings():
            if certain:
                return "diverge", fact
            suspect = suspect or fact
        if any(map(_refused, self._actual)):
            return "unsupported", None
        if self._expected is None and all("raised" in call for call in self._eager):
            return "unsupported", None
        return ("suspect" if suspect else "agree"), suspect

    def _run(self, stage: Stage) -> Run:
        framework = self._framework
        framework.seed(SEED)
        with Snippet(self._source) as snippet:
            inputs = snippet.inputs()
            framework.seed(SEED)
            before = framework.random_state()
            run = Runner(framework, stage, self._options, open_instances=True).run(snippet, inputs)
        if stage.parent is None:
            self._random = framework.random_state() != before
        self.compiled = run["compiled"]
        return list(run["calls"])

    def _read_expected(self) -> Run | None:
        self._framework.seed(SEED)
        with Snippet(self._source) as snippet:
            entries = snippet.expected()
        if entries is None:
            return None
        if len(entries) != len(self._eager):
            raise RequestError(
                f"expected() must give one entry per call: {len(self._eager)}, not {len(entries)}"
            )
        return [self._expected_call(entry) for entry in entries]

    def _expected_call(self, entry: Any) -> Call:
        if isinstance(entry, type) and issubclass(entry, Exception):
            return {"raised": {"type": entry.__name__, "bases": [], "message": "", "where": ""}}
        if isinstance(entry, Exception):
            return {"raised": describe_error(entry)}
        return {"result": Snapshotter(self._framework, open_instances=True).take(entry)}

    def _findings(self) -> Iterator[tuple[Fact, bool]]:
        decided = self._expected is not None
        same_state = True
        for call, (right, actual) in enumerate(zip(self._expected or self._eager, self._actual)):
            if _refused(actual):
                return
            for difference in differences(right, actual, self._stage):
                fact, certain = {"call": call, **difference.fact}, difference.certain
                if decided and "requires_grad" in fact:
                    continue
                if difference.leaves is not None:
                    element = self._spread.judge(call, difference)
                    if element is None:
                        continue
                    fact.update(element[0])
                    certain &= element[1] and (decided or not self._random)
                elif certain and not decided:
                    certain = self._is_firm(call, difference)
                yield fact, certain and same_state
            if "raised" in right and not decided:
                # A compiler may refuse before the writes that eager made on its way to the error.
                same_state &= _state_after(right) == _state_after(actual)

    def _is_firm(self, call: int, difference: Difference) -> bool:
        """Whether eager's structure stays as it is when chance and rounding vary."""
        kind = difference.fact["kind"]
        if kind in ("raises", "dtype", "alias") or "requires_grad" in difference.fact:
            return True
        variations = self._variations
        runs = [*variations.arbitrary, *variations.rounded]
        if kind == "shape":
            if self._random or variations.watched.undefined:
                return False
            runs += [variations.wide] if variations.wide else []
        eager = self._framework.eager
        return not any(
            other.path == difference.path and other.fact["kind"] == kind
            for run in runs
            for other in differences(self._eager[call], run[call], eager)
        )


def _check_runnable(eager: Run) -> None:
    """A typo in the snippet is no refusal by the framework."""
    for call in eager:
        raised = call.get("raised")
        if not raised or raised["where"]:
            continue
        miscalled = raised["type"] == "TypeError" and raised["message"].startswith("f() ")
        if miscalled or raised["type"] == "NameError":
            raise RequestError(f"the snippet is broken: {raised['type']}: {raised['message']}")


def _refused(call: Call) -> bool:
    return "refused" in call.get("raised", ())


def _state_after(record: Any) -> Any:
    if isinstance(record, dict):
        ignored = ("storage", "raised", "result", "gradients")
        return {key: _state_after(item) for key, item in record.items() if key not in ignored}
    return [_state_after(item) for item in record] if isinstance(record, list) else record
