"""From a run of any stored format to today's, in memory. No other code knows the earlier ones."""

from collections.abc import Callable
from typing import Any

from tocad.data.tasks import row_id
from tocad.models.secrets import hidden, shown_url

FORMAT = 3
Json = dict[str, Any]


def upgrade_run(stored: Json) -> tuple[Json, Callable[[Json], Json]]:
    """The settings, and the function that upgrades each record."""
    if stored["format"] == FORMAT:
        return stored, lambda record: record
    model = dict(stored["model"])
    if "server" in model:
        model["server"] = shown_url(model["server"])
    if "extra_body" in model:
        model["extra_body"] = hidden(model["extra_body"])
    programs = {
        name: described | {"rows": {task: [count] for task, count in stored["rows"]["per_task"].items()}}
        for name, described in stored["programs"].items()
    }
    settings = {key: value for key, value in stored.items() if key not in ("rows", "code")}
    places: dict[tuple[str, str], list[int]] = {}

    def upgrade_record(record: Json) -> Json:
        # Rows were known by their position, so one could stand twice. Its later copies become repeats.
        copies = places.setdefault((record["program"], row_id(record)), [])
        if record["index"] not in copies:
            copies.append(record["index"])
            if len(copies) > 1:
                planned = programs[record["program"]]["rows"][record["task"]]
                planned += [0] * (len(copies) - len(planned))
                planned[0] -= 1
                planned[len(copies) - 1] += 1
        if record["error"] and "server" in model:
            record["error"] = record["error"].replace(stored["model"]["server"], model["server"])
        calls = [_upgraded_call(call, model["name"]) for call in record["calls"]]
        return record | {"id": row_id(record), "repeat": copies.index(record["index"]), "calls": calls}

    return settings | {"format": FORMAT, "model": model, "programs": programs}, upgrade_record


def _upgraded_call(call: Json, model: str) -> Json:
    from_format_1 = {"prompt": None, "finish": "length" if call["truncated"] else "stop", "served_by": None}
    return from_format_1 | {"lm": call.get("served_by") or model, "options": None} | call
