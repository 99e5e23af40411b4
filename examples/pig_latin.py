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
# The opening consonants, the rest, and any closing mark.
_DEMOS = [
    ("z", "e b r a", ""),
    ("b l", "i z z a r d", " ,"),
    ("-", "e l v e s", ""),
    ("w", "e ' l l", ""),
    ("s h", "e", ""),
    ("c l", "a y", ""),
    ("-", "i c e", " ."),
    ("m", "a r s h m a l l o w s", " ."),
    ("h", "i b e r n a t i n g", ""),
    ("s p r", "i n k l e s", " ?"),
    ("y", "a k", " ,"),
]


class Move(dspy.Signature):
    """Write line B, then line A, then a y. A closing mark moves to the very end."""

    lines: str = dspy.InputField()
    moved: str = dspy.OutputField()


class MoveBack(dspy.Signature):
    """Undo the move: drop the last a y, put the parts back in their first order, and keep any closing mark."""

    moved: str = dspy.InputField()
    lines: str = dspy.OutputField()


def labelled(opening: str, rest: str) -> str:
    """Without the labels, a small model often leaves the letters in their order."""
    return f"A: {opening or '-'}\nB: {rest}".strip()


class MoveTheOpening(tocad.Checked):
    """Stage 2. The model's verdicts say where the opening consonants end. It moves them, and must move them back."""

    output, samples = "edited", 2

    def __init__(self) -> None:
        super().__init__()
        self.by_letter = tocad.CheckedManipulate()
        self.move, self.move_back = dspy.Predict(Move, max_tokens=128), dspy.Predict(MoveBack, max_tokens=128)
        self.move.demos = self.move_back.demos = [
            dspy.Example(lines=labelled(opening, rest + mark), moved=f"B: {rest}\nA: {opening}\nend: a y{mark}")
            for opening, rest, mark in _DEMOS
        ]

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
        with dspy.context(adapter=tocad.CompactAdapter()):
            result = super().forward(lines=labelled(" ".join(opening), " ".join(letters[len(opening) :])))
        moved = result.edited  # the labels are dropped, and the order is the model's
        edited = moved and [item for line in moved.splitlines() if line != "A: -" for item in line.split()[1:]]
        return dspy.Prediction(edited=edited, verified=all(one.verified for one in (result, *verdicts)))

    def routes(self, lines: str) -> Iterator[tocad.Route[str]]:
        yield tocad.Route("move", lambda: self.move(lines=lines).moved)

    def check(self, moved: str, lines: str) -> bool:
        return bool(self.move_back(moved=moved).lines == lines)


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
