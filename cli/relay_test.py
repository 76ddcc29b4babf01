"""`fuzz --ray` without Ray: the real hub, launcher and nodes, all on this machine."""

import json
import shlex
import signal
import subprocess
import sys
import time

import pytest

NEG = ["--fault", "neg-subtracts-from-zero", "--ops", "neg"]
COMMON = ["--seed", 1, "--kind", "programs", "--timeout", "20s", "--out", "out"]

# Stands in for run_on_ray.py. It notes the files that each node is sent, in `received`.
LAUNCHER = """
import sys
from pathlib import Path

sys.path.insert(0, str(Path(sys.argv[1]).parent))
from tensorsift_ray import cluster, launcher, node

class Link:
    def __init__(self, place):
        self.node, self.name = node.Node(), place.machine.name
    def send(self, order):
        with open("received", "a") as log:
            log.writelines(f"{self.name} {name}\\n" for parcel in order.parcels for name in parcel)
        self.reply = self.node.obey(order)
    def receive(self):
        return self.reply
    def close(self):
        pass

class TwoNodes:
    open = Link
    def __init__(self, address):
        pass
    def machines(self):
        return [launcher.Machine(name, name, cpus=1) for name in ("one", "two")]

launcher.SECONDS_BETWEEN_ORDERS = 0.1
cluster.RayCluster = TwoNodes
sys.exit(cluster.main(Path(sys.argv[2])))
"""


def interpreter(path, arguments):
    path.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n')
    path.chmod(0o755)
    return path


@pytest.fixture
def on_two_nodes(tmp_path):
    (tmp_path / "two_nodes.py").write_text(LAUNCHER)
    python = interpreter(tmp_path / "python", "two_nodes.py")
    return ["fuzz", "--ray", "nowhere", "--ray-python", python, *COMMON]


@pytest.mark.slow
def test_nodes_leave_one_ordinary_campaign_that_resumes(tensorsift, on_two_nodes, tmp_path):
    fuzz = [*on_two_nodes, "--target", "engine:eager", "--blind"]

    def states(*flags):
        status, summary = tensorsift.json(*fuzz, *flags)
        return status, [finding["state"] for finding in summary["findings"]]

    status, summary = tensorsift.json(*fuzz, *NEG, "--runs", 61)
    (finding,) = summary["findings"]
    assert (status, summary["cases"], summary["ray"]) == (1, 61, {"shards": 2, "lost": 0})
    assert (tmp_path / "out" / finding["reproducer"]).with_name("issue.md").exists()
    assert finding["id"] in (tmp_path / "out" / "report.html").read_text()
    tensorsift("accept", "out", "--known", "known.toml")
    assert states(*NEG, "--runs", 10, "--known", "known.toml") == (0, ["known"])
    assert states("--runs", 10) == (0, ["fixed"])
    assert states(*NEG, "--runs", 10) == (1, ["regressed"])


@pytest.mark.slow
def test_a_waiting_hit_goes_to_one_node(tensorsift, on_two_nodes, tmp_path):
    flags = ["--fault", "acos-gradient-sign", "--jobs", 1, "--seed", 1, "--kind", "programs"]
    _, first = tensorsift.json("fuzz", *flags, "--ops", "acos", "--runs", 50, "--out", "first")
    (finding,) = first["findings"]
    case = (tmp_path / "first" / finding["reproducer"]).with_name("case.json").read_text()
    hit = tmp_path / "out" / "waiting" / "engine" / "hit"
    hit.parent.mkdir(parents=True)
    hit.write_text(json.dumps({"case": json.loads(case), "seconds": 0}))

    done = tensorsift(*on_two_nodes, "--ops", "no-such-operator")
    assert (done.returncode, "no-such-operator" in done.stderr) == (2, True)
    assert list(hit.parent.iterdir()) == [hit]

    _, summary = tensorsift.json(*on_two_nodes, *flags[:2], "--ops", "neg", "--runs", 4)
    assert [(found["id"], found["hits"]) for found in summary["findings"]] == [(finding["id"], 1)]
    assert list(hit.parent.iterdir()) == []


@pytest.mark.slow
def test_nodes_learn_from_each_other_until_ctrl_c(tensorsift, on_two_nodes, tmp_path):
    def both_got(part):
        log = tmp_path / "received"
        lines = log.read_text().splitlines() if log.exists() else []
        return {line.split()[0] for line in lines if part in line} >= {"one", "two"}

    command = [tensorsift.path, *map(str, on_two_nodes), *NEG, "--time", "10m", "--json"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as campaign:
        try:
            while not (both_got("corpus/") and both_got("case.json")):
                assert campaign.poll() is None
                time.sleep(0.1)
        finally:
            campaign.send_signal(signal.SIGINT)
        summary = json.loads(campaign.communicate()[0])
    assert (campaign.returncode, summary["interrupted"], len(summary["findings"])) == (1, True, 1)
    assert (tmp_path / "out" / "report.html").exists()


def test_the_lack_of_ray_is_explained(tensorsift, tmp_path):
    # Without site-packages it has no Ray, whatever is installed.
    python = interpreter(tmp_path / "python", "-S -E")
    done = tensorsift("fuzz", "--ray", "auto", "--ray-python", python)
    assert (done.returncode, "--ray needs Ray" in done.stderr) == (2, True)
    done = tensorsift("fuzz", "--ray", "auto", "--ray-python", "/nowhere/python")
    assert (done.returncode, "cannot run /nowhere/python" in done.stderr) == (2, True)
