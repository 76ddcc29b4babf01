"""Tests that run under PyTorch's own interpreter."""

import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("file", ["check_test.py", "interpreter_test.py", "export_test.py"])
def test_under_torch(torch_pytest, file):
    command = [torch_pytest, "-q", "--noconftest", file]
    folder = Path(__file__).parent / "under_torch"
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
