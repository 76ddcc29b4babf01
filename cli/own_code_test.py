"""What runs under PyTorch's own interpreter: `tensorsift.check`, and the manual's examples."""

import os
import re
import shlex
import subprocess
import sysconfig
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def run_pytest(python_of):
    """PyTorch's environment borrows tensorsift and pytest from ours."""

    def run(folder, *arguments):
        command = [python_of("torch"), "-m", "pytest", "-p", "no:cacheprovider", *arguments]
        environment = {**os.environ, "PYTHONPATH": sysconfig.get_path("purelib")}
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return run


def save_example(page, folder):
    """Gives the words of its command."""
    text = page.read_text(encoding="utf-8")
    name = re.search(r"[Ss]ave this as `(\S+)`", text)[1]
    (folder / name).write_text(re.search(r"```python\n(.*?)```", text, re.S)[1])
    return shlex.split(re.search(r"```sh\n(.*?)```", text, re.S)[1])


@pytest.mark.parametrize("file", ["check_test.py", "interpreter_test.py", "export_test.py"])
def test_under_torch(run_pytest, file):
    done = run_pytest(Path(__file__).parent / "under_torch", "-q", "--noconftest", file)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_example_of_a_kernel_fails_as_the_manual_shows(run_pytest, root, tmp_path):
    page = root / "docs" / "check.md"
    done = run_pytest(tmp_path, *save_example(page, tmp_path)[1:])
    shown = re.search(r"^```\n(AssertionError.*?)```", page.read_text(), re.S | re.M)[1]
    assert done.returncode == 1
    assert [line for line in shown.splitlines() if line.strip() not in done.stdout] == []


@pytest.mark.parametrize(("page", "status"), [("backend.md", 1), ("models.md", 0)])
def test_the_example_of_a_campaign(tensorsift, root, tmp_path, python_of, page, status):
    command = save_example(root / "docs" / page, tmp_path)
    done = tensorsift(*command[1:], "--python", python_of("torch"), "--jobs", 1)
    assert done.returncode == status, done.stdout + done.stderr
