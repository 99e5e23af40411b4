"""A program of your own, scored beside ours. Usage: python examples/own_program.py [MODEL]

Or: tocad run --program examples/own_program.py:SpellFirst fs4
"""

import sys

import dspy

import tocad


class Solve(dspy.Signature):
    """Do what is asked to the word, whose letters are given. The result is usually not a real word."""

    question: str = dspy.InputField()
    letters: list[str] = dspy.InputField()
    answer: str = dspy.OutputField(desc="the resulting word alone")


class SpellFirst(dspy.Module):
    def __init__(self) -> None:
        super().__init__()
        self.atomize = tocad.Atomize()
        self.solve = dspy.Predict(Solve, max_tokens=64)

    def forward(self, word: str, question: str) -> dspy.Prediction:
        reply = self.solve(question=question, letters=self.atomize(word=word).letters)
        return dspy.Prediction(answer=tocad.read_answer(reply.answer))


if __name__ == "__main__":
    data = tocad.load_dataset(limit=5)["dev"]
    print(tocad.evaluate({"mine": SpellFirst(), "fs4": "fs4"}, data, lm=tocad.load_lm(*sys.argv[1:])))
