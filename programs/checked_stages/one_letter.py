"""Stage 2 for a rule that picks no letter by name: each letter is a checked question of its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from tocad.programs.calls import replies
from tocad.programs.checked import Attempt, Route
from tocad.programs.checked_stages.effort import OurStage
from tocad.programs.inputs import rule_of
from tocad.programs.lines import Edits, Letters, is_complete
from tocad.signatures.forms import ANY_LETTER
from tocad.signatures.rule import Rule


@dataclass(frozen=True)
class OneLetter:
    """No question names the word, so a whole run shares the replies, and each can afford its retries."""

    stage: OurStage
    rule: Rule
    named: dict[str, str]

    check_name = "edit check"

    def edits_of(self, letters: Letters) -> Edits | None:
        edits = [(letter, results) for letter in letters if (results := self._best(letter).value) is not None]
        return edits if is_complete(edits, letters) else None

    def holds(self, edits: Edits, letters: Letters) -> bool:
        best = {letter: self._best(letter) for letter in dict.fromkeys(letters)}
        is_as_worked_out = edits == [(letter, best[letter].value) for letter in letters]
        return is_as_worked_out and all(one.verified for one in best.values())

    def routes(self, letter: str) -> Iterator[Route[Letters]]:
        yield Route("worked out", partial(self._worked_out, self.rule, letter))

    def check(self, results: Letters, /, letter: str) -> bool:
        """A letter that is wrongly left alone would be left alone on the way back too, so that is no check of it."""
        if self.rule.undone_by and results != [letter]:
            back = rule_of(self.rule.undone_by).with_settings(self.rule.chosen)
            return [item for result in results for item in self._worked_out(back, result)] == [letter]
        question = self.rule.question_about(letter, **self.named)
        becomes = self.stage.frozen.becomes
        return bool(results == becomes.ask(replies.read_becomes, question=question, task=self.rule, form=ANY_LETTER))

    def confirm(self, results: Letters, /, letter: str) -> bool:
        return False

    def _best(self, letter: str) -> Attempt[Letters]:
        return self.stage.best_of(self, self.stage.tries.spelling_samples, letter=letter)

    def _worked_out(self, rule: Rule, letter: str) -> Letters:
        step = self.stage.frozen.work_out
        instructions = f"{step.signature.instructions}\n{rule.notes_for(letter)}"
        signature = step.signature.with_instructions(instructions.strip())
        question = {"rule": rule.for_letters(**self.named), "letters": letter}
        results: Letters = step.ask(replies.read_worked, task=rule, form=ANY_LETTER, signature=signature, **question)
        return results
