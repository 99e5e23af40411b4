"""Reading the stages' replies: lists, edits and steps. Each reader returns None for a reply that it cannot read.

`source` is the text that a reply is about. A mark that occurs in it may belong to the word, and so is kept.
No pattern here reads a stretch of text twice, so a reader's time grows with the reply's length alone.
"""

import ast
import json
import re
from contextlib import suppress
from itertools import takewhile

from tocad.plans.parse import tree_of
from tocad.programs.calls.answers import read_answer
from tocad.programs.calls.markup import has_marks, lines_of, unquoted, unwrapped
from tocad.signatures.forms import BECOMES, NOTHING
from tocad.signatures.task import Kind
from tocad.text import is_letter, nfc

_LABELLED_ITEM = re.compile(r"(?<!\S)(?:(?P<number>\d++)[.):]|[-*•])\s++(?P<item>\S++)(?:\s++|$)")
_LIST_ITEM = re.compile(r"""\s*+(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|([^\s,'"]++))\s*+(?:,|$)""")
_EDIT_LINE = re.compile(r"(?:[-*•]\s++|\d++[.)]\s++)??(\S+?)\s*+(?:->|→)(.*)")
_NUMBERED_LINE = re.compile(r"(-?[0-9]{1,15}+)[:.] (\S++)")
_NOTE = re.compile(r"[(*_]{0,3}(?:note|explanation)\*{0,2}:\*{0,2} \S++ \S", re.IGNORECASE)
_REMARK = re.compile(r"(?<!\S)\([^\s()]{2}[^()]*+\)\.?$")  # "o -> o (no change)"; a bracket as a letter stands alone


def read_line(reply: str) -> str | None:
    """A reply of one line, as it stands."""
    lines = _before_note(lines_of(reply))
    return nfc("" if lines[0] == NOTHING else lines[0]) if len(lines) == 1 else None


def read_bare(reply: str, source: str) -> str | None:
    """An answer that was asked for without quotes. Any that it has may then be the word's own."""
    text = reply.strip()
    if len(text.split()) == 1 and has_marks(text, source):
        return nfc(text)
    return read_answer(reply, source)


def read_after_pairs(reply: str, source: str) -> str | None:
    """The word, which stands on the last line."""
    return read_bare(lines[-1], source) if (lines := _before_note(lines_of(reply))) else None


def read_last_sum(reply: str, source: str) -> str | None:
    """The string after the last `=`, or one that stands alone. The question had quotes, so it may have them too."""
    sums = re.findall(r' = ("(?:[^"\\]|\\.)*+")$', "\n".join(_before_note(lines_of(reply))), re.MULTILINE)
    return read_json_text(sums[-1] if sums else reply) or read_bare(reply, source)


def read_tagged(reply: str, source: str = "") -> str:
    """The paper's rule: from the last `<ans>` to the next `</ans>`, unstripped; or the whole of an untagged reply."""
    if has_marks("<>", source):  # the word itself might hold a tag; one that opens a result follows a space or a line
        opening = max((match.end() for match in re.finditer(r"(?<!\S)<ans>", reply)), default=0)
        return reply[opening:].rpartition("</ans>")[0] if opening and "</ans>" in reply[opening:] else reply
    _, opened, rest = reply.rpartition("<ans>")
    inside, closed, _ = rest.partition("</ans>")
    return inside if opened and closed else reply


def read_letters(reply: str, source: str = "") -> list[str] | None:
    """Items between spaces, on one line or one to a line, or in a list. Their content is never touched."""
    lines = _before_note(lines_of(reply))
    if labelled := _labelled_items(lines, source):
        return labelled
    if len(lines) > 1 and any(len(line.split()) > 1 for line in lines):
        lines = list(filter(_is_mostly_letters, lines)) or lines  # a sentence may come before or after them
        lines = lines[-1:] if any(len(line.split()) > 1 for line in lines) else lines
    text = " ".join(lines)
    if not all(map(is_letter, text.split())) and (listed := read_python_list(text)) is not None:
        return [item for item in listed if item]
    if len(text) > 2 and unquoted(text) != text and " " not in (text[1], text[-2]) and text.count('"') <= 2:
        text = text[1:-1]
    for mark in "-,":
        if mark not in source and mark in text and all(map(is_letter, text.split(mark))):
            return list(map(nfc, text.split(mark)))
    return _items(text) if text else None


