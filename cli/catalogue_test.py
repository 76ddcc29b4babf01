"""Campaigns on a catalogue, against NumPy with a compiler that gets some functions wrong."""

import json
import subprocess
import sys

import pytest

# `fast` runs `f` with other functions in NumPy. They may look at the option `unroll`.
ADAPTER = '''
import runpy

FAST = """
def fast(f, unroll):
    import numpy as np
    real = dict(vars(np))
    wrong = {wrong}

    def run(*arguments):
        vars(np).update(wrong)
        try:
            return f(*arguments)
        finally:
            vars(np).update({{name: real[name] for name in wrong}})

    return run
"""
exec(FAST)


class Adapter(runpy.run_path({base!r})["Adapter"]):
    stages = [{{"name": "eager"}}, {{"name": "fast", "parent": "eager", "packs": True}}]
    option_names = ("unroll",)
    catalogue = {rows!r}
    harvester = {harvester!r}
    runs = 0

    def variations(self):
        half = {{"percent": 50, "stage": "fast"}}
        shortcut = {{"options": {{"unroll": "0"}}, "is_a_shortcut": True}}
        return [{{**half, **shortcut}}, {{**half, "options": {{"unroll": "2+4+8"}}, **{leaning}}}]

    def compile(self, function, stage, options):
        return fast(function, options.get("unroll"))

    def graph_runs(self):
        self.runs += 1
        return self.runs

    def spelling(self, stage, options, fact):
        compiled = f"fast(f, {{options.get('unroll')!r}})" if stage == "fast" else "f"
        return {{"helpers": [FAST], "compiled": compiled}}
'''
ROWS = """
np.roll: np.roll(<any A,B>, [|1|-2|][||, axis=0|])
np.take: np.take(<any N,*>, <index:N K>, 0)
common.arithmetic: <any *> [|+|*|] <any *>
motif.centre:
  $a = <any A,B>
  $a - np.mean($a, [|0|-1|], keepdims=True)
"""
IGNORES_THE_AXIS = "{'roll': lambda a, shift, axis=None: real['roll'](a, shift)}"
ONLY_WHEN_LARGE = "{'take': lambda a, *rest: real['take'](a, *rest) + (a.size > 1024)}"
ONLY_WHEN_UNROLLED = "{'take': lambda a, *rest: real['take'](a, *rest) + ('4' in str(unroll))}"
ONLY_ON_THE_SHORTCUT = "{'take': lambda a, *rest: real['take'](a, *rest) + (unroll == '0')}"
TAKES_ANY_AXIS = "{'flip': lambda a, axis: real['flip'](a, min(axis, a.ndim - 1))}"


