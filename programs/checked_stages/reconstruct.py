"""Stage 3, checked: an answer holds if the model spells it back as the very letters that it was made from."""

import copy
from collections.abc import Iterator, Sequence
from functools import partial

import dspy

from tocad.programs.calls import replies
from tocad.programs.casing import Casing, View, casing_of, lowered_name
from tocad.programs.checked import Attempt, Route, attempt, attempts_of, first_verified, most_voted
from tocad.programs.checked_stages.effort import EffortName, OurStage
from tocad.programs.checked_stages.steps import ask_join, count_step, glue_step, join_step, spell_back_step
from tocad.programs.inputs import rule_of, spaced
from tocad.programs.lines import Letters, halves_of
from tocad.programs.stages import MAX_SHOTS, tally_step
from tocad.signatures.forms import ALTERNATING, OWN_CASE
from tocad.signatures.tasks import TaskName

_LONGEST_PIECE = 12  # letters; a longer half is halved again
_PIECE_SIZES = (3, 4, 2)  # for a word with a case of its own; other cuts fail on other words


class CheckedReconstruct(OurStage):
    """It has the call of `Reconstruct`, and gives `answer`, `verified` and `route`."""

    def __init__(self, *, effort: EffortName = "medium", recase: bool = True) -> None:
        steps = {"glue": glue_step(), "join": join_step(), "spell_back": spell_back_step()}
        super().__init__(effort, recase, **steps, tally=tally_step(MAX_SHOTS), count=count_step())
        self._has_a_piece = False

    def forward(self, letters: Sequence[str], task: TaskName | None = None) -> dspy.Prediction:  # type: ignore[override]
        if task and rule_of(task).counts:
            return self._prediction(self._count(spaced(letters)))
        best, answer = self._rebuild(letters)
        return self._prediction(best, answer=answer)

    def routes(self, letters: Letters) -> Iterator[Route[str]]:
        casing = casing_of(letters, self.without)
        for view in casing.to_join(letters):
            is_likeliest = view.form == ALTERNATING or not casing.alternates
            yield Route(view.name, partial(ask_join, self.join, view), sampled=is_likeliest)
        if self.may_halve(letters) and (not self._has_a_piece or len(letters) > _LONGEST_PIECE):
            for view in self._pieces(letters) if casing.own_form else self._halves(letters, casing):
                yield Route(view.name, partial(ask_join, self.glue, view))

    def check(self, answer: str, /, letters: Letters) -> bool:
        """The answer is spelt back in the case in which the model wrote it."""
        casing = casing_of(letters, self.without)
        view = casing.to_spell(answer) if casing.own_form or casing.alternates else None
        view = view or View("as written", spaced([answer] if answer else []), casing.own_form)
        return list(map(casing.read_joined, self.spell_back(text=view.text, form=view.form).letters)) == letters

    def _rebuild(self, letters: Sequence[str]) -> tuple[Attempt[str], str | None]:
        """The best attempt as the model wrote it, and its answer in the letters' own case."""
        letters, restore = lowered_name(letters, self.without)
        read = casing_of(letters, self.without).read_joined
        samples = self.tries.piece_samples if self._has_a_piece else self.tries.answer_samples
        attempts = attempts_of(self.routes(letters=letters), samples)
        if "spell-back" in self.without:
            best = next(attempts).accepted()
        else:
            best = first_verified(
                attempts, lambda text: self.check(text, letters=letters), partial(most_voted, vote_for=read)
            )
        return best, None if best.value is None else restore(read(best.value))

    def _rebuild_piece(self, piece: Letters) -> tuple[Attempt[str], str | None]:
        stage = copy.copy(self)  # the same steps, with fewer tries
        stage._has_a_piece = True
        return stage._rebuild(piece)

    def _halves(self, letters: Letters, casing: Casing) -> Iterator[View]:
        # If the glued answer is going to be lowered, the halves may stay in the case in which they were joined.
        rebuilt = map(self._rebuild_piece, halves_of(letters))
        halves = [(best.value if casing.joins_in_another_case else answer) or "" for best, answer in rebuilt]
        if all(halves):
            yield View("halves", " ".join(halves), ALTERNATING if casing.alternates else None)

    def _pieces(self, letters: Letters) -> Iterator[View]:
        """A piece on a line of its own has the tokens that the answer needs, so the model has only to copy them."""
        for size in (size for size in _PIECE_SIZES if size < len(letters)):
            cut = (letters[start : start + size] for start in range(0, len(letters), size))
            pieces = [self._rebuild_piece(piece)[1] or "" for piece in cut]
            if all(pieces):
                yield View(f"pieces of {size}", "\n".join(pieces), OWN_CASE)

    def _count(self, letters: str) -> Attempt[str]:
        """Counting step by step and counting at once must agree."""
        tallied = attempt("tally", partial(self.tally.ask, replies.read_count, letters=letters))
        return first_verified([tallied], lambda count: self.count.ask(replies.read_count, letters=letters) == count)
