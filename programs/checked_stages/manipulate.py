"""Stage 2, checked: the model finds the target pair by pair, and says in two ways what it becomes."""

from collections.abc import Iterator, Sequence
from functools import partial

import dspy

from tocad.programs.base import Frozen
from tocad.programs.calls import replies
from tocad.programs.calls.step import Step
from tocad.programs.checked import Route
from tocad.programs.checked_stages.effort import EffortName, OurStage
from tocad.programs.checked_stages.one_letter import OneLetter
from tocad.programs.editing import Editing
from tocad.programs.inputs import rule_of, spaced, task_letters
from tocad.programs.lines import Edits, Letters, results_in
from tocad.programs.stages import MAX_SHOTS, ask_edits, manipulate_step
from tocad.programs.verdicts import Verdicts
from tocad.signatures.forms import ANY_LETTER, OWN_CASE, PICKED, in_cyrillic
from tocad.signatures.rule import Rule
from tocad.signatures.tasks import RULES, TaskName
from tocad.signatures.verdicts import BecomesSignature, WorkOutSignature


class CheckedManipulate(OurStage):
    """It has the call of `Manipulate`, and gives `edited`, `edits`, `verified` and `route`.

    A route's value is the list of `edits`: each letter, with the letters that it becomes.
    """

    output, check_name = "edits", "edit check"

    def __init__(self, *, effort: EffortName = "medium", recase: bool = True) -> None:
        edit = manipulate_step(MAX_SHOTS, lambda rule: [*rule.edit_demos(), *rule.letter_demos()])
        for rule in RULES:
            edit.examples += [*rule.edit_demos(OWN_CASE), *rule.edit_demos(in_cyrillic(None)), *rule.letter_demos()]
        super().__init__(effort, recase, edit=edit)
        demos = [demo for rule in RULES for demo in rule.becomes_demos()]
        self.verdicts = Verdicts()
        self.frozen = Frozen(
            becomes=Step(BecomesSignature, "check", demos, lambda size: 8 + size, Rule.becomes_demos),
            work_out=Step(WorkOutSignature, "manipulate", (), lambda size: 96, Rule.letter_demos),
        )

    def forward(  # type: ignore[override]
        self, letters: Sequence[str], task: TaskName, target: str = "", new: str | None = None
    ) -> dspy.Prediction:
        spaced(letters)  # refuses a string
        with self.asking():
            best = self.best_of(self, 0, letters=list(letters), task=task, **task_letters(task, target, new))
        return self._prediction(best, edited=None if best.value is None else results_in(best.value))

    def routes(self, letters: Letters, **edit: str) -> Iterator[Route[Edits]]:
        if each := self._each_alone(**edit):
            yield Route("each letter alone", partial(each.edits_of, letters))
            return
        editing = self._editing(letters, **edit)
        if editing.sought:
            yield Route("verdicts", editing.by_verdicts)
        yield Route("together", editing.together)
        if "one by one" not in self.without:
            yield Route("one by one", editing.one_by_one)

    def check(self, edits: Edits, /, letters: Letters, **edit: str) -> bool:
        each = self._each_alone(**edit)
        return each.holds(edits, letters) if each else self._editing(letters, **edit).holds(edits)

    def confirm(self, edits: Edits, /, letters: Letters, **edit: str) -> bool:
        return self._editing(letters, **edit).holds_again(edits)

    def _each_alone(self, task: str, **named: str) -> OneLetter | None:
        rule = rule_of(task)
        return None if rule.picks else OneLetter(self, rule, named)

    def _editing(self, letters: Letters, task: str, **named: str) -> Editing:
        rule = rule_of(task)
        sought = [] if "verdicts" in self.without else [named[name] for name in rule.picks]

        def lines_of(some: Letters, form: str | None = None) -> Edits:
            return ask_edits(self.edit, some, task, named["target"], named["new"], form)

        def becomes(letter: str) -> Letters:
            question, form = rule.question_about(letter, **named), PICKED if sought else ANY_LETTER
            result: Letters = self.frozen.becomes.ask(replies.read_becomes, question=question, task=task, form=form)
            return result

        return Editing(
            letters,
            sought,
            self.verdicts,
            lines_of,
            line_of_picked=lambda letter: lines_of([letter], form=PICKED),
            becomes=becomes,
            keeps_others=not rule.counts,
        )
