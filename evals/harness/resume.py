"""Going on with an earlier run: its settings must be today's, and its rows must read as they would today."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import dspy
from dspy.utils.exceptions import LMError

from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.evals.harness.entries import Entry
from tocad.evals.harness.row import run_row
from tocad.evals.harness.settings import Selection
from tocad.evals.harness.store import Record, Run
from tocad.files import digest
from tocad.models.backend import ChatRequest, Reply, without_system_role
from tocad.models.call_log import messages_of
from tocad.models.load import build_lm
from tocad.models.settings import API_PREFIX, ModelSettings
from tocad.programs.first_recipe import with_first_recipe
from tocad.programs.plus import ToCADPlus
from tocad.terminal import say

_MUST_MATCH = ("kind", "model", "seed", "rows", "programs")


def with_its_own_rows(selection: Selection, folder: Path) -> Selection:
    """A run that began with release 0.1's generated rows goes on with those."""
    try:
        began_with = json.loads((folder / "settings.json").read_bytes())["rows"]["fingerprint"]
    except (OSError, ValueError, KeyError, TypeError):  # no run yet, or a damaged one, which opening it reports
        return selection
    changed = selection.in_first_release if began_with != digest(selection.as_list) else None
    if changed and began_with == digest((first := changed()).as_list):
        say("The run goes on with the rows of release 0.1, with which it began.")
        return first
    return selection


def resumed(entries: Sequence[Entry], rows: Sequence[Row], earlier: Run, now: Record) -> Run:
    """An entry whose run began with release 0.1's prompts gets those."""
    for entry in entries:
        _keep_first_recipe(entry, earlier.settings, now)
    _check_same(earlier.folder, _as_now_recorded(earlier.settings, now), now)
    same_code = {name for name, code in earlier.settings.get("code", {}).items() if code and code == now["code"][name]}
    changed = {entry.name: entry for entry in entries if entry.name not in same_code}
    playback = _Playback(earlier.prompts)
    kept = [
        record
        for record in earlier.rows
        if record["program"] not in changed or playback.reads_alike(changed[record["program"]], rows, record)
    ]
    if stale := len(earlier.rows) - len(kept):
        say(
            f"The code that reads replies has changed, and {stale:,} finished rows now come out differently. "
            "They run again; the old lines are in replaced.jsonl."
        )
    settings = earlier.settings | {key: now[key] for key in ("format", "model", "code")}
    if now["model"].get("revision") is None and (known := earlier.settings["model"].get("revision")):
        settings["model"] = now["model"] | {"revision": known}  # so that a later resume can still compare
    return replace(earlier, settings=settings | {"price": now["price"] or settings.get("price")}, rows=kept)


def _keep_first_recipe(entry: Entry, earlier: Record, now: Record) -> None:
    began_with = earlier["programs"].get(entry.name)
    build = (
        partial(with_first_recipe, entry.program) if isinstance(entry.program, ToCADPlus) else entry.in_first_release
    )
    if build and began_with != now["programs"][entry.name]:
        first = replace(entry, program=build())
        first.shots = began_with["shots"] if began_with else first.shots
        if first.settings(list(now["rows"]["per_task"])) == began_with:
            say(f"{entry.name} goes on with the prompts of release 0.1, with which this run began.")
            entry.program, now["programs"][entry.name] = first.program, began_with


def _as_now_recorded(earlier: Record, now: Record) -> Record:
    model = dict(earlier["model"])
    if earlier["format"] == 1 and "server" in model:
        if "room for reasoning" in earlier.get("adaptations", ()):
            model["reasoning"] = "default"  # format 1 left a model's thinking on
        if now["model"].get("revision") in (model.get("revision") or "").split():
            model["revision"] = now["model"]["revision"]  # and took all of Ollama's models for the revision
    if "server" in model and None in (model.get("revision"), now["model"].get("revision")):
        model["revision"] = now["model"].get("revision")  # a server need not list its models
    return earlier | {"model": model}


def _check_same(folder: Path, earlier: Record, now: Record) -> None:
    old, new = ({key: settings[key] for key in _MUST_MATCH} for settings in (earlier, now))
    if difference := _first_difference(old, new):
        name, was, is_ = difference
        raise ToCADError(
            f"{folder} holds a run with different settings ({name} was {was}, now {is_}): use another --out"
        )


def _first_difference(old: Any, new: Any, name: str = "") -> tuple[str, Any, Any] | None:
    if isinstance(old, dict) and isinstance(new, dict):
        if old.keys() != new.keys() and name in ("programs", "rows.per_task"):
            return name, ", ".join(old), ", ".join(new)
        parts = (_first_difference(old.get(key), new.get(key), f"{name}.{key}".lstrip(".")) for key in old | new)
        return next(filter(None, parts), None)
    return None if old == new else (name, "not set" if old is None else old, "not set" if new is None else new)


class _Playback:
    """A backend that answers from one row's recorded calls, so that a program can be run again for free."""

    def __init__(self, prompts: dict[str, Any]) -> None:
        self.identity: dict[str, Any] = {}
        self.concurrency, self.thinking_room = 1, 0
        self.adaptations: frozenset[str] = frozenset()
        self._prompts = prompts
        self._calls: list[Any] = []
        self._lm = build_lm(ModelSettings(f"{API_PREFIX}playback", max_tokens=1), self)

    def reads_alike(self, entry: Entry, rows: Sequence[Row], record: Record) -> bool:
        self._calls = list(record["calls"])
        try:
            with dspy.context(lm=self._lm, trace=None, disable_history=True):
                run = run_row(entry, record["index"], rows[record["index"]])
        except (LMError, IndexError):  # it now asks something that was not asked then
            return False
        again = run.record(record["correct"])
        return all(again[key] == record[key] for key in ("answer", "verified", "stages", "error"))

    def load(self) -> None:
        """There is no model."""

    def unload(self) -> None:
        """There is no model."""

    def complete(self, request: ChatRequest) -> Reply:
        for call in self._calls:
            same_question = call["question"] == request.turns[-1]["content"]
            known = call["prompt"] in self._prompts  # format 1 kept only the question
            forms = (request.turns, without_system_role(request.turns))
            if messages_of(call, self._prompts) in forms if known else same_question:
                self._calls.remove(call)
                return Reply(call["reply"], call["finish"])
        raise LookupError("no recorded reply")
