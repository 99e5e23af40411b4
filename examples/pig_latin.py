"""A task that is no rule for single letters, built from the public parts. Usage: python examples/pig_latin.py [MODEL]

Or: tocad run --program examples/pig_latin.py:pig_latin --data embers --task pig_latin --limit 30
"""

import sys
from collections.abc import Iterator
from itertools import takewhile

import dspy

import tocad

PIG_LATIN = tocad.Rule(
    "into_pig_latin",
    question='Write "{word}" in Pig Latin.',
    rule="Move the opening consonants to the end, and add ay",
    examples=[],
    solved=[{"word": "zebra", "answer": "ebrazay"}, {"word": "elves", "answer": "elvesay"}],
)
OPENS = tocad.Rule(
    "opens",
    question='Count every {sort} in "{word}".',
    rule="Keep every {sort} and delete all other characters",
    counts=True,
    notes="The vowels are a, e, i, o and u. All other letters are consonants.",
    examples=[
        {
            "word": "yak",
            "settings": {"sort": "consonant"},
            "becomes": {"y": "y", "k": "k"},
            "why": {"y": "y is a consonant: yes", "a": "a is a vowel: no"},
        },
        {
            "word": "try-on",
            "settings": {"sort": "consonant but y"},
            "becomes": {"t": "t", "r": "r", "n": "n"},
            "why": {"r": "r is a consonant: yes", "y": "y is y: no", "o": "o is a vowel: no", "-": "- is a mark: no"},
        },
    ],
)
_DEMOS = [
    ("z", "e b r a", "e b r a z a y"),
    ("b l", "i z z a r d ,", "i z z a r d b l a y ,"),
    ("-", "e l v e s", "e l v e s a y"),
    ("w", "e ' l l", "e ' l l w a y"),
    ("s h", "e", "e s h a y"),
    ("c l", "a y", "a y c l a y"),
    ("-", "i c e .", "i c e a y ."),
]


class Move(dspy.Signature):
    """Write the rest, then the opening, then a y. A closing mark stays last. Keep a space between the letters."""

    opening: str = dspy.InputField(desc="- if there is none")
    rest: str = dspy.InputField()
    moved: str = dspy.OutputField()


class MoveBack(dspy.Signature):
    """Take the opening and the last a y off the end. Write what is left, with any closing mark."""

    moved: str = dspy.InputField()
    opening: str = dspy.InputField(desc="- if there is none")
    rest: str = dspy.OutputField()


class MoveTheOpening(tocad.Checked):
    """Stage 2. The model's verdicts say where the opening consonants end. It moves them, and must move them back."""

    output, samples = "edited", 2

    def __init__(self) -> None:
        super().__init__()
        self.by_letter, self.move, self.move_back = (
            tocad.CheckedManipulate(),
            dspy.Predict(Move),
            dspy.Predict(MoveBack),
        )
        demos = [dspy.Example(opening=opening, rest=rest, moved=moved) for opening, rest, moved in _DEMOS]
        self.move.demos = self.move_back.demos = demos

    def forward(self, letters: list[str], task: str, **edit: str) -> dspy.Prediction:  # type: ignore[override]
        if task != PIG_LATIN:
            return self.by_letter(letters=letters, task=task, **edit)
        verdicts = []

        def opens(place_and_letter: tuple[int, str]) -> bool:
            place, letter = place_and_letter
            rule = OPENS.with_settings({"sort": "consonant but y" if place else "consonant"})
            verdicts.append(self.by_letter(letters=[letter], task=rule))
            return bool(verdicts[-1].edited)

        opening = [letter for _, letter in takewhile(opens, enumerate(letters))]
        result = super().forward(opening=" ".join(opening) or "-", rest=" ".join(letters[len(opening) :]))
        result.verified = result.verified and all(verdict.verified for verdict in verdicts)
        return result

    def routes(self, opening: str, rest: str) -> Iterator[tocad.Route[list[str]]]:
        yield tocad.Route("move", lambda: self.move(opening=opening, rest=rest).moved.split())

    def check(self, moved: list[str], opening: str, rest: str) -> bool:
        return bool(self.move_back(moved=" ".join(moved), opening=opening).rest == rest)


def pig_latin() -> dspy.Module:
    requests = [
        {"request": 'Say "we plant pepper." in Pig Latin', "text": "we plant pepper.", "task": PIG_LATIN},
        {
            "request": 'In Pig Latin, "zebra" is "ebrazay". Translate: "ripe kiwi"',
            "text": "ripe kiwi",
            "task": PIG_LATIN,
        },
    ]
    return tocad.Ask(tocad.ToCADPlus(manipulate=MoveTheOpening()), requests=requests)


if __name__ == "__main__":
    dspy.configure(lm=tocad.load_lm(*sys.argv[1:]))
    result = pig_latin()(question="What is 'strong apples' in Pig Latin?")
    print(result.answer, result.verified)
