"""A table, whose cells know both how they are read and which numbers they export."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, stdev

from tocad.data.tasks import subject_of
from tocad.evals.analysis.statistics import Paired, effective_size, rounded, share, wilson
from tocad.evals.harness.run_folder import Json

BRACKETS = "Brackets hold the 95% Wilson interval, and n is the number of rows."
SPREAD = "After ± is the standard deviation over seeds and repeats."
POOLING = "Rows that share a word may go wrong together, and intervals over several tasks allow for that."


@dataclass(frozen=True)
class Figure:
    text: str
    numbers: dict[str, float] = field(default_factory=dict)
    """By what each adds to its column's name. Empty for a figure that is missing, whose text says why."""
    is_best: bool = False
    rows: tuple[str, ...] = ()
    """The `key` of each row that it counts, so that the page can open them."""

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


def count(rows: Sequence[Json]) -> Figure:
    return replace(number(len(rows)), rows=_keys(rows))


def dollars(value: float | None) -> Figure:
    """In cents, or below a dime to two digits."""
    if value is None:
        return UNKNOWN
    places = next((places for places in range(2, 12) if value >= 10 ** (1 - places)), 2)
    return Figure(f"${rounded(value, places)}", {"": value})


def accuracy(rows: Iterable[Json]) -> Figure:
    """A row that ran again counts once, by its mean."""
    runs = grouped(rows := list(rows), "id")
    if not runs:
        return BLANK
    means = [fmean(row["correct"] for row in its) for its in runs]
    mean, size = fmean(means), effective_size(means, words_shared_by([its[0] for its in runs]))
    low, high = wilson(mean * size, size)
    numbers = {"": mean, " low": low, " high": high, " n": len(runs)}
    return Figure(f"{share(mean * size, size)} n={len(runs)}", numbers, rows=_keys(rows))


def with_spread(rows: Sequence[Json]) -> Figure:
    """The accuracy, and the standard deviation of that of each seed and repeat, if there are several."""
    figure, trials = accuracy(rows), grouped(rows, "seed", "repeat")
    if len(trials) < 2:
        return figure
    spread = stdev(fmean(row["correct"] for row in its) for its in trials)
    text = figure.text.replace(" n=", f" ±{rounded(spread, 2)} n=")
    return replace(figure, text=text, numbers=figure.numbers | {" spread": spread, " trials": len(trials)})


def words_shared_by(rows: Sequence[Json]) -> list[Hashable]:
    """Each row's group. Those of one task stand alone, as in a run's own table."""
    is_pooled = len({row["task"] for row in rows}) > 1
    return [subject_of(row) if is_pooled else row["id"] for row in rows]


def difference(test: Paired) -> Figure:
    numbers = {"": test.difference, " low": test.low, " high": test.high}
    middle, low, high = map(_signed, numbers.values())
    return Figure(f"{middle} [{low}, {high}]", numbers)


def p_value(test: Paired) -> Figure:
    return Figure("under 0.001" if test.p < 0.001 else rounded(test.p, 3), {"": test.p})


def _signed(value: float) -> str:
    """With as many places as it takes to show which side of 0 it is on."""
    places = next((places for places in range(2, 6) if float(rounded(value, places))), 0)
    return f"{float(rounded(value, places)):+.{places}f}" if places else "0.00"


def grouped(rows: Iterable[Json], *fields: str) -> list[list[Json]]:
    groups: dict[object, list[Json]] = {}
    for row in rows:
        groups.setdefault(tuple(row[name] for name in fields), []).append(row)
    return list(groups.values())


def _keys(rows: Iterable[Json]) -> tuple[str, ...]:
    return tuple(row["key"] for row in rows)
