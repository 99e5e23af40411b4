"""Which program leads, and by how much: always on the very same rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from tocad.evals.analysis.statistics import Paired, paired
from tocad.evals.harness.run_folder import Json
from tocad.evals.report.cells import (
    BLANK,
    POOLING,
    Cell,
    Figure,
    Table,
    accuracy,
    count,
    difference,
    p_value,
    words_shared_by,
)
from tocad.evals.report.series import Series

_COLUMNS = ["difference", "rows", "only first right", "only second right", "p"]
METHOD = (
    "Brackets hold Tango's 95% interval. p is the chance of so uneven a split if neither were better, by McNemar's "
    "test; it is under 0.05 exactly when the interval leaves out 0. Neither allows for how many comparisons there are."
)


@dataclass
class Finding:
    """About the programs that one model ran on the same rows of one task."""

    task: str
    ranked: list[Series]
    """The most accurate first."""
    leads: list[Paired]
    """Of the first over each of the others."""
    rows: list[Json]
    """The first's."""

    @property
    def score(self) -> Figure:
        return replace(count(self.rows), text=f"{_right(self.rows)} of {len(self.rows)} right")

    @property
    def is_clear(self) -> bool:
        return bool(self.leads) and all(lead.low > 0 for lead in self.leads)

    @property
    def verdict(self) -> str:
        first, *others = (one.short_name for one in self.ranked)
        if not others:
            return f"Only {first} ran on these rows."
        if self.is_clear:
            return f"{first} leads, by more than noise."
        close = [name for name, lead in zip(others, self.leads, strict=True) if lead.low <= 0]
        if self.leads[0].difference == 0:
            return f"No clear leader: these rows cannot tell {first} from {' or '.join(close)}."
        return f"{first} is ahead, but its lead over {' and '.join(close)} could be noise."


def findings_in(series: Sequence[Series]) -> list[Finding]:
    found = []
    for task in dict.fromkeys(task for one in series for task in one.results):
        groups: dict[object, list[Series]] = {}
        for one in filter(lambda one: one.complete_rows(task), series):
            group = groups.setdefault((one.model, tuple(one.outcomes(task))), [])
            group += [] if any(map(one.repeats, group)) else [one]
        for group in groups.values():
            for one in series:
                if one.model == group[0].model and one.covers(group[0], task) and not any(map(one.repeats, group)):
                    group.append(one)
            found.append(_finding(task, group))
    return found


def _finding(task: str, group: Sequence[Series]) -> Finding:
    """On the rows of the group's first program, which the others cover."""
    rows = group[0].outcomes(task)
    own = {one.name: [one.outcomes(task)[row] for row in rows] for one in group}
    first, *others = ranked = sorted(group, key=lambda one: -_right(own[one.name]))
    return Finding(task, ranked, [_paired(own[first.name], own[one.name]) for one in others], own[first.name])


def _right(rows: Sequence[Json]) -> int:
    return sum(row["correct"] for row in rows)


def _paired(ours: Sequence[Json], theirs: Sequence[Json]) -> Paired:
    return paired([row["correct"] for row in ours], [row["correct"] for row in theirs], words_shared_by(ours))


def compared(first: Series, second: Series, task: str | None = None) -> Paired | None:
    """On the smaller sample. None unless one covers the other."""
    if not (first.covers(second, task) or second.covers(first, task)):
        return None
    return _paired(*_shared_rows(first, second, task))


def _shared_rows(first: Series, second: Series, task: str | None) -> tuple[list[Json], list[Json]]:
    ours, theirs = first.outcomes(task), second.outcomes(task)
    rows = min(ours, theirs, key=len)
    return [ours[row] for row in rows], [theirs[row] for row in rows]


def findings_table(findings: Sequence[Finding]) -> Table:
    lines: list[list[Cell]] = []
    for finding in findings:
        first = finding.ranked[0]
        lead: list[Cell] = ["", BLANK, BLANK]
        if finding.leads:
            lead = [finding.ranked[1].short_name, difference(finding.leads[0]), p_value(finding.leads[0])]
        clear = "yes" if finding.is_clear else "no" if finding.leads else ""
        lines.append([first.model, first.source, finding.task, first.short_name, accuracy(finding.rows), *lead, clear])
    header = ["model", "data", "task", "first", "accuracy", "second", "lead", "p", "more than noise"]
    note = f"The lead is over the second. A larger sample also counts on each smaller one inside it. {METHOD}"
    return Table("findings", "Which program leads", note, header, lines)


