"""The functions that a plan may call. Those that Python has too mean what they mean there."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from tocad.plans import methods, places, texts
from tocad.plans.comparing import distinct, in_order, is_one_letter, items, less
from tocad.plans.steps import LETTERS, UNICODE
from tocad.plans.values import Run, Tally, Text, Unfit, Value, as_number, as_text, concatenated, is_true, text_of
from tocad.text import ANY_CASE, SAME_CASE, has_outer_marks, is_a_list

Key = Callable[[Value], Value]
_EMPTY, _UNICODE = text_of(), text_of(UNICODE)


def _keyed(run: Run, values: Value, key: Key | None) -> list[tuple[Value, Value]]:
    """A key that is a text is spelt here, once for all its comparisons."""

    def key_of(value: Value) -> Value:
        its = key(value) if key else value
        return concatenated(items(run, its)) if isinstance(its, Text) else its

    own = items(run, values)
    return list(zip(run.each(key_of, own), own, strict=True))


def _sorted(run: Run, values: Value, /, *, key: Key | None = None, reverse: Value = False) -> Value:
    return tuple(in_order(run, _keyed(run, values, key), descending=is_true(reverse)))


def _extreme(is_most: bool, run: Run, values: Value, /, *others: Value, key: Key | None = None) -> Value:
    """Among equals, the first."""

    def better(first: tuple[Value, Value], second: tuple[Value, Value]) -> tuple[Value, Value]:
        is_better = less(run, first[0], second[0]) if is_most else less(run, second[0], first[0])
        return second if is_better else first

    return places.in_pairs(run, _keyed(run, (values, *others) if others else values, key), better)[1]


def _sum(run: Run, values: Value, /) -> Value:
    numbers = items(run, values)
    if all(isinstance(one, bool) for one in numbers):
        return places.count(run, [one for one in numbers if one])
    return as_number(places.in_pairs(run, numbers, lambda first, second: places.calculate(run, first, "+", second)))


def _enumerate(run: Run, values: Value, /, start: Value = 0) -> Value:
    return tuple(places.numbered(run, items(run, values), as_number(start)))


def _zip(run: Run, /, *lists: Value) -> Value:
    return tuple(zip(*run.each(lambda one: items(run, one), lists), strict=False))


def _int(run: Run, value: Value, /) -> Value:
    if not isinstance(value, Text):
        return as_number(value)
    written = texts.whole(run, value)
    try:
        return as_number(int(written))
    except ValueError:
        raise Unfit("a whole number") from None


def _str(_run: Run, value: Value, /) -> Value:
    if isinstance(value, tuple):
        raise Unfit("a text or a number")
    return value if isinstance(value, Text) else text_of(str(value))


def _wholes(run: Run, values: Value) -> list[str]:
    return run.each(lambda one: texts.whole(run, as_text(one)), items(run, values))


def _untokenize(run: Run, tokens: Value, /) -> Value:
    written = list(filter(None, _wholes(run, tokens)))
    return text_of(run.steps.write(written, "tokens")) if written else _EMPTY


def _occurrences(run: Run, text: Value, sought: Value, /, matching: Value = text_of(SAME_CASE)) -> Value:  # noqa: B008
    if matching not in (text_of(SAME_CASE), text_of(ANY_CASE)):
        raise Unfit(f"{SAME_CASE} or {ANY_CASE}")
    return tuple(texts.occurrences(run, as_text(text), as_text(sought), any_case=matching == text_of(ANY_CASE)))


def _related(run: Run, word: Value, first: Value, second: Value, /) -> Value:
    return text_of(run.steps.related(*_wholes(run, (word, first, second))))


def _letters(run: Run, text: Value, /) -> Value:
    return text_of(*(character for character, kind in texts.with_kinds(run, text) if kind in LETTERS))


def _words(run: Run, text: Value, /) -> Value:
    """Without the marks before and after each. Those inside one stay, as in `r&d`."""

    def is_a_mark(token: Text) -> bool:
        return is_one_letter(token) and methods.is_all(("mark",), run, token)

    def bare(word: Value) -> Text:
        tokens = list(texts.split_into(run, as_text(word), "tokens")) if has_outer_marks(str(word)) else []
        kept = texts.trimmed(tokens, is_a_mark)
        return as_text(word) if kept == tokens else concatenated(kept)

    whole = as_text(text)
    words = texts.split_into(run, whole, "entries")[::2] if is_a_list(str(whole)) else texts.between_gaps(run, whole)
    return tuple(filter(is_true, run.each(bare, words)))


def _entries(run: Run, text: Value, /) -> Value:
    return texts.split_into(run, as_text(text), "entries" if is_a_list(str(text)) else "pieces")


def _counter(run: Run, values: Value, /) -> Value:
    own = items(run, values)
    return Tally.of(run.each(lambda one: (one, methods.count(run, own, one)), distinct(run, own)))


def _range(run: Run, first: Value, stop: Value | None = None, stride: Value = 1, /) -> Value:
    """The model numbers a list of so many marks."""
    start, stop = (0, first) if stop is None else (first, stop)
    if as_number(stride) < 1:
        raise Unfit("a step above 0")
    length = max(0, places.calculate(run, stop, "-", start) if start else as_number(stop))
    run.spend(length)
    numbers = [number for number, _ in places.numbered(run, [text_of(places.MARK)] * length, as_number(start))]
    return tuple(places.every(run, numbers, as_number(stride)))


def _abs(run: Run, number: Value, /) -> Value:
    return -as_number(number) if less(run, as_number(number), 0) else as_number(number)


def _looked_up(is_backwards: bool, run: Run, item: Value, table: Value, /) -> Value:
    its_item, its_table = _wholes(run, (item, table))
    if not its_item:
        raise Unfit("a text that is not empty")
    return text_of(run.steps.look_up(its_item, its_table, is_backwards))


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "len": lambda run, values, /: places.count(run, items(run, values)),
    "list": lambda run, values, /: tuple(items(run, values)),
    "set": lambda run, values, /: distinct(run, items(run, values)),
    "reversed": lambda run, values, /: tuple(places.backwards(run, items(run, values))),
    "any": lambda run, values, /: any(map(is_true, items(run, values))),
    "all": lambda run, values, /: all(map(is_true, items(run, values))),
    "sorted": _sorted,
    "min": partial(_extreme, False),
    "max": partial(_extreme, True),
    "sum": _sum,
    "enumerate": _enumerate,
    "zip": _zip,
    "int": _int,
    "str": _str,
    "abs": _abs,
    "range": _range,
    "pairwise": lambda run, values, /: tuple(pairwise(items(run, values))),
    "Counter": _counter,
    "ord": lambda run, letter, /: _int(run, _looked_up(False, run, letter, _UNICODE)),
    "chr": lambda run, number, /: _looked_up(True, run, _str(run, as_number(number)), _UNICODE),
    # Python has none of these.
    "nth": lambda run, values, place, /: places.item_at(run, items(run, values), as_number(place), start=1),
    "letters": _letters,
    "words": _words,
    "encode": partial(_looked_up, False),
    "decode": partial(_looked_up, True),
    "pieces": lambda run, text, /: tuple(texts.pieces(run, as_text(text))),
    "entries": _entries,
    "tokens": lambda run, text, /: texts.split_into(run, as_text(text), "tokens"),
    "untokenize": _untokenize,
    "occurrences": _occurrences,
    "related": _related,
}
