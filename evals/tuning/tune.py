"""One optimizer on one program: score it on dev, search on train within the budget, and score the result."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.evals.harness.entry import Entry, as_examples
from tocad.evals.harness.scoring import score_in_memory
from tocad.evals.tuning.routes import stages_with_routes
from tocad.evals.tuning.rows import TuningRows
from tocad.evals.tuning.search import Problem, compile_with
from tocad.models.meter import Budget, BudgetSpent
from tocad.programs.steps.prompts import offer_all, offering_only_what_is_used
from tocad.progress import showing_progress
from tocad.terminal import say


@dataclass(frozen=True)
class TuningSettings:
    optimizer: str
    rows: TuningRows
    calls: int
    tokens: int | None
    keep_worse: bool
    seed: int

    def __post_init__(self) -> None:
        if self.calls < 3 * len(self.rows.dev):
            raise self.too_small()

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(row["task"] for row in self.rows.dev))

    def too_small(self) -> ToCADError:
        dev_rows = len(self.rows.dev)
        return ToCADError(f"--budget {self.calls} is too small for {dev_rows} dev rows: raise it, or lower --limit")


def tune(start: Entry, settings: TuningSettings, lm: Any, teacher: Any = None) -> tuple[Any, dict[str, Any]]:
    """The program to keep, and the outcome."""
    train, dev, _ = settings.rows
    if settings.optimizer == "routes":
        stages_with_routes(start.program, dev)  # refuses before any call is spent
    budget = lm.engine.budget = (teacher or lm).engine.budget = Budget(tokens=settings.tokens, calls=settings.calls)
    began, doing = time.perf_counter(), f"scoring {start.name} on {len(dev)} dev rows"
    best, after, stopped = start.program, None, None
    with showing_progress(settings.optimizer, settings.calls, "calls", lambda: (budget.calls, doing)) as show:
        show()
        if teacher:
            teacher("Say OK.", max_tokens=16, cache=False)  # the optimizers would hide a bad key or a wrong name
        with offering_only_what_is_used(start.program):
            before, calls = _dev_score(start, dev, lm)
        if not calls or not start.program.predictors():
            raise ToCADError(f"{start.name} calls no dspy.Predict of its own, so it has no prompts to optimize")
        if (runs := (settings.calls - 2 * calls) * len(dev) // calls) < 1:
            raise settings.too_small()
        trainset, devset = as_examples(train, start), as_examples(dev, start)
        student = start.program.deepcopy()
        offer_all(start.program)
        problem = Problem(student, trainset, devset, runs, lm, teacher or lm, settings.seed)
        try:
            doing = f"searching on {len(train):,} train rows"
            show()
            with budget.holding_back(calls), _silenced():
                compiled = compile_with(settings.optimizer, problem)
            offer_all(compiled)
            doing = "scoring the result on dev"
            show()
            after, _ = _dev_score(replace(start, program=compiled), dev, lm)
            best = compiled if after >= before or settings.keep_worse else best
        except Exception as error:
            if not isinstance(stopped := error.__cause__, BudgetSpent):
                raise
    if stopped:
        say(f"warning: {stopped} before a candidate could be scored")
    return best, {
        "program": start.name,
        "optimizer": settings.optimizer,
        "model": lm.model,
        "teacher": teacher and teacher.model,
        "dev": {"n": len(dev), "before": before, "after": after},
        "kept": "start" if best is start.program else "optimized",
        "budget": settings.calls,
        "spent": {**budget.spent(), "seconds": round(time.perf_counter() - began)},
    }


@contextmanager
def _silenced() -> Iterator[None]:
    """Each optimizer has bars and prints of its own, and logs a line for each call that the budget refuses."""
    earlier = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with open(os.devnull, "w", encoding="utf-8") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
            yield
    finally:
        logging.disable(earlier)


def _dev_score(entry: Entry, rows: Sequence[Row], lm: Any) -> tuple[int, int]:
    """How many rows are right, and how many calls that took."""
    records, _ = score_in_memory([entry], rows, lm)
    return sum(bool(record["correct"]) for record in records), sum(len(record["calls"]) for record in records)
