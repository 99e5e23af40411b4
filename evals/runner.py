"""One run from start to summary: open its folder, score what is missing, and say what came of it."""

import argparse
import json
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, ProgressColumn

from tocad import __version__
from tocad.command import say
from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.evals.scoring import Item, score
from tocad.evals.store import Record, RunWriter, open_run
from tocad.evals.summary import aligned, model_label, summarize, summary_table
from tocad.evals.trials import Trial
from tocad.files import digest, write_json
from tocad.models.names import API_PREFIX
from tocad.models.prices import price_per_million


class _Calls(ProgressColumn):
    """Batched rows finish together, so this count is the early sign of life."""

    def __init__(self, lm: Any) -> None:
        super().__init__()
        self._engine = lm.engine

    def render(self, task: Any) -> str:
        return f"{self._engine.budget.calls:,} model calls"


def run_trials(
    kind: str, trials: Sequence[Trial], rows: list[Row], data: Record, lm: Any, args: argparse.Namespace
) -> Record:
    """Returns the summary, after printing it. Raises if the run is not complete."""
    folder = Path(args.out).expanduser() if args.out else _new_folder()
    settings = _settings(kind, trials, rows, data, lm, args)
    if len(rows) < data["available"]:
        say(f"A random sample: {len(rows):,} of {data['available']:,} rows. Use --limit N or --limit all for more.")
    for trial in trials:
        if leaked := trial.leaked_words(rows):
            say(f"warning: {len(leaked)} of the scored words are among {trial.name}'s demos: {', '.join(leaked[:5])}")
    resume = f"[Finished rows are kept: the same command with --out {folder} resumes.]"
    with open_run(folder, settings) as writer:
        try:
            _score_missing(trials, rows, lm, writer, together=kind != "programs")
        except (Exception, KeyboardInterrupt) as error:
            if writer.run.rows:
                error.add_note(resume)
            with suppress(OSError):  # the disk may be what failed
                _write_summary(writer, lm)
            raise
        summary = _write_summary(writer, lm)
    _print(summary, folder, as_json=args.json)
    if failed := [row for row in writer.run.rows if row["status"] == "failed"]:
        raise ToCADError(f"the run is incomplete: {len(failed)} rows failed ({failed[0]['error']}) {resume}")
    return summary


def _settings(
    kind: str, trials: Sequence[Trial], rows: list[Row], data: Record, lm: Any, args: argparse.Namespace
) -> Record:
    per_task = Counter(row["task"] for row in rows)
    listed = getattr(lm.engine.inner, "is_openai", False) and price_per_million(lm.model.removeprefix(API_PREFIX))
    return {
        "kind": kind,
        "model": {"name": lm.model, **lm.engine.inner.identity},
        "seed": args.seed,
        "rows": {"per_task": per_task, "fingerprint": digest(rows)},
        "programs": {trial.name: trial.settings(per_task) for trial in trials},
        "data": {**data, "words": args.words},
        "price": args.price or listed or None,
        "versions": {"tocad": __version__}
        | {name: version(name) for name in ("dspy", "transformers", "torch", "openai")},
    }


def _score_missing(trials: Sequence[Trial], rows: list[Row], lm: Any, writer: RunWriter, *, together: bool) -> None:
    done = {(row["program"], row["index"]) for row in writer.run.rows}
    if done:
        say(f"Resuming: {len(done):,} rows are already done.")
    groups = [[Item(trial, *pair) for pair in enumerate(rows) if (trial.name, pair[0]) not in done] for trial in trials]
    if together:  # fuller batches; one after another, each program's time is its own
        groups = [[item for group in groups for item in group]]
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), _Calls(lm))
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as progress:
        bar = progress.add_task("rows", total=len(trials) * len(rows), completed=len(done))

        def save(record: Record) -> None:
            writer.append(record)
            progress.advance(bar)

        for items in filter(None, groups):
            progress.update(bar, description="rows" if together else items[0].trial.name)
            score(items, lm, save)


def _write_summary(writer: RunWriter, lm: Any) -> Record:
    writer.close()
    settings = writer.run.settings
    adaptations = {*settings.get("adaptations", ()), *getattr(lm.engine.inner, "adaptations", ())}
    if adaptations:
        settings["adaptations"] = sorted(adaptations)
        write_json(writer.run.folder / "settings.json", settings)
    summary = summarize(writer.run) | {"adaptations": sorted(adaptations)}
    write_json(writer.run.folder / "summary.json", summary)
    return summary


def _print(summary: Record, folder: Path, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary | {"folder": str(folder)}, indent=2))
        return
    print(f"{model_label(summary['model'])} on {summary['data']['source']}\n\n{aligned(summary_table(summary))}\n")
    if cached := sum(result["cached_requests"] for result in summary["results"]):
        print(f"{cached:,} replies came from the cache, free. Time and cost are those of making them.")
    if summary["adaptations"]:
        print(f"Requests were adapted to the server: {', '.join(summary['adaptations'])}.")
    print(f"Saved in {folder}")


def _new_folder() -> Path:
    Path("runs").mkdir(exist_ok=True)
    return Path("runs", Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir="runs")).name)
