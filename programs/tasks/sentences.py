"""ToCAD on the words of a sentence: split it, edit word by word, and write it again."""

from functools import partial

import dspy
import regex

from tocad.programs.calls import replies
from tocad.programs.calls.step import Step
from tocad.programs.editing import Editing
from tocad.programs.inputs import question_for, spaced
from tocad.programs.lines import Edits, results_in
from tocad.programs.verdicts import Verdicts
from tocad.programs.walk import Walk
from tocad.signatures import sentences
from tocad.signatures.demos import demos_of
from tocad.signatures.forms import WORDS
from tocad.signatures.verdicts import BecomesSignature

Words = list[str]
_UNSPLIT = regex.compile(r"\w[,.!?;:]$")


class EditSentence(dspy.Module):
    def __init__(self) -> None:
        super().__init__()
        self.split = Step(
            sentences.SplitSentenceSignature, "atomize", demos_of("split_sentence"), lambda size: 16 + size
        )
        self.edit = Step(sentences.EditWordsSignature, "manipulate", demos_of("edit_words"), lambda size: 16 + 3 * size)
        self.join = Step(sentences.JoinWordsSignature, "reconstruct", demos_of("join_words"), lambda size: 16 + size)
        self.becomes = Step(BecomesSignature, "check", demos_of("word_becomes"), lambda size: 16 + size)
        self.verdicts = Verdicts(WORDS)

    def forward(self, walk: Walk, task: str, sentence: str, item: str, other: str = "") -> dspy.Prediction:
        words = self.words_of(walk, sentence)
        edits = None if words is None else self._edits(walk, task, words, item=item, other=other)
        if edits is None:
            return walk.prediction(None, letters=words, edited=None)
        edited = results_in(edits)
        answer = walk.ask("reconstruct", partial(self._join, edited), lambda text: self._split(text) == edited)
        return walk.prediction(answer, letters=words, edited=edited)

    def words_of(self, walk: Walk, sentence: str) -> Words | None:
        def holds(words: Words) -> bool:
            return all(_is_whole(word, sentence) for word in words) and self._join(words) == sentence

        return walk.ask("atomize", partial(self._split, sentence), holds)

    def _edits(self, walk: Walk, task: str, words: Words, **named: str) -> Edits | None:
        def lines_of(some: Words) -> Edits:
            rule = sentences.RULES[task].format(**named)
            return self.edit.ask(replies.read_word_edits, task=task, rule=rule, words=spaced(some))

        def becomes(word: str) -> Words:
            question = question_for(task, named | {"sentence": word})
            return self.becomes.ask(replies.read_becomes, task=task, question=question)

        if not walk.checks_steps:
            return walk.unchecked("manipulate", partial(lines_of, words))
        sought = [named[name] for name in (("item", "other") if task == "swap_word" else ("item",))]
        editing = Editing(words, sought, self.verdicts, lines_of, lambda word: lines_of([word]), becomes)
        return walk.ask("manipulate", editing.by_verdicts, editing.holds, editing.together, confirm=editing.holds_again)

    def _split(self, sentence: str) -> Words:
        return self.split.ask(replies.read_line, sentence=spaced([sentence])).split()

    def _join(self, words: Words) -> str:
        return self.join.ask(replies.read_line, words=spaced(words))


def _is_whole(item: str, sentence: str) -> bool:
    """`ice,` and the parts of `Otto's` would be joined back all the same, but the word would not be found."""
    # Scripts without case may have no spaces between their words.
    as_a_word = rf"(?<!\p{{Cased}}['\u2019-]?){regex.escape(item)}(?!['\u2019-]?\p{{Cased}})"
    is_cut = item.lower() != item.upper() and not regex.search(as_a_word, sentence)
    return not is_cut and not _UNSPLIT.search(item)
