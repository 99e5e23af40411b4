"""The methods that a plan may call. Those that Python has too mean what they mean there."""

from collections.abc import Callable
from functools import partial
from itertools import dropwhile

from tocad.plans import places, texts
from tocad.plans.comparing import contains, equal, found, in_order, items
from tocad.plans.steps import LETTERS
from tocad.plans.values import (
    NoSuchItem,
    Run,
    Tally,
    Text,
    Unfit,
    Value,
    as_number,
    as_text,
    concatenated,
    text_of,
)
from tocad.text import has_entries, has_gaps


def _join(run: Run, gap: Value, values: Value, /) -> Value:
    own = items(run, values)
    if gap == text_of(" ") and isinstance(values, Text) and len(values.parts) == 1 and not has_gaps(str(values)):
        return text_of(" ".join(map(str, own)))  # a word's spelling, as the model has just written it
    run.spend(len(own) * len(str(as_text(gap))))
    written = (text_of(str(value)) if type(value) is int else value for value in own)  # models leave out the `str`
    return concatenated([one for value in written for one in (gap, value)][1:])


def _split(run: Run, text: Value, /, sep: Value | None = None) -> Value:
    if sep is None:
        return texts.between_gaps(run, as_text(text))
    if not as_text(sep).parts:
        raise Unfit("a separator that is not empty")
    if sep == text_of(", ") and has_entries(str(as_text(text))):
        return texts.split_into(run, as_text(text), "entries")[::2]
    groups: list[list[Text]] = [[]]
    for stretch, is_it in texts.occurrences(run, as_text(text), as_text(sep)):
        groups.append([]) if is_it else groups[-1].append(stretch)
    return tuple(map(concatenated, groups))


def _replace(run: Run, text: Value, old: Value, new: Value, count: Value = -1, /) -> Value:
    stretches = texts.occurrences(run, as_text(text), as_text(old))
    run.spend(len(stretches) * len(str(as_text(new))))
    hits = [stretch for stretch, is_it in stretches if is_it]
    to_replace = iter(hits if as_number(count) < 0 else places.between(run, hits, None, as_number(count)))
    return concatenated(new if is_it and next(to_replace, None) else stretch for stretch, is_it in stretches)


def _marked(run: Run, whole: Value, sought: Value) -> list[tuple[Value, bool]]:
    """A text's stretches or a list's items, and for each whether it is the one sought."""
    if isinstance(whole, Text):
        return list(texts.occurrences(run, whole, as_text(sought)))
    return list(zip(own := items(run, whole), found(run, sought, own), strict=True))


def count(run: Run, whole: Value, sought: Value, /) -> int:
    return places.count(run, [one for one, is_it in _marked(run, whole, sought) if is_it])


def _find(run: Run, whole: Value, sought: Value, /) -> Value:
    """The place of the first occurrence is the number of items before it."""
    before: list[Value] = []
    for value, is_it in _marked(run, whole, sought):
        if is_it:
            return places.count(run, items(run, concatenated(before)) if isinstance(whole, Text) else before)
        before.append(value)
    return -1


def _find_last(run: Run, text: Value, sought: Value, /) -> Value:
    """It is sought from the end, since two occurrences may overlap."""
    own, wanted = (concatenated(items(run, as_text(one))[::-1]) for one in (text, sought))
    rest = [stretch for stretch, _ in dropwhile(lambda pair: not pair[1], texts.occurrences(run, own, wanted))]
    return places.count(run, items(run, concatenated(rest[1:]))) if rest else -1


def _index(find: Callable[[Run, Value, Value], Value], run: Run, whole: Value, sought: Value, /) -> Value:
    if (place := find(run, whole, sought)) == -1:
        raise NoSuchItem("what is sought is not there")
    return place


