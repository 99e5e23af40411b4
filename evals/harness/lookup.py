"""Finding programs: by one of our names, as `FILE.py:NAME` or `MODULE:NAME`, or given as modules."""

import importlib.util
import inspect
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import dspy

from tocad.data.tasks import task_of
from tocad.errors import ToCADError
from tocad.evals.harness.entries import Entry, most_demos
from tocad.files import digest
from tocad.programs.any_task import AnyTask
from tocad.programs.ask import Ask
from tocad.programs.paper import PaperToCAD
from tocad.programs.plus import ToCADPlus
from tocad.programs.registry import PROGRAMS, build_program
from tocad.programs.tocad import ToCAD
from tocad.signatures.tasks import LETTER_TASKS
from tocad.terminal import describe_with_type


def entries_for(programs: Any, tasks: Sequence[str], *, shots: int | None = None, seed: int = 0) -> list[Entry]:
    """`programs` is one program, a list of them, or a dict of them by name."""
    if isinstance(programs, Mapping):
        entries = [replace(_entry(one, tasks, shots, seed), name=str(name)) for name, one in programs.items()]
    else:
        programs = list(programs) if isinstance(programs, list | tuple) else [programs]
        entries = [_entry(one, tasks, shots, seed) for one in programs]
        names = [entry.name for entry in entries]
        for entry, given in zip(entries, programs, strict=True):
            if names.count(entry.name) > 1 and isinstance(given, str):
                entry.name = given
    if not entries or len({entry.name for entry in entries}) < len(entries):
        raise ToCADError("give at least one program, and a dict to name those that would share a name")
    if shots is not None and not any(map(takes_shots, programs)):
        adjustable = ", ".join(name for name, listing in PROGRAMS.items() if listing.set_by)
        raise ToCADError(f"--shots applies to {adjustable} and classes that take `shots`; the others have fixed demos")
    return entries


def with_plus_options(entries: list[Entry], efforts: Sequence[str] | None, *, recase: bool) -> list[Entry]:
    """Each ToCAD+ among the entries gets these options, once for each effort."""
    if not efforts and recase:
        return entries
    if not any(isinstance(entry.program, ToCADPlus) for entry in entries):
        raise ToCADError("--effort and --no-recase apply to tocad-plus")

    def variant(entry: Entry, effort: str) -> Entry:
        program = entry.program.deepcopy()
        program.effort, program.recase = effort, recase and program.recase
        name = f"{entry.name}, {effort} effort" if efforts and len(efforts) > 1 else entry.name
        return replace(entry, name=name, program=program)

    changed = []
    for entry in entries:
        if isinstance(entry.program, ToCADPlus):
            changed += [variant(entry, effort) for effort in efforts or [entry.program.effort]]
        else:
            changed.append(entry)
    return changed


def fit_for(entry: Entry, tasks: Iterable[str]) -> Entry:
    """Our three-stage programs edit a word's letters. For other tasks, they work inside one that has more steps."""
    others = set(tasks) - set(LETTER_TASKS)
    if not (others and type(entry.program) in (ToCAD, ToCADPlus, PaperToCAD)):
        return entry
    in_words = any("question" in task_of({"task": task}).inputs for task in others)
    return replace(entry, program=(Ask if in_words else AnyTask)(entry.program))


def takes_shots(name: str) -> bool:
    if name in PROGRAMS:
        return bool(PROGRAMS[name].set_by)
    found: Any = _find(name)
    builder = found.__init__ if inspect.isclass(found) else found  # a module's metaclass hides its arguments
    return inspect.isfunction(builder) and "shots" in inspect.signature(builder).parameters


def _entry(program: Any, tasks: Sequence[str], shots: int | None, seed: int) -> Entry:
    if isinstance(program, Entry):
        return program
    if isinstance(program, str) and ":" not in program:
        return _ours(program.strip().lower(), tasks, shots, seed)
    if isinstance(program, str):
        name = program.rpartition(":")[2]
        options = {"shots": shots} if shots is not None and takes_shots(program) else {}
        module = _as_module(_find(program), program, options)
    else:
        name = getattr(program, "__name__", type(program).__name__)
        module = _as_module(program, name, {})
    return Entry(name, module, most_demos(module, tasks))


def _ours(name: str, tasks: Sequence[str], shots: int | None, seed: int) -> Entry:
    if name not in PROGRAMS:
        raise ToCADError(f"unknown program {name!r}: choose from {', '.join(PROGRAMS)}, or give FILE.py:CLASS")
    listing = PROGRAMS[name]
    if shots is None or not listing.set_by:
        return Entry(name, build_program(name), listing.shots)
    if listing.set_by == "shots":
        return Entry(name, build_program(name, shots=shots), shots)
    from tocad.data.load import load_split  # `datasets` takes a second to import, and `edit` needs none
    from tocad.data.sampling import sample

    def with_demos(**source: Any) -> Any:
        rows = sample(load_split(tasks=tasks, split="train", seed=seed, **source), shots, seed) if shots else None
        return build_program(name, demos=rows.to_list() if rows else [])

    return Entry(name, with_demos(), shots, in_first_release=partial(with_demos, first_release=True))


def _as_module(found: Any, name: str, options: dict[str, Any]) -> Any:
    """A module as it is; a class or a function is called to make one."""
    if callable(found) and not isinstance(found, dspy.Module):
        try:
            found = found(**options)
        except Exception as error:
            raise ToCADError(f"calling {name}() to build the program raised {describe_with_type(error)}") from None
    if not isinstance(found, dspy.Module) or not any(hasattr(type(found), each) for each in ("forward", "aforward")):
        raise ToCADError(f"{name} is not a dspy.Module with a forward method")
    return found


def _find(spec: str) -> Any:
    where, _, attribute = spec.rpartition(":")
    is_file = where.lower().endswith(".py")
    if is_file and not Path(where).expanduser().is_file():
        raise ToCADError(f"cannot find the program's file {where}")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # as `python -m` has it; an installed command does not
    try:
        module = _import_file(Path(where).expanduser().resolve()) if is_file else import_module(where)
    except (Exception, SystemExit) as error:
        raise ToCADError(f"importing {where} raised {describe_with_type(error)}") from None
    if not hasattr(module, attribute):
        raise ToCADError(f"{where} has no {attribute!r}")
    return getattr(module, attribute)


def _import_file(path: Path) -> ModuleType:
    name = f"_tocad_program_{digest([str(path), path.read_bytes()])}"  # its own name might hide another module
    if name not in sys.modules:
        sys.path.insert(0, str(path.parent))  # it may import its neighbours, as a script does
        spec: Any = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
