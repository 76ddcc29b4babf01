"""The states of findings across runs, and the file of known ones."""

import shutil

import pytest

UNIQUE = "unique-ignores-is-sorted"
NEG = "neg-subtracts-from-zero"
EXTREME = "vector-extreme-drops-nan"
FIND_UNIQUE = ["--fault", UNIQUE, "--ops", "unique", "--kind", "programs", "--runs", 80]
FIND_NEG = ["--fault", NEG, "--ops", "neg", "--kind", "programs", "--runs", 40]
ELSEWHERE = ["--ops", "abs", "--kind", "programs", "--runs", 3]
KNOWN = ["--known", "known.toml"]


@pytest.fixture
def states(tensorsift):
    def run(*flags):
        status, summary = tensorsift.fuzz(*flags)
        return status, {finding["id"]: finding["state"] for finding in summary["findings"]}

    return run


@pytest.fixture
def afresh(tensorsift, tmp_path):
    """A run as in CI: its exit status, states, and verdicts on the known entries."""

    def run(*flags):
        shutil.rmtree(tmp_path / "out")
        status, summary = tensorsift.fuzz(*ELSEWHERE, *KNOWN, *flags)
        found = [finding["state"] for finding in summary["findings"]]
        return status, found, [entry["status"] for entry in summary["known"]]

    return run


@pytest.mark.slow
def test_the_whole_life_of_a_finding(tensorsift, states, tmp_path):
    status, found = states(*FIND_UNIQUE)
    (first,) = found
    assert (status, found[first]) == (1, "new")

    assert tensorsift.json("accept", "out", *KNOWN) == (0, {"accepted": 1})
    assert tensorsift.json("accept", "out", *KNOWN) == (0, {"accepted": 0})
    assert states(*FIND_UNIQUE, *KNOWN) == (0, {first: "known"})

    both = ["--fault", f"{UNIQUE},{NEG}", "--ops", "unique,neg", "--kind", "programs", "--runs", 80]
    status, found = states(*both, *KNOWN)
    (second,) = found.keys() - {first}
    assert (status, found) == (1, {first: "known", second: "new"})

    assert states(*ELSEWHERE, *KNOWN, "--fault", UNIQUE) == (0, {first: "known", second: "fixed"})
    done = tensorsift("fuzz", *ELSEWHERE, *KNOWN, "--out", "out")
    assert done.returncode == 0
    assert f"Known finding {first} no longer reproduces" in done.stdout

    assert states(*FIND_NEG, *KNOWN) == (1, {first: "fixed", second: "regressed"})
    assert states(*FIND_NEG, *KNOWN) == (1, {first: "fixed", second: "regressed"})
    assert [run["status"] for run in tensorsift.runs()] == ["finished"] * 7
    assert (tmp_path / "out" / "findings" / second / "issue.md").exists()


@pytest.mark.slow
def test_a_fresh_folder_tells_what_is_gone_from_what_was_not_met(tensorsift, afresh, tmp_path):
    tensorsift.fuzz(*FIND_UNIQUE)
    tensorsift("accept", "out", *KNOWN)
    assert afresh("--fault", UNIQUE) == (0, ["known"], ["reproduces"])
    assert afresh() == (0, [], ["gone"])
    assert afresh("--target", "engine:legacy") == (0, [], ["unchecked"])
    known = tmp_path / "known.toml"
    known.write_text(known.read_text().partition("case = ")[0])
    assert afresh() == (0, [], ["unchecked"])


@pytest.mark.slow
def test_an_entry_holds_only_within_its_limits(tensorsift, adapter, afresh, tmp_path):
    target = adapter("raise RuntimeError('no sines')")
    text = target.read_text()

    def under(version):
        target.write_text(text.replace("    runs = 0", f"    runs = 0\n    version = {version!r}"))
        return ["--target", target]

    tensorsift.fuzz(*under("2.14.1+cpu"), "--ops", "sin", "--kind", "programs", "--runs", 20)
    tensorsift("accept", "out", *KNOWN, "--versions", ">=2.13, <2.15", "--device", "cpu")
    assert afresh(*under("2.14.2"))[:2] == (0, ["known"])
    assert afresh(*under("2.15.0.dev1"))[:2] == (1, ["new"])
    known = tmp_path / "known.toml"
    known.write_text(known.read_text().replace('device = "cpu"', 'device = "cuda"'))
    assert afresh(*under("2.14.2"))[:2] == (1, ["new"])


