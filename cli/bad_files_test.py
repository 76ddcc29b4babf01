"""Files that are damaged, too large or too deep."""

import json
import shutil

import pytest

FIND_NEG = ["--fault", "neg-subtracts-from-zero", "--ops", "neg", "--kind", "programs"]
RESUME = ["fuzz", *FIND_NEG, "--runs", 1, "--jobs", 1, "--out", "out"]
SNIPPET = "def f(x):\n    return {}\ndef inputs():\n    return [(1,)]\n"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return tmp_path_factory.mktemp("original") / "out"


@pytest.fixture
def out(tensorsift, original, tmp_path):
    """A campaign folder with one finding."""
    if not original.exists():
        tensorsift("fuzz", *FIND_NEG, "--runs", 40, "--seed", 1, "--jobs", 1, "--out", original)
    return shutil.copytree(original, tmp_path / "out")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:5000],
        lambda data: b"no database\n" * 400,
        lambda data: data[:8192] + bytes(4096) + data[12288:],
    ],
    ids=["emptied", "cut", "overwritten", "a page zeroed"],
)
def test_a_damaged_database_is_named_and_left_alone(tensorsift, out, damage):
    database = out / "campaign.sqlite"
    damaged = damage(database.read_bytes())
    database.write_bytes(damaged)
    for command in (RESUME, ["report", "out"], ["merge", "out", "--out", "all"]):
        assert "out/campaign.sqlite is damaged" in tensorsift.refusal(*command)
    assert database.read_bytes() == damaged


def test_the_damaged_case_of_a_finding_is_named(tensorsift, out):
    (case,) = out.glob("findings/*/case.json")
    whole = case.read_text()
    case.write_text(whole[:100])
    for command in (RESUME, ["accept", "out", "--known", "known.toml"]):
        assert f"{case.parent.name}/case.json: the case is damaged" in tensorsift.refusal(*command)
    case.write_text(whole)
    assert tensorsift(*RESUME).returncode == 1


def test_a_damaged_waiting_hit_is_named_and_set_aside(tensorsift, out):
    hit = out / "waiting" / "engine" / "hit"
    hit.write_text("{")
    assert "hit is damaged" in tensorsift.refusal(*RESUME)
    assert hit.with_name(".damaged-hit").read_text() == "{"
    assert tensorsift(*RESUME).returncode == 1


def test_a_damaged_file_of_the_corpus_is_named_and_passed_over(tensorsift, out):
    (out / "corpus" / "cut").write_text('{"body": [')
    done = tensorsift(*RESUME)
    assert (done.returncode, "out/corpus/cut is damaged" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version = 1\n[[finding\n", "known.toml, line 2"),
        (b"version = 1\n# gr\xf6\xdfer\n", "known.toml, line 2"),
        ("version = 1\n".encode("utf-16"), "known.toml is UTF-16"),
    ],
    ids=["cut", "Latin-1", "UTF-16"],
)
def test_a_damaged_known_file_is_named_and_left_alone(tensorsift, out, content, cause):
    known = out.with_name("known.toml")
    known.write_bytes(content)
    for command in (RESUME, ["accept", "out"]):
        assert cause in tensorsift.refusal(*command, "--known", "known.toml")
    assert known.read_bytes() == content


@pytest.mark.parametrize(
    ("save", "state"),
    [
        (lambda text: text.replace("\n", " \r\n").encode("utf-8-sig"), "known"),
        (lambda text: text.replace("\n", "\n\t").rstrip().encode(), "known"),
        (lambda text: b"", "new"),
    ],
    ids=["Windows", "indented", "emptied"],
)
def test_a_known_file_is_read_as_people_save_it(tensorsift, out, save, state):
    known = out.with_name("known.toml")
    tensorsift("accept", "out", "--known", known)
    known.write_bytes(save(known.read_text()))
    assert [f["state"] for f in tensorsift.json(*RESUME, "--known", known)[1]["findings"]] == [
        state
    ]


def test_a_gate_says_what_it_replays_and_only_counts_known_findings(tensorsift, out):
    tensorsift("accept", "out", "--known", "known.toml")
    done = tensorsift(*RESUME, "--known", "known.toml")
    assert done.stderr.splitlines()[:2] == [
        "resuming out: replaying its findings",
        "replaying the known findings",
    ]
    assert ("1 known finding." in done.stdout, "reproducer.py" in done.stdout) == (True, False)


def test_accept_keeps_the_permissions_of_its_file(tensorsift, out):
    known = out.with_name("bekannte Fälle.toml")
    known.touch(0o600)
    assert tensorsift.json("accept", "out", "--known", known) == (0, {"accepted": 1})
    assert known.stat().st_mode & 0o777 == 0o600


def test_files_beyond_the_limits_are_refused_with_the_limit(tensorsift, out, tmp_path):
    (stored,) = out.glob("findings/*/case.json")
    case = json.loads(stored.read_text())
    case["calls"][0][0]["value"]["shape"] = [2**20 + 1]
    files = {
        "long.py": (SNIPPET.format("x") + "#" * 2**22, "at most 4 MB"),
        "brackets.py": (SNIPPET.format("(" * 300 + "x" + ")" * 300), "too many nested"),
        "chain.py": (SNIPPET.format("-" * 10**5 + "x"), "nested more deeply"),
        "deep.json": ('{"body": ' + "[" * 10**6, "more than 200 levels"),
        "wide.json": (json.dumps(case), "more than 2^20 elements"),
    }
    for name, (text, _) in files.items():
        (tmp_path / name).write_text(text)
    status, (endless, *lines) = tensorsift.json_lines("replay", "/dev/zero", *files)
    assert (status, "limit of 64 MB" in endless["error"]) == (2, True)
    for line, (_, cause) in zip(lines, files.values(), strict=True):
        assert cause in line["error"]


def test_a_long_expression_is_judged(tensorsift, root, tmp_path):
    # Whatever visits an operand twice at each level would never end.
    text = SNIPPET.format(" + ".join(["x"] * 150)).replace("(1,)", "(np.ones(2),)")
    (tmp_path / "s.py").write_text("import numpy as np\n" + text)
    _, line = tensorsift.json("replay", "s.py", "--target", root / "examples" / "numpy_adapter.py")
    assert (line["verdict"], line["judge"]) == ("agree", "reference")


def test_an_adapter_is_read_as_people_save_it(tensorsift, root, tmp_path):
    text = (root / "examples" / "numpy_adapter.py").read_text() + "größe = 1  # größer\n"
    saved = text.replace("    ", "\t").replace("\n", "\r\n").encode("utf-8-sig")
    (tmp_path / "mein Prüfling.PY").write_bytes(saved)
    (tmp_path / "s.py").write_text("# target: mein Prüfling.PY\n" + SNIPPET.format("x"), "utf-8")
    assert tensorsift.json("replay", "s.py")[1]["verdict"] == "agree"


def test_a_misspelt_key_of_a_dialect_is_refused(tensorsift, adapter):
    target = adapter("pass")
    dialect = 'Adapter.dialect = {"extends": "numpy", "flush_denormals": True}\n'
    target.write_text(target.read_text() + dialect)
    assert "did you mean 'flushes_denormals'?" in tensorsift.refusal("fuzz", "--target", target)
