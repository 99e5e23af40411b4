"""The shape of a run folder's records. Those of an earlier format get the fields that they lack."""

from collections.abc import Iterator
from typing import Any, Literal, get_args

import pydantic

from tocad.data.tasks import TASKS
from tocad.models.backend import Finish

FORMAT = 2
Status = Literal["correct", "wrong", "unreadable", "cut_off", "filtered", "aborted", "failed"]
STATUSES: tuple[str, ...] = get_args(Status)


class _Open(pydantic.BaseModel, extra="allow", strict=True):
    pass


class _Program(_Open):
    shots: int
    optimizer: str | None


class _Rows(_Open):
    per_task: dict[str, pydantic.PositiveInt]
    fingerprint: str


class _Model(_Open):
    name: str


class _Settings(_Open):
    kind: str
    model: _Model
    seed: int
    rows: _Rows
    programs: dict[str, _Program]
    data: dict[str, Any]


class _Call(_Open):
    id: str
    stage: str | None = None
    prompt: str | None = None
    question: str
    reply: str
    finish: Finish | None = None
    truncated: bool = False
    tokens_in: int | None = None
    tokens_out: int | None = None
    seconds: float = 0.0
    cached: bool = False
    served_by: str | None = None


class _Row(_Open):
    program: str
    index: pydantic.NonNegativeInt
    task: str
    expected: str
    answer: str | None
    correct: bool | None = None
    status: Status
    verified: bool | None = None
    error: str | None = None
    stages: dict[str, Any] = {}
    calls: list[_Call]


class _Prompt(_Open):
    id: str
    messages: list[dict[str, str]]


def is_final(row: dict[str, Any]) -> bool:
    """A resume runs the other rows again."""
    return row["status"] not in ("failed", "aborted")


def check_settings(settings: Any) -> None:
    _checked(_Settings, settings)


def checked_row(line: Any) -> dict[str, Any]:
    row = _checked(_Row, line)
    inputs = TASKS[row["task"]].inputs if row["task"] in TASKS else ()
    if absent := [name for name in inputs if not isinstance(row.get(name), str)]:
        raise ValueError(f"{absent[0]}: Field required")
    if is_final(row):
        row["correct"] = row["status"] == "correct"
    for call in row["calls"]:
        call["finish"] = call["finish"] or ("length" if call["truncated"] else "stop")
    return dict(line) | row  # in the order in which it was written


def checked_prompt(line: Any) -> tuple[str, list[dict[str, str]]]:
    prompt = _checked(_Prompt, line)
    return prompt["id"], prompt["messages"]


def typical_first(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Rows that show a new field or type come first: `datasets` takes a file's types from its beginning."""
    seen: set[Any] = set()
    first: list[dict[str, Any]] = []
    rest: list[dict[str, Any]] = []
    for row in rows:
        shapes = set(_shapes(row, ()))
        (rest if shapes <= seen else first).append(row)
        seen |= shapes
    return first + rest


def _shapes(value: Any, path: tuple[str, ...]) -> Iterator[Any]:
    if isinstance(value, dict):
        yield path, frozenset(value)
        for key, item in value.items():
            yield from _shapes(item, (*path, key))
    else:
        yield path, type(value)
        for item in value if isinstance(value, list) else ():
            yield from _shapes(item, (*path, "[]"))


def _checked(shape: type[_Open], value: Any) -> dict[str, Any]:
    try:
        return shape.model_validate(value).model_dump()
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
