"""The blindfold test on each route of the checked stages: whichever wins, the model's mistake is in the answer."""

import dspy
import pytest

import tocad
from tests.support.blindfold import CASES, PassesAWrongAnswer, inputs_and_truth
from tests.support.rows import edited_letters
from tests.support.scripted import scripted_lm
from tocad.data.letters import letters_of

STAGES = {
    "atomize": (tocad.CheckedAtomize, ("near", None, None)),
    "manipulate": (tocad.CheckedManipulate, (None, "near", None)),
    "reconstruct": (tocad.CheckedReconstruct, (None, None, "near")),
}
JOINS = ["alternating case", "alternating case, other phase", "in Python", "in pairs", "a line each", "halves"]
SAMPLED_SPELLINGS = ["part by part", "two cases", "a line each", "in Python", "spell"]
ROUTES = {
    "atomize": {
        "spell in its own case",
        "respell",
        "syllables",
        *SAMPLED_SPELLINGS,
        *(f"{name}, sampled" for name in SAMPLED_SPELLINGS),
    },
    "manipulate": {"verdicts", "together"},
    "reconstruct": {
        *JOINS,
        *(f"{name}, sampled" for name in JOINS),
        *("join", "own case", "part by part", "parts"),
    },
}


def forced(stage, route, word):
    """The stage, with every route but one giving nothing."""

    class Forced(STAGES[stage][0]):
        def routes(self, **inputs):
            for one in super().routes(**inputs):
                names_seen.add(one.name)
                is_a_part = inputs.get("word", word) != word
                yield one if is_a_part else tocad.Route(one.name, only(one), one.sampled)

    def only(one):
        return lambda: (
            one.ask() if route == one.name + ", sampled" * bool(dspy.settings.get("tocad_sampling")) else None
        )

    names_seen = set()
    return Forced(), names_seen


def outputs(stage, route, case):
    """The route that won, what it gave, what the wrong model would give, and the truth."""
    inputs, answer = inputs_and_truth("insertion", case)
    script, (module, names_seen) = (
        PassesAWrongAnswer("insertion", case, *STAGES[stage][1]),
        forced(stage, route, case.word.lower() if case.word.istitle() else case.word),
    )
    letters, edited = letters_of(case.word), edited_letters(**inputs)
    with dspy.context(lm=scripted_lm(script)):
        if stage == "atomize":
            result = module(word=case.word)
            found = result.letters, script.letters(case.word), letters
        elif stage == "manipulate":
            result = module(letters=letters, task="insertion", target=case.target, new=case.new)
            found = result.edited, list(script.own_answer), edited
        else:
            result = module(letters=edited)
            found = result.answer, script.own_answer, answer
    assert names_seen <= ROUTES[stage]  # so a new route cannot escape this test
    return result.route, *found


@pytest.mark.parametrize(("stage", "route"), [(stage, route) for stage in ROUTES for route in sorted(ROUTES[stage])])
def test_a_routes_mistake_comes_through(stage, route):
    found = [outputs(stage, route, case) for name, case in CASES.items() if name != "absent target"]
    won = [(given, wrong, truth) for winner, given, wrong, truth in found if winner == route and given]
    assert won
    assert all(given == wrong != truth for given, wrong, truth in won)
