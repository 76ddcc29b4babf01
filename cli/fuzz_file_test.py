"""Campaigns around a snippet file."""

import subprocess

import pytest

NUMPY = """from __future__ import annotations
import numpy as np

def f(x: Missing, rows):
    return np.sin(x.reshape(rows, -1))

def inputs():
    return [(np.ones((6, 4), "float32"), 6)]
"""
LAYERS = """import torch
from torch import nn

class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(8)
        self.mlp = nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Linear(16, 8))

    def forward(self, x):
        return x + self.mlp(self.norm(x))
"""
MODEL = """import torch
from layers import Block

model = Block()

def f(x):
    return model(x)

def inputs():
    return [(torch.randn(1, 5, 8),)]
"""
# Only on more rows than the example has.
BACKEND = """import operator
import torch

def mine(module, example_inputs):
    for node in module.graph.nodes:
        if node.target is torch.nn.functional.gelu:
            node.target = lambda x, **_: x.relu() if x.numel() > 200 else torch._C._nn.gelu(x)
            node.target.__name__ = "gelu"
    module.recompile()
    return module.forward

def subtracts_too(module, example_inputs):
    for node in module.graph.nodes:
        node.target = operator.sub if node.target is operator.add else node.target
    return mine(module, example_inputs)

def declines(module, example_inputs):
    if any(node.target is torch.nn.functional.gelu for node in module.graph.nodes):
        raise NotImplementedError("gelu")
    return module.forward
"""


def test_a_sound_file_passes(tensorsift, tmp_path, adapter):
    (tmp_path / "s.py").write_text(NUMPY)
    status, result = tensorsift.fuzz("s.py", "--target", adapter("pass"), "--runs", 10)
    assert (status, result["compiled"], result["findings"]) == (0, 10, [])


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        (NUMPY, ["--ops", "sin"], "takes no --kind, --ops"),
        (
            NUMPY.replace("return np.sin", "assert (x == 1).all()\n    return np.sin"),
            [],
            "variation",
        ),
        (NUMPY.replace("def inputs", "def other"), [], "no function inputs"),
    ],
)
def test_what_cannot_be_searched_is_named(tensorsift, tmp_path, adapter, text, flags, cause):
    (tmp_path / "s.py").write_text(text)
    assert cause in tensorsift.refusal("fuzz", "s.py", "--target", adapter("pass"), *flags)


@pytest.fixture
def on(tmp_path, python_of):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "layers.py").write_text(LAYERS)
    (tmp_path / "project" / "model.py").write_text(MODEL)
    (tmp_path / "mine.py").write_text(BACKEND)
    return lambda name: [
        "project/model.py",
        "--backend",
        f"mine:{name}",
        "--python",
        python_of("torch"),
    ]


@pytest.mark.slow
def test_layers_alone_make_no_pass(tensorsift, on):
    assert "backend ran no graph" in tensorsift.refusal(
        "fuzz", *on("declines"), "--runs", 12, "--jobs", 1
    )


@pytest.mark.slow
def test_a_wrong_layer_hides_no_other_bug(tensorsift, tmp_path, on):
    (tmp_path / "project" / "model.py").write_text(MODEL.replace("(1, 5, 8)", "(1, 50, 8)"))
    findings = tensorsift.fuzz(*on("subtracts_too"), "--runs", 1)[1]["findings"]
    assert sorted(finding["title"].split()[0] for finding in findings) == ["model", "model.mlp[1]"]


@pytest.mark.slow
def test_the_wrong_layer_is_named_and_can_be_accepted(tensorsift, tmp_path, python_of, on):
    flags = on("mine")
    status, result = tensorsift.fuzz(*flags, "--runs", 25)
    assert status == 1
    assert {
        finding["title"].partition(" gives")[0].partition(" on ")[0]
        for finding in result["findings"]
    } == {"model.mlp[1] (GELU)"}
    reproducer = tmp_path / "out" / result["findings"][0]["reproducer"]
    assert subprocess.run([python_of("torch"), reproducer], cwd="/").returncode == 1
    tensorsift("accept", "out", "--known", "known.toml")
    again = tensorsift("fuzz", *flags, "--known", "known.toml", "--runs", 25, "--seed", 2)
    assert again.returncode == 0, again.stdout + again.stderr
