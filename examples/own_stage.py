"""Your own stage in place of ours. Usage: python examples/own_stage.py [MODEL]"""

import sys
from collections import Counter

import dspy

import tocad


class SpellByVote(dspy.Module):
    """Stands in for `Atomize`: it takes `word` and returns `letters`."""

    def __init__(self) -> None:
        super().__init__()
        self.spellers = [tocad.Atomize(shots=shots) for shots in (1, 2, 4)]

    def forward(self, word: str) -> dspy.Prediction:
        votes = Counter(tuple(speller(word=word).letters) for speller in self.spellers)
        return dspy.Prediction(letters=list(votes.most_common(1)[0][0]))


if __name__ == "__main__":
    dspy.configure(lm=tocad.load_lm(*sys.argv[1:]))
    program = tocad.ToCAD(atomize=SpellByVote())
    print(program(word="hello", task="insertion", target="e", new="a").answer)
