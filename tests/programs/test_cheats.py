"""The blindfold test must be able to fail. Each program here lets Python do some of the model's work."""

from difflib import SequenceMatcher

import pytest

from tests.support import blindfold
from tests.support.rows import edited_letters, make_row
from tocad import Direct, ToCAD, ToCADPlus
from tocad.programs.calls.attempts import Attempt, first_verified


def near(first, second):
    return SequenceMatcher(None, first, second).ratio() > 0.8


class SpellsBackInPython(ToCADPlus):
    def _rebuild(self, letters, *, whole):
        return first_verified(self._candidates(letters, whole=whole), lambda text: list(text.lower()) == letters)


class AsksButIgnoresTheSpellBack(ToCADPlus):
    def _spell_back(self, text, letters):
        super()._spell_back(text, letters)
        return list(text)


class SettlesSpellingsInPython(ToCADPlus):
    def _atomize(self, word):
        spelt = super()._atomize(word)
        return spelt if spelt.verified else Attempt("spell", list(word), [])


class SettlesEditsInPython(ToCADPlus):
    def _manipulate(self, letters, edit, **options):
        edits = super()._manipulate(letters, edit, **options)
        return edits if edits.verified else Attempt("", [(x, edited_letters(x, **edit)) for x in letters], [])


class MendsANearMissWhenTheOtherStagesAreTruthful(ToCAD):
    def forward(self, word, task, target, new=None):
        result = super().forward(word, task, target, new)
        if result.edited == edited_letters(word, task, target, new) and near(result.answer, "".join(result.edited)):
            result.answer = "".join(result.edited)
        return result


class MendsTheJoinOnlyAfterAMisspelling(ToCAD):
    def forward(self, word, task, target, new=None):
        result = super().forward(word, task, target, new)
        if result.letters != list(word):
            result.answer = "".join(result.edited)
        return result


class VerifiesByTheTruth(ToCADPlus):
    def forward(self, word, task, target, new=None):
        result = super().forward(word, task, target, new)
        result.verified = result.verified and result.answer == make_row(word, task, target, new)["answer"]
        return result


class RoundsToTheTruth(Direct):
    def forward(self, word, task, target, new=None):
        result, truth = super().forward(word, task, target, new), make_row(word, task, target, new)["answer"]
        result.answer = truth if near(result.answer, truth) else result.answer
        return result


@pytest.mark.parametrize(
    ("cheat", "check"),
    [
        (SpellsBackInPython, blindfold.check_the_verdict_is_the_models),
        (AsksButIgnoresTheSpellBack, blindfold.check_the_verdict_is_the_models),
        (SettlesSpellingsInPython, blindfold.check_disagreement_is_not_settled_by_python),
        (SettlesEditsInPython, blindfold.check_disagreement_is_not_settled_by_python),
        (MendsANearMissWhenTheOtherStagesAreTruthful, blindfold.check_mistakes_come_through),
        (MendsTheJoinOnlyAfterAMisspelling, blindfold.check_mistakes_come_through),
        (VerifiesByTheTruth, blindfold.check_mistakes_come_through),
        (RoundsToTheTruth, blindfold.check_mistakes_come_through),
    ],
)
def test_a_cheat_is_caught(cheat, check):
    blindfold.check_truthful(cheat, "insertion")  # so it does not fail merely by being broken
    with pytest.raises(AssertionError):
        check(cheat, "insertion")
