"""One optimizer on one program: score it on dev, search on train within the budget, and score the result."""

import logging
import random
import sys
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

import datasets
import dspy

from tocad.data.load import load_split
from tocad.data.sampling import sample
from tocad.data.tasks import Row
from tocad.data.words import SPLIT_SIZES
from tocad.errors import ToCADError
from tocad.evals.harness.dispatch import score_in_memory
from tocad.evals.harness.entries import Entry
from tocad.evals.tuning.search import Problem, compile_with
from tocad.models.meter import Budget, BudgetSpent
from tocad.terminal import say


@dataclass(frozen=True)
class TuningSettings:
    optimizer: str
    tasks: Sequence[str]
    words: str
    dev_rows_per_task: int
    calls: int
    tokens: int | None
    keep_worse: bool
    seed: int

    def __post_init__(self) -> None:
        if self.calls < 3 * self.dev_rows:
            raise self.too_small()

    @property
    def dev_rows(self) -> int:
        return min(self.dev_rows_per_task, SPLIT_SIZES["dev"]) * len(self.tasks)

    def too_small(self) -> ToCADError:
        return ToCADError(
            f"--budget {self.calls} is too small for {self.dev_rows} dev rows: raise it, or lower --limit"
        )


def tune(start: Entry, settings: TuningSettings, lm: Any, teacher: Any = None) -> tuple[Any, dict[str, Any]]:
    """The program to keep, and the outcome."""
    source: Any = {"tasks": settings.tasks, "words": settings.words, "seed": settings.seed}
    train = load_split(split="train", **source).to_list()
    random.Random(settings.seed).shuffle(train)
    dev = sample(load_split(split="dev", **source), settings.dev_rows_per_task, settings.seed)
    budget = lm.engine.budget = (teacher or lm).engine.budget = Budget(tokens=settings.tokens, calls=settings.calls)
    began = time.perf_counter()
    if teacher:
        teacher("Say OK.", max_tokens=4)  # the optimizers would hide a bad key or a wrong name

    say(f"Scoring {start.name} on {len(dev)} dev rows.")
    before, calls = _dev_score(start, dev, lm)
    if not calls or not start.program.predictors():
        raise ToCADError(f"{start.name} calls no dspy.Predict of its own, so it has no prompts to optimize")
    if (runs := (settings.calls - 2 * calls) * len(dev) // calls) < 1:
        raise settings.too_small()
    say(f"Running {settings.optimizer}.")
    trainset, devset = _examples(start, train), _examples(start, dev.to_list())
    problem = Problem(start.program.deepcopy(), trainset, devset, runs, lm, teacher or lm, settings.seed)
    logging.disable(logging.ERROR)  # one line for each call that the budget refuses
    best, after = start.program, None
    try:
        with budget.holding_back(calls), redirect_stdout(sys.stderr):
            compiled = compile_with(settings.optimizer, problem)
        after, _ = _dev_score(replace(start, program=compiled), dev, lm)
        best = compiled if after >= before or settings.keep_worse else best
    except Exception as error:
        if not isinstance(error.__cause__, BudgetSpent):
            raise
        say(f"warning: {error.__cause__} before a candidate could be scored; the starting program is saved")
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


def _examples(entry: Entry, rows: Sequence[Row]) -> list[Any]:
    return [dspy.Example(**row | (given := entry.arguments(row))).with_inputs(*given) for row in rows]


def _dev_score(entry: Entry, rows: datasets.Dataset, lm: Any) -> tuple[int, int]:
    """How many rows are right, and how many calls that took."""
    records, _ = score_in_memory([entry], rows.to_list(), lm)
    return sum(record["correct"] for record in records), sum(len(record["calls"]) for record in records)