def test_a_finding_that_needs_an_option_is_not_gone_without_it(tensorsift, adapter, afresh):
    target = adapter("raise RuntimeError('no sines')")
    tensorsift.fuzz("--target", target, "--option", "dynamic", "--ops", "sin", "--runs", 20)
    tensorsift("accept", "out", *KNOWN)
    adapter("pass")
    assert set(afresh("--target", target)[2]) == {"unchecked"}
    assert set(afresh("--target", target, "--option", "dynamic")[2]) == {"gone"}


def test_accept_leaves_what_people_wrote(tensorsift, tmp_path):
    tensorsift.fuzz(*FIND_NEG)
    ours = (
        b'\xef\xbb\xbf# ours\r\nversion = 1\r\n[[finding]]\r\nid = "0123abcd"\r\nticket = 7 # soon'
    )
    (tmp_path / "known.toml").write_bytes(ours)
    assert tensorsift.json("accept", "out", *KNOWN) == (0, {"accepted": 1})
    written = (tmp_path / "known.toml").read_bytes()
    assert written.startswith(ours + b"\r\n")
    assert written.count(b"\n") == written.count(b"\r\n")
    assert len(written) < 1000
    assert tensorsift.fuzz(*FIND_NEG, *KNOWN)[0] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('versions = "newest"', "not a range of versions"),
        ("versions = 2.14", "in quotes"),
        ('version = "2.14"', "limited by `versions`"),
        ('device = "gpu"', '"cpu" or "cuda"'),
        ("case = '{}'", "not a tensorsift case"),
    ],
)
def test_a_bad_entry_is_named_by_its_line(tensorsift, tmp_path, line, cause):
    (tmp_path / "known.toml").write_text(f'version = 1\n[[finding]]\nid = "0123abcd"\n{line}\n')
    done = tensorsift("fuzz", *KNOWN)
    assert (done.returncode, "known.toml, line 4" in done.stderr) == (2, True)
    assert cause in done.stderr


@pytest.mark.slow
def test_an_entry_covers_the_operators_that_were_seen_to_fail_alike(tensorsift):
    flags = ["--fault", EXTREME, "--kind", "programs", "--blind", "--runs", 600]
    (first,) = tensorsift.fuzz(*flags, "--ops", "amax")[1]["findings"]
    assert "value: NaN" in first["conditions"]
    assert any(text.startswith("operator: amax or amin") for text in first["conditions"])
    tensorsift("accept", "out", *KNOWN)
    status, summary = tensorsift.fuzz(*flags, "--ops", "amin", *KNOWN)
    (both,) = summary["findings"]
    assert (status, both["id"], both["state"], both["variants"]) == (0, first["id"], "known", [])
    assert both["hits"] > first["hits"]


@pytest.mark.slow
def test_a_flaky_finding_has_its_rate_measured_until_it_settles(tensorsift, adapter, tmp_path):
    script, calls = tmp_path / "fault.py", tmp_path / "calls"
    target = adapter(f"exec(open({str(script)!r}).read())")

    def when_failing(condition, ops="abs"):
        script.write_text(
            f"with open({str(calls)!r}, 'a') as calls: calls.write('.')\n"
            f"call = os.path.getsize({str(calls)!r})\n"
            f"if {condition}: raise RuntimeError('no sines')\n"
        )
        flags = ["--target", target, "--ops", ops, "--kind", "programs", "--runs", 12]
        status, summary = tensorsift.fuzz(*flags)
        (finding,) = summary["findings"]
        return status, finding["state"], finding.get("rate")

    status, state, rate = when_failing("call % 3", ops="sin")
    assert (status, state) == (1, "flaky")
    assert 0.5 <= rate <= 0.8
    status, state, rate = when_failing("call % 4 == 0")
    assert (status, state) == (1, "flaky")
    assert 0.1 <= rate <= 0.4
    assert when_failing("True") == (1, "new", None)
    assert when_failing("False") == (0, "fixed", None)


def test_a_run_keeps_its_course_and_what_it_tested(tensorsift):
    flags = ["--fault", NEG, "--ops", "neg", "--dtypes", "float32", "--kind", "programs"]
    _, summary = tensorsift.fuzz(*flags, "--runs", 50)
    (run,) = tensorsift.runs()
    assert (run["fault"], run["seed"], run["version"]) == (NEG, 1, summary["version"])
    assert run["samples"] == sorted(run["samples"])
    assert run["samples"][-1][1:] == [50, summary["coverage"], 1]
    assert summary["coverage"] > 100
    assert 40 <= run["operators"]["neg"]["float32"][0] <= 50
    assert run["operators"]["sin"]["float32"] == [0, 0]
