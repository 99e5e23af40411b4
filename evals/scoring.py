"""Scoring rows with `dspy.Evaluate`, keeping wrong answers, unreadable replies and failed calls apart."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

import dspy
from dspy.utils.exceptions import ContextWindowExceededError, is_retryable_lm_error

from tocad.command import describe
from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.evals.metric import exact_match
from tocad.evals.store import Record
from tocad.evals.trials import Trial
from tocad.models.meter import BudgetSpent
from tocad.models.recorded import recording

INPUTS = ("word", "task", "target", "new")
_CHUNK = 600  # dspy.Evaluate's bookkeeping grows with the square of its rows
_FAILURES_IN_A_ROW = 20


class Item(NamedTuple):
    trial: Trial
    number: int
    row: Row


def score(items: Sequence[Item], lm: Any, save: Callable[[Record], None]) -> None:
    """Hand each row to `save` as it finishes. A fault that cannot pass is raised at once."""
    outcome: Future[None] = Future()
    over_budget: list[Exception] = []
    failures = 0
    lock = threading.Lock()

    def finish(error: BaseException | None) -> None:
        with lock:
            if not outcome.done():
                outcome.set_exception(error) if error else outcome.set_result(None)

    def stopped() -> bool:
        return outcome.done() or bool(over_budget)

    def program(item: Item) -> dspy.Prediction:
        nonlocal failures
        if stopped():
            return dspy.Prediction()
        try:
            record = _run_row(item)
            save(record)
            failures = failures + 1 if record["status"] == "failed" else 0
            if failures >= _FAILURES_IN_A_ROW:
                raise ToCADError(f"stopped after {failures} failed rows in a row: {record['error']}")
        except Exception as error:  # dspy.Evaluate would log it and count the row as wrong
            if isinstance(error.__cause__, BudgetSpent):
                over_budget.append(error)  # rows that are paid for still get saved
            else:
                finish(error)
            return dspy.Prediction()
        return dspy.Prediction(answer=record["answer"])

    def evaluate() -> None:
        # timeout=0: otherwise the last slow rows are sent, and paid for, twice.
        evaluator = dspy.Evaluate(devset=[], metric=exact_match, num_threads=lm.engine.inner.concurrency, timeout=0)
        try:
            with dspy.context(lm=lm, disable_history=True, trace=None):
                for start in range(0, len(items), _CHUNK):
                    if not stopped():
                        evaluator(program, devset=[_example(item) for item in items[start : start + _CHUNK]])
            finish(next(iter(over_budget), None))
        except Exception as error:
            finish(error)

    # In its own thread, so that this one can leave without waiting for calls that are under way.
    threading.Thread(target=evaluate, daemon=True).start()
    try:
        while not outcome.done():
            with suppress(TimeoutError):  # a timed wait lets Ctrl-C through on Windows too
                outcome.exception(timeout=0.5)
        outcome.result()
    finally:
        finish(None)


def score_in_memory(trials: Sequence[Trial], rows: Sequence[Row], lm: Any) -> list[Record]:
    """For rows that no run keeps. With nothing to resume, a failed call is an error."""
    records: list[Record] = []
    score([Item(trial, *pair) for trial in trials for pair in enumerate(rows)], lm, records.append)
    if errors := [record["error"] for record in records if record["error"]]:
        raise ToCADError(errors[0] if len(records) == 1 else f"{len(errors)} rows failed ({errors[0]})")
    return records


def _example(item: Item) -> dspy.Example:
    return dspy.Example(item=item, answer=item.trial.expected(item.row)).with_inputs("item")


def _run_row(item: Item) -> Record:
    inputs = {name: value for name, value in item.row.items() if name in INPUTS}
    stages, error = {}, None
    with recording() as calls:
        try:
            stages = dict(item.trial.program(**inputs).items())
        except Exception as fault:
            if not (is_retryable_lm_error(fault) or isinstance(fault, ContextWindowExceededError)):
                raise
            error = describe(fault)
    answer, example = stages.pop("answer", None), _example(item)
    correct = exact_match(example, dspy.Prediction(answer=answer))
    return {
        "program": item.trial.name,
        "index": item.number,
        **inputs,
        "expected": example.answer,
        "answer": answer,
        "correct": None if error else correct,
        "status": "failed" if error else "correct" if correct else "unreadable" if answer is None else "wrong",
        "verified": stages.pop("verified", None),
        "error": error,
        "stages": stages,
        "calls": calls,
    }
