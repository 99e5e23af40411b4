"""Reading a model's replies. Each reader returns None for a reply that it cannot read.

`source` is the text that a reply is about. A mark that occurs in it may belong to the word, and so is kept.
No pattern here reads a stretch of text twice, so a reader's time grows with the reply's length alone.
"""

import re
from itertools import takewhile

from tocad.signatures.forms import NOTHING
from tocad.text import is_letter, nfc

_QUOTES = {'"': '"', "“": "”", "'": "'", "‘": "’", "`": "`"}
_WRAPPERS = [
    ("", "."),
    ("**", "**"),
    ("", "**"),  # they opened before the `Answer:`
    ("*", "*"),
    ("$", "$"),
    ("\\(", "\\)"),
    ("\\[", "\\]"),
    *((f"\\{command}{{", "}") for command in ("boxed", "text", "texttt", "mathrm")),
    *((f"<{tag}>", f"</{tag}>") for tag in ("answer", "ans")),
]
_DEEPEST_WRAPPING = 6
# Inside a word, as in "my_answer:x", it is no marker: it must begin its word, or end it.
_MARKER = re.compile(
    r"(?<!\S)[*#_]{0,4}answer\s*+(?:\*\*)?\s*+:(?:\*\*(?=\s))?|answer(?:\*\*)?:(?:\*\*)?(?!\S)", re.IGNORECASE
)
_RESULT_MARKER = re.compile(r"\bresult(?:\*\*)?:(?:\*\*)?(?= )", re.IGNORECASE)
_TAGGED = re.compile(r"\\boxed\{(?:\\text\{)?([^\s{}\\]++)\}|<(ans|answer)>\s*+(?P<word>[^\s<]++)\s*+</\2>")
_QUOTED = re.compile(
    r'"([^"\s]*+)"|“([^“”\s]*+)”|`([^`\s]++)`|\*\*"?([^*"\s]++)"?\*\*|(?<!\w)\'((?:[^\s\']|(?<=\w)\'(?=\w))++)\'(?!\w)'
)
_LIST_ITEM = re.compile(r"""\s*+(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|([^\s,'"]++))\s*+(?:,|$)""")
_EDIT_LINE = re.compile(r"(?:[-*•]\s++|\d++[.)]\s++)??(\S+?)\s*+(?:->|→)(.*)")
_VERDICT = re.compile(r": (?:yes|no)(?= (?:->|→))", re.IGNORECASE)
_NOTE = re.compile(r"[(*_]{0,3}(?:note|explanation)\*{0,2}:\*{0,2} \S++ \S", re.IGNORECASE)
_REMARK = re.compile(r"(?<!\S)\([^\s()]{2}[^()]*+\)\.?$")  # "o -> o (no change)"; a bracket as a letter stands alone


def without_thinking(reply: str, source: str = "") -> str:
    """What follows the thinking. Nothing follows a block that was never closed."""
    line_end = "\n" if _has_all("<>", source) else ""  # the word itself might hold a tag, but no line break
    if f"{line_end}</think>" in reply:
        return reply.rpartition(f"{line_end}</think>")[2]
    return "" if reply.lstrip().startswith(f"<think>{line_end}") else reply


def split_at_answer(reply: str) -> tuple[str, str] | None:
    """The text before and after the last `Answer:`, or else a `Result:` on the last line."""
    last_line = reply.rstrip().rfind("\n") + 1
    markers = list(_MARKER.finditer(reply)) or list(_RESULT_MARKER.finditer(reply.rstrip(), last_line))
    return (reply[: markers[-1].start()], reply[markers[-1].end() :]) if markers else None


def read_answer(reply: str, source: str = "") -> str | None:
    """The answer in a model's reply, without thinking, markers, wrappers or quotes; None if it holds none.

    Give the word as `source` if it may hold such marks itself. docs/use.md states the rule.
    """
    reply = without_thinking(reply, source)
    marked = split_at_answer(reply)
    lines = _lines(marked[1] if marked else reply)
    text = "\n".join(lines[:1] if marked else lines)
    if len(before_note := " ".join(_before_note(lines)).split()) == 1:
        text = before_note[0]
    if len(text.split()) == 1:
        return nfc(_unquote(_unwrap(text, source)))
    if tagged := list(_TAGGED.finditer(text)):
        return nfc(_unquote(tagged[-1]["word"] or tagged[-1][1]))
    quoted = [match[match.lastindex or 0] for match in _QUOTED.finditer(text)]
    return nfc(quoted[0 if marked else -1]) if quoted else None


