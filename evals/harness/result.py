"""What `evaluate` returns."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import datasets

from tocad.evals.harness.notes import problem_in
from tocad.evals.harness.store import Record, Run
from tocad.evals.harness.summary import summarize
from tocad.evals.harness.table import describe_summaries, model_names
from tocad.models.backend import Turn
from tocad.models.call_log import Call, messages_of

_TEXT, _FLAG, _NUMBER = map(datasets.Value, ("string", "bool", "int64"))
_CALL = dict.fromkeys(Call.__annotations__, _TEXT) | {
    **dict.fromkeys(("truncated", "cached"), _FLAG),
    **dict.fromkeys(("tokens_in", "tokens_out"), _NUMBER),
    "seconds": datasets.Value("float64"),
}
_OTHER_THAN_TEXT = {"index": _NUMBER, "correct": _FLAG, "verified": _FLAG, "stages": datasets.Json()}


class Result:
    """Prints as the table. `accuracy`, `summary` and `rows` hold the same figures in more and more detail."""

    def __init__(self, runs: list[Run], folder: Path | None, *, by_program: bool, by_model: bool) -> None:
        self.folder = folder
        self._runs, self._by_program, self._by_model = runs, by_program, by_model
        self._summaries = [summarize(run) for run in runs]
        self._models = model_names([run.settings["model"] for run in runs])

    @property
    def accuracy(self) -> Any:
        """The share of all rows that are right; None while failed calls leave rows without a verdict.

        For a dict or list of programs, a dict of those by program. For a list of LMs, a dict by model in turn.
        """
        by_model = {}
        for model, summary in zip(self._models, self._summaries, strict=True):
            programs: dict[str, list[Record]] = {}
            for result in summary["results"]:
                programs.setdefault(result["program"], []).append(result)
            shares = {name: _pooled(results) for name, results in programs.items()}
            by_model[model] = shares if self._by_program else next(iter(shares.values()))
        return by_model if self._by_model else by_model[self._models[0]]

    @cached_property
    def summary(self) -> Record:
        """As in `summary.json`. For several models, `models` replaces `model`, and each result names its own."""
        where = {"folder": str(self.folder)} if self.folder else {}
        if len(self._runs) == 1:
            return dict(json.loads(json.dumps(self._summaries[0] | where)))
        named = dict(zip(self._models, json.loads(json.dumps(self._summaries)), strict=True))
        return {key: self._summaries[0][key] for key in ("format", "data")} | {
            "complete": all(summary["complete"] for summary in named.values()),
            "models": {model: summary["model"] for model, summary in named.items()},
            "results": [{"model": model, **one} for model, summary in named.items() for one in summary["results"]],
            "notes": [f"{model}: {note}" for model, summary in named.items() for note in summary["notes"]],
            **where,
        }

    @cached_property
    def rows(self) -> datasets.Dataset:
        """One per model, program and row, with the fields of `rows.jsonl`."""
        rows = []
        for model, run in zip(self._models, self._runs, strict=True):
            programs = list(run.settings["programs"])
            ordered = sorted(run.rows, key=lambda row: (programs.index(row["program"]), row["index"]))
            rows += [{"model": model, **row} for row in ordered]
        kinds = _OTHER_THAN_TEXT | {"calls": datasets.List(_CALL)}
        features = {name: kinds.get(name, _TEXT) for row in rows for name in row}
        columns = {name: [row.get(name) for row in rows] for name in features}
        return datasets.Dataset.from_dict(columns, datasets.Features(features))

    def messages(self, call: Any) -> list[Turn] | None:
        """The exact messages of one of a row's `calls`. None for a call that run format 1 recorded."""
        return next((messages_of(call, run.prompts) for run in self._runs if call["prompt"] in run.prompts), None)

    @property
    def problem(self) -> str | None:
        """Why the figures cannot be taken as they are. The commands exit with status 1 on it."""
        return next(filter(None, map(problem_in, self._runs)), None)

    def __repr__(self) -> str:
        return describe_summaries(self._summaries) + (f"\nSaved in {self.folder}" if self.folder else "")


def _pooled(results: list[Record]) -> float | None:
    if any(result["accuracy"] is None for result in results):
        return None
    return float(sum(result["correct"] for result in results) / sum(result["n"] for result in results))
