"""One program on one row: the call, and the record of what came of it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError, ContextWindowExceededError, LMError, is_retryable_lm_error
from pydantic_core import to_jsonable_python

from tocad.data.tasks import Row, inputs_of
from tocad.errors import Cancelled
from tocad.evals.harness.entries import Entry
from tocad.evals.harness.metric import answer_in
from tocad.evals.harness.store import Record
from tocad.models.call_log import CallLog
from tocad.models.describe import our_engine
from tocad.models.engine import Aborted
from tocad.models.meter import BudgetSpent
from tocad.terminal import describe, describe_with_type


@dataclass
class RowRun:
    entry: Entry
    index: int
    row: Row
    log: CallLog
    answer: str | None = None
    outputs: dict[str, Any] = field(default_factory=dict)
    program_error: Exception | None = None
    """The program's own fault, so the row is wrong."""
    call_error: BaseException | None = None
    """A call failed, so the row has no verdict."""

    def record(self, correct: bool) -> Record:
        outputs = dict(self.outputs)
        verified, error = outputs.pop("verified", None), None
        if self.call_error:
            error = describe(self.call_error)
        elif self.program_error:
            error = describe_with_type(self.program_error)
        return {
            "program": self.entry.name,
            "index": self.index,
            **inputs_of(self.row),
            "expected": self.entry.expected(self.row),
            "answer": self.answer,
            "correct": None if self.call_error else correct,
            "status": "correct" if correct else self._why_not(),
            "verified": None if verified is None else bool(verified),
            "error": error,
            "stages": outputs,
            "calls": self.log.calls,
        }

    def _why_not(self) -> str:
        if self.call_error and isinstance(self.call_error.__cause__, Aborted):
            return "aborted"
        if self.call_error or self.program_error:
            return "failed"
        if self.answer is not None:
            return "wrong"
        finishes = {call["finish"] for call in self.log.calls}
        return "filtered" if "filtered" in finishes else "cut_off" if finishes - {"stop"} else "unreadable"


def run_row(entry: Entry, index: int, row: Row) -> RowRun:
    """Raises only what no other row would escape either, such as a bad key or a spent budget."""
    run = RowRun(entry, index, row, CallLog(dspy.settings.lm.model, entry.predictor_names))
    try:
        with run.log.recording(other_lms=not (entry.is_all_ours and our_engine(dspy.settings.lm))):
            prediction = _predict(entry, row)
        outputs = {name: value for name, value in prediction.items() if name != "answer"}
        run.outputs = to_jsonable_python(outputs, fallback=repr, inf_nan_mode="strings", bytes_mode="base64")
        if not run.log.calls or any(call["finish"] == "stop" for call in run.log.calls):
            run.answer = answer_in(prediction, dspy.Example(task=row["task"], answer=entry.expected(row)))
    except AdapterParseError:
        pass  # the row has no answer, and its calls hold the reply
    except Cancelled:
        raise
    except LMError as error:
        if not (is_retryable_lm_error(error) or isinstance(error, ContextWindowExceededError)):
            raise
        run.call_error = error
    except Exception as error:
        run.program_error = error
    for caught in run.log.errors:  # a program that carries on after a failed call must not be scored for it
        if isinstance(caught.__cause__, BudgetSpent | Cancelled):
            raise caught
        if is_retryable_lm_error(caught):
            run.answer, run.call_error = None, caught
    return run


def _predict(entry: Entry, row: Row) -> Any:
    program, arguments = entry.program, entry.arguments(row)
    result = program(**arguments) if hasattr(type(program), "forward") else asyncio.run(program.acall(**arguments))
    if isinstance(result, str | int | None):
        return dspy.Prediction(answer=result)
    if isinstance(result, Mapping):
        result = dspy.Prediction(**result)
    if not isinstance(result, dspy.Example) or "answer" not in result:
        raise TypeError(f"the program must return a dspy.Prediction with an `answer`, not {result!r:.120}")
    if not isinstance(result.answer, str | int | None):
        raise TypeError(f"the program's `answer` must be text, not {result.answer!r:.120}")
    return result
