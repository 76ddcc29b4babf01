"""PyTorch's optional stages: export, AOTInductor, ONNX Runtime and interpreted Triton."""

import json
import subprocess

import pytest

pytestmark = pytest.mark.slow

SINE = "import torch\ndef f(x): return x.sin()\ndef inputs(): return [(torch.arange(5.0),)]\n"
NO_MASKS = "TritonKernel._has_constant_mask = lambda kernel, tree: True"
TAKES_THE_LAST = "decompositions[aten.argmax.default] = lambda x: len(x) - 1 - x.flip(0).max(0)[1]"
SAVES_A_COSINE = """
def save(program, file, save=save):
    for node in program.graph.nodes:
        if node.target is torch.ops.aten.sin.default:
            node.target = torch.ops.aten.cos.default
    save(program, file)
"""
OPTIMIZES_TO_A_COSINE = """
def _wrong(program, optimize=ONNXProgram.optimize):
    optimize(program)
    for node in program.model.graph:
        node.op_type = node.op_type.replace("Sin", "Cos")
ONNXProgram.optimize = _wrong
"""


@pytest.fixture
def on(python_of):
    return lambda stage, python=None: [
        *("--target", f"torch:{stage}"),
        *("--python", python or python_of("torch")),
    ]


@pytest.mark.parametrize("stage", ["export", "triton"])
def test_a_short_campaign_judges_its_cases(tensorsift, on, stage):
    """PyTorch has bugs, so a finding is no failure."""
    status, summary = tensorsift.fuzz(*on(stage), "--runs", 40)
    assert (status, summary["unrunnable"]) == (int(bool(summary["findings"])), 0)
    assert summary["reached"] >= 25


@pytest.mark.parametrize(
    ("stage", "module", "code", "title"),
    [
        ("export", "torch.export", SAVES_A_COSINE, "after pass save_and_load"),
        (
            "onnxruntime",
            "torch.onnx._internal.exporter._onnx_program",
            OPTIMIZES_TO_A_COSINE,
            "after pass onnxscript_optimizer",
        ),
        ("triton", "torch._inductor.codegen.triton", NO_MASKS, "outside its tensor"),
    ],
    ids=["saving", "optimizing", "masks"],
)
def test_a_planted_fault_is_named(
    tensorsift, tmp_path, planted, python_of, on, stage, module, code, title
):
    python = planted(module, code)
    if stage == "triton":
        # Even its self-check has a tail.
        assert title in tensorsift.refusal("fuzz", *on(stage, python), "--runs", 1)
        (tmp_path / "s.py").write_text(SINE)
        assert tensorsift("minimize", "s.py", *on(stage, python), "-o", "small.py").returncode == 0
        reproducer = tmp_path / "small.py"
    else:
        summary = tensorsift.fuzz(*on(stage, python), "--ops", "torch.sin", "--runs", 2)[1]
        reproducer = tmp_path / "out" / summary["findings"][0]["reproducer"]
    text = reproducer.read_text()
    assert title in text
    assert ("under Triton's interpreter" in text) == (stage == "triton")
    both = (python, python_of("torch"))
    variables = [
        {**tensorsift.environment, "TORCH_COMPILE_CACHE_KEY_TAG": str(one)} for one in both
    ]
    runs = [subprocess.run([one, reproducer], env=own) for one, own in zip(both, variables)]
    assert [run.returncode for run in runs] == [1, 0]


