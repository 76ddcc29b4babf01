"""Gives each shard a place, carries parcels, and makes up for lost nodes. Knows nothing of Ray."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tensorsift_ray.node import CANNOT_RUN, Mailbox, Order, Parcel, Reply, pack

SECONDS_BETWEEN_ORDERS = 1.0
# A node that is silent this long is lost, or its cores are taken by other work.
LONGEST_SILENCE = 120.0
# After Ctrl-C, the nodes have this long to hand in what they have.
SECONDS_TO_STOP = 2.5


class LaunchError(Exception):
    """The campaign cannot go on. The message is for the user."""


class NodeLost(Exception):
    pass


@dataclass(frozen=True)
class Plan:
    """What tensorsift asks for, in plan.json."""

    address: str
    command: list[str]
    seconds: float | None = None  # For each shard.
    runs: int | None = None  # For all shards together.
    jobs: int | None = None
    needs_gpu: bool = False

    @staticmethod
    def read(folder: Path) -> Plan:
        return Plan(**json.loads((folder / "plan.json").read_text(encoding="utf-8")))


@dataclass(frozen=True)
class Machine:
    id: str
    name: str
    cpus: int
    gpus: int = 0


@dataclass(frozen=True)
class Place:
    """Room for one shard: a machine, or one of its GPUs with a share of its cores."""

    machine: Machine
    slot: int
    cpus: int
    gpus: int


class Link(Protocol):
    """To the `Node` of one place. One order is under way at a time."""

    def send(self, order: Order) -> None: ...

    def receive(self) -> Reply | None:
        """Does not wait. Raises NodeLost."""

    def close(self) -> None: ...


class Cluster(Protocol):
    def machines(self) -> list[Machine]:
        """Those that are alive."""

    def open(self, place: Place) -> Link: ...


def places_on(machines: list[Machine], plan: Plan) -> list[Place]:
    places = []
    for machine in machines:
        slots = min(machine.gpus if plan.needs_gpu else 1, machine.cpus)
        for slot in range(slots):
            cpus = min(machine.cpus // slots, plan.jobs or machine.cpus)
            places.append(Place(machine, slot, cpus, int(plan.needs_gpu)))
    return places


def split(total: int, weights: list[int]) -> list[int]:
    """In proportion to the weights, with at least one each."""
    rest = total - len(weights)
    ends = [rest * sum(weights[:i]) // sum(weights) for i in range(len(weights) + 1)]
    return [1 + end - start for start, end in zip(ends, ends[1:])]


@dataclass
class Shard:
    index: int
    runs: int | None
    deadline: float | None = None  # Set when it first starts.


@dataclass
class Session:
    shard: Shard
    place: Place
    link: Link
    parcels_sent: int
    ordered_at: float
    is_awaited: bool = True


class Launcher:
    """`folder` is shared with the tensorsift that started us; cli/ray_command.cc lists it."""

    def __init__(
        self, cluster: Cluster, folder: Path, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._cluster = cluster
        self._folder = folder
        self._clock = clock
        self._plan = Plan.read(folder)
        self._mailbox = Mailbox(folder)
        self._parcels: list[Parcel] = []  # All from tensorsift, as a late shard needs them too.
        self._sessions: list[Session] = []
        self._lost: set[Place] = set()
        self._finished: list[int] = []
        self._notes: list[str] = []
        self._stop_by: float | None = None
        self._problem = ""

        places = places_on(cluster.machines(), self._plan)[: self._plan.runs]
        if not places:
            needs = "a CPU and a GPU" if self._plan.needs_gpu else "a CPU"
            raise LaunchError(f"no node of the Ray cluster has {needs}")
        runs = self._plan.runs and split(self._plan.runs, [place.cpus for place in places])
        self._count = len(places)
        self._waiting = [Shard(i + 1, runs[i] if runs else None) for i in range(self._count)]
        self._parcels += self._mailbox.collect()
        self._start_shards(places)
        self._write_status()

    def run(self) -> None:
        try:
            while self.step():
                time.sleep(0.05)
        finally:
            for session in self._sessions:
                session.link.close()

    def step(self) -> bool:
        """False once the campaign is over. Raises LaunchError if it failed."""
        if (self._folder / "stop").exists():
            self._stop()
        self._parcels += self._mailbox.collect()
        for session in list(self._sessions):
            self._tend(session)
        now = self._clock()
        # With --time, the time of a lost shard runs on while it waits for a place.
        self._waiting = [s for s in self._waiting if s.deadline is None or s.deadline > now + 1]
        if self._waiting and self._stop_by is None:
            self._start_shards(places_on(self._cluster.machines(), self._plan))
        if self._sessions and (self._stop_by is None or now < self._stop_by):
            return True
        if self._problem:
            raise LaunchError(self._problem)
        if self._stop_by is None and (self._waiting or not self._finished):
            raise LaunchError("every node was lost before the campaign was over")
        return False

    def _stop(self) -> None:
        if self._stop_by is None:
            self._stop_by = self._clock() + SECONDS_TO_STOP

    def _start_shards(self, places: list[Place]) -> None:
        taken = self._lost | {session.place for session in self._sessions}
        free = [place for place in places if place not in taken]
        for shard, place in zip(list(self._waiting), free):
            self._waiting.remove(shard)
            link = self._cluster.open(place)
            link.send(self._first_order(shard, place))
            self._sessions.append(Session(shard, place, link, len(self._parcels), self._clock()))

    def _first_order(self, shard: Shard, place: Place) -> Order:
        command = [*self._plan.command, f"--shard={shard.index}/{self._count}"]
        command.append(f"--jobs={self._plan.jobs or place.cpus}")
        if shard.runs is not None:
            command.append(f"--runs={shard.runs}")
        if self._plan.seconds is not None:
            if shard.deadline is None:
                shard.deadline = self._clock() + self._plan.seconds
            command.append(f"--time={max(shard.deadline - self._clock(), 0.01):.2f}")
        # Hits left by an earlier campaign need only one node's triage.
        backlog = pack(self._folder / "backlog") if shard.index == 1 else {}
        parcels = [*self._parcels, backlog] if backlog else list(self._parcels)
        return Order(parcels, command, pack(self._folder / "files"))

    def _tend(self, session: Session) -> None:
        waited = self._clock() - session.ordered_at
        stop = self._stop_by is not None
        if not session.is_awaited:
            if stop or waited >= SECONDS_BETWEEN_ORDERS:
                parcels = [] if stop else self._parcels[session.parcels_sent :]
                session.link.send(Order(parcels, stop=stop))
                session.parcels_sent = len(self._parcels)
                session.ordered_at = self._clock()
                session.is_awaited = True
            return
        try:
            reply = session.link.receive()
        except NodeLost as loss:
            return self._lose(session, str(loss))
        if reply is not None:
            self._take(session, reply)
        elif waited > LONGEST_SILENCE:
            self._lose(session, f"no answer for {LONGEST_SILENCE:.0f} s; are its CPUs in use?")

    def _take(self, session: Session, reply: Reply) -> None:
        session.is_awaited = False
        self._mailbox.deliver(reply.parcels)
        if reply.status is None:
            return
        if reply.status not in (0, CANNOT_RUN) and self._stop_by is None:
            return self._lose(session, "tensorsift was stopped there")
        self._close(session)
        if reply.status == 0:
            self._finished.append(session.shard.index)
            self._write_status()
        elif self._stop_by is None:
            # Bad input or a broken installation: a campaign on one machine would end too.
            self._problem = f"on {session.place.machine.name}: {reply.last_words}"
            self._stop()

    def _lose(self, session: Session, why: str) -> None:
        self._close(session)
        self._lost.add(session.place)
        self._waiting.append(session.shard)
        name = session.place.machine.name
        self._notes.append(f"Lost shard {session.shard.index}/{self._count} on {name}: {why}")
        self._write_status()

    def _close(self, session: Session) -> None:
        self._sessions.remove(session)
        session.link.close()

    def _write_status(self) -> None:
        status = {"shards": self._count, "finished": self._finished, "losses": self._notes}
        partial = self._folder / ".status.json"
        partial.write_text(json.dumps(status), encoding="utf-8")
        partial.replace(self._folder / "status.json")
