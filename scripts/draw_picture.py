"""Draws the README's picture from the rows in `results/`: python -m scripts.draw_picture"""

import altair as alt
import vl_convert

from scripts.write_tables import ROOT
from tocad.evals.harness.run_folder import Json
from tocad.evals.report.cells import accuracy
from tocad.evals.report.series import Series, gather

RUNS = ("cute", "cute-baselines", "picture", "thinking")


def points() -> list[Json]:
    """Each program on the rows that all of them ran."""
    series, _ = gather([ROOT / "results" / name for name in RUNS])
    shared = set.intersection(*(set(one.outcomes()) for one in series))
    return [_point(_name_of(one), [one.outcomes()[key] for key in sorted(shared)]) for one in series]


def _name_of(one: Series) -> str:
    thinks = one.run.settings["model"].get("reasoning", "none") != "none"
    return f"{one.name}, thinking on" if thinks else one.name


def _point(name: str, rows: list[Json]) -> Json:
    tokens = sum(call["tokens_in"] + call["tokens_out"] for row in rows for call in row["calls"])
    figure = dict(zip(("accuracy", "low", "high", "n"), accuracy(rows).numbers.values(), strict=True))
    return {"program": name, "tokens": tokens / sum(row["correct"] for row in rows), **figure}


def picture(points: list[Json]) -> bytes:
    scale = alt.Scale(type="log", nice=False, padding=110)
    base = alt.Chart().encode(x=alt.X("tokens:Q", scale=scale, title="tokens for a right answer, in and out"))
    marks = base.encode(y=alt.Y("accuracy:Q", scale=alt.Scale(domain=[0, 1]), title="accuracy, with 95% interval"))
    layers = alt.layer(
        base.mark_rule(color="#0072B2").encode(y="low:Q", y2="high:Q"),
        marks.mark_point(color="#0072B2", filled=True, opacity=1, size=70),
        marks.mark_text(align="left", dx=8, dy=7, fontSize=12).encode(text="program:N"),
        data=alt.InlineData(points),
    )
    title = alt.Title(f"SmolLM3-3B, on the same {points[0]['n']} rows of CUTE", fontWeight=400, offset=10)
    chart = layers.properties(width=520, height=240, title=title).configure_axis(titleFontWeight=400, tickCount=5)
    return vl_convert.vegalite_to_png(chart.to_dict(), scale=2)


if __name__ == "__main__":
    (ROOT / "docs/figures/cost.png").write_bytes(picture(points()))
