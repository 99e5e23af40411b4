"""`evaluate`: programs, rows and models in; a run folder and a result out."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import dspy

from tocad.data.load import Data
from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.evals.harness.dispatch import Item, score
from tocad.evals.harness.entries import Entry, check_inputs
from tocad.evals.harness.lookup import entries_for, fit_for
from tocad.evals.harness.progress import showing_progress
from tocad.evals.harness.result import Result
from tocad.evals.harness.resume import resumed, with_its_own_rows
from tocad.evals.harness.settings import Selection, run_settings, select_rows
from tocad.evals.harness.store import Record, Run, RunWriter, open_run
from tocad.evals.harness.summary import summarize
from tocad.files import write_json
from tocad.models.describe import our_engine
from tocad.models.load import load_lm
from tocad.programs.calls.step import Step
from tocad.terminal import say


def evaluate(
    program: Any,
    data: Data | Selection,
    *,
    lm: Any = None,
    limit: int | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
) -> Result:
    """Score programs by strict exact match, and record every call.

    Args:
        program: A name as `--program` takes it, a `dspy.Module`, or a list or dict of these.
        data: A `datasets.Dataset`, a list of dicts, `"cute"`, a path, or None for generated words.
        lm: A `dspy.LM` or a model's name, or a list of these. By default, the configured LM.
        limit: How many random rows to take per task. By default, all.
        seed: For that sample, and for the edits drawn for a plain list of words.
        out: A folder that keeps the run. The same call resumes it.
    """
    selection = data if isinstance(data, Selection) else select_rows(data, limit=limit, seed=seed)
    tasks = list(selection.per_task)
    entries = [fit_for(entry, tasks) for entry in entries_for(program, tasks, seed=seed)]
    lms = [_as_lm(one, entries, seed) for one in (lm if isinstance(lm, list | tuple) and lm else [lm])]
    _check(entries, selection)
    runs = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out).expanduser()
        try:
            for one, place in zip(lms, _folders(folder, lms), strict=True):
                runs.append(_run(entries, selection, one, seed, place))
                if len(lms) > 1 and (engine := our_engine(one)):
                    engine.backend.unload()
        except (Exception, KeyboardInterrupt) as error:
            if out is not None and any(file.stat().st_size for file in _row_files(folder)):
                error.add_note(resume_note(folder))
            raise
    by_program, by_model = isinstance(program, Mapping | list | tuple), isinstance(lm, list | tuple)
    return Result(runs, None if out is None else folder, by_program=by_program, by_model=by_model)


def resume_note(folder: object) -> str:
    return f"[Finished rows are kept: the same command with --out {folder} resumes.]"


def _as_lm(lm: Any, entries: Sequence[Entry], seed: int) -> Any:
    if isinstance(lm, str | os.PathLike):
        return load_lm(os.fspath(lm), seed=seed)
    if lm is None:
        own = [predictor.lm for entry in entries for predictor in entry.program.predictors()]
        lm = own[0] if own and all(own) else dspy.settings.lm
    if not isinstance(lm, dspy.BaseLM):
        raise ToCADError("no model: give lm=tocad.load_lm() or any dspy.LM, or call dspy.configure(lm=...)")
    return lm


def _check(entries: Sequence[Entry], selection: Selection) -> None:
    """Say what is doubtful, and refuse what cannot work, before anything is paid for."""
    rows = selection.as_list
    check_inputs(entries, rows)
    if dspy.settings.adapter and any(isinstance(one, Step) for entry in entries for one in entry.program.predictors()):
        adapter = type(dspy.settings.adapter).__name__
        say(f"warning: DSPy is configured with {adapter}, so our modules use it in place of their compact prompts")
    for entry in entries:
        if leaked := entry.leaked_words(rows):
            say(f"warning: {len(leaked)} of the scored words are among {entry.name}'s demos: {', '.join(leaked[:5])}")


def _folders(folder: Path, lms: Sequence[Any]) -> list[Path]:
    """A run is of one model, so several models get a folder each."""
    if len(lms) == 1:
        return [folder]
    if (folder / "settings.json").exists():
        raise ToCADError(
            f"{folder} holds a run of one model, and several need a folder of their own: use another --out"
        )
    names = [re.sub(r"[^\w.-]+", "-", lm.model).strip("-.").lower()[-100:] or "model" for lm in lms]
    return [folder / (f"{name}-{place + 1}" if name in names[:place] else name) for place, name in enumerate(names)]


def _row_files(folder: Path) -> list[Path]:
    return [*folder.glob("rows.jsonl"), *folder.glob("*/rows.jsonl")]


def _run(entries: Sequence[Entry], selection: Selection, lm: Any, seed: int, folder: Path) -> Run:
    selection = with_its_own_rows(selection, folder)
    rows, entries = selection.as_list, list(map(replace, entries))  # a resume may give an entry its earlier prompts
    with open_run(folder, run_settings(entries, selection, lm, seed), partial(resumed, entries, rows)) as writer:
        try:
            _score_missing(entries, rows, lm, writer)
        except BaseException:
            with suppress(OSError):  # the disk may be what failed
                _write_summary(writer, lm)
            raise
        _write_summary(writer, lm)
    return writer.run


def _score_missing(entries: Sequence[Entry], rows: list[Row], lm: Any, writer: RunWriter) -> None:
    done = {(row["program"], row["index"]) for row in writer.run.rows}
    if done:
        say(f"Resuming: {len(done):,} rows are already done.")
    groups = [
        [Item(entry, *pair) for pair in enumerate(rows) if (entry.name, pair[0]) not in done] for entry in entries
    ]
    if entries[0].kind != "programs":  # together they fill batches; one after another, each program's time is its own
        groups = [[item for group in groups for item in group]]
    engine = our_engine(lm)
    earlier_calls = engine.budget.calls if engine else 0  # a command's models share their budget
    calls = (lambda: engine.budget.calls - earlier_calls) if engine else None
    with showing_progress(lm.model, len(done), len(entries) * len(rows), calls) as advance:

        def save(record: Record, prompts: dict[str, Any]) -> None:
            writer.append(record, prompts)
            advance()

        for items in filter(None, groups):
            score(items, lm, save)


def _write_summary(writer: RunWriter, lm: Any) -> None:
    writer.close()
    run, engine = writer.run, our_engine(lm)
    if adaptations := {*run.settings.get("adaptations", ()), *(engine.adaptations if engine else ())}:
        run.settings["adaptations"] = sorted(adaptations)
        write_json(run.folder / "settings.json", run.settings)
    write_json(run.folder / "summary.json", summarize(run))
