"""Text files: CSV with any usual separator, and the way to word lists and JSON. Every cell stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from tocad.data.files import grid
from tocad.data.files.columns import MAX_CELL, MAX_LINES, Columns
from tocad.data.files.decoding import decoded
from tocad.data.files.json_text import json_records
from tocad.data.files.word_lists import SEPARATORS, listed_words
from tocad.data.rows import Record
from tocad.errors import ToCADError

_MAX_CELLS_IN_A_LINE = 100_000
# Many programs write TSV with no quoting. So quotes count only around a whole cell, and never swallow other rows.
_TAB_CELL = re.compile(
    r'(?<![^\t\n]) *+(?:(?P<quoted>"(?:(?:[^"\t]++|"")*+|(?:[^"\n]++|"")*+)") *+(?![^\t\n])|"[^\t\n]*+)'
)
_LONG_CELL = f"a cell is longer than the limit of {MAX_CELL:,} characters"


def text_records(path: Path, content: bytes, columns: Columns) -> Iterator[Record]:
    text, columns.encoding = decoded(path, content)
    lines = _lines_of(path, text)
    start = "".join(islice((line.strip() for line in lines if line.strip()), 3))
    is_json = path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))
    if start and (is_json or re.match(r'\[? ?\{ ?"[^"]*" ?:', start)):
        return json_records(path, lines, columns)
    _check_long_lines(path, lines)
    top = list(islice(((number, line) for number, line in enumerate(lines, 1) if line.strip()), grid.HEADER_LINES))
    headers = {mark: header for mark in SEPARATORS if (header := grid.find_header(_split(top, mark), columns))}
    if headers:
        mark = max(headers, key=lambda mark: (headers[mark].known, mark in lines[headers[mark].number - 1]))
        first = headers[mark].number
        if len(grid.filled(lines[first - 1].split(mark))) > 1:
            return grid.table_records(path, _rows(path, lines, mark, first), columns, "line")
        columns.note([lines[first - 1].strip(f'{SEPARATORS}" \n')], [])
        return listed_words(path, lines, after=first)
    if columns.renamed:
        raise ToCADError(f"{path} has no header with the columns {', '.join(columns.renamed.values())}")
    return listed_words(path, lines, after=0)


def _lines_of(path: Path, text: str) -> list[str]:
    # A later line starts with a byte-order mark where two files were joined.
    lines = [line.removeprefix("\ufeff") for line in islice(io.StringIO(text, newline=None), MAX_LINES + 1)]
    if len(lines) > MAX_LINES:
        raise ToCADError(f"{path} has more lines than the limit of {MAX_LINES:,}")
    if lines and re.fullmatch(r'"?sep=.?"?[\t,;|]*', lines[0].strip(), re.IGNORECASE):  # Excel's hint
        lines[0] = "\n"
    if len(lines) > 2 and re.fullmatch(r"```\w*", lines[0].strip()) and lines[-1].strip() == "```":  # from a chat
        lines[0] = lines[-1] = "\n"
    return lines


def _check_long_lines(path: Path, lines: list[str]) -> None:
    for number, line in enumerate(lines, 1):
        if len(line) > _MAX_CELLS_IN_A_LINE:
            cells = re.split(f"[{SEPARATORS}]", line, maxsplit=_MAX_CELLS_IN_A_LINE)
            if len(cells) > _MAX_CELLS_IN_A_LINE:
                raise ToCADError(f"{path}, line {number}: it has more cells than the limit of {_MAX_CELLS_IN_A_LINE:,}")
            if max(map(len, cells)) > MAX_CELL:
                raise ToCADError(f"{path}, line {number}: {_LONG_CELL}")


def _split(lines: Iterable[tuple[int, str]], mark: str) -> list[grid.Line]:
    """Line by line, so that a stray quote in a title hides no header."""
    split: list[grid.Line] = []
    for number, line in lines:
        with suppress(csv.Error):
            if grid.filled(cells := next(csv.reader([line], delimiter=mark, skipinitialspace=True))):
                split.append((number, cells))
    return split


def _rows(path: Path, lines: list[str], mark: str, first: int) -> Iterator[grid.Line]:
    # CUTE's and EXECUTE's files quote nothing, so a quote there belongs to its sentence.
    quoting: Any = csv.QUOTE_NONE if lines[first - 1].startswith("input1\t") else csv.QUOTE_MINIMAL
    text = "".join(lines[first - 1 :])
    if quoting == csv.QUOTE_MINIMAL and mark == "\t":
        text = _TAB_CELL.sub(lambda cell: cell["quoted"] or '"' + cell[0].replace('"', '""') + '"', text)
    elif quoting == csv.QUOTE_MINIMAL:  # spaces after a cell's closing quote are no fault
        text = re.sub(f'(?<![^{mark}\n])( *+"(?:[^"]++|"")*+") *+', r"\1", text)
    # Strict, or an unclosed quote would swallow the rows below it.
    reader = csv.reader(io.StringIO(text), delimiter=mark, quoting=quoting, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        problem = _LONG_CELL if "limit" in str(error) else "a cell's quote is never closed, or has text after it"
        raise ToCADError(f"{path}, line {number}: {problem}") from None
