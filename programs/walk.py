"""One row's way through a program's stages. All verdicts are gathered here."""

from collections.abc import Callable
from typing import Any, TypeVar

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.programs.calls.step import asking_once
from tocad.programs.checked import Route, attempt, attempts_of, first_verified
from tocad.programs.lines import Letters

T = TypeVar("T")


class Walk:
    """Each step gives None for an unreadable reply, and is skipped if it is given None."""

    def __init__(self, editor: Any) -> None:
        self.editor, self.checks = editor, dict[str, bool]()
        self._samples: int | None = getattr(editor, "samples", None)
        self._is_checked = self._samples is not None
        self._route: str | None = None

    def atomize(self, word: str) -> Letters | None:
        letters: Letters | None = self._stage("atomize", "letters", word=word)
        return letters

    def manipulate(self, letters: Letters | None, **edit: str) -> Letters | None:
        return None if letters is None else self._stage("manipulate", "edited", letters=letters, **edit)

    def reconstruct(self, letters: Letters | None, task: str = "deletion") -> str | None:
        """The task only tells a count from an edit."""
        return None if letters is None else self._stage("reconstruct", "answer", letters=letters, task=task)

    def edit_word(self, **inputs: str) -> dspy.Prediction:
        """All three stages. An editor that is no `ToCAD` is simply called."""
        return getattr(self.editor, "edit_word", self.editor)(**{"new": ""} | inputs)

    def ask(
        self,
        stage: str,
        ask: Callable[[], T | None],
        check: Callable[[T], bool],
        *others: Callable[[], T | None],
        confirm: Callable[[T], bool] = lambda _value: False,
    ) -> T | None:
        """A step that is none of the stages. It is checked, and asked in the `others` ways, if the editor checks."""
        if self._samples is None:
            return self.unchecked(stage, ask)
        routes = [Route("first", ask), *(Route("other", other, sampled=False) for other in others)]
        with asking_once():
            best = first_verified(attempts_of(routes, self._samples), check, confirm).keep()
        self.note(stage, best.verified)
        return best.value

    @property
    def checks_steps(self) -> bool:
        return self._samples is not None

    def unchecked(self, stage: str, ask: Callable[[], T | None]) -> T | None:
        self.note(stage, None)
        return attempt("first", ask).keep().value

    def note(self, stage: str, verdict: object) -> None:
        """A stage holds if it did each time that it ran. No verdict counts as a failed one."""
        self.checks[stage] = self.checks.get(stage, True) and bool(verdict)

    def prediction(self, answer: str | None, *, with_route: bool = False, **outputs: Any) -> dspy.Prediction:
        if self._is_checked:
            verified = answer is not None and bool(self.checks) and all(self.checks.values())
            outputs |= {"verified": verified, "checks": self.checks} | ({"route": self._route} if with_route else {})
        return dspy.Prediction(answer=answer, **outputs)

    def _stage(self, stage: str, output: str, **inputs: Any) -> Any:
        try:
            result = getattr(self.editor, stage)(**inputs)
        except AdapterParseError:
            self.note(stage, None)
            return None
        verdict = getattr(result, "verified", None)
        self.note(stage, verdict)
        self._is_checked |= verdict is not None
        self._route = getattr(result, "route", None) if stage == "reconstruct" else None
        return getattr(result, output)
