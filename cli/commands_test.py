"""`replay`, `minimize`, `generate`, the lists, and bad input."""

import os
import subprocess
import sys

import pytest

SIZE = """\
# target: engine:traced
from tensorsift import engine

def f(x, y):
    z = engine.sin(y) * 2  # größer
    for i in range(2):
        z = z + i
    x += 1
    return z, x + x.size

def inputs():
    return [(engine.to_tensor([0, 1]), engine.to_tensor([0.5, 1.5]))]
"""
FOREIGN = SIZE.replace("    x += 1\n", "    x += len({k: 1 for k in 'ab'})\n")
SAVED_AS = {
    "clean": lambda text: text.encode(),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "loose header": lambda text: text.replace("# target: ", "#Target :\t").encode(),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_replay_reads_files_as_people_save_them(tensorsift, tmp_path, saved_as):
    (tmp_path / "mein fäll.py").write_bytes(SAVED_AS[saved_as](SIZE))
    status, line = tensorsift.json("replay", "mein fäll.py", "--fault", "size-as-method")
    assert status == 1
    assert [line[key] for key in ("file", "verdict", "kind", "stage", "judge")] == [
        "mein fäll.py",
        "diverge",
        "raises",
        "engine:traced",
        "reference",
    ]


def test_replay_goes_on_after_a_bad_file(tensorsift, tmp_path):
    files = {"syntax.py": "def f(:\n", "cut.json": '{"format": "tensorsift-case"', "ok.py": SIZE}
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    status, lines = tensorsift.json_lines("replay", "missing.py", *files)
    assert (status, [line["verdict"] for line in lines]) == (2, ["error"] * 3 + ["agree"])
    assert "No such file" in lines[0]["error"]
    assert "syntax error" in lines[1]["error"]


@pytest.mark.parametrize("text", [SIZE, FOREIGN], ids=["in the language", "outside it"])
def test_minimize_writes_a_small_reproducer(tensorsift, tmp_path, text):
    (tmp_path / "in.py").write_text(text, encoding="utf-8")
    status, result = tensorsift.json("minimize", "in.py", "-o", "o.py", "--fault", "size-as-method")
    assert (status, result["stage"], result["confirmed"]) == (0, "engine:traced", True)
    assert result["statements"] <= 2
    assert "range" not in (tmp_path / "o.py").read_text(encoding="utf-8")
    without_fault = {**os.environ, "TENSORSIFT_FAULT": ""}
    assert subprocess.run([sys.executable, tmp_path / "o.py"], env=without_fault).returncode == 0


def test_minimize_refuses_a_file_that_agrees(tensorsift, tmp_path):
    (tmp_path / "in.py").write_text(SIZE, encoding="utf-8")
    done = tensorsift("minimize", "in.py", "-o", "o.py")
    assert (done.returncode, (tmp_path / "o.py").exists()) == (2, False)
    assert "does not diverge" in done.stderr


@pytest.mark.slow
def test_generated_files_are_repeatable_and_lift_back(tensorsift, tmp_path):
    for folder in "ab":
        assert tensorsift("generate", "--count", 60, "--seed", 7, "--out", folder).returncode == 0
    files = sorted((tmp_path / "a").iterdir())
    assert len(files) == 60
    assert [f.read_text() for f in files] == [(tmp_path / "b" / f.name).read_text() for f in files]
    status, lines = tensorsift.json_lines("replay", *files)
    assert status == 0
    assert sum(line["verdict"] == "agree" for line in lines) >= 55
    assert sum(line["judge"] == "reference" for line in lines) >= 40


def test_lists(tensorsift):
    operators = {row["name"]: row for row in tensorsift.json("ops")[1]}
    assert sum("torch" in row["dialects"] for row in operators.values()) >= 150
    assert operators["sum"]["parameters"] == ["x", "dim", "keepdim"]
    targets = {
        row["name"]: row for row in tensorsift.json("targets", "--python", sys.executable)[1]
    }
    assert targets["engine:ir"]["usable"]
    assert targets["engine:ir"]["parent"] == "engine:legacy"
    assert not targets["oneflow"]["usable"]
    assert "oneflow" in targets["oneflow"]["why"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "command is required"),
        (["fuz"], "unknown command 'fuz'; did you mean 'fuzz'?"),
        (["fuzz", "--fast"], "unknown flag '--fast'; `tensorsift fuzz --help` lists them"),
        (["generate", "--cuont=3"], "unknown flag '--cuont'; did you mean '--count'?"),
        (["replay", "--tagret", "torch", "f.py"], "did you mean '--target'?"),
        (["fuzz", "--kind", "program"], "did you mean 'programs'?"),
        (["fuzz", "--device", "gpu"], "unknown device 'gpu'; choose from cpu, cuda"),
        (["fuzz", "--memory", "4"], "give a size such as"),
        (["fuzz", "--time", "soon"], "'soon' is not a time"),
        (["fuzz", "--jobs", "0"], "--jobs"),
        (["fuzz", "--target", "tourch"], "did you mean 'torch'?"),
        (["fuzz", "--target", "engine:jit"], "no stage 'jit'; choose from eager, legacy"),
        (["fuzz", "--target", "engine:trace"], "did you mean 'traced'?"),
        (["fuzz", "--target", "missing.py"], "missing.py"),
        (["fuzz", "--fault", "nothing"], "unknown fault 'nothing'; `tensorsift faults` lists them"),
        (["selftest", "--fault", "size-as-method,acos-gradient"], "mean 'acos-gradient-sign'?"),
        (["fuzz", "--target", "torch", "--fault", "size-as-method"], "only to the engine"),
        (["fuzz", "--device", "cuda"], "cannot use device 'cuda'"),
        (["fuzz", "--ops", "sine"], "no operator 'sine'; did you mean 'sin'?"),
        (["fuzz", "--dtypes", "Float32"], "did you mean 'float32'?"),
        (["verify", "--property", "forms-agre"], "did you mean 'forms-agree'?"),
        (["fuzz", "--option", "dinamic"], "did you mean 'dynamic'?"),
        (["fuzz", "--option", "colour=red"], "colour"),
        (["fuzz", "--known", "missing.toml"], "missing.toml"),
        (["fuzz", "--out", "/dev/null/out"], "/dev/null/out"),
        (["prune", "nowhere"], "not a campaign folder"),
        (["accept", "nowhere", "--known", "k.toml"], "not a campaign folder"),
    ],
)
def test_bad_usage_names_its_cause(tensorsift, arguments, cause):
    done = tensorsift(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize("definition", ["def f(x): return y", "def f(x, y): return x"])
def test_a_typo_in_a_snippet_is_an_error(tensorsift, tmp_path, definition):
    (tmp_path / "typo.py").write_text(f"{definition}\ndef inputs(): return [(1,)]\n")
    status, line = tensorsift.json("replay", "typo.py")
    assert (status, line["verdict"]) == (2, "error")
    assert "the snippet is broken" in line["error"]


def test_a_comment_in_the_code_is_no_header(tensorsift, tmp_path):
    text = "def f(x):\n    # target: class labels\n    return x\ndef inputs(): return [(1,)]\n"
    (tmp_path / "labels.py").write_text(text)
    assert tensorsift.json("replay", "labels.py")[1]["verdict"] == "agree"


def test_a_link_is_written_through(tensorsift, tmp_path):
    (tmp_path / "in.py").write_text(SIZE, encoding="utf-8")
    (tmp_path / "link.py").symlink_to("real.py")
    tensorsift("minimize", "in.py", "-o", "link.py", "--fault", "size-as-method")
    assert "def check" in (tmp_path / "real.py").read_text(encoding="utf-8")


def test_a_refusal_is_not_blamed_on_numpy_where_python_computes_another_value(tensorsift, tmp_path):
    (tmp_path / "s.py").write_text(
        "import numpy as np\nfrom tensorsift import engine\n"
        "def f(x, b): return x - (b + b)\n"
        "def inputs(): return [(engine.to_tensor([1.0]), np.bool_(True))]\n"
    )
    assert tensorsift.json("replay", "s.py")[1]["verdict"] == "unsupported"
