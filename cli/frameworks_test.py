"""Real frameworks, from the environments that `./dev frameworks` makes."""

import subprocess

import pytest

pytestmark = pytest.mark.slow

# Its wrong index changes from run to run, and now and then is one that is allowed.
LEFT_TO_CHANCE = {"uint8-min-index-is-garbage.py"}


@pytest.fixture
def python_of(root):
    def find(framework):
        python = root / ".venvs" / framework / "bin" / "python"
        if not python.exists():
            pytest.skip(f"needs ./dev frameworks {framework}")
        return python

    return find


@pytest.mark.parametrize("target", ["torch:dynamo", "paddle:sot"])
def test_short_campaign(tensorsift, python_of, tmp_path, target):
    """Released frameworks have bugs, so a finding is no failure; an unproven one is."""
    python = python_of(target.partition(":")[0])
    flags = ["--target", target, "--python", python, "--kind", "snippets", "--runs", 40]
    status, summary = tensorsift.fuzz(*flags)
    fresh = [finding for finding in summary["findings"] if finding["state"] == "new"]
    assert (status, summary["cases"]) == (int(bool(fresh)), 40)
    assert summary["compiled"] >= 10
    for finding in fresh[:2]:
        reproducer = tmp_path / "out" / finding["reproducer"]
        done = subprocess.run([python, reproducer], capture_output=True, text=True)
        assert done.returncode == 1, done.stderr
        assert "expected" in done.stdout


@pytest.mark.parametrize("framework", ["torch", "paddle", "paddle-2.6", "jax", "oneflow"])
def test_the_corpus_still_diverges_at_its_stages(tensorsift, python_of, root, framework):
    files = sorted((root / "corpus" / framework).glob("*.py"))
    files = [file for file in files if file.name not in LEFT_TO_CHANCE]
    _, lines = tensorsift.json_lines("replay", "--python", python_of(framework), *files)
    stages = {str(f): f.read_text().partition("# target: ")[2].split()[0] for f in files}
    assert {line["file"]: (line["verdict"], line["stage"]) for line in lines} == {
        file: ("diverge", stage) for file, stage in stages.items()
    }
