"""PyTorch's and JAX's adapters with `device="cuda"`, on a CPU that is made to pass for a GPU."""

import signal

import pytest

from tensorsift_worker.testing import ROOT, Client

pytestmark = pytest.mark.slow

# Each defines `break_context`, after which the "GPU" raises as a broken one does.
DISGUISES = {
    "torch": """
import torch
place = torch.set_default_device
torch.set_default_device = lambda device: place("cpu")
torch.cuda.is_available = lambda: True
torch.cuda.get_device_name = lambda: "disguised"
torch.cuda.manual_seed = torch.cuda.synchronize = lambda *seed: None
def break_context():
    torch.cuda.synchronize = fail
""",
    "jax": """
import jax
update = jax.config.update
jax.config.update = lambda key, value: update(key, "cpu" if value == "cuda" else value)
def break_context():
    jax.device_put = fail
""",
}
FAIL = "def fail(*arguments):\n    raise RuntimeError('an illegal memory access')\n"
SNIPPET = """
from {framework}{module} import {constructor} as tensor
scale = tensor([2.0])
def f(x):
    {statement}
    return x * scale
def inputs():
    return [(tensor([1.0]),)]
"""


def snippet(framework, statement="pass"):
    module, constructor = ("", "tensor") if framework == "torch" else (".numpy", "array")
    return SNIPPET.format(**locals())


@pytest.mark.parametrize("framework", DISGUISES)
def test_the_gpu_has_its_dialect_reproducers_and_crashes(tmp_path, monkeypatch, framework):
    python = ROOT / ".venvs" / framework / "bin" / "python"
    if not python.exists():
        pytest.skip(f"no environment .venvs/{framework}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    adapter = tmp_path / "disguised.py"
    adapter.write_text(
        f"{FAIL}{DISGUISES[framework]}"
        f"from tensorsift_worker.adapters.{framework}_adapter import Adapter\n"
    )
    with Client(tmp_path, str(python)) as client:
        hello = client.ask("hello", framework=str(adapter), device="cuda")
        assert hello["dialect"] == f"{framework}_cuda"
        request = {"stage": "eager", "source": snippet(framework)}
        (run,) = client.ask("run", stage="eager", sources=[request["source"]])["runs"]
        assert run["calls"][0]["result"]["shape"] == [1]

        # Without the disguise there is no GPU, not even for the module's own tensor.
        fact = {"kind": "value", "index": [0], "low": "2", "high": "2"}
        text = client.ask("reproducer", **request, fact=fact)["text"]
        assert text.startswith(f"# target: {adapter}:eager@cuda\n")
        assert text.index('"cuda"') < text.index("scale =")
        outcome = client.execute(text)
        assert outcome.returncode == 2
        assert "scale = tensor(" in outcome.stderr, outcome.stderr

        # The call raises, and leaves the context broken.
        breaking = "sys.modules['{}'].break_context(); raise ValueError"
        source = "import sys\n" + snippet(framework, breaking.format("__main__"))
        text = client.ask("reproducer", stage="eager", source=source, fact={"kind": "crash"})[
            "text"
        ]
        disguise = FAIL + DISGUISES[framework]
        text = text.replace('"JAX_PLATFORMS"] = "cuda"', '"JAX_PLATFORMS"] = "cpu"')
        outcome = client.execute(disguise + text)
        assert (outcome.returncode, "illegal memory access" in outcome.stderr) == (1, True)
        source = source.replace("__main__", "user_adapter")
        assert client.ask("run", stage="eager", sources=[source]) is None
    assert client.process.returncode == -signal.SIGABRT
