"""A run's folder: its settings, and the rows and prompts that are appended as they finish. See docs/formats.md."""

import gzip
import json
import sqlite3
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, TypeVar, get_args

import filelock
import pydantic
from typing_extensions import TypedDict

from tocad.data.tasks import task_of
from tocad.errors import ToCADError
from tocad.evals.harness.migrate import FORMAT, upgrade_run
from tocad.files import write_atomically, write_json
from tocad.models.backend import Turn
from tocad.models.call_log import Call, Prompts

T = TypeVar("T")
Json = dict[str, Any]
Status = Literal["correct", "wrong", "unreadable", "cut_off", "filtered", "aborted", "failed"]
STATUSES: tuple[Status, ...] = get_args(Status)
_OUR_FILES = ("settings.json", "rows.jsonl", "prompts.jsonl", "summary.json", "replaced.jsonl")
_with_other_keys = pydantic.with_config(extra="allow", strict=True)


@_with_other_keys
class Record(TypedDict):
    """One program's outcome on one row. It also holds the row's inputs, under their own names."""

    program: str
    id: str
    repeat: pydantic.NonNegativeInt
    index: pydantic.NonNegativeInt
    task: str
    expected: str
    answer: str | None
    correct: bool | None
    status: Status
    verified: bool | None
    error: str | None
    stages: Json
    ledger: NotRequired[list[Json]]
    calls: list[Call]


@_with_other_keys
class ProgramSettings(TypedDict):
    shots: int
    optimizer: str | None
    prompts: str
    options: NotRequired[Json]
    metric: NotRequired[str]
    tuning_calls: NotRequired[int]
    uses_python: NotRequired[bool]
    rows: dict[str, Annotated[list[pydantic.PositiveInt], pydantic.Field(min_length=1)]]
    """For each task, how many rows each repeat has."""


@_with_other_keys
class Settings(TypedDict):
    format: int
    kind: str
    model: Json
    seed: int
    data: Json
    programs: dict[str, ProgramSettings]
    price: list[float] | None
    versions: dict[str, str]
    adaptations: NotRequired[list[str]]
    place: NotRequired[int]
    """Among the models of one command."""


class _Prompt(TypedDict):
    id: str
    messages: Annotated[list[Turn], pydantic.Field(min_length=1)]


def is_final(record: Record) -> bool:
    """A resume runs the other rows again."""
    return record["status"] not in ("failed", "aborted")


