"""`evaluate`: programs, rows and models in; a run folder and a result out."""

import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import dspy

from tocad import __version__
from tocad.data.load import Data
from tocad.data.selection import Selection, select_rows
from tocad.data.tasks import row_id
from tocad.errors import ToCADError
from tocad.evals.harness.entry import Entry, check_inputs, entries_for, named_apart
from tocad.evals.harness.metric import Metric, exact_match
from tocad.evals.harness.migrate import FORMAT
from tocad.evals.harness.result import Result
from tocad.evals.harness.resume import resumed
from tocad.evals.harness.run_folder import Record, Records, Run, RunWriter, Settings, claimed
from tocad.evals.harness.scoring import Item, Scoring
from tocad.evals.harness.summary import summarize
from tocad.extras import versions_of
from tocad.files import write_json
from tocad.models.cache import ReplyCache
from tocad.models.call_log import Prompts
from tocad.models.describe import model_record, our_engine, price_of
from tocad.models.load import load_lm
from tocad.programs.calls.predictor import Predictor
from tocad.progress import showing_progress
from tocad.terminal import say


def evaluate(
    program: Any,
    data: Data | Selection,
    *,
    lm: Any = None,
    tasks: Sequence[str] | None = None,
    metric: Metric = exact_match,
    limit: int | None = None,
    repeats: int = 1,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
) -> Result:
    """Score programs, and record every call.

    Args:
        program: A name as `--program` takes it, a `dspy.Module`, or a list or dict of these.
        data: A `datasets.Dataset`, a DataFrame, a list of dicts, `"cute"`, a path, or None for generated words.
        lm: A `dspy.LM` or a model's name, or a list of these. By default, the configured LM.
        tasks: Those to score. By default, the data's own, or else the paper's three.
        metric: A DSPy metric that says whether an answer is right. By default, strict exact match.
        limit: How many random rows to take per task. By default, all.
        repeats: How often to run each row, for an LM that samples.
        seed: For that sample of rows, and for the edits drawn for a plain list of words.
        out: A folder that keeps the run. A later call runs only what it lacks.
    """
    if not isinstance(repeats, int) or repeats < 1:
        raise ToCADError(f"repeats must be a whole number from 1 up, not {repeats!r}")
    selection = data if isinstance(data, Selection) else select_rows(data, tasks=tasks, limit=limit, seed=seed)
    entries = entries_for(program, list(selection.per_task), seed=seed)
    lms = [_as_lm(one, entries, seed) for one in (lm if isinstance(lm, list | tuple) and lm else [lm])]
    plan = _Plan(entries, selection, metric, repeats, seed)
    plan.check(lms)
    runs = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out).expanduser()
        folders = model_folders(folder, [one.model for one in lms])
        hint = resume_note(folder) if out else None
        for place, one in enumerate(lms):
            runs.append(_run(plan, one, folders[place].absolute(), place, hint))
            if len(lms) > 1 and (engine := our_engine(one)):
                engine.backend.unload()
    by_program, by_model = isinstance(program, Mapping | list | tuple), isinstance(lm, list | tuple)
    return Result(runs, None if out is None else folder, by_program=by_program, by_model=by_model)


def resume_note(folder: object) -> str:
    return f"[Finished rows are kept: the same command with --out {folder} resumes.]"


def model_folders(folder: Path, models: Sequence[str]) -> list[Path]:
    """A run is of one model, so several models get a folder each."""
    names = [re.sub(r"[^\w.-]+", "-", model).strip("-.").lower()[-100:] or "model" for model in models]
    own = [folder / (f"{name}-{place + 1}" if name in names[:place] else name) for place, name in enumerate(names)]
    if not (folder / "settings.json").exists():
        return own if len(models) > 1 or (own[0] / "settings.json").exists() else [folder]
    if len(models) > 1:
        raise ToCADError(
            f"{folder} holds a run of one model, and several need a folder of their own: use another --out"
        )
    return [folder]


@dataclass(frozen=True)
class _Plan:
    entries: Sequence[Entry]
    selection: Selection
    metric: Metric
    repeats: int
    seed: int

    def check(self, lms: Sequence[Any]) -> None:
        """Say what is doubtful, and refuse what cannot work, before anything is paid for."""
        check_inputs(self.entries, self.selection.rows)
        for lm in lms if self.repeats > 1 else ():
            record = model_record(lm)
            if "seed" in record.get("extra_body", {}) or ("seed" in record and not our_engine(lm)):
                raise ToCADError(f"{lm.model} is given a fixed seed, so its repeats would all be alike: leave that out")
        if dspy.settings.adapter and any(
            isinstance(step, Predictor) for one in self.entries for step in one.program.predictors()
        ):
            adapter = type(dspy.settings.adapter).__name__
            say(f"warning: DSPy is configured with {adapter}, so our modules use it in place of their compact prompts")
        for entry in self.entries:
            if leaked := entry.leaked_words(self.selection.rows):
                some = ", ".join(leaked[:5])
                say(f"warning: {len(leaked)} of the scored words are among {entry.name}'s demos: {some}")

    def settings(self, lm: Any, place: int) -> Settings:
        selection = self.selection
        shared: dict[str, Any] = {"rows": {task: [count] * self.repeats for task, count in selection.per_task.items()}}
        if self.metric is not exact_match:
            shared["metric"] = getattr(self.metric, "__name__", type(self.metric).__name__)
        data = {"source": selection.source, "available": selection.available, "words": selection.words}
        settings = {
            "format": FORMAT,
            "kind": self.entries[0].kind,
            "model": model_record(lm),
            "seed": self.seed,
            "data": data | ({"skip": selection.skip} if selection.skip else {}),
            "programs": {entry.name: entry.settings(list(selection.per_task)) | shared for entry in self.entries},
            "price": price_of(lm),
            "versions": {"tocad": __version__} | versions_of(["dspy", "transformers", "torch"]),
            "place": place,
        }
        as_stored: Settings = json.loads(json.dumps(settings))
        return as_stored

    def items(self, entries: Sequence[Entry]) -> Iterator[Item]:
        for entry in entries:
            for repeat in range(self.repeats):
                yield from (Item(entry, place, row, repeat) for place, row in enumerate(self.selection.rows))


