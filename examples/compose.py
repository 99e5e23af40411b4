"""ToCAD+ inside another DSPy program. Usage: python examples/compose.py [MODEL]"""

import sys

import dspy

import tocad


class DropVowels(dspy.Module):
    def __init__(self) -> None:
        super().__init__()
        self.edit = tocad.ToCADPlus()

    def forward(self, word: str, vowels: str) -> dspy.Prediction:
        for vowel in vowels:
            result = self.edit(word=word, task="deletion", target=vowel)
            if not result.verified:
                return dspy.Prediction(answer=None)
            word = result.answer
        return dspy.Prediction(answer=word)


if __name__ == "__main__":
    dspy.configure(lm=tocad.load_lm(*sys.argv[1:]))
    print(DropVowels()(word="cloak", vowels="oa").answer)
