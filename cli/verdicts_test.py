"""Ways in which a run could be green for a framework that is wrong, or red for one that is not."""

import json
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest

KNOWN = ["--known", "known.toml"]
SINES = ["--ops", "sin", "--dtypes", "float32", "--kind", "programs"]
ELSEWHERE = ["--ops", "abs", "--kind", "programs", "--runs", 1]

# Only what docs/adapters.md requires. Its sine is that of a module beside it.
ADAPTER = """
import numpy as np
import kernels

class Adapter:
    name, version = "mine", "1"
    dialect = {
        "extends": "numpy",
        "imports": ["import numpy as np", "import kernels"],
        "operators": [{"names": "sin", "function": ["kernels.sin({x})"], "out": []}],
    }
    def __init__(self, device, options): pass
    def is_tensor(self, value): return isinstance(value, np.ndarray)
    def to_numpy(self, tensor): return tensor
    def from_numpy(self, array, dtype): return np.array(array, dtype=dtype)
"""
KERNELS = """
import os, sys, time
import numpy as np
calls = 0
def every_third():
    with open(__file__ + ".calls", "a") as log:
        log.write(".")
        return log.tell() % 3 == 0
def sin(x):
    global calls
    calls += 1
    y = np.sin(x)
    {}
    return y
"""


@pytest.fixture
def with_sine(tmp_path):
    """The flags for a framework whose sine also runs a statement on `x` and its result `y`."""
    folder = tmp_path / "mine"
    folder.mkdir()
    (folder / "adapter.py").write_text(ADAPTER)

    def write(statement):
        (folder / "kernels.py").write_text(KERNELS.format(statement))
        # Bytecode is told from its source by size and second.
        for compiled in folder.glob("__pycache__/*"):
            compiled.unlink()
        return ["--target", folder / "adapter.py"]

    return write


def status_of(reproducer):
    return subprocess.run([sys.executable, reproducer], capture_output=True).returncode


def test_a_reproducer_imports_the_modules_beside_its_adapter(tensorsift, with_sine, tmp_path):
    status, summary = tensorsift.fuzz(*with_sine("y = y + y"), *SINES, "--runs", 10)
    finding = summary["findings"][0]
    assert (status, finding["state"]) == (1, "new")
    with_sine("pass")
    assert status_of(tmp_path / "out" / finding["reproducer"]) == 0


def test_a_reproducer_that_cannot_run_is_an_error(tensorsift, with_sine):
    target = with_sine("y = y + y")
    kernels = target[1].with_name("kernels.py")
    guard = "if 'reproducer' in sys.argv[0]: raise OSError('no licence here')\n"
    kernels.write_text(kernels.read_text() + guard)
    refusal = tensorsift.refusal("fuzz", *target, *SINES, "--runs", 3, "--jobs", 1, "--seed", 1)
    assert "reproducer.py cannot run: OSError: no licence here" in refusal


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("if every_third(): os.abort()", "crash"),
        ("if every_third(): y = y + y", "value"),
        ("if calls > 20: y = y + y", "value"),
    ],
)
def test_a_bug_that_comes_and_goes_fails_until_it_is_fixed(
    tensorsift, with_sine, tmp_path, fault, kind
):
    def run(*flags):
        status, summary = tensorsift.fuzz(*flags)
        return status, {(f["kind"], f["state"]) for f in summary["findings"]}

    target = with_sine(fault)
    assert run(*target, *SINES, "--runs", 21 if "20" in fault else 9) == (1, {(kind, "flaky")})
    reproducers = list(tmp_path.glob("out/findings/*/reproducer.py"))
    assert {status_of(path) for path in reproducers} == {1}
    assert run(*target, *ELSEWHERE) == (1, {(kind, "flaky")})
    tensorsift("accept", "out", *KNOWN)
    assert run(*target, *ELSEWHERE, *KNOWN) == (0, {(kind, "known")})
    assert run(*with_sine("pass"), *ELSEWHERE) == (0, {(kind, "fixed")})
    assert {status_of(path) for path in reproducers} == {0}


