import os
from pathlib import Path

import numpy as np
import pytest

from .client import Probe


@pytest.fixture(scope="session")
def probe():
    build = os.environ.get("TENSORSIFT_BUILD") or Path(__file__).parents[2] / "build"
    path = Path(build) / "reference_probe"
    if not path.exists():
        pytest.fail(f"{path} is missing: build it, or set TENSORSIFT_BUILD")
    running = Probe(path)
    yield running
    running.close()


@pytest.fixture(autouse=True)
def _special_values_are_expected():
    with np.errstate(all="ignore"):
        yield
