"""`fuzz --baseline-python`, on versions of NumPy that differ in their bugs."""

import shlex
import subprocess
import sys

import pytest

# Loaded at the start of each interpreter, so that reproducers meet the same bugs.
PATCHES = """
import numpy as np

def off_by_one(name, where=lambda x: True):
    right = getattr(np, name)
    setattr(np, name, lambda x: (right(x) + 1).astype(x.dtype) if where(x) else right(x))

def refused(name):
    def refuse(x):
        raise TypeError(f"ufunc '{name}' not supported for the input types")
    setattr(np, name, refuse)
"""


@pytest.fixture
def version(tmp_path):
    def make(name, patches=""):
        folder = tmp_path / name
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(PATCHES + patches)
        python = folder / "python"
        path, real = shlex.quote(str(folder)), shlex.quote(sys.executable)
        python.write_text(f'#!/bin/sh\nPYTHONPATH={path} exec {real} "$@"\n')
        python.chmod(0o755)
        return python

    return make


@pytest.fixture
def fuzz(tensorsift, root):
    def run(python, *flags, runs=15):
        target = ["--target", root / "examples" / "numpy_adapter.py", "--python", python]
        only = ["--kind", "programs", "--dtypes", "float32", "--blind", "--runs", runs]
        return tensorsift.fuzz(*target, *only, *flags)

    return run


def operators(summary):
    return sorted({finding["title"].split("(")[0] for finding in summary["findings"]})


def counts(summary):
    return summary["baseline"]["wrong_in_both"], summary["baseline"]["unsupported"]


def exit_status(python, reproducer):
    return subprocess.run([python, reproducer], capture_output=True).returncode


def test_only_what_the_baseline_gets_right_is_reported(fuzz, version, tensorsift, tmp_path):
    old = version("old", "off_by_one('cos'); refused('tanh'); off_by_one('arctan')")
    new = version("new", "off_by_one('cos'); off_by_one('tanh'); off_by_one('sin')")
    status, summary = fuzz(new, "--baseline-python", old, "--ops", "sin,cos,tanh,atan", runs=60)
    assert (status, operators(summary), counts(summary)) == (1, ["sin"], (1, 1))
    reproducer = tmp_path / "out" / summary["findings"][0]["reproducer"]
    assert (exit_status(new, reproducer), exit_status(old, reproducer)) == (1, 0)

    _, merged = tensorsift.json("merge", "out", "--out", "all")
    assert merged["baseline"] == summary["baseline"]
    (old_bug,) = tmp_path.glob("all/baseline/wrong-in-both/findings/*/reproducer.py")
    assert (exit_status(new, old_bug), exit_status(old, old_bug)) == (1, 1)


@pytest.mark.slow
def test_a_regression_is_not_reduced_to_an_old_bug_of_its_operator(fuzz, version, tmp_path):
    old = version("old", "off_by_one('sin', lambda x: x.size == 1)")
    new = version("new", "off_by_one('sin')")
    status, summary = fuzz(new, "--baseline-python", old, "--ops", "sin")
    assert (status, operators(summary)) == (1, ["sin"])
    for finding in summary["findings"]:
        reproducer = tmp_path / "out" / finding["reproducer"]
        assert (exit_status(new, reproducer), exit_status(old, reproducer)) == (1, 0)


@pytest.mark.slow
def test_an_earlier_finding_that_is_wrong_in_both_does_not_fail_the_run(fuzz, version, tensorsift):
    python = version("only", "off_by_one('sin')")
    assert fuzz(python, "--ops", "sin")[0] == 1
    status, summary = fuzz(python, "--baseline-python", python, "--ops", "sin")
    assert (status, [finding["state"] for finding in summary["findings"]]) == (0, ["known"])
    assert counts(summary) == (1, 0)
    (tensorsift.folder / "known.toml").write_text("version = 1")
    for gate in (["report", "out"], ["merge", "out", "--out", "all"]):
        assert tensorsift(*gate, "--known", "known.toml").returncode == 0


def test_a_wrong_value_is_not_fixed_by_a_version_that_refuses_its_case(fuzz, version, tensorsift):
    fuzz(version("wrong", "off_by_one('sin')"), "--ops", "sin")
    tensorsift("accept", "out", "--known", "known.toml")
    _, summary = fuzz(version("lacking", "refused('sin')"), "--ops", "cos", "--known", "known.toml")
    assert {finding["state"] for finding in summary["findings"]} == {"known"}
    assert {entry["why"] for entry in summary["known"]} == {"the framework refuses its case"}


def test_the_baseline_has_no_planted_fault(tensorsift):
    flags = ["--fault", "neg-subtracts-from-zero", "--ops", "neg", "--kind", "programs", "--blind"]
    status, summary = tensorsift.fuzz(*flags, "--runs", 60, "--baseline-python", sys.executable)
    assert (status, len(summary["findings"]), counts(summary)) == (1, 1, (0, 0))


def test_a_baseline_that_does_not_start_is_an_error(tensorsift):
    done = tensorsift("fuzz", "--runs", 1, "--baseline-python", "/nowhere/python")
    assert done.returncode == 2
    assert "--baseline-python: cannot run /nowhere/python" in done.stderr