@pytest.fixture
def target(tmp_path, root, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def write(wrong="{}", rows=ROWS, harvester=None, leaning="{}"):
        base = str(root / "examples" / "numpy_adapter.py")
        script = tmp_path / "harvest.py"
        script.write_text(harvester or "")
        fields = {"wrong": wrong, "rows": rows, "harvester": harvester and str(script)}
        (tmp_path / "fast.py").write_text(ADAPTER.format(base=base, leaning=leaning, **fields))
        return "--target", "fast.py"

    return write


@pytest.fixture
def fuzz(tensorsift, target):
    def run(*flags, runs=80, **adapter):
        return tensorsift.fuzz(*target(**adapter), "--kind", "catalogue", "--runs", runs, *flags)

    return run


def test_an_issue_has_a_float64_baseline_and_a_short_script(fuzz, tmp_path):
    rows = "np.sqrt: np.sqrt(<positive A>)"
    _, summary = fuzz(wrong="{'sqrt': lambda a: real['sqrt'](a) * 2}", rows=rows, runs=8)
    home = (tmp_path / "out" / summary["findings"][0]["reproducer"]).parent
    details = json.loads((home / "details.json").read_text())
    assert float(details["baseline"]["result"]) * 2 == pytest.approx(
        float(details["fact"]["actual"])
    )
    code = details["script"]["text"]
    assert code in (home / "issue.md").read_text()
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "AssertionError" in done.stderr


def test_a_sound_compiler_gives_no_finding_and_sees_each_name(fuzz, tensorsift):
    status, summary = fuzz()
    assert (status, summary["findings"], summary["unrunnable"]) == (0, [], 0)
    reach = tensorsift.runs()[0]["extra"]["catalogue"]
    assert reach["compiled"] == ["common.arithmetic", "motif.centre", "np.roll", "np.take"]


@pytest.mark.parametrize(
    ("wrong", "conditions"),
    [
        (IGNORES_THE_AXIS, ["argument: axis", "call: roll"]),
        (ONLY_WHEN_LARGE, ["call: take", "size: at least 1024"]),
        (ONLY_WHEN_UNROLLED, ["call: take", "option: unroll=4"]),
    ],
    ids=["keyword", "size", "option"],
)
def test_a_fault_is_one_finding_that_says_what_it_needs(fuzz, tmp_path, wrong, conditions):
    status, summary = fuzz(wrong=wrong)
    (finding,) = summary["findings"]
    assert (status, finding["conditions"], finding["statements"]) == (1, conditions, 1)
    reproducer = tmp_path / "out" / finding["reproducer"]
    done = subprocess.run([sys.executable, reproducer], capture_output=True, text=True)
    assert done.returncode == 1, done.stderr


def test_where_eager_is_the_wrong_side_the_finding_is_its_own(tensorsift, target, tmp_path):
    flags = target(wrong="{'tanh': real['exact']}", rows="np.tanh: np.tanh(<any A>)")
    with (tmp_path / "fast.py").open("a") as adapter:
        adapter.write("import numpy as np\nnp.exact, np.tanh = np.tanh, np.arctan\n")
    summary = tensorsift.fuzz(*flags, "--kind", "catalogue", "--runs", 4)[1]
    assert {finding["stage"].rpartition(":")[2] for finding in summary["findings"]} == {"eager"}


def test_a_call_that_only_eager_refuses_is_a_finding(fuzz):
    _, summary = fuzz(wrong=TAKES_ANY_AXIS, rows="np.flip: np.flip(<any A,B>, [|0|2|])")
    assert [finding["kind"] for finding in summary["findings"]] == ["missing-error"]


def test_an_option_that_the_user_fixes_is_not_varied(fuzz):
    assert fuzz("--option", "unroll=2", wrong=ONLY_WHEN_UNROLLED)[1]["findings"] == []


def test_an_option_draws_the_names_on_which_it_acts(tensorsift, target, tmp_path):
    rows = "".join(f"np.add{i}: <any A> + {i}\n" for i in range(99)) + "np.sin: np.sin(<any A>)"

    def sines(out, leaning):
        flags = [*target(rows=rows, leaning=leaning), "--kind", "catalogue", "--count", 200]
        tensorsift("generate", *flags, "--out", out)
        return sum("np.sin" in path.read_text() for path in (tmp_path / out).iterdir())

    assert sines("leaning", "{'favours': 'sin'}") > 25 > sines("plain", "{}")


@pytest.mark.parametrize(("favours", "cause"), [("'sin('", "'sin('"), (None, "variations")])
def test_a_wrong_variation_is_refused(tensorsift, target, favours, cause):
    flags = target(leaning=f"{{'favours': {favours}}}")
    assert cause in tensorsift.refusal("fuzz", *flags, "--runs", 1)


def test_what_only_a_shortcut_gets_wrong_is_no_hit(fuzz):
    status, summary = fuzz(wrong=ONLY_ON_THE_SHORTCUT)
    assert (status, summary["hits"]) == (0, 0)


def test_an_accepted_finding_covers_another_seed_and_no_other_fault(fuzz, tensorsift, target):
    fuzz(wrong=IGNORES_THE_AXIS)
    assert tensorsift("accept", "out", "--known", "known.toml").returncode == 0

    def gate(wrong, out):
        flags = ["--kind", "catalogue", "--runs", 400, "--jobs", 1, "--seed", 2, "--out", out]
        return tensorsift("fuzz", *target(wrong), *flags, "--known", "known.toml").returncode

    assert gate(IGNORES_THE_AXIS, "same") == 0
    assert gate(f"{{**{IGNORES_THE_AXIS}, **{ONLY_WHEN_UNROLLED}}}", "more") == 1


def test_ops_takes_a_name_of_the_catalogue(fuzz, tensorsift, target):
    assert fuzz("--ops", "np.take", wrong=IGNORES_THE_AXIS)[0] == 0
    assert "np.roll" in tensorsift.refusal("fuzz", *target(), "--ops", "np.rol")


def test_harvested_rows_are_listed_and_kept(tensorsift, target, tmp_path):
    flags = target(harvester="open('ran', 'a').write('.'); print('np.sin: np.sin(<any *>)')")
    for _ in range(2):
        names = [entry["name"] for entry in tensorsift.json("ops", *flags)[1]]
        assert {"np.sin", "np.roll"} <= set(names)
    assert (tmp_path / "ran").read_text() == "."


def test_a_list_that_cannot_be_read_is_said_so(tensorsift, target):
    flags = target(harvester="import no_such_list")
    done = tensorsift("fuzz", *flags, "--kind", "catalogue", "--runs", 10, "--jobs", 1)
    assert "could not be read" in done.stdout and "no_such_list" in done.stdout


def test_check_lists_the_rows_that_eager_does_not_run(tensorsift, target):
    flags = target(rows=ROWS + "np.typo: np.rolll(<any A>, 1)")
    status, (failing,) = tensorsift.json("ops", "--check", *flags)
    assert (status, failing["name"]) == (1, "np.typo")
    assert "rolll" in failing["why"]


def test_a_wrong_row_is_refused_with_its_text(tensorsift, target):
    flags = target(rows="np.sin: np.sin(<real A>)")
    assert "np.sin(<real A>)" in tensorsift.refusal("fuzz", *flags, "--runs", 1)


@pytest.mark.slow
def test_rows_that_never_run_end_only_a_campaign_that_asks_for_them(tensorsift, target):
    flags = [*target(rows="np.typo: np.rolll(<any A>, 1)"), "--runs", 30, "--jobs", 1]
    assert "no row of the catalogue" in tensorsift.refusal("fuzz", *flags, "--kind", "catalogue")
    assert "0 of 1 names" in tensorsift("fuzz", *flags).stdout


def test_each_row_that_crashes_eager_is_a_finding(fuzz):
    rows = "import os\nos.abort: os.abort(*<any 0>)\nos.kill: os.kill(os.getpid(), 11) or <any>"
    status, summary = fuzz(rows=rows, runs=8)
    assert (status, [finding["kind"] for finding in summary["findings"]]) == (1, ["crash"] * 2)


def test_unique_indices_never_repeat(tensorsift, target, tmp_path):
    flags = target(rows="np.pick: <unique:N K> + 0")
    tensorsift("generate", *flags, "--ops", "sin,np.pick", "--count", 40, "--out", "cases")
    texts = [path.read_text() for path in (tmp_path / "cases").iterdir()]
    picking = [text for text in texts if "v0 = x0 + " in text]
    assert 0 < len(picking) < len(texts)
    assert all("argsort" in text and "randint" not in text for text in picking)


def test_an_empty_result_with_huge_extents_is_dropped(tensorsift, target):
    flags = target(rows="np.wide: np.zeros((0, 2000, 2000)) + <any 1>")
    (failing,) = tensorsift.json("ops", "--check", *flags)[1]
    assert "too large" in failing["why"]


def test_a_program_too_long_to_compile_is_dropped(tensorsift, target):
    flags = target(rows="np.parts: list(<any 999,2>)")
    (failing,) = tensorsift.json("ops", "--check", *flags)[1]
    assert "steps too many" in failing["why"]
