"""Running programs on rows: each through `dspy.Evaluate`, and each into a record."""

import asyncio
import contextvars
import logging
import numbers
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import chdir, suppress
from itertools import islice
from typing import Any, NamedTuple, cast

import dspy
import numpy
from dspy.utils.exceptions import AdapterParseError, ContextWindowExceededError, LMError, is_retryable_lm_error
from pydantic_core import to_jsonable_python

from tocad.data.exact import with_mistakes_marked
from tocad.data.tasks import Row, inputs_of, row_id, subject_of, to_stand_alone
from tocad.errors import Cancelled, ToCADError
from tocad.evals.harness.entry import Entry, check_inputs
from tocad.evals.harness.metric import Metric, answer_in, exact_match, verdict_of
from tocad.evals.harness.run_folder import Record, Status
from tocad.models.call_log import CallLog, Playback, Prompts
from tocad.models.describe import concurrency_of, our_engine, secrets_of
from tocad.models.engine import Aborted
from tocad.models.meter import BudgetSpent
from tocad.models.secrets import without_secrets
from tocad.programs.running.ledger import Ledger
from tocad.terminal import describe, describe_with_type
from tocad.threads import wait_for

_FAILURES_IN_A_ROW = 20
_CALLS_PER_ROW = 4  # under way at once, on average
_ANSWER = str | numbers.Real | numpy.bool_ | None
_LONG_WAIT = 10  # seconds

# DSPy would log a score for each chunk and a warning for each cut-off reply. The table says both, once.
for _logger in ("dspy.evaluate.evaluate", "dspy.clients.lm"):
    logging.getLogger(_logger).addFilter(lambda _record: not dspy.settings.get("tocad_scoring"))


class Item(NamedTuple):
    entry: Entry
    place: int
    row: Row
    repeat: int = 0
    playback: Playback | None = None
    """It answers in place of the models. An item that asks it something new gives no record."""


class Scoring:
    """Hands each record to `save` as its row finishes. A fault that no row would escape is raised at once."""

    def __init__(self, lm: Any, save: Callable[[Record, Prompts], None], metric: Metric = exact_match) -> None:
        self.finished = 0
        self._lm, self._save, self._metric = lm, save, metric
        self._outcome: Future[None] = Future()
        self._over_budget: Exception | None = None
        self._failures, self._lock = 0, threading.Lock()
        self._under_way: dict[int, tuple[float, Item]] = {}

    def run(self, items: Iterable[Item]) -> None:
        self._outcome = Future()
        settings = {"lm": self._lm, "tocad_scoring": True, "tocad_cancelled": self._outcome.done}
        calls = concurrency_of(self._lm)
        if our_engine(self._lm):  # with a `concurrency` of its own, it holds calls to that itself
            settings["disable_history"], calls = True, _CALLS_PER_ROW * calls
        settings["tocad_slots"] = threading.Semaphore(calls)
        with dspy.context(**settings):
            context = contextvars.copy_context()
        with chdir(os.getcwd()):  # a program may change folder
            # In its own thread, so that this one can leave without waiting for calls that are under way.
            threading.Thread(target=context.run, args=(self._evaluate, items), daemon=True).start()
            try:
                wait_for(self._outcome, lambda: False)
            finally:
                self._end(None)

    def longest_wait(self) -> str:
        """Names the row that has been under way for longest, so that one that hangs can be found."""
        for started, item in list(self._under_way.values())[:1]:
            if (seconds := time.monotonic() - started) >= _LONG_WAIT:
                return f"{seconds:.0f} s on {item.entry.name}'s {item.row['task']} of {subject_of(item.row)!r:.40}"
        return ""

    def _evaluate(self, items: Iterable[Item]) -> None:
        threads, ranked = concurrency_of(self._lm), enumerate(items)
        # dspy.Evaluate's bookkeeping grows with the square of its rows, and threads idle at the end of each chunk.
        size = min(2048, max(256, 16 * threads))
        try:
            while not self._stopped() and (chunk := list(islice(ranked, size))):
                devset = [dspy.Example(rank=rank, item=item).with_inputs("rank", "item") for rank, item in chunk]
                # timeout=0: otherwise the last slow rows are sent, and paid for, twice.
                dspy.Evaluate(devset=devset, metric=self._judge, num_threads=threads, timeout=0)(self._run)
            self._end(self._over_budget)
        except BaseException as error:
            self._end(error)

    # dspy.Evaluate would log an error in either of the next two and count the row as wrong, so they catch their own.

    def _run(self, rank: int, item: Item) -> dspy.Prediction:
        self._under_way[rank] = time.monotonic(), item
        try:
            if not self._stopped():
                with dspy.context(tocad_rank=rank):
                    record, log = run_row(item)
                return dspy.Prediction(record=record, log=log)
        except Exception as error:
            if isinstance(error.__cause__, BudgetSpent):
                self._over_budget = error  # rows that are paid for still get saved
            else:
                self._end(error)
        finally:
            del self._under_way[rank]
        return dspy.Prediction(record=None)

    def _judge(self, example: Any, prediction: Any) -> bool:
        """The verdict that `dspy.Evaluate` sums is the one that the record keeps."""
        record: Record | None = prediction.record
        if record is None or self._outcome.done():
            return False
        try:
            if record["status"] == "wrong" and verdict_of(self._metric, example.item.row, record):
                record["status"], record["correct"] = "correct", True
            with self._lock:
                self.finished += 1
                self._failures = self._failures + 1 if record["correct"] is None else 0
                self._save(record, prediction.log.prompts)
            if self._failures >= _FAILURES_IN_A_ROW:
                raise ToCADError(f"stopped after {_FAILURES_IN_A_ROW} failed rows in a row: {record['error']}")
        except Exception as error:
            self._end(error)
        return bool(record["correct"])

    def _stopped(self) -> bool:
        return self._outcome.done() or self._over_budget is not None

    def _end(self, error: BaseException | None) -> None:
        with suppress(InvalidStateError):  # the first cause stands
            self._outcome.set_exception(error) if error else self._outcome.set_result(None)