@pytest.mark.parametrize(
    ("stage", "body", "arguments", "expected"),
    [
        ("export", "x if x.sum() > 0 else -x", "(torch.ones(2),)", "unsupported"),
        ("onnxruntime", "x.cummax(0)[0]", "(torch.rand(2),)", "unsupported"),
        ("onnxruntime", "x.tanh(), x", "(torch.randn(999),)", "agree"),
        ("export", "x.lerp_(y, 0.1)", "(torch.randn(99999), torch.randn(99999))", "agree"),
        ("triton", "x % y", "(torch.tensor(7.5), torch.tensor(2.0))", "agree"),
        ("triton", "x.max(0)", "(torch.tensor([1, 2, torch.nan, 3, 4, 5, 6, 7, 8]),)", "agree"),
        ("triton", "(y := x * 2), y.cumsum(0)", "(torch.randn(544, 2),)", "agree"),
        (
            "onnxruntime",
            "x.index_put([y], x, True)",
            "(torch.ones(2).half(), torch.arange(2))",
            "unsupported",
        ),
        ("onnxruntime", "x[1:]", "(torch.ones(1, 2) * 1j,)", "agree"),
        ("onnxruntime", "x.as_strided([2], [1], 0)", "(torch.rand(5)[1:],)", "unsupported"),
        (
            "onnxruntime",
            "torch._C._nn.scaled_dot_product_attention(x[0], x, x)",
            "(torch.rand(2, 2, 2, 2),)",
            "unsupported",
        ),
        ("triton", "x.sort()[0]", "(torch.ones(5, requires_grad=True),)", "suspect"),
    ],
    ids=[
        *("a branch on data", "no translation", "other steps", "a write that cancels"),
        *(
            "no axes",
            "NaN in a fold",
            "a split scan",
            "a kernel's dtypes",
            "empty and complex",
            "a storage",
            "a stated limit",
            "a gradient at a tie",
        ),
    ],
)
def test_what_a_stage_may_do_is_no_finding(
    tensorsift, tmp_path, on, stage, body, arguments, expected
):
    source = f"import torch\ndef f(x, y=0): return {body}\ndef inputs(): return [{arguments}]"
    (tmp_path / "s.py").write_text(source)
    assert tensorsift.json("replay", "s.py", *on(stage))[1]["verdict"] == expected


@pytest.mark.parametrize(
    ("stage", "state", "body", "expected"),
    [
        ("onnxruntime", "nn.ModuleDict({'batch_norm': norm.eval()})", "s.batch_norm(x)", "agree"),
        ("export", "[norm]", "s[0](x)", "agree"),
        ("onnxruntime", "norm", "x + s.running_mean.add_(1)", "unsupported"),
        ("export", "torch.zeros(2)", "x + s.add_(1)", "unsupported"),
        ("export", "0", "torch.from_numpy(x.numpy())", "unsupported"),
    ],
    ids=["a name", "layers in a list", "a buffer", "a constant", "NumPy"],
)
def test_a_files_state_is_no_finding(tensorsift, tmp_path, on, stage, state, body, expected):
    (tmp_path / "s.py").write_text(
        f"import torch\nfrom torch import nn\nnorm = nn.BatchNorm1d(2)\ns = {state}\ndel norm\n"
        f"def f(x): return {body}\ndef inputs(): return [(torch.randn(3, 2),)] * 2"
    )
    assert tensorsift.json("replay", "s.py", *on(stage))[1]["verdict"] == expected


def test_a_decomposition_that_calls_a_missing_kernel_is_no_refusal(
    tensorsift, tmp_path, planted, on
):
    (tmp_path / "s.py").write_text(SINE)
    code = "def save(program, file): torch.ones(1) & torch.ones(1)"
    line = tensorsift.json("replay", "s.py", *on("export", planted("torch.export", code)))[1]
    assert line["verdict"] == "diverge"


def test_the_first_index_at_a_tie_is_promised(tensorsift, tmp_path, planted, on):
    (tmp_path / "s.py").write_text(SINE.replace("x.sin()", "torch.special.ndtr(x * 0).argmax()"))
    python = planted("torch._inductor.decomposition", TAKES_THE_LAST)
    assert tensorsift.json("replay", "s.py", *on("triton", python))[1]["verdict"] == "diverge"


def test_they_are_listed_with_what_they_lack(tensorsift, planted):
    python = planted("torch", "import sys; sys.modules['onnxscript'] = None")
    done = tensorsift("targets", "--target", "torch", "--python", python, "--json")
    lacking = {entry["name"]: entry["why"] for entry in json.loads(done.stdout) if entry["why"]}
    assert lacking == {"torch:onnxruntime": "it needs `pip install onnxscript`"}


def test_a_bare_target_leaves_them_out(tensorsift, tmp_path, planted):
    (tmp_path / "s.py").write_text(SINE)
    flags = ["--python", planted("torch.export", SAVES_A_COSINE)]
    statuses = [
        tensorsift("replay", "s.py", "--target", target, *flags).returncode
        for target in ("torch", "torch:export")
    ]
    assert statuses == [0, 1]


@pytest.mark.parametrize(
    ("stage", "flags", "cause"),
    [
        ("triton", ["--option", "blocks=3"], "blocks must be one of 1, 2, 4"),
        ("onnxruntime", ["--ops", "sin"], "only the catalogue's operators"),
    ],
)
def test_a_mistake_is_named(tensorsift, on, stage, flags, cause):
    assert cause in tensorsift.refusal("fuzz", *on(stage), *flags)
