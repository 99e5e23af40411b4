"""Whether values are the same, and which comes first. Python only follows the steps' verdicts."""

from collections.abc import Sequence

from tocad.plans import texts
from tocad.plans.values import Distinct, Run, Tally, Text, Unfit, Value, as_number, text_of
from tocad.text import has_gaps, is_letter, visible


def items(run: Run, value: Value) -> tuple[Value, ...]:
    """What a loop over the value goes through."""
    if isinstance(value, int):
        raise Unfit("a text or a list")
    return tuple(map(text_of, texts.letters(run, value))) if isinstance(value, Text) else value


def equal(run: Run, first: Value, second: Value) -> bool:
    return found(run, second, [first])[0]


def found(run: Run, sought: Value, among: Sequence[Value]) -> list[bool]:
    """For each value, whether it is the one sought. Single words and numbers are compared whole."""
    run.spend(len(among))
    name = _as_item(run, sought)
    names = [name and _kind_of(one) is _kind_of(sought) and _as_item(run, one) for one in among]
    same = run.steps.find(name, [one for one in names if one]) if name and any(names) else []
    others = [one for one, its_name in zip(among, names, strict=True) if not its_name]
    verdicts = iter(run.each(lambda one: _has_same_items(run, one, sought), others))
    return [its_name in same if its_name else next(verdicts) for its_name in names]


def contains(run: Run, whole: Value, sought: Value) -> bool:
    if not isinstance(whole, Text):
        return any(found(run, sought, items(run, whole)))
    if not isinstance(sought, Text):
        raise Unfit("a text")
    return any(is_it for _, is_it in texts.occurrences(run, whole, sought))


def distinct(run: Run, values: Sequence[Value]) -> Distinct:
    """Each value that is not found among those before it."""
    repeats = run.steps.each(lambda place: any(found(run, values[place], values[:place])), range(len(values)))
    return Distinct(value for value, is_repeated in zip(values, repeats, strict=True) if not is_repeated)


def combined(run: Run, first: Value, sign: str, second: Value) -> Distinct:
    """Two sets, by `|`, `&` or `-`."""
    if type(first) is not Distinct or type(second) is not Distinct or sign not in ("|", "&", "-"):
        raise Unfit("two sets with |, & or - between them")
    if sign == "|":
        return distinct(run, [*first, *second])
    verdicts = run.each(lambda one: contains(run, second, one), first)
    return Distinct(one for one, is_in_both in zip(first, verdicts, strict=True) if is_in_both == (sign == "&"))


def less(run: Run, first: Value, second: Value) -> bool:
    return _order_of(run, first, second) == "<"


def _order_of(run: Run, first: Value, second: Value) -> str:
    """Texts and lists go by the first of their items that differ."""
    if _kind_of(first) is not _kind_of(second) or isinstance(first, Distinct):
        raise Unfit("two numbers, two texts or two lists")
    if isinstance(first, int):
        return run.steps.compare(as_number(first), as_number(second))
    if isinstance(first, Text) and isinstance(second, Text) and is_one_letter(first) and is_one_letter(second):
        return run.steps.compare(_as_compared(run, first.parts[0]), _as_compared(run, second.parts[0]))
    some, others = run.each(lambda one: items(run, one), [first, second])
    for one, other in zip(some, others, strict=False):
        if (order := _order_of(run, one, other)) != "=":
            return order
    return "<" if others[len(some) :] else ">" if some[len(others) :] else "="


def in_order(run: Run, keyed: Sequence[tuple[Value, Value]], *, descending: bool) -> list[Value]:
    """A quicksort of values by their keys, whose comparisons run side by side. Equal keys keep their order."""
    if len(keyed) < 2:
        return [value for _, value in keyed]
    run.spend(len(keyed))
    middle = len(keyed) // 2
    pivot = keyed[middle][0]

    def comes_before(one: Value, other: Value) -> bool:
        return less(run, other, one) if descending else less(run, one, other)

    def goes_left(place: int) -> bool:
        key = keyed[place][0]
        return not comes_before(pivot, key) if place < middle else comes_before(key, pivot)

    places = [place for place in range(len(keyed)) if place != middle]
    verdicts = dict(zip(places, run.steps.each(goes_left, places), strict=True))
    sides = [[keyed[place] for place in places if verdicts[place] == side] for side in (True, False)]
    left, right = run.steps.each(lambda side: in_order(run, side, descending=descending), sides)
    return [*left, keyed[middle][1], *right]


def _has_same_items(run: Run, first: Value, second: Value) -> bool:
    if _kind_of(first) is not _kind_of(second):
        return False
    if isinstance(first, Tally) and isinstance(second, Tally):
        return _has_same_items(run, Distinct(first.pairs), Distinct(second.pairs))
    some, others = run.each(lambda one: items(run, one), [first, second])
    if len(some) != len(others):  # one of them runs out first
        return False
    if isinstance(first, Distinct):
        return all(run.each(lambda one: contains(run, others, one), some))
    return all(run.steps.each(lambda pair: equal(run, *pair), list(zip(some, others, strict=True))))


def _as_compared(run: Run, text: str) -> str:
    return text.casefold() if run.any_case else text


def _kind_of(value: Value) -> type:
    return int if isinstance(value, int) else type(value)


def is_one_letter(text: Text) -> bool:
    return len(text.parts) == 1 and is_letter(text.parts[0])


def _as_item(run: Run, value: Value) -> str:
    """Empty for a value that is more than one word, letter or number."""
    if isinstance(value, int):
        return str(as_number(value))
    if isinstance(value, Text) and len(value.parts) == 1 and (is_one_letter(value) or not has_gaps(value.parts[0])):
        return visible(_as_compared(run, value.parts[0]))
    return ""
