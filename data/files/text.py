"""Text files: CSV with any usual separator, word lists, JSON and JSON Lines. Every cell stays text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from tocad.data.files import grid
from tocad.data.files.columns import MAX_LINES, Columns
from tocad.data.files.typed import mapping_records
from tocad.data.rows import Record
from tocad.errors import ToCADError

_SEPARATORS = "\t,;|"
_HAS_CELLS = re.compile(f'[{_SEPARATORS}"]')
_AS_WRITTEN: dict[str, Any] = {"parse_int": str, "parse_float": str, "parse_constant": str}


def text_records(path: Path, content: bytes, columns: Columns) -> Iterator[Record]:
    lines = _lines_of(path, content)
    start = "".join(islice((line.strip() for line in lines if line.strip()), 2))
    is_json = path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))
    if start.startswith(('[{"', '["')) or (is_json and start.startswith("[")):
        return _json_array(path, lines, columns)
    if is_json or start.startswith('{"'):
        return mapping_records(path, _json_lines(path, lines), columns, "line")
    top = list(islice(((number, line) for number, line in enumerate(lines, 1) if line.strip()), grid.HEADER_LINES))
    headers = {mark: header for mark in _SEPARATORS if (header := grid.find_header(_split(top, mark), columns))}
    if headers:
        mark = max(headers, key=lambda mark: (headers[mark].known, mark in lines[headers[mark].number - 1]))
        first = headers[mark].number
        if len(grid.filled(lines[first - 1].split(mark))) > 1:
            return grid.table_records(path, _rows(path, lines, mark, first), columns, "line")
        return _word_list(path, lines, after=first)
    if columns.renamed:
        raise ToCADError(f"{path} has no header with the columns {', '.join(columns.renamed.values())}")
    return _word_list(path, lines, after=0)


def _lines_of(path: Path, content: bytes) -> list[str]:
    try:
        text = content.decode(json.detect_encoding(content))  # UTF-8, 16 or 32, with or without a BOM
    except UnicodeDecodeError as error:
        line = len(content[: error.start + 1].splitlines())
        raise ToCADError(f"{path}, line {line}: the text is not UTF-8 or UTF-16: save the file as UTF-8") from None
    # A later line starts with a byte-order mark where two files were joined.
    lines = [line.removeprefix("\ufeff") for line in islice(io.StringIO(text, newline=None), MAX_LINES + 1)]
    if len(lines) > MAX_LINES:
        raise ToCADError(f"{path} has more lines than the limit of {MAX_LINES:,}")
    if lines and re.fullmatch(r'"?sep=.?"?[\t,;|]*', lines[0].strip(), re.IGNORECASE):  # Excel's hint
        lines[0] = "\n"
    if len(lines) > 2 and re.fullmatch(r"```\w*", lines[0].strip()) and lines[-1].strip() == "```":  # from a chat
        lines[0] = lines[-1] = "\n"
    return lines


def _split(lines: Iterable[tuple[int, str]], mark: str) -> list[grid.Line]:
    """Line by line, so that a stray quote in a title hides no header."""
    split: list[grid.Line] = []
    for number, line in lines:
        with suppress(csv.Error):
            if grid.filled(cells := next(csv.reader([line], delimiter=mark, skipinitialspace=True))):
                split.append((number, cells))
    return split


def _rows(path: Path, lines: list[str], mark: str, first: int) -> Iterator[grid.Line]:
    # Strict, or an unclosed quote would swallow the rows below it. Spaces after a closing one are no fault.
    padding = re.compile(f'" ++(?=[{mark}]|$)')
    tidy = (padding.sub('"', line) for line in islice(lines, first - 1, None))
    # CUTE's and EXECUTE's files quote nothing, so a quote there belongs to its sentence.
    quoting: Any = csv.QUOTE_NONE if lines[first - 1].startswith("input1\t") else csv.QUOTE_MINIMAL
    reader, number = csv.reader(tidy, delimiter=mark, quoting=quoting, skipinitialspace=True, strict=True), first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        problem = error if "limit" in str(error) else "a cell's quote is never closed, or has text after it"
        raise ToCADError(f"{path}, line {number}: {problem}") from None


def _word_list(path: Path, lines: list[str], after: int) -> Iterator[Record]:
    one_line = sum(1 for _ in islice(filter(str.strip, lines[after:]), 2)) == 1
    for number, line in enumerate(islice(lines, after, None), after + 1):
        if _HAS_CELLS.search(line):
            yield from grid.bare_words(path, [(number, _cells_of(line.strip()))], "line", one_line=one_line)
        elif word := line.strip():
            yield f"line {number}", {"word": word}


def _cells_of(line: str) -> list[str]:
    """Without a header nothing says that the file is CSV, so a quote counts only around a whole cell."""
    cells = re.findall(f'\\s*+"(?:[^"]|"")*+"\\s*+(?=[{_SEPARATORS}]|$)|[^{_SEPARATORS}]++', line)
    stripped = (cell.strip() for cell in cells)
    return [one[1:-1].replace('""', '"') if len(one) > 1 and one[0] == one[-1] == '"' else one for one in stripped]


def _json_lines(path: Path, lines: list[str]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                record = json.loads(line, **_AS_WRITTEN)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise ToCADError(f"{path}, line {number}: expected one JSON object per line, or one JSON array")
            yield number, record


def _json_array(path: Path, lines: list[str], columns: Columns) -> Iterator[Record]:
    try:
        items = json.loads("".join(lines), **_AS_WRITTEN)
    except json.JSONDecodeError as error:
        raise ToCADError(f"{path}, line {error.lineno}: the JSON is damaged ({error.msg})") from None
    except RecursionError:
        raise ToCADError(f"{path} is nested too deeply to be a table") from None
    if len(items) > MAX_LINES:
        raise ToCADError(f"{path} has more items than the limit of {MAX_LINES:,}")
    return mapping_records(path, enumerate(items, 1), columns, "item")
