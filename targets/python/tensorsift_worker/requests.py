"""Answers each request of targets/worker/README.md."""

from __future__ import annotations

import gc
import json
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from .coverage import Coverage
from .errors import RequestError, printable, summary
from .execution import Runner
from .framework import Framework, Options, Stage, load_framework
from .observing.runner import measure_python, observes_python
from .packs import PackFailed
from .records import sized
from .reporting.reproducer import write_reproducer
from .selfcheck import check_stage

PROTOCOL = 1

Message = dict[str, Any]


class _Request(dict[str, Any]):
    def __missing__(self, key: str) -> Any:
        raise RequestError(f"the request lacks '{key}'")


class Worker:
    def __init__(self) -> None:
        self._loaded: Framework | None = None
        self._coverage: Coverage | None = None
        self._stages_run: set[str] = set()
        self._handlers: dict[str, Callable[[Message], Message]] = {
            "hello": self._hello,
            "selfcheck": self._selfcheck,
            "run": self._warmed(self._run),
            "read": self._read,
            "reproducer": self._reproducer,
            "short_scripts": self._short_scripts,
            "measure": self._warmed(self._measure),
            "measure_pack": self._warmed(self._measure_pack),
            "applied": self._applied,
            "catalogue": self._catalogue,
            "lift": self._lift,
            "lift_opaque": self._lift_opaque,
            "trace": self._trace,
            "examples": self._examples,
            "parts": self._parts,
        }

    def answer(self, line: bytes) -> Message:
        try:
            try:
                request = _Request(json.loads(line))
            except (ValueError, TypeError):
                raise RequestError("a request must be one JSON object on a line") from None
            if request["op"] not in self._handlers:
                raise RequestError(f"unknown request '{request['op']}'")
            # Those of the request before must not hold for this one.
            if self._loaded is not None:
                self._loaded.configure(self._loaded.options_with(request.get("options") or {}))
            return self._handlers[request["op"]](request)
        except PackFailed as failure:
            return failure.reply
        except RequestError as error:
            return {"error": printable(str(error))}
        except Exception as error:
            traceback.print_exc()
            return {"error": f"the worker failed: {summary(error)}"}

    @property
    def _framework(self) -> Framework:
        if self._loaded is None:
            raise RequestError("no framework is loaded: send hello first")
        return self._loaded

    def _target(self, request: Message) -> tuple[Framework, Stage, Options]:
        framework = self._framework
        options = framework.options_with(request.get("options") or {})
        return framework, framework.stage(request["stage"]), options

    def _warmed(self, handler: Callable[[Message], Message]) -> Callable[[Message], Message]:
        def handle(request: Message) -> Message:
            framework, stage, options = self._target(request)
            if framework.warms(stage.name, options):
                # Each line of coverage is reported only once.
                handler(_Request(request, coverage=False))
                framework.configure(options)
            return handler(request)

        return handle

    def _applied(self, request: Message) -> Message:
        return {"names": self._framework.adapter.take_applied()}

    def _hello(self, request: Message) -> Message:
        self._load(request)
        return {"protocol": PROTOCOL, **self._framework.describe()}

    def _load(self, request: Message) -> None:
        np.seterr(all="ignore")
        device, options = request.get("device") or "cpu", request.get("options") or {}
        folders = request.get("folders") or ()
        self._loaded = load_framework(request["framework"], device, options, folders)
        getattr(self._loaded.adapter, "prepare", lambda stage: None)(request.get("stage") or "")
        self._coverage = Coverage(self._loaded)
        # A framework's import leaves a million objects that each collection would visit again.
        gc.freeze()

    def _selfcheck(self, request: Message) -> Message:
        check_stage(self._framework, self._framework.stage(request["stage"]))
        return {}

    def _run(self, request: Message) -> Message:
        framework, stage, options = self._target(request)
        runner = Runner(framework, stage, options)
        sources, with_steps = request["sources"], bool(request.get("steps"))
        if with_steps and stage.compiles:
            raise RequestError(f"steps would change what stage '{stage.name}' compiles")
        coverage = self._coverage if request.get("coverage") else None
        with coverage.recording(stage.compiles) if coverage else nullcontext():
            if stage.packs and len(sources) > 1:
                runs = runner.record_packed(sources, bool(request.get("whole")))
            else:
                runs = [runner.record(source, with_steps) for source in sources]
        self._freeze_after_first_run(stage)
        attached = b"".join([sized(coverage.take() if coverage else b""), *runs])
        reply: Message = {"attached": attached}
        if runner.errors:
            # In plain text too, where the verifier looks for word of a full disk.
            reply["raised"] = runner.errors
        return reply

    def _freeze_after_first_run(self, stage: Stage) -> None:
        """A compiler is imported only then, and each collection would visit all its objects."""
        if stage.name not in self._stages_run:
            self._stages_run.add(stage.name)
            gc.collect()
            gc.freeze()

    # A campaign's workers need none of these modules, and one is started after each crash.

    def _measure(self, request: Message) -> Message:
        framework, stage, options = self._target(request)
        source = request["source"]
        coverage = self._coverage if request.get("coverage") else None
        with coverage.recording(stage.compiles) if coverage else nullcontext():
            if observes_python(source):
                reply = measure_python(framework, stage, options, source)
            elif request["variation"]["kind"] == "proposed":
                from .measuring.proposals import try_proposal

                reply = try_proposal(framework, options, source)
            else:
                from .measuring.variations import measure

                is_packed = request.get("generated") and stage.packs
                with framework.packing() if is_packed else nullcontext():
                    reply = measure(framework, stage, options, source, request["variation"])
        self._freeze_after_first_run(stage)
        return {
            **reply,
            "attached": sized(coverage.take() if coverage else b"") + reply["attached"],
        }

    def _measure_pack(self, request: Message) -> Message:
        from .measuring.proposals import PackRunner

        framework, stage, options = self._target(request)
        runner = PackRunner(framework, stage, options, set())
        runs = runner.record_pack(request["sources"], bool(request.get("whole")))
        self._freeze_after_first_run(stage)
        return {"attached": b"".join([sized(b""), *runs])}

    def _catalogue(self, request: Message) -> Message:
        from .catalogue import read_catalogue

        return read_catalogue(self._framework, request["own_python"])

    def _read(self, request: Message) -> Message:
        from .scripts.catching import read_file

        return read_file(self._framework, request["path"])

    def _lift_opaque(self, request: Message) -> Message:
        from .scripts.lift_opaque import lift_opaque

        return lift_opaque(self._framework, request["source"])

    def _trace(self, request: Message) -> Message:
        from .scripts.tracing import trace

        return trace(self._framework, request["source"], request["call"])

    def _examples(self, request: Message) -> Message:
        from .examples.snippets import examples_in

        return examples_in(self._framework, request["source"], request["name"])

    def _parts(self, request: Message) -> Message:
        from .examples.snippets import parts_in

        return parts_in(self._framework, request["source"])

    def _lift(self, request: Message) -> Message:
        from .scripts.lift import lift

        if observes_python(request["source"]):
            return {"why": "it asks for its Python values to be observed"}
        dtypes = request.get("dtypes") or {}
        return lift(self._framework, request["source"], request["spellings"], dtypes)

    def _short_scripts(self, request: Message) -> Message:
        from .reporting.short_script import short_scripts

        return {
            "scripts": short_scripts(*self._target(request), request["source"], request["fact"])
        }

    def _reproducer(self, request: Message) -> Message:
        notes = [request.get("title") or "", request.get("version_note") or ""]
        loops = bool(request.get("loops"))
        text = write_reproducer(
            *self._target(request), request["source"], request["fact"], notes, loops
        )
        return {"text": text}
