"""The launcher's cluster, on Ray."""

from __future__ import annotations

import logging
import os
import socket
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tensorsift_ray import node
from tensorsift_ray.launcher import Launcher, LaunchError, Machine, NodeLost, Place, Plan

SECONDS_TO_CONNECT = 10


class RayLink:
    def __init__(self, ray: Any, actor: Any) -> None:
        self._ray = ray
        self._actor = actor
        self._answer: Any = None

    def send(self, order: node.Order) -> None:
        # As plain values, since a class sent by value is another class on the far side.
        self._answer = self._actor.obey.remote(vars(order))

    def receive(self) -> node.Reply | None:
        ready, _ = self._ray.wait([self._answer], timeout=0)
        if not ready:
            return None
        try:
            return node.Reply(**self._ray.get(self._answer))
        except self._ray.exceptions.RayTaskError as error:
            raise NodeLost(str(error.cause)) from error
        except self._ray.exceptions.RayError as error:
            raise NodeLost(f"Ray reports {type(error).__name__}") from error

    def close(self) -> None:
        self._ray.kill(self._actor)


class RayCluster:
    def __init__(self, address: str) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        self._ray = ray = import_ray()
        check_reachable(address)
        try:
            # Only a cluster that Ray starts for us could get a dashboard.
            options = {"include_dashboard": False} if address == "local" else {}
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except (OSError, RuntimeError, ValueError) as error:
            raise LaunchError(f"cannot join the Ray cluster at {address}: {error}") from error
        ray.cloudpickle.register_pickle_by_value(node)

        class TensorsiftShard:
            def __init__(self) -> None:
                self._node = node.Node()

            def obey(self, order: dict[str, Any]) -> dict[str, Any]:
                return vars(self._node.obey(node.Order(**order)))

        self._actor_class = ray.remote(TensorsiftShard)

    def machines(self) -> list[Machine]:
        return [
            Machine(
                id=entry["NodeID"],
                name=f"{entry['NodeManagerHostname']} (node {entry['NodeID'][:8]})",
                cpus=int(entry["Resources"].get("CPU", 0)),
                gpus=int(entry["Resources"].get("GPU", 0)),
            )
            for entry in self._ray.nodes()
            if entry["Alive"]
        ]

    def open(self, place: Place) -> RayLink:
        strategies = self._ray.util.scheduling_strategies
        actor = self._actor_class.options(
            num_cpus=place.cpus,
            num_gpus=place.gpus,
            scheduling_strategy=strategies.NodeAffinitySchedulingStrategy(
                place.machine.id, soft=False
            ),
        ).remote()
        return RayLink(self._ray, actor)


def import_ray() -> Any:
    try:
        import ray
        import ray.util.scheduling_strategies
    except ImportError as error:
        raise LaunchError(
            f"--ray needs Ray, which {sys.executable} lacks ({error}): run `./dev frameworks ray`,"
            " or name the cluster's interpreter with --ray-python"
        ) from error
    return ray


def check_reachable(address: str) -> None:
    """Ray itself tries a wrong address for many minutes."""
    if address in ("auto", "local"):
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or parts.port is None:
            raise ValueError("it is not HOST:PORT, ray://HOST:PORT, auto or local")
        socket.create_connection((parts.hostname, parts.port), SECONDS_TO_CONNECT).close()
    except (OSError, ValueError) as error:
        raise LaunchError(f"cannot reach a Ray cluster at {address}: {error}") from error


def main(folder: Path) -> int:
    try:
        Launcher(RayCluster(Plan.read(folder).address), folder).run()
    except LaunchError as error:
        (folder / "problem").write_text(" ".join(str(error).split()), encoding="utf-8")
        return node.CANNOT_RUN
    return 0
