"""What a report is made from: each program of each run, and the probes' findings."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tocad.errors import ToCADError
from tocad.evals.analysis.diagnosis import diagnosed
from tocad.evals.harness.result import label
from tocad.evals.harness.run_folder import Json, Run, read_run
from tocad.evals.harness.summary import Review, summarize
from tocad.models.describe import model_label, model_names
from tocad.models.secrets import without_addresses

Outcomes = dict[tuple[str, str], bool]


@dataclass
class Series:
    name: str
    program: str
    run: Run
    summary: Json
    """Of the whole run."""
    model: str
    """With `name`, it tells the series from every other."""
    _outcomes: dict[str | None, Outcomes] = field(default_factory=dict, repr=False)

    @property
    def shots(self) -> int:
        return int(self.run.settings["programs"][self.program]["shots"])

    @property
    def kind(self) -> str:
        return str(self.run.settings["kind"])

    @property
    def source(self) -> str:
        return str(self.run.settings["data"]["source"])

    @property
    def optimizer(self) -> str | None:
        optimizer: str | None = self.run.settings["programs"][self.program]["optimizer"]
        return optimizer

    @property
    def untuned_name(self) -> str:
        return self.program.removesuffix(f" ({self.optimizer})")

    @cached_property
    def results(self) -> dict[str, Json]:
        """The summary's figures, by task."""
        return {result["task"]: result for result in self.summary["results"] if result["program"] == self.program}

    @cached_property
    def rows(self) -> list[Json]:
        """In order, with `error_type` and `failed_stage` for those that are not right."""
        rows = (diagnosed(record, self.run.settings) for record in self.run.records_of(self.program))
        return [row | {"error": row["error"] and self._to_pass_on(row["error"])} for row in rows]

    @property
    def notes(self) -> list[str]:
        """Of the whole run, but for those that only explain its time and cost."""
        notes = [self.summary["problem"], *(note for note in self.summary["notes"] if "from the cache" not in note)]
        return [self._to_pass_on(note) for note in notes if note]

    @cached_property
    def warning(self) -> str:
        review = Review(self.run, self.program)
        return "not the model's score: see the notes" if review.problem() or review.other_models else ""

    def _to_pass_on(self, text: str) -> str:
        return without_addresses(text, self.run.settings["model"].get("server"))

    def complete_rows(self, task: str | None = None) -> list[Json]:
        """Rows of finished tasks only: a figure over part of a task would drop its failed rows."""
        return [row for name, rows in self._finished_tasks.items() if task in (None, name) for row in rows]

    def outcomes(self, task: str | None = None) -> Outcomes:
        """Whether each finished row is right on its first run, in an order that depends on the rows alone."""
        if task not in self._outcomes:
            first = (row for row in self.complete_rows(task) if row["repeat"] == 0)
            self._outcomes[task] = dict(sorted(((row["id"], row["expected"]), row["correct"]) for row in first))
        return self._outcomes[task]

    def covers(self, other: "Series", task: str | None = None) -> bool:
        """Whether it finished the other's rows: the very same, or as part of a larger sample of the same data.
        Any other part may have been picked for its outcome, such as the rows that this program got wrong."""
        ours, theirs = self.outcomes(task).keys(), other.outcomes(task).keys()
        return bool(theirs) and (ours == theirs or (ours > theirs and self._draw == other._draw))

    def repeats(self, other: "Series") -> bool:
        """Whether it is the same program with the same prompts and options."""
        ours, theirs = ({**one.run.settings["programs"][one.program], "rows": None} for one in (self, other))
        return self.program == other.program and ours == theirs

    def spent(self, *keys: str, per: float = 1) -> float | None:
        """The sum of these figures of the summary, over finished tasks. None if one is unknown."""
        values = [self.results[task][key] for task in self._finished_tasks for key in keys]
        return None if None in values or not values else float(sum(values)) / per

    @property
    def _draw(self) -> Json:
        """What decides a sample, but for its size and tasks."""
        return {**self.run.settings["data"], "available": None, "seed": self.run.settings["seed"]}

    @cached_property
    def _finished_tasks(self) -> dict[str, list[Json]]:
        finished = [name for name, result in self.results.items() if result["interval"]]
        return {name: [row for row in self.rows if row["task"] == name] for name in finished}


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
    series, models = [], _model_names(runs)
    for run in runs:
        try:
            summary = summarize(run)
        except (KeyError, TypeError, AttributeError) as error:
            raise ToCADError(f"{run.folder} is damaged: cannot read {error}") from None
        model = models[model_label(run.settings["model"])]
        for program, described in run.settings["programs"].items():
            series.append(Series(label({"program": program, **described}), program, run, summary, model))
    # Say only as much as it takes to tell two series of one model apart.
    for detail in (
        lambda one: f"{one.shots} shots",
        lambda one: one.run.folder.resolve().name,
        lambda one: str(one.run.folder),
    ):
        variants = Counter(key for key, _ in {((one.model, one.name), detail(one)) for one in series})
        for one in series:
            if variants[one.model, one.name] > 1:
                one.name += f", {detail(one)}"
    return series


def _model_names(runs: list[Run]) -> dict[str, str]:
    """By each model's full label. A page gets passed on, so a server's address is no part of a name."""
    models = {model_label(run.settings["model"]): run.settings["model"] for run in runs}
    return dict(zip(models, model_names([model | {"server": None} for model in models.values()]), strict=True))
