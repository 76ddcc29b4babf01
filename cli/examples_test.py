"""Runs the examples of the user's manual, page by page, with searches cut short."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    page.stem: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if page.stem not in ("architecture", "development", "results")
}
# These install, or need a cluster. manual_test.py checks their commands and flags.
NOT_RUN = re.compile(
    r"\./dev (setup|frameworks|wheel)|pip install|apt-get|micromamba|^export|--ray"
)
# The exit status that a page promises. Any other search may find something or not.
STATUS = {
    "--backend mybackend": 1,
    "pytest test_softmax": 1,
    "fuzz model.py": 0,
    "fuzz --device cuda": (0, 1) if shutil.which("nvidia-smi") else 2,
    " fuzz | verify | merge ": (0, 1),
}
TOY_FRAMEWORK = """
import types
counts = types.SimpleNamespace(executed_graphs=0)
def statistics():
    return counts
def jit(function):
    def run(*arguments):
        counts.executed_graphs += 1
        return function(*arguments)
    return run
"""

IN_BLOCKS_OF_EIGHT = """
import tensorsift, torch
def test_kernel():
    kernel = lambda x: x.view(-1, 8).view(x.shape).softmax(-1)
    tensorsift.check(kernel, reference, examples=[(torch.ones(4, 8),)], seed=1)
"""


def code_in(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def blocks(page, language):
    return code_in(PAGES[page], language)


def commands(page):
    lines = [line.partition(" # ")[0] for block in blocks(page, "sh") for line in block.split("\n")]
    return [line.strip() for line in lines if line and not NOT_RUN.search(line)]


@pytest.fixture
def shell(tensorsift, python_of, torch_pytest, tmp_path):
    """Runs a line in a folder that has the paths which the manual makes up."""
    torch = python_of("torch")
    (tensorsift.stubs / "tensorsift").symlink_to(tensorsift.path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for name in ("new", "old"):
        (tmp_path / name).symlink_to(torch.parents[1])

    def run(line):
        line = line.replace("./dev ", "tensorsift ").replace("path/to/python", str(torch))
        line = re.sub(
            r"--time \w+|--runs \d{3,}", "--runs 6", re.sub("^python ", f"{torch} ", line)
        )
        if " fuzz " in line:
            wanted = {"--runs": 100, "--seed": 1, "--jobs": 1}
            # Any finding would take most of the time.
            if "--target" in line:
                wanted["--ops"] = "torch.abs" if "onnxruntime" in line else "abs"
            line += "".join(f" {flag} {n}" for flag, n in wanted.items() if flag not in line)
        merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(line, shell=True, cwd=tmp_path, env=tensorsift.environment, **merged)

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands_of_a_page(shell, tmp_path, page):
    if name := re.search(r"[Ss]ave this as `(\S+)`", PAGES[page]):
        (tmp_path / name[1]).write_text(blocks(page, "python")[0])
    if page == "machines":
        (tmp_path / "known.toml").touch()
    for line in commands(page):
        shards = (1, 2, 3) if "--shard" in line else (1,)
        for done in (
            shell(re.sub(r"(--shard |--out shard-)1", rf"\g<1>{i}", line)) for i in shards
        ):
            wanted = next((status for key, status in STATUS.items() if re.search(key, line)), 0)
            assert done.returncode in (wanted if isinstance(wanted, tuple) else [wanted]), (
                done.stdout
            )
    if page == "check":
        shown = re.search(r"^```\n(AssertionError.*?)```", PAGES[page], re.S | re.M)[1]
        assert [line for line in shown.splitlines() if line.strip() not in done.stdout] == []
    if page == "scripts":
        assert "relu" not in (tmp_path / "small.py").read_text()
        assert shell("python small.py").returncode == 1


def test_no_example_in_python_is_left_out():
    """Each is saved by its page, or run by a test below."""
    counts = {page: len(blocks(page, "python")) for page in PAGES if blocks(page, "python")}
    once = dict.fromkeys(["README", "adapters", "models", "reports"], 1)
    assert counts == {**once, "backend": 2, "check": 2, "scripts": 2}


def test_the_finding_of_the_readme(shell, tmp_path):
    (code,) = blocks("README", "python")
    (tmp_path / "bug.py").write_text(code)
    assert shell("python bug.py 2>log").stdout.split() == re.findall("# (.*)", code)


def test_the_code_of_an_issue(shell, tmp_path):
    (tmp_path / "bug.py").write_text(blocks("reports", "python")[0])
    assert "Tensor-likes are not close" in shell("python bug.py").stdout


def test_the_snippet_file(shell, tmp_path):
    (tmp_path / "snippet.py").write_text(blocks("scripts", "python")[1])
    done = shell("tensorsift replay snippet.py")
    assert (done.returncode, "torch:inductor" in done.stdout) == (1, True)


def test_a_backend_that_declines(shell, tmp_path):
    backend, declining = blocks("backend", "python")
    fault = "node.target = torch.ops.aten.fmod.Tensor\n"
    (tmp_path / "mybackend.py").write_text(backend.replace(fault, declining))
    done = shell(commands("backend")[0].replace("remainder", "remainder,abs"))
    assert (done.returncode, "remainder" in done.stdout) == (0, True), done.stdout


def test_a_precondition(shell, tmp_path):
    (tmp_path / "kernel.py").write_text(IN_BLOCKS_OF_EIGHT + blocks("check", "python")[1])
    done = shell("pytest kernel.py")
    assert done.returncode == 0, done.stdout


def test_an_adapter_with_a_compiler(shell, tmp_path):
    base = (ROOT / "examples" / "numpy_adapter.py").read_text() + "import myframework\n"
    members = blocks("adapters", "python")[0].replace("class Adapter:", "class Adapter(Adapter):")
    (tmp_path / "mine.py").write_text(base + members)
    (tmp_path / "myframework.py").write_text(TOY_FRAMEWORK)
    done = shell("tensorsift fuzz --target mine.py:jit --ops add,sin")
    assert done.returncode == 0, done.stdout


def test_the_step_of_the_action():
    ((step,),) = map(yaml.safe_load, blocks("ci", "yaml"))
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    required = {name for name, entry in inputs.items() if entry.get("required")}
    assert required <= step["with"].keys() <= inputs.keys()


@pytest.mark.parametrize("issue", sorted(ROOT.glob("corpus/issues/*.md")), ids=lambda p: p.stem)
def test_the_code_of_a_real_issue_shows_its_bug(shell, tmp_path, issue):
    (code,) = code_in(issue.read_text(encoding="utf-8"), "python")
    (tmp_path / "bug.py").write_text(code)
    said = shell("python bug.py").stdout
    assert f'bug.py", line {len(code.splitlines())}, in <module>' in said
    assert "AssertionError" in said
    (tmp_path / "bug.py").write_text(re.sub(r"torch\.compile\(f, [^()]*\)", "f", code))
    assert shell("python bug.py").returncode == 0
