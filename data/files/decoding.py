"""From a file to its bytes, and from those to its text."""

import gzip
import io
import math
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from tocad.data.files.columns import MAX_BYTES
from tocad.errors import ToCADError

WINDOWS_WESTERN = "cp1252"
# Offered every code page, the library misreads half of all short Western lists, and random strings in UTF-8 too.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", WINDOWS_WESTERN]
_MOST_CHAOS = 0.05


def content_of(path: Path) -> bytes:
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


def decoded(source: object, content: bytes) -> tuple[str, str]:
    """The text and its encoding. Unicode is taken however odd its words, since odd words are our users' data."""
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    best = min(readings, key=lambda one: one.encoding == WINDOWS_WESTERN, default=None)
    if best is None or (best.encoding == WINDOWS_WESTERN and best.chaos > _MOST_CHAOS) or "\0" in str(best):
        raise ToCADError(f"{source} is not text in UTF-8, UTF-16 or Western Windows' encoding: save it as UTF-8")
    return str(best), best.encoding