def test_minimizing_does_not_blame_a_step_for_what_the_one_before_did(
    tensorsift, with_sine, tmp_path
):
    # Two or three elements corrupt the process in silence. More end it at once.
    fault = "(x.size > 3 or calls > 999) and os.abort(); calls += 999 * (x.size > 1)"
    assert tensorsift.fuzz(*with_sine(fault), *SINES, "--runs", 2)[0] == 1
    assert {status_of(path) for path in tmp_path.glob("out/findings/*/reproducer.py")} == {1}


def test_an_operator_that_ran_when_it_was_accepted_may_not_be_refused(tensorsift, with_sine):
    flags = ["--ops", "sin", "--dtypes", "float32,float64", "--kind", "programs", "--runs", 40]
    assert tensorsift.fuzz(*with_sine("pass"), *flags)[0] == 0
    assert tensorsift.json("accept", "out", *KNOWN) == (0, {"accepted": 0})
    # A limit on some calls is no loss of the operator.
    assert tensorsift.fuzz(*with_sine("if x.ndim > 1: raise ValueError"), *flags, *KNOWN)[0] == 0
    refusing = with_sine("if x.dtype == np.float32: raise ValueError('doubles only')")
    assert tensorsift.fuzz(*refusing, *flags)[0] == 0
    status, summary = tensorsift.fuzz(*refusing, *flags, *KNOWN)
    assert (status, [(f["state"], f["title"]) for f in summary["findings"]]) == (
        1,
        [("new", "sin refuses float32, which ran before: doubles only")],
    )
    status, summary = tensorsift.fuzz(*with_sine("pass"), *ELSEWHERE, *KNOWN)
    assert (status, [f["state"] for f in summary["findings"]]) == (0, ["fixed"])


def test_a_hit_that_keeps_ending_its_job_passes_no_gate(tensorsift, with_sine):
    flags = with_sine("os.kill(os.getppid(), 9); time.sleep(5)")
    done = tensorsift("fuzz", *flags, *SINES, "--runs", 1, "--jobs", 1, "--seed", 1, "--out", "out")
    assert (done.returncode, "has ended the job twice" in done.stdout + done.stderr) == (2, True)


def test_hits_that_were_not_examined_pass_no_gate(tensorsift, with_sine, tmp_path):
    # Once there is a hit, the worker never answers.
    stall = "import glob; glob.glob('out/waiting/*/[0-9]*') and time.sleep(600); y = y + y"
    flags = [*with_sine(stall), *SINES, "--jobs", "1", "--timeout", "10m", "--out", "out"]
    command = [tensorsift.path, "fuzz", *flags, "--json"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=tensorsift.environment, stdout=subprocess.PIPE
    ) as process:
        while not list(tmp_path.glob("out/waiting/*/[0-9]*")):
            assert process.poll() is None
            time.sleep(0.02)
        time.sleep(0.2)
        process.send_signal(signal.SIGTERM)
        summary = json.loads(process.stdout.read())
    assert (process.returncode, summary["untriaged_hits"]) == (2, summary["hits"])
    for gate in (["report", "out", "--junit", "junit.xml"], ["merge", "out", "--out", "all"]):
        assert "left unexamined" in tensorsift.refusal(*gate)
    status, summary = tensorsift.fuzz(*with_sine("y = y + y"), *ELSEWHERE)
    assert (status, summary["untriaged_hits"]) == (1, 0)
    tensorsift("accept", "out", *KNOWN)
    assert tensorsift("merge", "out", "--out", "all", *KNOWN).returncode == 0


