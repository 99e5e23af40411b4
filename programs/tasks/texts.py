"""ToCAD on any text: the model lists its words, edits each, and writes them on one line again."""

from functools import partial

import dspy

from tocad.programs.calls import replies
from tocad.programs.calls.step import Step
from tocad.programs.inputs import spaced
from tocad.programs.lines import Letters
from tocad.programs.walk import Walk
from tocad.signatures import passages
from tocad.signatures.demos import demos_of
from tocad.signatures.other_tasks import TEXT_TASKS
from tocad.text import SAME_CASE, is_letter, is_word

_LETTER_TASKS = {text_task: task for task, text_task in TEXT_TASKS.items()}


class EditText(dspy.Module):
    """One letter is edited as in a word. Several letters, or one in either case, have a stage 2 of their own."""

    def __init__(self) -> None:
        super().__init__()
        self.split = Step(passages.ListWordsSignature, "atomize", demos_of("list_words"), lambda size: 16 + 2 * size)
        self.edit = Step(passages.EditRunsSignature, "manipulate", demos_of("edit_runs"), lambda size: 16 + 4 * size)
        self.join = Step(passages.OneLineSignature, "reconstruct", demos_of("one_line"), lambda size: 16 + size)

    def forward(self, walk: Walk, task: str, sentence: str, **edit: str) -> dspy.Prediction:
        words = [sentence] if is_word(sentence) else self._words(walk, sentence)
        if not words or not all(map(is_word, words)):
            return walk.prediction(None)
        results = {word: self._edited(walk, task, word, **edit) for word in dict.fromkeys(words)}
        edited = [letters for word in words if (letters := results[word]) is not None]
        if len(edited) < len(words):
            return walk.prediction(None)
        if task == "count_text":
            return walk.prediction(walk.reconstruct([item for letters in edited for item in letters], "count"))
        return walk.prediction(self._line(walk, [walk.reconstruct(letters) for letters in edited]))

    def _words(self, walk: Walk, text: str) -> list[str] | None:
        return walk.ask("atomize", partial(self._list, text), lambda words: self._join(words) == text)

    def _edited(self, walk: Walk, task: str, word: str, item: str, matching: str, other: str = "") -> Letters | None:
        if matching == SAME_CASE and all(map(is_letter, filter(None, (item, other)))):
            result = walk.edit_word(word=word, task=_LETTER_TASKS[task], target=item, new=other)
            for stage in ("atomize", "manipulate"):
                walk.note(stage, result.get("checks", {}).get(stage))
            edited: Letters | None = result.edited
            return edited
        letters, sought = walk.atomize(word), _spelt(walk, item)
        added = _spelt(walk, other) if other else []
        if letters is None or sought is None or added is None:
            return None
        rule = passages.rule_for(task, spaced(sought), matching, spaced(added))
        ask = partial(self.edit.ask, replies.read_results, task=task, rule=rule, letters=spaced(letters))
        # Asked again, a model overlooks the same match again. So this step has no check, and is never verified.
        return walk.unchecked("manipulate", ask)

    def _line(self, walk: Walk, words: list[str | None]) -> str | None:
        if None in words:
            return None
        kept = list(filter(None, words))
        if len(kept) < 2:
            return kept[0] if kept else ""
        return walk.ask("reconstruct", partial(self._join, kept), lambda text: self._list(text) == kept)

    def _list(self, text: str) -> list[str]:
        return self.split.ask(str.split, text=spaced([text]))

    def _join(self, words: list[str]) -> str:
        return self.join.ask(replies.read_line, words="\n".join(words))


def _spelt(walk: Walk, text: str) -> Letters | None:
    return [text] if is_letter(text) else walk.atomize(text)
