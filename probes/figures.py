"""The probes' figures, in Vega-Lite as the report's are. Words and tokens reach them as data alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import vl_convert

from tocad.evals.report.charts import COLOURS
from tocad.terminal import printable

Points = Sequence[Mapping[str, Any]]
"""Each has `x` and `y`, and maybe a `series` and an interval from `low` to `high`."""


def bars(points: Points, x: str, y: str, *, side_by_side: bool = False, width: int = 520) -> Any:
    """Several series are stacked, unless they stand side by side."""
    base = _chart(points, width).encode(x=alt.X("x:O", sort=None, title=x, axis=alt.Axis(labelAngle=0)))
    marks = base.mark_bar(color=COLOURS[0]).encode(y=alt.Y("y:Q", title=y), **_coloured(points))
    if side_by_side:
        return marks.encode(xOffset=alt.XOffset("series:N", sort=None))
    return marks + base.mark_rule().encode(y="low:Q", y2="high:Q") if "low" in points[0] else marks


def lines(points: Points, x: str, y: str) -> Any:
    places = sorted({point["x"] for point in points})
    base = _chart(points, 520).encode(
        x=alt.X(
            "x:Q",
            title=x,
            scale=alt.Scale(zero=False),
            axis=alt.Axis(values=places, labelOverlap=True, grid=False, format="d"),
        ),
        **_coloured(points),
    )
    marks = base.mark_line(point="low" not in points[0]).encode(y=alt.Y("y:Q", title=y))
    return marks + base.mark_area(opacity=0.15).encode(y="low:Q", y2="high:Q") if "low" in points[0] else marks


def attention_map(title: str, tokens: Sequence[str], weights: Sequence[Sequence[float]]) -> Any:
    names = [printable(f"{place} {token!r}") for place, token in enumerate(tokens)]
    cells = [
        {"from": one, "to": other, "weight": weight}
        for one, row in zip(names, weights, strict=True)
        for other, weight in zip(names, row, strict=True)
    ]
    axis = alt.Axis(labelFontSize=8, labelOverlap=True)
    return (
        alt.Chart(alt.InlineData(cells), title=title, width=190, height=190)
        .mark_rect()
        .encode(
            x=alt.X("to:O", sort=None, title="attended to", axis=axis),
            y=alt.Y("from:O", sort=None, title="attending", axis=axis),
            color=alt.Color("weight:Q", scale=alt.Scale(scheme="blues", domain=[0, 0.3], clamp=True)),
        )
    )


def panels(charts: Sequence[Any], columns: int) -> Any:
    return alt.concat(*charts, columns=columns)


def as_png(figure: Any, title: str, source: str) -> bytes:
    heading = alt.Title(printable(title), subtitle=printable(source), anchor="start")
    return vl_convert.vegalite_to_png(figure.properties(title=heading).configure_view(stroke=None).to_dict(), scale=1.5)


def _chart(points: Points, width: int) -> Any:
    return alt.Chart(alt.InlineData(list(map(dict, points))), width=width, height=220)


def _coloured(points: Points) -> dict[str, Any]:
    names = list(dict.fromkeys(point["series"] for point in points if "series" in point))
    return {"color": alt.Color("series:N", scale=alt.Scale(domain=names, range=COLOURS), title=None)} if names else {}
