"""The module comes from `PYTHONPATH` (the build's `python` folder) or from an install."""

import pytest
from tensorsift import engine


@pytest.fixture(params=["eager", "legacy", "ir", "traced"])
def stage(request):
    """Wraps a function so that it runs at one stage."""
    if request.param == "eager":
        return lambda f: f
    if request.param == "traced":
        return engine.symbolic_translate
    return lambda f: engine.to_static(f, executor=request.param)
