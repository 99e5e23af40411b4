"""Stage 1, checked: a spelling holds if the model joins it back into the word, or gives it however it is asked."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import dspy

from tocad.programs.casing import can_alternate, casing_of, lowered_name
from tocad.programs.checked import Attempt, Route, attempts_of, first_verified
from tocad.programs.checked_stages.effort import EffortName, OurStage
from tocad.programs.checked_stages.steps import ask_join, join_step, spell_back_step
from tocad.programs.lines import Letters
from tocad.programs.stages import MAX_SHOTS, atomize_step
from tocad.signatures.demos import demos_of
from tocad.text import checked_word


class CheckedAtomize(OurStage):
    """`CheckedAtomize()(word="hey")` has `letters`, `verified` and `route`."""

    output = "letters"

    def __init__(self, *, effort: EffortName = "medium", recase: bool = True) -> None:
        spell = atomize_step(MAX_SHOTS)
        spell.examples += demos_of("atomize_in_two_cases")
        super().__init__(effort, recase, spell=spell, join=join_step(), spell_back=spell_back_step())

    def forward(self, word: str) -> dspy.Prediction:  # type: ignore[override]
        (word,), restore = lowered_name([checked_word(word)], self.without)
        attempts = self._attempts(word)
        if "second spelling" in self.without:
            best = next(attempts).accepted()
        else:
            best = first_verified(attempts, lambda letters: self.check(letters, word=word))
        if best.value and restore is not str:  # the word was lowered
            return self._prediction(best, letters=restore(" ".join(best.value)).split() or best.value)
        return self._prediction(best)

    def routes(self, word: str) -> Iterator[Route[Letters]]:
        casing = casing_of([word], self.without)
        if view := casing.to_spell(word):
            # Mixed case is joined back so badly that a wrong sample would pass as soon as a right one.
            yield Route(
                view.name, lambda: list(self.spell(word=view.text, form=view.form).letters), not casing.own_form
            )
        if not (view and casing.own_form):  # these demos are mostly in lower case
            yield Route("spell", lambda: list(self.spell(word=word).letters), sampled=False)
        respell = partial(self.spell_back, text=casing.write(word), form=casing.own_form)
        yield Route("respell", lambda: list(map(casing.read, respell().letters)), sampled=False)

    def check(self, letters: Letters, /, word: str) -> bool:
        casing = casing_of([word], self.without)
        *alternating, in_one_case = casing.to_join(letters)
        if not alternating:
            return ask_join(self.join, in_one_case) == casing.write(word)
        views = alternating if can_alternate(letters) else []
        joins = attempts_of(Route(view.name, partial(ask_join, self.join, view)) for view in views)
        joined = first_verified(joins, lambda text: text.lower() == word)
        return joined.verified and bool(joined.keep())

    def _attempts(self, word: str) -> Iterator[Attempt[Letters]]:
        """Routes that all agree need no check.

        In one case a model may mend a misspelling as it joins it, so there agreement is tried before the check.
        """
        routes, checks_first = list(self.routes(word=word)), casing_of([word], self.without).alternates
        attempts = attempts_of(routes, self.tries.spelling_samples)
        first = next(attempts)
        if checks_first or "second spelling" in self.without:
            yield first
        others = list(islice(attempts, len(routes) - 1))
        if first.value and all(other.value == first.value for other in others):
            yield first.accepted()
        yield from others if checks_first else [first, *others]
        yield from attempts
