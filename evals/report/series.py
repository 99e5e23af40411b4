"""What a report is made from: each program of each run, and the probes' findings."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tocad.errors import ToCADError
from tocad.evals.analysis.diagnosis import diagnosed
from tocad.evals.harness.result import label
from tocad.evals.harness.run_folder import Json, Record, Run, read_run
from tocad.evals.harness.summary import Review, summarize
from tocad.files import digest
from tocad.models.describe import model_label, model_names
from tocad.models.secrets import without_addresses

Outcomes = dict[tuple[str, str], Json]


@dataclass
class Series:
    name: str
    program: str
    run: Run
    summary: Json
    """Of the whole run."""
    model: str
    """With `name`, it tells the series from every other."""
    shown_folder: str
    """Below what all of the report's folders have in common, since a page gets passed on."""
    others: list["Series"] = field(default_factory=list)
    """The same program in other folders, with other seeds or tasks. Their rows count among its own."""
    _outcomes: dict[str | None, Outcomes] = field(default_factory=dict, repr=False)

    @property
    def described(self) -> Json:
        return dict(self.run.settings["programs"][self.program])

    @property
    def parts(self) -> list["Series"]:
        return [self, *(part for one in self.others for part in one.parts)]

    @property
    def seeds(self) -> set[int]:
        return {one.run.settings["seed"] for one in self.parts}

    @cached_property
    def key(self) -> str:
        """Of its own folder's rows. It is the same in every report, so that a link to them lasts."""
        return digest(self._whose)[:8]

    @property
    def folder_name(self) -> str:
        return self.run.folder.resolve().name

    @property
    def shots(self) -> int:
        return int(self.described["shots"])

    @property
    def kind(self) -> str:
        return str(self.run.settings["kind"])

    @property
    def data_name(self) -> str:
        return str(self.run.settings["data"]["source"])

    @property
    def source(self) -> str:
        skip = self.run.settings["data"].get("skip")
        return f"{self.data_name} after the first {skip}" if skip else self.data_name

    @property
    def optimizer(self) -> str | None:
        optimizer: str | None = self.described["optimizer"]
        return optimizer

    @property
    def short_name(self) -> str:
        """Under a heading that names the data."""
        return self.name.replace(f", {self.source}", "", 1)

    @property
    def untuned_name(self) -> str:
        return self.program.removesuffix(f" ({self.optimizer})")

    @property
    def results(self) -> dict[str, Json]:
        """The summaries' figures, by task: those of its first seed."""
        results: dict[str, Json] = {}
        for one in self.parts:
            results |= {task: result for task, result in one._own_results.items() if task not in results}
        return results

    @cached_property
    def rows(self) -> list[Json]:
        """In order, with their `seed`, `key` and `run`, and what `diagnosed` adds."""
        return [one._row(record) for one in self.parts for record in one.run.records_of(one.program)]

    def _row(self, record: Record) -> Json:
        """Its key is the same in every report that has it, so that a link to it lasts."""
        row, settings = diagnosed(record, self.run.settings), self.run.settings
        key = digest([self._whose, settings["seed"], row["id"], row["repeat"], row["answer"]])
        error = row["error"] and self._to_pass_on(row["error"])
        return row | {"error": error, "seed": settings["seed"], "key": key, "run": self.key}

    @property
    def notes(self) -> list[str]:
        """Of the whole run, but for those that only explain its time and cost."""
        notes = [self.summary["problem"], *(note for note in self.summary["notes"] if "from the cache" not in note)]
        return [self._to_pass_on(note) for note in notes if note]

    @cached_property
    def warning(self) -> str:
        reviews = (Review(one.run, one.program) for one in self.parts)
        is_spoilt = any(review.problem() or review.other_models for review in reviews)
        return "not the model's score: see the notes" if is_spoilt else ""

    def _to_pass_on(self, text: str) -> str:
        return without_addresses(text, self.run.settings["model"].get("server"))

    def complete_rows(self, task: str | None = None) -> list[Json]:
        """Rows of finished tasks only: a figure over part of a task would drop its failed rows."""
        return [row for name, rows in self._finished_tasks.items() if task in (None, name) for row in rows]

    def outcomes(self, task: str | None = None) -> Outcomes:
        """The first run of each finished row, in an order that depends on the rows alone."""
        if task not in self._outcomes:
            rows = reversed(self.complete_rows(task))
            first = {(row["id"], row["expected"]): row for row in rows if row["repeat"] == 0}
            self._outcomes[task] = dict(sorted(first.items()))
        return self._outcomes[task]

    def covers(self, other: "Series", task: str | None = None) -> bool:
        """Whether it finished the other's rows: the very same, or as part of a larger sample of the same data.
        Any other part may have been picked for its outcome, such as the rows that this program got wrong."""
        ours, theirs = self.outcomes(task).keys(), other.outcomes(task).keys()
        is_larger_sample = self._draw == other._draw and self.seeds >= other.seeds
        return bool(theirs) and (ours == theirs or (ours > theirs and is_larger_sample))

    def repeats(self, other: "Series") -> bool:
        """Whether it is the same program with the same prompts and options.

        Prompts differ with a run's tasks, so two runs that made the same calls for the rows they share count too.
        """
        if self.program != other.program:
            return False
        ours, theirs = self.outcomes(), other.outcomes()
        alike = [_asked(ours[row]) == _asked(theirs[row]) for row in ours.keys() & theirs.keys()]
        is_described_alike = self.described | {"rows": None} == other.described | {"rows": None}
        return is_described_alike or (self.results.keys() != other.results.keys() and bool(alike) and all(alike))

    def is_another_seed_of(self, other: "Series") -> bool:
        ours, theirs = ((one.model, one.kind, one.program, one.described, one._draw) for one in (self, other))
        is_finished = self.summary["complete"] and other.summary["complete"]
        return bool(is_finished) and ours == theirs and self.seeds.isdisjoint(other.seeds)

    def has_other_tasks_of(self, other: "Series") -> bool:
        """A program's prompts differ with a run's tasks, so only its options can tell that it is the same."""
        ours, theirs = (
            (one.model, one.kind, one.program, one._draw, one.seeds, one.described | {"rows": None, "prompts": None})
            for one in (self, other)
        )
        return ours == theirs and self.results.keys().isdisjoint(other.results)

    def spent(self, *keys: str, per: float = 1) -> float | None:
        """The sum of these figures of the summary, over finished tasks. None if one is unknown."""
        finished = (its for one in self.parts for task, its in one._own_results.items() if task in self._finished_tasks)
        values = [result[key] for result in finished for key in keys]
        return None if None in values or not values else float(sum(values)) / per

    @property
    def _draw(self) -> Json:
        """With the seed, it decides a sample but for its size and tasks."""
        return {**self.run.settings["data"], "available": None}

    @cached_property
    def _own_results(self) -> dict[str, Json]:
        return {result["task"]: result for result in self.summary["results"] if result["program"] == self.program}

    @cached_property
    def _whose(self) -> list[str]:
        return [self.folder_name, self.run.settings["model"]["name"], self.program, self.described["prompts"]]

    @cached_property
    def _finished_tasks(self) -> dict[str, list[Json]]:
        finished = [name for name, result in self.results.items() if result["interval"]]
        return {name: [row for row in self.rows if row["task"] == name] for name in finished}


