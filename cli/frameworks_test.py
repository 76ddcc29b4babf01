"""Real frameworks, from the environments that `./dev frameworks` makes."""

import subprocess

import pytest

pytestmark = pytest.mark.slow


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
    _, lines = tensorsift.json_lines("replay", "--python", python_of(framework), *files)
    stages = [f.read_text().partition("# target: ")[2].split()[0] for f in files]
    assert [(line["verdict"], line["stage"]) for line in lines] == [("diverge", s) for s in stages]
