"""The functions and methods that a plan may call. Those that Python has too mean what they mean there."""

from collections.abc import Callable
from functools import partial

from tocad.plans import places, texts
from tocad.plans.comparing import distinct, equal, found, in_order, items, less
from tocad.plans.values import NoSuchItem, Run, Text, Unfit, Value, as_number, as_text, concatenated, is_true, text_of
from tocad.text import ANY_CASE, SAME_CASE, has_gaps, is_a_list

Key = Callable[[Value], Value]
_EMPTY = text_of()


def _keyed(run: Run, values: Value, key: Key | None) -> list[tuple[Value, Value]]:
    own = items(run, values)
    return list(zip(run.each(key, own) if key else own, own, strict=True))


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
    try:
        return as_number(int(texts.whole(run, value)) if isinstance(value, Text) else value)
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


def _join(run: Run, gap: Value, values: Value, /) -> Value:
    own = items(run, values)
    if gap == text_of(" ") and isinstance(values, Text) and len(values.parts) == 1 and not has_gaps(str(values)):
        return text_of(" ".join(map(str, own)))  # a word's spelling, as the model has just written it
    run.spend(len(own) * len(str(as_text(gap))))
    return concatenated([one for value in own for one in (gap, value)][1:])


def _split(run: Run, text: Value, /, sep: Value | None = None) -> Value:
    if sep is None:
        return tuple(piece for piece in texts.pieces(run, as_text(text)) if not texts.is_gap(piece))
    if not as_text(sep).parts:
        raise Unfit("a separator that is not empty")
    if sep == text_of(", ") and is_a_list(str(as_text(text))):
        return texts.split_into(run, as_text(text), "entries")[::2]
    groups: list[list[Text]] = [[]]
    for stretch, is_it in texts.occurrences(run, as_text(text), as_text(sep)):
        groups.append([]) if is_it else groups[-1].append(stretch)
    return tuple(map(concatenated, groups))


def _replace(run: Run, text: Value, old: Value, new: Value, /) -> Value:
    stretches = texts.occurrences(run, as_text(text), as_text(old))
    run.spend(len(stretches) * len(str(as_text(new))))
    return concatenated(new if is_it else stretch for stretch, is_it in stretches)


def _count(run: Run, whole: Value, sought: Value, /) -> Value:
    if isinstance(whole, Text):
        return places.count(run, [one for one, is_it in texts.occurrences(run, whole, as_text(sought)) if is_it])
    own = items(run, whole)
    return places.count(run, [one for one, is_it in zip(own, found(run, sought, own), strict=True) if is_it])


def _find(run: Run, whole: Value, sought: Value, /) -> Value:
    """The place of the first occurrence is the number of items before it."""
    if isinstance(whole, Text):
        marked: list[tuple[Value, bool]] = list(texts.occurrences(run, whole, as_text(sought)))
    else:
        marked = list(zip(own := items(run, whole), found(run, sought, own), strict=True))
    before: list[Value] = []
    for value, is_it in marked:
        if is_it:
            return places.count(run, items(run, concatenated(before)) if isinstance(whole, Text) else before)
        before.append(value)
    return -1


def _index(run: Run, whole: Value, sought: Value, /) -> Value:
    if (place := _find(run, whole, sought)) == -1:
        raise NoSuchItem("what is sought is not there")
    return place


def _has_at_its(end: int, run: Run, text: Value, affix: Value, /) -> Value:
    """`end` is 1 for the start and -1 for the end, from which the letters are paired."""
    own, wanted = (items(run, as_text(one))[::end] for one in (text, affix))
    return equal(run, own[: len(wanted)], wanted)


def _recased(case: str, run: Run, text: Value, /) -> Value:
    return texts.rewritten(run, as_text(text), "recase", case=case)


def _of_kind(run: Run, text: Value, kind: str) -> list[str]:
    return texts.kept_by(run, as_text(text), "count_kind", kind=kind)


def _is_all(kinds: tuple[str, ...], run: Run, text: Value, /) -> Value:
    """Whether each of its letters is of one of these kinds."""
    letters = items(run, as_text(text))
    return bool(letters) and all(run.each(lambda one: any(_of_kind(run, one, kind) for kind in kinds), letters))


def _has_only(kind: str, other: str, run: Run, text: Value, /) -> Value:
    return bool(_of_kind(run, text, kind)) and not _of_kind(run, text, other)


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
    # Python has none of these.
    "pieces": lambda run, text, /: tuple(texts.pieces(run, as_text(text))),
    "entries": lambda run, text, /: texts.split_into(run, as_text(text), "entries"),
    "tokens": lambda run, text, /: texts.split_into(run, as_text(text), "tokens"),
    "untokenize": _untokenize,
    "occurrences": _occurrences,
    "related": _related,
}
METHODS: dict[str, Callable[..., Value]] = {
    "join": _join,
    "split": _split,
    "replace": _replace,
    "count": _count,
    "find": _find,
    "index": _index,
    "startswith": partial(_has_at_its, 1),
    "endswith": partial(_has_at_its, -1),
    "upper": partial(_recased, "upper case"),
    "lower": partial(_recased, "lower case"),
    "swapcase": partial(_recased, "the other case"),
    "isalpha": partial(_is_all, ("letter",)),
    "isdigit": partial(_is_all, ("digit",)),
    "isalnum": partial(_is_all, ("letter", "digit")),
    "isupper": partial(_has_only, "capital letter", "small letter"),
    "islower": partial(_has_only, "small letter", "capital letter"),
    "isspace": lambda run, text, /: texts.is_gap(as_text(text)),
}
