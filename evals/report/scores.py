"""A paper's main table: for one model and one set of data, each program's accuracy on each task, and its mean."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from tocad.evals.report.cells import BLANK, Cell, Figure, Table, number
from tocad.evals.report.series import Series
from tocad.evals.report.tables import on_task

_MOST_TASKS_ACROSS = 4


def score_tables(series: Sequence[Series]) -> list[Table]:
    groups: dict[tuple[str, str], list[Series]] = {}
    for one in series:
        if one.kind != "stages" and one.complete_rows():
            groups.setdefault((one.model, one.source), []).append(one)
    names = ["scores", *(f"scores-{place}" for place in range(2, len(groups) + 1))]
    return [_table(name, group) for name, group in zip(names, groups.values(), strict=False)]


def _mean_of(one: Series, tasks: Sequence[str]) -> Figure:
    """Each task counts alike. A program that lacks one has no mean, which would flatter it or not."""
    shares = [on_task(one, task).numbers.get("") for task in tasks]
    return BLANK if None in shares else number(fmean(share or 0 for share in shares), 3)


def _table(name: str, group: Sequence[Series]) -> Table:
    tasks = list(dict.fromkeys(task for one in group for task in one.results))
    by_task = {task: _with_the_best([on_task(one, task) for one in group]) for task in tasks}
    lines: list[list[Cell]] = [[task, *figures] for task, figures in by_task.items()]
    if len(tasks) > 1:
        lines.append(["Mean", *_with_the_best([_mean_of(one, tasks) for one in group])])
    header = ["task", *(f"{one.name} (see the notes)" if one.warning else one.name for one in group)]
    if len(tasks) <= _MOST_TASKS_ACROSS:
        across, *lines = map(list, zip(["program", *header[1:]], *lines, strict=True))
        header = list(map(str, across))
    note = (
        f"{_sample(group)} The share of answers that are exactly right, with its 95% Wilson interval; an unreadable "
        "reply is wrong. The highest is in bold, whether or not its lead is more than noise."
    )
    return Table(name, f"Accuracy of {group[0].model} on {group[0].source}", note, header, lines)


def _with_the_best(figures: Sequence[Figure]) -> list[Figure]:
    """The number of rows moves to the caption."""
    best = max((one.numbers[""] for one in figures if one.numbers), default=None)
    return [
        replace(one, text=one.text.partition(" n=")[0], is_best=len(figures) > 1 and one.numbers.get("", -1) == best)
        for one in figures
    ]


def _sample(group: Sequence[Series]) -> str:
    by_size: dict[str, list[str]] = {}
    for one in group:
        least, *_, most = sorted([result["n"] for result in one.results.values()] * 2)
        by_size.setdefault(f"{least:,}" if least == most else f"{least:,} to {most:,}", []).append(one.name)
    sizes = (size + (f" for {', '.join(names)}" if len(by_size) > 1 else "") for size, names in by_size.items())
    return f"Rows per task: {'; '.join(sizes)}."
