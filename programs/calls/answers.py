"""Finding the answer in a reply, by the kind of answer that was asked for. docs/commands.md states the rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, get_args

import regex
from text_to_num import alpha2digit

from tocad.errors import ToCADError
from tocad.programs.calls.markup import QUOTES, TAGGED, lines_of, spoken_part, unquoted, unwrapped
from tocad.programs.calls.mentions import FILLER, RESULT, STATING, Mention, best, ending, only, pattern
from tocad.signatures.task import VERDICTS, Kind
from tocad.text import is_letter, nfc, plain_number

# Inside a word, as in "my_answer:x", it is no marker: it must begin its word, or end it.
_MARKER = pattern(
    r"""(?<!\S)(?:[*#_]{0,4}answer[ ]?(?:\*\*)?|\{?"answer")[ ]?[:：](?:\*\*(?=\s))?"""
    r"|answer(?:\*\*)?[:：](?:\*\*)?(?!\S)|^(?:[*#][*# ]{0,5}(?:final )?|final )answer\**$"
)
_TAGGED = pattern(
    r"\\boxed\{(?P<inside>(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}"
    rf"|(?=<\w*?(?:ans\b|answer|final|result|output|solution)){TAGGED}|\A\s*+{TAGGED}\s*+\Z"
)
_APOSTROPHE = r"(?<=\w)['’](?=\w++['’]|[^s\W]|s\w)"
_QUOTED = pattern(
    "|".join(rf"(?<![a-z\d]){one}(?:[^{one}{other}\n]|{_APOSTROPHE})*+[{other}]" for one, other in QUOTES.items())
    + r"|(?<!\S)(?P<mark>\*\*?|\$)[^\s*$]++(?<!:)(?P=mark)"
    + f"|{TAGGED}"
)
_CLAUSE_END = r"(?<=\p{Terminal_Punctuation})|$| [(–—-]| (?:after|because|since|when|as|with|which|instead|rather|or)\b"
_BARE = pattern(
    rf"(?:{STATING}|\bis|[:：])[:*]*+(?>{FILLER}) (?P<value>\S++)(?={_CLAUSE_END})"
    r"|^(?!(?-i:\p{Lu}\p{Ll}++\.$))(?P<value>\S++)(?<![:!?])(?=$| [(–—-])"  # alone on a line, unlike "Done."
)
_UNCHANGED = pattern(r"\b(?:unchanged|no change|(?:stays?|remains?|is) the same)\b")
_ANNOUNCED = pattern(rf"(?P<lead>{RESULT}(?: is:?|:)) (?P<rest>.++)")

_COUNTS = {"once": "1", "twice": "2", "thrice": "3", "none": "0", "no": "0"}
# All that belongs to a number is taken, so that 1/2, 2 million or 2½ is never read as a part of itself.
_NUMBER = pattern(
    r"(?<![\p{Cased}\p{N}_.−-])(?:(?:[-−–－负]|minus |negative |マイナス)?\.?\d++"
    r"(?:(?:[.,/⁄^–٫٬．]|\{,\}|\}\{|\s(?=\d{3}|\d/\d))\d++)*+"
    r"(?:%|(?: and a)? (?:half|quarters?|dozen)| \d++(?:rd|th)s?|\p{Numeric_Type=Numeric}|\p{No})?+"
    rf"|(?!(?<!(?:are|is|has) )no\b)(?:{'|'.join(_COUNTS)}))(?![\p{{Cased}}\p{{N}}_-])"
)
_STEP_NUMBER = pattern(r"^(?:[*# ]*+step \d++|\d++[.)](?= ++\S))")
_BEFORE_A_COUNT = ending(r"\b(?:there (?:are|is)|(?:total|count)(?: of| is|:)|appears|occurs)(?: only| exactly)?")
_AFTER_A_COUNT = pattern(r"""(?:times?|occurrences?|instances?|of (?:them|which|these)|in total|\w["'`*]++s)\b""")
_VERDICT = pattern(r"""\b(?:yes|true|false|no(?! ++[\w"'“]))\b|(?-i:^No\b)""")  # not as in "no idea"


def read_answer(reply: str, source: str = "", kind: Kind = "word") -> str | None:
    """The answer in a model's reply, however it is phrased; None if it holds none, or hedges between two.

    Args:
        reply: The model's text.
        source: The question's word and letters, between spaces; for a choice, its options. Marks that occur
            here are kept in the answer, and a reply may quote these without giving them as its answer.
        kind: `word`, `text` (which may hold spaces), `number`, `verdict` (Yes or No) or `choice`.
    """
    if kind not in get_args(Kind):
        raise ToCADError(f"unknown kind of answer {kind!r}: choose from {', '.join(get_args(Kind))}")
    lines, is_declared = lines_of(text := spoken_part(reply, source)), False
    if _MARKER.search(text) and not (kind == "text" and _MARKER.search(source)):
        lines, is_declared = lines_of(text := split_at_answer(text)[1])[:1], True
    if kind == "text" and "\n" in source:  # then so may the answer, whose lines stay as they are
        return nfc(unquoted(text.strip())) or None
    if tagged := [tag["inside"] for tag in _TAGGED.finditer(text) if tag[0][0] not in source]:
        lines, is_declared = lines_of(regex.sub(r"^\\(?:text|math)[a-z]*+\{(.*)\}$", r"\1", tagged[-1])), True
    answer = getattr(_Reading("\n".join(lines), source, is_declared), f"as_{kind}")() if lines else None
    return answer and nfc(answer)


def split_at_answer(reply: str) -> tuple[str, str]:
    """The text before and after the last `Answer:`. With no such marker, nothing is after it."""
    markers = list(_MARKER.finditer(reply))
    return (reply[: markers[-1].start()], reply[markers[-1].end() :].strip()) if markers else (reply, "")


@dataclass(frozen=True)
class _Reading:
    text: str
    source: str
    is_declared: bool
    """Whether `text` is what followed an `Answer:`, or stood in a box or tag."""

    def as_word(self) -> str | None:
        if len(self.text.split()) == 1:
            return unwrapped(regex.sub(r'(?<=")\}$', "", self.text), self.source)  # the brace of a JSON object
        quoted = set(self._quoted(self.source))
        asked, says_unchanged = set(self.source.casefold().split()), bool(_UNCHANGED.search(self.text))

        def rank(one: Mention) -> int:
            if one.value.casefold() in asked:  # an absent target leaves the word as it is, but the reply must say so
                is_repeated = one.is_linked and one.value in one.before
                return 2 if one.is_stated or is_repeated or (says_unchanged and not is_letter(one.value)) else 0
            if one.is_stated:
                return 5 if one in quoted else 4
            if one in quoted:
                return 1 if is_letter(one.value) else 3
            # After a mere "is", a bare word may be anything, as in "That is impossible."
            return not asked.isdisjoint(regex.findall(r"\w++", one.before.casefold())) or one.before.endswith(": ")

        return best([*quoted, *self._bare()], rank, first=self.is_declared)

    def as_text(self) -> str | None:
        """Its punctuation is part of it, so it loses only what encloses it."""
        lines = self.text.splitlines()
        for line in reversed(lines):  # as it was asked for: alone, in quotes
            outside = regex.sub(r"^\*{1,2}|(?<!\w)\*{0,2}\.?$", "", line)
            if (inside := unquoted(outside)) != outside and inside.count('"') <= self.source.count('"'):
                return inside
        if len(self.text.split()) == 1:
            return self.as_word()

        def rank(one: Mention) -> int:
            return 2 if one.is_stated else one.is_linked or (" " in one.value and one.value not in self.source)

        if '"' not in self.source and any(map(rank, quoted := list(self._quoted("")))):
            return best(quoted, rank, first=self.is_declared)
        line = [lines[-1], *(line for above, line in pairwise(lines) if above.endswith(":"))][-1]
        if (announced := _ANNOUNCED.search(line)) and announced["lead"] not in self.source:
            line = announced["rest"] if "." in self.source else announced["rest"].removesuffix(".")
        return line.removeprefix("**").removesuffix("**")

    def as_number(self) -> str | None:
        """The last line that has a number decides."""
        asked = {*self.source.split(), *_in_digits(self.source).split()}

        def is_a_count(one: Mention) -> bool:
            return bool(_BEFORE_A_COUNT.match(one.before) or _AFTER_A_COUNT.match(one.after))

        for line in reversed(self.text.splitlines()):
            numbers = _NUMBER.finditer(_in_digits(_STEP_NUMBER.sub("", line)))
            found = [self._mention(plain_number(_COUNTS.get(n[0].lower(), n[0]), self.source), n) for n in numbers]
            if found := [one for one in found if one.is_stated or is_a_count(one) or one.value not in asked] or found:
                return only(found, lambda one: one.is_stated or is_a_count(one))
        return None

    def as_verdict(self) -> str | None:
        asked = set(regex.findall(r"\w++", self.source))
        said = {self._mention(VERDICTS[word[0].lower()], word): word[0] for word in _VERDICT.finditer(self.text)}

        def rank(one: Mention) -> int:
            is_quoted = said[one] in asked and one.before[-1:] in QUOTES
            return 2 if one.is_stated else 0 if is_quoted else 1 + one.opens_line

        return best(said, rank, first=self.is_declared)

    def as_choice(self) -> str | None:
        """The last line that names an option decides. With none named, the reply may still give a wrong word."""
        options = {option.casefold(): option for option in self.source.split()}
        for line in reversed(self.text.splitlines()):
            words = ((word[0].casefold(), word) for word in regex.finditer(r"\w++(?:['’-]\w++)*+", line))
            if named := [self._mention(options[value], word) for value, word in words if value in options]:
                return only(named, lambda one: one.is_stated or one.is_linked)
        return self.as_word()

    def _quoted(self, source: str) -> Iterator[Mention]:
        return (self._mention(unwrapped(span[0], source), span) for span in _QUOTED.finditer(self.text))

    def _bare(self) -> Iterator[Mention]:
        """Without quotes, a word counts only where it ends the clause that gives it, or stands alone."""
        text = f"= {self.text}" if self.is_declared else self.text
        for match in _BARE.finditer(text):
            if match["value"][0] not in QUOTES and not _QUOTED.search(match["value"]):
                yield Mention(unwrapped(match["value"], self.source), text, match.span("value"), is_declared=False)

    def _mention(self, value: str, match: Any) -> Mention:
        return Mention(value, match.string, match.span(), is_declared=self.is_declared)


def _in_digits(text: str) -> str:
    return str(alpha2digit(text.encode(errors="replace").decode(), "en", threshold=0))
