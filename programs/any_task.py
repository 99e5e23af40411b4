"""ToCAD's stages put to the tasks that are no single edit of a word's letters."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dspy

from tocad.programs.base import Program
from tocad.programs.baselines import FewShot
from tocad.programs.calls import replies
from tocad.programs.calls.attempts import attempt
from tocad.programs.calls.step import Step
from tocad.programs.editor_stages import EditorStages, samples_for
from tocad.programs.edits import Letters, halves_of
from tocad.programs.inputs import spaced
from tocad.programs.paper import PaperToCAD
from tocad.programs.passages import EditText
from tocad.programs.sentences import EditSentence
from tocad.signatures import lists, meanings, sentences
from tocad.signatures.other_tasks import TEXT_TASKS
from tocad.signatures.tasks import LETTER_TASKS
from tocad.text import is_word


class AnyTask(Program):
    """`editor` is a `ToCAD`, a `ToCADPlus` or a `PaperToCAD`. Only with a `ToCADPlus` are the stages checked.

    A task that no division helps is asked directly. So is any that the paper's protocol has no words for.
    """

    def __init__(self, editor: Any) -> None:
        super().__init__()
        self.editor = editor
        self.direct = FewShot(shots=0 if isinstance(editor, PaperToCAD) else 4)
        self.sentences, self.texts = EditSentence(samples_for(editor)), EditText()
        self.find = Step(lists.FindSignature, "manipulate", lists.FIND, lambda size: 16 + 3 * size)
        self.reverse = Step(
            lists.ReverseSignature, "manipulate", lists.REVERSE, lambda size: 16 + 3 * size + size**2 // 4
        )
        self.nearer = Step(lists.NearerSignature, "answer", lists.NEARER, lambda size: 16 + size)
        self.related = Step(meanings.RelatedSignature, "answer", meanings.RELATED, lambda size: 32 + size)

    def forward(self, task: str, **inputs: str) -> dspy.Prediction:
        if task in LETTER_TASKS:
            return self.editor(task=task, **inputs)
        inputs = {name: value for name, value in inputs.items() if value}
        result, stages = dspy.Prediction(answer=None), EditorStages(self.editor)
        ways: dict[str, Callable[..., str | None]] = {
            "spell": self._spell,
            "spell_inverse": self._join,
            "reverse": self._reverse,
            "contains_char": self._contains_letter,
            "contains_word": self._contains_word,
            "orth": self._nearer,
            "sem": self._related,
        }
        if task == "mixed_char":
            result.answer = self._three_edits(stages, **inputs)
        elif isinstance(self.editor, PaperToCAD) or task not in (*ways, *sentences.RULES, *TEXT_TASKS.values()):
            result.answer = self.direct(task=task, **inputs).answer
        elif task in ways:
            result.answer = ways[task](stages, **inputs)
        elif task in sentences.RULES:
            result = self.sentences(task=task, **inputs)
            stages.checks = result.checks
            del result["checks"]
        else:
            result = self.texts(stages, task=task, **inputs)
        if stages.checked:
            result.checks = checks = stages.checks
            result.verified = result.answer is not None and bool(checks) and all(checks.values())
        return result

    def _spell(self, stages: EditorStages, word: str) -> str | None:
        letters = stages.letters(word)
        return None if letters is None else spaced(letters)

    def _join(self, stages: EditorStages, spelling: str) -> str | None:
        """Even letters that stand apart are listed by the model, not by Python."""
        split = partial(self.sentences.split.ask, replies.read_line, sentence=spelling)
        listed = stages.best_of("atomize", split, lambda text: text == spelling)
        return stages.joined(None if listed is None else listed.split())

    def _reverse(self, stages: EditorStages, word: str) -> str | None:
        if (letters := stages.letters(word)) is None:
            return None

        def backwards(items: Letters, **options: Any) -> Letters:
            return self.reverse.ask(replies.read_last_list, letters=spaced(items), **options)

        turned = stages.best_of("manipulate", partial(backwards, letters), lambda items: backwards(items) == letters)
        return stages.joined(turned)

    def _contains_letter(self, stages: EditorStages, word: str, target: str) -> str | None:
        return self._find(stages, "contains_char", target, stages.letters(word))

    def _contains_word(self, stages: EditorStages, sentence: str, item: str) -> str | None:
        return self._find(stages, "contains_word", item, stages.noted("atomize", self.sentences.words_of(sentence)))

    def _find(self, stages: EditorStages, task: str, sought: str, items: Letters | None) -> str | None:
        """The verdict holds if the model gives it again with the items in two halves."""
        if items is None:
            return None

        def found(among: Letters, **options: Any) -> str:
            question = {"task": task, "sought": lists.SOUGHT.format(sought), "items": spaced(among)}
            return self.find.ask(replies.read_last_step, **question, **options)

        def holds(verdict: str) -> bool:
            verdicts = {found(half) for half in halves_of(items) if half}
            return verdict in verdicts and (verdict == "Yes" or len(verdicts) == 1)

        return stages.best_of("manipulate", partial(found, items), holds)

    def _nearer(self, stages: EditorStages, word: str, first: str, second: str) -> str | None:
        """The choice holds if it stays the same when the options change places."""
        spelt = {one: spaced(stages.letters(one) or [one]) for one in (word, first, second)}

        def choose(one: str, other: str, **options: Any) -> str:
            shown = lists.SPELLINGS.format(spelt[word], spelt[one], spelt[other], first=one, second=other)
            return self.nearer.ask(partial(replies.read_answer, source=one + other), spellings=shown, **options)

        return stages.best_of("answer", partial(choose, first, second), lambda one: one == choose(second, first))

    def _related(self, _stages: EditorStages, word: str, first: str, second: str) -> str | None:
        """No stage can help. If the reply names neither option, the baseline's question is asked."""
        read = partial(replies.read_answer, source=first + second)
        chosen = attempt("meanings", partial(self.related.ask, read, words=meanings.WORDS.format(word, first, second)))
        if chosen.value in (first, second):
            return chosen.keep().value
        answer: str | None = self.direct(task="sem", word=word, first=first, second=second).answer
        return answer

    def _three_edits(self, stages: EditorStages, word: str, **given: str) -> str | None:
        edits = {
            "deletion": {"target": given["deleted"]},
            "insertion": {"target": given["anchor"], "new": given["inserted"]},
            "substitution": {"target": given["replaced"], "new": given["replacement"]},
        }
        for task, letters in edits.items():
            if not is_word(word):
                return word if word == "" else None
            result = self.editor(word=word, task=task, **letters)
            word, stages.checks[task] = result.answer, bool(result.get("verified"))
        return word