def paired_table(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = []
    unpaired = 0
    for first, second, task, test in _tests(pair for pair in combinations(series, 2) if _are_rivals(*pair)):
        if test:
            lines.append([first.model, first.name, second.name, task, *_cells(first, second, task, test)])
        else:
            unpaired += 1
    note = f"The first program's accuracy minus the second's, with one model. {METHOD}"
    if unpaired:
        note += f" Not paired: {unpaired} comparisons whose rows differ or are incomplete."
    return Table("paired", "Program against program", note, ["model", "first", "second", "task", *_COLUMNS], lines)


def models_table(series: Sequence[Series]) -> Table:
    pairs = (
        (first, second)
        for first, second in combinations(series, 2)
        if first.model != second.model and (first.program, first.optimizer) == (second.program, second.optimizer)
    )
    lines: list[list[Cell]] = [
        [first.name, first.model, second.model, task, *_cells(first, second, task, test)]
        for first, second, task, test in _tests(pairs)
        if test
    ]
    note = f"The model's accuracy minus the other model's, with one program. {METHOD}"
    return Table("models", "Model against model", note, ["program", "model", "other model", "task", *_COLUMNS], lines)


def overall_table(series: Sequence[Series]) -> Table:
    whole = [one for one in series if len(one.results) > 1 and all(map(one.complete_rows, one.results))]
    lines: list[list[Cell]] = []
    for place, one in enumerate(whole):
        comparisons: Iterator[list[Cell]] = (
            [earlier.name, difference(test), p_value(test)]
            for earlier in (untuned(one.untuned_name, one, whole) if one.optimizer else whole[:place])
            if _are_rivals(earlier, one) and earlier.covers(one) and (test := compared(one, earlier))
        )
        unpaired: list[Cell] = ["", BLANK, BLANK]
        against, *test_cells = next(comparisons, unpaired)
        lines.append([one.model, one.name, against, accuracy(one.complete_rows()), *test_cells])
    note = (
        "The difference is the program's accuracy minus that of the first program that ran its rows with its model; "
        "for a tuned program, minus that of its untuned self. "
        f"{POOLING} {METHOD}"
    )
    header = ["model", "program", "against", "accuracy", "difference", "p"]
    return Table("overall", "All tasks together", note, header, lines)


def untuned(program: str, tuned: Series, series: Sequence[Series]) -> list[Series]:
    """Those that ran the tuned program's rows. One that was kept beside it is likeliest to be what it started from."""
    alike = (one for one in series if (one.model, one.program, one.optimizer) == (tuned.model, program, None))
    return sorted(
        (one for one in alike if one.covers(tuned)),
        key=lambda one: (one.run is not tuned.run, one.run.folder.parent != tuned.run.folder.parent),
    )


def _cells(first: Series, second: Series, task: str, test: Paired) -> list[Cell]:
    """A count of rows on which they differ opens those of the program that was wrong."""
    pairs = list(zip(*_shared_rows(first, second, task), strict=True))
    wins = [theirs for ours, theirs in pairs if ours["correct"] > theirs["correct"]]
    losses = [ours for ours, theirs in pairs if ours["correct"] < theirs["correct"]]
    return [difference(test), count([ours for ours, _ in pairs]), count(wins), count(losses), p_value(test)]


def _are_rivals(first: Series, second: Series) -> bool:
    if "ablation" in (first.kind, second.kind):
        return first.run is second.run and first.program == "tocad-plus"
    return first.model == second.model and not first.repeats(second)


def _tests(pairs: Iterable[tuple[Series, Series]]) -> Iterator[tuple[Series, Series, str, Paired | None]]:
    for first, second in pairs:
        for task in filter(second.results.__contains__, first.results):
            yield first, second, task, compared(first, second, task)
