"""Saved programs, as `tocad optimize` writes them and `--load` reads them. See docs/formats.md."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tocad.errors import ToCADError
from tocad.evals.harness.entry import Entry, entries_for, most_demos, refuse_unused_shots
from tocad.files import write_json
from tocad.programs.migrate import FORMAT, upgrade_program, warn_of_retired_prompts
from tocad.programs.registry import PROGRAMS
from tocad.programs.saved import check_fits, named_owner
from tocad.programs.steps.options import Options

State = dict[str, Any]
_PROMPT_STATE = ("signature", "demos", "examples", "fields", "options", "format")
_MAY_BE_SECRET = ("api_base", "base_url", "headers", "extra_headers", "extra_query", "extra_body")


def state_of(program: Any) -> State:
    with tempfile.TemporaryDirectory() as folder:
        program.save(draft := Path(folder, "program.json"))
        state: State = json.loads(draft.read_bytes())
    metadata = state.pop("metadata")
    for predictor in state.values():
        for option in _MAY_BE_SECRET if predictor.get("lm") else ():
            predictor["lm"].pop(option, None)
    return state | {"metadata": metadata}


def save_program(state: State, outcome: State, seen: list[str], path: Path) -> None:
    described = {"format": FORMAT, **outcome, **({"seen": seen} if seen else {})}
    write_json(path, state | {"metadata": state["metadata"] | {"tocad": described}})


def check_may_replace(path: Path, tuning: State) -> None:
    """Only the outcome of the same `tuning` may be replaced: any other took its own hours to make."""
    if not path.exists():
        return
    try:
        earlier = _outcome(_read(path))
    except ToCADError:
        earlier = {}
    if not earlier:
        raise ToCADError(f"{path} was not written by `tocad optimize`, and would be lost: use another --out")
    for name, value in tuning.items():
        if earlier.get(name) != value:
            raise ToCADError(f"{path} is of the {name} {earlier.get(name)}, and would be lost: use another --out")


def loaded_entries(
    names: Sequence[str] | None, files: Sequence[Path], tasks: Sequence[str], *, shots: int | None, seed: int
) -> list[Entry]:
    """A file goes to the last free program that it names, or to the only one. Code in it is never imported."""
    states = [_read(file) for file in files]
    owners = list(map(named_owner, states))
    names = list(names or [owner for owner in owners if owner in PROGRAMS] or ["tocad"])
    distinct = list(dict.fromkeys(names))
    refuse_unused_shots(distinct, shots)
    built = dict(zip(distinct, entries_for(distinct, tasks, shots=shots, seed=seed), strict=True))
    entries, labels = [built[name] for name in names], list(zip(owners, map(_optimizer, states), strict=True))
    for file, state, owner in reversed(list(zip(files, states, owners, strict=True))):
        fitting = [place for place, name in enumerate(names) if owner in (built[name].name, None)]
        if not fitting or (owner is None and len(distinct) > 1):
            given = ", ".join(entry.name for entry in built.values())
            raise ToCADError(f"{file} holds {owner or 'an unnamed program'}, but --program is {given}")
        if not (free := [place for place in fitting if not entries[place].optimizer]):
            raise ToCADError(f"{file} is one file too many: name {names[fitting[0]]} in --program once for each")
        entries[free[-1]] = entry = replace(entries[free[-1]], program=entries[free[-1]].program.deepcopy())
        _load(entry, file, state, tasks)
        if labels.count((owner, _optimizer(state))) > 1:
            entry.name += f", {file.with_suffix('')}"
    return list({id(entry): entry for entry in entries}.values())  # an untuned program runs once


def seen_by(files: Sequence[Path]) -> set[str]:
    """The keys of the rows on which these programs were tuned, where those were part of a user's data."""
    return {key for file in files for key in _outcome(_read(file)).get("seen", ())}


def _read(file: Path) -> State:
    if file.suffix.lower() != ".json":
        raise ToCADError(f"{file} is not a .json file: pickled programs can run code, and are never loaded")
    try:
        state: State = json.loads(file.read_bytes())
        newer = _outcome(state).get("format", FORMAT) > FORMAT
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise ToCADError(f"{file} is not a saved program") from None
    if newer:
        raise ToCADError(f"{file} was saved by a later release: upgrade tocad")
    return state


def _outcome(state: State) -> State:
    outcome: State = state.get("metadata", {}).get("tocad", {})
    return outcome


def _optimizer(state: State) -> str:
    return str(_outcome(state).get("optimizer", "loaded"))


def _load(entry: Entry, file: Path, state: State, tasks: Sequence[str]) -> None:
    check_fits(state, entry.program, entry.name, file)
    try:
        warn_of_retired_prompts(state := upgrade_program(state, entry.program))
        for name, options in entry.program.named_parameters():
            if isinstance(options, Options):
                options.load_state(state[name])
        for name, predictor in entry.program.named_predictors():
            # Prompts only: an LM named in the file must not replace the one that the run reports.
            own_lm, prompts = predictor.lm, {key: state[name][key] for key in _PROMPT_STATE if key in state[name]}
            predictor.load_state(prompts | {"lm": None})
            predictor.lm = own_lm
        entry.shots = most_demos(entry.program, tasks)
        entry.tuning_calls = int(_outcome(state).get("spent", {}).get("calls", 0))
    except (KeyError, TypeError, ValueError, AttributeError):
        raise ToCADError(f"{file} is damaged: it is not a whole saved {entry.name} program") from None
    entry.optimizer = _optimizer(state)
