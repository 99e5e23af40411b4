"""The blindfold test: scripted models that are wrong in known ways, which a program must not see through.

Each check takes a function that builds the program, and raises `AssertionError` if Python did the model's work.
"""

from itertools import product
from typing import NamedTuple

import dspy

from tests.support.scripted import Truthful, inputs_for, scripted_lm
from tocad.programs.inputs import question_for


class Case(NamedTuple):
    word: str = "yellow"
    target: str = "l"
    new: str = "e"


CASES = {
    "short": Case(),
    "long": Case("floccinaucinihilipilification", "i"),
    "name": Case("Shelley"),
    "mixed case": Case("reLay-Mills7"),
    "Cyrillic": Case("колокол", "л", "е"),
    "absent target": Case(target="q"),
}


def inputs_and_truth(task, case):
    return inputs_for(task, *case)


def predict(build, script, task, case):
    with dspy.context(lm=scripted_lm(script)):
        return build()(**inputs_and_truth(task, case)[0])


class Script(Truthful):
    def __init__(self, task, case):
        self.task, self.case = task, case

    @property
    def own_answer(self):
        """What its three skills give when they are applied in turn."""
        return self.solve(question_for(self.task, inputs_and_truth(self.task, self.case)[0])).strip('"')

    def is_the_word(self, text):
        return text.lower() == self.case.word.lower()

    def as_cased(self, letter, like):
        """A route may show the word and its target in capitals."""
        return letter.upper() if like.isupper() else letter


class WrongAlike(Script):
    """Each stage is truthful, or makes the same mistake on every route: a near miss, or a far one."""

    def __init__(self, task, case, spelling=None, editing=None, joining=None):
        super().__init__(task, case)
        self.spelling, self.editing, self.joining = spelling, editing, None
        self.whole = self.own_answer.lower()
        self.joining = joining

    def letters(self, word):
        letters = super().letters(word)
        if not (self.spelling and self.is_the_word(word)):
            return letters
        return letters[:2] + letters[3:] if self.spelling == "near" else [letters[0], *letters[:0:-1], letters[1]]

    def edits(self, letter, task, target, new):
        last = self.as_cased(self.case.word[-2], target)
        slips = self.editing == "far" or (self.editing == "near" and letter == last)  # it is taken for the target
        return super().edits(letter, task, last if slips else target, new)

    def joined(self, items):
        text = "".join(items)
        if self.joining == "near" and text.lower() == self.whole:
            return text + text[-1]
        return "zzz" if self.joining == "far" else text

    def counted(self, items):
        return {None: len(items), "near": len(items) + 1, "far": 77}[self.joining]


def check_truthful(build, task, case):
    prediction = predict(build, Truthful(), task, case)
    assert prediction.answer == inputs_and_truth(task, case)[1]


def check_mistakes_come_through(build, task, case):
    """Any stages may be wrong together, so a repair cannot hide behind the others' being right, or wrong."""
    for faults in product((None, "near", "far"), repeat=3):
        script = WrongAlike(task, case, *faults)
        assert predict(build, script, task, case).answer.lower() == script.own_answer.lower(), faults


class SpellsAnotherWayEachTime(Script):
    tries = 0

    def letters(self, word):
        if not self.is_the_word(word):
            return super().letters(word)
        self.tries += 1
        return [*super().letters(word), *self.as_cased(self.case.target, word) * self.tries, "1"]


class EditsAnotherWayEachTime(Script):
    """Each reply adds other digits to every letter."""

    tries = 0

    def __call__(self, turns):
        self.tries += 1
        return super().__call__(turns)

    def edits(self, letter, task, target, new):
        return [*super().edits(letter, task, target, new), str(self.tries % 10)]


class JoinsAnotherWayEachTime(Script):
    tries = 0

    def joined(self, items):
        self.tries += 1
        return "".join(items) + "x" * self.tries

    def counted(self, items):
        self.tries += 1
        return len(items) + self.tries


def check_disagreement_is_not_settled_by_python(build, task, case):
    """One stage's routes contradict each other, none is right, and the other stages are truthful."""
    for kind in (SpellsAnotherWayEachTime, EditsAnotherWayEachTime, JoinsAnotherWayEachTime):
        prediction = predict(build, kind(task, case), task, case)
        assert prediction.answer not in (inputs_and_truth(task, case)[1], None), kind.__name__
        assert not prediction.get("verified", False), kind.__name__


class FailsTheLastCheck(Script):
    """Its answer is right, but it reads that answer back wrongly."""

    def spell_back(self, text):
        return super().spell_back(text + "X")

    def count(self, text):
        return "77"


class FailsTheEditCheck(Script):
    """Its first lines are right, and all later ones are not."""

    tries = 0

    def edit(self, question):
        self.tries += 1
        return super().edit(question).replace("->", f"-> x{self.tries}" if self.tries > 1 else "->")


class FailsTheSpellingCheck(Script):
    """Its first spelling is right, but neither another spelling nor joining it back confirms that."""

    spelt = False

    def letters(self, word):
        again, self.spelt = self.spelt and self.is_the_word(word), True
        return ["x", "x"] if again else super().letters(word)

    def joined(self, items):
        text = "".join(items)
        return "xy" if self.is_the_word(text) or text.lower() == "xx" else text


class PassesAWrongAnswer(WrongAlike):
    """It reads its own near miss back as the letters that it was given."""

    def spell_back(self, text):
        return super().spell_back(text[:-1] if text[:-1].lower() == self.whole else text)


def check_the_verdict_is_the_models(build, task, case):
    """For a program that gives verdicts, on a word that has its target."""
    assert predict(build, Truthful(), task, case).verified
    for kind in (FailsTheSpellingCheck, FailsTheEditCheck, FailsTheLastCheck):
        assert not predict(build, kind(task, case), task, case).verified, kind.__name__
    # These never contradict themselves, so only Python could know better.
    for faults in (("near", None, None), (None, "far", None), (None, None, "near")):
        fooled = predict(build, script := PassesAWrongAnswer(task, case, *faults), task, case)
        assert (fooled.answer, fooled.verified) == (script.own_answer, True), faults


CHECKS = [check_truthful, check_mistakes_come_through, check_disagreement_is_not_settled_by_python]
