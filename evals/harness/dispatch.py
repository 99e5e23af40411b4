"""Running many rows at once through `dspy.Evaluate`, which applies the metric."""

import contextvars
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import dspy

from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.evals.harness.entries import Entry, check_inputs
from tocad.evals.harness.metric import exact_match
from tocad.evals.harness.progress_bars import allow_overlapping_bars
from tocad.evals.harness.row import RowRun, run_row
from tocad.evals.harness.store import Record
from tocad.models.describe import concurrency_of, our_engine
from tocad.models.meter import BudgetSpent
from tocad.threads import wait_for

_CHUNK = 64  # dspy.Evaluate's bookkeeping grows with the square of its rows
_FAILURES_IN_A_ROW = 20
_CALLS_PER_EXTRA_ROW = 10  # so that one long row does not hold the others back

# DSPy would log a score for each chunk and a warning for each cut-off reply. The table says both, once.
for _logger in ("dspy.evaluate.evaluate", "dspy.clients.lm"):
    logging.getLogger(_logger).addFilter(lambda _record: not dspy.settings.get("tocad_scoring"))

Save = Callable[[Record, dict[str, Any]], None]
"""Takes a row's record, and the prompts that its calls name."""


class Item(NamedTuple):
    entry: Entry
    number: int
    row: Row


def score(items: Sequence[Item], lm: Any, save: Save, *, start_slowly: bool = True) -> None:
    """Hand each row to `save` as it finishes. A fault that cannot pass is raised at once.

    `start_slowly` gives up some of a local model's speed, so that the first rows are saved soon.
    """
    allow_overlapping_bars()
    _Scoring(lm, save, start_slowly).run(items)


def score_in_memory(entries: Sequence[Entry], rows: Sequence[Row], lm: Any) -> tuple[list[Record], dict[str, Any]]:
    """The records and prompts of rows that no run keeps. With nothing to resume, a failed call is an error."""
    records: list[Record] = []
    prompts: dict[str, Any] = {}

    def keep(record: Record, its_prompts: dict[str, Any]) -> None:
        records.append(record)
        prompts.update(its_prompts)

    check_inputs(entries, rows)
    score([Item(entry, *pair) for entry in entries for pair in enumerate(rows)], lm, keep, start_slowly=False)
    errors = [record["error"] for record in records if record["error"]]
    if len(errors) == len(records) or any(record["correct"] is None for record in records):
        raise ToCADError(errors[0] if len(records) == 1 else f"{len(errors)} rows failed ({errors[0]})")
    return records, prompts


class _Scoring:
    def __init__(self, lm: Any, save: Save, start_slowly: bool) -> None:
        self._lm, self._save = lm, save
        self._outcome: Future[None] = Future()
        self._over_budget: Exception | None = None
        self._finished = self._failures = 0
        self._changed = threading.Condition()
        self._threads = concurrency_of(lm)
        self._seats = threading.Semaphore(self._threads)
        engine = our_engine(lm)
        self._local = engine if start_slowly and engine and not engine.settings.is_remote else None
        self._earlier_calls = engine.budget.calls if engine else 0

    def run(self, items: Sequence[Item]) -> None:
        if self._local:  # the row that starts alone should be a quick one
            shortest = min(items, key=lambda item: len(str(item.row)))
            items = [shortest, *(item for item in items if item is not shortest)]
        settings = {"lm": self._lm, "trace": None, "tocad_scoring": True, "tocad_cancelled": self._outcome.done}
        with dspy.context(**settings, **({"disable_history": True} if our_engine(self._lm) else {})):
            context = contextvars.copy_context()
        # In its own thread, so that this one can leave without waiting for calls that are under way.
        threading.Thread(target=context.run, args=(self._evaluate, items), daemon=True).start()
        try:
            wait_for(self._outcome, lambda: False)
        finally:
            self._end(None)

    def _evaluate(self, items: Sequence[Item]) -> None:
        """Chunks overlap: one starts when the last has seated all its rows, so that a slow row holds back none."""
        try:
            with ThreadPoolExecutor(self._threads + 1) as pool:
                for start in range(0, len(items), _CHUNK):
                    if self._stopped():
                        break
                    chunk, seated = items[start : start + _CHUNK], threading.Semaphore(0)
                    pool.submit(contextvars.copy_context().run, self._evaluate_chunk, chunk, start, seated)
                    for _ in chunk:
                        while not (seated.acquire(timeout=0.5) or self._stopped()):
                            pass
            self._end(self._over_budget)
        except BaseException as error:
            self._end(error)

    def _evaluate_chunk(self, items: Sequence[Item], start: int, seated: threading.Semaphore) -> None:
        def program(item: Item, place: int) -> dspy.Prediction:
            self._wait_for_turn(place)
            with self._seats:
                seated.release()
                return self._run(item)

        try:
            examples = [
                dspy.Example(item=item, place=place, task=item.row["task"], answer=item.entry.expected(item.row))
                for place, item in enumerate(items, start)
            ]
            devset = [example.with_inputs("item", "place") for example in examples]
            # timeout=0: otherwise the last slow rows are sent, and paid for, twice.
            dspy.Evaluate(devset=devset, metric=self._metric, num_threads=self._threads, timeout=0)(program)
        except BaseException as error:  # a user's program may even call sys.exit
            self._end(error)

    # dspy.Evaluate would log an error in either of the next two and count the row as wrong, so they catch their own.

    def _run(self, item: Item) -> dspy.Prediction:
        try:
            if not self._stopped():
                run = run_row(*item)
                return dspy.Prediction(answer=run.answer, run=run)
        except Exception as error:
            if isinstance(error.__cause__, BudgetSpent):
                self._over_budget = error  # rows that are paid for still get saved
            else:
                self._end(error)
        return dspy.Prediction(answer=None, run=None)

    def _metric(self, example: Any, prediction: Any) -> bool:
        """The verdict that `dspy.Evaluate` sums is the one that the row keeps."""
        correct = exact_match(example, prediction)
        if prediction.run is not None and not self._outcome.done():
            try:
                self._keep(prediction.run, correct)
            except Exception as error:
                self._end(error)
        return correct

    def _keep(self, run: RowRun, correct: bool) -> None:
        self._save(record := run.record(correct), run.log.prompts)
        with self._changed:
            self._finished += 1
            self._failures = self._failures + 1 if run.call_error else 0
            self._changed.notify_all()
        if self._failures >= _FAILURES_IN_A_ROW:
            raise ToCADError(f"stopped after {self._failures} failed rows in a row: {record['error']}")

    def _wait_for_turn(self, place: int) -> None:
        """On a local model, one row starts alone and each finished row lets two more in.

        Rows that start together advance in lockstep, and none would be saved for minutes.
        """
        with self._changed:
            while self._local and not self._stopped():
                calls = self._local.budget.calls - self._earlier_calls
                if place <= 2 * self._finished + calls // _CALLS_PER_EXTRA_ROW:
                    return
                self._changed.wait(0.5)

    def _stopped(self) -> bool:
        return self._outcome.done() or self._over_budget is not None

    def _end(self, error: BaseException | None) -> None:
        with self._changed:
            if not self._outcome.done():
                self._outcome.set_exception(error) if error else self._outcome.set_result(None)
            self._changed.notify_all()
