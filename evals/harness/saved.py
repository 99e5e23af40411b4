"""Saved programs, as `tocad optimize` writes them and `--load` reads them. See docs/formats.md."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tocad.errors import ToCADError
from tocad.evals.harness.entries import Entry, most_demos
from tocad.evals.harness.lookup import entries_for
from tocad.files import write_json
from tocad.programs.registry import PROGRAMS
from tocad.programs.saved import check_fits, named_owner

FORMAT = 2
_PROMPT_STATE = ("signature", "demos", "examples", "fields")


def save_program(program: Any, outcome: dict[str, Any], path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        program.save(draft := Path(folder, "program.json"))
        state = json.loads(draft.read_bytes())
    state["metadata"]["tocad"] = {"format": FORMAT, **outcome}
    write_json(path, state)


def loaded_entries(
    names: Sequence[str] | None, files: Sequence[Path], tasks: Sequence[str], *, shots: int | None, seed: int
) -> list[Entry]:
    """Each file goes to the program that it names, or to the only one. Code that a file names is never imported."""
    states = [_read(file) for file in files]
    owners = list(map(named_owner, states))
    names = names or list(dict.fromkeys(owner for owner in owners if owner in PROGRAMS)) or ["tocad"]
    entries = entries_for(names, tasks, shots=shots, seed=seed)
    for file, state, owner in zip(files, states, owners, strict=True):
        fitting = [entry for entry in entries if owner in (entry.name, None)]
        if len(fitting) != 1:
            given = ", ".join(entry.name for entry in entries)
            raise ToCADError(f"{file} holds {owner or 'an unnamed program'}, but --program is {given}")
        if fitting[0].optimizer:
            raise ToCADError(f"{file} is a second file for {fitting[0].name}: score each in a run of its own")
        _load(fitting[0], file, state, tasks)
    return entries


def _read(file: Path) -> dict[str, Any]:
    if file.suffix.lower() != ".json":
        raise ToCADError(f"{file} is not a .json file: pickled programs can run code, and are never loaded")
    try:
        state: dict[str, Any] = json.loads(file.read_bytes())
        newer = state.get("metadata", {}).get("tocad", {}).get("format", FORMAT) > FORMAT
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise ToCADError(f"{file} is not a saved program") from None
    if newer:
        raise ToCADError(f"{file} was saved by a later release: upgrade tocad")
    return state


def _load(entry: Entry, file: Path, state: dict[str, Any], tasks: Sequence[str]) -> None:
    check_fits(state, entry.program, entry.name, file)
    try:
        for name, predictor in entry.program.named_predictors():
            # Prompts only: an LM named in the file must not replace the one that the run reports.
            own_lm, prompts = predictor.lm, {key: state[name][key] for key in _PROMPT_STATE if key in state[name]}
            predictor.load_state(prompts | {"lm": None})
            predictor.lm = own_lm
        entry.shots = most_demos(entry.program, tasks)
    except (KeyError, TypeError, ValueError, AttributeError):
        raise ToCADError(f"{file} is damaged: it is not a whole saved {entry.name} program") from None
    entry.optimizer = state.get("metadata", {}).get("tocad", {}).get("optimizer", "loaded")