@pytest.mark.parametrize(
    ("is_odd", "condition"),
    [
        ("x.size == 0", "empty tensor"),
        ("x.ndim == 0", "0-d tensor"),
        ("not x.flags.c_contiguous", "layout: view"),
    ],
)
def test_eager_may_not_refuse_an_odd_tensor_of_a_dtype_that_it_takes(
    tensorsift, with_sine, tmp_path, is_odd, condition
):
    target = with_sine(f"if isinstance(x, np.ndarray) and {is_odd}: raise ValueError('too odd')")
    status, summary = tensorsift.fuzz(*target, *SINES, "--runs", 300)
    assert (status, {f["kind"] for f in members(summary)}) == (1, {"raises"})
    assert condition in summary["findings"][0]["conditions"]
    shutil.rmtree(tmp_path / "out")
    target[1].write_text(ADAPTER.replace('"extends"', '"documented_limits": ["odd"], "extends"'))
    assert tensorsift.fuzz(*target, *SINES, "--runs", 300)[0] == 0


@pytest.mark.slow
def test_a_bug_that_needs_an_earlier_case_gets_it(tensorsift, with_sine, tmp_path):
    spoilt_by_doubles = (
        "sin.spoilt = getattr(sin, 'spoilt', False) or y.dtype == np.float64; "
        "y = y + np.ones_like(y) if sin.spoilt and y.dtype == np.float32 else y"
    )
    flags = ["--ops", "sin", "--dtypes", "float32,float64", "--kind", "programs", "--runs", 20]
    status, summary = tensorsift.fuzz(*with_sine(spoilt_by_doubles), *flags)
    assert (status, {f["state"] for f in members(summary)}) == (1, {"new"})
    reproducer = tmp_path / "out" / summary["findings"][0]["reproducer"]
    assert status_of(reproducer) == 1
    with_sine("pass")
    assert status_of(reproducer) == 0


def test_no_report_names_a_folder_of_the_machine(tensorsift, with_sine, tmp_path):
    target = with_sine("if x.size > 1: os.abort()")
    reports = ["--junit", "junit.xml", "--summary", "summary.md", "--out", tmp_path / "out"]
    flags = [*target, *SINES, "--runs", 3, "--jobs", 1, "--seed", 1, *reports]
    assert tensorsift("fuzz", *flags).returncode == 1
    issue = next(tmp_path.glob("out/findings/*/issue.md"))
    for report in ("junit.xml", "summary.md", "out/report.html", issue):
        text = (tmp_path / report).read_text()
        assert "adapter.py" in text
        assert str(tmp_path.parent) not in text
        assert sys.prefix not in text


def snippet(path, expression, more=""):
    inputs = "def inputs(): return [(np.ones(2),)]"
    path.write_text(f"import numpy as np\ndef f(x): return {expression}\n{inputs}\n{more}")
    return path


def test_eager_alone_does_not_vouch_for_itself(tensorsift, with_sine, tmp_path):
    target = with_sine("pass")
    einsum = "np.einsum('i->i', x)"
    alone = snippet(tmp_path / "alone.py", einsum)
    status, line = tensorsift.json("replay", alone, *target)
    assert (status, line["verdict"]) == (2, "unjudged")
    assert "no expected()" in line["why"]
    right = snippet(tmp_path / "right.py", einsum, "def expected(): return [np.ones(2)]")
    wrong = snippet(tmp_path / "wrong.py", einsum, "def expected(): return [np.zeros(2)]")
    assert tensorsift("replay", right, *target).returncode == 0
    assert tensorsift("replay", alone, right, *target).returncode == 2
    assert tensorsift("replay", alone, wrong, *target).returncode == 1


def test_an_adapter_needs_no_optional_member(tensorsift, with_sine, tmp_path):
    target = with_sine("pass")
    status, line = tensorsift.json("replay", snippet(tmp_path / "same.py", "x"), *target)
    assert (status, line["verdict"], line["judge"]) == (0, "agree", "reference")


ENGINE_ADAPTER = """
from tensorsift_worker.adapters.engine_adapter import Adapter as Whole

class Adapter:
    stages = [{{"name": "eager"}}]
    def __init__(self, device, options):
        whole = Whole(device, options)
        for member in "name version dialect is_tensor to_numpy from_numpy {}".split():
            setattr(self, member, getattr(whole, member))
"""


