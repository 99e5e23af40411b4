"""Strict exact match. DSPy's own drops case, articles and punctuation, which are the point here."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any

import dspy

from tocad.data.tasks import TASKS, same_text
from tocad.errors import ToCADError
from tocad.programs.calls.replies import read_answer, read_phrase
from tocad.terminal import describe_with_type

Metric = Callable[[Any, Any], Any]


def exact_match(
    example: Any, prediction: Any, trace: Any = None, pred_name: Any = None, pred_trace: Any = None
) -> bool:
    """Whether `prediction.answer` is `example.answer`, in NFC. It suits every DSPy optimizer.

    An answer that comes straight from a `dspy.Predict` is read by `read_answer`, as our programs' are.
    """
    answer = answer_in(prediction, example)
    return answer is not None and _scorer(example)(answer, example.answer)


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
    """The string that is scored."""
    answer = getattr(prediction, "answer", None)
    if isinstance(answer, numbers.Integral) and not isinstance(answer, bool):
        return str(answer)  # a signature may type a count as a number
    if not isinstance(answer, str):
        return None
    completions = getattr(prediction, "completions", None)
    unread = completions is not None and "answer" in completions and completions["answer"][0] is answer
    read = read_phrase if " " in example.answer else read_answer
    return read(answer) if unread and not _scorer(example)(answer, example.answer) else answer


def _scorer(example: Any) -> Callable[[str, str], bool]:
    task = TASKS.get(getattr(example, "task", ""))
    return task.scorer if task else same_text
