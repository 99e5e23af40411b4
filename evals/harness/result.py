"""What `evaluate` and `load_run` return, and the table that it prints as."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets

from tocad.evals.analysis.diagnosis import diagnosed
from tocad.evals.analysis.statistics import rounded
from tocad.evals.harness.run_folder import Json, Run, read_run
from tocad.evals.harness.summary import measured_in_words, summarize
from tocad.models.backend import Turn
from tocad.models.call_log import Call, messages_of
from tocad.models.describe import model_label, model_names
from tocad.terminal import aligned, printable

_MOST_LINES, _INCOMPLETE = 40, "incomplete"
_SETBACKS = ("unreadable", "cut_off", "filtered", "aborted", "failed", "not_run")
_TEXT, _FLAG, _NUMBER = map(datasets.Value, ("string", "bool", "int64"))
_CALL = dict.fromkeys(Call.__annotations__, _TEXT) | {
    **dict.fromkeys(("truncated", "cached"), _FLAG),
    **dict.fromkeys(("tokens_in", "tokens_out", "tokens_cached", "tokens_stored"), _NUMBER),
    "seconds": datasets.Value("float64"),
    **dict.fromkeys(("options", "ran_with"), datasets.Json()),
}
_OTHER_THAN_TEXT = {
    **dict.fromkeys(("index", "repeat"), _NUMBER),
    **dict.fromkeys(("correct", "verified"), _FLAG),
    **dict.fromkeys(("stages", "ledger", "first_wrong_step"), datasets.Json()),
    **dict.fromkeys(("becomes", "inputs"), datasets.List(_TEXT)),
    "calls": datasets.List(_CALL),
}


def load_run(folder: str | os.PathLike[str]) -> "Result":
    """All that a run folder holds, as `evaluate` returns it. No model is needed, and nothing is written."""
    folder = Path(folder).expanduser()
    inside = [] if (folder / "settings.json").exists() else sorted(folder.glob("*/settings.json"))
    runs = [read_run(path.parent) for path in inside] or [read_run(folder)]
    runs.sort(key=lambda run: run.settings.get("place", 0))
    return Result(
        runs, folder, by_program=any(len(run.settings["programs"]) > 1 for run in runs), by_model=len(runs) > 1
    )


class Result:
    """Prints as the table. `accuracy`, `summary` and `rows` hold the same figures in more and more detail."""

    def __init__(self, runs: list[Run], folder: Path | None, *, by_program: bool, by_model: bool) -> None:
        self.folder = folder
        self._runs, self._by_program, self._by_model = runs, by_program, by_model
        names = model_names([run.settings["model"] for run in runs])
        self._summaries = {name: json.loads(json.dumps(summarize(run))) for name, run in zip(names, runs, strict=True)}

    @property
    def accuracy(self) -> Any:
        """The share of all rows that are right; None while failed calls leave rows without a verdict.

        For a dict or list of programs, a dict of those by program. For a list of LMs, a dict by model in turn.
        """
        by_model = {}
        for model, summary in self._summaries.items():
            shares = {name: _pooled(list(its)) for name, its in groupby(summary["results"], lambda one: one["program"])}
            by_model[model] = shares if self._by_program else next(iter(shares.values()))
        return by_model if self._by_model else next(iter(by_model.values()))

    @cached_property
    def summary(self) -> Json:
        """As in `summary.json`. For several models, `models` replaces `model`, and each result names its own."""
        where, named = {"folder": str(self.folder)} if self.folder else {}, self._summaries
        first: Json = next(iter(named.values()))
        if len(named) == 1:
            return first | where
        return {key: first[key] for key in ("format", "data")} | {
            "complete": all(summary["complete"] for summary in named.values()),
            "models": {model: summary["model"] for model, summary in named.items()},
            "results": [{"model": model, **one} for model, summary in named.items() for one in summary["results"]],
            "notes": [f"{model}: {note}" for model, summary in named.items() for note in summary["notes"]],
            "problem": self.problem,
            **where,
        }

    @cached_property
    def rows(self) -> datasets.Dataset:
        """The fields of `rows.jsonl`, and `model`, `question`, `error_type` and what went wrong first."""
        rows = [
            {"model": model, **diagnosed(record, run.settings)}
            for model, run in zip(self._summaries, self._runs, strict=True)
            for program in run.settings["programs"]
            for record in run.records_of(program)
        ]
        features = {name: _OTHER_THAN_TEXT.get(name, _TEXT) for row in rows for name in row}
        columns = {name: [row.get(name) for row in rows] for name in features}
        return datasets.Dataset.from_dict(columns, datasets.Features(features))

    def messages(self, call: Any) -> list[Turn] | None:
        """The exact messages of one of a row's `calls`, or None if the run did not keep them."""
        return next(filter(None, (messages_of(call, run.prompts) for run in self._runs)), None)

    @property
    def problem(self) -> str | None:
        """Why the figures cannot be taken as they are. The commands exit with status 1 on it."""
        return next(filter(None, (summary["problem"] for summary in self._summaries.values())), None)

    def __repr__(self) -> str:
        """The details, or where those would not fit a screen, a grid of means."""
        if sum(len(summary["results"]) for summary in self._summaries.values()) <= _MOST_LINES:
            return self.details
        means = {model: _means(summary["results"]) for model, summary in self._summaries.items()}
        programs = dict.fromkeys(program for its in means.values() for program in its)
        grid = [[program, *(its.get(program, "") for its in means.values())] for program in programs]
        note = "Each is a mean over tasks. For every task, with its interval: --details, or the result's `details`."
        return self._framed([["program", *means], *grid], [note])

    @property
    def details(self) -> str:
        """One line per model, program and task, then the notes. A column that no line fills is left out."""
        lines, notes = [], []
        for model, summary in self._summaries.items():
            shown = model if len(self._runs) > 1 else ""
            lines += [{"model": shown, **_cells(result)} for result in summary["results"]]
            for program, mean in _means(summary["results"]).items():
                tasks = sum(label(result) == program for result in summary["results"])
                if tasks > 3 and mean != _INCOMPLETE:  # more than the paper's three
                    notes.append(self._of(model, f"{program}: a mean of {mean} over {tasks} tasks"))
        header = [column for column in lines[0] if any(line[column] for line in lines)]
        return self._framed([header, *([line[column] for column in header] for line in lines)], notes)

    def _framed(self, table: list[list[str]], notes: list[str]) -> str:
        notes = notes + [self._of(model, note) for model, its in self._summaries.items() for note in its["notes"]]
        models = ", ".join(model_label(run.settings["model"]) for run in self._runs)
        where = [f"Saved in {self.folder}"] if self.folder else []
        when = measured_in_words([time for its in self._summaries.values() for time in its["measured"]])
        title = f"{models} on {self.summary['data']['source']}" + (f", measured {when}" if when else "")
        return printable("\n".join([title, "", aligned(table), "", *notes, *where]))

    def _of(self, model: str, note: str) -> str:
        return f"{model}: {note}" if len(self._runs) > 1 else note


