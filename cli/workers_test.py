"""Workers that crash, hang, fill memory, logs or caches, or do not start."""

import subprocess
import sys

import pytest

SINES = ["--ops", "sin,add", "--kind", "programs", "--blind"]
SINE = "import numpy as np\ndef f(x): return np.sin(x)\ndef inputs(): return [(np.ones(2),)]\n"
# It stops at 512 MB, so a limit that failed would harm nothing.
HOG = "hog = [b'x' * 2**24 for _ in range(32)]; time.sleep(60)"
SMALL = ["--memory", "150MB"]
SEGFAULT = "os.kill(os.getpid(), 11)"
FLOOD = "[os.write(1 + i % 2, b'x' * 2**16) for i in iter(int, 1)]"
# Gives each worker its number in `start`.
COUNT = "open('starts', 'a').write('.'); start = os.path.getsize('starts')"


@pytest.fixture(autouse=True)
def leaves_nothing_behind(tensorsift):
    (tensorsift.folder / "sine.py").write_text(SINE)
    yield
    assert tensorsift.is_tidy()


def starts(tensorsift):
    return (tensorsift.folder / "starts").stat().st_size


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "flags", "kind", "actual"),
    [
        (SEGFAULT, [], "crash", "SIGSEGV"),
        ("os._exit(0)", [], "crash", "exit status 0"),
        (HOG, SMALL, "crash", "memory use above 150 MB"),
        ("time.sleep(600)", ["--timeout", "2s"], "hang", "none in time"),
    ],
    ids=["segfault", "exit", "memory", "hang"],
)
def test_a_lost_worker_is_a_divergence_and_is_replaced(
    tensorsift, adapter, fault, flags, kind, actual
):
    (tensorsift.folder / "cosine.py").write_text(SINE.replace("sin", "cos"))
    target = ["--target", adapter(fault), *flags]
    status, (lost, later) = tensorsift.json_lines("replay", "sine.py", "cosine.py", *target)
    assert (status, lost["kind"], lost["actual"], later["verdict"]) == (1, kind, actual, "agree")


def test_a_compiler_is_held_to_the_memory_limit_too(tensorsift, adapter):
    (tensorsift.folder / "hog.py").write_text(f"import time\n{HOG}\n")
    target = adapter(f"os.system('{sys.executable} hog.py')")
    _, line = tensorsift.json("replay", "sine.py", "--target", target, *SMALL)
    assert line["actual"] == "memory use above 150 MB"


@pytest.mark.slow
def test_exhausted_memory_has_a_reproducer_that_spares_the_machine(tensorsift, adapter):
    target = ["--target", adapter(HOG), *SMALL]
    status, result = tensorsift.json("minimize", "sine.py", "-o", "out.py", *target)
    assert (status, result["kind"], result["confirmed"]) == (0, "crash", True)
    reproducer = tensorsift.folder / "out.py"
    done = subprocess.run([sys.executable, reproducer], capture_output=True, text=True, timeout=50)
    assert (done.returncode, "at most 150 MB" in done.stdout) == (1, True)
    reproducer.write_text(reproducer.read_text().replace(HOG, "pass"))
    assert subprocess.run([sys.executable, reproducer], capture_output=True).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "flags", "kind"), [(HOG, SMALL, "crash"), (FLOOD, ["--timeout", "2s"], "hang")]
)
def test_a_campaign_outlives_what_fills_memory_or_logs(tensorsift, adapter, fault, flags, kind):
    status, summary = tensorsift.fuzz("--target", adapter(fault), *SINES, "--runs", 12, *flags)
    assert (status, summary["cases"]) == (1, 12)
    assert {(f["kind"], f["state"]) for f in summary["findings"]} == {(kind, "new")}


def test_a_leaking_worker_is_replaced_before_a_case_is_blamed(tensorsift, adapter):
    target = adapter("leaked.append(b'x' * 2**22)", on_import=f"{COUNT}; leaked = []")
    status, summary = tensorsift.fuzz("--target", target, *SINES, "--runs", 60, *SMALL)
    assert (status, summary["hits"]) == (0, 0)
    assert starts(tensorsift) > 2


def test_chatter_is_no_finding_and_its_log_is_bounded(tensorsift, adapter):
    # The case goes on only once its 8 MB have been cut down.
    chatter = """
def chatter():
    print('{"error": "not an answer"}', flush=True)
    for descriptor in (1, 2):
        os.write(descriptor, b'\\xff' * 2**22)
    while os.fstat(1).st_size > 2**20:
        time.sleep(0.01)
"""
    target = adapter("chatter()", on_import=chatter + "chatter()")
    status, summary = tensorsift.fuzz("--target", target, *SINES, "--runs", 6)
    assert (status, summary["hits"], summary["compiled"] > 0) == (0, 0, True)


def test_a_write_to_the_channel_spoils_no_later_answer(tensorsift, adapter):
    (tensorsift.folder / "cosine.py").write_text(SINE.replace("sin", "cos"))
    target = ["--target", adapter("os.write(3, b'hello'); time.sleep(0.1)")]
    _, (spoilt, later) = tensorsift.json_lines("replay", "sine.py", "cosine.py", *target)
    assert ("descriptor 3" in spoilt["error"], later["verdict"]) == (True, "agree")


