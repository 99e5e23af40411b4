"""From a user's file to numbered records of text. Its first bytes tell its kind, whatever its name."""

from collections.abc import Iterator
from pathlib import Path

from tocad.data.files import typed
from tocad.data.files.columns import Columns
from tocad.data.files.decoding import content_of
from tocad.data.files.text import text_records
from tocad.data.rows import Record
from tocad.errors import ToCADError


def read_records(path: Path, columns: Columns) -> Iterator[Record]:
    """A plain list of words gives the one column `word`."""
    content = content_of(path)
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        return typed.parquet_records(path, content, columns)
    if content.startswith((b"ARROW1\0\0", b"\xff\xff\xff\xff")):
        return typed.arrow_records(path, content, columns)
    if content.startswith(b"PK\x03\x04"):
        return typed.workbook_records(path, content, columns)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ToCADError(f"{path} is an old or locked workbook: save it as .xlsx or CSV")
    if content.startswith(b"PAR1\x15"):
        raise ToCADError(f"{path} is a Parquet file that has lost its end")
    return text_records(path, content, columns)
