"""A user's own backend of torch.compile."""

import subprocess
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.slow

BACKENDS = """import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd

aten = torch.ops.aten

def backend(edit):
    def lower(module, example_inputs):
        for node in module.graph.nodes:
            edit(node)
        module.recompile()
        return make_boxed_func(module.forward)
    return aot_autograd(fw_compiler=lower)

@backend
def sound(node):
    pass

@backend
def squares_by_adding(node):
    if node.target is aten.mul.Tensor:
        node.target = aten.add.Tensor

@backend
def lacks_sin(node):
    if node.target is aten.sin.default:
        raise NotImplementedError(node.target)

@backend
def slips(node):
    if node.target is aten.cos.default:
        None + 1

@backend
def broken(node):
    raise ValueError("no device")

torch._dynamo.register_backend(sound, name="registered")
"""
PRODUCT = "import torch\ndef f(x): return (x * x).cos()\ndef inputs(): return [(torch.ones(3),)]\n"
UPSTREAM = """import torch
def f(x, y): return torch.lcm(x, y)
def inputs(): return [(torch.tensor([-(2**63)]), torch.tensor([7]))]
"""


@pytest.fixture
def on(tmp_path, python_of):
    (tmp_path / "mine.py").write_text(BACKENDS)
    return lambda backend: ["--backend", backend, "--python", python_of("torch")]


def test_a_wrong_product_is_a_finding_whose_reproducer_runs_anywhere(
    tensorsift, tmp_path, on, python_of
):
    status, result = tensorsift.fuzz(*on("mine:squares_by_adding"), "--ops", "mul", "--runs", 24)
    own = [finding for finding in result["findings"] if not finding["upstream"]]
    assert (status, {finding["stage"] for finding in own}) == (1, {"torch:backend"})
    reproducer = tmp_path / "out" / own[0]["reproducer"]
    assert subprocess.run([python_of("torch"), reproducer], cwd="/").returncode == 1
    line = tensorsift.json("replay", reproducer, "--python", python_of("torch"))[1]
    assert (line["verdict"], line["stage"]) == ("diverge", "torch:backend")


def test_a_file_is_minimized_under_a_backend_from_a_path(tensorsift, tmp_path, on):
    (tmp_path / "a folder").mkdir()
    (tmp_path / "mine.py").rename(tmp_path / "a folder" / "mine.py")
    (tmp_path / "s.py").write_text(PRODUCT)
    flags = on("a folder/mine.py:squares_by_adding")
    result = tensorsift.json("minimize", "s.py", "-o", "o.py", *flags)[1]
    assert (result["stage"], result["statements"], result["confirmed"]) == (
        "torch:backend",
        1,
        True,
    )


def test_upstream_bugs_fail_no_gate(tensorsift, tmp_path, on):
    flags = [*on("mine:registered"), "--ops", "gelu", "--dtypes", "float32", "--runs", 48]
    status, result = tensorsift.fuzz(*flags, "--junit", "junit.xml")
    assert status == 0
    assert {finding["upstream"] for finding in result["findings"]} == {True}
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "0"
    assert tensorsift("report", "out", "--junit", "junit.xml").returncode == 0
    assert tensorsift("merge", "out", "--out", "merged").returncode == 0
    (tmp_path / "s.py").write_text(UPSTREAM)
    status, line = tensorsift.json("replay", "s.py", *on("mine:sound"))
    assert (status, line["stage"], line["upstream"]) == (0, "torch:eager", True)


def test_a_declined_operator_is_counted_and_avoided(tensorsift, on):
    flags = ["--ops", "sin,cos,neg", "--dtypes", "float32", "--length", 2, "--runs", 120]
    status, result = tensorsift.fuzz(*on("mine:lacks_sin"), *flags)
    assert (status, list(result["declined_operators"])) == (0, ["sin"])
    assert 0 < result["declined"] < result["cases"] / 5


@pytest.mark.parametrize(
    ("backend", "cause"),
    [
        ("missing:mine", "No module named 'missing'"),
        ("mine:suond", "did you mean 'sound'?"),
        ("registered", "give MODULE:NAME"),
        ("mine:broken", "no device"),
    ],
)
def test_a_backend_that_cannot_run_is_named(tensorsift, on, backend, cause):
    assert cause in tensorsift.refusal("fuzz", *on(backend), "--runs", 1)


def test_a_slip_is_no_decline_and_an_installed_namesake_is_passed_over(
    tensorsift, tmp_path, on, monkeypatch
):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "mine.py").write_text("slips = lambda module, inputs: module.forward")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "old"))
    (tmp_path / "s.py").write_text(PRODUCT)
    assert tensorsift.json("replay", "s.py", *on("mine.py:slips"))[1]["kind"] == "raises"


def test_a_stage_that_cannot_fail_is_refused(tensorsift, on):
    assert "upstream" in tensorsift.refusal("fuzz", *on("mine:sound"), "--target", "torch:dynamo")


@pytest.mark.parametrize(
    ("option", "nearest"),
    [
        ("mode=max_autotune", "'max-autotune'"),
        ("inductor.frezing=true", "'inductor.freezing'"),
        ("thread=2", "'threads'"),
    ],
)
def test_an_unknown_setting_gets_the_nearest(tensorsift, python_of, option, nearest):
    flags = ["--target", "torch", "--python", python_of("torch"), "--option", option]
    assert nearest in tensorsift.refusal("fuzz", *flags)
