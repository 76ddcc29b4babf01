import pytest

from tensorsift_worker.testing import Client

pytest.importorskip("tensorsift.engine")

SOURCE = """
from tensorsift import engine
def f(x):
    x += 1
    return x + x.size
def inputs():
    return [(engine.to_tensor(0),)]
"""


def test_every_stage_runs_a_graph_and_agrees(tmp_path):
    with Client(tmp_path) as client:
        for stage in client.ask("hello", framework="engine")["stages"]:
            assert "error" not in client.ask("selfcheck", stage=stage["name"])
            assert client.ask("compare", stage=stage["name"], source=SOURCE)["verdict"] == "agree"


def test_a_planted_fault_is_found_and_reproduced(tmp_path, monkeypatch):
    monkeypatch.setenv("TENSORSIFT_FAULT", "size-as-method")
    with Client(tmp_path) as client:
        client.ask("hello", framework="engine")
        fact = client.ask("compare", stage="traced", source=SOURCE)["fact"]
        text = client.ask("reproducer", stage="traced", source=SOURCE, fact=fact)["text"]
        assert "TENSORSIFT_FAULT=size-as-method" in text
        assert client.execute(text).returncode == 1
