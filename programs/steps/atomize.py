"""The step `spell`: a spelling holds if the model rebuilds the word from it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import dspy

from tocad.programs.casing import View, casing_of, has_parts, lowered_name
from tocad.programs.checked import Attempt, Route
from tocad.programs.lines import Letters, letters_of_all, longest_run
from tocad.programs.running.request import in_pass, is_brief
from tocad.programs.steps.joining import Joiner, Rebuilt, in_scripts_of
from tocad.programs.steps.prompts import OurStage
from tocad.signatures.forms import OWN_CASE, PART_BY_PART, PARTS, SYLLABLES
from tocad.text import are_whole_letters, checked_word


class CheckedAtomize(OurStage):
    """`CheckedAtomize()(word="hey")` has `letters`, `verified` and `route`."""

    output, uses = "letters", ("spell", *Joiner.uses)

    def forward(self, word: str) -> dspy.Prediction:  # type: ignore[override]
        with self.prompts.options.request(word := checked_word(word)):
            best, letters = self._atomize(word)
            return self._prediction(best, letters=letters)

    def routes(self, word: str) -> Iterator[Route[Letters]]:
        without = self.prompts.options.without
        casing = casing_of([word], without)
        if has_parts(word) and casing.alternates:
            view = next(casing.to_spell(word))
            yield Route(view.name, partial(self._spell, word, view), sampled=False)
        if has_parts(word) and PARTS not in without:
            yield Route(PART_BY_PART, partial(self._part_by_part, word))
        if casing.own_form or has_parts(word):
            view = View("spell in its own case", word, OWN_CASE)
            yield Route(view.name, partial(self._spell, word, view), sampled=False)
            return
        for place, view in enumerate(casing.to_spell(word)):
            yield Route(view.name, partial(self._spell, word, view), sampled=place == 0 or casing.is_caseless)
        respell, text = self.prompts["spell_back"], casing.write(word)
        yield Route("respell", lambda: list(map(casing.read, respell(text=text).letters)), sampled=False)
        if SYLLABLES not in without and not casing.is_caseless:
            yield Route(SYLLABLES, partial(self._syllable_by_syllable, word), sampled=False)

    def check(self, letters: Letters, /, word: str) -> bool:
        """Spellings that agree are no proof: a model misspells some words alike in every form.

        A name or a caseless word that is hard to spell is as hard to spell back, so two joins stand in for that.
        """
        joins_twice = partial(Joiner(self.prompts).joins_as, word, letters, times=2)
        if casing_of([word]).is_caseless and letters[1:]:
            return joins_twice()
        if not are_whole_letters(letters):
            return False
        if has_parts(word) and joins_twice():
            return True
        if is_brief() and self._is_copied_when_joined(letters):
            with in_pass("draft"):  # the word is at hand to compare with, so the join needs no check of its own
                return self._rebuild(letters).answer == word
        best, answer = self._rebuild(letters)
        return best.verified and answer == word

    def confirm(self, letters: Letters, /, word: str) -> bool:
        joiner = Joiner(self.prompts)
        if casing_of([word]).is_caseless or has_parts(word):
            return joiner.joins_as(word, letters, times=3)
        return joiner.confirm(self._rebuild(letters).best.value or "", letters)

    def _atomize(self, word: str) -> tuple[Attempt[Letters], Letters | None]:
        """The best attempt, and its letters in the word's own case."""
        options = self.prompts.options
        (word,), restore = lowered_name([word], options.without)
        check, confirm = partial(self.check, word=word), partial(self.confirm, word=word)
        routes = in_scripts_of(word, self.routes(word=word))
        best = options.best_of(routes, options.tries.spelling_samples, "second spelling", check, confirm)
        if best.verified and not are_whole_letters(best.value or []):
            best = replace(best, verified=False)  # an item is still unsplit, though nothing is lost
        return best, best.value and (restore(" ".join(best.value)).split() or best.value)

    def _is_copied_when_joined(self, letters: Letters) -> bool:
        """In alternating case, a model does not mend a wrong spelling, but for a letter that is wrongly doubled."""
        alternates = casing_of(letters, self.prompts.options.without).alternates
        return alternates and longest_run(letters) < 2

    def _rebuild(self, letters: Letters) -> Rebuilt:
        return Joiner(self.prompts).rebuild(letters, self.prompts.options.tries.piece_samples)

    def _part_by_part(self, word: str) -> Letters | None:
        parts = Joiner(self.prompts).cut(word)
        return letters_of_all(parts, lambda part: self._atomize(part)[1] if len(part) < len(word) else None)

    def _syllable_by_syllable(self, word: str) -> Letters | None:
        """A model misspells some words in every case, and yet copies their syllables and spells those."""

        def spell(syllable: str) -> Letters | None:
            if len(syllable) > len(word):
                return None  # it is no piece of the word, and its own pieces could grow without end
            return self._spell(syllable, next(casing_of([syllable], self.prompts.options.without).to_spell(syllable)))

        return letters_of_all(self.prompts["cut"].ask(str.split, text=word, form=SYLLABLES), spell)

    def _spell(self, word: str, view: View) -> Letters | None:
        """An item that the model left unsplit, such as `Ch` or `主义`, is spelt in its turn.

        If that fails too, it is safer whole than misspelt.
        """

        def spell_item(item: str) -> Letters | None:
            best, letters = self._atomize(item) if len(item) < len(word) else (None, None)
            return letters if best and best.verified else [item]

        return letters_of_all(self.prompts["spell"](word=view.text, form=view.form).letters, spell_item)
