"""The steps `count`, `calculate`, `compare` and `number`. Few questions differ, so a run shares the replies."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from tocad.plans.steps import UNICODE
from tocad.programs.calls import replies
from tocad.programs.checked import Attempt, attempt, first_verified
from tocad.programs.inputs import spaced
from tocad.programs.lines import Letters, halves_of
from tocad.programs.running.each import each
from tocad.programs.steps.prompts import Prompts
from tocad.programs.steps.tables import look_up
from tocad.signatures import steps
from tocad.signatures.forms import SUMS

_EASILY_COUNTED = 5  # letters
_OPPOSITES = {"+": "-", "-": "+", "*": "//"}


def count(prompts: Prompts, letters: Letters) -> Attempt[str]:
    """Counting one by one and counting at once must agree. Otherwise, and for a long list, the halves are added."""
    tallied = None
    if len(letters) <= _EASILY_COUNTED:
        tally, at_once = (
            partial(prompts[one].ask, replies.read_count, letters=spaced(letters)) for one in ("tally", "count")
        )
        tallied = first_verified([attempt("tally", tally)], lambda counted: at_once() == counted)
        if tallied.verified or len(letters) < 2:
            return tallied
    first, second = each(partial(count, prompts), halves_of(letters))
    if not (first.value and second.value):
        return tallied or Attempt("halves", None, [])
    total = attempt("halves", partial(_result, prompts, f"{first.value} + {second.value}"))
    added = first_verified([total], partial(_leads_back, prompts, first.value, "+", second.value))
    trace = [*first.trace, *second.trace, *added.trace]
    return replace(added, trace=trace, verified=added.verified and first.verified and second.verified)


def calculate(prompts: Prompts, first: int, sign: str, second: int) -> int:
    def ask() -> int | None:
        return as_int(_result(prompts, f"{first} {sign} {second}"))

    return prompts.options.ask(ask, lambda result: _leads_back(prompts, first, sign, second, result))


def compare(prompts: Prompts, first: int | str, second: int | str) -> str:
    """By the sign of the model's difference. It holds if the other order gives the opposite.

    Asked outright, a model calls any letter the first, and 119 smaller than 118. So letters go by their codes.
    """

    def code_of(one: int | str) -> str:
        return str(one) if isinstance(one, int) else look_up(prompts, one, UNICODE, False)

    def ask(left: str, right: str) -> str:
        difference = _result(prompts, f"{left} - {right}")
        return "=" if difference == "0" else "<" if difference.startswith("-") else ">"

    def holds(sign: str) -> bool:
        if sign == "=":  # the other order may be the very same question
            return _leads_back(prompts, codes[0], "-", codes[1], 0)
        return {sign, ask(*codes[::-1])} == {"<", ">"}

    codes = each(code_of, [first, second])
    return prompts.options.ask(partial(ask, *codes), holds)


def number(prompts: Prompts, items: list[str], start: int) -> list[tuple[int, str]]:
    """It holds if the lines have the items, and the numbers that the model gives when it counts."""

    def holds(lines: list[tuple[int, str]]) -> bool:
        if [item for _, item in lines] != items:
            return False
        counted = prompts["evaluate"].ask(str.split, expression=steps.COUNTING.format(start, lines[-1][0]), form=SUMS)
        return [str(place) for place, _ in lines] == counted

    def by_halves() -> list[tuple[int, str]] | None:
        """In a longer list, a model skips an item, such as one of a doubled letter."""
        if len(items) < 2:
            return None
        first, second = halves_of(items)
        lines = number(prompts, first, start)
        return lines + number(prompts, second, calculate(prompts, lines[-1][0], "+", 1))

    question = {"start": steps.START.format(start), "items": spaced(items)}
    at_once = partial(prompts["number"].ask, replies.read_numbered, **question)
    return prompts.options.ask(at_once, holds, by_halves, confirm=holds)  # no wrong lines pass it by luck


def as_int(reply: object) -> int | None:
    with suppress(ValueError):
        return int(str(reply))
    return None


def _result(prompts: Prompts, problem: str) -> str:
    return prompts["evaluate"].ask(replies.read_count, expression=problem, form=SUMS)


def _leads_back(prompts: Prompts, first: int | str, sign: str, second: int | str, result: int | str) -> bool:
    """Whether other sums lead from the result back to the first number."""
    ask = partial(_result, prompts)
    if sign in ("//", "%"):
        times = result if sign == "//" else ask(f"{first} // {second}")
        rest = result if sign == "%" else ask(f"{first} % {second}")
        return ask(f"{ask(f'{times} * {second}')} + {rest}") == str(first)
    if sign == "*" and not second:
        return ask(f"{second} * {first}") == str(result)
    return ask(f"{result} {_OPPOSITES[sign]} {second}") == str(first)
