"""Tables whose cells have types: dicts, DataFrames, `datasets`' folders and Hub ids, Parquet, Arrow and workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import datasets
import pyarrow.compute
import pyarrow.ipc
import pyarrow.parquet

from tocad.data.files import grid
from tocad.data.files.columns import MAX_BYTES, MAX_CELL, MAX_LINES, TOP_ROWS, Columns, as_text
from tocad.data.files.word_lists import below_any_header
from tocad.data.rows import Record, at
from tocad.errors import ToCADError

_MAX_UNPACKED = 10 * MAX_BYTES
_MAX_SHEET_COLUMNS = 256
_BATCH = 1_000


def mapping_records(source: object, rows: Iterable[tuple[int, Any]], columns: Columns, unit: str) -> Iterator[Record]:
    """From dicts, `dspy.Example`s or words."""
    for read, (number, row) in enumerate(rows):
        with at(source, where := f"{unit} {number}"):
            if isinstance(row, str):
                record = {"word": as_text("word", row)}
            elif hasattr(row, "items"):
                cells = dict(row.items())
                if read == 0:
                    _check_has_a_subject(list(cells), columns)
                values = list(cells.values())
                record = {name: as_text(name, values[place]) for name, place in columns.places(cells).items()}
                if read < TOP_ROWS:
                    columns.note(list(cells), values)
            else:
                raise ToCADError(f"expected a dict or a word, not {row!r:.40}")
        yield where, record


def frame_records(source: object, frame: Any, columns: Columns) -> Iterator[Record]:
    """From a pandas DataFrame, whose empty cells are NaN. Only its first rows are read with every column."""
    names = _wanted(source, list(frame.columns), len(frame), columns)
    parts = frame.iloc[:TOP_ROWS].astype(object), frame.iloc[TOP_ROWS:][names].astype(object)
    rows = (row for cells in parts for row in cells.where(cells.notna(), None).to_dict("records"))
    return mapping_records(source, enumerate(rows), columns, "row")


def dataset_records(source: object, data: Any, split: str, columns: Columns) -> Iterator[Record]:
    """From a `Dataset`, or a split of a `DatasetDict`. Its only split stands for `test`."""
    if isinstance(data, datasets.DatasetDict):
        names = [name for name in data if name == split or (name, split) == ("validation", "dev")]
        names = names or (list(data) if len(data) == 1 and split == "test" else [])
        if not names:
            raise ToCADError(f"{source} has no {split} split, only {', '.join(map(str, data))}")
        data = data[names[0]]
    names = _wanted(source, data.column_names, len(data), columns)
    top, batches = data.with_format("arrow")[:TOP_ROWS], data.select_columns(names).with_format("arrow").iter(_BATCH)
    return _arrow_records(source, top, batches, columns)


def saved_dataset(folder: Path) -> Any:
    try:
        return datasets.load_from_disk(str(folder.resolve()))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ToCADError(f"{folder} is a damaged save_to_disk folder: {error}") from None


def hub_dataset(name: str) -> Any:
    try:
        return datasets.load_dataset(name)
    except Exception as error:  # it passes on its HTTP library's errors
        reason = str(error).strip().partition("\n")[0]
        raise ToCADError(f"{name} is no file, and Hugging Face did not supply such a dataset ({reason})") from None


def parquet_records(path: Path, content: bytes, columns: Columns) -> Iterator[Record]:
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        names = _wanted(path, file.schema_arrow.names, file.metadata.num_rows, columns)
        if sum(file.metadata.row_group(one).total_byte_size for one in range(file.num_row_groups)) > _MAX_UNPACKED:
            raise _unpacks_too_far(path)
        # Left as a dictionary, one long text that many rows share is measured before it is copied for each.
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content), read_dictionary=names)
        for top in islice(file.iter_batches(TOP_ROWS), 1):
            yield from _arrow_records(path, top, file.iter_batches(_BATCH, columns=names), columns)
    except (pyarrow.ArrowException, OSError) as error:
        raise ToCADError(f"{path} is a damaged Parquet file: {error}") from None


def arrow_records(path: Path, content: bytes, columns: Columns) -> Iterator[Record]:
    """`datasets` writes Arrow's stream format, and pandas its file format."""
    try:
        table = (pyarrow.ipc.open_file if content.startswith(b"ARROW1") else pyarrow.ipc.open_stream)(
            content
        ).read_all()
    except (pyarrow.ArrowException, OSError) as error:
        raise ToCADError(f"{path} is a damaged Arrow file: {error}") from None
    names = _wanted(path, table.column_names, len(table), columns)
    return _arrow_records(path, table[:TOP_ROWS], table.select(names).to_batches(_BATCH), columns)


