"""The HTML page: one file, which loads nothing."""

import base64
import hashlib
from collections import ChainMap
from collections.abc import Sequence
from importlib.resources import files

import jinja2
import vl_convert

from tocad.evals.report.browser import details_of, lines_of
from tocad.evals.report.cells import Figure, Table
from tocad.evals.report.charts import Spec
from tocad.evals.report.comparisons import Finding
from tocad.evals.report.series import ProbeResult, Series
from tocad.evals.report.terms import TERMS
from tocad.files import digest
from tocad.terminal import printable

_VIEWS = {
    "findings": ("notes", "means", "findings", "accuracy", "paper", "published"),
    "comparisons": ("overall", "paired", "models"),
    "optimizers": ("optimizers", "prompts"),
    "cost": ("cost",),
    "errors": ("errors", "verified", "lengths", "words", "stages"),
    "runs": ("runs",),
}


def as_page(
    series: Sequence[Series],
    findings: Sequence[Finding],
    tables: Sequence[Table],
    charts: dict[str, Spec],
    probes: Sequence[ProbeResult],
) -> str:
    assets = files("tocad.evals.report")
    names = "page.html", "page.css", "row.js", "page.js"
    template, style, *parts = (assets.joinpath(name).read_text("utf-8") for name in names)
    script = "\n".join(parts)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["base64"] = _base64
    environment.filters |= {"digest": digest, "printable": printable}
    environment.tests["figure"] = lambda cell: isinstance(cell, Figure)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    views = {
        view: [table for table in tables if table.name.partition("-")[0] in names] for view, names in _VIEWS.items()
    }
    scripts = [vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;"), script] if charts else [script]
    by_heading: dict[str, list[Finding]] = {}
    for finding in findings:
        by_heading.setdefault(f"{finding.ranked[0].model} on {finding.ranked[0].source}", []).append(finding)
    rows = [row for one in series for row in one.rows]
    figures = [cell for table in tables for line in table.lines for cell in line if isinstance(cell, Figure)]
    return environment.from_string(template).render(
        findings=by_heading,
        views={view: its for view, its in views.items() if its},
        charts=charts,
        probes=probes,
        terms=TERMS,
        rows=lines_of(series),
        counted=_places_by_name([*figures, *(finding.score for finding in findings)], [row["key"] for row in rows]),
        details={
            "rows": [details_of(row) for row in rows],
            "prompts": dict(ChainMap(*(part.run.prompts for one in series for part in one.parts))),
        },
        style=style,
        scripts={_base64(hashlib.sha256(one.encode()).digest()): one for one in scripts},
    )


def _places_by_name(figures: Sequence[Figure], keys: Sequence[str]) -> dict[str, list[int]]:
    """Where the rows of each figure are in the page's list. The name is of the rows, so a link to them lasts."""
    places = {key: place for place, key in enumerate(keys)}
    return {digest(rows): [places[key] for key in rows] for rows in dict.fromkeys(one.rows for one in figures) if rows}


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
