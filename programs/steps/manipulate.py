"""The step `rewrite`: the model finds a rule's target pair by pair, and says in two ways what it becomes."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import dspy

from tocad.programs.calls import replies
from tocad.programs.checked import Attempt, Route
from tocad.programs.inputs import checked_letters, rule_of, task_letters
from tocad.programs.lines import Edits, Letters, flattened, is_complete, results_in
from tocad.programs.running.each import each
from tocad.programs.stages import ask_edits, with_its_spaces
from tocad.programs.steps.prompts import OurStage
from tocad.programs.steps.verdicts import verdicts_on
from tocad.signatures.forms import ANY_LETTER, PICKED
from tocad.signatures.rule import Rule
from tocad.signatures.tasks import TaskName
from tocad.text import scripts_in

_CHECK = "edit check"


class CheckedManipulate(OurStage):
    """It has the call of `Manipulate`, and gives `edited`, `edits`, `verified` and `route`.

    A route's value is the list of `edits`: each letter, with the letters that it becomes.
    """

    output, uses = "edits", ("edit", "same", "evaluate", "becomes", "work_out")

    def forward(  # type: ignore[override]
        self, letters: Sequence[str], task: TaskName, target: str = "", new: str | None = None
    ) -> dspy.Prediction:
        inputs: dict[str, Any] = {"letters": checked_letters(letters), "task": task, **task_letters(task, target, new)}
        check, confirm = partial(self.check, **inputs), partial(self.confirm, **inputs)
        with self.prompts.options.request(*letters):
            best = self.prompts.options.best_of(self.routes(**inputs), 0, _CHECK, check, confirm)
            return self._prediction(best, edited=None if best.value is None else results_in(best.value))

    def routes(self, letters: Letters, task: str, **named: str) -> Iterator[Route[Edits]]:
        rule, without = rule_of(task), self.prompts.options.without
        if not rule.picks:
            yield Route("each letter alone", partial(self._each_alone, letters, rule, named))
            return
        if "verdicts" not in without:
            yield Route("verdicts", partial(self._by_verdicts, letters, rule, named))
        yield Route("together", partial(self._lines, letters, rule, named))

    def check(self, edits: Edits, /, letters: Letters, task: str, **named: str) -> bool:
        """The very letters that were found have changed, each into what the model says that it becomes."""
        rule = rule_of(task)
        if not is_complete(edits, letters):
            return False
        if not rule.picks:
            best = self._worked_out(letters, rule, named)
            is_checked = all(best[letter].verified and best[letter].value == results for letter, results in edits)
            return is_checked and (results_in(edits) != letters or self._can_change_a_letter(rule))
        if _is_transliterated(edits, rule, named):
            return False
        if "verdicts" not in self.prompts.options.without:
            edits, picked = _changed(edits, rule), self._picked(letters, rule, named)
            if picked is None or {letter for letter, _ in edits} != set(picked):
                return False
        form = ANY_LETTER if "verdicts" in self.prompts.options.without else PICKED
        # Both lists are the model's. In a script without spaces, it may leave out those between the results.
        return all(each(lambda line: "".join(self._becomes(line[0], rule, named, form)) == "".join(line[1]), edits))

    def confirm(self, edits: Edits, /, letters: Letters, task: str, **named: str) -> bool:
        """The changed letters change alike when they are asked by themselves."""
        changed = list(dict(_changed(edits, rule := rule_of(task))).items())
        return not changed or self._lines([letter for letter, _ in changed], rule, named) == changed

    def _lines(self, letters: Letters, rule: Rule, named: dict[str, str], form: str | None = None) -> Edits:
        return ask_edits(self.prompts["edit"], letters, rule, named["target"], named["new"], form)

    def _picked(self, letters: Letters, rule: Rule, named: dict[str, str]) -> Letters | None:
        """The letters that the model finds, or None if its verdicts cannot be trusted."""
        verdicts = each(lambda name: verdicts_on(self.prompts, named[name], letters), rule.picks)
        return flattened([found if is_trusted else None for found, is_trusted in verdicts])

    def _by_verdicts(self, letters: Letters, rule: Rule, named: dict[str, str]) -> Edits | None:
        if (picked := self._picked(letters, rule, named)) is None:
            return None
        lines = dict(zip(picked, each(lambda one: self._lines([one], rule, named, PICKED)[0], picked), strict=True))
        return [lines.get(letter, (letter, _left_alone(letter, rule))) for letter in letters]

    def _becomes(self, letter: str, rule: Rule, named: dict[str, str], form: str) -> Letters:
        """The whole task's question, put to one letter. Only checks ask it."""
        question = rule.question_about(letter, **named)
        results = self.prompts["becomes"].ask(replies.read_becomes, question=question, task=rule, form=form)
        return with_its_spaces(results, rule)

    # A rule that picks no letter by name has a checked question for each letter. None names the word, so a whole
    # run shares the replies, and each can afford its retries.

    def _each_alone(self, letters: Letters, rule: Rule, named: dict[str, str]) -> Edits | None:
        best = self._worked_out(letters, rule, named)
        edits = [(letter, results) for letter in letters if (results := best[letter].value) is not None]
        return edits if is_complete(edits, letters) else None

    def _worked_out(self, letters: Letters, rule: Rule, named: dict[str, str]) -> dict[str, Attempt[Letters]]:
        options, distinct = self.prompts.options, list(dict.fromkeys(letters))

        def holds(letter: str, results: Letters) -> bool:
            """A letter that is wrongly left alone would be left alone on the way back too, so that is no check."""
            if rule.undone_by and results != [letter]:
                back = rule_of(rule.undone_by).with_settings(rule.chosen)
                return [item for result in results for item in self._work_out(result, back, named)] == [letter]
            return results == self._becomes(letter, rule, named, ANY_LETTER)

        def best(letter: str) -> Attempt[Letters]:
            routes = [Route("worked out", partial(self._work_out, letter, rule, named))]
            return options.best_of(routes, options.tries.spelling_samples, _CHECK, partial(holds, letter)).keep()

        return dict(zip(distinct, each(best, distinct), strict=True))

    def _work_out(self, letter: str, rule: Rule, named: dict[str, str]) -> Letters:
        question = {"rule": rule.for_letters(**named), "letters": letter, "notes": rule.notes_for(letter)}
        results = self.prompts["work_out"].ask(replies.read_worked, task=rule, form=ANY_LETTER, **question)
        return with_its_spaces(results, rule)

    def _can_change_a_letter(self, rule: Rule) -> bool:
        """A model that only copies agrees with itself. So it must change a demo's letter, without seeing that demo."""
        work_out = self.prompts["work_out"]
        demos = [demo for demo in work_out.examples_for(rule) if demo["form"] == ANY_LETTER]
        while demos:
            demo = demos.pop()
            if replies.read_worked(demo["lines"]) != [letter := demo["letters"]]:
                question = {"rule": demo["rule"], "letters": letter, "notes": rule.notes_for(letter), "demos": demos}
                return work_out.ask(replies.read_worked, task=rule, form=ANY_LETTER, **question) != [letter]
        return True


def _is_transliterated(edits: Edits, rule: Rule, named: dict[str, str]) -> bool:
    """A model may write `ん` for `ン` in both of its answers."""
    known = [*named.values(), *(letter for letter, _ in edits), *(demo["answer"] for demo in rule.solved)]
    return not scripts_in(" ".join(results_in(edits))) <= scripts_in(" ".join([rule.rule, *known]))


def _changed(edits: Edits, rule: Rule) -> Edits:
    return [(letter, results) for letter, results in edits if results != _left_alone(letter, rule)]


def _left_alone(letter: str, rule: Rule) -> Letters:
    return [] if rule.counts else [letter]
