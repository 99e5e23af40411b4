"""ToCAD's stages put to the tasks that are no single edit of a word's letters."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import dspy

from tocad.programs.base import Program
from tocad.programs.baselines import FewShot
from tocad.programs.calls import replies
from tocad.programs.calls.attempts import Attempt, attempt, best_of
from tocad.programs.calls.step import Step
from tocad.programs.edits import Letters, halves_of
from tocad.programs.inputs import spaced
from tocad.programs.paper import PaperToCAD
from tocad.programs.plus import EFFORTS, ToCADPlus
from tocad.programs.sentences import EditSentence
from tocad.signatures import lists, sentences
from tocad.signatures.tasks import LETTER_TASKS
from tocad.text import is_word

T = TypeVar("T")


class AnyTask(Program):
    """`editor` is a `ToCAD`, a `ToCADPlus` or a `PaperToCAD`. Only with a `ToCADPlus` are the stages checked.

    A task that no division helps is asked directly. So is any that the paper's protocol has no words for.
    """

    def __init__(self, editor: Any) -> None:
        super().__init__()
        self.editor, self.checked = editor, isinstance(editor, ToCADPlus)
        self.direct = FewShot(shots=0 if isinstance(editor, PaperToCAD) else 4)
        self.samples = EFFORTS[editor.effort].spelling_samples if self.checked else None
        self.sentences = EditSentence(self.samples)
        self.find = Step(lists.FindSignature, "manipulate", lists.FIND, lambda size: 16 + 3 * size)
        self.reverse = Step(
            lists.ReverseSignature, "manipulate", lists.REVERSE, lambda size: 16 + 3 * size + size**2 // 4
        )
        self.nearer = Step(lists.NearerSignature, "answer", lists.NEARER, lambda size: 16 + size)

    def forward(self, task: str, **inputs: str) -> dspy.Prediction:
        if task in LETTER_TASKS:
            return self.editor(task=task, **inputs)
        inputs = {name: value for name, value in inputs.items() if value}
        result = dspy.Prediction(answer=None, checks={})
        ways: dict[str, Callable[..., str | None]] = {
            "spell": self._spell,
            "spell_inverse": self._join,
            "reverse": self._reverse,
            "contains_char": self._contains_letter,
            "contains_word": self._contains_word,
            "orth": self._nearer,
        }
        if task == "mixed_char":
            result.answer = self._three_edits(result.checks, **inputs)
        elif isinstance(self.editor, PaperToCAD) or task not in (*ways, *sentences.RULES):
            result.answer = self.direct(task=task, **inputs).answer
        elif task in ways:
            result.answer = ways[task](result.checks, **inputs)
        else:
            result = self.sentences(task=task, **inputs)
        checks = result.checks
        del result["checks"]
        if self.checked:
            result.checks, result.verified = checks, result.answer is not None and bool(checks) and all(checks.values())
        return result

    # Each way notes its stages' verdicts in `checks`, and returns the answer.

    def _spell(self, checks: dict[str, bool], word: str) -> str | None:
        letters = self._letters(checks, word)
        return None if letters is None else spaced(letters)

    def _join(self, checks: dict[str, bool], spelling: str) -> str | None:
        """Even letters that stand apart are listed by the model, not by Python."""
        split = partial(self.sentences.split.ask, replies.read_line, sentence=spelling)
        listed = _noted(checks, "atomize", self._best_of(split, lambda text: text == spelling))
        return self._joined(checks, None if listed is None else listed.split())

    def _reverse(self, checks: dict[str, bool], word: str) -> str | None:
        if (letters := self._letters(checks, word)) is None:
            return None

        def backwards(items: Letters, **options: Any) -> Letters:
            return self.reverse.ask(replies.read_last_list, letters=spaced(items), **options)

        turned = self._best_of(partial(backwards, letters), lambda items: backwards(items) == letters)
        return self._joined(checks, _noted(checks, "manipulate", turned))

    def _contains_letter(self, checks: dict[str, bool], word: str, target: str) -> str | None:
        return self._find(checks, "contains_char", target, self._letters(checks, word))

    def _contains_word(self, checks: dict[str, bool], sentence: str, item: str) -> str | None:
        return self._find(checks, "contains_word", item, _noted(checks, "atomize", self.sentences.words_of(sentence)))

    def _find(self, checks: dict[str, bool], task: str, sought: str, items: Letters | None) -> str | None:
        """The verdict holds if the model gives it again with the items in two halves."""
        if items is None:
            return None

        def found(among: Letters, **options: Any) -> str:
            question = {"task": task, "sought": lists.SOUGHT.format(sought), "items": spaced(among)}
            return self.find.ask(replies.read_last_step, **question, **options)

        def holds(verdict: str) -> bool:
            verdicts = {found(half) for half in halves_of(items) if half}
            return verdict in verdicts and (verdict == "Yes" or len(verdicts) == 1)

        return _noted(checks, "manipulate", self._best_of(partial(found, items), holds))

    def _nearer(self, checks: dict[str, bool], word: str, first: str, second: str) -> str | None:
        """The choice holds if it stays the same when the options change places."""
        spelt = {one: spaced(self._letters(checks, one) or [one]) for one in (word, first, second)}

        def choose(one: str, other: str, **options: Any) -> str:
            shown = lists.SPELLINGS.format(spelt[word], spelt[one], spelt[other], first=one, second=other)
            return self.nearer.ask(partial(replies.read_answer, source=one + other), spellings=shown, **options)

        chosen = self._best_of(partial(choose, first, second), lambda one: one == choose(second, first))
        return _noted(checks, "answer", chosen)

    def _three_edits(self, checks: dict[str, bool], word: str, **given: str) -> str | None:
        edits = {
            "deletion": {"target": given["deleted"]},
            "insertion": {"target": given["anchor"], "new": given["inserted"]},
            "substitution": {"target": given["replaced"], "new": given["replacement"]},
        }
        for task, letters in edits.items():
            if not is_word(word):
                return word if word == "" else None
            result = self.editor(word=word, task=task, **letters)
            word, checks[task] = result.answer, bool(result.get("verified"))
        return word

    def _best_of(self, ask: Callable[..., T], check: Callable[[T], bool]) -> Attempt[T]:
        return best_of(ask, check, self.samples)

    def _letters(self, checks: dict[str, bool], word: str) -> Letters | None:
        if self.checked:
            return _noted(checks, "atomize", self.editor._atomize(word).keep())
        return attempt("spell", lambda: list(self.editor.atomize(word=word).letters)).keep().value

    def _joined(self, checks: dict[str, bool], letters: Letters | None) -> str | None:
        if letters is None:
            return None
        if self.checked:
            return _noted(checks, "reconstruct", self.editor._reconstruct(letters).keep())
        return attempt("join", lambda: str(self.editor.reconstruct(letters=letters).answer)).keep().value


def _noted(checks: dict[str, bool], stage: str, tried: Attempt[T]) -> T | None:
    checks[stage] = checks.get(stage, True) and tried.verified
    return tried.value
