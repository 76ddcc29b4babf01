"""The launcher's decisions, on a cluster and a clock that the test controls."""

import json

import pytest

from tensorsift_ray.launcher import (
    LONGEST_SILENCE,
    SECONDS_TO_STOP,
    Launcher,
    LaunchError,
    Machine,
    NodeLost,
    split,
)
from tensorsift_ray.node import Mailbox, Node, Order, Reply, pack, unpack

A, B, C = (Machine(name, name, cpus) for name, cpus in [("a", 2), ("b", 6), ("c", 2)])


class Link:
    def __init__(self, place):
        self.place = place
        self.orders = []
        self.replies = []
        self.is_silent = self.is_closed = False

    def send(self, order):
        self.orders.append(order)

    def receive(self):
        if self.is_silent:
            return None
        reply = self.replies.pop(0) if self.replies else Reply([])
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self):
        self.is_closed = True

    @property
    def flags(self):
        return self.orders[0].command[1:]

    @property
    def parcels(self):
        return [parcel for order in self.orders for parcel in order.parcels]


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.links = []
        self.now = 0.0

    def launch(self, machines, **plan):
        self.alive = list(machines)
        plan = {"address": "", "command": ["tensorsift"], **plan}
        (self.folder / "plan.json").write_text(json.dumps(plan))
        self.launcher = Launcher(self, self.folder, lambda: self.now)
        return list(self.links)

    def machines(self):
        return self.alive

    def open(self, place):
        self.links.append(Link(place))
        return self.links[-1]

    def goes_on(self, seconds=4):
        for _ in range(int(seconds * 2)):
            self.now += 0.5
            if not self.launcher.step():
                return False
        return True

    def post(self, name, parcel):
        (self.folder / name).parent.mkdir(exist_ok=True)
        unpack(parcel, self.folder / name)

    @property
    def status(self):
        return json.loads((self.folder / "status.json").read_text())


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path)


@pytest.mark.parametrize("total", [3, 4, 10, 1001])
def test_runs_are_split_without_loss_and_none_gets_nothing(total):
    shares = split(total, [1, 64, 7])
    assert sum(shares) == total
    assert min(shares) >= 1
    assert shares == pytest.approx([total / 72, total * 64 / 72, total * 7 / 72], abs=3)


def test_each_machine_with_cores_gets_a_shard_of_its_size(cluster):
    a, b = cluster.launch([A, Machine("head", "head", 0), B], runs=802)
    assert a.flags == ["--shard=1/2", "--jobs=2", "--runs=201"]
    assert b.flags == ["--shard=2/2", "--jobs=6", "--runs=601"]
    assert (a.place.gpus, b.place.cpus) == (0, 6)


def test_no_shard_is_started_for_no_runs(cluster):
    assert [link.flags for link in cluster.launch([A, B], runs=1, jobs=1)] == [
        ["--shard=1/1", "--jobs=1", "--runs=1"]
    ]


def test_each_gpu_gets_a_shard_if_gpus_are_needed(cluster):
    links = cluster.launch([A, Machine("g", "g", cpus=8, gpus=2)], seconds=9, needs_gpu=True)
    assert [(x.place.machine.id, x.place.cpus, x.place.gpus) for x in links] == [("g", 4, 1)] * 2


def test_a_cluster_without_gpus_is_refused_if_they_are_needed(cluster):
    with pytest.raises(LaunchError, match=r"no node .* has a CPU and a GPU"):
        cluster.launch([A, B], seconds=9, needs_gpu=True)


def test_parcels_travel_both_ways_once_and_in_order(cluster):
    cluster.post("out/1", {"corpus/x": b"1"})
    cluster.post("backlog", {"waiting/hit": b"2"})
    a, b = cluster.launch([A, B], seconds=60)
    cluster.post("out/2", {"corpus/y": b"3"})
    cluster.post("out/.partial", {"corpus/z": b"4"})
    b.replies = [Reply([{"f": b"5"}, {"f": b"6"}])]
    assert cluster.goes_on()
    assert a.parcels == [{"corpus/x": b"1"}, {"waiting/hit": b"2"}, {"corpus/y": b"3"}]
    assert b.parcels == [{"corpus/x": b"1"}, {"corpus/y": b"3"}]
    arrived = [pack(folder) for folder in sorted((cluster.folder / "in").iterdir())]
    assert arrived == [{"f": b"5"}, {"f": b"6"}]


