"""`--device cuda`, end to end: on the simulated device, and where there is no GPU."""

import os
import subprocess
import sys

import pytest

SWEEPS = ["verify", "--device", "cuda", "--property", "gpu-float32,gpu-float16-pairs"]
# NumPy, which takes any device, and is wrong on one of them.
ADAPTER = """
import runpy

class Adapter(runpy.run_path({base!r})["Adapter"]):
    def __init__(self, device, options):
        self.error = device == "cuda"

    def to_numpy(self, tensor):
        return tensor + (tensor == 4) if self.error else tensor
"""
SNIPPET = """
import numpy as np
def f(x):
    return x * x
def inputs():
    return [(np.array([1.0, 2.0, 3.0]),)]
"""
GRADIENT_SNIPPET = """
import numpy as np
from tensorsift import engine
def f(x):
    return engine.logsumexp(x, 0)
def inputs():
    x = engine.to_tensor(np.linspace(0, 1, 200), engine.float32)
    return [(engine.to_tensor(x, stop_gradient=False),)]
"""


@pytest.fixture
def simulated(monkeypatch):
    monkeypatch.setenv("TENSORSIFT_CUDA", "simulate")


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.delenv("TENSORSIFT_CUDA", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")


def gpu_faults(tensorsift):
    return [row["name"] for row in tensorsift.json("faults")[1] if row["device"] == "cuda"]


def run_reproducer(path, **variables):
    environment = {**os.environ, **variables}
    return subprocess.run([sys.executable, path], env=environment, capture_output=True).returncode


def test_without_a_gpu_asking_for_one_exits_2_with_the_reason(tensorsift, no_gpu):
    (row,) = [row for row in tensorsift.json("targets", "--target", "engine")[1] if row["why"]]
    assert (row["name"], row["usable"]) == ("engine@cuda", False)
    for command in (
        ["fuzz", "--device", "cuda"],
        ["fuzz", "--target", "engine:ir@cuda"],
        ["fuzz", "--fault", gpu_faults(tensorsift)[0]],
        ["selftest", "--device", "cuda"],
        SWEEPS,
    ):
        done = tensorsift(*command)
        assert (done.returncode, row["why"] in done.stderr) == (2, True), command


def test_without_a_gpu_selftest_skips_its_faults(tensorsift, no_gpu):
    faults = gpu_faults(tensorsift)
    assert len(faults) >= 5
    flags = ["--seed", 1, "--linger", "0.1s", "--fault", ",".join([*faults, "numpy-scalar-right"])]
    status, summary = tensorsift.json("selftest", *flags)
    assert (status, summary["found"]) == (0, 1)
    assert [row["name"] for row in summary["skipped"] if row["why"]] == faults


def test_ops_says_what_runs_on_the_device(tensorsift, no_gpu):
    rows = {row["name"]: row for row in tensorsift.json("ops")[1] if "engine" in row["dialects"]}
    assert sum(row["cuda"] for row in rows.values()) >= 0.9 * len(rows)
    assert all(row["cuda_note"] for row in rows.values() if not row["cuda"])
    assert "unique_raw" in rows["unique"]["cuda_note"]


def test_a_plain_campaign_uses_the_device_and_finds_nothing(tensorsift, simulated):
    status, summary = tensorsift.fuzz("--runs", 400)
    assert (status, summary["hits"], summary["unrunnable"]) == (0, 0, 0)
    assert summary["batched"] > 0
    assert tensorsift.fuzz("--runs", 60, "--device", "cpu")[1]["batched"] == 0


def test_a_fault_of_the_cpu_keeps_its_id(tensorsift, simulated):
    only = ["--fault", "neg-subtracts-from-zero", "--ops", "neg", "--dtypes", "float32"]
    flags = ["fuzz", *only, "--kind", "programs", "--runs", 20, "--jobs", 1, "--seed", 1]
    on_cpu, on_both = (
        tensorsift.json(*flags, "--device", device, "--out", device)[1]["findings"][0]
        for device in ("cpu", "cuda")
    )
    assert (on_both["id"], on_both["stage"]) == (on_cpu["id"], "engine:eager")


@pytest.mark.slow
def test_a_faulty_pass_is_blamed_on_the_cpu_though_batches_meet_it(tensorsift, simulated):
    only = ["--fault", "dce-drops-write-through-view", "--kind", "programs", "--runs", 1500]
    findings = tensorsift.fuzz(*only, "--device", "cuda")[1]["findings"]
    assert {finding["stage"] for finding in findings} == {"engine:ir"}
    assert not any("cuda" in finding["signature"] for finding in findings)


@pytest.mark.slow
def test_a_finding_on_the_device_says_so_and_keeps_it(tensorsift, simulated, monkeypatch):
    fault = ["--fault", "exp-uses-fast-math"]
    status, summary = tensorsift.fuzz(*fault, "--ops", "exp", "--dtypes", "float32", "--runs", 100)
    finding = summary["findings"][0]
    assert (status, finding["stage"], finding["state"]) == (1, "engine:eager@cuda", "new")
    assert finding["signature"].startswith("engine:eager@cuda |")
    path = tensorsift.folder / "out" / finding["reproducer"]
    assert tensorsift.json("replay", path, *fault)[1]["stage"] == "engine:eager@cuda"
    assert tensorsift.json("replay", path)[1]["verdict"] == "agree"
    assert run_reproducer(path, TENSORSIFT_FAULT=fault[1]) == 1
    assert run_reproducer(path) == 0

    # A campaign that cannot run it does not take it for fixed.
    assert tensorsift.fuzz("--device", "cpu", "--runs", 5)[1]["findings"] == []
    monkeypatch.delenv("TENSORSIFT_CUDA")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert run_reproducer(path, TENSORSIFT_FAULT=fault[1]) == 2
    assert tensorsift("replay", path).returncode == 2


def test_the_worker_runs_the_tracer_and_gradients_on_the_device(tensorsift, simulated):
    # Only the backward pass has an elementwise kernel over all the elements.
    (tensorsift.folder / "case.py").write_text(GRADIENT_SNIPPET)
    flags = ["replay", "case.py", "--target", "engine:traced"]
    assert tensorsift.json(*flags)[1]["verdict"] == "agree"
    line = tensorsift.json(*flags, "--fault", "grid-drops-tail")[1]
    assert (line["stage"], line["kind"]) == ("engine:eager@cuda", "gradient")


@pytest.mark.slow
def test_a_cuda_error_in_a_batch_is_traced_to_its_case(tensorsift, simulated):
    only = ["--kind", "programs", "--ops", "add,tile", "--dtypes", "float32", "--runs", 48]
    status, summary = tensorsift.fuzz("--fault", "grid-overruns-tail", *only)
    assert (status, summary["unconfirmed_hits"], summary["unrunnable"]) == (1, 0, 0)
    # The one batch never ended, and one of its cases was handed on.
    assert (summary["cases"], summary["batched"]) == (48, 0)
    (row,) = summary["findings"]
    assert (row["kind"], row["stage"], row["hits"]) == ("crash", "engine:eager@cuda", 1)


@pytest.mark.slow
def test_each_gpu_fault_is_found(tensorsift, simulated):
    status, summary = tensorsift.json("selftest", "--device", "cuda", "--seed", 1, "--linger", 0.1)
    assert (status, summary["right_stage"]) == (0, len(gpu_faults(tensorsift)))


def test_the_sweeps_take_a_sample_of_every_kernel(tensorsift, simulated):
    status, summary = tensorsift.json(*SWEEPS)
    assert status == 0
    for row in summary["properties"]:
        assert (row["status"], row["exhaustive"], "sample" in row["note"]) == (
            "passed",
            False,
            True,
        )
    swept = {row[0] for table in summary["tables"] for row in table["rows"]}
    families = ("unary", "activation", "arithmetic", "division", "comparison")
    wanted = {
        row["name"]
        for row in tensorsift.json("ops")[1]
        if row["family"] in families
        and "float16" in row["dtypes"]
        and "engine" in row["dialects"]
        and len(row["parameters"]) <= 2
    }
    assert len(wanted) > 90
    assert wanted <= swept


def test_a_sweep_finds_a_fast_intrinsic(tensorsift, simulated):
    status, summary = tensorsift.json(*SWEEPS, "--fault", "exp-uses-fast-math", "--ops", "exp,neg")
    assert (status, [row["stage"] for row in summary["findings"]]) == (1, ["engine:eager@cuda"])


def test_an_adapter_on_the_gpu_is_named_so_in_reproducers(tensorsift, root):
    folder = tensorsift.folder
    (folder / "mine.py").write_text(ADAPTER.format(base=str(root / "examples/numpy_adapter.py")))
    (folder / "case.py").write_text(SNIPPET)
    flags = ["--target", "mine.py", "--device", "cuda"]
    assert tensorsift.json("minimize", "case.py", "-o", "small.py", *flags)[0] == 0
    assert tensorsift.json("replay", "small.py")[1]["stage"].endswith("mine.py:eager@cuda")
    assert tensorsift.json("replay", "small.py", "--device", "cpu")[1]["verdict"] == "agree"


@pytest.mark.slow
@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_a_framework_without_a_gpu_exits_2(tensorsift, root, no_gpu, framework):
    if not (root / ".venvs" / framework).exists():
        pytest.skip(f"no environment .venvs/{framework}")
    done = tensorsift("fuzz", "--target", framework, "--device", "cuda")
    assert (done.returncode, "cannot use device 'cuda': " in done.stderr) == (2, True)
