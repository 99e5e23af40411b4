"""From letters to a string that the model spells back as those letters. Stage 3 is this, and so is stage 1's check."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import regex

from tocad.programs.base import Frozen
from tocad.programs.calls.replies import read_bare
from tocad.programs.calls.step import Step
from tocad.programs.casing import View, casing_of, lowered_name
from tocad.programs.checked import Attempt, Route
from tocad.programs.checked_stages.effort import OurStage
from tocad.programs.inputs import spaced
from tocad.programs.lines import Letters, halves_of
from tocad.signatures import checks
from tocad.signatures.demos import demos_of
from tocad.signatures.forms import ALTERNATING, NOTHING, OWN_CASE, PARTS, PARTS_IN_A_LIST
from tocad.text import is_letter, scripts_in

_LONGEST_HALF = 12  # letters; a longer one is halved again
_EASILY_SPELT = 5  # letters


class Rebuilt(NamedTuple):
    best: Attempt[str]
    """As the model wrote it."""
    answer: str | None
    """In the letters' own case."""


def joining_steps() -> dict[str, Any]:
    """What a stage must hold for a `Joiner`."""
    return {
        "glue": Step(checks.GlueSignature, "reconstruct", demos_of("glue"), lambda size: 8 + size),
        "join": Step(checks.JoinSignature, "reconstruct", demos_of("join"), lambda size: 8 + size),
        "spell_back": Step(checks.SpellBackSignature, "check", demos_of("spell_back"), lambda size: 8 + 2 * size),
        "frozen": Frozen(cut=Step(checks.CutSignature, "check", demos_of("cut"), lambda size: 8 + 2 * size)),
    }