def workbook_records(path: Path, content: bytes, columns: Columns) -> Iterator[Record]:
    """From the one sheet that has our header, or else the one that has anything."""
    sheets = {name: lines for name, lines in _sheets(path, content) if lines}
    headers = {name: grid.find_header(lines[: grid.HEADER_LINES], columns) for name, lines in sheets.items()}
    names = [name for name in sheets if headers[name]] or list(sheets)
    if len(names) > 1:
        raise ToCADError(f"{path} has rows on several sheets ({', '.join(names)}): save one of them as a file")
    for name in names:
        if header := headers[name]:
            lines = iter([line for line in sheets[name] if line[0] >= header.number])
            yield from grid.table_records(path, lines, columns, "row")
        elif columns.renamed:
            raise ToCADError(f"{path} has no header with the columns {', '.join(columns.renamed.values())}")
        elif grid.index_header(sheets[name][: grid.HEADER_LINES]):
            yield from grid.bare_words(path, sheets[name][1:], "row", one_line=False)
        else:
            yield from below_any_header(
                path, grid.bare_words(path, sheets[name], "row", one_line=len(sheets[name]) == 1)
            )


def _sheets(path: Path, content: bytes) -> list[tuple[str, list[grid.Line]]]:
    import openpyxl

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > _MAX_UNPACKED:
            raise _unpacks_too_far(path)
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it leaves out
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            return [(sheet.title, _filled_rows(path, sheet)) for sheet in book.worksheets]
    except ToCADError:
        raise
    except Exception as error:  # damage surfaces from zip, XML or openpyxl
        raise ToCADError(f"{path} is not an .xlsx workbook that can be read ({error}): save it as CSV") from None


def _filled_rows(path: Path, sheet: Any) -> list[grid.Line]:
    sheet.reset_dimensions()  # some programs state a smaller size than the sheet has
    rows = []
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if grid.filled(cells):
            if number > MAX_LINES or grid.filled(cells[_MAX_SHEET_COLUMNS:]):
                raise ToCADError(f"{path} passes the limit of {MAX_LINES:,} rows and {_MAX_SHEET_COLUMNS} columns")
            rows.append((number, cells[:_MAX_SHEET_COLUMNS]))
    return rows


def _wanted(source: object, names: list[str], rows: int, columns: Columns) -> list[str]:
    if rows > MAX_LINES:
        raise ToCADError(f"{source} has more rows than the limit of {MAX_LINES:,}")
    try:
        _check_has_a_subject(names, columns)
    except ToCADError as error:
        raise ToCADError(f"{source}: {error}") from None
    return [names[place] for place in columns.places(names).values()]


def _check_has_a_subject(names: list[str], columns: Columns) -> None:
    if "task" not in columns.places(names) and not columns.names_a_subject(names):
        raise ToCADError(
            f"there is no word column, and no question with its answer, only {', '.join(map(str, names)):.200}: "
            "name them with --columns word=NAME, or --columns question=NAME,answer=NAME"
        )


def _arrow_records(source: object, top: Any, batches: Iterable[Any], columns: Columns) -> Iterator[Record]:
    """`top` is the first rows with every column, and `batches` all the rows with the columns that we read."""
    read = top.select([name for name in top.schema.names if columns.known([name])])
    features = datasets.Features.from_arrow_schema(read.schema)
    classes = {name: one.names for name, one in features.items() if isinstance(one, datasets.ClassLabel)}

    def with_class_names(row: dict[str, Any]) -> dict[str, Any]:
        for name, names in classes.items():
            if row[name] not in range(len(names)):
                raise ToCADError(f"{source}: a {name} of {row[name]} names no class, so it is hidden or missing")
            row[name] = names[row[name]]
        return row

    def rows_in(some: Iterable[Any]) -> Iterator[dict[str, Any]]:
        size = 0
        for batch in some:
            lengths = [_lengths_in(batch[name]) for name in batch.schema.names if columns.known([name])]
            if any(pyarrow.compute.max(one).as_py() > MAX_CELL for one in lengths):
                raise ToCADError(f"{source}: a cell is longer than the limit of {MAX_CELL:,} bytes")
            if (size := size + sum(pyarrow.compute.sum(one).as_py() for one in lengths)) > MAX_BYTES:
                raise ToCADError(f"{source} holds more text than the limit of {MAX_BYTES // 10**6} MB")
            yield from map(with_class_names, batch.to_pylist())

    rows = chain(rows_in([top]), islice(rows_in(batches), len(top), None))
    return mapping_records(source, enumerate(rows, 1), columns, "row")


def _lengths_in(column: Any) -> Any:
    """In bytes, and at least one figure."""
    column = column.combine_chunks() if isinstance(column, pyarrow.ChunkedArray) else column
    if pyarrow.types.is_dictionary(column.type):
        return _lengths_in(column.dictionary).take(column.indices).fill_null(0)
    is_text = column.type in (pyarrow.string(), pyarrow.large_string()) and len(column)
    return pyarrow.compute.binary_length(column).fill_null(0) if is_text else pyarrow.array([0] * max(1, len(column)))


def _unpacks_too_far(path: Path) -> ToCADError:
    return ToCADError(f"{path} unpacks to more than the limit of {_MAX_UNPACKED // 10**6} MB")
