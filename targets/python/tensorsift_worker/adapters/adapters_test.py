"""Runs each adapter on its real framework, from the environments of `./dev frameworks`."""

from contextlib import ExitStack

import numpy as np
import pytest

from tensorsift_worker.testing import ROOT, Client
from tensorsift_worker.values import elements_of

pytestmark = pytest.mark.slow

# Each defines `tensor`, and asks for gradients in its own way.
PREAMBLES = {
    "torch": "import torch\ndef tensor(x): return torch.tensor(x, requires_grad=True)",
    "jax": "from jax.numpy import array as tensor\nDIFFERENTIATE = (0, 1)",
    "paddle": "import paddle\ndef tensor(x): return paddle.to_tensor(x, stop_gradient=False)",
    "oneflow": "import oneflow\ndef tensor(x): return oneflow.tensor(x, requires_grad=True)",
}
SNIPPET = """
def f(x, unused):
    return x * x, x
def inputs():
    return [(tensor([1.0, 3.0]), tensor([0.0]))]
"""
# The cotangents are 1/4 and 2/4.
GRADIENT = [(2 * 1 + 1) / 4, (2 * 3 + 1) * 2 / 4]


@pytest.fixture
def start(tmp_path):
    """Gives a worker in that environment, and its stages."""

    def greet(environment, **fields):
        python = ROOT / ".venvs" / environment / "bin" / "python"
        if not python.exists():
            pytest.skip(f"no environment .venvs/{environment}")
        client = stack.enter_context(Client(tmp_path, str(python)))
        hello = client.ask("hello", framework=environment.partition("-")[0], **fields)
        return client, hello["stages"]

    with ExitStack() as stack:
        yield greet


@pytest.mark.parametrize(
    "environment", ["torch", "torch-2.14", "torch-2.5", "jax", "paddle", "paddle-2.6", "oneflow"]
)
def test_every_stage_compiles_differentiates_and_reproduces(start, environment):
    source = PREAMBLES[environment.partition("-")[0]] + SNIPPET
    client, stages = start(environment, stage="triton")
    assert all(stage["why"] for stage in stages if not stage["usable"])
    assert any(stage["usable"] and stage["compiles"] for stage in stages)
    stepped = source.replace("    return x * x", "    _step(x)\n    return x * x")
    (call,) = client.ask("run", stage="eager", sources=[stepped], steps=True)["runs"][0]["calls"]
    assert len(call["steps"]) == 1
    np.testing.assert_array_equal(elements_of(call["gradients"][0]), GRADIENT)
    for stage in (stage for stage in stages if stage["usable"]):
        name = stage["name"]
        assert "error" not in client.ask("selfcheck", stage=name)
        first, second = client.ask("run", stage=name, sources=[source, source])["runs"]
        for run in (first, second):
            (call,) = run["calls"]
            assert bool(run["compiled"]) == stage["compiles"], name
            np.testing.assert_array_equal(elements_of(call["result"]["items"][0]), [1, 9])
            if stage["differentiates"]:
                np.testing.assert_array_equal(elements_of(call["gradients"][0]), GRADIENT)
        path, right = (["gradients", 0], "3.5") if stage["differentiates"] else (["result", 0], "9")
        fact = {"kind": "value", "path": path, "index": [1], "low": right, "high": right}
        outcome = client.execute(
            client.ask("reproducer", source=source, stage=name, fact=fact)["text"]
        )
        assert outcome.returncode == 0, (name, outcome.stdout, outcome.stderr)


@pytest.mark.parametrize("framework", ["torch", "paddle"])
def test_the_short_script_of_a_gradient_has_the_campaigns_weights(start, framework):
    client, _ = start(framework)
    right = repr(GRADIENT[1])
    fact = {"kind": "gradient", "path": ["gradients", 0], "index": [1], "low": right, "high": right}
    source = PREAMBLES[framework] + SNIPPET
    (script,) = client.ask("short_scripts", source=source, stage="eager", fact=fact)["scripts"]
    assert client.execute(script["text"]).returncode == 0
    assert "AssertionError" in client.execute(script["text"].replace("x * x", "x * 2")).stderr


def test_warming_inductor_up_leaves_no_thread_that_a_fork_would_wait_for(start):
    client, _ = start("torch")
    fields = {"source": PREAMBLES["torch"] + SNIPPET, "stage": "inductor"}
    text = client.ask("reproducer", fact={"kind": "raises", "is_a_warm_up": True}, **fields)["text"]
    threads = "check(); import threading; print([t.name for t in threading.enumerate()])"
    said = client.execute(text.replace("sys.exit(check())", threads)).stdout
    assert "MainThread" in said
    assert "ThreadPoolExecutor" not in said
