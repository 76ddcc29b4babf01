"""Fixtures for the worker's tests."""

import textwrap

import pytest
from tensorsift_worker.testing import NUMPY_ADAPTER, Client

# NumPy with a second stage. A snippet says what that stage makes of `f` by defining `compiled`.
TWO_STAGE_ADAPTER = """
    import runpy

    import numpy as np

    Base = runpy.run_path({numpy_adapter!r})["Adapter"]


    class Adapter(Base):
        stages = [
            {{"name": "eager"}},
            {{"name": "fast", "parent": "eager", "packs": True}},
            {{"name": "lazy", "parent": "eager"}},
            {{"name": "lossy", "parent": "eager"}},
            {{"name": "gone", "parent": "eager", "usable": False, "why": "it was removed"}},
        ]
        compiler_packages = ["email"]
        runs = 0

        def compile(self, function, stage, options):
            def run(*arguments):
                self.runs += stage != "lazy"
                if stage == "lossy":
                    return tuple(np.round(y) for y in function(*arguments))
                return function.__globals__.get("compiled", function)(*arguments)

            return run

        def graph_runs(self):
            return self.runs

        def refuses(self, raised):
            return raised["type"] == "NotImplementedError"

        def spelling(self, stage, options, fact):
            return {{"compiled": "f" if stage == "eager" else 'globals().get("compiled", f)'}}
"""


@pytest.fixture(scope="session")
def worker(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("worker")
    adapter = scratch / "two_stages.py"
    adapter.write_text(textwrap.dedent(TWO_STAGE_ADAPTER).format(numpy_adapter=NUMPY_ADAPTER))
    with Client(scratch) as client:
        assert "error" not in client.ask("hello", framework=str(adapter))
        yield client
