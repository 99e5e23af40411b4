"""The report's charts, in Vega-Lite. Names reach them as data alone, and so stay text."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import altair as alt

from tocad.evals.analysis.diagnosis import ERROR_TYPES
from tocad.evals.analysis.statistics import rounded
from tocad.evals.harness.run_folder import Json
from tocad.evals.report.cells import accuracy
from tocad.evals.report.latex import COLUMN, PAGE
from tocad.evals.report.series import Series
from tocad.evals.report.tables import by_length, has_words
from tocad.terminal import printable

Spec = dict[str, Any]
Labelled = dict[str, Series]

# Okabe and Ito's colours suit colour-blind readers. Eight of them and seven shapes tell 56 series apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#999999"]
_SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-right"]
_SHARE = alt.Scale(domain=[0, 1])
_LIGHT_TO_DARK = ["#DDDDDD", "#E69F00", "#0072B2", "#000000"]  # apart in grey too
_WIDTH, _MOST_BARS = 520, 30
_IN_TOKENS = (["tokens_in", "tokens_out"], 1, "tokens per row, in and out")


def all_charts(series: Sequence[Series]) -> dict[str, Spec]:
    """For the page. Each is under the name of the table that holds its numbers."""
    labelled = _labelled(series)
    bars = sum(len(one.results) for one in labelled.values())
    charts = {"accuracy": _accuracy if bars <= _MOST_BARS else _heat_map, **_other_charts(labelled)}
    return {name: _finished(draw(labelled), 12) for name, draw in charts.items() if labelled}


def paper_figures(series: Sequence[Series]) -> dict[str, Spec]:
    """The same in points, as wide as a column, or as a one-column page if there is much to show."""
    labelled = _labelled(series)
    is_large = len(labelled) > 6 or len({task for one in labelled.values() for task in one.results}) > 4
    width, fit = PAGE if is_large else COLUMN, alt.AutoSizeParams(type="fit-x", contains="padding")
    figures = {}
    for name, draw in {"accuracy": _heat_map, **_other_charts(labelled)}.items() if labelled else ():
        height = alt.Step(12) if name in ("accuracy", "errors") else 120
        figures[name] = _finished(draw(labelled).properties(width=width, height=height, autosize=fit), 7, width * 0.45)
    return figures


def _labelled(series: Sequence[Series]) -> Labelled:
    shown = [one for one in series if one.kind != "stages" and one.complete_rows()]
    one_model = len({one.model for one in shown}) == 1
    return {printable(one.name if one_model else f"{one.name}, {one.model}"): one for one in shown}


def _other_charts(series: Labelled) -> dict[str, Callable[[Labelled], Any]]:
    return {"cost": _cost, "errors": _errors} | ({"lengths": _lengths} if any(map(has_words, series.values())) else {})


def _finished(chart: Any, font_size: int, label_limit: float = 320) -> Spec:
    sizes = {"labelFontSize": font_size, "titleFontSize": font_size}
    chart = chart.configure_view(stroke=None).configure_axis(**sizes, titleFontWeight=400, labelLimit=label_limit)
    chart = chart.configure_legend(
        **sizes,
        orient="bottom",
        direction="vertical",
        title=None,
        labelLimit=0,
        symbolLimit=0,
        symbolSize=7 * font_size,
    )
    spec: Spec = chart.configure_text(fontSize=font_size).configure_point(size=7 * font_size).to_dict()
    return spec


def _point(name: str, rows: Sequence[Json], **more: Any) -> Json:
    figure = accuracy(rows)
    value, low, high, _ = figure.numbers.values()
    return {"program": name, "share": value, "low": low, "high": high, "accuracy": figure.text, **more}


def _by_task(series: Labelled) -> list[Json]:
    return [
        _point(name, rows, task=printable(task))
        for name, one in series.items()
        for task in one.results
        if (rows := one.complete_rows(task))
    ]


def _heat_map(series: Labelled) -> Any:
    """In shades of grey, with the percentage in each cell."""
    points = [point | {"percent": _percent(point["share"])} for point in _by_task(series)]
    tasks = alt.X("task:N", sort=None, title="accuracy, in percent", axis=alt.Axis(labelAngle=-45))
    base = alt.Chart().encode(x=tasks, y=_programs(), tooltip=["program:N", "task:N", "accuracy:N"])
    shade = alt.Color("share:Q", scale=alt.Scale(domain=[0, 1], range=["#f4f4f4", "#1a1a1a"]), legend=None)
    ink = alt.when(alt.datum.share > 0.5).then(alt.value("white")).otherwise(alt.value("black"))
    cells = base.mark_rect().encode(color=shade), base.mark_text().encode(text="percent:N", color=ink)
    return alt.layer(*cells, data=alt.InlineData(points), width=_WIDTH)


def _percent(share: float) -> str:
    return rounded(min(100 * share, 99) if share < 1 else 100, 0)  # 299 of 300 is not all


def _accuracy(series: Labelled) -> Any:
    points = _by_task(series)
    base = alt.Chart().encode(y=_programs(), tooltip=["program:N", "task:N", "accuracy:N"])
    bars = base.mark_bar(color="#56B4E9").encode(x=alt.X("share:Q", scale=_SHARE, title="accuracy, with 95% interval"))
    layers = alt.layer(bars, base.mark_rule().encode(x="low:Q", x2="high:Q"), data=alt.InlineData(points))
    header = alt.Header(labelOrient="top", labelAngle=0, labelAnchor="start", labelFontSize=13, labelFontWeight=700)
    tasks = alt.Facet("task:N", sort=list(dict.fromkeys(point["task"] for point in points)), title=None, header=header)
    return layers.properties(width=_WIDTH).facet(tasks, columns=1)


def _cost(series: Labelled) -> Any:
    """In money if every price is known, and otherwise in tokens."""
    priced = all(one.spent("cost") is not None for one in series.values())
    keys, rows, title = (["cost"], 1000, "dollars per 1,000 rows") if priced else _IN_TOKENS
    points = [
        _point(name, one.complete_rows(), cost=one.spent(*keys, per=len(one.complete_rows()) / rows))
        for name, one in series.items()
    ]
    tooltip = ["program:N", "accuracy:N", alt.Tooltip("cost:Q", title=title, format=",.4~r")]
    return _with_intervals(points, series, alt.X("cost:Q", title=title), tooltip)


def _lengths(series: Labelled) -> Any:
    points = [
        _point(name, rows, letters=letters)
        for name, one in series.items()
        for letters, rows in by_length(one.complete_rows()).items()
        if rows
    ]
    x = alt.X("letters:O", sort=list(by_length([])), title="letters in the word", axis=alt.Axis(labelAngle=0))
    return _with_intervals(points, series, x, ["program:N", "letters:O", "accuracy:N"], joined=True)


def _errors(series: Labelled) -> Any:
    counts = {name: Counter(row["error_type"] for row in one.complete_rows()) for name, one in series.items()}
    parts = [
        {"program": name, "error": kind, "rows": count[kind], "share": count[kind] / count.total()}
        for name, count in counts.items()
        for kind in ERROR_TYPES
    ]
    return (
        alt.Chart(alt.InlineData(parts), width=_WIDTH)
        .mark_bar()
        .encode(
            x=alt.X("share:Q", title="share of all rows"),
            y=_programs(),
            color=alt.Color("error:N", scale=alt.Scale(domain=list(ERROR_TYPES), range=_LIGHT_TO_DARK)),
            tooltip=["program:N", "error:N", "rows:Q"],
        )
    )


def _programs() -> Any:
    return alt.Y("program:N", sort=None, title=None)


def _with_intervals(points: list[Json], series: Labelled, x: Any, tooltip: list[Any], *, joined: bool = False) -> Any:
    """A click on the legend picks a series out."""
    picked = alt.selection_point(fields=["program"], bind="legend", name="picked")
    base = alt.Chart(alt.InlineData(points)).encode(
        x=x,
        color=alt.Color("program:N", scale=alt.Scale(domain=list(series), range=COLOURS)),
        opacity=alt.when(picked).then(alt.value(1)).otherwise(alt.value(0.1)),
    )
    y = alt.Y("share:Q", scale=_SHARE, title="accuracy, with 95% interval")
    shape = alt.Shape("program:N", scale=alt.Scale(domain=list(series), range=_SHAPES))
    marks = base.mark_point(filled=True).encode(y=y, shape=shape, tooltip=tooltip).add_params(picked)
    lines = [base.mark_line(strokeWidth=1).encode(y=y)] if joined else []
    return alt.layer(
        marks, base.mark_rule(strokeWidth=0.6).encode(y="low:Q", y2="high:Q"), *lines, width=_WIDTH, height=280
    )
