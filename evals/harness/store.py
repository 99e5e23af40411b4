"""A run's folder: settings, prompts and rows appended as they finish, and a summary. See docs/formats.md."""

import gzip
import json
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from tocad.errors import ToCADError
from tocad.evals.harness import schema
from tocad.evals.harness.schema import is_final
from tocad.files import write_atomically, write_json

Record = dict[str, Any]


@dataclass
class Run:
    folder: Path
    settings: Record
    rows: list[Record]
    prompts: dict[str, Any]


def read_run(folder: Path) -> Run:
    try:
        settings = json.loads((folder / "settings.json").read_bytes())
        version = int(settings["format"])
    except (FileNotFoundError, NotADirectoryError):
        raise ToCADError(f"{folder} is not a run folder: it has no settings.json") from None
    except (ValueError, KeyError, TypeError):
        raise ToCADError(f"{folder / 'settings.json'} is damaged, or is not a run's settings") from None
    if version > schema.FORMAT:
        raise ToCADError(
            f"{folder} has run format {version}, and this release reads up to {schema.FORMAT}: upgrade tocad"
        )
    try:
        schema.check_settings(settings)
    except ValueError as error:
        raise ToCADError(f"{folder / 'settings.json'} is damaged ({error})") from None
    rows: dict[tuple[str, int], Record] = {}
    for row in _read_lines(folder / "rows.jsonl", schema.checked_row):
        if (key := (row["program"], row["index"])) not in rows or is_final(row) or not is_final(rows[key]):
            rows[key] = row  # a repeated line counts once
    for (program, task), count in Counter((row["program"], row["task"]) for row in rows.values()).items():
        if program not in settings["programs"] or count > settings["rows"]["per_task"].get(task, 0):
            raise ToCADError(f"{folder / 'rows.jsonl'} has {task} rows of {program} that are not this run's")
    prompts = dict(_read_lines(folder / "prompts.jsonl", schema.checked_prompt))
    return Run(folder, settings, list(rows.values()), prompts)


def _read_lines(path: Path, check: Callable[[Any], Any]) -> Iterator[Any]:
    packed = path.with_name(f"{path.name}.gz")
    if not (path.exists() or packed.exists()):
        return
    torn = None
    with path.open("rb") if path.exists() else _unpacked(packed) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            if torn:  # only the last line can be torn by a crash
                raise ToCADError(f"{path}, line {torn}; delete that line, and a resume runs its row again")
            try:
                yield check(json.loads(line))
            except ValueError as error:
                torn = f"{number} is damaged ({error})"


@contextmanager
def _unpacked(path: Path) -> Iterator[Iterable[bytes]]:
    try:
        with gzip.open(path) as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ToCADError(f"{path} is damaged ({error})") from None


class RunWriter:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._lock = threading.Lock()
        self._open = True

    def append(self, row: Record, prompts: dict[str, Any]) -> None:
        with self._lock:
            if not self._open:
                return
            if new := {name: messages for name, messages in prompts.items() if name not in self.run.prompts}:
                self._write("prompts.jsonl", _prompt_lines(new))  # first, so that no row names a missing prompt
                self.run.prompts.update(new)
            self._write("rows.jsonl", _lines([row]))
            self.run.rows.append(row)

    def close(self) -> None:
        with self._lock:
            if self._open:
                self._open = False
                with suppress(OSError):  # on a full disk, the rows stay as they were appended
                    write_atomically(self.run.folder / "rows.jsonl", _lines(schema.typical_first(self.run.rows)))

    def _write(self, name: str, content: bytes) -> None:
        try:
            with (self.run.folder / name).open("ab") as file:
                file.write(content)
        except OSError as error:
            self._open = False  # anything more would follow a torn line
            raise ToCADError(f"cannot write {self.run.folder / name}: {error.strerror}") from error


@contextmanager
def open_run(folder: Path, settings: Record, resume: Callable[[Run, Record], Run]) -> Iterator[RunWriter]:
    """Start a run. If the folder has finished rows, go on from what `resume` makes of them instead."""
    if folder.exists() and not folder.is_dir():
        raise ToCADError(f"{folder} is a file, and a run needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    run = Run(folder, json.loads(json.dumps({"format": schema.FORMAT, **settings})), [], {})
    with locked(folder):
        if any((folder / name).exists() for name in ("settings.json", "rows.jsonl", "prompts.jsonl", "summary.json")):
            earlier = read_run(folder)
            if finished := list(filter(is_final, earlier.rows)):
                run = resume(Run(folder, earlier.settings, finished, earlier.prompts), run.settings)
                kept = set(map(id, run.rows))
                if replaced := [row for row in finished if id(row) not in kept]:
                    with (folder / "replaced.jsonl").open("ab") as file:
                        file.write(_lines(replaced))
        # Rows go before the settings that vouch for them, except in a new folder, which the settings mark as a run.
        if (folder / "settings.json").exists():
            write_atomically(folder / "rows.jsonl", _lines(run.rows))
        write_json(folder / "settings.json", run.settings)
        write_atomically(folder / "prompts.jsonl", _prompt_lines(run.prompts))
        (folder / "rows.jsonl").touch()
        (folder / "summary.json").unlink(missing_ok=True)
        writer = RunWriter(run)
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


def _lines(records: Iterable[Record]) -> bytes:
    return b"".join(json.dumps(one).encode() + b"\n" for one in records)  # ASCII, so no reader splits at U+2028


def _prompt_lines(prompts: dict[str, Any]) -> bytes:
    return _lines({"id": name, "messages": messages} for name, messages in prompts.items())
