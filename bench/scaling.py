"""How speed grows with the jobs, and how time and memory grow with the elements."""

from __future__ import annotations

from itertools import pairwise

from .peers import shared_python
from .rates import PROGRAMS
from .results import Result, Settings, figure
from .subjects import measure, native_lines

_TWO_JOBS_GAIN = 1.8
_MOST_GROWTH = 12
# Below that, a case's overheads hide its elements.
_FEWEST_ELEMENTS = 1000


def jobs(s: Settings) -> Result:
    def per_second(count: int) -> tuple[float, float]:
        flags = ("--target", "torch:inductor", "--python", shared_python(), *PROGRAMS)
        (window,) = measure([s.campaign(*flags, "--jobs", count)], s.window(90))
        searching = window.seconds - window.triage_seconds
        return window.programs / window.seconds, window.programs / searching

    # Which of the two meets a costly bug is chance, so the search's own time decides.
    (all_of_one, one), (all_of_two, two) = per_second(1), per_second(2)
    return Result(
        f"two give {two / one:.2f}x one's {figure(one)} programs a second of search",
        f"{_TWO_JOBS_GAIN}x",
        two / one >= _TWO_JOBS_GAIN,
        [f"with triage, {all_of_two / all_of_one:.2f}x"],
        {"one": one, "two": two},
    )


def steepest_growth(costs: dict[int, float]) -> float:
    """The most by which ten times the elements have multiplied the cost."""
    sizes = sorted(size for size in costs if size >= _FEWEST_ELEMENTS)
    return max(costs[large] / costs[small] for small, large in pairwise(sizes))


def judging(s: Settings) -> Result:
    most = 10**4 if s.is_quick else 10**6
    costs: dict[str, dict[str, dict[int, float]]] = {"seconds": {}, "bytes": {}}
    for line in native_lines("judging", most):
        for unit in costs.keys() & line:
            costs[unit].setdefault(line["case"], {})[line["elements"]] = line[unit]
    time, memory = (max(map(steepest_growth, by_case.values())) for by_case in costs.values())
    return Result(
        f"10x the elements take {time:.1f}x the time, {memory:.1f}x the memory",
        f"{_MOST_GROWTH}x",
        max(time, memory) <= _MOST_GROWTH and all(most in one for one in costs["seconds"].values()),
        [
            f"{name}: ns an element from 100 up: "
            + " ".join(figure(spent / size * 1e9) for size, spent in seconds.items())
            + f"; {figure(costs['bytes'][name][max(seconds)] / max(seconds))} bytes"
            for name, seconds in costs["seconds"].items()
        ],
        costs,
    )
