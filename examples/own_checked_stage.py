"""A checked stage of your own. Usage: python examples/own_checked_stage.py [MODEL]"""

import sys
from collections.abc import Iterator

import dspy

import tocad


class SpellAndRebuild(tocad.Checked):
    """Stands in for `CheckedAtomize`. A spelling holds if the model rebuilds the word from it."""

    output, samples = "letters", 2

    def __init__(self) -> None:
        super().__init__()
        self.quick, self.careful, self.rebuild = tocad.Atomize(shots=1), tocad.Atomize(), tocad.Reconstruct()

    def routes(self, word: str) -> Iterator[tocad.Route[list[str]]]:
        yield tocad.Route("one demo", lambda: self.quick(word=word).letters)
        yield tocad.Route("four demos", lambda: self.careful(word=word).letters)

    def check(self, letters: list[str], word: str) -> bool:
        return bool(self.rebuild(letters=letters).answer == word)


if __name__ == "__main__":
    dspy.configure(lm=tocad.load_lm(*sys.argv[1:]))
    result = tocad.ToCADPlus(atomize=SpellAndRebuild())(word="hello", task="insertion", target="e", new="a")
    print(result.answer, result.verified)
