"""What a plan does with a text. A text of any length is divided into words, and keeps its gaps."""

from collections.abc import Callable, Iterator
from itertools import dropwhile, groupby

from tocad.plans.steps import Unit
from tocad.plans.values import Run, Text, Value, as_text, concatenated, text_of
from tocad.text import has_gaps, is_letter, visible

Occurrences = list[tuple[Text, bool]]


def pieces(run: Run, text: Text) -> list[Text]:
    """Its words, and the gaps between them."""

    def split(part: str) -> list[str]:
        return run.steps.split(part, "pieces") if has_gaps(part) and not part.isspace() else [part]

    parts = (one for its in run.steps.each(split, text.parts) for one in its)
    return [text_of(*alike) for _, alike in groupby(parts, str.isspace)]


def split_into(run: Run, text: Text, unit: Unit) -> tuple[Text, ...]:
    return tuple(map(text_of, run.steps.split(whole(run, text), unit))) if text.parts else ()


def between_gaps(run: Run, text: Text) -> tuple[Text, ...]:
    return tuple(piece for piece in pieces(run, text) if not is_gap(piece))


def trimmed(parts: list[Text], is_unwanted: Callable[[Text], bool]) -> list[Text]:
    """Without the unwanted parts at either end."""
    return list(dropwhile(is_unwanted, list(dropwhile(is_unwanted, parts))[::-1]))[::-1]


def is_gap(text: Text) -> bool:
    return bool(text.parts) and all(part.isspace() for part in text.parts)


def letters(run: Run, text: Text) -> list[str]:
    """With each character of its gaps."""
    spelt = run.each(lambda piece: _spelt(run, as_text(piece)), pieces(run, text))
    return [letter for its in spelt for letter in its]


def whole(run: Run, text: Text) -> str:
    """Each word is joined from its parts, and then the text is written from its words and gaps."""

    def joined(piece: Value) -> str:
        parts = as_text(piece).parts
        if is_gap(as_text(piece)):  # gaps that meet are shown as one, since a model writes " " + " " as one space
            return "".join(parts)
        return run.steps.join(_spelt(run, as_text(piece))) if parts[1:] else parts[0]

    written = run.each(joined, list(_to_be_written(text)))
    if len(written) < 2:
        return written[0] if written else ""
    return run.steps.write(written, "pieces")


def word_by_word(run: Run, text: Text, change: Callable[[list[str]], list[str]]) -> list[Text]:
    """Its pieces, with `change` made to the letters of each word."""

    def changed(piece: Value) -> Text:
        return as_text(piece) if is_gap(as_text(piece)) else text_of(*change(_spelt(run, as_text(piece))))

    return run.each(changed, pieces(run, text))


def rewritten(run: Run, text: Text, rule: str, /, **inputs: str) -> Text:
    return concatenated(word_by_word(run, text, lambda its: run.steps.rewrite(its, rule, inputs)))


def kept_by(run: Run, text: Text, rule: str, /, **inputs: str) -> list[str]:
    """The letters that a rule which counts keeps. A gap is never among them."""
    return [part for part in rewritten(run, text, rule, **inputs).parts if not part.isspace()]


def with_kinds(run: Run, text: Value) -> list[tuple[str, str]]:
    """Each character, and its kind."""

    def kind_of(character: Value) -> str:
        return "gap" if is_gap(as_text(character)) else run.steps.kind(str(character))

    own = letters(run, as_text(text))
    return list(zip(own, run.each(kind_of, list(map(text_of, own))), strict=True))


def occurrences(run: Run, text: Text, sought: Text, *, any_case: bool = False) -> Occurrences:
    """The text in stretches, and for each whether it is `sought`. They are found from the left, and never overlap."""

    def shown(letter: str) -> str:
        return visible(letter.casefold() if any_case or run.any_case else letter)

    wanted = list(map(shown, letters(run, sought)))

    def search(stretch: Value) -> Occurrences:
        own = letters(run, as_text(stretch))
        run.spend(len(own) * len(wanted))
        items = list(map(shown, own))
        verdicts = run.steps.each(lambda one: run.steps.find(one, items), wanted)
        found, place = [], 0
        while place < len(own):
            ahead = items[place : place + len(wanted)]
            is_it = len(ahead) == len(wanted) and all(item in same for item, same in zip(ahead, verdicts, strict=True))
            size = len(wanted) if is_it else 1
            found.append((text_of(*own[place : place + size]), is_it))
            place += size
        # A word without an occurrence stays whole, and needs no joining.
        return found if any(is_it for _, is_it in found) else [(as_text(stretch), False)]

    if not wanted:  # as in Python, the empty text stands before and after every letter
        around = [one for letter in letters(run, text) for one in ((text_of(letter), False), (sought, True))]
        return [(sought, True), *around]
    if any(map(has_gaps, sought.parts)):
        return search(text)
    found = run.each(lambda one: [(as_text(one), False)] if is_gap(as_text(one)) else search(one), pieces(run, text))
    return [one for its in found for one in its]


def _spelt(run: Run, piece: Text) -> list[str]:
    def spell(part: str) -> list[str]:
        return list(part) if part.isspace() else [part] if is_letter(part) else run.steps.spell(part)

    return [letter for its in run.steps.each(spell, piece.parts) for letter in its]


def _to_be_written(text: Text) -> Iterator[Text]:
    """Words and gaps. A part with a gap inside it, such as `, `, stands by itself."""
    for (has_a_gap, is_only_a_gap), alike in groupby(text.parts, lambda part: (has_gaps(part), part.isspace())):
        parts = list(alike)
        yield from map(text_of, parts) if has_a_gap and not is_only_a_gap else [text_of(*parts)]
