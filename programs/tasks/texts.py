"""ToCAD on any text: the model lists its words, treats each distinct one once, and writes them as a text again."""

from collections.abc import Callable
from functools import cache, partial

from tocad.programs.calls import replies
from tocad.programs.calls.step import Step
from tocad.programs.casing import has_capital
from tocad.programs.inputs import rule_of, spaced
from tocad.programs.lines import Letters, all_read
from tocad.programs.sums import Sums
from tocad.programs.tasks.passage import Passage
from tocad.programs.walk import Walk
from tocad.signatures import passages
from tocad.signatures.demos import demos_of
from tocad.signatures.other_tasks import TEXT_TASKS
from tocad.text import ANY_CASE, is_letter

_LETTER_TASKS = {text_task: task for task, text_task in TEXT_TASKS.items()}


class EditText(Passage):
    """One letter is edited as in a word. Several letters, or one in either case, have a stage 2 of their own."""

    def __init__(self) -> None:
        super().__init__()
        self.edit = Step(passages.EditRunsSignature, "manipulate", demos_of("edit_runs"), lambda size: 16 + 4 * size)
        self.sums = Sums()

    def forward(self, walk: Walk, task: str, sentence: str, item: str, matching: str, other: str = "") -> str | None:
        rule, either_case = _LETTER_TASKS[task], matching == ANY_CASE and item.lower() != item.upper()
        if either_case and rule == "count" and has_capital(item.lower()):  # a count loses nothing in lower case
            sentence, item, either_case = sentence.lower(), item.lower(), False
        if not either_case and all(map(is_letter, filter(None, (item, other)))):
            return self.by_rule(walk, rule, sentence, item, other)

        def answer(word: str) -> str | None:
            return walk.reconstruct(self._edit_runs(walk, task, word, item, matching, other), rule)

        return self._by_word(walk, rule, sentence, answer)

    def by_rule(self, walk: Walk, task: str, sentence: str, target: str = "", new: str = "") -> str | None:
        def answer(word: str) -> str | None:
            result = walk.edit_word(word=word, task=task, target=target, new=new)
            for stage, verdict in result.get("checks", {"words": result.get("verified")}).items():
                walk.note(stage, verdict)
            return result.answer if isinstance(result.answer, str) else None

        return self._by_word(walk, task, sentence, answer)

    def _by_word(self, walk: Walk, task: str, text: str, answer: Callable[[str], str | None]) -> str | None:
        if not rule_of(task).counts:
            return self.rewritten(walk, text, cache(answer))
        words = self.words_of(walk, text)
        if not (counts := words and all_read(map(cache(answer), words))):
            return None
        total: str | None = counts[0]
        for count in counts[1:]:
            total = total and walk.ask("reconstruct", *self.sums.addition(total, count))
        return total

    def _edit_runs(self, walk: Walk, task: str, word: str, item: str, matching: str, other: str) -> Letters | None:
        letters, sought = walk.atomize(word), _spelt(walk, item)
        added = _spelt(walk, other) if other else []
        if letters is None or sought is None or added is None:
            return None
        rule = passages.rule_for(task, spaced(sought), matching, spaced(added))
        ask = partial(self.edit.ask, replies.read_results, task=task, rule=rule, letters=spaced(letters))
        # Asked again, a model overlooks the same match again. So this step has no check, and is never verified.
        return walk.unchecked("manipulate", ask)


def _spelt(walk: Walk, text: str) -> Letters | None:
    return [text] if is_letter(text) else walk.atomize(text)
