"""A program as it enters a run: built, perhaps loaded from a file, and fingerprinted."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import regex

from tocad.data.splits import load_rows, sample
from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.files import digest
from tocad.programs.table import PROGRAMS, build_program
from tocad.signatures.tasks import WORDINGS

SAVED_FORMAT = 1
_PROMPT_STATE = ("signature", "demos", "examples")


@dataclass
class Trial:
    name: str
    program: Any
    shots: int
    optimizer: str | None = None
    expected: Callable[[Row], str] = lambda row: row["answer"]

    def settings(self, tasks: Iterable[str]) -> dict[str, Any]:
        prompts = [
            [name, step.signature.instructions, _shown_demos(step, tasks)]
            for name, step in self.program.named_predictors()
        ]
        wordings = [[WORDINGS[task].question, WORDINGS[task].rule] for task in sorted(tasks)]
        return {"shots": self.shots, "optimizer": self.optimizer, "prompts": digest([prompts, wordings])}

    def leaked_words(self, rows: Sequence[Row]) -> list[str]:
        """The rows' words that a demo asks about, whole or spelt out."""
        seen = set()
        for step in self.program.predictors():
            for demo in _shown_demos(step, {row["task"] for row in rows}):
                for text in (str(demo.get(name, "")).lower() for name in step.signature.input_fields):
                    seen.update([text.replace(" ", ""), *regex.findall(r'in "(\S+)"', text)])
        return sorted({row["word"] for row in rows if row["word"].lower() in seen})


def build_trial(name: str, shots: int | None, tasks: Sequence[str], seed: int) -> Trial:
    entry = PROGRAMS[name]
    if shots is None or not entry.set_by:
        return Trial(name, build_program(name), entry.shots)
    if entry.set_by == "shots":
        return Trial(name, build_program(name, shots=shots), shots)
    demos = sample(load_rows(tasks=tasks, split="train", seed=seed), shots, seed)
    return Trial(name, build_program(name, demos=demos), shots)


def build_trials(
    names: Sequence[str] | None, files: Sequence[Path], shots: int | None, tasks: Sequence[str], seed: int
) -> list[Trial]:
    """Each saved file goes to the program that it names, or to the only one."""
    saved = [(file, _read_saved(file)) for file in files]
    owners = [state.get("metadata", {}).get("tocad", {}).get("program") for _, state in saved]
    names = names or [owner for owner in owners if owner in PROGRAMS] or ["tocad"]
    if shots is not None and not any(PROGRAMS[name].set_by for name in names):
        adjustable = " and ".join(name for name, entry in PROGRAMS.items() if entry.set_by)
        raise ToCADError(f"--shots applies to {adjustable}; the other programs have fixed demos")
    trials = {name: build_trial(name, shots, tasks, seed) for name in names}
    for (file, state), owner in zip(saved, owners, strict=True):
        trial = trials.get(owner or (names[0] if len(names) == 1 else ""))
        if trial is None or trial.optimizer:
            raise ToCADError(f"{file} holds {owner or 'an unnamed program'}: --program must name it, for one file only")
        _load(trial, file, state, tasks)
    return list(trials.values())


def _read_saved(file: Path) -> dict[str, Any]:
    if file.suffix.lower() != ".json":
        raise ToCADError(f"{file} is not a .json file: pickled programs can run code, and are never loaded")
    try:
        state: dict[str, Any] = json.loads(file.read_bytes())
        newer = state.get("metadata", {}).get("tocad", {}).get("format", SAVED_FORMAT) > SAVED_FORMAT
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise ToCADError(f"{file} is not a saved program") from None
    if newer:
        raise ToCADError(f"{file} was saved by a later release: upgrade tocad")
    return state


def _load(trial: Trial, file: Path, state: dict[str, Any], tasks: Sequence[str]) -> None:
    try:
        # Prompts only: an LM named in the file must not replace the one that the run reports.
        prompts = {
            name: {key: state[name][key] for key in _PROMPT_STATE} | {"lm": None}
            for name, _ in trial.program.named_predictors()
        }
        trial.program.load_state(prompts)
        trial.shots = max(len(_shown_demos(step, [task])) for step in trial.program.predictors() for task in tasks)
    except (KeyError, TypeError, ValueError, AttributeError):
        raise ToCADError(f"{file} is not a saved {trial.name} program") from None
    trial.optimizer = state.get("metadata", {}).get("tocad", {}).get("optimizer", "loaded")


def _shown_demos(step: Any, tasks: Iterable[str]) -> list[dict[str, Any]]:
    examples = [example for example in getattr(step, "examples", ()) if example.get("task") in (None, *tasks)]
    return [dict(demo) for demo in (*examples, *step.demos)]
