"""ToCAD on any text: the model lists its words, edits each, and writes them on one line again."""

from functools import partial
from typing import Any

import dspy

from tocad.programs.base import Program
from tocad.programs.calls import replies
from tocad.programs.calls.attempts import attempt
from tocad.programs.calls.step import Step
from tocad.programs.editor_stages import EditorStages
from tocad.programs.edits import Letters
from tocad.programs.inputs import spaced
from tocad.signatures import passages
from tocad.signatures.other_tasks import TEXT_TASKS
from tocad.text import SAME_CASE, is_letter, is_word

_LETTER_TASKS = {text_task: task for task, text_task in TEXT_TASKS.items()}


class EditText(Program):
    """One letter is edited as in a word. Several letters, or one in either case, have a stage 2 of their own."""

    def __init__(self) -> None:
        super().__init__()
        self.split = Step(passages.ListWordsSignature, "atomize", passages.LIST_WORDS, lambda size: 16 + 2 * size)
        self.edit = Step(passages.EditRunsSignature, "manipulate", passages.EDIT_RUNS, lambda size: 16 + 4 * size)
        self.join = Step(passages.OneLineSignature, "reconstruct", passages.ONE_LINE, lambda size: 16 + size)

    def forward(self, stages: EditorStages, task: str, sentence: str, **edit: str) -> dspy.Prediction:
        words = [sentence] if is_word(sentence) else self._words(stages, sentence)
        if not words or not all(map(is_word, words)):
            return dspy.Prediction(answer=None)
        results = {word: self._edited(stages, task, word, **edit) for word in dict.fromkeys(words)}
        edited = [letters for word in words if (letters := results[word]) is not None]
        if len(edited) < len(words):
            return dspy.Prediction(answer=None)
        if task == "count_text":
            return dspy.Prediction(answer=stages.counted([item for letters in edited for item in letters]))
        return dspy.Prediction(answer=self._line(stages, [stages.joined(letters) for letters in edited]))

    def _words(self, stages: EditorStages, text: str) -> list[str] | None:
        return stages.best_of("atomize", partial(self._list, text), lambda words: self._join(words) == text)

    def _edited(
        self, stages: EditorStages, task: str, word: str, item: str, matching: str, other: str = ""
    ) -> Letters | None:
        if matching == SAME_CASE and all(map(is_letter, filter(None, (item, other)))):
            result = stages.editor(word=word, task=_LETTER_TASKS[task], target=item, new=other)
            for stage in ("atomize", "manipulate"):
                stages.note(stage, bool(result.get("checks", {}).get(stage)))
            edited: Letters | None = result.edited
            return edited
        letters, sought = stages.letters(word), _spelt(stages, item)
        added = _spelt(stages, other) if other else []
        if letters is None or sought is None or added is None:
            return None
        rule = passages.rule_for(task, spaced(sought), matching, spaced(added))
        ask = partial(self.edit.ask, replies.read_results, task=task, rule=rule, letters=spaced(letters))
        # Asked again, a model overlooks the same match again. So this step has no check, and is never verified.
        return stages.noted("manipulate", attempt("runs", ask).keep())

    def _line(self, stages: EditorStages, words: list[str | None]) -> str | None:
        if None in words:
            return None
        kept = list(filter(None, words))
        if len(kept) < 2:
            return kept[0] if kept else ""
        return stages.best_of("reconstruct", partial(self._join, kept), lambda text: self._list(text) == kept)

    def _list(self, text: str, **options: Any) -> list[str]:
        return self.split.ask(str.split, text=spaced([text]), **options)

    def _join(self, words: list[str], **options: Any) -> str:
        return self.join.ask(replies.read_line, words="\n".join(words), **options)


def _spelt(stages: EditorStages, text: str) -> Letters | None:
    return [text] if is_letter(text) else stages.letters(text)
