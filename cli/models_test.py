"""Models and posted scripts, on the real frameworks that `./dev frameworks` installs."""

import pytest

pytestmark = pytest.mark.slow

MODEL = """import torch
from torch import nn

model = nn.Sequential(nn.Linear(16, 32), nn.BatchNorm1d(32), nn.GELU(), nn.Linear(32, 8))

def f(x):
    return model(x)

def inputs():
    return [(torch.randn(12, 16),)]
"""
SCRIPT = """import time
import torch

def f(x, scale=1):
    return torch.nn.functional.gelu(x) * scale

def main():
    inputs = torch.randn(4, 8)
    started = time.time()
    with torch.no_grad():
        got = torch.compile(f, backend="aot_eager", dynamic=False)(inputs, scale=2)
    assert started < 0, got

if __name__ == "__main__":
    main()
"""


@pytest.fixture
def faulty(root, python_of):
    adapter = root / "bench" / "faulty_backend.py"
    return ["--target", adapter, "--python", python_of("torch"), "--option", "error=0.01"]


def test_a_wrong_gradient_of_a_weight_is_named(tensorsift, tmp_path, faulty):
    (tmp_path / "sound.py").write_text(MODEL)
    (tmp_path / "wrong.py").write_text(MODEL + "FAULT = {'gradient': '0.9'}\n")
    sound, wrong = tensorsift.json_lines("replay", "sound.py", "wrong.py", *faulty)[1]
    assert (sound["verdict"], wrong["kind"]) == ("agree", "gradient")
    assert wrong["place"].startswith("model[3].weight.grad[")


def test_a_model_comes_down_to_its_wrong_layer(tensorsift, tmp_path, faulty):
    (tmp_path / "m.py").write_text(MODEL)
    flags = [*faulty, "--option", "operator=gelu"]
    line = tensorsift.json("replay", "m.py", "--explain", *flags)[1]
    assert "gelu(" in line["explanation"]["first_wrong"]
    result = tensorsift.json("minimize", "m.py", "-o", "o.py", *flags)[1]
    assert (result["statements"], result["confirmed"]) == (1, True)
    assert "torch.tensor([1.0]" in (tmp_path / "o.py").read_text()


def test_a_script_is_judged_as_it_calls_its_compiler(tensorsift, tmp_path, python_of, faulty):
    (tmp_path / "s.py").write_text(SCRIPT)
    (tmp_path / "idle.py").write_text(SCRIPT.replace("(inputs, scale=2)", "").replace("< 0", "> 0"))
    (tmp_path / "other.py").write_text(SCRIPT.replace("dynamic=False", "options={'a': 1}"))
    files = ["s.py", "idle.py", "other.py"]
    sound, idle, other = tensorsift.json_lines("replay", *files, "--python", python_of("torch"))[1]
    assert sound["verdict"] == "agree"
    assert "compiles nothing" in idle["error"]
    assert "`options`" in other["error"]
    line = tensorsift.json("replay", "s.py", *faulty, "--option", "operator=gelu")[1]
    assert (line["verdict"], line["kind"]) == ("diverge", "value")


JAX_SCRIPT = """from functools import partial
import jax

@partial(jax.jit, static_argnames="count")
def f(x, count):
    return jax.numpy.abs(x * x)[:count]

print(f(jax.numpy.array([NUMBER, 3, 14], "int8"), 1))
"""
JAX_DERIVATIVE = """import jax

x = jax.numpy.array([[0, -2, 1, -4, 4], [3, 2, 3, 1, 0], [0, -4, -3, 3, 4], [2, -4, -2, -4, 4]])
t = jax.numpy.array([[0, -3, 1, -2, 3], [3, -2, -1, -4, -1], [-4, 4, 3, 4, 0], [-1, 0, -1, 1, -2]])

def f(x, t):
    return jax.linearize(jax.nn.gelu, x)[1](t)

def inputs():
    return [(x.astype("float32"), t.astype("float32"))]
"""
PADDLE_SCRIPT = """import paddle

layers = paddle.nn.Conv2D(2, 4, 3), paddle.nn.BatchNorm2D(4), paddle.nn.ReLU()
net = paddle.jit.to_static(paddle.nn.Sequential(*layers), full_graph=True)
net(paddle.randn([2, 2, 6, 6])).sum().backward()
"""