def read_python_list(reply: str) -> list[str] | None:
    text, items, place = reply.strip(), [], 1
    if not (text.startswith("[") and text.endswith("]")):
        return None
    while place < len(text) - 1:
        if not (match := _LIST_ITEM.match(text, place, len(text) - 1)):
            return None
        items.append(nfc(re.sub(r"""\\(["'\\])""", r"\1", match[match.lastindex or 0])))
        place = match.end()
    return items


def read_edits(reply: str) -> list[tuple[str, list[str]]] | None:
    """Each `letter -> result` line, as the letter and the items that it became."""
    matches = (_EDIT_LINE.fullmatch(line) for line in lines_of(reply))
    return [(_item(match[1]), _items(_REMARK.sub("", match[2]))) for match in matches if match] or None


def read_becomes(reply: str) -> list[str] | None:
    """The items after `x becomes`."""
    results = [line.partition(BECOMES)[2] for line in lines_of(reply) if BECOMES in line]
    return _items(results[0]) if results else None


def read_either(reply: str, yes: str, no: str) -> bool | None:
    """A reply that opens with one of two words. Later in it, the word might follow a "not"."""
    return {yes: True, no: False}.get(read_first_word(reply) or "")


def read_first_word(reply: str) -> str | None:
    return first[0].lower() if (first := re.search(r"\w++", reply)) else None


def read_worked(reply: str) -> list[str] | None:
    """The items after the arrow that ends a line of working."""
    results = [line.rpartition(" -> ")[2] for line in lines_of(reply) if " -> " in line]
    return _items(results[-1]) if results else None


def read_numbered(reply: str) -> list[tuple[int, str]] | None:
    """The number and the item of each `1: h` line."""
    matches = (_NUMBERED_LINE.fullmatch(line) for line in lines_of(reply))
    return [(int(match[1]), nfc(match[2])) for match in matches if match] or None


def read_json_text(reply: str) -> str | None:
    return nfc(text) if isinstance(text := _value_in(reply), str) else None


def read_first_json_text(reply: str) -> str | None:
    """A model may go on to explain a mark or a space."""
    return read_json_text(first[0]) if (first := re.match(r'"(?:[^"\\]|\\.)++"', reply)) else None


def read_json_texts(reply: str) -> list[str] | None:
    texts = _value_in(reply)
    return list(map(nfc, texts)) if isinstance(texts, list) and all(isinstance(one, str) for one in texts) else None


def read_last_step(reply: str, source: str = "", kind: Kind = "word") -> str | None:
    """The value on the last `letter: value` line, or the answer in a reply that shows no steps."""
    values = [value for line in _before_note(lines_of(reply)) if (value := line.partition(": ")[2].strip())]
    if values and kind == "word":
        return nfc(unwrapped(values[-1], source))
    return read_answer(values[-1] if values else reply, source, kind)


def read_count(reply: str) -> str | None:
    return read_last_step(reply, kind="number")


def _value_in(reply: str) -> object:
    """Asked for a Python value, a model may also write it as Python does, in single quotes."""
    with suppress(ValueError, RecursionError):
        return json.loads(reply, strict=False)
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(tree_of(reply))
        return value if repr(value) == reply else None  # otherwise Python may have joined two texts for the model
    return None


def _before_note(lines: list[str]) -> list[str]:
    """Some models answer, and then add a note on what they did."""
    return [*lines[:1], *takewhile(lambda line: not _NOTE.match(line), lines[1:])]


def _labelled_items(lines: list[str], source: str) -> list[str] | None:
    """The items of a list that is numbered from its start, or has a bullet on each line."""
    matches: list[re.Match[str]] = []
    for line in lines:
        on_line = list(_LABELLED_ITEM.finditer(line))
        if "".join(match[0] for match in on_line) == line:
            matches += on_line
    numbers = [match["number"] for match in matches]
    is_numbered = any(numbers == [str(first + place) for place in range(len(numbers))] for first in (0, 1))
    has_bullets = not any(numbers) and not any(match[0][0] in source for match in matches)
    if len(matches) > 1 and (is_numbered or (has_bullets and all(match.start() == 0 for match in matches))):
        return [nfc(unwrapped(match["item"], source)) for match in matches]
    return None


def _is_mostly_letters(line: str) -> bool:
    items = _items(line)
    return 2 * sum(map(is_letter, items)) > len(items)


def _items(text: str) -> list[str]:
    return [item for item in map(_item, text.split()) if item]


def _item(text: str) -> str:
    if is_letter(text):
        return nfc(text)
    text = text.removesuffix(",")
    return "" if text in (NOTHING, "''") else nfc(unquoted(text))
