"""Strict exact match. DSPy's own drops case, articles and punctuation, which are the point here."""

from collections.abc import Callable
from typing import Any

from tocad.data.tasks import TASKS, same_text
from tocad.programs.calls.replies import read_answer, read_phrase


def exact_match(
    example: Any, prediction: Any, trace: Any = None, pred_name: Any = None, pred_trace: Any = None
) -> bool:
    """Whether `prediction.answer` is `example.answer`, in NFC. It suits every DSPy optimizer.

    An answer that comes straight from a `dspy.Predict` is read by `read_answer`, as our programs' are.
    """
    answer = answer_in(prediction, example)
    return answer is not None and _scorer(example)(answer, example.answer)


def answer_in(prediction: Any, example: Any) -> str | None:
    """The string that is scored."""
    answer = getattr(prediction, "answer", None)
    if type(answer) is int:  # a signature may type a count as a number
        return str(answer)
    if not isinstance(answer, str):
        return None
    completions = getattr(prediction, "completions", None)
    unread = completions is not None and "answer" in completions and completions["answer"][0] is answer
    read = read_phrase if " " in example.answer else read_answer
    return read(answer) if unread and not _scorer(example)(answer, example.answer) else answer


def _scorer(example: Any) -> Callable[[str, str], bool]:
    task = TASKS.get(getattr(example, "task", ""))
    return task.scorer if task else same_text
