"""The HTML page: one file, which loads nothing."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2

from tocad.data.letters import letters_of
from tocad.data.tasks import task_of
from tocad.evals.analysis.diagnosis import first_wrong_letter
from tocad.evals.harness.store import Record
from tocad.evals.harness.table import model_label
from tocad.evals.report.series import ProbeResult, Series
from tocad.evals.report.tables import Table


def as_page(
    series: Sequence[Series], tables: Sequence[Table], charts: dict[str, bytes], probes: Sequence[ProbeResult]
) -> str:
    assets = files("tocad.evals.report")
    template, style, script = (assets.joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"base64": _base64, "model_label": model_label}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(template).render(
        models=dict.fromkeys(model_label(one.run.settings["model"]) for one in series),
        tables=tables,
        charts=charts,
        probes=probes,
        rows=[_browser_row(one.name, row) for one in series for row in one.rows],
        style=style,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _browser_row(program: str, row: Record) -> dict[str, Any]:
    parts = None
    if row["status"] == "wrong":  # the answer before, at and after its first wrong letter
        letters, place = letters_of(row["answer"]), first_wrong_letter(row["expected"], row["answer"])
        parts = ["".join(letters[span]) for span in (slice(place), slice(place, place + 1), slice(place + 1, None))]
        parts.append(str(place + 1))
    return {
        **{key: row.get(key) for key in ("task", "target", "new", "expected", "answer", "verified", "error")},
        "word": row.get(task_of(row).inputs[0], row.get("word", "")),
        "program": program,
        "outcome": row["error_type"]
        if row["status"] in ("wrong", "unreadable") and row["error_type"]
        else row["status"],
        "failedStage": row["failed_stage"],
        "parts": parts,
        "stages": row["stages"],
        "calls": [
            [call[key] for key in ("stage", "question", "reply", "tokens_in", "tokens_out", "truncated")]
            for call in row["calls"]
        ],
    }
