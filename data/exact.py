"""The steps of a plan, taken by Python on grapheme clusters. No program can reach them.

They give a task's truths, and show which of a model's steps went wrong.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import regex

from tocad.data import codes
from tocad.data.letters import letters_of
from tocad.data.rule_truths import truth_of_rule
from tocad.errors import NoTruth, ToCADError
from tocad.plans.steps import Unit
from tocad.text import nfc

T = TypeVar("T")
R = TypeVar("R")

_SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv, "%": operator.mod}
_TOKEN = regex.compile(r"\w++(?:['\u2019-]\w++)*+|(?!\s)\X")


class ExactSteps:
    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return list(map(work, items))

    def split(self, text: str, unit: Unit) -> list[str]:
        if unit == "tokens":
            return list(_TOKEN.findall(text))
        if unit == "entries":
            return list(regex.split("(, )", text))
        return list(filter(None, regex.split(r"([\s\x1c-\x1f]+)", text)))  # all that Python calls white space

    def write(self, pieces: list[str], unit: Unit) -> str:
        if unit != "tokens":
            return "".join(pieces)
        spaced = regex.sub(r" (?=[,.!?;:)\]])|(?<=[(\[]) ", "", " ".join(pieces))
        return str(regex.sub(r'" ?([^"]*?) ?"', r'"\1"', spaced))

    def spell(self, word: str) -> list[str]:
        return letters_of(word)

    def join(self, letters: list[str]) -> str:
        return nfc("".join(letters))

    def rewrite(self, letters: list[str], rule: str, inputs: dict[str, str]) -> list[str]:
        return truth_of_rule(rule).edited({"word": "".join(letters), "target": "", "new": "", **inputs})

    def find(self, sought: str, items: list[str]) -> list[str]:
        return [sought] if sought in items else []

    def kind(self, character: str) -> str:
        if not character[0].isalpha():
            return "digit" if character[0].isdecimal() else "mark"
        return "small" if character.islower() else "caseless" if character == character.lower() else "capital"

    def number(self, items: list[str], start: int) -> list[tuple[int, str]]:
        return list(enumerate(items, start))

    def count(self, items: list[str]) -> int:
        return len(items)

    def calculate(self, first: int, sign: str, second: int) -> int:
        return int(_SIGNS[sign](first, second))

    def compare(self, first: int | str, second: int | str) -> str:
        return "=" if first == second else "<" if operator.lt(first, second) else ">"

    def turn(self, items: list[str]) -> list[str]:
        return items[::-1]

    def look_up(self, item: str, table: str, is_backwards: bool) -> str:
        return codes.character_of(item, table) if is_backwards else codes.code_of(item, table)

    def related(self, word: str, first: str, second: str) -> str:
        raise NoTruth("Python cannot tell what words mean, so the data must give the answer")


def with_mistakes_marked(ledger: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """A step whose output is not the exact one for its own inputs gets that one as `expected`."""
    return [
        {**node, "steps": with_mistakes_marked(node["steps"])} if "steps" in node else {**node, **_mistake_in(node)}
        for node in ledger
    ]


def _mistake_in(node: Mapping[str, Any]) -> dict[str, Any]:
    if not (step := getattr(ExactSteps(), node["step"], None)):  # reading a request has no exact form
        return {}
    try:
        expected = step(*node["inputs"])
    except ToCADError:  # nor has a step for which there is no truth
        return {}
    return {} if _is_the_same(node["step"], node["output"], expected) else {"expected": expected}


def _is_the_same(step: str, output: Any, expected: Any) -> bool:
    if step == "rewrite" and output is not None:  # an insertion may come back as one item or as two
        return "".join(map(str, output)) == "".join(expected)
    return bool(output == expected)