def test_a_cache_is_bounded_while_the_campaign_runs(tensorsift, adapter):
    compile_one = """
import glob, tempfile
def compile_one():
    os.write(tempfile.mkstemp('.kernel')[0], b'x' * 2**19)
    time.sleep(0.02)
    kept = glob.glob(tempfile.gettempdir() + '/../*/*.kernel')
    print(len(kept), file=open('kept', 'a'))
"""
    target = adapter("compile_one()", on_import=compile_one)
    assert tensorsift.fuzz("--target", target, *SINES, "--runs", 60, "--cache", "1MB")[0] == 0
    kept = [int(line) for line in (tensorsift.folder / "kept").read_text().split()]
    assert 0 < max(kept) < len(kept)


def test_a_daemon_ends_with_the_command(tensorsift, adapter):
    daemon = "import subprocess; subprocess.Popen(['sleep', '600'], start_new_session=True)"
    assert tensorsift("replay", "sine.py", "--target", adapter(daemon)).returncode == 0


@pytest.mark.parametrize(
    ("command", "on_import", "flags", "cause"),
    [
        ("fuzz", "raise SystemExit('no licence')", [], "(exit status 1): no licence"),
        ("verify", SEGFAULT, [], '(SIGSEGV): File "'),
        ("replay", HOG, SMALL, "(memory use above 150 MB); --memory allows more"),
        ("minimize", FLOOD, ["--start-timeout", "1s"], "(no answer in 1 s)"),
    ],
    ids=["exit", "segfault", "memory", "flood"],
)
def test_a_failed_import_is_an_error(tensorsift, adapter, command, on_import, flags, cause):
    target = adapter("pass", on_import=on_import)
    files = {"replay": ["sine.py"], "minimize": ["sine.py", "-o", "out.py"]}.get(command, [])
    said = tensorsift.refusal(command, *files, "--target", target, *flags)
    assert f"cannot start {target}" in said
    assert (cause in said, len(said) < 1000) == (True, True), said


def test_one_failed_start_is_tried_again(tensorsift, adapter):
    target = adapter("pass", on_import=f"{COUNT}; start == 2 and os._exit(3)")
    assert (tensorsift.fuzz("--target", target, *SINES, "--runs", 3)[0], starts(tensorsift)) == (
        0,
        3,
    )


def test_a_worker_that_no_longer_starts_ends_the_campaign_and_loses_no_hit(tensorsift, adapter):
    crash = "open('broken', 'w'); os.abort()"
    target = adapter(crash, on_import="assert not os.path.exists('broken'), 'the GPU is gone'")
    flags = ["--target", target, *SINES, "--runs", 20]
    said = tensorsift.refusal("fuzz", *flags, "--jobs", 1, "--out", "out")
    assert ("no longer does" in said, "the GPU is gone" in said) == (True, True)
    assert [run["status"] for run in tensorsift.runs()] == ["failed"]
    assert any(tensorsift.folder.glob("out/waiting/*/*"))


@pytest.mark.parametrize(("line", "cause"), [("os._exit(7)", "exit status 7"), (HOG, "memory use")])
def test_a_snippet_that_dies_as_it_is_imported_is_an_error(tensorsift, root, line, cause):
    (tensorsift.folder / "bad.py").write_text(f"import os, time\n{line}\n{SINE}")
    numpy = root / "examples" / "numpy_adapter.py"
    said = tensorsift.refusal("minimize", "bad.py", "-o", "out.py", "--target", numpy, *SMALL)
    assert f"bad.py: importing the snippet ends its worker ({cause}" in said


def test_an_adapter_that_forks_is_not_imported_again_for_each_crash(tensorsift, adapter, tmp_path):
    def imports(forks):
        log = tmp_path / f"imports-{forks}"
        target = adapter("os.abort()", on_import=f"open({str(log)!r}, 'a').write('.')")
        target.write_text(target.read_text().replace("runs = 0", f"runs, forks = 0, {forks}"))
        flags = ["--target", target, "--ops", "sin", "--kind", "programs", "--runs", 1]
        status, summary = tensorsift.json("fuzz", *flags, "--jobs", 1, "--seed", 1, "--out", forks)
        assert (status, [f["kind"] for f in summary["findings"]]) == (1, ["crash"])
        assert tensorsift.is_tidy()
        return len(log.read_text())

    assert imports(True) <= 4 < imports(False)


def test_a_crash_on_a_slow_stage_leaves_a_parent_whose_compiler_is_set_up(
    tensorsift, adapter, tmp_path
):
    log = tmp_path / "set-ups"
    target = adapter("os.abort()", packs=True)
    set_up = (
        f"        self.log = getattr(self, 'log', None) or open({str(log)!r}, 'a').write('.')\n"
    )
    text = target.read_text().replace("runs = 0", "runs, forks = 0, True")
    target.write_text(text.replace("        def run(", set_up + "        def run(", 1))
    flags = ["--target", target, "--ops", "sin", "--kind", "programs", "--runs", 1]
    status, summary = tensorsift.fuzz(*flags)
    assert (status, [f["kind"] for f in summary["findings"]]) == (1, ["crash"])
    assert len(log.read_text()) <= 4