@pytest.mark.parametrize(
    ("framework", "text", "stage"),
    [
        ("jax", JAX_SCRIPT.replace("NUMBER", "2"), None),
        # XLA takes a square for positive, though it may wrap.
        ("jax", JAX_SCRIPT.replace("NUMBER", "13"), "jax:jit"),
        ("jax", JAX_DERIVATIVE, None),
        ("paddle", PADDLE_SCRIPT, None),
    ],
    ids=["jax", "a bug of jax", "a derivative of jax", "paddle"],
)
def test_scripts_of_other_frameworks(tensorsift, tmp_path, python_of, framework, text, stage):
    (tmp_path / "s.py").write_text(text)
    line = tensorsift.json("replay", "s.py", "--python", python_of(framework))[1]
    assert (line["verdict"], line["stage"]) == ("diverge" if stage else "agree", stage)


LOOP = """import torch

model = torch.compile(torch.nn.Linear(2, 2)).eval()
for _ in range(99):
    model(torch.ones(2))
for activation in (torch.nn.functional.gelu, torch.relu):
    expected = torch.compile(lambda x: activation(x))(torch.randn(5))
"""
STEP = MODEL.replace(
    "    return model(x)",
    "    loss = model(x).square().sum()\n    loss.backward()\n    return loss.item()",
)
FUSED = """import torch

layer = torch.nn.TransformerEncoderLayer(16, 2, 32, activation="gelu", batch_first=True).eval()
with torch.no_grad():
    torch.compile(layer)(torch.randn(2, 5, 16))
"""


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (LOOP, "operator=gelu"),
        (STEP, "gradient=0.9"),
        (FUSED, "operator=_transformer_encoder_layer_fwd"),
    ],
    ids=["a late function of a script", "a training step", "a layer with a fused kernel"],
)
def test_a_fault_is_not_passed_over(tensorsift, tmp_path, faulty, text, fault):
    (tmp_path / "s.py").write_text(text)
    assert tensorsift.json("replay", "s.py", *faulty, "--option", fault)[1]["verdict"] == "diverge"


OTHER_ORDER = """import torch

def f(x, index, y):
    if torch.compiler.is_compiling():
        index, y = index.flip(0), y.flip(0)
    {}
    return x

def inputs():
    index, y = {}
    return [(torch.zeros(1, dtype=y.dtype), index, y)]
"""


def test_the_order_of_scattered_writes_is_free(tensorsift, tmp_path, python_of):
    sums = "torch.zeros(3).long(), torch.tensor([3.7, -3.6, 0.013]).bfloat16()"
    (tmp_path / "sum.py").write_text(
        OTHER_ORDER.format("x.scatter_reduce_(0, index, y, 'sum')", sums)
    )
    writes = "torch.tensor([-1, 0]), torch.tensor([1.0, 2.0])"
    (tmp_path / "set.py").write_text(OTHER_ORDER.format("x[index] = y", writes))
    flags = ["--target", "torch:dynamo", "--python", python_of("torch")]
    lines = tensorsift.json_lines("replay", "sum.py", "set.py", *flags)[1]
    assert [line["verdict"] for line in lines] == ["agree", "suspect"]


def test_dynamo_may_refuse_a_break_under_fullgraph(tensorsift, tmp_path, python_of):
    snippet = "import torch\ndef f(x):\n{}\ndef inputs(): return [(torch.ones(2),)]"
    (tmp_path / "s.py").write_text(snippet.format("    return x * 2 if x.sum().item() > 1 else x"))
    flags = ["--target", "torch:dynamo", "--python", python_of("torch"), "--option", "fullgraph"]
    line = tensorsift.json("replay", "s.py", *flags)[1]
    assert (line["verdict"], "torch:dynamo raises U" in line["why"]) == ("unsupported", True)


def test_a_static_program_of_paddle_takes_no_eager_layer(tensorsift, tmp_path, python_of):
    (tmp_path / "s.py").write_text(
        "import paddle\nnet = paddle.nn.Linear(2, 2)\ndef f(x): return net(x)\n"
        "def inputs(): return [(paddle.ones([1, 2]),)]"
    )
    line = tensorsift.json("replay", "s.py", "--target", "paddle", "--python", python_of("paddle"))[
        1
    ]
    assert (line["verdict"], line["why"].startswith("paddle:pir raises")) == ("unsupported", True)
