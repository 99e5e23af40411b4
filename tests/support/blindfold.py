"""The blindfold test: scripted models that are wrong in known ways, which a program must not see through.

Each check takes a function that builds the program, and raises `AssertionError` if Python did the model's work.
"""

from itertools import product
from typing import NamedTuple

import dspy

from tests.support.scripted import Truthful, inputs_for, scripted_lm
from tocad.programs.inputs import question_for
from tocad.text import script_of


class Case(NamedTuple):
    word: str = "yellow"
    target: str = "l"
    new: str = "e"


CASES = {
    "short": Case(),
    "long": Case("floccinaucinihilipilification", "i"),
    "name": Case("Shelley"),
    "mixed case": Case("yellowMills-7"),
    "Cyrillic": Case("колокол", "л", "е"),
    "caseless": Case("你好我好吗", "好", "很"),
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
        """Or its first part, where it has several."""
        return text.lower() in (self.case.word.lower(), self.cut(self.case.word).split()[0].lower())

    @property
    def odd_letter(self):
        """One in the word's script, since a reply in another is no answer at all."""
        return {"Cyrillic": "ж", "Han": "山"}.get(script_of(self.case.word), "z")

    def as_cased(self, letter, like):
        """A baseline may show the word and its target in capitals."""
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
        return letters[:2] + letters[3:] if self.spelling == "near" else [letters[0], letters[2], *letters[1:]]

    def edits(self, letter, task, target, new):
        """Far off, it takes another letter for the target. Near, it finds the target, and adds to what comes of it."""
        if self.editing == "far":
            return super().edits(letter, task, self.as_cased(self.case.word[-2], target), new)
        results = super().edits(letter, task, target, new)
        return [*results, "z"] if self.editing == "near" and letter == target else results

    def is_the_same(self, sought, item):
        return super().is_the_same(self.case.word[-2] if self.editing == "far" else sought, item)

    def joined(self, items):
        text = "".join(items)
        if self.joining == "near" and text.lower() == self.whole:
            return text + text[-1]
        return self.odd_letter * 3 if self.joining == "far" else text

    def counted(self, items):
        return {None: len(items), "near": len(items) + 1, "far": 77}[self.joining]

    def compute(self, problem):
        """A long list is counted in halves. Their sum has the same mistake, once."""
        result = int(super().compute(problem))
        return str({None: result, "near": result + (-1 if "+" in problem else 1), "far": 77}[self.joining])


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
    """It finds the target everywhere, and each reply adds other digits to every letter."""

    tries = 0

    def __call__(self, turns):
        self.tries += 1
        return super().__call__(turns)

    def edits(self, letter, task, target, new):
        return [*super().edits(letter, task, target, new), str(self.tries % 10)]

    def is_the_same(self, sought, item):
        return True


class JoinsAnotherWayEachTime(Script):
    tries = 0

    def joined(self, items):
        self.tries += 1
        return "".join(items) + self.odd_letter * self.tries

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
        return super().spell_back(text if text.lower() in self.case.word.lower() else text + "X")

    def count(self, text):
        return "77"


class FailsTheEditCheck(Script):
    """Its lines are right, but asked in other words what the target becomes, it says something else."""

    def becomes(self, question):
        return super().becomes(question) + " x"


class FailsTheSecondVerdict(Script):
    def equal(self, expression):
        return "False"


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
        return super().spell_back(self.mended(text))

    def cut(self, text):
        return super().cut(self.mended(text))

    def mended(self, text):
        return text[:-1] if text[:-1].lower() == getattr(self, "whole", None) else text


class MendsItsMisspelling(WrongAlike):
    """It joins its misspelling into the true word, and spells that back with the same mistake."""

    def joined(self, items):
        word = self.cut(self.case.word).split()[0]
        is_misspelt = "".join(items).lower() == "".join(self.letters(word)).lower()
        return word.lower() if is_misspelt else super().joined(items)


def check_the_verdict_is_the_models(build, task, case):
    """For a program that gives verdicts, on a word that has its target."""
    assert predict(build, Truthful(), task, case).verified
    for kind in (FailsTheSpellingCheck, FailsTheEditCheck, FailsTheSecondVerdict, FailsTheLastCheck):
        assert not predict(build, kind(task, case), task, case).verified, kind.__name__
    # These never contradict themselves, so only Python could know better.
    for script in (
        MendsItsMisspelling(task, case, "near"),
        PassesAWrongAnswer(task, case, None, "near"),
        PassesAWrongAnswer(task, case, None, None, "near"),
    ):
        fooled = predict(build, script, task, case)
        assert (fooled.answer, fooled.verified) == (script.own_answer, True), vars(script)


CHECKS = [check_truthful, check_mistakes_come_through, check_disagreement_is_not_settled_by_python]
