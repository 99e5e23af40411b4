"""The steps `split` and `write`: from a text to its words and back. Each is the other's check."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import groupby

from tocad.plans.steps import Unit
from tocad.programs.calls import replies
from tocad.programs.calls.markup import lines_of
from tocad.programs.casing import has_parts
from tocad.programs.checked import attempt
from tocad.programs.inputs import spaced
from tocad.programs.lines import groups_of, halves_of
from tocad.programs.running.each import each
from tocad.programs.running.request import in_pass
from tocad.programs.steps.prompts import Prompts
from tocad.signatures.forms import COMMAS, PRINTED, TEXTS, TOKENS, WORDS
from tocad.signatures.steps import CLOSING, OPENING, in_a_list, in_python
from tocad.text import has_entries, has_gaps, nfc

Words = list[str]
_LONGEST_LINE, _MOST_WORDS = 400, 64  # characters and words; more is taken in pieces
_LONGEST_PIECE, _WORDS_IN_A_PIECE = 160, 16  # a long text has many chances to go wrong, so its pieces are short
_ODD_GAP = re.compile(r"(\s{2,}|[^\S ]|^ | $)")
_MARKERS = re.compile(rf"\A{OPENING}|{CLOSING}\W*\Z")


def split(prompts: Prompts, text: str, unit: Unit) -> list[str]:
    if unit == "tokens":
        return prompts.options.ask(partial(_tokens, prompts, text), partial(_are_its_tokens, prompts, text))
    if unit == "entries":
        return _with_gaps(_words(prompts, text, ", "), ", ")
    lines = each(lambda line: _with_gaps(_words(prompts, line, " "), " "), _lines_and_gaps(prompts, text))
    runs = groupby((piece for line in lines for piece in line), str.isspace)
    return [piece for is_gap, run in runs for piece in (["".join(run)] if is_gap else run)]


def write(prompts: Prompts, pieces: list[str], unit: Unit) -> str:
    if unit == "tokens":
        return prompts.options.ask(partial(_sentence, prompts, pieces), lambda text: _tokens(prompts, text) == pieces)
    if len(pieces) % 2 and set(pieces[1::2]) == {", "} and has_entries(", ".join(pieces[::2])):
        return _line(prompts, pieces[::2], ", ")
    # Words with single spaces between them make a line. Any other gap is glued to the lines beside it.
    lines: list[Words] = []
    is_one_line = len(pieces) < 2 * _MOST_WORDS and set(pieces[1::2]) == {" "}
    most = _MOST_WORDS if is_one_line else _WORDS_IN_A_PIECE
    for piece in pieces:
        has_room = lines[1:] and lines[-1] == [" "] and len(lines[-2]) < most
        if has_room and not (has_gaps(piece) or has_gaps(lines[-2][-1])):
            lines.pop()
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return _glued(prompts, each(lambda words: _line(prompts, words, " "), lines))


def _lines_and_gaps(prompts: Prompts, text: str, longest: int = _LONGEST_LINE) -> list[str]:
    """A long text, or one with line breaks or other odd spacing, is first cut into plain lines."""
    is_plain = not _ODD_GAP.search(text)
    if text.isspace() or not has_gaps(text) or (is_plain and len(text) <= longest):
        return [text]

    def holds(cut: list[str]) -> bool:
        return "".join(cut) == text

    first, *others = _ways_to_cut(prompts, text)
    uncut = [lambda: [text]] if is_plain else []
    # This check costs no call, so a wrong cut is tried again before any work is built on it.
    with in_pass("full"):
        pieces = prompts.options.ask(first, holds, *others, *uncut, confirm=lambda _cut: True, about=text)
    if not pieces or max(map(len, pieces)) >= len(text):
        return [text]  # its words may still be listed
    cut_again = partial(_lines_and_gaps, prompts, longest=_LONGEST_PIECE)
    return [piece for smaller in each(cut_again, pieces) for piece in smaller]


def _ways_to_cut(prompts: Prompts, text: str) -> list[Callable[[], list[str]]]:
    """A small model loses its place in a long list of sentences, but can copy a long text as it stands."""
    is_copied = _ODD_GAP.search(text) and not _is_short(text)
    return [partial(way, prompts, text) for way in ([_copy_lines, _cut_at_gaps] if is_copied else [_cut_at_gaps])]


def _words(prompts: Prompts, line: str, gap: str) -> Words:
    if line.isspace() or not has_gaps(line):
        return [line]

    def holds(words: Words) -> bool:
        return any(way(prompts, words, gap) == line for way in (_join, _from_a_list))

    first, other = (partial(way, prompts, line, gap) for way in (_list, _split_in_python))
    return prompts.options.ask(first, holds, other, sampled=_is_short(line), about=line)


def _line(prompts: Prompts, words: Words, gap: str) -> str:
    def from_lines_of(groups: Sequence[Words]) -> str:
        return _glued(prompts, _with_gaps(each(lambda group: _line(prompts, group, gap), groups), gap))

    if len(words) > _MOST_WORDS:
        return from_lines_of(groups_of(words, _MOST_WORDS // 2))
    if len(words) == 1:
        return words[0]
    other_ways = partial(_from_a_list, prompts, words, gap), cache(partial(from_lines_of, halves_of(words)))

    def holds(text: str) -> bool:
        """A model may cut a word that it does not know in two. Then two ways of joining must agree.

        Text from one of the other ways agrees with itself, but it follows a failure, and so must be given twice.
        """
        listed = _list(prompts, text, gap)
        has_same_letters = "".join(listed) == "".join(words)  # both lists are the model's, and neither is an answer
        if listed == words or (has_same_letters and any(way() == text for way in other_ways)):
            return True
        return _split_in_python(prompts, text, gap) == words

    return prompts.options.ask(partial(_join, prompts, words, gap), holds, *other_ways, about=gap.join(words))


def _glued(prompts: Prompts, pieces: list[str]) -> str:
    """A sum of texts comes first: in a list, a model takes two spaces for one.

    A long sum is printed, since a model mixes up the quotes around a long value with those of the text.
    A model drops the same quote in each way to glue, so only a reading of the text can check it.
    """
    if len(pieces) == 1:
        return pieces[0]

    is_short = _is_short(*pieces)

    def holds(text: str) -> bool:
        cuts = _ways_to_cut(prompts, text)[:1]
        if is_short:  # a list of all the words of a long text takes minutes, and is hardly ever right
            cuts.append(lambda: _with_gaps(_split_in_python(prompts, text, " "), " "))
        # It may be cut at other places. Both lists are the model's, and neither is an answer.
        return any("".join(attempt("", cut).keep().value or ()) == "".join(pieces) for cut in cuts)

    ways = (_added, _from_a_list) if is_short else (_printed, _added)
    first, other = (partial(way, prompts, pieces) for way in ways)
    return prompts.options.ask(first, holds, other, confirm=lambda _text: True, sampled=is_short)


def _is_short(*texts: str) -> bool:
    """A long text takes minutes to write out and is easily miscopied, so it is cut, glued and retried otherwise."""
    return sum(map(len, texts)) <= _LONGEST_LINE


def _are_its_tokens(prompts: Prompts, text: str, tokens: Words) -> bool:
    """`ice,` and the halves of `Otto's` would be joined back all the same. So each word is also split by itself."""
    if _sentence(prompts, tokens) != text:
        return False

    def agrees_with(words: Words) -> bool:
        by_word = each(lambda word: _tokens(prompts, word) if has_parts(word) else [word], words)
        return [token for its in by_word for token in its] == tokens

    # A list of words that does not give the text back says nothing against the tokens.
    words = _list(prompts, text, " ")
    return agrees_with(words) or (_join(prompts, words, " ") != text and agrees_with(tokens))


def _with_gaps(words: Words, gap: str) -> list[str]:
    return [piece for word in words for piece in (gap, word)][1:]


def _list(prompts: Prompts, text: str, gap: str) -> Words:
    read, form = (str.split, WORDS) if gap == " " else (lines_of, COMMAS)
    return prompts["cut"].ask(read, text=spaced([text]), form=form)


def _split_in_python(prompts: Prompts, text: str, gap: str) -> Words:
    expression = f"{in_python(text)}.split({in_python(gap)})"
    return prompts["evaluate"].ask(replies.read_json_texts, expression=expression, form=TEXTS)


def _join(prompts: Prompts, words: Words, gap: str) -> str:
    """With a space before it, a word has the tokens that it will have in the line, and is copied unchanged."""
    return prompts["one_line"].ask(replies.read_line, words="\n ".join(words), form=None if gap == " " else COMMAS)


def _copy_lines(prompts: Prompts, text: str) -> list[str]:
    copied = prompts["copy"].ask(_without_markers, text=OPENING + text + CLOSING)
    return list(filter(None, _ODD_GAP.split(copied)))


def _without_markers(reply: str) -> str:
    return _MARKERS.sub("", nfc(reply))


def _cut_at_gaps(prompts: Prompts, text: str) -> list[str]:
    return list(filter(None, prompts["pieces"].ask(replies.read_json_texts, text=in_python(text))))


def _from_a_list(prompts: Prompts, pieces: list[str], gap: str = "") -> str:
    return _evaluated(prompts, in_a_list(pieces, gap))


def _added(prompts: Prompts, pieces: list[str]) -> str:
    return _evaluated(prompts, _as_a_sum(pieces))


def _printed(prompts: Prompts, pieces: list[str]) -> str:
    closed = [*pieces[:-1], pieces[-1] + CLOSING]
    return prompts["evaluate"].ask(_without_markers, expression=f"print({_as_a_sum(closed)})", form=PRINTED)


def _as_a_sum(pieces: list[str]) -> str:
    """Single spaces between lines open the next line, whose first word then has the tokens that it will have."""
    terms: list[str] = []
    for piece in pieces:
        terms.append(terms.pop() + piece if terms[1:] and terms[-1] == " " else piece)
    return " + ".join(map(in_python, terms))


def _evaluated(prompts: Prompts, expression: str) -> str:
    return prompts["evaluate"].ask(replies.read_json_text, expression=expression, form=TEXTS)


def _tokens(prompts: Prompts, text: str) -> Words:
    return prompts["cut"].ask(str.split, text=spaced([text]), form=TOKENS)


def _sentence(prompts: Prompts, tokens: Words) -> str:
    return prompts["one_line"].ask(replies.read_line, words="\n".join(tokens), form=TOKENS)
