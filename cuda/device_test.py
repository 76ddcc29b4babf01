"""The device through the Python module. Each test has a process of its own, as the choice between a
GPU and the simulated device is made once."""

import os
import subprocess
import sys

import pytest

STAGES = """
import numpy as np

def f(x, y):
    z = (x * y + 1).tanh().cumsum(1)
    if x.shape[0] > 1:
        z = z @ y.transpose(0, 1)
    return z.softmax(0).amax()

def value_and_gradient(function):
    x = engine.to_tensor(np.linspace(-1, 1, 12).reshape(3, 4))
    x.stop_gradient = False
    result = function(x, engine.to_tensor(np.cos(np.arange(12.0)).reshape(3, 4)))
    result.backward()
    return np.append(x.grad.numpy(), result.item())

stages = [f, engine.to_static(f), engine.to_static(f, executor="ir"), engine.symbolic_translate(f)]
expected = [value_and_gradient(stage) for stage in stages]
assert engine.device_counts()["launches"] == 0
engine.set_device("cuda")
for stage, wanted in zip(stages, expected):
    before = engine.device_counts()
    np.testing.assert_allclose(value_and_gradient(stage), wanted, rtol=1e-10, atol=1e-14)
    after = engine.device_counts()
    assert after["launches"] > before["launches"] + 10
    assert after["syncs"] == before["syncs"] + 1
assert "on cpu" not in "".join(stages[2].programs())
"""


def run(setting, script):
    return subprocess.run(
        [sys.executable, "-c", "from tensorsift import engine\n" + script],
        env={**os.environ, "TENSORSIFT_CUDA": setting},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.fixture(params=["", "simulate"], ids=["gpu", "simulated"])
def setting(request):
    problem = run(request.param, "print(engine.cuda_problem())").stdout.strip()
    if problem and not request.param:
        pytest.skip(f"no usable GPU: {problem}")
    return request.param


def test_every_stage_follows_the_device_and_waits_once(setting):
    result = run(setting, STAGES)
    assert result.returncode == 0, result.stderr


def test_a_process_may_fork_until_it_launches(setting):
    script = """
import os
engine.set_device("cuda")
if os.fork() == 0:
    print((-engine.to_tensor([1, 2])).numpy(), flush=True)
    os._exit(0)
os.wait()
"""
    assert run(setting, script).stdout == "[-1 -2]\n"


def test_the_simulated_device_is_named_and_never_chosen_unasked():
    assert "simulated" in run("simulate", "print(engine.cuda_name())").stdout
    unasked = run("", "print(engine.cuda_name())")
    assert (unasked.returncode, "simulated" in unasked.stdout) == (0, False), unasked.stderr


def test_a_misspelt_setting_is_refused():
    result = run("simulated", "engine.set_device('cuda')")
    assert "CUDA cannot be used: TENSORSIFT_CUDA must be 'simulate' or unset" in result.stderr