def read_phrase(reply: str, source: str = "") -> str | None:
    """As `read_answer`, for an answer that may hold spaces: a line, or what is quoted in it."""
    reply = without_thinking(reply, source)
    marked = split_at_answer(reply)
    lines = _before_note(_lines(marked[1] if marked else reply))
    if not lines:
        return None
    line = lines[0 if marked else -1]
    if len(line.split()) == 1:
        return read_answer(line, source)
    if (inside := _unquote(bare := _unwrap(line, ""))) != bare and (inside.count('"') <= source.count('"')):
        return nfc(inside)
    quoted = [] if '"' in source else re.findall(r'"([^"]*+)"', line)
    return nfc(quoted[0 if marked else -1] if quoted else line)


def read_line(reply: str) -> str | None:
    """A reply of one line, as it stands."""
    lines = _before_note(_lines(reply))
    return nfc("" if lines[0] == NOTHING else lines[0]) if len(lines) == 1 else None


def read_bare(reply: str, source: str) -> str | None:
    """An answer that was asked for without quotes. Any that it has may then be the word's own."""
    text = reply.strip()
    if len(text.split()) == 1 and _has_all(text, source):
        return nfc(text)
    return read_answer(reply, source)


def read_tagged(reply: str, source: str = "") -> str:
    """The paper's rule: from the last `<ans>` to the next `</ans>`, unstripped; or the whole of an untagged reply."""
    if _has_all("<>", source):  # the word itself might hold a tag; one that opens a result follows a space or a line
        opening = max((match.end() for match in re.finditer(r"(?<!\S)<ans>", reply)), default=0)
        return reply[opening:].rpartition("</ans>")[0] if opening and "</ans>" in reply[opening:] else reply
    _, opened, rest = reply.rpartition("<ans>")
    inside, closed, _ = rest.partition("</ans>")
    return inside if opened and closed else reply


def read_letters(reply: str, source: str = "") -> list[str] | None:
    """Items between spaces, on one line or one to a line, or in a list. Their content is never touched."""
    lines = _before_note(_lines(reply))
    if len(lines) > 1 and any(len(line.split()) > 1 for line in lines):
        lines = list(filter(_is_mostly_letters, lines)) or lines  # a sentence may come before or after them
        lines = lines[-1:] if any(len(line.split()) > 1 for line in lines) else lines
    text = " ".join(lines)
    if not all(map(is_letter, text.split())) and (listed := read_python_list(text)) is not None:
        return [item for item in listed if item]
    if len(text) > 2 and _QUOTES.get(text[0]) == text[-1] and " " not in (text[1], text[-2]) and text.count('"') <= 2:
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
    matches = (_EDIT_LINE.fullmatch(line) for line in _lines(reply))
    return [(_item(match[1]), _items(_REMARK.sub("", match[2]))) for match in matches if match] or None


def read_word_edits(reply: str) -> list[tuple[str, list[str]]] | None:
    """As `read_edits`, for `word: yes -> result` lines. The yes or no only leads the model to the result."""
    return read_edits(_VERDICT.sub("", reply))


def read_results(reply: str) -> list[str] | None:
    """The items that all the `letters -> result` lines give, in order."""
    results = [line.partition(" ->")[2] for line in _lines(reply) if " ->" in line]
    return [item for result in results for item in _items(result)] if results else None


def read_last_step(reply: str, source: str = "") -> str | None:
    """The value on the last `letter: value` line, or the answer in a reply that shows no steps."""
    values = [value for line in _before_note(_lines(reply)) if (value := line.partition(": ")[2].strip())]
    return nfc(_unquote(_unwrap(values[-1], source))) if values else read_answer(reply, source)


def read_last_list(reply: str) -> list[str] | None:
    """The items on the last `letter: items` line."""
    lines = _before_note(_lines(reply))
    return (_items(lines[-1].partition(": ")[2]) or None) if lines else None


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
    if is_letter(text):
        return nfc(text)
    text = text.removesuffix(",")
    return "" if text in (NOTHING, "''") else nfc(_unquote(text))


def _unwrap(text: str, source: str) -> str:
    for _ in range(_DEEPEST_WRAPPING):
        for opening, closing in _WRAPPERS:
            around = text.startswith(opening) and text.endswith(closing) and len(text) > len(opening + closing)
            inside = text[len(opening) : len(text) - len(closing)]
            if around and (not _has_all(opening + closing, source) or _unquote(inside) != inside):
                text = inside
                break
    return text


def _has_all(marks: str, source: str) -> bool:
    """Whether `source` has each character of `marks` that is no letter or digit."""
    return all(mark.isalnum() or mark in source for mark in set(marks))


def _unquote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and _QUOTES.get(text[0]) == text[-1] else text
