"""Reading a model's replies. Each reader returns None for a reply that it cannot read."""

import re
from itertools import takewhile

from tocad.signatures.tasks import NOTHING
from tocad.text import is_letter, nfc

_QUOTES = {'"': '"', "“": "”", "'": "'", "‘": "’", "`": "`"}
_MARKER = re.compile(r"answer\s*(?:\*\*)?\s*:(?:\*\*(?=\s))?", re.IGNORECASE)
_LAST_LINE_MARKER = re.compile(r"\bresult(?:\*\*)?:(?:\*\*)?(?= [^\n]*\Z)", re.IGNORECASE)
_QUOTED = re.compile(r'"([^"\s]*)"|“([^”\s]*)”|`([^`\s]+)`|\*\*"?([^*"\s]+)"?\*\*|(?<!\w)\'([^\s]+)\'(?!\w)')
_EDIT_LINE = re.compile(r"(?:[-*•]\s+|\d+[.)]\s+)??(\S+?)\s*(?:->|→)(.*)")
_NOTE = re.compile(r"[(*_]{0,3}(?:note|explanation)\*{0,2}:\*{0,2} \S+ \S", re.IGNORECASE)
_REMARK = re.compile(r"(?<!\S)\([^\s()]{2}[^()]*\)\.?$")  # "o -> o (no change)"; a bracket as a letter stands alone


def without_thinking(reply: str) -> str:
    """What follows the thinking. Nothing follows a block that was never closed."""
    if "</think>" in reply:
        return reply.rpartition("</think>")[2]
    return "" if reply.lstrip().startswith("<think>") else reply


def split_at_answer(reply: str) -> tuple[str, str] | None:
    """The text before and after the last `Answer:`, or else a `Result:` on the last line."""
    markers = list(_MARKER.finditer(reply)) or list(_LAST_LINE_MARKER.finditer(reply.rstrip()))
    return (reply[: markers[-1].start()], reply[markers[-1].end() :]) if markers else None


def read_answer(reply: str) -> str | None:
    """The answer in a model's reply, without thinking, markers or quotes; None if it holds none.

    Every program's answer is read by this one rule, which docs/use.md states.
    """
    reply = without_thinking(reply)
    marked = split_at_answer(reply)
    lines = _lines(marked[1] if marked else reply)
    text = "\n".join(lines[:1] if marked else lines)
    if len(before_note := " ".join(_before_note(lines)).split()) == 1:
        text = before_note[0]
    if len(text.split()) == 1:
        return nfc(_unwrap(text))
    quoted = [match[match.lastindex or 0] for match in _QUOTED.finditer(text)]
    return nfc(quoted[0 if marked else -1]) if quoted else None


def read_letters(reply: str) -> list[str] | None:
    """Items between spaces, on one line or one to a line. Their content is never touched."""
    lines = _before_note(_lines(reply))
    if len(lines) > 1 and any(len(line.split()) > 1 for line in lines):
        lines = list(filter(_is_mostly_letters, lines)) or lines  # a sentence may come before or after them
        lines = lines[-1:] if any(len(line.split()) > 1 for line in lines) else lines
    text = " ".join(lines)
    if len(text) > 2 and _QUOTES.get(text[0]) == text[-1] and " " not in (text[1], text[-2]) and text.count('"') <= 2:
        text = text[1:-1]
    return _items(text) if text else None


def read_edits(reply: str) -> list[tuple[str, list[str]]] | None:
    """Each `letter -> result` line, as the letter and the items that it became."""
    matches = (_EDIT_LINE.fullmatch(line) for line in _lines(reply))
    return [(_item(match[1]), _items(_REMARK.sub("", match[2]))) for match in matches if match] or None


def read_last_step(reply: str) -> str | None:
    """The value on the last `letter: value` line, or the answer in a reply that shows no steps."""
    values = [value for line in _before_note(_lines(reply)) if (value := line.partition(": ")[2].strip())]
    return nfc(_unwrap(values[-1])) if values else read_answer(reply)


def _lines(reply: str) -> list[str]:
    return [line.strip() for line in reply.splitlines() if line.strip() and not re.fullmatch(r"```\w*", line.strip())]


def _before_note(lines: list[str]) -> list[str]:
    """Some models answer, and then add a note on what they did."""
    return [*lines[:1], *takewhile(lambda line: not _NOTE.match(line), lines[1:])]


def _is_mostly_letters(line: str) -> bool:
    items = _items(line)
    return 2 * sum(map(is_letter, items)) > len(items)


def _items(text: str) -> list[str]:
    return [item for item in map(_item, text.split()) if item]


def _item(text: str) -> str:
    if len(text) > 1:
        text = text.removesuffix(",")
    return "" if text in (NOTHING, "''") else nfc(_unquote(text))


def _unwrap(text: str) -> str:
    for _ in range(2):  # the full stop may stand inside or outside the bold marks
        if len(text) > 1:
            text = text.removesuffix(".")
        if len(text) > 2 and text.endswith("**"):
            text = text.removesuffix("**").removeprefix("**")
        else:
            break
    return _unquote(text)


def _unquote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and _QUOTES.get(text[0]) == text[-1] else text