def label(result: Json) -> str:
    name, suffix = str(result["program"]), f" ({result['optimizer']})" if result["optimizer"] else ""
    return name.removesuffix(suffix) + suffix + (" (uses Python)" if result.get("uses_python") else "")


def _pooled(results: list[Json]) -> float | None:
    if any(result["accuracy"] is None for result in results):
        return None
    return float(sum(round(one["accuracy"] * one["n"], 9) for one in results) / sum(one["n"] for one in results))


def _means(results: Sequence[Json]) -> dict[str, str]:
    """By program. Each task counts alike."""
    accuracies = {name: [result["accuracy"] for result in group] for name, group in groupby(results, label)}
    return {name: _INCOMPLETE if None in its else rounded(fmean(its), 3) for name, its in accuracies.items()}


def _cells(result: Json) -> dict[str, str]:
    runs, interval, verified = result["runs"], result["interval"], result["verified"]
    counted = result["tokens_in"] is not None
    return {
        "program": label(result),
        "shots": str(result["shots"]),
        "task": result["task"],
        "accuracy": rounded(result["accuracy"], 3) if interval else _INCOMPLETE,
        "spread": "" if result["spread"] is None else f"±{rounded(result['spread'], 3)}",
        "95% interval": "-".join(rounded(end, 2) for end in interval) if interval else "",
        "n": str(result["n"]),
        "repeats": str(result["repeats"]) if result["repeats"] > 1 else "",
        **{name.replace("_", " "): str(result[name] or "") for name in _SETBACKS},
        "verified": f"{verified['n']} ({verified['correct']} right)" if verified else "",
        "no plan": "{n} ({correct} right)".format_map(direct) if (direct := result["answered_directly"])["n"] else "",
        "calls/row": f"{result['requests'] / runs:.1f}",
        "tokens in+out/row": f"{result['tokens_in'] / runs:.0f}+{result['tokens_out'] / runs:.0f}"
        if counted
        else "unknown",
        "time": f"{result['seconds']:.0f} s",
        "cost": f"${result['cost']:.4f}" if result["cost"] is not None else "" if counted else "unknown",
    }
