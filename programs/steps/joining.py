"""The step `join`: from letters to a string that the model spells back as those letters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import NamedTuple, TypeVar

import regex

from tocad.programs.calls.replies import read_after_pairs, read_bare, read_last_sum
from tocad.programs.casing import Casing, View, casing_of, has_parts, lowered_name
from tocad.programs.checked import Attempt, Checked, Route, attempt, attempts_of
from tocad.programs.inputs import spaced
from tocad.programs.lines import Letters, halves_of, letters_of_all, longest_run
from tocad.programs.running.each import each
from tocad.programs.steps.prompts import Prompts
from tocad.programs.steps.verdicts import ask_kind
from tocad.signatures.forms import ALTERNATING, IN_PYTHON, LINES, NOTHING, OWN_CASE, PAIRS, PART_BY_PART, PARTS
from tocad.signatures.steps import in_a_list, in_python
from tocad.text import has_gaps, is_letter, scripts_in

Written = TypeVar("Written", bound=Sequence[str])

_LONGEST_HALF = 12  # letters; a longer one is halved again
_EASILY_SPELT = 5  # letters
_LONGEST_RUN = 3  # of one letter
_READERS = {PAIRS: read_after_pairs, PART_BY_PART: read_last_sum, IN_PYTHON: read_last_sum}
_KINDS = {"small": "a", "caseless": "a", "capital": "A", "digit": "0"}


class Rebuilt(NamedTuple):
    best: Attempt[str]
    """As the model wrote it."""
    answer: str | None
    """In the letters' own case."""

    def to_glue(self, whole: Casing) -> str:
        """If the whole is going to be lowered, a piece may stay in the case in which it was joined."""
        return (self.best.value if whole.joins_in_another_case else self.answer) or ""


