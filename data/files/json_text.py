"""JSON and JSON Lines, in the shapes that scripts, pandas and benchmarks write. Numbers stay as they are written."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tocad.data.files.columns import MAX_LINES, Columns
from tocad.data.files.typed import mapping_records
from tocad.data.rows import Record
from tocad.errors import ToCADError

_AS_WRITTEN: dict[str, Any] = {"parse_int": str, "parse_float": str, "parse_constant": lambda _nan: None}


def json_records(path: Path, lines: list[str], columns: Columns) -> Iterator[Record]:
    first = next(filter(None, map(str.strip, lines)), "")
    if first.startswith("{") and first.endswith("}") and sum(1 for line in lines if line.strip()) > 1:
        return mapping_records(path, _json_lines(path, lines), columns, "line")
    try:
        document = json.loads("".join(lines), **_AS_WRITTEN)
    except json.JSONDecodeError as error:
        raise ToCADError(f"{path}, line {error.lineno}: the JSON is damaged ({error.msg})") from None
    except RecursionError:
        raise ToCADError(f"{path} is nested too deeply to be a table") from None
    items = _items_in(path, document, columns) if isinstance(document, dict) else document
    if not isinstance(items, list):
        raise ToCADError(f"{path} holds one JSON value, and no rows")
    if len(items) > MAX_LINES:
        raise ToCADError(f"{path} has more items than the limit of {MAX_LINES:,}")
    return mapping_records(path, enumerate(items, 1), columns, "line" if items == [document] else "item")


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


def _items_in(path: Path, document: dict[str, Any], columns: Columns) -> list[Any]:
    """An object is one row, a table by columns, or a wrapper around one list of rows."""
    nested = {name: value for name, value in document.items() if isinstance(value, list | dict)}
    if columns.names_a_subject(document.keys() - nested.keys()):
        return [document]
    if columns.names_a_subject(nested):
        cells = {name: dict(enumerate(one)) if isinstance(one, list) else one for name, one in nested.items()}
        rows = dict.fromkeys(row for name, column in cells.items() if columns.known([name]) for row in column)
        return [{name: column.get(row) for name, column in cells.items()} for row in rows]
    lists = {name: value for name, value in nested.items() if isinstance(value, list) and value}
    if "columns" in lists and all(isinstance(row, list) for row in lists.get("data", [None])):  # pandas' "split"
        return [dict(zip(map(str, lists["columns"]), row, strict=False)) for row in lists["data"]]
    names = [name for name, value in lists.items() if isinstance(value[0], dict)] or list(lists)
    if len(names) > 1:
        raise ToCADError(f"{path} has several lists ({', '.join(names):.200}): save one of them as a file")
    if names:
        return lists[names[0]]
    return list(nested.values()) if nested == document else [document]  # rows under their ids
