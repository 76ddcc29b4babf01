"""Runs programs that a campaign has generated from a catalogue: on trial, or many at once."""

from __future__ import annotations

import math
import resource
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

from .. import records
from ..errors import RequestError
from ..execution import Arguments, Loaded
from ..framework import SEED, Framework, Options
from ..snippet import Snippet, parse
from ..values import tensors_in
from .instrument import mentioned_names
from .models import models_in, tensors_of
from .runner import ModelRunner

_MOST_ELEMENTS = 400_000
# A loop over the parts of a long axis would take a compiler minutes.
_MOST_STEPS = 150
_SPARE_BYTES = 1 << 30


class _TrialRunner(ModelRunner):
    seconds = 0.0

    def _prepare(self, function: Any) -> Any:
        intercept = getattr(self._framework.adapter, "intercept", lambda handler: nullcontext())
        called: list[str] = []

        def counted(name: str, operation: Any, arguments: Any, keywords: Any) -> Any:
            called.append(name)
            return operation(*arguments, **keywords)

        def bounded(*arguments: Any) -> Any:
            start = time.process_time()
            called.clear()
            with intercept(counted):
                result = function(*arguments)
            self.seconds += time.process_time() - start
            tensors = list(tensors_in(result, self._framework))
            if any(map(self._hides_its_backward_pass, tensors)):
                raise NotImplementedError("the gradient of a complex result")
            # The verifier holds even an empty tensor to a limit on its other extents.
            sizes = [math.prod(filter(None, tensor.shape)) for tensor in tensors]
            if sum(sizes) > _MOST_ELEMENTS or len(sizes) + len(called) > _MOST_STEPS:
                raise MemoryError("its results are too large, or its steps too many")
            return result

        return bounded

    def _hides_its_backward_pass(self, tensor: Any) -> bool:
        """A compiler traces that pass, which eager would never get to refuse."""
        requires_grad = self._framework.requires_grad
        is_complex = "complex" in self._framework.dtype_name(tensor.dtype)
        return is_complex and requires_grad is not None and requires_grad(tensor)


@contextmanager
def _bounded_memory() -> Iterator[None]:
    """A huge allocation then raises, where it would have cost the worker."""
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    with open("/proc/self/statm") as sizes:
        wanted = int(sizes.read().split()[5]) * resource.getpagesize() + _SPARE_BYTES
    if limits[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (wanted, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, limits)


def try_proposal(framework: Framework, options: Options, source: str) -> dict[str, Any]:
    runner = _TrialRunner(framework, framework.eager, options, mentioned_names(parse(source)))
    framework.seed(SEED)
    with _bounded_memory() if framework.device == "cpu" else nullcontext(), Snippet(source) as code:
        parameters = tensors_of(models_in(runner.roots(code, ())))[0]
        if sum(math.prod(tensor.shape) for tensor in parameters.values()) > _MOST_ELEMENTS:
            raise RequestError("its models are too large")
        run = runner.record_calls(code, code.inputs(), 0)
    return {"attached": run, "seconds": runner.seconds}


class PackRunner(ModelRunner):
    """Gives each member the records that it would get alone."""

    def record_pack(self, sources: Sequence[str], is_whole: bool) -> list[bytes]:
        """Raises PackFailed if the one function that calls them all fails."""
        with ExitStack() as stack, self._framework.packing():
            members, inputs = [], []
            for source in sources:
                self._framework.seed(SEED)
                members.append(stack.enter_context(Snippet(source)))
                inputs.append(members[-1].inputs())
            names = [mentioned_names(parse(source)) for source in sources]
            call_all = partial(self._call_all, members, names)
            return self._record_rounds(members, inputs, is_whole, call_all)

    def _call_all(
        self,
        members: Sequence[Loaded],
        names: list[set[str]],
        function: Any,
        row: Sequence[Arguments],
    ) -> list[bytes]:
        layouts = getattr(self._framework.adapter, "layouts", lambda arguments: None)
        checks: list[Any] = [layouts(arguments) for arguments in row]
        wanted = [self._differentiated(*pair) for pair in zip(members, row)]
        flat = [argument for arguments in row for argument in arguments]
        results = function(*flat)
        self._framework.synchronize()
        observed, positions, start = [], [], 0
        for i, (member, arguments, result) in enumerate(zip(members, row, results)):
            self._names = names[i]
            outcome = records.returned(self._snapshots.encode(result))
            state = self._model_state(member, arguments, checks[i](result) if checks[i] else {})
            held = self._trained(member, arguments)
            positions += [start + position for position in wanted[i]]
            positions += range(len(flat), len(flat) + len(held))
            places = slice(start, start + len(arguments)), slice(len(flat), len(flat) + len(held))
            observed.append((outcome, state, list(held), places, bool(wanted[i] or held)))
            flat += held.values()
            start += len(arguments)
        # A compiled backward pass may run only once, so all members share it.
        found = self._gradients(function, tuple(flat), positions, results) if positions else []
        return [
            records.call(
                outcome,
                state,
                [*found[own], records.keyed_value("dict", keys, found[more])] if trains else [],
            )
            for outcome, state, keys, (own, more), trains in observed
        ]
