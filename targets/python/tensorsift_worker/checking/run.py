"""Starts the program, and serves its requests until it has a verdict."""

from __future__ import annotations

import json
import random
import socket
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..framework import Framework
from ..requests import Message, Worker
from ..server import serve
from .adapter import Adapter
from .message import failure_text, name_of
from .subject import Subject

# The program takes no longer answer, and could not go on after one.
_MOST_ATTACHED_BYTES = 90 << 20
_SEEDS = 1_000_000


class _CallingWorker(Worker):
    """Its process is the test's, and is not tuned or forked."""

    def __init__(self, subject: Subject) -> None:
        super().__init__()
        self._adapter = Adapter(subject)
        self._name = name_of(subject.function, "function")
        self._loaded = Framework(self._adapter, "torch", subject.device.type, {})

    def answer(self, line: bytes) -> Message:
        reply = super().answer(line)
        is_too_large = len(reply.get("attached", b"")) > _MOST_ATTACHED_BYTES
        return {"error": "its results are too large to compare"} if is_too_large else reply

    def _load(self, request: Message) -> None:
        pass

    def _freeze_after_first_run(self, stage: Any) -> None:
        pass

    def _examples(self, request: Message) -> Message:
        return self._adapter.examples(self._framework, self._name)


def failure_of(subject: Subject, program: Path, seed: int | None, runs: int | None) -> str:
    """Empty if the check passes."""
    seed = random.SystemRandom().randrange(_SEEDS) if seed is None else seed
    for name, number in (("seed", seed), ("runs", runs or 0)):
        if not isinstance(number, int) or number < 0:
            raise ValueError(f"{name} must be a whole number from 0 up, not {number!r}")
    worker = _CallingWorker(subject)
    ours, theirs = socket.socketpair()
    command = [str(program), "check", f"--channel={theirs.fileno()}", f"--seed={seed}"]
    command += [] if runs is None else [f"--runs={runs}"]
    with ours, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        with theirs:
            process = subprocess.Popen(
                command, stdout=output, stderr=errors, pass_fds=[theirs.fileno()]
            )
        try:
            with _leaving_no_trace(subject):
                serve(ours, worker.answer)
        finally:
            # It ends by itself, and removes its files, once nobody answers.
            ours.close()
            process.wait()
        output.seek(0)
        errors.seek(0)
        if process.returncode not in (0, 1):
            said = errors.read().decode(errors="replace").strip()
            raise RuntimeError(said or f"tensorsift ended with status {process.returncode}")
        return failure_text(subject, json.load(output), seed)


@contextmanager
def _leaving_no_trace(subject: Subject) -> Iterator[None]:
    """Each run seeds the generators, and may overflow on purpose."""
    states = random.getstate(), np.random.get_state()
    devices = [subject.device] if subject.device.type == "cuda" else []
    try:
        with (
            torch.random.fork_rng(devices),
            torch.set_grad_enabled(subject.trains),
            np.errstate(all="ignore"),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