def score_in_memory(entries: Sequence[Entry], rows: Sequence[Row], lm: Any) -> tuple[list[Record], Prompts]:
    """The records and prompts of rows that no run keeps. With nothing to resume, a failed call is an error."""
    records: list[Record] = []
    prompts: Prompts = {}

    def keep(record: Record, its_prompts: Prompts) -> None:
        records.append(record)
        prompts.update(its_prompts)

    check_inputs(entries, rows)
    Scoring(lm, keep).run(Item(entry, *pair) for entry in entries for pair in enumerate(rows))
    errors = [record["error"] for record in records if record["error"]]
    if len(errors) == len(records) or any(record["correct"] is None for record in records):
        raise ToCADError(errors[0] if len(records) == 1 else f"{len(errors)} rows failed ({errors[0]})")
    return records, prompts


def run_row(item: Item) -> tuple[Record | None, CallLog]:
    """An answer counts as wrong until a metric has seen it. Raises only what no other row would escape either."""
    entry, row, lm = item.entry, item.row, dspy.settings.lm
    its_id = row_id(row)
    log = CallLog(lm, entry.predictor_names, row=its_id, repeat=item.repeat, playback=item.playback)
    answer, verified, stages, steps = None, None, {}, {}
    raised: BaseException | None = None
    try:
        with log.recording(other_lms=not (entry.is_all_ours and our_engine(lm))):
            prediction = _predict(entry, row)
        stages = to_jsonable_python(
            dict(prediction.items()), fallback=_plain, inf_nan_mode="strings", bytes_mode="base64"
        )
        stages.pop("answer")
        if isinstance(ledger := prediction.get("ledger"), Ledger):
            steps = {"ledger": to_jsonable_python(with_mistakes_marked(ledger), fallback=_plain)}
            del stages["ledger"]
        verified = None if stages.pop("verified", None) is None else bool(prediction.verified)
        if not log.calls or any(call["finish"] == "stop" for call in log.calls):
            answer = answer_in(prediction, dspy.Example(row | {"answer": entry.expected(row)}))
    except AdapterParseError:
        pass  # the row has no answer, and its calls hold the reply
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        raised = error
    if log.left_the_record:
        return None, log
    failed_call = _failed_call(raised, log)
    message = describe(failed_call) if failed_call else raised and describe_with_type(raised)
    record = {"program": entry.name, "id": its_id, "repeat": item.repeat, "index": item.place, **inputs_of(row)}
    record |= {
        **to_stand_alone(row),
        "expected": entry.expected(row),
        "answer": None if message else answer,
        "correct": None if failed_call else False,
        "status": _status(failed_call or raised, answer, log),
        "verified": verified,
        "error": message and without_secrets(message, secrets_of(lm)),
        "stages": stages,
        **steps,
        "calls": log.calls,
    }
    return cast(Record, record), log


def _predict(entry: Entry, row: Row) -> Any:
    program, arguments = entry.program, entry.arguments(row)
    result = program(**arguments) if hasattr(type(program), "forward") else asyncio.run(program.acall(**arguments))
    if isinstance(result, _ANSWER):
        return dspy.Prediction(answer=result)
    if isinstance(result, Mapping):
        result = dspy.Prediction(**result)
    if not isinstance(result, dspy.Example) or "answer" not in result:
        raise TypeError(f"the program must return a dspy.Prediction with an `answer`, not {result!r:.120}")
    if not isinstance(result.answer, _ANSWER):
        raise TypeError(f"the program's `answer` must be text, not {result.answer!r:.120}")
    if result.get("verified") not in (True, False, None):
        raise TypeError(f"the program's `verified` must be True or False, not {result.verified!r:.120}")
    return result


def _plain(value: Any) -> Any:
    """For JSON. NumPy's and PyTorch's values know their plain form."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _failed_call(raised: BaseException | None, log: CallLog) -> BaseException | None:
    """The error that leaves the row without a verdict. A program that carries on after one is not scored either."""
    for error in filter(None, (raised, *log.errors)):
        if isinstance(error, Cancelled) or isinstance(error.__cause__, BudgetSpent | Cancelled):
            raise error
    if isinstance(raised, LMError):
        if not (is_retryable_lm_error(raised) or isinstance(raised, ContextWindowExceededError)):
            raise raised
        return cast(BaseException, raised)
    return next(filter(is_retryable_lm_error, log.errors), None)


def _status(error: BaseException | None, answer: str | None, log: CallLog) -> Status:
    if error:
        return "aborted" if isinstance(error.__cause__, Aborted) else "failed"
    if answer is not None:
        return "wrong"
    finishes = {call["finish"] for call in log.calls}
    return "filtered" if "filtered" in finishes else "cut_off" if finishes - {"stop"} else "unreadable"
