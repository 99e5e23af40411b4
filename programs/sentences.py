"""ToCAD on the words of a sentence: split it, edit word by word, and write it again."""

from functools import partial
from typing import Any

import dspy

from tocad.programs.base import Program
from tocad.programs.calls import replies
from tocad.programs.calls.attempts import Attempt, best_of
from tocad.programs.calls.step import Step
from tocad.programs.edits import Edits, edits_hold, halves_of
from tocad.programs.inputs import spaced
from tocad.signatures import sentences

Words = list[str]


class EditSentence(Program):
    """With `samples`, each stage is checked as in ToCAD+, and sampled again up to so often."""

    def __init__(self, samples: int | None) -> None:
        super().__init__()
        self.samples = samples
        self.split = Step(sentences.SplitSentenceSignature, "atomize", sentences.SPLIT, lambda size: 16 + size)
        self.edit = Step(sentences.EditWordsSignature, "manipulate", sentences.EDIT, lambda size: 16 + 3 * size)
        self.join = Step(sentences.JoinWordsSignature, "reconstruct", sentences.JOIN, lambda size: 16 + size)

    def forward(self, task: str, sentence: str, item: str, other: str = "") -> dspy.Prediction:
        result = dspy.Prediction(answer=None, letters=None, edited=None, checks={})
        words = self.words_of(sentence)
        result.letters, result.checks["atomize"] = words.value, words.verified
        if words.value is None:
            return result
        edits = self._edits(task, sentences.RULES[task].format(item=item, other=other), words.value)
        result.checks["manipulate"] = edits.verified
        if edits.value is None:
            return result
        result.edited = edited = [word for _, items in edits.value for word in items]
        joined = best_of(partial(self._join, edited), lambda text: self._split(text) == edited, self.samples)
        result.answer, result.checks["reconstruct"] = joined.value, joined.verified
        return result

    def words_of(self, sentence: str) -> Attempt[Words]:
        return best_of(partial(self._split, sentence), lambda words: self._join(words) == sentence, self.samples)

    def _edits(self, task: str, rule: str, words: Words) -> Attempt[Edits]:
        def ask(*pieces: Words, **options: Any) -> Edits:
            read = partial(self.edit.ask, replies.read_word_edits, task=task, rule=rule, **options)
            return [line for piece in pieces for line in read(words=spaced(piece))]

        def holds(edits: Edits) -> bool:
            return (task != "swap_word" or _is_an_exchange(edits)) and edits_hold(edits, words, ask)

        in_halves = [partial(ask, *halves_of(words))] if len(words) > 3 else []
        return best_of(partial(ask, words), holds, self.samples, in_halves)

    def _split(self, sentence: str, **options: Any) -> Words:
        return self.split.ask(replies.read_line, sentence=spaced([sentence]), **options).split()

    def _join(self, words: Words, **options: Any) -> str:
        return self.join.ask(replies.read_line, words=spaced(words), **options)


def _is_an_exchange(edits: Edits) -> bool:
    """A model that changes only one of the two words does so again when it is asked again."""
    changes = {(word, " ".join(items)) for word, items in edits if items != [word]}
    return changes == {(result, word) for word, result in changes}
