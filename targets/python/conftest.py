"""Fixtures for the worker's tests."""

import pytest
from tensorsift_worker.testing import TWO_STAGE_ADAPTER, Client


@pytest.fixture(scope="session")
def worker(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("worker")
    adapter = scratch / "two_stages.py"
    adapter.write_text(TWO_STAGE_ADAPTER)
    with Client(scratch) as client:
        assert "error" not in client.ask("hello", framework=str(adapter))
        yield client
