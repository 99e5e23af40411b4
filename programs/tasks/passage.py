"""From a text to its words and back. The model does both, and each is the other's check."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import groupby

import dspy

from tocad.programs.base import Frozen
from tocad.programs.calls import replies
from tocad.programs.calls.step import Step
from tocad.programs.inputs import spaced
from tocad.programs.lines import all_read, flattened, groups_of, halves_of
from tocad.programs.walk import Walk
from tocad.signatures import passages
from tocad.signatures.checks import in_a_list
from tocad.signatures.demos import demos_of
from tocad.signatures.forms import COMMAS
from tocad.text import is_word

Words = list[str]
_LONGEST_LINE, _MOST_WORDS = 400, 64  # characters and words; more is taken in pieces
_ODD_SPACING = re.compile(r"[^\S ]|  |^ | $")
_quoted = partial(json.dumps, ensure_ascii=False)


class Passage(dspy.Module):
    """A long text, or one with line breaks or other odd spacing, is first cut into pieces and the gaps between them."""

    def __init__(self) -> None:
        super().__init__()
        self.split = Step(passages.ListWordsSignature, "atomize", demos_of("list_words"), lambda size: 16 + 2 * size)
        self.join = Step(passages.OneLineSignature, "reconstruct", demos_of("one_line"), lambda size: 16 + 2 * size)
        self.pieces = Frozen(
            cut=Step(passages.PiecesSignature, "atomize", demos_of("pieces"), lambda size: 16 + 3 * size),
            glue=Step(passages.ConcatenateSignature, "reconstruct", demos_of("concatenate"), lambda size: 16 + size),
        )

    def words_of(self, walk: Walk, text: str, form: str | None = None) -> Words | None:
        lists = [self._words(walk, piece, form) for piece in self._pieces(walk, text) or [""] if not piece.isspace()]
        return flattened(lists)

    def rewritten(self, walk: Walk, text: str, change: Callable[[str], str | None]) -> str | None:
        """The text with each word changed. Every gap stays, also beside a word of which nothing is left."""

        def rewrite(piece: str) -> str | None:
            if piece.isspace():
                return piece
            words = self._words(walk, piece)
            changed = words and all_read(map(change, words))
            return None if changed is None else self._with_gaps(walk, changed)

        pieces = self._pieces(walk, text)
        return self._glued(walk, pieces and all_read(map(rewrite, pieces)))

    def line_of(self, walk: Walk, words: Words, form: str | None = None) -> str | None:
        gap = ", " if form == COMMAS else " "

        def from_lines_of(groups: Iterable[Words]) -> str | None:
            lines = all_read(self.line_of(walk, group, form) for group in groups)
            return self._glued(walk, lines and [piece for line in lines for piece in (gap, line)][1:])

        if len(words) > _MOST_WORDS:
            return from_lines_of(groups_of(words, _MOST_WORDS // 2))
        if len(words) < 2:
            return words[0] if words else ""
        other_ways = partial(self._from_a_list, words, gap), cache(partial(from_lines_of, halves_of(words)))

        def holds(text: str) -> bool:
            """A model may cut a word that it does not know in two. Then two ways of joining must agree.

            Text from one of the other ways agrees with itself, but it follows a failure, and so must be given twice.
            """
            listed = self._list(text, form)
            return listed == words or (_has_same_letters(listed, words) and any(way() == text for way in other_ways))

        return walk.ask("reconstruct", partial(self._join, words, form), holds, *other_ways)

    def _with_gaps(self, walk: Walk, words: Words) -> str | None:
        """A list of words cannot show an empty one, so the lines on either side of it are glued to its gaps."""
        if all(words):
            return self.line_of(walk, words)
        parts: list[str | None] = []
        for has_text, run in groupby(words, bool):
            alike = list(run)
            parts += [self.line_of(walk, alike)] if has_text else alike
        if (lines := all_read(parts)) is None:
            return None
        pieces = [piece for line in lines for piece in (" ", line) if piece][1:]
        # Gaps that meet are shown as one, since a model writes " " + " " as a single space.
        return self._glued(walk, ["".join(run) for _, run in groupby(pieces, str.isspace)] or [""])

    def _words(self, walk: Walk, text: str, form: str | None = None) -> Words | None:
        if is_word(text) or not text:
            return [text] if text else None
        words = walk.ask("atomize", partial(self._list, text, form), lambda words: self._join(words, form) == text)
        return words if words and all(map(is_word, words)) else None

    def _pieces(self, walk: Walk, text: str) -> list[str] | None:
        if text.isspace() or (len(text) <= _LONGEST_LINE and not _ODD_SPACING.search(text)):
            return [text]
        cut = partial(self.pieces.cut.ask, replies.read_json_texts, text=_quoted(text))
        pieces = walk.ask("atomize", cut, lambda pieces: self._from_a_list(pieces) == text)
        if not pieces or max(map(len, pieces)) >= len(text):
            return [text]  # its words may still be listed
        smaller = all_read(self._pieces(walk, piece) for piece in pieces if piece)
        return None if smaller is None else [piece for its in smaller for piece in its]

    def _glued(self, walk: Walk, pieces: list[str] | None) -> str | None:
        if pieces is None or len(pieces) == 1:
            return pieces[0] if pieces else None
        added = partial(self.pieces.glue.ask, replies.read_json_text, expression=" + ".join(map(_quoted, pieces)))
        return walk.ask("reconstruct", partial(self._from_a_list, pieces), lambda text: added() == text)

    def _from_a_list(self, pieces: list[str], gap: str = "") -> str:
        return str(self.pieces.glue.ask(replies.read_json_text, expression=in_a_list(pieces, gap)))

    def _list(self, text: str, form: str | None) -> Words:
        return self.split.ask(str.split, text=spaced([text]), form=form)

    def _join(self, words: Words, form: str | None) -> str:
        return self.join.ask(replies.read_line, words="\n".join(words), form=form)


def _has_same_letters(listed: Words, words: Words) -> bool:
    """Both lists are the model's. They are joined only to be compared, and never reach an answer."""
    return "".join(listed) == "".join(words)
