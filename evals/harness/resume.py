"""Going on with an earlier run. A stored row is kept only if it would be the same today, and that is tested.

Each row of the programs that run now is played back from its recorded calls, which is free. A server is asked some
of those calls again.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from typing import Any

from dspy.clients.requests import build_request

from tocad.data.tasks import TASKS, Row, inputs_of, row_id, solved_row
from tocad.errors import ToCADError
from tocad.evals.harness.entry import Entry, held_lms
from tocad.evals.harness.metric import Metric
from tocad.evals.harness.run_folder import Json, Record, Records, Run, Settings, is_final
from tocad.evals.harness.scoring import Item, Scoring
from tocad.models.backend import Turn, without_system_role
from tocad.models.call_log import Call, Playback, Prompts, messages_of, stand_in
from tocad.models.describe import concurrency_of, our_engine
from tocad.models.engine import Engine
from tocad.models.spot_check import Witness, Witnesses, is_same_model
from tocad.models.turns import NOT_TEXT
from tocad.progress import showing_progress
from tocad.terminal import say

_OUTPUTS = ("answer", "verified", "stages", "error")


def resumed(
    earlier: Run, now: Settings, entries: Sequence[Entry], rows: Sequence[Row], lm: Any, metric: Metric
) -> tuple[Run, Records]:
    """The run to go on with, and the finished records that no longer hold."""
    finished = Records(filter(is_final, earlier.records))
    if not finished:
        return Run(earlier.folder, now), finished
    places = {row_id(row): place for place, row in enumerate(rows)}
    _check_can_grow(earlier, now, rows, places)
    recording = Recording(earlier)
    if not _has_same_weights(earlier.settings["model"], now["model"], recording, lm):
        say(f"{lm.model} is not the model that it was, so its {len(finished):,} rows move to replaced.jsonl.")
        return Run(earlier.folder, now, prompts=earlier.prompts), finished

    by_name = {entry.name: entry for entry in entries}
    kept = Records(record for record in finished if record["program"] not in by_name)

    def items() -> Iterator[Item]:
        for record in finished:
            if entry := by_name.get(record["program"]):
                place = places.get(record["id"])
                row = _row_of(record) if place is None else rows[place]
                place = record["index"] if place is None else place
                yield Item(entry, place, row, record["repeat"], recording.playback_of(record))

    def keep_if_alike(record: Record, prompts: Prompts) -> None:
        if record["correct"] is None:  # a server that had to be asked did not answer
            raise ToCADError(record["error"])
        if has_same_outputs(record, finished.get(record["program"], record["id"], record["repeat"])):
            kept.put(record)
            earlier.prompts.update(prompts)

    with ExitStack() as stack:
        _put_stand_ins(entries, stack)
        scoring = Scoring(stand_in(lm), keep_if_alike, metric)
        total = len(finished) - len(kept)
        with showing_progress("replaying", total, "rows", lambda: (scoring.finished, scoring.longest_wait())):
            scoring.run(items())
    replaced = Records(one for one in finished if not kept.get(one["program"], one["id"], one["repeat"]))
    if replaced:
        say(f"{len(replaced):,} finished rows now come out differently, and move to replaced.jsonl.")
    return Run(earlier.folder, _grown(earlier.settings, now), kept, earlier.prompts), replaced


def _row_of(record: Record) -> Row:
    """A row that today's sample lacks. The truth of a user's rule may have changed too."""
    row = inputs_of(record)
    if "becomes" not in record:
        return row | {"answer": record["expected"]}
    if row["task"] not in TASKS:
        raise ToCADError(
            f"the folder has rows of the rule {row['task']}, which cannot be tested: name it in --task too"
        )
    return solved_row(row["task"], row)


def has_same_outputs(record: Any, other: Any) -> bool:
    return all(record[key] == other[key] for key in _OUTPUTS)


class Recording:
    """The calls of a stored run, by the LM that they went to."""

    def __init__(self, run: Run) -> None:
        self._prompts, self._lock = run.prompts, threading.Lock()
        self.verdicts: dict[str, bool] = {}
        """Whether each LM is still the one that was recorded."""
        self._witnesses: dict[str, Witnesses] = {}
        temperature = run.settings["model"].get("temperature", 0)
        for record in run.records:
            for place, call in enumerate(record["calls"]):
                witnesses, options = self._witnesses.setdefault(call["lm"], Witnesses()), call["options"]
                if options is None and place == 0:  # a first call is no retry, so it had the run's own temperature
                    options = {"temperature": temperature, "max_tokens": call["tokens_out"] or None}
                turns = messages_of(call, run.prompts)
                if turns and options is not None and NOT_TEXT not in options and call["finish"] != "filtered":
                    witnesses.offer(call["id"], Witness(turns, options, call["reply"]))

    def is_repeated_by(self, name: str, lm: Any) -> bool:
        with self._lock:
            if name in self._witnesses and name not in self.verdicts:
                say(f"Asking {name} some of the stored prompts again, to see whether it is the same model.")
                lm = lm.new_lm() if isinstance(lm, Engine) else lm
                extensions = build_request(lm, ".").config.extensions
                self.verdicts[name] = is_same_model(lm, self._witnesses[name].chosen, concurrency_of(lm), extensions)
            return self.verdicts.get(name, True)

    def playback_of(self, record: Record) -> Playback:
        unused, lock = list(record["calls"]), threading.Lock()

        def play(name: str, lm: Any, turns: list[Turn], options: Json) -> Call | None:
            with lock:
                call = next((one for one in unused if one["lm"] == name and self._asks(one, turns, options)), None)
                if call is None:
                    return None
                unused.remove(call)
            is_local = isinstance(lm, Engine) and not lm.settings.is_remote  # then its name tells its weights
            return call if is_local or self.is_repeated_by(name, lm) else None

        return play

    def _asks(self, call: Call, turns: list[Turn], options: Json) -> bool:
        sent = messages_of(call, self._prompts)
        return call["options"] in (options, None) and sent in (turns, without_system_role(turns))


def _has_same_weights(earlier: Json, now: Json, recording: Recording, lm: Any) -> bool:
    if earlier.get("revision") and now.get("revision") and earlier["revision"] != now["revision"]:
        return False
    engine = our_engine(lm)
    if engine and not engine.settings.is_remote and earlier == now:
        return True
    return recording.is_repeated_by(lm.model, lm)


def _put_stand_ins(entries: Sequence[Entry], stack: ExitStack) -> None:
    """For each LM that a program holds. One that it finds elsewhere is really called, which is no less true."""
    for module, name, lm in held_lms(entry.program for entry in entries):
        stack.callback(setattr, module, name, lm)
        setattr(module, name, stand_in(lm))


def _check_can_grow(earlier: Run, now: Settings, rows: Sequence[Row], places: dict[str, int]) -> None:
    def refuse(what: str) -> ToCADError:
        return ToCADError(f"{earlier.folder} holds {what}: use another --out")

    old, new = (
        {"kind": one["kind"], "seed": one["seed"]} | {f"model.{key}": value for key, value in one["model"].items()}
        for one in (earlier.settings, now)
    )
    # The weights are compared later, and so is a device that was not recorded.
    for name in sorted((old | new).keys() - {"model.revision"} - ({"model.device"} - old.keys())):
        if old.get(name) != new.get(name):
            raise refuse(
                f"a run with different settings ({name} was {old.get(name, 'not set')}, now {new.get(name, 'not set')})"
            )
    if any(messages_of(call, earlier.prompts) is None for record in earlier.records for call in record["calls"]):
        raise refuse("a run without its prompts, which can be reported but not continued")

    # Of two samples of the same data, the larger contains the smaller.
    sizes = {
        task: max(_counts(earlier.settings, task))
        for one in earlier.settings["programs"].values()
        for task in one["rows"]
    }
    others = {(record["task"], record["id"]) for record in earlier.records if record["id"] not in places}
    for task in dict.fromkeys(row["task"] for row in rows):
        size, source = max(_counts(now, task)), earlier.settings["data"]["source"]
        has_others = sum(its == task for its, _ in others) > max(0, sizes.get(task, 0) - size)
        if has_others or (task not in sizes and source != now["data"]["source"]):
            raise refuse(f"other rows, from {source}")


def _counts(settings: Settings, task: str) -> list[int]:
    return [count for program in settings["programs"].values() for count in program["rows"].get(task, ())]


def _grown(earlier: Settings, now: Settings) -> Settings:
    programs = dict(earlier["programs"])
    for name, described in now["programs"].items():
        planned = dict(programs[name]["rows"]) if name in programs else {}
        for task, counts in described["rows"].items():
            planned[task] = list(map(max, zip_longest(planned.get(task, ()), counts, fillvalue=0)))
        programs[name] = {**described, "rows": planned}
    model = now["model"]
    if known := earlier["model"].get("revision"):  # a server's listing may fail today, and work next time
        model = model | {"revision": known}
    return {**earlier, **now, "model": model, "programs": programs, "price": now["price"] or earlier["price"]}
