"""The report's figures."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from tocad.evals.analysis.diagnosis import ERROR_TYPES
from tocad.evals.analysis.figures import as_png, new_figure, styled
from tocad.evals.analysis.statistics import wilson
from tocad.evals.harness.store import Record
from tocad.evals.report.series import Series
from tocad.evals.report.tables import by_length, lengths_in

_SIZE = (8.5, 3.6)


def all_charts(series: Sequence[Series]) -> dict[str, bytes]:
    """PNGs, each under the name of the table that holds its numbers."""
    shown = [one for one in series if one.kind != "stages" and one.complete_rows()]
    charts = {"accuracy": _accuracy, "cost": _cost, "errors": _errors, "lengths": _lengths}
    with styled():
        return {name: as_png(draw(shown)) for name, draw in charts.items() if shown}


def _points(groups: Sequence[Sequence[Record]]) -> tuple[list[float], list[list[float]]]:
    """Each group's accuracy, and how far its interval reaches down and up."""
    means = [fmean(row["correct"] for row in rows) for rows in groups]
    bounds = [wilson(sum(row["correct"] for row in rows), len(rows)) for rows in groups]
    return means, [[abs(bound[side] - mean) for mean, bound in zip(means, bounds, strict=True)] for side in (0, 1)]


def _finish(figure: Figure, axes: Any, **labels: Any) -> Figure:
    axes.set(**labels)
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside right center")
    return figure


def _accuracy(series: Sequence[Series]) -> Figure:
    tasks = list(dict.fromkeys(task for one in series for task in one.results))
    figure, (axes,) = new_figure("Accuracy by task, with 95% intervals", size=_SIZE)
    width = 0.8 / len(series)
    for place, one in enumerate(series):
        groups = {spot: rows for spot, task in enumerate(tasks) if (rows := one.complete_rows(task))}
        means, reach = _points(list(groups.values()))
        spots = [spot - 0.4 + width * (place + 0.5) for spot in groups]
        axes.bar(spots, means, width, yerr=reach, label=one.name, error_kw={"linewidth": 0.8})
    axes.set_xticks(range(len(tasks)), tasks)
    return _finish(figure, axes, ylabel="exact match", ylim=(0, 1))


def _cost(series: Sequence[Series]) -> Figure:
    figure, (axes,) = new_figure("Accuracy against tokens spent, over all tasks", size=_SIZE)
    for one in series:
        rows = one.complete_rows()
        counts = [call[key] for row in rows for call in row["calls"] for key in ("tokens_in", "tokens_out")]
        tokens = float("nan") if None in counts else sum(counts) / len(rows)  # unknown, so not drawn
        axes.errorbar([tokens], *_points([rows]), fmt="o", label=one.name)
    return _finish(figure, axes, xlabel="tokens per row, in and out", ylabel="exact match", ylim=(0, 1), xlim=(0, None))


def _errors(series: Sequence[Series]) -> Figure:
    figure, (axes,) = new_figure("Errors by type", size=_SIZE)
    counts = [Counter(row["error_type"] for row in one.complete_rows()) for one in series]
    starts = [0.0] * len(series)
    for kind in ERROR_TYPES:
        shares = [count[kind] / count.total() for count in counts]
        axes.barh(range(len(series)), shares, left=starts, label=kind, tick_label=[one.name for one in series])
        starts = [start + part for start, part in zip(starts, shares, strict=True)]
    axes.invert_yaxis()
    return _finish(figure, axes, xlabel="share of all rows", xlim=(0, 1))


def _lengths(series: Sequence[Series]) -> Figure:
    figure, (axes,) = new_figure("Accuracy by word length, over all tasks", size=_SIZE)
    for place, one in enumerate(series):
        groups = {spot: rows for spot, rows in enumerate(by_length(one.complete_rows()).values()) if rows}
        if not groups:  # its tasks are not about words
            continue
        spots = [spot + 0.03 * (place - len(series) / 2) for spot in groups]  # keeps the intervals apart
        axes.errorbar(spots, *_points(list(groups.values())), fmt="o-", elinewidth=0.6, label=one.name)
    names = lengths_in(series)
    axes.set_xticks(range(len(names)), names)
    return _finish(figure, axes, xlabel="letters in the word", ylabel="exact match", ylim=(-0.02, 1.02))
