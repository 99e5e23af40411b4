"""ToCAD on the words of a sentence: split it, edit word by word, and write it again."""

from functools import partial

import dspy

from tocad.programs.calls import replies
from tocad.programs.calls.step import Step
from tocad.programs.inputs import spaced
from tocad.programs.lines import Edits, edits_hold, halves_of, results_in
from tocad.programs.walk import Walk
from tocad.signatures import sentences
from tocad.signatures.demos import demos_of

Words = list[str]


class EditSentence(dspy.Module):
    def __init__(self) -> None:
        super().__init__()
        self.split = Step(
            sentences.SplitSentenceSignature, "atomize", demos_of("split_sentence"), lambda size: 16 + size
        )
        self.edit = Step(sentences.EditWordsSignature, "manipulate", demos_of("edit_words"), lambda size: 16 + 3 * size)
        self.join = Step(sentences.JoinWordsSignature, "reconstruct", demos_of("join_words"), lambda size: 16 + size)

    def forward(self, walk: Walk, task: str, sentence: str, item: str, other: str = "") -> dspy.Prediction:
        words = self.words_of(walk, sentence)
        edits = (
            None
            if words is None
            else self._edits(walk, task, sentences.RULES[task].format(item=item, other=other), words)
        )
        if edits is None:
            return walk.prediction(None, letters=words, edited=None)
        edited = results_in(edits)
        answer = walk.ask("reconstruct", partial(self._join, edited), lambda text: self._split(text) == edited)
        return walk.prediction(answer, letters=words, edited=edited)

    def words_of(self, walk: Walk, sentence: str) -> Words | None:
        return walk.ask("atomize", partial(self._split, sentence), lambda words: self._join(words) == sentence)

    def _edits(self, walk: Walk, task: str, rule: str, words: Words) -> Edits | None:
        def ask(*pieces: Words) -> Edits:
            read = partial(self.edit.ask, replies.read_word_edits, task=task, rule=rule)
            return [line for piece in pieces for line in read(words=spaced(piece))]

        def holds(edits: Edits) -> bool:
            return (task != "swap_word" or _is_an_exchange(edits)) and edits_hold(edits, words, ask)

        in_halves = [partial(ask, *halves_of(words))] if len(words) > 3 else []
        return walk.ask("manipulate", partial(ask, words), holds, *in_halves)

    def _split(self, sentence: str) -> Words:
        return self.split.ask(replies.read_line, sentence=spaced([sentence])).split()

    def _join(self, words: Words) -> str:
        return self.join.ask(replies.read_line, words=spaced(words))


def _is_an_exchange(edits: Edits) -> bool:
    """A model that changes only one of the two words does so again when it is asked again."""
    changes = {(word, " ".join(items)) for word, items in edits if items != [word]}
    return changes == {(result, word) for word, result in changes}
