"""Re-runs a snippet eagerly in the ways that show how far its results may legitimately move."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import RequestError
from ..execution import Runner
from ..framework import Framework, Options
from ..records import Call
from ..snippet import Snippet, parse
from ..values import FLOAT_FORMATS, Array
from .differences import differences
from .instrument import PROBE, WIDER, depends_on_float_format, instrument
from .probe import Probe

Run = list[Call]
# Gives new elements for an input, from its elements, its precision and a random generator.
Move = Callable[[Array, int, Any], Array]

SEED = 0
# A smooth response shrinks with the step that caused it; a jump does not.
STEP_RATIO = 16
_DIRECTIONS = 4
_NEAR_ZERO = 1e-30


class Variations:
    """Each group of runs is made when first needed."""

    def __init__(self, framework: Framework, source: str, options: Options, eager: Run) -> None:
        self.eager = eager
        self._framework = framework
        self._source = source
        self._runner = Runner(framework, framework.eager, options, open_instances=True)

    @cached_property
    def watched(self) -> Probe:
        """What a plain run met with: undefined results, overflow on the way."""
        probe = Probe(self._framework)
        self._run(probe)
        return probe

    @cached_property
    def arbitrary(self) -> list[Run]:
        """With other random numbers, tie orders and contents of uninitialised memory."""
        probes = {seed: Probe(self._framework, seed, arbitrary=True) for seed in (1, 2, 3, 5)}
        runs = [self._run(probe, seed=seed) for seed, probe in probes.items()]
        self.watched.undefined |= any(probe.undefined for probe in probes.values())
        return [run for run in runs if run]

    @cached_property
    def rounded(self) -> list[Run]:
        """With each inexact intermediate result rounded otherwise."""
        probes = [
            Probe(self._framework, seed, rounding=direction)
            for seed, direction in enumerate((1, -1, 0, 0, 0))
        ]
        return [run for run in map(self._run, probes) if run]

    @cached_property
    def wide(self) -> Run | None:
        """In float64, unless that is a different program."""
        if depends_on_float_format(parse(self._source)):
            return None
        # Rebuilt inputs lose their layout and overlap. A control shows whether that matters.
        control = self._run(Probe(self._framework), _unmoved)
        if control is None or any(
            difference.fact["kind"] != "alias"
            for pair in zip(self.eager, control)
            for difference in differences(*pair, self._framework.eager)
        ):
            return None
        return self._run_wide(_unmoved)

    @cached_property
    def moved(self) -> list[tuple[Run, Run]]:
        """Pairs of float64 runs with inputs moved the same way: by an ULP, and by much less."""
        pairs = []
        for seed in range(_DIRECTIONS if self.wide else 0):
            far, near = (self._run_wide(_by_ulps(size), seed) for size in (1, 1 / STEP_RATIO))
            if far and near:
                pairs.append((far, near))
        return pairs

    @cached_property
    def beside_kinks(self) -> list[Run]:
        """With inputs moved off ties and zeros, to where gradients are one-sided."""
        moves = [_aside(direction) for direction in (1, -1, 0, 0, 0, 0) if self.wide]
        runs = (self._run_wide(move, seed) for seed, move in enumerate(moves))
        return [run for run in runs if run]

    def _run_wide(self, move: Move, seed: int = 0) -> Run | None:
        run = self._run(Probe(self._framework, seed, wide=True), move)
        if run and all(("raised" in a) == ("raised" in b) for a, b in zip(run, self.eager)):
            return run
        return None

    def _run(self, probe: Probe, move: Move | None = None, seed: int = SEED) -> Run | None:
        self._framework.seed(SEED)
        try:
            with Snippet(self._source, {PROBE: probe}, instrument(parse(self._source))) as snippet:
                inputs = snippet.inputs()
                if move is not None:
                    rebuild = _Rebuilder(self._framework, probe, move)
                    inputs = [rebuild(arguments) for arguments in inputs]
                    data = snippet.data().items()
                    snippet.namespace.update({name: rebuild(value) for name, value in data})
                self._framework.seed(seed)
                probe.active = True
                calls: Run = self._runner.run(snippet, inputs)["calls"]
        except (RequestError, RuntimeError, TypeError, ValueError):
            return None
        return calls if len(calls) == len(self.eager) else None


def _unmoved(elements: Array, precision: int, random: Any) -> Array:
    return elements


def _by_ulps(size: float) -> Move:
    def move(elements: Array, precision: int, random: Any) -> Array:
        step = random.choice((-1, 1), elements.shape) * random.uniform(0.5, 1, elements.shape)
        return np.asarray(elements * (1 + step * size * 2.0 ** (1 - step_precision(precision))))

    return move


def step_precision(precision: int) -> int:
    """float64 has no room for a fraction of an ULP, so it moves further and is scaled back."""
    return min(precision, 43)


def _aside(direction: int) -> Move:
    def move(elements: Array, precision: int, random: Any) -> Array:
        sign = direction or random.uniform(-1, 1, elements.shape)
        moved = elements + sign * (np.abs(elements) * 2.0**-40 + _NEAR_ZERO)
        return np.where(np.isfinite(elements), moved, elements)

    return move


class _Rebuilder:
    """Replaces every float array in a value. What was one object stays one object."""

    def __init__(self, framework: Framework, probe: Probe, move: Move) -> None:
        self._framework = framework
        self._probe = probe
        self._move = move
        self._replaced: dict[int, tuple[Any, Any]] = {}

    def __call__(self, value: Any) -> Any:
        if id(value) not in self._replaced:
            self._replaced[id(value)] = (value, value)
            self._replaced[id(value)] = (value, self._rebuild(value))
        return self._replaced[id(value)][1]

    def _rebuild(self, value: Any) -> Any:
        dtype = self._probe.dtype_of(value)
        if dtype is not None:
            return self._rebuild_array(value, dtype) if dtype in FLOAT_FORMATS else value
        if type(value) is tuple:
            return tuple(map(self, value))
        if isinstance(value, list):
            value[:] = map(self, value)
        elif isinstance(value, dict):
            value.update({key: self(item) for key, item in value.items()})
        elif type(value).__module__.startswith(("snippet_", "types")) and not callable(value):
            self(getattr(value, "__dict__", None))
        return value

    def _rebuild_array(self, value: Any, dtype: str) -> Any:
        probe, framework = self._probe, self._framework
        wider = WIDER.get(dtype, dtype)
        elements = self._move(
            probe.elements(value).astype(wider), FLOAT_FORMATS[dtype][0], probe.random
        )
        rebuilt = probe.like(value, elements, wider if probe.wide else dtype)
        asks = framework.requires_grad
        if asks is not None and framework.is_tensor(value) and asks(value):
            return framework.adapter.require_grad(rebuilt)
        return rebuilt
