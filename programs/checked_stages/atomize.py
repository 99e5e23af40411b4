"""Stage 1, checked: a spelling holds if the model rebuilds the word from it, as stage 3 would."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import dspy

from tocad.programs.base import Frozen
from tocad.programs.calls.step import Step
from tocad.programs.casing import casing_of, has_parts, lowered_name
from tocad.programs.checked import Attempt, Route
from tocad.programs.checked_stages.effort import EffortName, OurStage
from tocad.programs.checked_stages.joining import Joiner, Rebuilt, joining_steps
from tocad.programs.lines import Letters, flattened
from tocad.programs.stages import MAX_SHOTS, atomize_step
from tocad.signatures.checks import SyllablesSignature
from tocad.signatures.demos import demos_of
from tocad.signatures.forms import OWN_CASE, PARTS
from tocad.text import checked_word, is_letter

SYLLABLES = "syllables"


class CheckedAtomize(OurStage):
    """`CheckedAtomize()(word="hey")` has `letters`, `verified` and `route`."""

    output, check_name = "letters", "second spelling"

    def __init__(self, *, effort: EffortName = "medium", recase: bool = True) -> None:
        spell = atomize_step(MAX_SHOTS)
        spell.examples += demos_of("atomize_in_other_forms")
        cut = Step(SyllablesSignature, "atomize", demos_of("syllables"), lambda size: 16 + 3 * size)
        # `cut` stands apart from the `frozen` of the joining steps, which ToCADPlus takes from stage 3.
        super().__init__(effort, recase, spell=spell, **joining_steps(), syllables=Frozen(cut=cut))

    def forward(self, word: str) -> dspy.Prediction:  # type: ignore[override]
        with self.asking():
            best, letters = self._atomize(checked_word(word))
        return self._prediction(best, letters=letters)

    def routes(self, word: str) -> Iterator[Route[Letters]]:
        casing = casing_of([word], self.without)
        if has_parts(word) and PARTS not in self.without:
            yield Route("part by part", partial(self._part_by_part, word), sampled=False)
        if casing.own_form or has_parts(word):
            yield Route("spell in its own case", partial(self._spell, word, OWN_CASE))
            return
        if view := casing.to_spell(word):
            yield Route(view.name, partial(self._spell, view.text, view.form))
        yield Route("spell", partial(self._spell, word), sampled=view is None)
        respell = partial(self.spell_back, text=casing.write(word))
        yield Route("respell", lambda: list(map(casing.read, respell().letters)), sampled=False)
        if SYLLABLES not in self.without:
            yield Route(SYLLABLES, partial(self._syllable_by_syllable, word), sampled=False)

    def check(self, letters: Letters, /, word: str) -> bool:
        """Spellings that agree are no proof: a model misspells some words alike in every form."""
        if not all(map(is_letter, letters)):
            return False
        best, answer = self._rebuild(letters)
        return best.verified and answer == word

    def confirm(self, letters: Letters, /, word: str) -> bool:
        return Joiner(self).confirm(self._rebuild(letters).best.value or "", letters)

    def _atomize(self, word: str) -> tuple[Attempt[Letters], Letters | None]:
        """The best attempt, and its letters in the word's own case."""
        (word,), restore = lowered_name([word], self.without)
        best = self.best_of(self, self.tries.spelling_samples, word=word)
        return best, best.value and (restore(" ".join(best.value)).split() or best.value)

    def _part_by_part(self, word: str) -> Letters | None:
        def spell(part: str) -> Letters | None:
            return self._atomize(part)[1] if len(part) < len(word) else self._spell(part, OWN_CASE)

        return _letters_of_all(Joiner(self).cut(word), spell)

    def _syllable_by_syllable(self, word: str) -> Letters | None:
        """A model misspells some words in every case, and yet copies their syllables and spells those."""

        def spell(syllable: str) -> Letters | None:
            view = casing_of([syllable], self.without).to_spell(syllable)
            return self._spell(view.text, view.form) if view else self._spell(syllable)

        return _letters_of_all(self.syllables.cut.ask(str.split, word=word), spell)

    def _rebuild(self, letters: Letters) -> Rebuilt:
        return Joiner(self).rebuild(letters, self.tries.piece_samples)

    def _spell(self, word: str, form: str | None = None) -> Letters | None:
        """An item that the model left unsplit, such as `Ch`, is spelt in its turn."""
        return _letters_of_all(self.spell(word=word, form=form).letters, lambda item: self.spell(word=item).letters)


def _letters_of_all(pieces: Iterable[str], spell: Callable[[str], Letters | None]) -> Letters | None:
    """The pieces are the model's. One that is a single letter needs no spelling."""
    return flattened([[piece] if is_letter(piece) else spell(piece) for piece in pieces])
