"""Stage 3, checked: an answer holds if the model spells it back as the very letters that it was made from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import dspy

from tocad.programs.calls import replies
from tocad.programs.calls.step import Step
from tocad.programs.checked import Attempt, Route, attempt, first_verified
from tocad.programs.checked_stages.effort import EffortName, OurStage
from tocad.programs.checked_stages.joining import Joiner, joining_steps
from tocad.programs.inputs import rule_of, spaced
from tocad.programs.lines import Letters, halves_of
from tocad.programs.stages import MAX_SHOTS, tally_step
from tocad.programs.sums import Sums
from tocad.signatures.checks import CountSignature
from tocad.signatures.demos import demos_of
from tocad.signatures.tasks import TaskName

_EASILY_COUNTED = 5  # letters


class CheckedReconstruct(OurStage):
    """It has the call of `Reconstruct`, and gives `answer`, `verified` and `route`."""

    check_name = Joiner.check_name

    def __init__(self, *, effort: EffortName = "medium", recase: bool = True) -> None:
        count = Step(CountSignature, "check", demos_of("count"), lambda size: 8)
        super().__init__(effort, recase, **joining_steps(), tally=tally_step(MAX_SHOTS), count=count, sums=Sums())

    def forward(self, letters: Sequence[str], task: TaskName | None = None) -> dspy.Prediction:  # type: ignore[override]
        with self.asking():
            if task and rule_of(task).counts:
                return self._prediction(self._count(letters))
            best, answer = Joiner(self).rebuild(letters, self.tries.answer_samples, ways=self)
        return self._prediction(best, answer=answer)

    def routes(self, letters: Letters) -> Iterator[Route[str]]:
        return Joiner(self).routes(letters)

    def check(self, answer: str, /, letters: Letters) -> bool:
        return Joiner(self).check(answer, letters)

    def confirm(self, answer: str, /, letters: Letters) -> bool:
        return Joiner(self).confirm(answer, letters)

    def _count(self, letters: Sequence[str]) -> Attempt[str]:
        """Counting step by step and counting at once must agree. Otherwise, and for a long list, halves are added."""
        text, tallied = spaced(letters), None
        if len(letters) <= _EASILY_COUNTED:
            tally = attempt("tally", partial(self.tally.ask, replies.read_count, letters=text))
            tallied = first_verified([tally], lambda count: self.count.ask(replies.read_count, letters=text) == count)
            if tallied.verified or len(letters) < 2:
                return tallied
        first, second = map(self._count, halves_of(list(letters)))
        if not (first.value and second.value):
            return tallied or Attempt("halves", None, [])
        add, adds_up = self.sums.addition(first.value, second.value)
        added = first_verified([attempt("halves", add)], adds_up)
        return replace(added, verified=added.verified and first.verified and second.verified)
