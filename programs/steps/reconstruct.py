"""Stage 3, checked: it joins the letters, or for a count it counts them."""

from collections.abc import Iterator, Sequence

import dspy

from tocad.programs.checked import Route
from tocad.programs.inputs import checked_letters, rule_of
from tocad.programs.lines import Letters
from tocad.programs.steps import numbers
from tocad.programs.steps.joining import Joiner
from tocad.programs.steps.prompts import OurStage
from tocad.signatures.tasks import TaskName


class CheckedReconstruct(OurStage):
    """It has the call of `Reconstruct`, and gives `answer`, `verified` and `route`."""

    uses = (*Joiner.uses, "tally", "count", "evaluate")

    def forward(self, letters: Sequence[str], task: TaskName | None = None) -> dspy.Prediction:  # type: ignore[override]
        options = self.prompts.options
        with options.request(*(letters := checked_letters(letters))):
            if task and rule_of(task).counts:
                return self._prediction(numbers.count(self.prompts, letters))
            best, answer = Joiner(self.prompts).rebuild(letters, options.tries.answer_samples, self)
            return self._prediction(best, answer=answer)

    def routes(self, letters: Letters) -> Iterator[Route[str]]:
        return Joiner(self.prompts).routes(letters)

    def check(self, answer: str, /, letters: Letters) -> bool:
        return Joiner(self.prompts).check(answer, letters)

    def confirm(self, answer: str, /, letters: Letters) -> bool:
        return Joiner(self.prompts).confirm(answer, letters)
