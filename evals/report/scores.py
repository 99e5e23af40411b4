"""The main tables: for each model and set of data, each program's accuracy on each task, and its mean."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, stdev

from tocad.evals.analysis.statistics import rounded
from tocad.evals.report.cells import (
    BLANK,
    BRACKETS,
    INCOMPLETE,
    SPREAD,
    Cell,
    Figure,
    Table,
    count,
    grouped,
    number,
    with_spread,
)
from tocad.evals.report.series import Series, by_model_and_data

_MOST_TASKS_ACROSS = 4


def score_tables(series: Sequence[Series]) -> list[Table]:
    groups = by_model_and_data([one for one in series if one.kind != "stages" and one.complete_rows()])
    names = ["scores", *(f"scores-{place}" for place in range(2, len(groups) + 1))]
    return [_table(name, group) for name, group in zip(names, groups.values(), strict=False)]


def means_table(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = []
    for (model, data), group in by_model_and_data(series).items():
        means = [(one, _mean_of(one, list(one.results))) for one in group]
        for one, mean in sorted(means, key=lambda pair: -pair[1].numbers.get("", -1)):
            figures = {task: on_task(one, task) for task in one.results}
            weakest = min(figures, key=lambda task: figures[task].numbers.get("", -1))
            are_equal = len({figure.numbers.get("") for figure in figures.values()}) == 1 < len(figures)
            name = "none: all are equal" if are_equal else weakest
            lines.append([model, data, _heading(one), name, figures[weakest], number(len(figures)), mean])
    header = ["model", "data", "program", "weakest task", "accuracy on it", "tasks", "mean"]
    note = f"In a mean, each task counts alike. {BRACKETS}{spread_note(series)}"
    return Table("means", "Each program's mean", note, header, lines)


def on_task(one: Series, task: str) -> Figure:
    if task not in one.results:
        return BLANK
    return with_spread(rows) if (rows := one.complete_rows(task)) else INCOMPLETE


def spread_note(series: Sequence[Series]) -> str:
    return f" {SPREAD}" if any(len(one.seeds) > 1 or any(row["repeat"] for row in one.rows) for one in series) else ""


def _heading(one: Series) -> str:
    return f"{one.short_name} (see the notes)" if one.warning else one.short_name


def _mean_of(one: Series, tasks: Sequence[str]) -> Figure:
    """Each task counts alike. A program that lacks one has no mean, which would flatter it or not."""
    shares = [on_task(one, task).numbers.get("") for task in tasks]
    if None in shares:
        return BLANK
    mean = replace(number(fmean(share or 0 for share in shares), 3), rows=count(one.complete_rows()).rows)
    trials = [grouped(rows, "task") for rows in grouped(one.complete_rows(), "seed", "repeat")]
    means = [fmean(fmean(row["correct"] for row in rows) for rows in its) for its in trials if len(its) == len(tasks)]
    if len(means) < 2:
        return mean
    return replace(mean, text=f"{mean} ±{rounded(stdev(means), 3)}", numbers=mean.numbers | {" spread": stdev(means)})


def _table(name: str, group: Sequence[Series]) -> Table:
    tasks = list(dict.fromkeys(task for one in group for task in one.results))
    by_task = {task: _with_the_best([on_task(one, task) for one in group]) for task in tasks}
    lines: list[list[Cell]] = [[task, *figures] for task, figures in by_task.items()]
    if len(tasks) > 1:
        lines.append(["Mean", *_with_the_best([_mean_of(one, tasks) for one in group])])
    header = ["task", *map(_heading, group)]
    if len(tasks) <= _MOST_TASKS_ACROSS:
        across, *lines = map(list, zip(["program", *header[1:]], *lines, strict=True))
        header = list(map(str, across))
    note = (
        f"{_sample(group)} The share of answers that are exactly right, with its 95% Wilson interval; an unreadable "
        "reply is wrong. The highest is in bold, whether or not its lead is more than noise." + spread_note(group)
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
        least, *_, most = sorted([len(one.outcomes(task)) or result["n"] for task, result in one.results.items()] * 2)
        by_size.setdefault(f"{least:,}" if least == most else f"{least:,} to {most:,}", []).append(one.short_name)
    sizes = (size + (f" for {', '.join(names)}" if len(by_size) > 1 else "") for size, names in by_size.items())
    return f"Rows per task: {'; '.join(sizes)}."
