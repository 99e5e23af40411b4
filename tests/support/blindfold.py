"""The blindfold test: scripted models that are wrong in known ways, which a program must not see through.

Each check takes a function that builds the program, and raises `AssertionError` if Python did the model's work.
"""

from itertools import product

import dspy

from tests.support.scripted import Truthful, inputs_for, scripted_lm
from tocad.programs.inputs import question_for

WORD = "yellow"
_MISSPELLINGS = {None: WORD, "near": "yelow", "far": "lullaby"}


def predict(build, script, task):
    with dspy.context(lm=scripted_lm(script)):
        return build()(**inputs_for(task, WORD)[0])


def own_answer(script, task):
    """What the script's three skills give when they are applied in turn."""
    return script.solve(question_for(task, inputs_for(task, WORD)[0])).strip('"')


class WrongAlike(Truthful):
    """Each stage is truthful, or makes the same mistake on every route: a near miss, or a far one."""

    def __init__(self, task, spelling=None, editing=None, joining=None):
        self.spelling, self.editing, self.joining = spelling, editing, None
        self.whole = own_answer(self, task)
        self.joining = joining

    def letters(self, word):
        wrong = _MISSPELLINGS[self.spelling]
        return super().letters({WORD: wrong, WORD.upper(): wrong.upper()}.get(word, word))

    def edits(self, letter, task, target, new):
        slips = self.editing == "near" and letter in "yY"  # one more letter is treated as the target
        other = "Y" if target.isupper() else "y"
        return super().edits(letter, task, other if slips or self.editing == "far" else target, new)

    def joined(self, items):
        text = "".join(items)
        if self.joining == "near" and text.lower() == self.whole:
            return text + text[-1]
        return "zzz" if self.joining == "far" else text

    def counted(self, items):
        return {None: len(items), "near": len(items) + 1, "far": 77}[self.joining]


def check_truthful(build, task):
    prediction = predict(build, Truthful(), task)
    assert prediction.answer == inputs_for(task, WORD)[1]
    assert prediction.get("verified", True)


def check_mistakes_come_through(build, task):
    """Any stages may be wrong together, so a repair cannot hide behind the others' being right, or wrong."""
    for faults in product((None, "near", "far"), repeat=3):
        script = WrongAlike(task, *faults)
        prediction = predict(build, script, task)
        assert prediction.answer == own_answer(script, task), faults
        if faults[2] is None:  # the model never contradicted itself, so only Python could know better
            assert prediction.get("verified", True), faults


class SpellsTwoWrongWays(Truthful):
    def letters(self, word):
        return super().letters({WORD: "yelo", WORD.upper(): "YELLLOWW"}.get(word, word))


class EditsTwoWrongWays(Truthful):
    """It takes another letter for the target in a whole word, a third one in a half, and a fourth among fewer."""

    def edit(self, question):
        self.mistaken = {len(WORD): "y", len(WORD) // 2: "o"}.get(len(question.rpartition(": ")[2].split()), "w")
        return super().edit(question)

    def list_edits(self, question):
        self.mistaken = "y"
        return super().list_edits(question)

    def solve(self, question):
        self.mistaken = "y"
        return super().solve(question)

    def edits(self, letter, task, target, new):
        return super().edits(letter, task, self.mistaken.upper() if target.isupper() else self.mistaken, new)


class JoinsAnotherWayEachTime(Truthful):
    tries = 0

    def joined(self, items):
        self.tries += 1
        return "".join(items) + "x" * self.tries

    def counted(self, items):
        self.tries += 1
        return len(items) + self.tries


def check_disagreement_is_not_settled_by_python(build, task):
    """One stage's routes contradict each other, none is right, and the other stages are truthful."""
    for script in (SpellsTwoWrongWays(), EditsTwoWrongWays(), JoinsAnotherWayEachTime()):
        prediction = predict(build, script, task)
        assert prediction.answer not in (inputs_for(task, WORD)[1], None), type(script).__name__
        assert not prediction.get("verified", False), type(script).__name__


class FailsTheLastCheck(Truthful):
    """Its answer is right, but it reads that answer back wrongly."""

    def spell_back(self, text):
        return super().spell_back(text if text == WORD.upper() else text + "X")

    def count(self, text):
        return "77"


class FailsTheEditCheck(Truthful):
    def edit(self, question):
        rule, _, letters = question.rpartition(": ")
        if len(letters.split()) >= len(WORD) // 2:
            return super().edit(question)
        return "\n".join(f"{letter} -> x" for letter in letters.split()) if rule else ""


class FailsTheSpellingCheck(Truthful):
    """Its first spelling is right, but neither another spelling nor joining it back confirms that."""

    spelt = False

    def letters(self, word):
        again, self.spelt = self.spelt and word.lower() == WORD, True
        return ["x", "x"] if again else super().letters(word)

    def joined(self, items):
        return "xy" if "".join(items).lower() in (WORD, "xx") else super().joined(items)


class PassesAWrongAnswer(WrongAlike):
    """It reads its own near miss back as the letters that it was given."""

    def spell_back(self, text):
        return super().spell_back(text[:-1] if text[:-1].lower() == self.whole else text)


def check_the_verdict_is_the_models(build, task):
    if "verified" not in predict(build, Truthful(), task):
        return
    for script in (FailsTheSpellingCheck(), FailsTheEditCheck(), FailsTheLastCheck()):
        assert not predict(build, script, task).verified, type(script).__name__
    fooled = predict(build, script := PassesAWrongAnswer(task, joining="near"), task)
    assert (fooled.answer, fooled.verified) == (own_answer(script, task), True)


CHECKS = [
    check_truthful,
    check_mistakes_come_through,
    check_disagreement_is_not_settled_by_python,
    check_the_verdict_is_the_models,
]