@dataclass(frozen=True)
class Joiner:
    stage: OurStage
    is_half: bool = False

    check_name = "spell-back"

    def rebuild(self, letters: Sequence[str], samples: int, ways: Any = None) -> Rebuilt:
        """`ways` is a stage whose `routes` and checks, which a user may have extended, stand for those here."""
        letters, restore = lowered_name(letters, self.stage.without)
        read = str if self._has_parts(letters) else casing_of(letters, self.stage.without).read_joined
        best = self.stage.best_of(ways or self, samples, read, letters=letters)
        return Rebuilt(best, None if best.value is None else restore(read(best.value)))

    def routes(self, letters: Letters) -> Iterator[Route[str]]:
        if self._has_parts(letters):
            # None is sampled: most samples are wrong here, and each is a chance to pass the check by luck.
            parts = partial(self._texts_of_parts, letters)
            yield Route(PARTS, partial(self._glue, parts, "\n".join, PARTS), sampled=False)
            yield Route(PARTS_IN_A_LIST, partial(self._glue, parts, checks.in_a_list, PARTS_IN_A_LIST), sampled=False)
            yield Route(OWN_CASE, partial(_ask, self.stage.join, spaced(letters), OWN_CASE), sampled=False)
            yield Route("parts, one at a time", partial(self._glue_from_the_end, parts), sampled=False)
            return
        casing = casing_of(letters, self.stage.without)
        for view in casing.to_join(letters):
            is_likeliest = view.form == ALTERNATING or not casing.alternates
            yield Route(view.name, partial(_ask, self.stage.join, view.text, view.form), sampled=is_likeliest)
        if self.stage.may_halve(letters) and (not self.is_half or len(letters) > _LONGEST_HALF):
            halves, form = cache(partial(self._halves, letters)), ALTERNATING if casing.alternates else None
            yield Route("halves", partial(self._glue, halves, " ".join, form))

    def check(self, text: str, /, letters: Letters) -> bool:
        if not scripts_in(text) <= scripts_in(spaced(letters)):
            return False  # a model spells a Latin e in a Russian word back as the Cyrillic one that it looks like
        if self._has_parts(letters):
            return self._cuts_back(text, letters)
        return self._spells_back(next(casing_of(letters, self.stage.without).to_spell_back(text)), letters)

    def confirm(self, text: str, /, letters: Letters) -> bool:
        if any(one == other for one, other in pairwise(letters)):
            return False  # a model that miscounts a doubled letter does so in every case, so a second join must agree
        if self._has_parts(letters):
            return self._spelt(text) == letters
        _, *others = casing_of(letters, self.stage.without).to_spell_back(text)
        return any(self._spells_back(view, letters) for view in others)

    def cut(self, text: str) -> list[str]:
        parts: list[str] = self.stage.frozen.cut.ask(str.split, text=spaced([text] if text else []))
        return parts

    def _spells_back(self, view: View, letters: Letters) -> bool:
        spelt = self.stage.spell_back(text=view.text, form=view.form).letters
        return list(map(casing_of(letters, self.stage.without).read_joined, spelt)) == letters

    def _cuts_back(self, text: str, letters: Letters) -> bool:
        """Each part holds by itself, and the model finds the same parts, or their letters, in the text."""
        runs = runs_in(letters)
        rebuilt = list(map(self._rebuild_run, runs))
        if not all(part.best.verified for part in rebuilt):
            return False
        known = {part.answer: run for part, run in zip(rebuilt, runs, strict=True)}
        parts = self.cut(text)
        others = {part: self._spelt(part) for part in parts if part not in known}
        if [item for part in parts for item in known.get(part) or others[part]] != letters:
            return False
        # A part that the model cut otherwise was spelt as it stands. A long one is easily misspelt, so it is rebuilt.
        return all(
            len(run) <= _EASILY_SPELT or (len(runs_in(run)) == 1 and self._rebuild_run(run).answer == part)
            for part, run in others.items()
        )

    def _spelt(self, text: str) -> Letters:
        return [text] if is_letter(text) else list(self.stage.spell_back(text=text, form=OWN_CASE).letters)

    def _has_parts(self, letters: Letters) -> bool:
        return PARTS not in self.stage.without and len(runs_in(letters)) > 1

    def _rebuild_run(self, run: Letters) -> Rebuilt:
        if run[1:]:
            return self.rebuild(run, self.stage.tries.piece_samples)
        return Rebuilt(Attempt(PARTS, run[0], [], verified=True), run[0])  # one item needs no joining

    def _texts_of_parts(self, letters: Letters) -> list[str]:
        return [self._rebuild_run(run).answer or "" for run in runs_in(letters)]

    def _halves(self, letters: Letters) -> list[str]:
        joiner, samples = replace(self, is_half=True), self.stage.tries.piece_samples
        rebuilt = [joiner.rebuild(half, samples) for half in halves_of(letters)]
        # If the glued answer is going to be lowered, the halves may stay in the case in which they were joined.
        as_joined = casing_of(letters, self.stage.without).joins_in_another_case
        return [(half.best.value if as_joined else half.answer) or "" for half in rebuilt]

    def _glue(self, pieces: Callable[[], list[str]], write: Callable[[list[str]], str], form: str | None) -> str | None:
        return _ask(self.stage.glue, write(pieces()), form) if all(pieces()) else None

    def _glue_from_the_end(self, parts: Callable[[], list[str]]) -> str | None:
        """A model drops a mark that stands alone among many lines. Here each is put in front of what follows it."""
        if not all(texts := parts()):
            return None
        return reduce(lambda rest, part: _ask(self.stage.glue, f"{part}\n{rest}", PARTS), reversed(texts))


def runs_in(items: Letters) -> list[Letters]:
    """The model's items in groups: each word, name, acronym, number and mark."""
    kinds = "".join(map(_kind_of, items))
    return [items[run.start() : run.end()] for run in regex.finditer(r"A+(?!a)|A?a+|0+|.", kinds)]


def _kind_of(item: str) -> str:
    if regex.match(r"\p{L}", item):
        return "a" if item == item.lower() else "A"
    return "0" if item.isdigit() else "."


def _ask(step: Step, text: str, form: str | None) -> str:
    source = "" if text == NOTHING else text  # the quotes that stand for nothing are not the word's own
    return step.ask(partial(read_bare, source=source), letters=text, form=form)
