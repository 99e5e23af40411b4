"""What a run would cost, without a model: each program is rehearsed on a few rows against made-up replies."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import dspy
import regex

from tocad.data.selection import Selection
from tocad.data.tasks import Row, row_id
from tocad.evals.analysis.usual_calls import READINGS, usual_calls
from tocad.evals.harness.entry import Entry, check_inputs, held_lms, named_apart
from tocad.evals.harness.evaluate import model_folders
from tocad.evals.harness.run_folder import Json, Run, is_final, read_run
from tocad.evals.harness.scoring import Item, run_row
from tocad.models.backend import ChatRequest, OfflineBackend, Reply
from tocad.models.load import build_lm
from tocad.models.prices import cost_of, listed_price
from tocad.models.providers import OPENAI, provider_of
from tocad.models.settings import ModelSettings
from tocad.programs.calls.predictor import Predictor
from tocad.programs.solver import Solver
from tocad.signatures.tasks import is_rule
from tocad.terminal import aligned

_REHEARSED_ROWS = 5
_TOKEN = regex.compile(r"[A-Z][a-z]{1,7}|[a-z]{1,8}|[A-Z]{1,2}|\d{1,3}|[^\w\s]{1,2}|\n|\S")
_TOKENS_PER_MESSAGE, _TOKENS_PER_PROMPT = 5, 40  # a chat template's
_REASONING = "so " * 100  # a short paragraph
_AN_EDIT = {"task": "deletion", "word": "planet", "target": "n", "new": "", "answer": "plaet"}
_MOST_CALLS = 50  # made-up replies fail every check, and a program may then try for ever


def estimate(
    entries: Sequence[Entry], selection: Selection, models: Sequence[ModelSettings], repeats: int, out: Path | None
) -> list[Json]:
    """For each model and program. Rows that `out` holds are taken to be still good."""
    check_inputs(entries, selection.rows)
    by_task = {task: [row for row in selection.rows if row["task"] == task] for task in selection.per_task}
    per_row = [{task: _rehearsed(entry, rows[:_REHEARSED_ROWS]) for task, rows in by_task.items()} for entry in entries]
    folders = model_folders(out, [model.name for model in models]) if out else [None] * len(models)
    lines = []
    for model, folder in zip(models, folders, strict=True):
        run = read_run(folder) if folder and (folder / "settings.json").exists() else None
        price = model.price or listed_price(model.name, model.base_url)
        for entry, costs in zip(named_apart(entries, run.settings["programs"] if run else {}), per_row, strict=True):
            left = {task: _left(entry, rows, repeats, run) for task, rows in by_task.items()}
            calls, tokens_in, tokens_out = (round(sum(left[task] * costs[task][n] for task in left)) for n in range(3))
            cost = cost_of(tokens_in, tokens_out, price) if price else None
            figures = {"calls": calls, "tokens_in": tokens_in, "tokens_out": tokens_out, "cost": cost}
            lines.append({"model": model.name, "program": entry.name, "rows": sum(left.values()), **figures})
    return lines


def describe_estimate(lines: Sequence[Json]) -> str:
    counts = ("rows", "calls", "tokens_in", "tokens_out")
    total: Json = {"model": "in all", "program": ""} | {key: sum(line[key] for line in lines) for key in counts}
    priced = [line["cost"] for line in lines if provider_of(line["model"])]
    total["cost"] = sum(priced) if priced and None not in priced else None
    table = [["model", "program", "rows to run", "calls", "tokens in", "tokens out", "cost"]]
    for line in [*lines, total] if len(lines) > 1 else lines:
        cost = "" if line["cost"] is None else f"${line['cost']:.4f}"
        table.append([line["model"], line["program"], *(f"{line[key]:,}" for key in counts), cost])
    note = "An estimate: no model was called. Thinking adds tokens, and cached replies save some."
    return f"{aligned(table)}\n\n{note}" + (" For the cost, give --price IN OUT." if None in priced else "")


def _left(entry: Entry, rows: Sequence[Row], repeats: int, run: Run | None) -> int:
    stored = (run and run.records.get(entry.name, row_id(row), repeat) for row in rows for repeat in range(repeats))
    return sum(not (record and is_final(record)) for record in stored)


def _rehearsed(entry: Entry, rows: Sequence[Row]) -> tuple[float, float, float]:
    """A row's calls, and its tokens in and out."""
    program, calls, backend = entry.program.deepcopy(), [], _Rehearsal()
    lm = build_lm(ModelSettings(f"{OPENAI}rehearsal"), backend)
    for module, name, _ in held_lms([program]):
        setattr(module, name, lm)
    # Made-up replies do not take our steps down their usual path. So their calls are counted from the plan, and only
    # the size of a call is rehearsed, on the first few of an edit.
    usual = None
    if isinstance(program, Solver) and entry.is_all_ours:
        checked = program.prompts.options.checks
        usual = READINGS[checked] if entry.uses_python else fmean(usual_calls(row, checked=checked) for row in rows)
        rows = [row if is_rule(row["task"]) and row.get("word") else _AN_EDIT for row in rows]
    for place, row in enumerate(rows):
        backend.answer, backend.calls = entry.expected(row), 0
        with dspy.context(lm=lm, disable_history=True):
            calls.append(run_row(Item(Entry(entry.name, program, 0), place, row))[1].calls)
    first = [call for its in calls for call in its[: round(usual) if usual else None]]
    count = usual or len(first) / len(rows)
    tokens_in = fmean([call["tokens_in"] or 0 for call in first] or [0])
    tokens_out = fmean([call["tokens_out"] or 0 for call in first] or [0])
    return count, count * tokens_in, count * tokens_out


class _Rehearsal(OfflineBackend):
    """It repeats the prompt's last demo, or else puts the answer in every field."""

    answer, calls = "", 0

    def complete(self, request: ChatRequest) -> Reply:
        self.calls += 1
        if self.calls > _MOST_CALLS:
            raise SystemExit("enough calls")  # which a program's own `except Exception` lets through
        text = (
            request.turns[-2]["content"]
            if len(request.turns) > 2
            else self._made_up((dspy.settings.caller_modules or [None])[-1])
        )
        tokens_in = _TOKENS_PER_PROMPT + sum(_TOKENS_PER_MESSAGE + _tokens(turn["content"]) for turn in request.turns)
        return Reply(text, "stop", tokens_in, _tokens(text) + 1)

    def _made_up(self, caller: Any) -> str:
        names = caller.signature.output_fields if isinstance(caller, dspy.Predict) else ["answer"]
        values = {name: _REASONING if name == "reasoning" else self.answer for name in names}
        if isinstance(caller, Predictor):
            return "\n".join(f'{name.title()}: "{value}"' for name, value in values.items())
        return "\n".join(f"<{name}>\n{value}\n</{name}>" for name, value in values.items())


def _tokens(text: str) -> int:
    """About as a usual tokenizer counts them."""
    return len(_TOKEN.findall(text))
