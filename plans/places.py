"""Counting a list, numbering it, picking from it by place, and turning it round."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from tocad.plans import texts
from tocad.plans.comparing import found, is_one_letter
from tocad.plans.values import NoSuchItem, Run, Text, Unfit, Value, as_number, as_text, concatenated, text_of
from tocad.text import visible

T = TypeVar("T")
MARK = "x"  # stands for an item that is to be counted, and is no single letter


def count(run: Run, values: Sequence[Value]) -> int:
    letters = [str(one) if isinstance(one, Text) and is_one_letter(one) else MARK for one in values]
    return run.steps.count([MARK if one.isspace() else one for one in letters])


def calculate(run: Run, first: Value, sign: str, second: Value) -> int:
    if sign in ("//", "%") and not as_number(second):
        raise Unfit("a number other than 0 to divide by")
    return run.steps.calculate(as_number(first), sign, as_number(second))


def in_pairs(run: Run, values: Sequence[T], combine: Callable[[T, T], T]) -> T:
    """Neighbours are combined side by side, then their results, and so on."""
    if not values:
        raise NoSuchItem("the list is empty")
    while len(values) > 1:
        pairs = [values[place : place + 2] for place in range(0, len(values), 2)]
        values = run.steps.each(lambda pair: combine(*pair) if pair[1:] else pair[0], pairs)
    return values[0]


def numbered(run: Run, values: Sequence[Value], start: int) -> list[tuple[int, Value]]:
    names, value_of = _named(run, values)
    return [(number, value_of(name)) for number, name in run.steps.number(names, start)] if values else []


def item_at(run: Run, values: Sequence[Value], place: int, start: int = 0) -> Value:
    if place < 0:  # counted from 1, the last item's number is the list's length
        length = count(run, values)
        lines, place = numbered(run, values, 1), length if place == -1 else calculate(run, length, "-", -place - 1)
    else:
        lines = numbered(run, values, start)
    for (_, value), is_it in zip(lines, found(run, place, [number for number, _ in lines]), strict=True):
        if is_it:
            return value
    raise NoSuchItem("there is no item at that place")


def between(run: Run, values: Sequence[Value], start: int | None, stop: int | None) -> list[Value]:
    """From the line whose number is found to be `start`, up to that of `stop`."""
    if start is None and stop is None:
        return list(values)
    lines = numbered(run, values, 0)

    def verdicts_on(bound: int | None) -> list[bool]:
        if bound is not None and bound < 0:
            bound = max(0, calculate(run, count(run, values), "-", -bound))
        return [False] * len(lines) if bound is None else found(run, bound, [number for number, _ in lines])

    kept, has_begun = [], start is None
    for (_, value), starts, stops in zip(lines, *run.steps.each(verdicts_on, [start, stop]), strict=True):
        if stops:
            break
        if has_begun := has_begun or starts:
            kept.append(value)
    return kept


def every(run: Run, values: Sequence[Value], stride: int) -> list[Value]:
    """Those whose number leaves no remainder."""
    if stride == 1:
        return list(values)
    lines = numbered(run, values, 0)
    remainders = run.steps.each(lambda line: calculate(run, line[0], "%", stride), lines)
    return [value for (_, value), remainder in zip(lines, remainders, strict=True) if not remainder]


def backwards(run: Run, values: Sequence[Value]) -> list[Value]:
    if len(values) < 2:
        return list(values)
    gap = values[1]
    if len(values) % 2 and isinstance(gap, Text) and str(gap) in (" ", ", ") and set(values[1::2]) == {gap}:
        return [one for word in backwards(run, values[::2]) for one in (gap, word)][1:]  # the gaps stay where they are
    names, value_of = _named(run, values)
    return list(map(value_of, run.steps.turn(names)))


def text_backwards(run: Run, text: Text) -> Text:
    """The order of its words and gaps is turned round, and then the letters of each."""

    def turned(piece: Value) -> Text:
        return concatenated(backwards(run, list(map(text_of, texts.letters(run, as_text(piece))))))

    return concatenated(run.each(turned, backwards(run, texts.pieces(run, text))))


def _named(run: Run, values: Sequence[Value]) -> tuple[list[str], Callable[[str], Value]]:
    """Each value as an item for a step, and the way back. An item that the model has changed comes back as a text."""

    def name_of(value: Value) -> str:
        if isinstance(value, tuple):
            return "(" + ",".join(run.each(name_of, value)) + ")"
        if not isinstance(value, Text):
            return str(value)
        text = texts.whole(run, value)
        # Between two words, a model would turn the sign for a space back into a space.
        return visible(text if text.isspace() else text.replace(" ", "_")) or '""'

    names, by_name = [], dict[str, Value]()
    for name, value in zip(run.each(name_of, values), values, strict=True):
        while repr(by_name.setdefault(name, value)) != repr(value):  # such as the number 1 and the text 1
            name += "'"
        names.append(name)
    return names, lambda name: by_name.get(name, text_of(name))
