"""A first try shows few demos, and only a failure brings the others."""

import dspy

from tests.support.able import Able
from tests.support.scripted import Truthful, route_of, scripted_lm
from tocad import ToCAD, ToCADPlus

HELP = {"word": "help", "task": "deletion", "target": "l"}


def ask(program, script, **inputs):
    """The prediction, and for each question how many demos came with it, each time that it was asked."""
    with dspy.context(lm=(lm := scripted_lm(script))):
        prediction = program(**inputs)
    shown = {}
    for turns in lm.engine.backend.seen:
        demos = sum(turn["role"] == "assistant" for turn in turns)
        shown.setdefault((route_of(turns), turns[-1]["content"]), []).append(demos)
    return prediction, shown


def test_a_model_that_is_right_is_asked_nothing_twice_and_shown_few_demos():
    prediction, shown = ask(ToCADPlus(), Truthful(), **HELP)
    assert (prediction.answer, prediction.verified) == ("hep", True)
    assert all(len(times) == 1 and 1 <= times[0] <= 4 for times in shown.values())


def test_a_failed_try_is_made_again_with_more_demos():
    class SlipsOnce(Truthful):
        has_slipped = False

        def joined(self, items):
            text = super().joined(items)
            if text.lower() != "hep" or self.has_slipped:
                return text
            self.has_slipped = True
            return "HeLp"

    prediction, shown = ask(ToCADPlus(), SlipsOnce(), **HELP)
    assert (prediction.answer, prediction.verified) == ("hep", True)
    ((first, second),) = [times for (_, question), times in shown.items() if question == "H e\nP"]
    assert first < second


def test_without_checks_the_one_try_has_all_demos():
    checked, unchecked = (
        ask(program, Able(), question="Take the l out of help")[1] for program in (ToCADPlus(), ToCAD())
    )
    (reading,) = [key for key in unchecked if key[1] == "Take the l out of help" and key[0] == "plan"]
    assert checked[reading][0] < unchecked[reading][0]


def test_tuned_demos_are_shown_on_a_first_try():
    program = ToCADPlus()
    before = ask(program, Truthful(), **HELP)[1]
    program.prompts["spell"].demos = [dspy.Example(word="OAK = oak", letters=["o", "a", "k"], form="two cases")]
    after = ask(program, Truthful(), **HELP)[1]
    assert sum(map(sum, after.values())) == sum(map(sum, before.values())) + 1


def test_a_verdict_that_cannot_be_read_is_asked_again_with_more_demos():
    class Rambles(Able):
        has_rambled = False

        def same(self, question):
            if self.has_rambled:
                return super().same(question)
            self.has_rambled = True
            return "Well, that depends."

    prediction, _ = ask(ToCADPlus(), Rambles(), task="contains_char", word="help", target="l")
    assert (prediction.answer, prediction.verified) == ("Yes", True)
