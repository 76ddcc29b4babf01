"""What a campaign does with a pack that fails, takes a shortcut, or is overdue."""

import pytest

ADAPTER = """
import runpy, time
import numpy as np

class Adapter(runpy.run_path({base!r})["Adapter"]):
    stages = [{{"name": "eager"}}, {{"name": "fast", "parent": "eager", "packs": True, **{stage}}}]
    option_names = ("quick",)
    runs = 0

    def compile(self, function, stage, options):
        members = [v for k, v in function.__globals__.items() if k[0] == "f" and callable(v)]
        has_a_sine = any("sin" in member.__code__.co_names for member in members)
        is_quick, is_a_pack = "quick" in options, len(members) > 1

        def run(*arguments):
            self.runs += 1
            {code}
            return function(*arguments)
        return run

    def graph_runs(self):
        return self.runs
"""
SHORTCUT = {"shortcut": {"quick": "true"}, "prefers_shortcut": True}


@pytest.fixture
def campaign(tensorsift, tmp_path, root):
    def run(code, *flags, stage=None):
        base = str(root / "examples/numpy_adapter.py")
        (tmp_path / "a.py").write_text(ADAPTER.format(base=base, code=code, stage=stage or {}))
        only = ["--kind", "programs", "--ops", "sin,abs,neg", "--dtypes", "float32", "--blind"]
        return tensorsift.fuzz("--target", "a.py", *only, *flags)

    return run


def test_what_fails_only_by_the_shortcut_is_no_hit(campaign):
    status, summary = campaign("assert not (is_quick and has_a_sine)", "--runs", 60, stage=SHORTCUT)
    assert (status, summary["hits"]) == (0, 0)
    assert 0 < summary["shortcuts"] < summary["reached"]


def test_a_shortcut_that_mostly_misleads_is_given_up(campaign, tmp_path):
    code = "assert not is_quick; is_a_pack and open('whole pack', 'w').close()"
    status, summary = campaign(code, "--runs", 300, stage=SHORTCUT)
    assert (status, summary["hits"], summary["shortcuts"]) == (0, 0, 0)
    assert (tmp_path / "whole pack").exists()


def test_what_fails_by_the_shortcut_is_a_hit_if_it_fails_without(campaign):
    status, summary = campaign("assert not has_a_sine", "--runs", 30, stage=SHORTCUT)
    assert (status, {finding["kind"] for finding in summary["findings"]}) == (1, {"raises"})


def test_each_member_of_a_failed_pack_is_judged(campaign):
    whole = campaign("pass", "--runs", 60)[1]
    status, summary = campaign("assert not (is_a_pack and has_a_sine)", "--runs", 60)
    assert (status, summary["reached"]) == (0, whole["reached"])


@pytest.mark.slow
def test_an_overdue_pack_is_given_up_long_before_its_timeout(campaign, tmp_path):
    once = "open('slept', 'x').close() or time.sleep(200)"
    code = f"if is_a_pack and self.runs > 100 and not __import__('glob').glob('slept'): {once}"
    status, summary = campaign(code, "--time", "30s")
    assert (status, summary["hits"], (tmp_path / "slept").exists()) == (0, 0, True)
    assert summary["reached"] > 200
