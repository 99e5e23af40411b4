"""Records from rows of cells, as people lay them out: under a header and maybe a title, or as bare words."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from tocad.data.files.columns import TOP_ROWS, Columns, as_text
from tocad.data.rows import Record, at
from tocad.errors import ToCADError
from tocad.signatures.tasks import KNOWN_TASKS

HEADER_LINES = 50  # how far down a header may stand, blank lines aside
_NO_HEADER = "found columns, but no header that names word or question (--columns maps other names)"
_NUMBER = regex.compile(r"[-+]?\d[\d.,]*+(?:[eE][-+]?\d+)?%?")

Line = tuple[int, Sequence[object]]
"""A line's number, and its cells."""


class Header(NamedTuple):
    known: int
    """How many of our columns it names. Of several candidates, the one with most is the header."""
    number: int


def filled(cells: Sequence[object]) -> list[object]:
    return [cell for cell in cells if cell is not None and str(cell).strip()]


def find_header(top: Sequence[Line], columns: Columns) -> Header | None:
    """`top` is the first lines that are not blank."""
    found = []
    for place, (number, cells) in enumerate(top):
        known = columns.known(cells)
        if columns.names_a_subject(cells) and (len(known) > 1 or _heads_its_column(top, place)):
            found.append(Header(len(known), number))
    return max(found, key=lambda header: header.known, default=None)


def table_records(source: object, lines: Iterator[Line], columns: Columns, unit: str) -> Iterator[Record]:
    """The first line is the header."""
    number, header = next(lines)
    names = [str(cell).strip().lower() for cell in filled(header)]
    with at(source, f"{unit} {number}"):
        places = columns.places(header)
    read = 0
    for number, cells in lines:
        present = [str(cell).strip().lower() for cell in filled(cells)]
        if not present or (len(names) > 1 and present == names):  # the header again, where two files were joined
            continue
        with at(source, where := f"{unit} {number}"):
            if filled(cells[len(header) :]):
                raise ToCADError(f"{len(cells)} cells under a header of {len(header)}")
            record = {name: as_text(name, cells[i] if i < len(cells) else "") for name, i in places.items()}
        if (read := read + 1) <= TOP_ROWS:
            columns.note(header, cells)
        yield where, record


def bare_words(source: object, lines: Iterable[Line], unit: str, *, one_line: bool) -> Iterator[Record]:
    """A word to a line, maybe beside figures such as its count; or all the words on one line."""
    for number, cells in lines:
        present = filled(cells)
        words = [cell for cell in present if not _is_number(cell)] if len(present) > 1 else present
        is_list = one_line and words == present and not any(str(word).strip().lower() in KNOWN_TASKS for word in words)
        with at(source, where := f"{unit} {number}"):
            if present and len(words) != 1 and not is_list:
                raise ToCADError(_NO_HEADER)
            records = [(where, {"word": as_text("word", word)}) for word in words]
        yield from records


def index_header(top: Sequence[Line]) -> int:
    """The number of a first line that alone has no index, as R and pandas write a header; or else 0."""
    first, *below = [filled(cells) for _, cells in top] or [[]]
    is_indexed = below and all(len(cells) == 2 and _is_number(cells[0]) for cells in below)
    return top[0][0] if is_indexed and len(first) == 1 else 0


def _heads_its_column(top: Sequence[Line], place: int) -> bool:
    """Whether a line that says "word" is a header, and not the word "word" in a list of them."""
    number, cells = top[place]
    if any(map(_is_number, cells)) or (len(top) == 1 and len(filled(cells)) > 1):
        return False
    above = [filled(earlier) for _, earlier in top[:place]]
    if all(len(line) < len(filled(cells)) or " " in str(line[0]).strip() for line in above):
        return True  # they cannot be its rows
    set_apart = top[place - 1][0] < number - 1 and [line for line, _ in top[place + 1 : place + 2]] == [number + 1]
    return place == 1 and set_apart


def _is_number(cell: object) -> bool:
    return bool(_NUMBER.fullmatch(str(cell).strip()))