@pytest.mark.parametrize("loss", [NodeLost("gone"), Reply([], -9), Reply([], 3)])
def test_the_runs_of_a_lost_node_are_done_by_the_next_that_is_free(cluster, loss):
    a, b = cluster.launch([A, B], runs=802)
    cluster.post("out/1", {"corpus/x": b"1"})
    b.replies = [loss]
    assert cluster.goes_on()
    assert b.is_closed and len(cluster.links) == 2
    a.replies = [Reply([], 0)]
    assert cluster.goes_on()
    again = cluster.links[2]
    assert (again.place.machine, again.parcels) == (A, [{"corpus/x": b"1"}])
    assert again.flags == ["--shard=2/2", "--jobs=2", "--runs=601"]
    again.replies = [Reply([], 0)]
    assert not cluster.goes_on()
    assert cluster.status["finished"] == [1, 2]
    assert len(cluster.status["losses"]) == 1


def test_a_new_node_gets_what_is_left_of_a_lost_nodes_time(cluster):
    _, b = cluster.launch([A, B], seconds=60)
    b.replies = [NodeLost("gone")]
    assert cluster.goes_on(20)
    cluster.alive = [A, C]
    assert cluster.goes_on(0.5)
    assert cluster.links[2].flags == ["--shard=2/2", "--jobs=2", "--time=39.50"]


def test_a_lost_nodes_time_is_not_added_to_the_end(cluster):
    a, b = cluster.launch([A, B], seconds=60)
    b.replies = [NodeLost("gone")]
    assert cluster.goes_on(60)
    a.replies = [Reply([], 0)]
    assert not cluster.goes_on()
    assert len(cluster.links) == 2


def test_a_silent_node_is_given_up(cluster):
    _, b = cluster.launch([A, B], runs=10)
    b.is_silent = True
    assert cluster.goes_on(LONGEST_SILENCE) and not b.is_closed
    assert cluster.goes_on(1) and b.is_closed


def test_losing_every_node_is_an_error(cluster):
    for link in cluster.launch([A, B], seconds=60):
        link.replies = [NodeLost("gone")]
    with pytest.raises(LaunchError, match="every node was lost"):
        cluster.goes_on()


def test_an_error_on_one_node_stops_the_others_and_is_passed_on(cluster):
    a, b = cluster.launch([A, B], seconds=60)
    b.replies = [Reply([], 2, "no module named torch")]
    with pytest.raises(LaunchError, match="on b: no module named torch"):
        cluster.goes_on()
    assert a.orders[-1].stop


def test_a_stop_collects_last_parcels_and_does_not_wait_for_a_silent_node(cluster):
    a, b = cluster.launch([A, B], seconds=60)
    b.is_silent = True
    (cluster.folder / "stop").touch()
    assert cluster.goes_on(1) and a.orders[-1].stop
    a.replies = [Reply([{"f": b"last"}], 3)]
    assert not cluster.goes_on(SECONDS_TO_STOP)
    assert [pack(folder) for folder in (cluster.folder / "in").iterdir()] == [{"f": b"last"}]
    assert cluster.status["losses"] == []


def test_a_node_without_the_program_says_so():
    reply = Node().obey(Order(command=["/nowhere/no-tensorsift", "fuzz"]))
    assert reply.status == 2
    assert "cannot run /nowhere/no-tensorsift" in reply.last_words


def test_a_parcel_stays_in_its_folder(tmp_path):
    with pytest.raises(ValueError, match="outside itself"):
        Mailbox(tmp_path / "box").deliver([{"../../../escaped": b""}])
    assert not (tmp_path / "escaped").exists()
