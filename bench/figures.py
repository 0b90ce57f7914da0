"""Measured figures beside their targets, and their form in Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Figure:
    name: str
    value: float | None
    """None if it could not be measured, which misses any target."""
    bound: Literal["at least", "at most", "above"]
    target: float
    unit: str = ""
    detail: str = ""

    @property
    def met(self) -> bool:
        if self.value is None:
            return False
        return {
            "at least": self.value >= self.target,
            "at most": self.value <= self.target,
            "above": self.value > self.target,
        }[self.bound]

    def cells(self) -> list[str]:
        measured = "failed" if self.value is None else number(self.value) + self.unit
        return [
            self.name,
            f"{measured} ({self.detail})" if self.detail else measured,
            f"{self.bound} {round(self.target, 2):g}{self.unit}",
            "yes" if self.met else "**no**",
        ]


def number(value: float | None) -> str:
    """About three digits, and never an exponent."""
    if value is None:
        return "-"
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])
