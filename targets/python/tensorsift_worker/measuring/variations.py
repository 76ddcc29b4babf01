"""Runs a snippet as it is, or in one of the ways that show how far its results may move."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from ..errors import RequestError
from ..framework import SEED, Framework, Options, Stage
from ..snippet import Snippet, parse
from . import instrument, operations
from .arrays import Arrays
from .models import models_in
from .probe import Probe
from .rounding import Rounding
from .runner import ModelRunner
from .unspecified import Unspecified
from .widening import Widener

# What the oracle wraps around an expression whose value it wants.
_NOTE = "__note__"
_SEEDS_PER_RUN = 1000


def measure(
    framework: Framework, stage: Stage, options: Options, source: str, variation: dict[str, Any]
) -> dict[str, Any]:
    """targets/worker/README.md lists the variations, and the other fields of the reply."""
    kind, seed = variation["kind"], variation.get("seed", 0)
    tree = parse(source)
    runner = ModelRunner(framework, stage, options, instrument.mentioned_names(tree))
    arrays = Arrays(framework, lambda: runner.is_recomputing)
    widener = Widener(framework, arrays)
    unspecified = Unspecified(arrays, seed, getattr(framework.adapter, "takes_the_first", ()))
    rounding = Rounding(arrays, seed, variation.get("sign", 1))
    probe = {
        "rounded": Probe(arrays, rounding),
        "watched": Probe(arrays, lambda operation, result: result),
        "arbitrary": Probe(arrays, unspecified),
        "wide": Probe(arrays, widener.result, widens=True),
    }.get(kind)
    if kind.startswith("wide") and instrument.depends_on_float_format(tree):
        raise RequestError("in float64 it would be another program")
    reply: dict[str, Any] = {}
    names = instrument.operation_names(tree)
    framework.seed(SEED)
    state = framework.random_state()
    provided = {instrument.PROBE: probe, _NOTE: runner.note, **framework.provided(stage.name)}
    with Snippet(source, provided, instrument.instrument(tree) if probe else None) as snippet:
        if kind == "expected":
            return {"attached": runner.record_expected(snippet.expected() or [])}
        inputs = snippet.inputs()
        reply.update(has_expected=snippet.has_expected(), seeded=framework.random_state() != state)
        if kind.startswith("wide"):
            inputs = _widened(snippet, inputs, runner, widener)
        # Other steps are right if they are right for inputs a few ULP away.
        if kind == "rounded" and variation.get("moves_inputs"):
            inputs = [tuple(map(rounding.moved_input, arguments)) for arguments in inputs]
        if probe:
            if kind == "arbitrary":
                probe.on_write, runner.on_results = unspecified.note_write, unspecified.note_results
            runner.context = lambda: _probing(framework, probe, reply)
        first_seed = seed * _SEEDS_PER_RUN if kind == "arbitrary" else 0
        run = runner.record_calls(snippet, inputs, first_seed)
    if probe:
        reply.update(_traits(names | probe.names), precision=probe.precision)
        reply.update(most_elements=probe.most_elements, are_apart=unspecified.are_apart)
        reply.update(undefined=unspecified.undefined, out_of_range=unspecified.out_of_range)
    reply.update(parameters=runner.parameters, raised=runner.errors)
    return {**reply, "attached": run}


def _widened(snippet: Snippet, inputs: list[Any], runner: ModelRunner, widener: Widener) -> Any:
    roots = runner.roots(snippet, ())
    try:
        widener(list(models_in(roots).values()))
        snippet.namespace.update({name: widener(value) for name, value in roots.items()})
        return widener(inputs)
    except (RuntimeError, TypeError, ValueError, AttributeError) as error:
        raise RequestError(f"it has no form in float64: {error}") from None


@contextmanager
def _probing(framework: Framework, probe: Probe, reply: dict[str, Any]) -> Iterator[None]:
    intercept = getattr(framework.adapter, "intercept", lambda handler: nullcontext())
    state = framework.random_state()
    try:
        with intercept(probe.intercepted):
            probe.active = True
            yield
    finally:
        probe.active = False
        reply["draws"] = reply.get("draws", False) or framework.random_state() != state


def _traits(names: set[str]) -> dict[str, bool]:
    def has(*patterns: Any) -> bool:
        return any(pattern.fullmatch(name) for pattern in patterns for name in names)

    return {
        "rounds": not all(map(operations.EXACT.fullmatch, names)),
        "mixes": any(map(operations.mixes_elements, names)),
        "either_zero": has(operations.EITHER_ZERO),
        "chooses": has(operations.BREAKS_TIES, operations.UNINITIALISED),
    }
