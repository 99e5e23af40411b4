"""From a user's file to numbered records of text. Its first bytes tell its kind, whatever its name."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

from tocad.data.files import typed
from tocad.data.files.columns import MAX_BYTES, Columns
from tocad.data.files.text import text_records
from tocad.data.rows import Record
from tocad.errors import ToCADError


def read_records(path: Path, columns: Columns) -> Iterator[Record]:
    """A plain list of words gives the one column `word`."""
    content = _content_of(path)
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


def _content_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if content.startswith(b"\x1f\x8b") and len(content) <= MAX_BYTES:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ToCADError(f"{path} is a damaged gzip file: {error}") from None
    except OSError as error:
        raise ToCADError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise ToCADError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    return content
