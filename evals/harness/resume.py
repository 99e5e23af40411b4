"""Going on with an earlier run. A stored row is kept only if it would be the same today, and that is tested.

Each row of the programs that run now is played back from its recorded calls, which is free. Then a server is asked a
few rows again.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from typing import Any

from tocad.data.selection import Selection
from tocad.data.tasks import Row, inputs_of, row_id, solved_row
from tocad.errors import ToCADError
from tocad.evals.harness.entry import Entry, held_lms
from tocad.evals.harness.metric import Metric, exact_match, verdict_of
from tocad.evals.harness.playback import has_same_outputs, playback_of
from tocad.evals.harness.run_folder import Record, Records, Run, Settings, is_final
from tocad.evals.harness.same_model import check_same_model
from tocad.evals.harness.scoring import Item, Scoring
from tocad.models.call_log import Prompts, messages_of, stand_in
from tocad.models.describe import our_engine
from tocad.progress import showing_progress
from tocad.signatures.tasks import KNOWN_TASKS
from tocad.terminal import say


def resumed(
    earlier: Run, now: Settings, entries: Sequence[Entry], selection: Selection, lm: Any, metric: Metric
) -> tuple[Run, Records]:
    """The run to go on with, and the finished records that no longer hold."""
    finished, model = Records(filter(is_final, earlier.records)), earlier.settings["model"]
    if not finished:
        return Run(earlier.folder, now), finished
    places = {row_id(row): place for place, row in enumerate(selection.rows)}
    _check_can_grow(earlier, now, selection.rows, places)
    if len({model.get("revision"), now["model"].get("revision")} - {None}) > 1:
        say(f"{lm.model} is not the model that it was, so its {len(finished):,} rows move to replaced.jsonl.")
        return Run(earlier.folder, now, prompts=earlier.prompts), finished

    by_name = {entry.name: entry for entry in entries}
    others = (record for record in finished if record["program"] not in by_name)
    kept = Records(filter(None, (_by_todays_key(record, selection.answers, earlier.settings) for record in others)))

    def items() -> Iterator[Item]:
        for record in finished:
            if entry := by_name.get(record["program"]):
                place = places.get(record["id"])
                row = _row_of(record, selection.answers) if place is None else selection.rows[place]
                place = record["index"] if place is None else place
                yield Item(entry, place, row, record["repeat"], playback_of(record, earlier.prompts))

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
    run, engine = Run(earlier.folder, _grown(earlier.settings, now), kept, earlier.prompts), our_engine(lm)
    is_known_by_its_weights = bool(engine and not engine.settings.is_remote and model == now["model"])
    check_same_model(run, by_name, lm, metric, is_known=is_known_by_its_weights)
    replaced = Records(one for one in finished if not kept.get(one["program"], one["id"], one["repeat"]))
    if replaced:
        say(f"{len(replaced):,} finished rows now come out differently, and move to replaced.jsonl.")
    return run, replaced


def _by_todays_key(record: Record, answers: Mapping[str, str], settings: Settings) -> Record | None:
    """A row of a program that does not run now. None if only its own metric, which is not at hand, could score it."""
    truth = answers.get(record["id"], record["expected"])
    if truth == record["expected"] or settings["kind"] == "stages":  # a stage's truth is not the row's
        return record
    if "metric" in settings["programs"][record["program"]]:
        return None
    record["expected"] = truth
    if record["answer"] is not None:
        record["correct"] = verdict_of(exact_match, inputs_of(record), record)
        record["status"] = "correct" if record["correct"] else "wrong"
    return record


def _row_of(record: Record, answers: Mapping[str, str]) -> Row:
    """A row that today's sample lacks. The truth of a user's task may have changed too."""
    row = inputs_of(record)
    if "becomes" not in record and "inputs" not in record:
        return row | {"answer": answers.get(record["id"], record["expected"])}
    if row["task"] not in KNOWN_TASKS:
        raise ToCADError(
            f"the folder has rows of the task {row['task']}, which cannot be tested: name it in --task too"
        )
    return solved_row(row["task"], row | {"answer": answers.get(record["id"], record["expected"])})


def _put_stand_ins(entries: Sequence[Entry], stack: ExitStack) -> None:
    """For each LM that a program holds. One that it finds elsewhere is really called, which is no less true."""
    for module, name, lm in held_lms(entry.program for entry in entries):
        stack.callback(setattr, module, name, lm)
        setattr(module, name, stand_in(lm))


def _check_can_grow(earlier: Run, now: Settings, rows: Sequence[Row], places: dict[str, int]) -> None:
    def refuse(what: str) -> ToCADError:
        return ToCADError(f"{earlier.folder} holds {what}: use another --out")

    old, new = (
        {"kind": one["kind"], "seed": one["seed"], "skip": one["data"].get("skip", 0)}
        | {f"model.{key}": value for key, value in one["model"].items()}
        for one in (earlier.settings, now)
    )
    # The weights are compared later, and so is a device that was not recorded.
    for name in sorted((old | new).keys() - {"model.revision", "model.ran_with"} - ({"model.device"} - old.keys())):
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
