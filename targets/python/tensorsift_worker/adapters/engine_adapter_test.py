import pytest

from tensorsift_worker.testing import Client
from tensorsift_worker.values import elements_of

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
            (run,) = client.ask("run", stage=stage["name"], sources=[SOURCE])["runs"]
            assert elements_of(run["calls"][0]["result"]) == 2


def test_a_planted_fault_is_reproduced(tmp_path, monkeypatch):
    monkeypatch.setenv("TENSORSIFT_FAULT", "size-as-method")
    with Client(tmp_path) as client:
        client.ask("hello", framework="engine")
        fact = {"kind": "raises"}
        text = client.ask("reproducer", stage="traced", source=SOURCE, fact=fact)["text"]
        assert "TENSORSIFT_FAULT=size-as-method" in text
        assert client.execute(text).returncode == 1


GRADIENT_SOURCE = """
from tensorsift import engine
def f(x):
    return engine.leaky_relu(x, 0.5)
def inputs():
    return [(engine.to_tensor([-1.0, 2.0], stop_gradient=False),)]
"""


@pytest.mark.parametrize(
    ("stage", "options", "spelt"),
    [
        ("ir", {"passes": "1"}, 'engine.to_static(f, executor="ir", passes=1)'),
        ("traced", {"executor": "legacy"}, 'engine.symbolic_translate(f, executor="legacy")'),
    ],
)
def test_a_wrong_gradient_is_reproduced_with_its_options(
    tmp_path, monkeypatch, stage, options, spelt
):
    monkeypatch.setenv("TENSORSIFT_FAULT", "backward-program-drops-attribute")
    request = {"stage": stage, "source": GRADIENT_SOURCE, "options": options}
    with Client(tmp_path) as client:
        client.ask("hello", framework="engine")
        fact = {
            "kind": "gradient",
            "path": ["gradients", 0],
            "index": [0],
            "low": "0.125",
            "high": "0.125",
        }
        text = client.ask("reproducer", **request, fact=fact)["text"]
        assert spelt in text
        assert client.execute(text).returncode == 1
        assert client.execute(text.replace(spelt, "f")).returncode == 0
