"""Strict exact match. DSPy's own drops case, articles and punctuation, which are the point here."""

from typing import Any

from tocad.text import nfc


def exact_match(
    example: Any, prediction: Any, trace: Any = None, pred_name: Any = None, pred_trace: Any = None
) -> bool:
    """Whether `prediction.answer` is `example.answer`, in NFC. It suits every DSPy optimizer."""
    answer = getattr(prediction, "answer", None)
    return isinstance(answer, str) and nfc(answer) == nfc(example.answer)