def test_an_adapter_without_gradients_or_dtypes_is_not_blamed_for_them(tensorsift, tmp_path):
    (tmp_path / "bare.py").write_text(ENGINE_ADAPTER.format(""))
    status, summary = tensorsift.fuzz("--target", "bare.py", "--runs", 600)
    assert (status, summary["hits"], summary["unrunnable"]) == (0, 0, 0)


def test_a_wrong_gradient_has_a_reproducer_though_none_is_spelt(tensorsift, tmp_path):
    adapter = tmp_path / "doubling.py"
    doubled = "        self.gradients = lambda *a: [g * 2 for g in whole.gradients(*a)]"
    # The adapter borrows from the worker, which a reproducer does not have on its path.
    text = f"import sys\nsys.path.append({sys.prefix + '/share/tensorsift'!r})\n"
    text += ENGINE_ADAPTER.format("requires_grad require_grad")
    adapter.write_text(text + doubled)
    status, summary = tensorsift.fuzz("--target", adapter, *SINES, "--runs", 40)
    finding = summary["findings"][0]
    assert (status, finding["kind"], finding["state"]) == (1, "gradient", "new")
    adapter.write_text(text + doubled.replace("* 2", "* 1"))
    assert status_of(tmp_path / "out" / finding["reproducer"]) == 0


def test_an_unknown_placeholder_is_named_at_the_start(tensorsift, with_sine):
    target = with_sine("pass")
    target[1].write_text(ADAPTER.replace("({x})", "({input})"))
    assert "unknown placeholder {input}" in tensorsift.refusal("fuzz", *target)
    literals = '"literals": {"tensor": "np.array({values})"}, "extends"'
    target[1].write_text(ADAPTER.replace('"extends"', literals))
    assert "unknown placeholder {values}" in tensorsift.refusal("fuzz", *target)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[findings]]\nid = "0123abcd"', "line 2: each entry starts with [[finding]]"),
        ('[[finding]]\nid = "0123abc"', "line 3: '0123abc' is not the id of a finding"),
        ('[[ran]]\nstage = "engine:eager"\noperators.sin = "flaot32"', "line 4: unknown dtype"),
    ],
)
def test_a_mistake_in_the_known_file_is_named_at_the_start(tensorsift, tmp_path, text, cause):
    (tmp_path / "known.toml").write_text(f"version = 1\n{text}\n")
    assert cause in tensorsift.refusal("fuzz", *KNOWN)


LOSES_THE_SIGN = "y = np.where(y == 0, np.zeros_like(y), y)[()] if np.ndim(y) else y"


def members(summary):
    return [f for cause in summary["findings"] for f in (cause, *cause["variants"])]


@pytest.mark.parametrize(
    "kept", ["conditions", *(pytest.param(k, marks=pytest.mark.slow) for k in ("case", "folder"))]
)
def test_an_accepted_bug_at_one_value_does_not_hide_one_at_all(
    tensorsift, with_sine, tmp_path, kept
):
    (narrow,) = members(tensorsift.fuzz(*with_sine(LOSES_THE_SIGN), *SINES, "--runs", 60)[1])
    assert (narrow["severity"], "value: -0.0" in narrow["conditions"]) == ("low", True)
    tensorsift("accept", "out", *KNOWN)
    if kept != "folder":
        shutil.rmtree(tmp_path / "out")
    if kept == "case":
        known = tmp_path / "known.toml"
        known.write_text(re.sub("conditions = .*", "", known.read_text()))
    assert tensorsift.fuzz(*with_sine(LOSES_THE_SIGN), *SINES, "--runs", 60, *KNOWN)[0] == 0
    if kept != "folder":
        shutil.rmtree(tmp_path / "out")

    # The search does not meet a sine, so it is the accepted case that shows this.
    status, summary = tensorsift.fuzz(*with_sine("y = y + np.ones_like(y)"), *ELSEWHERE, *KNOWN)
    states = {f["id"]: (f["state"], f["severity"]) for f in members(summary)}
    assert states.pop(narrow["id"])[0] == "known"
    ((wide, state),) = states.items()
    assert (status, state, wide[:9]) == (1, ("new", "high"), narrow["id"] + "-")