def _asked(row: Json) -> list[object]:
    return [row["answer"], *((call["prompt"], call["question"]) for call in row["calls"][:1])]


def by_model_and_data(series: Sequence[Series]) -> dict[tuple[str, str], list[Series]]:
    groups: dict[tuple[str, str], list[Series]] = {}
    for one in series:
        groups.setdefault((one.model, one.source), []).append(one)
    return groups


@dataclass
class ProbeResult:
    name: str
    model: str
    headline: str
    picture: bytes


def gather(folders: Sequence[Path]) -> tuple[list[Series], list[ProbeResult]]:
    """A folder may be a run, hold probes' results, or have such folders inside it, as a run of several models does."""
    runs: dict[Path, Run] = {}
    probes: dict[Path, ProbeResult] = {}
    for given in folders:
        if not given.is_dir():
            raise ToCADError(f"{given} is not a folder")
        inside = [given, *sorted(path for path in given.iterdir() if path.is_dir())]
        inside += sorted(
            path.parent for path in given.glob("*/*/settings.json") if any(path.parent.glob("rows.jsonl*"))
        )
        own_runs = [folder for folder in inside if (folder / "settings.json").is_file()]
        own_probes = [path for folder in inside for path in sorted(folder.glob("*.json")) if _is_probe(path)]
        if not own_runs and not own_probes:
            raise ToCADError(f"{given} holds no run (settings.json) and no probe results")
        runs |= {folder.resolve(): read_run(folder) for folder in own_runs}
        probes |= {path.resolve(): _read_probe(path) for path in own_probes}
    return _named_series(list(runs.values())), list(probes.values())


def _is_probe(path: Path) -> bool:
    """A probe's result names its probe at the top."""
    with path.open("rb") as file:
        return bool(re.match(rb'\s*\{\s*"format": \d+,\s*"probe":', file.read(200)))


def _read_probe(path: Path) -> ProbeResult:
    try:
        result = json.loads(path.read_bytes())
        picture = path.with_suffix(".png").read_bytes()
        return ProbeResult(result["probe"], result["model"]["name"], result["headline"], picture)
    except (ValueError, KeyError, TypeError):
        raise ToCADError(f"{path} is not a probe's result") from None


def _named_series(runs: list[Run]) -> list[Series]:
    series, models = list[Series](), _model_names(runs)
    top = os.path.commonpath([run.folder.resolve().parent for run in runs]) if runs else ""
    for run in runs:
        try:
            summary = summarize(run)
        except (KeyError, TypeError, AttributeError) as error:
            raise ToCADError(f"{run.folder} is damaged: cannot read {error}") from None
        model, folder = models[model_label(run.settings["model"])], run.folder.resolve().relative_to(top).as_posix()
        for program, described in run.settings["programs"].items():
            series.append(Series(label({"program": program, **described}), program, run, summary, model, folder))
    series = _merged(_merged(series, Series.is_another_seed_of), Series.has_other_tasks_of)
    # Say only as much as it takes to tell two series of one model apart.
    for detail in (
        lambda one: one.source,
        lambda one: f"{one.shots} shots",
        lambda one: one.folder_name,
        lambda one: one.shown_folder,
    ):
        variants = Counter(key for key, _ in {((one.model, one.name), detail(one)) for one in series})
        for one in series:
            if variants[one.model, one.name] > 1:
                one.name += f", {detail(one)}"
    return series


def _merged(series: list[Series], belongs_to: Callable[[Series, Series], bool]) -> list[Series]:
    merged: list[Series] = []
    for new in series:
        next((one.others for one in merged if belongs_to(new, one)), merged).append(new)
    return merged


def _model_names(runs: list[Run]) -> dict[str, str]:
    """By each model's full label. A page gets passed on, so a server's address is no part of a name."""
    models = {model_label(run.settings["model"]): run.settings["model"] for run in runs}
    return dict(zip(models, model_names([model | {"server": None} for model in models.values()]), strict=True))
