"""The stages of a `ToCAD` or a `ToCADPlus`, for a program that puts them to another use."""

from collections.abc import Callable
from typing import Any, TypeVar

from tocad.programs.calls.attempts import Attempt, attempt, best_of
from tocad.programs.edits import Letters
from tocad.programs.plus import EFFORTS, ToCADPlus

T = TypeVar("T")


def samples_for(editor: Any) -> int | None:
    """How often to sample after a failed check. None if this editor checks nothing."""
    return EFFORTS[editor.effort].spelling_samples if isinstance(editor, ToCADPlus) else None


class EditorStages:
    """One row's way through them. Each gives None for an unreadable reply, and notes its verdict in `checks`."""

    def __init__(self, editor: Any) -> None:
        self.editor, self.checked = editor, isinstance(editor, ToCADPlus)
        self.checks: dict[str, bool] = {}

    def letters(self, word: str) -> Letters | None:
        if self.checked:
            return self.noted("atomize", self.editor._atomize(word).keep())
        return attempt("spell", lambda: list(self.editor.atomize(word=word).letters)).keep().value

    def joined(self, letters: Letters | None) -> str | None:
        if letters is not None and self.checked:
            return self.noted("reconstruct", self.editor._reconstruct(letters).keep())
        return self._finished(letters, "deletion")

    def counted(self, letters: Letters | None) -> str | None:
        if letters is not None and self.checked:
            return self.noted("reconstruct", self.editor._count(letters).keep())
        return self._finished(letters, "count")

    def best_of(self, stage: str, ask: Callable[..., T], check: Callable[[T], bool]) -> T | None:
        return self.noted(stage, best_of(ask, check, samples_for(self.editor)))

    def noted(self, stage: str, tried: Attempt[T]) -> T | None:
        self.note(stage, tried.verified)
        return tried.value

    def note(self, stage: str, verdict: bool) -> None:
        self.checks[stage] = self.checks.get(stage, True) and verdict

    def _finished(self, letters: Letters | None, task: str) -> str | None:
        if letters is None:
            return None
        return attempt("steps", lambda: str(self.editor.reconstruct(letters=letters, task=task).answer)).keep().value