def _as_lm(lm: Any, entries: Sequence[Entry], seed: int) -> Any:
    if isinstance(lm, str | os.PathLike):
        return load_lm(os.fspath(lm), seed=seed)
    if lm is None:
        own = [predictor.lm for entry in entries for predictor in entry.program.predictors()]
        lm = own[0] if own and all(own) else dspy.settings.lm
    if not isinstance(lm, dspy.BaseLM):
        raise ToCADError("no model: give lm=tocad.load_lm() or any dspy.LM, or call dspy.configure(lm=...)")
    return lm


def _run(plan: _Plan, lm: Any, folder: Path, place: int, hint: str | None) -> Run:
    """The part of the folder's run that the plan asks for. Nothing else in it has been tested today."""
    with claimed(folder) as earlier, dspy.context(tocad_run_cache=ReplyCache(on_disk=False, in_memory=True)):
        plan = replace(plan, entries=named_apart(plan.entries, earlier.settings["programs"] if earlier else {}))
        asked = plan.settings(lm, place)
        run, replaced = Run(folder, asked), Records()
        if earlier:
            run, replaced = resumed(earlier, asked, plan.entries, plan.selection, lm, plan.metric)
        writer = RunWriter(run, replaced)
        try:
            _score_missing(plan, lm, writer)
        except BaseException as error:
            if hint and run.records:
                error.add_note(hint)
            with suppress(OSError):  # the disk may be what failed
                _finish(writer, lm)
            raise
        _finish(writer, lm)
    if run.settings["programs"] is asked["programs"]:  # a new run
        return run
    records = (_record_of(item, run) for item in plan.items(plan.entries))
    part = Run(folder, {**run.settings, "programs": asked["programs"]}, Records(filter(None, records)), run.prompts)
    if others := len(run.records) - len(part.records):
        say(f"The folder has {others:,} more rows, from earlier commands: `tocad report` shows them all.")
    return part


def _record_of(item: Item, run: Run) -> Record | None:
    return run.records.get(item.entry.name, row_id(item.row), item.repeat)


def _score_missing(plan: _Plan, lm: Any, writer: RunWriter) -> None:
    total = len(plan.entries) * len(plan.selection.rows) * plan.repeats
    done = sum(bool(_record_of(item, writer.run)) for item in plan.items(plan.entries)) if writer.run.records else 0
    if done:
        say(f"Resuming: {done:,} rows are already done.")
    engine = our_engine(lm)
    earlier_calls = engine.budget.calls if engine else 0  # a command's models share their budget

    def state() -> tuple[int, str]:
        calls = f"{engine.budget.calls - earlier_calls:,} model calls" if engine else ""
        return done + scoring.finished, ", ".join(filter(None, [calls, scoring.longest_wait()]))

    def save(record: Record, prompts: Prompts) -> None:
        writer.append(record, prompts)
        if scoring.finished in (1, total - done):
            show()

    # Variants of one program fill batches together. Programs run in turn, so that each one's time is its own.
    groups = [[entry] for entry in plan.entries] if plan.entries[0].kind == "programs" else [plan.entries]
    scoring = Scoring(lm, save, plan.metric)
    with showing_progress(lm.model, total, "rows", state) as show:
        for group in groups:
            scoring.run(item for item in plan.items(group) if not (done and _record_of(item, writer.run)))


def _finish(writer: RunWriter, lm: Any) -> None:
    writer.close()
    run, engine = writer.run, our_engine(lm)
    if adaptations := {*run.settings.get("adaptations", ()), *(engine.adaptations if engine else ())}:
        run.settings["adaptations"] = sorted(adaptations)
    calls = (call for record in run.records for call in record["calls"] if call["lm"] == lm.model)
    if ran_with := {name: value for call in calls for name, value in call.get("ran_with", {}).items()}:
        run.settings["model"]["ran_with"] = ran_with
    write_json(run.folder / "settings.json", run.settings)
    write_json(run.folder / "summary.json", summarize(run))
