"""From a file as people save it to records with line numbers. Every cell stays text."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tocad.data.rows import Record
from tocad.errors import ToCADError

MAX_BYTES = 50_000_000
MAX_LINES = 1_000_000
_SEPARATORS = "\t,;|"
_HEADER_LINES = 50  # how far down a header may stand, blank lines aside


def read_records(path: Path) -> Iterator[Record]:
    """Keys are lower-case column names. A plain list of words gives the one column `word`."""
    lines = _read_lines(path)
    first = next((line.strip() for line in lines if line.strip()), "")
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or first.startswith('{"'):
        return _json_records(path, lines)
    if header := _find_header(lines):
        return _table_records(path, lines, *header)
    return _word_list(path, lines)


def at_line(path: Path, line: int, problem: object) -> ToCADError:
    return ToCADError(f"{path}, line {line}: {problem}")


def _read_lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ToCADError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise ToCADError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")):
        raise ToCADError(f"{path} is a workbook or an archive, not text: save it as CSV UTF-8")
    try:
        text = content.decode(json.detect_encoding(content))  # UTF-8, 16 or 32, with or without a BOM
    except UnicodeDecodeError as error:
        line = len(content[: error.start + 1].splitlines())
        raise at_line(path, line, "the text is not UTF-8 or UTF-16: save the file as UTF-8") from None
    lines = list(islice(io.StringIO(text, newline=None), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise ToCADError(f"{path} has more lines than the limit of {MAX_LINES:,}")
    return lines


def _find_header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for place, (number, line) in enumerate(islice(filled, _HEADER_LINES)):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
            names = [cell.strip().lower() for cell in cells]
            # Further down in a list of words, a lone "word" is one of them.
            alone = place == 0 and not any(other in line for other in _SEPARATORS)
            if ("word" in names or "input1" in names) and (len(names) > 1 or alone):
                return number, separator, names
    return None


def _table_records(path: Path, lines: list[str], header: int, separator: str, names: list[str]) -> Iterator[Record]:
    if repeated := {name for name in names if name and names.count(name) > 1}:
        raise at_line(path, header, f"the column {min(repeated)!r} appears twice")
    if len(names) == 1:
        yield from _word_list(path, [""] * header + lines[header:])
        return
    reader = csv.reader(lines[header:], delimiter=separator, skipinitialspace=True)
    number = header + 1
    try:
        for raw_cells in reader:
            cells = [cell.strip() for cell in raw_cells]
            if any(cells[len(names) :]):
                raise at_line(path, number, f"{len(cells)} cells under a header of {len(names)}")
            if any(cells) and [cell.lower() for cell in cells] != names:
                cells += [""] * (len(names) - len(cells))
                yield number, {name: cell for name, cell in zip(names, cells, strict=False) if name}
            number = header + reader.line_num + 1
    except csv.Error as error:
        raise at_line(path, number, error) from None


def _json_records(path: Path, lines: list[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise at_line(path, number, "expected one JSON object per line")
        cells = {name.strip().lower(): "" if value is None else value for name, value in record.items()}
        for name in ("word", "task", "target", "new", "answer"):
            if not isinstance(cells.get(name, ""), str):
                raise at_line(path, number, f"{name} must be text in quotes")
        yield number, {name: value.strip() for name, value in cells.items() if isinstance(value, str)}


def _word_list(path: Path, lines: list[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        word = line.strip().strip(_SEPARATORS).strip()
        if any(separator in word for separator in _SEPARATORS):
            raise at_line(path, number, "found columns, but no header that names word, task, target and new")
        if len(word) > 2 and word[0] == word[-1] == '"':
            word = word[1:-1]
        if word and word.lower() != "sep=":
            yield number, {"word": word}
