"""A table, whose cells know both how they are read and which numbers they export."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from tocad.evals.analysis.statistics import Paired, evidence, rounded, share, wilson
from tocad.evals.harness.run_folder import Json


@dataclass(frozen=True)
class Figure:
    text: str
    numbers: dict[str, float] = field(default_factory=dict)
    """By what each adds to its column's name. Empty for a figure that is missing, whose text says why."""
    is_best: bool = False

    def __str__(self) -> str:
        return self.text


Cell = str | Figure
BLANK, INCOMPLETE, UNKNOWN = Figure(""), Figure("incomplete"), Figure("unknown")


@dataclass
class Table:
    name: str
    title: str
    note: str
    header: list[str]
    lines: list[list[Cell]]


def number(value: float | None, places: int = 0) -> Figure:
    return UNKNOWN if value is None else Figure(rounded(value, places), {"": value})


def dollars(value: float | None) -> Figure:
    return UNKNOWN if value is None else Figure(f"${rounded(value, 2 if value >= 1 else 6)}", {"": value})


def proportion(hits: float, n: int) -> Figure:
    if not n:
        return BLANK
    low, high = wilson(hits, n)
    return Figure(f"{share(hits, n)} n={n}", {"": hits / n, " low": low, " high": high, " n": n})


def accuracy(rows: Iterable[Json]) -> Figure:
    return proportion(*evidence((row["id"], row["correct"]) for row in rows))


def difference(test: Paired) -> Figure:
    numbers = {"": test.difference, " low": test.low, " high": test.high}
    middle, low, high = (("+" if value >= 0 else "") + rounded(value, 2) for value in numbers.values())
    return Figure(f"{middle} [{low}, {high}]", numbers)


def p_value(test: Paired) -> Figure:
    return Figure("under 0.001" if test.p < 0.001 else rounded(test.p, 3), {"": test.p})
