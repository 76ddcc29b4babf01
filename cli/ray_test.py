"""`fuzz --ray` on a real cluster of two nodes.

Ray looks for cloud metadata and outside hosts, so all of it runs in a network namespace that has
only loopback.
"""

import contextlib
import json
import os
import secrets
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ADDRESS = "127.0.0.1:6379"
FAULTS = ["neg-subtracts-from-zero", "acos-gradient-sign", "vector-extreme-drops-nan"]
ONLY = ["--fault", ",".join(FAULTS), "--ops", "neg,acos,amax,amin", "--kind", "programs"]

ADAPTER = """
import os, runpy

class Adapter(runpy.run_path({base!r})["Adapter"]):
    def __init__(self, device, options):
        self.details = {{"on": device + os.environ.get("CUDA_VISIBLE_DEVICES", "")}}
"""


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


class Cluster:
    def __init__(self, python):
        self.python = python
        # Ray's sockets go here, and their paths must be short.
        self.folder = tempfile.mkdtemp(prefix="ray-")
        self.token = secrets.token_hex(32)
        self.children = []
        holder = ["unshare", "-n", "sh", "-c", "ip link set lo up && echo up && exec cat"]
        self.holder = subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.holder.stdout.readline() == b"up\n"
        self.namespace = os.readlink(f"/proc/{self.holder.pid}/ns/net")
        assert self.namespace != os.readlink("/proc/self/ns/net")

    def start(self, command, node="hub", **options):
        environment = {
            **os.environ,
            "TEST_NODE": node,
            "TMPDIR": self.folder,
            "HOME": self.folder,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": self.token,
            "RAY_USAGE_STATS_ENABLED": "0",
            # Ray's own limits are too short for a busy machine.
            "RAY_raylet_start_wait_time_s": "45",
            "RAY_worker_register_timeout_seconds": "240",
        }
        inside = ["nsenter", "--net", "--target", self.holder.pid, *command]
        self.children.append(subprocess.Popen(map(str, inside), env=environment, **options))
        return self.children[-1]

    def start_node(self, name, *flags):
        log = Path(self.folder) / f"{name}.log"
        ray = [self.python, "-u", "-m", "ray.scripts.scripts", "start", "--block", "--num-cpus=1"]
        small = ["--object-store-memory=100000000", "--disable-usage-stats"]
        # Ray gives its agents a fixed time to start, which a busy machine can miss.
        for _ in range(3):
            with log.open("w") as output:
                node = self.start([*ray, *small, *flags], name, stdout=output, stderr=output)
            wait_for(lambda n=node: n.poll() is not None or "runtime started" in log.read_text())
            if node.poll() is None:
                return
            self.kill(name)
        pytest.fail(log.read_text())

    def processes(self, node=None):
        """The command line of each process in the namespace, all of which are ours, by its id."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(folder / "ns/net") != self.namespace:
                    continue
                if node is None or f"TEST_NODE={node}\0" in (folder / "environ").read_text(
                    "latin1"
                ):
                    found[int(folder.name)] = (folder / "cmdline").read_text("latin1")
        return found

    def kill(self, node=None):
        while processes := self.processes(node):
            # Stopped first, so that none sees another go and ends in good order.
            for number in (signal.SIGSTOP, signal.SIGKILL):
                for process in processes:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(process, number)
            time.sleep(0.1)

    def of_tensorsift(self, node=None):
        marks = ("--relay", "run_worker.py", "run_on_ray.py", "TensorsiftShard")
        return [line for line in self.processes(node).values() if any(m in line for m in marks)]

    def close(self):
        self.kill()
        for child in [self.holder, *self.children]:
            child.communicate()
        shutil.rmtree(self.folder)


@pytest.fixture(scope="module")
def cluster(request):
    default = request.config.rootpath / ".venvs" / "ray" / "bin" / "python"
    python = Path(os.environ.get("TENSORSIFT_RAY_PYTHON", default))
    if not python.exists():
        pytest.skip("needs Ray: run ./dev frameworks ray")
    trial = "command -v nsenter && unshare -n ip link set lo up"
    if subprocess.run(["sh", "-c", trial], capture_output=True).returncode != 0:
        pytest.skip("needs nsenter, ip, and the right to make a network namespace")
    with contextlib.closing(Cluster(python)) as started:
        started.start_node("head", "--head", "--include-dashboard=false")
        # Ray only counts GPUs and hands out their numbers, so this one need not exist.
        started.start_node("second", f"--address={ADDRESS}", "--num-gpus=1")
        yield started


@pytest.fixture
def fuzz(cluster, tensorsift, tmp_path):
    def start(*flags, address=ADDRESS):
        ray = ["--ray", address, "--ray-python", cluster.python]
        common = ["--seed", 1, "--timeout", "20s", "--out", "out", "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return cluster.start(
            [tensorsift.path, "fuzz", *ray, *common, *flags], cwd=tmp_path, **pipes
        )

    return start


def result_of(campaign):
    output, errors = campaign.communicate()
    assert output, errors
    return campaign.returncode, json.loads(output)


def wait_for_both_nodes(campaign, folder):
    def have_reported():
        assert campaign.poll() is None, campaign.communicate()
        query = "SELECT count(*) FROM runs WHERE json_extract(run, '$.tally.cases') > 0"
        uri = f"{(folder / 'campaign.sqlite').as_uri()}?mode=ro"
        with (
            contextlib.suppress(sqlite3.OperationalError),
            contextlib.closing(sqlite3.connect(uri, uri=True)) as database,
        ):
            return database.execute(query).fetchone() == (2,)

    wait_for(have_reported)


def test_a_wrong_address_is_named(fuzz):
    campaign = fuzz(address="127.0.0.1:1")
    assert "cannot reach a Ray cluster at 127.0.0.1:1" in campaign.communicate()[1]
    assert campaign.returncode == 2


def test_a_gpu_is_asked_for_where_it_is_needed(fuzz, root, tmp_path):
    base = str(root / "examples" / "numpy_adapter.py")
    (tmp_path / "adapter.py").write_text(ADAPTER.format(base=base))
    flags = ["--target", "adapter.py", "--device", "cuda", "--ops", "neg", "--runs", 20]
    status, summary = result_of(fuzz(*flags))
    assert (status, summary["ray"]["shards"]) == (0, 1)
    assert "on cuda0" in summary["version"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_hub(cluster, fuzz, tmp_path, number):
    campaign = fuzz("--time", "10m", "--kind", "programs")
    wait_for_both_nodes(campaign, tmp_path / "out")
    assert cluster.of_tensorsift("head") and cluster.of_tensorsift("second")
    campaign.send_signal(number)
    if number == signal.SIGINT:
        status, summary = result_of(campaign)
        assert (status, summary["interrupted"], summary["runs"]) == (0, True, 2)
        assert (tmp_path / "out" / "report.html").exists()
    wait_for(lambda: not cluster.of_tensorsift(), seconds=60)
    wait_for(lambda: not list(Path(cluster.folder).glob("tensorsift-node-*")), seconds=60)


# The last, as it leaves the cluster with one node.
def test_a_node_killed_midway_costs_no_finding_and_adds_none(cluster, fuzz, tensorsift, tmp_path):
    runs = 30000
    campaign = fuzz(*ONLY, "--runs", runs)
    wait_for_both_nodes(campaign, tmp_path / "out")
    assert cluster.of_tensorsift("second")
    cluster.kill("second")
    status, summary = result_of(campaign)
    assert (status, summary["ray"], summary["runs"]) == (1, {"shards": 2, "lost": 1}, 3)
    assert summary["cases"] > runs
    reproducers = [tmp_path / "out" / finding["reproducer"] for finding in summary["findings"]]
    assert len(reproducers) == len(FAULTS)
    for fault in FAULTS:
        _, lines = tensorsift.json_lines("replay", *reproducers, "--fault", fault)
        assert [line["verdict"] for line in lines].count("diverge") == 1