def _has_at_its(end: int, run: Run, text: Value, affix: Value, /) -> Value:
    """`end` is 1 for the start and -1 for the end, from which the letters are paired."""
    if isinstance(affix, tuple):
        return any(run.each(lambda one: _has_at_its(end, run, text, as_text(one)), affix))
    own, wanted = (items(run, as_text(one))[::end] for one in (text, affix))
    return equal(run, own[: len(wanted)], wanted)


def _strip(run: Run, text: Value, characters: Value | None = None, /) -> Value:
    if characters is None:
        return concatenated(texts.trimmed(texts.pieces(run, as_text(text)), texts.is_gap))
    own = list(map(as_text, items(run, as_text(text))))
    kept = texts.trimmed(own, lambda one: contains(run, items(run, characters), one))
    return text if kept == own else concatenated(kept)


def _recased(case: str, run: Run, text: Value, /) -> Text:
    return texts.rewritten(run, as_text(text), "recase", case=case)


def _capitalize(run: Run, text: Value, /) -> Value:
    own = items(run, as_text(text))
    first, rest = (concatenated(places.between(run, own, *bounds)) for bounds in ((None, 1), (1, None)))
    return concatenated([_recased("upper case", run, first), _recased("lower case", run, rest)])


def _title(run: Run, text: Value, /) -> Value:
    """Unlike Python, it starts a new word only after a gap, so `don't` is not `Don'T`."""
    pieces = texts.pieces(run, as_text(text))
    return concatenated(run.each(lambda one: one if texts.is_gap(as_text(one)) else _capitalize(run, one), pieces))


def is_all(kinds: tuple[str, ...], run: Run, text: Value, /) -> bool:
    """Whether each of its characters is of one of these kinds."""
    own = texts.with_kinds(run, text)
    return bool(own) and all(kind in kinds for _, kind in own)


def _has_only(kind: str, other: str, run: Run, text: Value, /) -> Value:
    kinds = {its for _, its in texts.with_kinds(run, text)}
    return kind in kinds and other not in kinds


def _is_by_the_vowel_rule(kind: str, run: Run, text: Value, /) -> Value:
    own = items(run, as_text(text))
    return bool(own) and all(run.each(lambda one: texts.kept_by(run, as_text(one), "count_kind", kind=kind), own))


def _as_tally(value: Value) -> Tally:
    if not isinstance(value, Tally):
        raise Unfit("a Counter")
    return value


def _most_common(run: Run, tally: Value, most: Value | None = None, /) -> Value:
    pairs = in_order(run, [(pair[1], pair) for pair in _as_tally(tally).pairs], descending=True)
    return tuple(pairs if most is None else places.between(run, pairs, None, max(0, as_number(most))))


METHODS: dict[str, Callable[..., Value]] = {
    "join": _join,
    "split": _split,
    "replace": _replace,
    "strip": _strip,
    "count": count,
    "find": _find,
    "rfind": _find_last,
    "index": partial(_index, _find),
    "rindex": partial(_index, _find_last),
    "startswith": partial(_has_at_its, 1),
    "endswith": partial(_has_at_its, -1),
    "upper": partial(_recased, "upper case"),
    "lower": partial(_recased, "lower case"),
    "swapcase": partial(_recased, "the other case"),
    "capitalize": _capitalize,
    "title": _title,
    "isalpha": partial(is_all, LETTERS),
    "isdigit": partial(is_all, ("digit",)),
    "isalnum": partial(is_all, (*LETTERS, "digit")),
    "isupper": partial(_has_only, "capital", "small"),
    "islower": partial(_has_only, "small", "capital"),
    "isspace": lambda run, text, /: texts.is_gap(as_text(text)),
    "items": lambda run, tally, /: _as_tally(tally).pairs,
    "values": lambda run, tally, /: tuple(times for _, times in _as_tally(tally).pairs),
    "most_common": _most_common,
    # Python has neither of these.
    "isvowel": partial(_is_by_the_vowel_rule, "vowel"),
    "isconsonant": partial(_is_by_the_vowel_rule, "consonant"),
}
