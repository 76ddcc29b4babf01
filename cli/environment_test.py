"""Wrong interpreters, full disks and read-only folders."""

import subprocess
import sys
from pathlib import Path

import pytest

FIND_NEG = ["--fault", "neg-subtracts-from-zero", "--ops", "neg", "--kind", "programs"]
FULL = "No space left on device"
AS_OLD_PYTHON = (
    "import platform, runpy, sys; sys.version_info = (3, 8); "
    "platform.python_version = lambda: '3.8.0'; runpy.run_path(sys.argv[1])"
)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("exit 0", "is not a working Python interpreter (exit status 0)"),
        (
            f'[ "$1" = -c ] || set -- -c "{AS_OLD_PYTHON}" "$1"; exec {sys.executable} "$@"',
            "3.9 or later is needed, and this is 3.8.0",
        ),
        (f'exec {sys.executable} -S "$@"', "numpy is not installed in"),
    ],
    ids=["not Python", "too old", "no NumPy"],
)
def test_an_unfit_interpreter_is_explained(tensorsift, tmp_path, script, cause):
    python = tmp_path / "my python"
    python.write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    assert cause in tensorsift.refusal("fuzz", "--python", python)
    assert not (tmp_path / "tensorsift-out").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--python", "/no/python"], "cannot run /no/python: No such file"),
        (["--python", sys.prefix], f"such as {sys.prefix}/bin/python"),
        (["--python", __file__], f"cannot run {__file__}: Permission denied"),
        (["--python", sys.executable, "--target", "oneflow"], "oneflow is not installed in"),
    ],
    ids=["missing", "a folder", "not executable", "no framework"],
)
def test_a_wrong_python_is_named(tensorsift, flags, cause):
    assert cause in tensorsift.refusal("fuzz", *flags)


def test_a_missing_temporary_folder_is_named(tensorsift):
    tensorsift.temporary.rmdir()
    assert f"{tensorsift.temporary}: No such file" in tensorsift.refusal("fuzz")


class Disk:
    """16 MB at `disk` in the working folder, which only the program and `seen` can see."""

    def __init__(self, holder, path):
        self.path = path
        self.seen = Path(f"/proc/{holder.pid}/root") / path.relative_to("/")
        self.enter = ["nsenter", f"-t{holder.pid}", "-U", "-m", "--preserve-credentials"]
        self.enter += ["env", "-C", path.parent]
        self.filling = f"cat /dev/zero >{path}/ballast 2>&-"

    def fill(self):
        subprocess.run([*self.enter, "sh", "-c", self.filling])

    def make_room(self):
        (self.seen / "ballast").unlink()

    def protect(self):
        subprocess.run([*self.enter, "mount", "-o", "remount,ro,bind", self.path], check=True)

    def contents(self):
        files = (path for path in self.seen.rglob("*") if path.is_file() and path.name != "ballast")
        return {path: path.read_bytes() for path in files}


@pytest.fixture
def disk(tensorsift, tmp_path):
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=16m none "$0" && echo mounted && exec cat'
    command = ["unshare", "-rm", "sh", "-c", script, tmp_path / "disk"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system allows no private mounts")
        disk = Disk(holder, tmp_path / "disk")
        tensorsift.prefix = disk.enter
        yield disk


@pytest.mark.slow
@pytest.mark.parametrize(("spoil", "cause"), [(Disk.fill, FULL), (Disk.protect, "Read-only")])
def test_a_disk_that_takes_nothing_is_named_and_loses_nothing(tensorsift, disk, spoil, cause):
    campaign = [*FIND_NEG, "--runs", 40, "--seed", 1, "--jobs", 1, "--out", "disk/out"]
    assert tensorsift("fuzz", *campaign).returncode == 1
    (disk.seen / "known.toml").write_text("version = 1\n# ours\n")
    (disk.seen / "link.toml").symlink_to("known.toml")
    before = disk.contents()
    spoil(disk)
    for name, command in {
        "disk/out/": ["fuzz", *campaign],
        "disk/new": ["verify", "--out", "disk/new"],
        "disk/known.toml": ["accept", "disk/out", "--known", "disk/known.toml"],
        "disk/link.toml": ["accept", "disk/out", "--known", "disk/link.toml"],
        "disk/out/report.html": ["report", "disk/out"],
        "disk/cases": ["generate", "--count", 1, "--out", "disk/cases"],
    }.items():
        said = tensorsift.refusal(*command)
        assert name in said
        assert cause in said or "disk is full" in said
    assert before.items() <= disk.contents().items()


def test_a_campaign_whose_disk_fills_resumes_with_its_hit(tensorsift, disk, adapter):
    fill_once = f"os.path.exists('filled') or os.system('touch filled; {disk.filling}')"
    has_a_hit = "__import__('glob').glob('disk/out/waiting/*/[0-9]*')"
    target = adapter(f"{has_a_hit} and ({fill_once}); raise ValueError('no')")
    flags = ["--target", target, "--kind", "programs", "--jobs", 1, "--out", "disk/out"]
    said = tensorsift.refusal("fuzz", *flags, "--ops", "sin", "--runs", 10)
    assert "disk/out/" in said
    # SQLite has its own words, and its write may be the first to fail.
    assert FULL in said or "disk is full" in said
    disk.make_room()
    status, summary = tensorsift.json("fuzz", *flags, "--ops", "abs", "--runs", 1)
    assert (status, [finding["kind"] for finding in summary["findings"]]) == (1, ["raises"])


@pytest.mark.parametrize("then", ["raise RuntimeError('cannot compile')", "os.abort()"])
def test_a_compiler_that_runs_out_of_disk_is_no_finding(tensorsift, disk, adapter, then):
    tensorsift.temporary = disk.path
    target = adapter(f"os.system('{disk.filling}'); {then}")
    flags = ["--target", target, "--ops", "sin", "--runs", 10, "--jobs", 1, "--out", "out"]
    said = tensorsift.refusal("fuzz", *flags)
    assert (str(disk.path) in said, FULL in said) == (True, True)
    assert not any(tensorsift.folder.glob("out/waiting/*/*"))
    assert [path.name for path in disk.seen.iterdir()] == ["ballast"]


def test_output_that_is_lost_is_an_error(tensorsift):
    tensorsift.prefix = ["sh", "-c", 'exec "$@" >/dev/full', "sh"]
    assert "standard output" in tensorsift.refusal("faults", "--json")
