"""A per-letter task of your own. Usage: python examples/own_rule.py [MODEL]

Or: tocad run --task examples/own_rule.py:DOUBLE --program tocad-plus fs4
"""

import sys

import dspy

import tocad

DOUBLE = tocad.Rule(
    "double",
    question='Double every "{target}" in "{word}".',
    rule="Double every {target}",
    picks=["target"],
    examples=[
        {"word": "pepper", "target": "p", "becomes": {"p": "pp"}},
        {"word": "walrus", "target": "r", "becomes": {"r": "rr"}},
        {"word": "Otto", "target": "o", "becomes": {"o": "oo"}},
        {"word": "kiwi", "target": "m", "becomes": {}},
    ],
)


@tocad.truth_of(DOUBLE)
def double(letter: str, target: str, new: str) -> str:
    return letter * 2 if letter == target else letter


if __name__ == "__main__":
    dspy.configure(lm=tocad.load_lm(*sys.argv[1:]))
    print(tocad.ToCADPlus()(word="planet", task=DOUBLE, target="n").answer)
