"""What each row of the benchmark is given, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .subjects import TENSORSIFT, Campaign


@dataclass(frozen=True)
class Settings:
    work: Path
    seed: int
    is_quick: bool
    release: str  # The commit that the engine's rates are compared with.
    # Two rows share that on inductor.
    nnsmith_rates: dict[str, Result] = field(default_factory=dict)

    def window(self, seconds: float) -> float:
        return seconds / 8 if self.is_quick else seconds

    def campaign(self, *flags: object, program: Path = TENSORSIFT) -> Campaign:
        return Campaign(program, ["--seed", self.seed, "--device", "cpu", *flags], self.work)


@dataclass
class Result:
    measured: str
    target: str = ""
    met: bool | None = None
    notes: list[str] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
