"""Stage 2, checked: the lines must repeat the letters, and the changed letters must change alike when asked again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import dspy

from tocad.programs.casing import casing_of
from tocad.programs.checked import Attempt, Route, attempt, attempts_of, first_verified, most_voted
from tocad.programs.checked_stages.effort import EffortName, OurStage
from tocad.programs.inputs import rule_of, spaced, task_letters
from tocad.programs.lines import Edits, Letters, edits_hold, halves_of, is_complete, results_in
from tocad.programs.stages import MAX_SHOTS, ask_edits, manipulate_step
from tocad.signatures.forms import OWN_CASE, in_cyrillic
from tocad.signatures.tasks import RULES, TaskName


class CheckedManipulate(OurStage):
    """It has the call of `Manipulate`, and gives `edited`, `edits`, `verified` and `route`.

    A route's value is the list of `edits`: each letter, with the letters that it becomes.
    """

    output = "edits"

    def __init__(self, *, effort: EffortName = "medium", recase: bool = True) -> None:
        edit = manipulate_step(MAX_SHOTS)
        edit.examples += [
            demo for form in (OWN_CASE, in_cyrillic(None)) for rule in RULES for demo in rule.edit_demos(form)
        ]
        super().__init__(effort, recase, edit=edit)

    def forward(  # type: ignore[override]
        self, letters: Sequence[str], task: TaskName, target: str = "", new: str | None = None
    ) -> dspy.Prediction:
        spaced(letters)  # refuses a string
        edit, letters = {"task": task, **task_letters(task, target, new)}, list(letters)
        attempts = self._attempts(letters, edit)
        if "edit check" in self.without:
            best = next(attempts).accepted()
        else:
            otherwise = most_voted if "one by one" in self.without else partial(self._one_by_one, letters, edit)
            best = first_verified(attempts, lambda edits: self.check(edits, letters=letters, **edit), otherwise)
        return self._prediction(best, edited=None if best.value is None else results_in(best.value))

    def routes(self, letters: Letters, **edit: str) -> Iterator[Route[Edits]]:
        """A model that skips or repeats a line seldom does so again in capitals, or among fewer letters."""
        cuts: dict[str, Sequence[Letters]] = {"together": [letters]}
        if self.may_halve(letters):
            cuts["halves"] = first, second = halves_of(letters)
            cuts |= {"quarters": [*halves_of(first), *halves_of(second)]} if len(letters) >= 8 else {}
        in_capitals = casing_of([*letters, edit["target"], edit["new"]], self.without).in_capitals
        for name, pieces in cuts.items():
            routes = [Route(name, partial(self._edits, edit, *pieces))]
            if in_capitals and "edits in capitals" not in self.without:
                routes.append(Route(f"{name}, in capitals", partial(self._edits_in_capitals, edit, *pieces)))
            yield from routes if name == "together" else routes[::-1]

    def check(self, edits: Edits, /, letters: Letters, **edit: str) -> bool:
        return edits_hold(edits, letters, partial(self._edits, edit), keeps_others=not rule_of(edit["task"]).counts)

    def _attempts(self, letters: Letters, edit: dict[str, str]) -> Iterator[Attempt[Edits]]:
        """Shown no letter to count, a model tends to keep one. So a count is cut up only after a skipped line."""
        routes = iter(self.routes(letters=letters, **edit))
        first = next(attempts_of(routes))
        yield first
        if rule_of(edit["task"]).counts and is_complete(first.value, letters):
            routes = (route for route in routes if not route.name.startswith(("halves", "quarters")))
        yield from attempts_of(routes)

    def _one_by_one(self, letters: Letters, edit: dict[str, str], failed: list[Attempt[Edits]]) -> Attempt[Edits]:
        """The last resort is a question per letter, so that none can be skipped. It cannot overrule a count."""
        counts, together = rule_of(edit["task"]).counts, failed[0]
        if counts:
            together = next((one for one in failed if is_complete(one.value, letters)), together)
        apart = attempt("one by one", lambda: [self._edits(edit, [letter])[0] for letter in letters])
        if together.value is None:
            return apart
        if apart.value is None or not is_complete(apart.value, letters):
            return together
        apart = replace(apart, verified=all(line in together.value for line in apart.value))  # each was given twice
        return together if counts and not apart.verified else apart

    def _edits(self, edit: dict[str, str], *pieces: Letters) -> Edits:
        return [line for piece in pieces for line in ask_edits(self.edit, piece, **edit)]

    def _edits_in_capitals(self, edit: dict[str, str], *pieces: Letters) -> Edits:
        edit = edit | {name: edit[name].upper() for name in ("target", "new")}
        lines = self._edits(edit, *([item.upper() for item in piece] for piece in pieces))
        return [(letter.lower(), [item.lower() for item in items]) for letter, items in lines]
