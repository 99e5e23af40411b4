"""The blindfold test must be able to fail. Each program here lets Python do some of the model's work."""

from difflib import SequenceMatcher

import pytest

from tests.support import blindfold
from tests.support.rows import edited_letters, make_row
from tocad import CheckedAtomize, CheckedManipulate, CheckedReconstruct, Direct, ToCAD, ToCADPlus


def near(first, second):
    return SequenceMatcher(None, first, second).ratio() > 0.8


class SpellsBackInPython(CheckedReconstruct):
    def check(self, answer, letters):
        return list(answer.lower()) == letters


class AsksButIgnoresTheSpellBack(CheckedReconstruct):
    def check(self, answer, letters):
        return super().check(answer, letters) or True


class SettlesSpellingsInPython(CheckedAtomize):
    def forward(self, word):
        spelt = super().forward(word)
        return spelt if spelt.verified else spelt.copy(letters=list(word))


class SettlesEditsInPython(CheckedManipulate):
    def forward(self, letters, **edit):
        edits = super().forward(letters, **edit)
        return edits if edits.verified else edits.copy(edited=edited_letters("".join(letters), **edit))


def with_stage(name, stage):
    return lambda: ToCADPlus(**{name: stage()})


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
        (with_stage("reconstruct", SpellsBackInPython), blindfold.check_the_verdict_is_the_models),
        (with_stage("reconstruct", AsksButIgnoresTheSpellBack), blindfold.check_the_verdict_is_the_models),
        (with_stage("atomize", SettlesSpellingsInPython), blindfold.check_disagreement_is_not_settled_by_python),
        (with_stage("manipulate", SettlesEditsInPython), blindfold.check_disagreement_is_not_settled_by_python),
        (MendsANearMissWhenTheOtherStagesAreTruthful, blindfold.check_mistakes_come_through),
        (MendsTheJoinOnlyAfterAMisspelling, blindfold.check_mistakes_come_through),
        (VerifiesByTheTruth, blindfold.check_the_verdict_is_the_models),
        (RoundsToTheTruth, blindfold.check_mistakes_come_through),
    ],
)
def test_a_cheat_is_caught(cheat, check):
    blindfold.check_truthful(cheat, "insertion", blindfold.Case())  # so it does not fail merely by being broken
    with pytest.raises(AssertionError):
        check(cheat, "insertion", blindfold.Case())
