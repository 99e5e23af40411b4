"""The steps of which every plan is made. A model takes them in `programs/steps/`, and Python in `data/exact.py`."""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")

Unit = Literal["pieces", "entries", "tokens"]
"""What a text is split into.

- `pieces`: its words, and the gaps between them. `Hi,  Al` is `Hi,`, two spaces and `Al`.
- `entries`: those of a list such as `fig, red plum`, and the comma and space between each two.
- `tokens`: its words and its punctuation marks, with no gaps. `Hi, Al` is `Hi`, `,` and `Al`.
"""

LETTERS = ("small", "capital", "caseless")
"""The kinds of character that are letters. The others are `digit` and `mark`."""
UNICODE = "Unicode"
"""The table of `ord` and `chr`."""


class Steps(Protocol):
    """An item is a text without white space. Inputs and outputs are plain values, so a ledger can store them."""

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """No step itself: `work` on items that do not depend on each other."""

    def split(self, text: str, unit: Unit) -> list[str]: ...

    def write(self, pieces: list[str], unit: Unit) -> str:
        """Undoes `split`."""

    def spell(self, word: str) -> list[str]: ...

    def join(self, letters: list[str]) -> str:
        """Undoes `spell`."""

    def rewrite(self, letters: list[str], rule: str, inputs: dict[str, str]) -> list[str]:
        """The letters that a `Rule` makes of these. `inputs` are its target, its new letter and its settings."""

    def find(self, sought: str, items: list[str]) -> list[str]:
        """Those items that are the same as `sought`, once each."""

    def kind(self, character: str) -> str: ...

    def number(self, items: list[str], start: int) -> list[tuple[int, str]]: ...

    def count(self, items: list[str]) -> int: ...

    def calculate(self, first: int, sign: str, second: int) -> int:
        """The sign is one of `+ - * // %`."""

    def compare(self, first: int | str, second: int | str) -> str:
        """`<`, `=` or `>`: of two numbers, or of two letters in Unicode's order."""

    def turn(self, items: list[str]) -> list[str]:
        """From the last to the first."""

    def look_up(self, item: str, table: str, is_backwards: bool) -> str:
        """In a table that is known by its name, such as Morse: from a character to its code, or back."""

    def related(self, word: str, first: str, second: str) -> str:
        """The option that is closer to the word in meaning."""
