"""Where ToCAD keeps its caches, and how it writes a file whole or not at all."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def cache_folder() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("TOCAD_CACHE") or base / "tocad").absolute()


def as_bytes(content: bytes | str) -> bytes:
    # A file name that is not UTF-8 reaches Python as lone surrogates. Escaped, they are valid in JSON too.
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def write_atomically(path: Path, content: bytes | str | Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.writelines([as_bytes(content)] if isinstance(content, bytes | str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def digest(value: Any) -> str:
    """A short, stable fingerprint of JSON-like data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:16]