class Records:
    """A run's records, one per program, row and repeat. They wait in a temporary database, so memory stays flat."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._lock = threading.Lock()
        self._database = sqlite3.connect("", check_same_thread=False)
        self._ask("CREATE TABLE records (program, id, repeat, task, place, line, PRIMARY KEY (program, id, repeat))")
        for record in records:
            self.put(record)

    def put(self, record: Record) -> None:
        key = _line(record["program"]), record["id"], record["repeat"]
        row = *key, _line(record["task"]), record["index"], _line(record)
        self._ask("REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?)", *row)

    def get(self, program: str, row_id: str, repeat: int) -> Record | None:
        found = self._ask(
            "SELECT line FROM records WHERE (program, id, repeat) = (?, ?, ?)", _line(program), row_id, repeat
        )
        return next((json.loads(line) for (line,) in found), None)

    def of(self, program: str, task: str) -> Iterator[Record]:
        """In the order of their sample."""
        query = "SELECT line FROM records WHERE (program, task) = (?, ?) ORDER BY repeat, place"
        yield from (json.loads(line) for (line,) in self._ask(query, _line(program), _line(task)))

    def __iter__(self) -> Iterator[Record]:
        yield from (json.loads(line) for (line,) in self._ask("SELECT line FROM records ORDER BY rowid"))

    def __len__(self) -> int:
        return int(self._ask("SELECT count(*) FROM records").fetchone()[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return Records, (list(self),)

    def __del__(self) -> None:
        self._database.close()

    def _ask(self, query: str, *values: object) -> sqlite3.Cursor:
        try:
            with self._lock:
                return self._database.execute(query, values)
        except sqlite3.OperationalError as error:
            raise ToCADError(f"cannot write to the folder for temporary files: {error}") from error


@dataclass
class Run:
    folder: Path
    settings: Settings
    records: Records = field(default_factory=Records)
    prompts: Prompts = field(default_factory=dict)

    def records_of(self, program: str) -> Iterator[Record]:
        for task in self.settings["programs"][program]["rows"]:
            yield from self.records.of(program, task)


def read_run(folder: Path) -> Run:
    path, rows_path = folder / "settings.json", folder / "rows.jsonl"
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise ToCADError(
                f"{folder} has run format {stored['format']}, and this release reads up to {FORMAT}: upgrade tocad"
            )
        settings, upgrade_record = upgrade_run(stored)
        run = Run(folder, _checked(_SETTINGS, settings))
    except (FileNotFoundError, NotADirectoryError):
        raise ToCADError(f"{folder} is not a run folder: it has no settings.json") from None
    except ToCADError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ToCADError(f"{path} is damaged, or is not a run's settings ({error})") from None
    for record in _read_lines(rows_path, lambda line: _checked_record(upgrade_record(line))):
        if is_final(record) or not run.records.get(record["program"], record["id"], record["repeat"]):
            run.records.put(record)  # a repeated line counts once
    run.settings = _checked(_SETTINGS, settings)  # upgrading the records may have corrected their counts
    for (program, task, repeat), count in Counter(
        (one["program"], one["task"], one["repeat"]) for one in run.records
    ).items():
        planned = settings["programs"].get(program, {}).get("rows", {}).get(task, [])
        if count > sum(planned[repeat : repeat + 1]):
            raise ToCADError(f"{rows_path} has {task} rows of {program} that are not this run's")
    for prompt in _read_lines(folder / "prompts.jsonl", lambda line: _checked(_PROMPT, line)):
        run.prompts[prompt["id"]] = prompt["messages"]
    return run


@contextmanager
def claimed(folder: Path) -> Iterator[Run | None]:
    """Keep other runs out of the folder, and yield the run that it holds."""
    if folder.exists() and not folder.is_dir():
        raise ToCADError(f"{folder} is a file, and a run needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".tocad.lock")  # the system holds it, so a killed run leaves none behind
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ToCADError(f"another run is writing to {folder}") from None
    try:
        yield read_run(folder) if any((folder / name).exists() for name in _OUR_FILES) else None
    finally:
        lock.release()


class RunWriter:
    def __init__(self, run: Run, replaced: Records) -> None:
        """Make the folder hold `run`. The `replaced` records are set aside first, so that a crash loses none."""
        self.run, self._lock, self._open = run, threading.Lock(), True
        if replaced:
            self._append("replaced.jsonl", replaced)
        # Rows go before the settings that vouch for them, except in a new folder, which the settings mark as a run.
        if (run.folder / "settings.json").exists():
            write_atomically(run.folder / "rows.jsonl", map(_line, run.records))
        write_json(run.folder / "settings.json", run.settings)
        write_atomically(run.folder / "prompts.jsonl", map(_line, _prompt_lines(run.prompts)))
        (run.folder / "rows.jsonl").touch()
        (run.folder / "summary.json").unlink(missing_ok=True)

    def append(self, record: Record, prompts: Prompts) -> None:
        with self._lock:
            if not self._open:
                return
            if new := {name: messages for name, messages in prompts.items() if name not in self.run.prompts}:
                self._append("prompts.jsonl", _prompt_lines(new))  # first, so that no row names a missing prompt
                self.run.prompts.update(new)
            self._append("rows.jsonl", [record])
            self.run.records.put(record)

    def close(self) -> None:
        with self._lock, suppress(OSError):  # on a full disk, the rows stay as they were appended
            was_open, self._open = self._open, False
            if was_open:
                write_atomically(self.run.folder / "rows.jsonl", map(_line, _typical_first(self.run.records)))

    def _append(self, name: str, values: Iterable[object]) -> None:
        try:
            with (self.run.folder / name).open("ab") as file:
                file.writelines(map(_line, values))
        except OSError as error:
            self._open = False  # anything more would follow a torn line
            raise ToCADError(f"cannot write {self.run.folder / name}: {error.strerror}") from error


_SETTINGS, _RECORD, _PROMPT = (
    pydantic.TypeAdapter(Settings),
    pydantic.TypeAdapter(Record),
    pydantic.TypeAdapter(_Prompt),
)


def _checked(shape: pydantic.TypeAdapter[T], value: Any) -> T:
    try:
        return shape.validate_python(value)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None


def _checked_record(line: Any) -> Record:
    record = _checked(_RECORD, line)
    inputs = task_of(record).inputs
    if absent := [name for name in inputs if not isinstance(record.get(name), str)]:
        raise ValueError(f"{absent[0]}: Field required")
    return record


def _read_lines(path: Path, check: Callable[[Any], T]) -> Iterator[T]:
    packed, torn = path.with_name(f"{path.name}.gz"), None
    if not (path.exists() or packed.exists()):
        return
    try:
        with path.open("rb") if path.exists() else gzip.open(packed) as file:
            for number, line in enumerate(file, 1):
                if not line.strip():
                    continue
                if torn:  # only the last line can be torn by a crash
                    raise ToCADError(f"{path}, line {torn}; delete that line, and a resume runs its row again")
                try:
                    yield check(json.loads(line))
                except (ValueError, LookupError, TypeError) as error:
                    torn = f"{number} is damaged ({error})"
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ToCADError(f"{packed} is damaged ({error})") from None


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"  # ASCII, so no reader splits at U+2028


def _prompt_lines(prompts: Prompts) -> list[_Prompt]:
    return [{"id": name, "messages": messages} for name, messages in prompts.items()]


def _typical_first(records: Records) -> Iterator[Record]:
    """Records that show a new field or type come first: `datasets` takes a file's types from its beginning."""
    seen: set[Any] = set()
    first = set()
    for place, record in enumerate(records):
        if not (shapes := set(_shapes(record, ()))) <= seen:
            seen |= shapes
            first.add(place)
            yield record
    yield from (record for place, record in enumerate(records) if place not in first)


def _shapes(value: Any, path: tuple[str, ...]) -> Iterator[Any]:
    yield path, frozenset(value) if isinstance(value, dict) else type(value)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _shapes(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _shapes(item, (*path, "[]"))
