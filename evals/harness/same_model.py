"""Whether a server still has the model that gave a run's rows. It cannot prove its weights, so it is asked again."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dspy
from dspy.clients.requests import build_request

from tocad.data.tasks import inputs_of, kind_of, subject_of
from tocad.errors import ToCADError
from tocad.evals.harness.entry import Entry
from tocad.evals.harness.metric import Metric, exact_match
from tocad.evals.harness.playback import playback_of
from tocad.evals.harness.run_folder import Record, Run
from tocad.evals.harness.scoring import Item, Scoring
from tocad.models.call_log import Prompts, messages_of, stand_in
from tocad.models.turns import NOT_TEXT, request_from, text_of
from tocad.programs.calls.answers import read_answer
from tocad.terminal import say

# An unchanged model that samples gives a row five other outcomes at most once in 15, and so stops about one resume
# in 75 at worst. One that repeats itself stops none.
_ROWS, _TRIES, _TOLERATED_SHARE = 8, 5, 1 / 4


def check_same_model(run: Run, entries: Mapping[str, Entry], lm: Any, metric: Metric, *, is_known: bool) -> None:
    """Raises if some program's rows show another model. `is_known` says that `lm` itself needs no check."""
    for program in run.settings["programs"]:
        records = run.records_of(program)
        if entry := entries.get(program):
            doubtful = (one for one in records if any(not is_known or call["lm"] != lm.model for call in one["calls"]))
            asked = [(_item_for(entry, record), record) for record in _a_few(doubtful)]
        else:
            asked = [] if is_known else _last_calls(_a_few(records), run, lm)
        if not asked:
            continue
        say(f"Asking {len(asked)} finished rows of {program} again, to see whether the model is the same.")
        changed = _changed(asked, lm, metric if entry else exact_match)
        if changed > _TOLERATED_SHARE * len(asked):
            raise ToCADError(
                f"{lm.model} is not the model that gave the rows in {run.folder}: {changed} of {len(asked)} rows of "
                f"{program} now come out differently each time. They are kept as they were: use another --out"
            )


def _a_few(records: Iterable[Record]) -> list[Record]:
    """An id is a hash, so these are a sample of every task."""
    return heapq.nsmallest(_ROWS, records, key=lambda record: (record["repeat"], record["id"]))


def _item_for(entry: Entry, record: Record) -> Item:
    return Item(entry, record["index"], inputs_of(record) | {"answer": record["expected"]}, record["repeat"])


def _changed(asked: Sequence[tuple[Item, Record]], lm: Any, metric: Metric) -> int:
    """How many rows keep giving another outcome: the other verdict, or one other answer."""
    suspects: list[tuple[Item, Record, list[Record]]] = [(item, stored, []) for item, stored in asked]
    for _ in range(_TRIES):
        with dspy.context(tocad_uses_cache=False):
            fresh = _records_of([item for item, _, _ in suspects], lm, metric)
        tried = [(item, stored, [*tries, new]) for (item, stored, tries), new in zip(suspects, fresh, strict=True)]
        suspects = [(item, stored, tries) for item, stored, tries in tried if _differs(stored, tries)]
    return len(suspects)


def _differs(stored: Record, tries: Sequence[Record]) -> bool:
    verdicts, answers = {one["correct"] for one in tries}, {one["answer"] for one in tries}
    return stored["correct"] not in verdicts or (len(answers) == 1 and stored["answer"] not in answers)


def _records_of(items: Sequence[Item], lm: Any, metric: Metric) -> list[Record]:
    """In their order."""
    records: dict[int, Record] = {}

    def keep(record: Record, _prompts: Prompts) -> None:
        if record["correct"] is None:
            raise ToCADError(record["error"])
        records[record["index"]] = record

    Scoring(lm, keep, metric).run(item._replace(place=place) for place, item in enumerate(items))
    return [records[place] for place in range(len(items))]


def _last_calls(records: Sequence[Record], run: Run, lm: Any) -> list[tuple[Item, Record]]:
    """For a program that the command does not name, each row's last call stands in for the row."""
    extensions, asked = build_request(lm, ".").config.extensions, []
    for record in records:
        for call in [one for one in record["calls"] if one["lm"] == lm.model][-1:]:
            options = call["options"] or {"temperature": run.settings["model"].get("temperature", 0)}
            if NOT_TEXT not in options:
                request = request_from(lm.model, messages_of(call, run.prompts) or [], options, extensions)
                item = _item_for(Entry(record["program"], _OneCall(request, record), 0), record)._replace(repeat=0)
                playback = playback_of({**record, "calls": [{**call, "options": None}]}, run.prompts)
                (stored,) = _records_of([item._replace(playback=playback)], stand_in(lm), exact_match)
                asked.append((item, stored))
    return asked


class _OneCall(dspy.Module):
    def __init__(self, request: Any, record: Record) -> None:
        super().__init__()
        self._request, self._source = request, subject_of(record)
        self._kind = kind_of({**record, "answer": record["expected"]})

    def forward(self) -> str:
        reply = text_of(dspy.settings.lm(self._request))
        return read_answer(reply, self._source, self._kind) or reply
