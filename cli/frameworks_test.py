"""Real frameworks, from the environments that `./dev frameworks` makes."""

import os
import re
import subprocess

import pytest

pytestmark = pytest.mark.slow

# Its wrong index changes from run to run, and now and then is one that is allowed.
LEFT_TO_CHANCE = {"uint8-min-index-is-garbage.py"}


@pytest.mark.parametrize("target", ["torch:dynamo", "paddle:sot", "jax:jit"])
def test_a_short_campaign_compiles_its_cases(tensorsift, python_of, target):
    """Released frameworks have bugs, so a finding is no failure."""
    python = python_of(target.partition(":")[0])
    flags = ["--target", target, "--python", python, "--kind", "snippets", "--runs", 40]
    status, summary = tensorsift.fuzz(*flags)
    has_new = any(finding["state"] == "new" for finding in summary["findings"])
    assert (status, summary["cases"], summary["unrunnable"]) == (int(has_new), 40, 0)
    assert summary["compiled"] >= 10


@pytest.mark.parametrize(
    ("framework", "operator"), [("torch", "remainder"), ("paddle", "logaddexp"), ("jax", "cbrt")]
)
def test_a_real_bug_is_found_and_its_reproducer_fails(
    tensorsift, python_of, tmp_path, framework, operator
):
    python = python_of(framework)
    flags = ["--target", f"{framework}:eager", "--python", python, "--kind", "programs"]
    status, summary = tensorsift.fuzz(
        *flags, "--ops", operator, "--dtypes", "float32", "--runs", 40
    )
    assert status == 1
    reproducer = tmp_path / "out" / summary["findings"][0]["reproducer"]
    done = subprocess.run([python, reproducer], capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert "expected" in done.stdout


@pytest.mark.parametrize(
    ("body", "arguments"),
    [
        ("y = torch.nonzero(x); return y, torch.flatten(y)", "torch.ones(2, 2), 0"),
        ("return x.remainder_(y)", "torch.ones(1, dtype=torch.int32), torch.tensor(2**32)"),
        ("x[..., 0::2] = y; return x", "x := torch.ones(1), x"),
    ],
    ids=["strides of indices", "a divisor that wraps to zero", "an overlapping write"],
)
def test_pytorch_is_not_blamed_for_what_it_may_do(tensorsift, python_of, tmp_path, body, arguments):
    file = tmp_path / "snippet.py"
    file.write_text(f"import torch\ndef f(x, y): {body}\ndef inputs(): return [({arguments})]")
    target = ["--target", "torch:eager", "--python", python_of("torch")]
    line = tensorsift.json("replay", file, *target)[1]
    assert (line["judge"], line["verdict"] in ("agree", "unsupported")) == ("reference", True)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("f(x, y): return torch.rsub(x, y, alpha=-3)", "torch.randn(9999), torch.randn(9999)"),
        ("f(x): return torch.gradient(x, spacing=2, edge_order=2)", "torch.randn(9, 3, 3).half()"),
        (
            "f(x): return torch.nn.functional.instance_norm(x)",
            "(torch.rand(2, 9, 1) * 4).expand(2, 9, 17)",
        ),
    ],
    ids=[
        "a product fused with the sum that cancels it",
        "steps in 16 bits",
        "a norm of equal numbers",
    ],
)
def test_inductor_may_round_otherwise(tensorsift, python_of, tmp_path, function, arguments):
    source = f"import torch\ndef {function}\ndef inputs(): return [({arguments},)]"
    (tmp_path / "s.py").write_text(source)
    target = ["--target", "torch:inductor", "--python", python_of("torch")]
    assert tensorsift.json("replay", "s.py", *target)[1]["verdict"] == "agree"


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("x - x.mean(1, keepdims=True)", (3, 17, 7, 2)),
        ("(y := x.astype(jnp.bfloat16)), jnp.vecdot(y, x.T)", (9, 9)),
        ("jax.nn.gelu(-1 - abs(x) * 0.75)", (63, 65)),
        ("jax.jvp(jax.nn.softmax, (x.round(),), (x[::-1].round(),))", (9999, 5)),
    ],
    ids=["a gradient that cancels", "a gradient through 16 bits", "gelu's tail", "a tangent"],
)
def test_jit_may_round_otherwise(tensorsift, python_of, tmp_path, body, shape):
    (tmp_path / "s.py").write_text(
        "import jax, jax.numpy as jnp, numpy as np\nDIFFERENTIATE = (0,)\n"
        f"def f(x): return jnp.einsum('...', x), {body}\n"
        f"def inputs(): return [(jnp.float32(np.random.RandomState(1).uniform(-4, 4, {shape})),)]"
    )
    target = ["--target", "jax:jit", "--python", python_of("jax")]
    line = tensorsift.json("replay", "s.py", *target)[1]
    assert (line["judge"], line["verdict"]) == ("comparison", "agree")


def test_a_campaign_without_grad_expects_no_gradients(tensorsift, python_of):
    target = ["--target", "torch:eager", "--python", python_of("torch"), "--option", "grad=false"]
    assert tensorsift.fuzz(*target, "--ops", "neg", "--dtypes", "float32", "--runs", 300)[0] == 0


