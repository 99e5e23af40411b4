"""A run's folder: settings, rows appended as they finish, and a summary. See docs/formats.md."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from tocad.errors import ToCADError
from tocad.files import write_atomically, write_json

FORMAT = 1
Record = dict[str, Any]

_MUST_MATCH = ("kind", "model", "seed", "rows", "programs")
_ROW_KEYS = {"program", "index", "task", "word", "target", "new", "expected", "answer", "status", "stages", "calls"}


@dataclass
class Run:
    folder: Path
    settings: Record
    rows: list[Record]


def read_run(folder: Path) -> Run:
    try:
        settings = json.loads((folder / "settings.json").read_bytes())
        version = int(settings["format"])
    except (FileNotFoundError, NotADirectoryError):
        raise ToCADError(f"{folder} is not a run folder: it has no settings.json") from None
    except (ValueError, KeyError, TypeError):
        raise ToCADError(f"{folder / 'settings.json'} is damaged, or is not a run's settings") from None
    if version > FORMAT:
        raise ToCADError(f"{folder} has run format {version}, and this release reads up to {FORMAT}: upgrade tocad")
    if absent := [key for key in _MUST_MATCH if key not in settings]:
        raise ToCADError(f"{folder / 'settings.json'} is damaged: it has no {absent[0]!r}")
    return Run(folder, settings, list(_read_rows(folder / "rows.jsonl")))


def _read_rows(path: Path) -> Iterator[Record]:
    if not path.exists():
        return
    torn = None
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            if torn:  # only the last line can be torn by a crash
                raise ToCADError(f"{path}, line {torn}: not a row; delete that line to run the row again")
            try:
                row = json.loads(line)
            except ValueError:
                row = None
            if isinstance(row, dict) and row.keys() >= _ROW_KEYS:
                yield row
            else:
                torn = number


class RunWriter:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._path = run.folder / "rows.jsonl"
        self._lock = threading.Lock()
        self._open = True

    def append(self, row: Record) -> None:
        with self._lock:
            if not self._open:
                return
            try:
                with self._path.open("ab") as file:
                    file.write(_line(row))
            except OSError as error:
                self._open = False  # anything more would follow a torn line
                raise ToCADError(f"cannot write {self._path}: {error.strerror}") from error
            self.run.rows.append(row)

    def close(self) -> None:
        with self._lock:
            self._open = False


@contextmanager
def open_run(folder: Path, settings: Record) -> Iterator[RunWriter]:
    """Start or resume a run. Rows whose calls failed are dropped, to be tried again."""
    if folder.exists() and not folder.is_dir():
        raise ToCADError(f"{folder} is a file, and a run needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    settings = json.loads(json.dumps({"format": FORMAT, **settings}))
    with locked(folder):
        finished: list[Record] = []
        if any((folder / name).exists() for name in ("settings.json", "rows.jsonl", "summary.json")):
            earlier = read_run(folder)
            finished = [row for row in earlier.rows if row["status"] != "failed"]
            if finished:
                _check_same(folder, earlier.settings, settings)
                settings = {**earlier.settings, "price": settings["price"] or earlier.settings.get("price")}
        write_json(folder / "settings.json", settings)
        write_atomically(folder / "rows.jsonl", b"".join(map(_line, finished)))
        (folder / "summary.json").unlink(missing_ok=True)
        writer = RunWriter(Run(folder, settings, finished))
        try:
            yield writer
        finally:
            writer.close()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The operating system holds the lock, so a killed run leaves none behind."""
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ToCADError(f"another run is writing to {folder}") from None
    try:
        yield
    finally:
        lock.release()


def _line(row: Record) -> bytes:
    return json.dumps(row).encode() + b"\n"  # ASCII, so that no reader splits it at U+2028


def _check_same(folder: Path, earlier: Record, now: Record) -> None:
    for key in _MUST_MATCH:
        old, new, name = earlier[key], now[key], key
        while isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys() and old != new:
            part = next(part for part in old if old[part] != new[part])
            old, new, name = old[part], new[part], f"{name}.{part}"
        if old != new:
            was, is_ = (", ".join(value) if isinstance(value, dict) else value for value in (old, new))
            raise ToCADError(
                f"{folder} holds a run with different settings ({name} was {was}, now {is_}): use another --out"
            )