@dataclass(frozen=True)
class Joiner:
    """Stage 3 is this, and so is the check on stage 1."""

    prompts: Prompts
    is_half: bool = False

    uses = ("join", "glue", "spell_back", "cut", "kind")

    def rebuild(self, letters: Sequence[str], samples: int, stage: Checked | None = None) -> Rebuilt:
        """A stage's routes and checks, which a user may have extended, stand for those here."""
        ways, (letters, restore) = stage or self, lowered_name(letters, self._without)
        read = casing_of(letters, self._without).read_joined
        check, confirm = partial(ways.check, letters=letters), partial(ways.confirm, letters=letters)
        routes = in_scripts_of(spaced(letters), ways.routes(letters=letters))
        best = self.prompts.options.best_of(routes, samples, "spell-back", check, confirm, read)
        return Rebuilt(best, None if best.value is None else restore(read(best.value)))

    def routes(self, letters: Letters) -> Iterator[Route[str]]:
        casing = casing_of(letters, self._without)
        if groups := self._parts_of(letters):
            # None is sampled: most samples are wrong here, and each is a chance to pass the check by luck.
            parts = partial(self._texts_of, groups, casing)
            yield Route(PART_BY_PART, partial(self._glue, parts, in_python, PART_BY_PART), sampled=False)
            yield Route(PARTS, partial(self._glue, parts, "\n".join, PARTS), sampled=False)
            yield Route(OWN_CASE, partial(self._ask, "join", spaced(letters), OWN_CASE), sampled=False)
            return
        # A model that miscounts a long run also does as it spells back, so a retry would pass only by luck.
        may_retry = longest_run(letters) <= _LONGEST_RUN
        for view in casing.to_join(letters):
            is_likeliest = view.form in (PAIRS, ALTERNATING) or not casing.alternates
            yield Route(view.name, partial(self._ask, "join", view.text, view.form), sampled=is_likeliest and may_retry)
            if not may_retry:
                return
        may_halve = self.prompts.options.tries.halves and "halves" not in self._without
        if may_halve and len(letters) > (_LONGEST_HALF if self.is_half else 3):
            halves, form = cache(partial(self._halves, letters, casing)), ALTERNATING if casing.alternates else None
            way = (in_a_list, IN_PYTHON) if casing.is_caseless else (" ".join, form)
            yield Route("halves", partial(self._glue, halves, *way))

    def check(self, text: str, /, letters: Letters) -> bool:
        casing = casing_of(letters, self._without)
        views = casing.to_spell_back(text)
        if groups := self._parts_of(letters):
            return self._spells_back(next(views), letters) or self._cuts_back(casing.read_joined(text), groups, letters)
        if casing.is_caseless:  # the first view is often misspelt, but one other alone might pass by luck
            if longest_run(letters) > 1 and not self.joins_as(text, letters, times=2):
                return False  # a model miscounts a run alike as it joins and as it spells
            return self._spells_back(next(views), letters) or all(self._spells_back(view, letters) for view in views)
        return self._spells_back(next(views), letters)

    def confirm(self, text: str, /, letters: Letters) -> bool:
        if longest_run(letters) > 1:
            return False  # a model that miscounts a doubled letter does so in every case, so a second join must agree
        casing = casing_of(letters, self._without)
        if groups := self._parts_of(letters):  # both of its checks must then hold
            spells_back = self._spells_back(next(casing.to_spell_back(text)), letters)
            return spells_back and self._cuts_back(casing.read_joined(text), groups, letters)
        if casing.is_caseless:
            return False  # its check may have used any view, so none is left for a second one
        _, *others = casing.to_spell_back(text)
        return any(self._spells_back(view, letters) for view in others)

    def joins_as(self, word: str, letters: Letters, times: int) -> bool:
        """Whether so many of the first three routes give this word."""
        read = casing_of(letters, self._without).read_joined
        joins = islice(attempts_of(self.routes(letters)), 3)
        alike = (join.keep() for join in joins if read(join.value or "") == word)
        return len(list(islice(alike, times))) == times

    def cut(self, text: str) -> list[str]:
        view = casing_of([text], self._without).to_cut(text)
        return self.prompts["cut"].ask(str.split, text=view.text, form=view.form)

    @property
    def _without(self) -> frozenset[str]:
        return self.prompts.options.without

    def _parts_of(self, letters: Letters) -> list[Letters]:
        """Each word, name, acronym, number and mark, by the model's verdicts. Empty for letters that are just one.

        Asked to group the letters at once, a model cuts words in two, and then drops the short piece as it glues them.
        """
        if PARTS in self._without or not has_parts("".join(letters)):
            return []
        kinds = "".join(each(self._kind_of, letters))
        groups = [letters[run.start() : run.end()] for run in regex.finditer(r"A+(?!a)|A?a+|0+|.", kinds)]
        return groups if groups[1:] else []

    def _kind_of(self, item: str) -> str:
        verdict = attempt("kind", partial(ask_kind, self.prompts, item))
        return _KINDS.get(verdict.keep().value or "", ".")

    def _spells_back(self, view: View, letters: Letters) -> bool:
        spell, casing = self.prompts["spell_back"], casing_of(letters, self._without)
        spelt = spell(text=view.text, form=view.form).letters
        if casing.is_caseless:  # a common pair of such letters is one token, which a model leaves whole
            spelt = letters_of_all(spelt, lambda item: spell(text=item, form=LINES).letters) or []
        return list(map(casing.read_joined, spelt)) == letters

    def _cuts_back(self, text: str, groups: list[Letters], letters: Letters) -> bool:
        """Each part holds by itself, and the model finds the same parts, or their letters, in the text."""
        rebuilt = each(self._rebuild_part, groups)
        if not all(part.best.verified for part in rebuilt):
            return False
        known = {part.answer: group for part, group in zip(rebuilt, groups, strict=True)}
        parts = self.cut(text)
        unknown = [part for part in parts if part not in known]
        others = dict(zip(unknown, each(self._spelt, unknown), strict=True))
        if [item for part in parts for item in known.get(part) or others[part]] != letters:
            return False
        # A part that the model cut otherwise was spelt as it stands. A long one is easily misspelt, so it is rebuilt.
        return all(
            len(its) <= _EASILY_SPELT or (not self._parts_of(its) and self._rebuild_part(its).answer == part)
            for part, its in others.items()
        )

    def _spelt(self, text: str) -> Letters:
        return [text] if is_letter(text) else list(self.prompts["spell_back"](text=text, form=OWN_CASE).letters)

    def _rebuild_part(self, letters: Letters) -> Rebuilt:
        if letters[1:]:
            return self.rebuild(letters, self.prompts.options.tries.piece_samples)
        return Rebuilt(Attempt(PARTS, letters[0], [], verified=True), letters[0])  # one item needs no joining

    def _texts_of(self, groups: list[Letters], casing: Casing) -> list[str]:
        return [part.to_glue(casing) for part in each(self._rebuild_part, groups)]

    def _halves(self, letters: Letters, casing: Casing) -> list[str]:
        rebuild = partial(replace(self, is_half=True).rebuild, samples=self.prompts.options.tries.piece_samples)
        return [half.to_glue(casing) for half in each(rebuild, halves_of(letters))]

    def _glue(self, pieces: Callable[[], list[str]], write: Callable[[list[str]], str], form: str | None) -> str | None:
        return self._ask("glue", write(texts), form) if all(texts := pieces()) else None

    def _ask(self, prompt: str, text: str, form: str | None) -> str:
        source = "" if text == NOTHING else text  # the quotes that stand for nothing are not the word's own

        def read(reply: str) -> str | None:
            """No spell-back would show a space in the word, or that it is missing."""
            word = _READERS.get(form or "", read_bare)(reply, source)
            return None if word is None or has_gaps(word) or (source and not word) else word

        return self.prompts[prompt].ask(read, letters=text, form=form)


def in_scripts_of(text: str, routes: Iterable[Route[Written]]) -> Iterator[Route[Written]]:
    """A transliteration is no result, not even the likeliest. Nor would a spell-back find a Latin e in Russian."""

    def ask(route: Route[Written]) -> Written | None:
        value = route.ask()
        return value if scripts_in(" ".join(value or "")) <= scripts_in(text) else None

    return (replace(route, ask=partial(ask, route)) for route in routes)