def release(text):
    return tuple(map(int, re.match(r"(\d+)\.(\d+)\.(\d+)", text).groups()))


def promised_verdict(file, version):
    """A file diverges at the stage that it names, unless it says that `version` has the fix."""
    text = file.read_text()
    fix = re.search(r"^#.* Fixed in \w+ (\S+)", text, re.M)
    if fix and release(version) >= release(fix[1]):
        return "agree", None
    return "diverge", text.partition("# target: ")[2].split()[0]


@pytest.mark.parametrize(
    ("environment", "folder"),
    [
        ("torch-2.14", "torch"),
        *((n, n) for n in ("torch", "paddle", "paddle-2.6", "jax", "oneflow")),
    ],
)
def test_the_corpus_diverges_at_its_stages_until_it_is_fixed(
    tensorsift, python_of, root, environment, folder
):
    python = python_of(environment)
    _, stages = tensorsift.json("targets", "--target", folder.partition("-")[0], "--python", python)
    version = stages[0]["version"].split()[1]
    files = sorted((root / "corpus" / folder).glob("*.py"))
    files = [file for file in files if file.name not in LEFT_TO_CHANCE]
    _, lines = tensorsift.json_lines("replay", "--python", python, *files)
    assert {line["file"]: (line["verdict"], line["stage"]) for line in lines} == {
        str(file): promised_verdict(file, version) for file in files
    }


@pytest.mark.parametrize("framework", ["torch", "paddle", "jax"])
def test_eager_runs_each_row_that_is_written_for_it(tensorsift, python_of, root, framework):
    folder = root / "targets/python/tensorsift_worker/adapters/catalogues"
    text = "".join(path.read_text() for path in folder.glob(f"{framework}*.rows"))
    names = sorted(set(re.findall(r"^(\w+\.[\w.]+):", text, re.M)))
    # JAX compiles even on eager, which takes minutes for all of them.
    names = names[::12] if framework == "jax" else names
    flags = ["--target", framework, "--python", python_of(framework), "--ops", ",".join(names)]
    assert tensorsift.json("ops", "--check", *flags) == (0, [])


def test_pytorch_s_own_operators_reach_inductor(tensorsift, python_of):
    target = ["--target", "torch:inductor", "--python", python_of("torch")]
    assert sum("rows" in entry for entry in tensorsift.json("ops", *target)[1]) > 750
    names = ["torch.addmm", "torch.nn.LayerNorm", "torch.roll"]
    status, summary = tensorsift.fuzz(*target, "--ops", ",".join(names), "--runs", 30)
    assert (status in (0, 1), summary["unrunnable"]) == (True, 0)
    assert tensorsift.runs()[0]["extra"]["catalogue"]["compiled"] == names


KERNELS_IN_ONE_FILE = """
import glob, os, torch
from contextlib import suppress
from unittest.mock import patch
from tensorsift_worker.adapters.torch_kernels import kernels_built_together
from tensorsift_worker.adapters.torch_kernels import one_graph_and_one_library
from tensorsift_worker.errors import GraphBreak
from tensorsift_worker.adapters.torch_shortcut import backend_for

def f(x):
    return ((x.sin() @ x).cos() @ x.T).sum(0) + x.shape[0]

def files():
    return len(glob.glob(os.environ["TMPDIR"] + "/**/*.main.cpp", recursive=True))

x = torch.rand(9, 9)
torch.testing.assert_close(torch.compile(f, backend=backend_for("always"))(x), f(x))
assert files() == 0
with kernels_built_together():
    torch.testing.assert_close(torch.compile(f, dynamic=True)(x), f(x))
assert files() == 1
# Only the first sight of an operation goes on to the C++ compiler.
for size, count in ((20, 2), (21, 2)):
    torch._dynamo.reset()
    y = torch.rand(size)
    compiled = torch.compile(lambda y: y.tan(), backend=backend_for("known"))
    torch.testing.assert_close(compiled(y), y.tan())
    assert files() == count

# One whose C++ does not build stays new.
with patch("torch._inductor.codegen.cpp.CppOverrides.atan", staticmethod(lambda x: "nonsense")):
    for _ in range(2):
        torch._dynamo.reset()
        with suppress(Exception):
            torch.compile(lambda y: y.atan(), backend=backend_for("known"))(torch.ones(1))
            raise SystemExit("a compiler's error was hidden")

# An assertion has an output with no memory.
def checked(x):
    torch._assert_async((x >= 0).all(), "negative")
    return x + 1

torch.testing.assert_close(torch.compile(checked, backend=backend_for("always"))(x), x + 1)

try:
    with one_graph_and_one_library():
        torch.compile(lambda x: x.nonzero() + 1, backend="eager")(x)
    raise SystemExit("the graph broke unnoticed")
except GraphBreak:
    pass
"""


def test_inductor_s_shortcuts_give_its_results_from_fewer_files(python_of, root, tmp_path):
    variables = {"TMPDIR": str(tmp_path), "PYTHONPATH": str(root / "targets/python")}
    command = [python_of("torch"), "-c", KERNELS_IN_ONE_FILE]
    done = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
