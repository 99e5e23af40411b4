"""Strict exact match. DSPy's own drops case, articles and punctuation, which are the point here."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any

import dspy
import numpy

from tocad.data.tasks import kind_of, scorer_of
from tocad.errors import ToCADError
from tocad.programs.calls.answers import read_answer
from tocad.programs.inputs import source_of
from tocad.signatures.table import QUESTION
from tocad.signatures.task import VERDICTS
from tocad.signatures.tasks import KNOWN_TASKS, worded_as
from tocad.terminal import describe_with_type
from tocad.text import plain_number

Metric = Callable[[Any, Any], Any]


def exact_match(
    example: Any, prediction: Any, trace: Any = None, pred_name: Any = None, pred_trace: Any = None
) -> bool:
    """Whether `prediction.answer` is `example.answer`, in NFC. It suits every DSPy optimizer.

    An answer that comes straight from a `dspy.Predict` is read by `read_answer`, as our programs' are.
    """
    answer = answer_in(prediction, example)
    return answer is not None and _is_right(answer, example)


def verdict_of(metric: Metric, row: Mapping[str, str], record: Mapping[str, Any]) -> bool:
    """The metric sees the row, and the prediction as the record keeps it."""
    example = dspy.Example({**row, "answer": record["expected"]})
    prediction = dspy.Prediction({**record["stages"], "answer": record["answer"], "verified": record["verified"]})
    try:
        score = float(metric(example, prediction))
    except Exception as error:
        raise ToCADError(f"the metric failed with {describe_with_type(error)}") from error
    if score not in (0, 1):
        raise ToCADError(f"the metric gave {score:g}, but a row is right or wrong: return True or False")
    return bool(score)


def answer_in(prediction: Any, example: Any) -> str | None:
    """The string that is scored. A program that did not know the kind of its answer has it read now."""
    answer = getattr(prediction, "answer", None)
    if isinstance(answer, bool | numpy.bool_):  # a signature may type a verdict, or a count
        return str(answer) if _is_right(str(answer), example) else VERDICTS[str(answer).lower()]
    if isinstance(answer, numbers.Real):
        return plain_number(str(answer))
    if not isinstance(answer, str):
        return None
    if _is_right(answer, example):
        return answer
    row = {"task": "", **example}
    task, kind = _task_in(row), kind_of(row)
    completions = getattr(prediction, "completions", None)
    if completions is not None and "answer" in completions and completions["answer"][0] is answer:
        return read_answer(answer, source_of(task, row), kind)
    if kind in ("number", "verdict") or kind != KNOWN_TASKS[task].kind:
        read = read_answer(answer, source_of(task, row), kind)
        return answer if read is None else read
    return answer


def _is_right(answer: str, example: Any) -> bool:
    return scorer_of(_task_in(example))(answer, example.answer)


def _task_in(example: Any) -> str:
    task = worded_as(example.get("task", ""), example)
    return task if task in KNOWN_TASKS else QUESTION