@pytest.mark.slow
def test_an_accepted_error_in_the_last_digits_does_not_hide_a_gross_one(tensorsift, with_sine):
    off_by = "y = y * y.dtype.type({})".format
    (slight,) = members(tensorsift.fuzz(*with_sine(off_by(1.000002)), *SINES, "--runs", 20)[1])
    assert slight["severity"] == "low"
    tensorsift("accept", "out", *KNOWN)
    assert tensorsift.fuzz(*with_sine(off_by(1.000002)), *ELSEWHERE, *KNOWN)[0] == 0
    assert tensorsift.fuzz(*with_sine(off_by(2)), *ELSEWHERE, *KNOWN)[0] == 1


def test_a_merge_keeps_two_bugs_of_one_signature_apart(tensorsift, with_sine):
    for out, fault in [("a", LOSES_THE_SIGN), ("b", "y = y + np.ones_like(y)")]:
        tensorsift(
            "fuzz", *with_sine(fault), *SINES, "--runs", 60, "--seed", 1, "--out", out, "--jobs", 1
        )
    for _ in range(2):
        merged = members(tensorsift.json("merge", "a", "b", "--out", "all")[1])
        assert sorted(finding["severity"] for finding in merged) == ["high", "low"]


def test_a_gate_may_pass_over_what_is_less_severe(tensorsift, with_sine, tmp_path):
    flags = [*with_sine(LOSES_THE_SIGN), *SINES, "--runs", 60]
    assert tensorsift.fuzz(*flags, "--min-severity", "medium")[0] == 0
    for command in (["report", "out"], ["merge", "out", "--out", "all"]):
        for least, status in [("low", 1), ("high", 0)]:
            assert (
                tensorsift(*command, "--junit", "j.xml", "--min-severity", least).returncode
                == status
            )
            assert ("<failure" in (tmp_path / "j.xml").read_text()) == status
    gross = with_sine("y = y + np.ones_like(y)")
    assert tensorsift.fuzz(*gross, *SINES, "--runs", 10, "--min-severity", "high")[0] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("accepted", "added"),
    [
        ("fold-computes-in-float32", "fold-commutes-subtraction"),
        ("lost-list-append", "lost-dict-overwrite"),
        ("size-as-method", "size-as-tensor"),
        ("resume-keeps-old-item", "resume-in-wrong-branch"),
    ],
)
def test_an_accepted_fault_does_not_hide_a_related_one(tensorsift, tmp_path, accepted, added):
    assert tensorsift.fuzz("--fault", accepted, "--runs", 3000)[0] == 1
    tensorsift("accept", "out", *KNOWN)
    shutil.rmtree(tmp_path / "out")
    # Both of the last two are in one attribute, so only one can show at a time.
    faults = added if added.startswith("size") else f"{accepted},{added}"
    assert tensorsift.fuzz("--fault", faults, "--runs", 3000, *KNOWN)[0] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "condition"),
    [
        ("guard-ignores-extents", "also fails: value"),
        ("numpy-bool-as-float", "any bitwise"),
        ("floats-keep-left-dtype", " or lt"),
        ("resume-restarts-loop", "Python: reassignment"),
    ],
)
def test_a_finding_names_the_other_ways_in_which_its_cause_shows(tensorsift, fault, condition):
    (finding,) = tensorsift.fuzz("--fault", fault, "--runs", 3000)[1]["findings"]
    assert (finding["variants"], condition in "; ".join(finding["conditions"])) == ([], True)
