"""A program as it enters a run: found by name, file or module, and called with the inputs that it takes."""

import inspect
import os
import string
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import dspy
import regex

from tocad.data.tasks import Row, data_of, draw_row, inputs_of
from tocad.errors import NoTruth, ToCADError
from tocad.evals.program_of_thought import ProgramOfThought
from tocad.files import digest
from tocad.importing import find
from tocad.programs.baselines import CoTVote
from tocad.programs.calls.predictor import Predictor
from tocad.programs.inputs import question_for
from tocad.programs.registry import PROGRAMS, build_program
from tocad.programs.steps.options import Options
from tocad.programs.steps.prompts import Prompts
from tocad.signatures.table import QUESTION
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS, is_rule, worded_as
from tocad.terminal import describe_with_type, say

_OF_THE_STAGES = ("spell", "edit", "join", "glue", "spell_back", "tally", "count")


@dataclass
class Entry:
    name: str
    program: Any
    shots: int
    optimizer: str | None = None
    kind: str = "programs"
    """Of the run: `programs`, `stages` or `ablation`."""
    expected: Callable[[Row], str] = lambda row: row["answer"]
    tuning_calls: int | None = None
    """How many the optimizer spent."""

    def arguments(self, row: Row) -> Row:
        """Those of the row's inputs that the program takes. `question` is the whole task in words."""
        named, takes_any = self._parameters
        given = inputs_of(row)
        if "question" in named:
            given["question"] = question_for(row["task"], given)
        if absent := [name for name, required in named.items() if required and name not in given]:
            offered = ", ".join(dict.fromkeys([*given, "question"]))
            raise ToCADError(f"{self.name} takes {absent[0]!r}, but a {row['task']} row gives only {offered}")
        return {name: value for name, value in given.items() if takes_any or name in named}

    def settings(self, tasks: Sequence[str]) -> dict[str, Any]:
        """For a report, which tells two versions of a program apart by these. A resume relies on none of them."""
        prompts: list[Any] = [
            [name, step.signature.instructions, shown_demos(step, tasks)]
            + ([] if isinstance(step, Predictor) else [step.signature.dump_state(), step.config])
            for name, step in all_predictors(self.program)
        ]
        if dspy.settings.adapter is not None:
            prompts.append(type(dspy.settings.adapter).__name__)
        known = [KNOWN_TASKS[task] for task in sorted(tasks) if task in KNOWN_TASKS]
        wordings = [[its.question, getattr(its, "rule", None)] for its in known]
        if any(self.program.named_sub_modules(Prompts)):
            wordings += [[its.plan.text] for its in known if its.plan]
        described = {"shots": self.shots, "optimizer": self.optimizer, "prompts": digest([prompts, wordings])}
        options = {
            f"{path.removesuffix('prompts.options').removesuffix('solve')}{name}": value
            for path, parameter in self.program.named_parameters()
            for name, value in _chosen_options(parameter).items()
        }
        order = [route for one in _checked_options(self) for route in one.route_order]
        more = {
            "options": options,
            "route_order": order,
            "tuning_calls": self.tuning_calls,
            "uses_python": self.uses_python,
        }
        return described | {name: value for name, value in more.items() if value}

    def leaked_words(self, rows: Sequence[Row]) -> list[str]:
        """The rows' words that a demo asks about, whole or spelt out."""
        seen, tasks = set(), {row["task"] for row in rows}
        for _, step in all_predictors(self.program):
            for demo in shown_demos(step, tasks):
                for text in (str(demo.get(name, "")).lower() for name in ("word", *step.signature.input_fields)):
                    seen.update([text.replace(" ", ""), text.rpartition(" = ")[2], *regex.findall(r'in "(\S+)"', text)])
        return sorted({row["word"] for row in rows if row.get("word") and row["word"].lower() in seen})

    @property
    def uses_python(self) -> bool:
        """For the character work. Every table says so."""
        return any(self.program.named_sub_modules(ProgramOfThought))

    @cached_property
    def is_all_ours(self) -> bool:
        """Whether it calls the run's LM alone, and lets a failed call end the row."""
        homes = ("tocad.programs.", ProgramOfThought.__module__)
        ours = all(type(one).__module__.startswith(homes) for _, one in self.program.named_sub_modules())
        return ours and not any(step.lm for _, step in all_predictors(self.program))

    @cached_property
    def predictor_names(self) -> dict[int, str]:
        return {id(predictor): name for name, predictor in all_predictors(self.program)}

    @cached_property
    def _parameters(self) -> tuple[dict[str, bool], bool]:
        """Whether each named parameter is required, and whether the program takes any other."""
        method = getattr(type(self.program), "forward", None) or type(self.program).aforward
        _, *parameters = inspect.signature(method).parameters.values()
        variable = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        named = {one.name: one.default is one.empty for one in parameters if one.kind not in variable}
        takes_any = any(one.kind == one.VAR_KEYWORD for one in parameters)
        predictors = [one for one in self.program.predictors() if not isinstance(one, Predictor)]
        if not (takes_any and predictors):
            return named, takes_any
        fields = getattr(self.program, "signature", predictors[0].signature).input_fields
        if method.__module__.startswith("dspy."):  # Predict, ChainOfThought and the like take their signature's inputs
            return {name: field.is_required() for name, field in fields.items()}, False
        return {"question": False} | named if "question" in fields else named, True


def check_inputs(entries: Sequence[Entry], rows: Sequence[Row]) -> None:
    """Raises if a program takes an input that some task does not give."""
    for row in {row["task"]: row for row in rows}.values():
        for entry in entries:
            entry.arguments(row)


def _chosen_options(parameter: Any) -> dict[str, Any]:
    """Those that a user can give one of our programs, and that are not the default."""
    if isinstance(parameter, Options):
        names = ("effort", "recase", "max_calls")
        return {name: value for name in names if (value := getattr(parameter, name)) != getattr(Options, name)}
    options = parameter.options if isinstance(parameter, Predictor) else {}
    return {name: options[name] for name in ("recase", "samples") if options.get(name)}


def all_predictors(program: Any) -> list[tuple[str, Any]]:
    """DSPy's own list leaves out those inside a module that has been compiled."""
    named = program.named_predictors()
    listed = {id(predictor) for _, predictor in named}
    return [*named, *(pair for pair in program.named_sub_modules(dspy.Predict) if id(pair[1]) not in listed)]


def held_lms(programs: Iterable[Any]) -> list[tuple[Any, str, Any]]:
    """Each LM that the programs hold, after its module and its name there. A shared module is listed once."""
    modules = {id(module): module for program in programs for _, module in program.named_sub_modules()}
    attributes = ((module, name, value) for module in modules.values() for name, value in vars(module).items())
    return [(module, name, value) for module, name, value in attributes if isinstance(value, dspy.BaseLM)]


def as_examples(rows: Iterable[Row], program: Any = None) -> list[dspy.Example]:
    """Rows of `load_dataset` as DSPy's examples, for `dspy.Evaluate` and the optimizers.

    Their inputs are those that `program` takes. Without one, they are the task's own and `question`.
    """
    examples, entry = [], program and entries_for(program, [])[0]
    for row in rows:
        inputs = entry.arguments(row) if entry else {"question": question_for(row["task"], row)} | inputs_of(row)
        examples.append(dspy.Example(row | inputs).with_inputs(*inputs))
    return examples


def shown_demos(step: Any, tasks: Iterable[str]) -> list[dict[str, Any]]:
    """Only our own steps choose their demos by task."""
    if not isinstance(step, Predictor):
        return [dict(demo) for demo in step.demos]
    wordings = {task if task in KNOWN_TASKS else QUESTION for task in tasks}  # a question table may name its own
    built_in = {id(demo): demo for task in sorted(wordings) for demo in step.examples_for(task)}
    demos = (dict(demo) for demo in (*built_in.values(), *step.demos))
    # A call's own demo has its task and a question, as a row of a question table does.
    return [
        demo for demo in demos if demo.get("task") is None or wordings & {demo["task"], worded_as(demo["task"], demo)}
    ]


def most_demos(program: Any, tasks: Sequence[str]) -> int:
    """In one prompt. Of our own steps' prompts, only those of the three stages count."""
    held = (vars(prompts) for _, prompts in program.named_sub_modules(Prompts))
    others = {id(one) for its in held for name, one in its.items() if name not in _OF_THE_STAGES}
    others |= {id(its.direct.solve) for _, its in program.named_sub_modules(Prompts) if hasattr(its, "direct")}
    shown = (
        shown_demos(step, [task]) for _, step in all_predictors(program) if id(step) not in others for task in tasks
    )
    return max((count for demos in shown for count in Counter(one.get("form") for one in demos).values()), default=0)


def entries_for(programs: Any, tasks: Sequence[str], *, shots: int | None = None, seed: int = 0) -> list[Entry]:
    """`programs` is one program, a list of them, or a dict of them by name."""
    for task in tasks:
        _give_demos(task)
    if isinstance(programs, Mapping):
        entries = [replace(_entry(one, tasks, shots, seed), name=str(name)) for name, one in programs.items()]
    else:
        programs = list(programs) if isinstance(programs, list | tuple) else [programs]
        entries = [_entry(one, tasks, shots, seed) for one in programs]
        names = [entry.name for entry in entries]
        for entry, given in zip(entries, programs, strict=True):
            if names.count(entry.name) > 1 and isinstance(given, str):
                entry.name = given
    if not entries or len({(entry.name, entry.optimizer) for entry in entries}) < len(entries):
        raise ToCADError("give at least one program, and a dict to name those that would share a name")
    return entries


def _give_demos(name: str) -> None:
    """A user's task that has none gets those that its plan makes of the paper's demo words, for the baselines."""
    task = KNOWN_TASKS.get(name)
    if not task or task.solved or is_rule(task):
        return
    words = [demo["word"] for demo in KNOWN_TASKS["deletion"].solved]
    for word in words if data_of(task).draw else ():
        with suppress(NoTruth):
            row = draw_row(word, task, 0, list(string.ascii_lowercase), others=words)
            task.solved.append({name: row[name] for name in (*task.inputs, "answer")})
    if not task.solved:
        say(f"warning: {task} has no `solved` examples, so few-shot baselines are shown none")


def refuse_unused_shots(names: Sequence[str], shots: int | None) -> None:
    if shots is not None and not any(map(takes_shots, names)):
        adjustable = ", ".join(name for name, listing in PROGRAMS.items() if listing.set_by)
        raise ToCADError(f"--shots applies to {adjustable} and classes that take `shots`; the others have fixed demos")


def with_plus_options(
    entries: list[Entry], efforts: Sequence[str] | None, *, recase: bool, max_calls: int | None
) -> list[Entry]:
    """Each ToCAD+ among the entries gets these options, once for each effort."""
    if not efforts and recase and not max_calls:
        return entries
    if not any(map(_checked_options, entries)):
        raise ToCADError("--effort, --max-calls and --no-recase apply to tocad-plus")

    def variant(entry: Entry, effort: str) -> Entry:
        name = f"{entry.name}, {effort} effort" if efforts and len(efforts) > 1 else entry.name
        entry = replace(entry, name=name, program=entry.program.deepcopy())
        for options in _checked_options(entry):
            options.effort, options.recase = effort or options.effort, recase and options.recase
            options.max_calls = max_calls or options.max_calls
        return entry

    changed = []
    for entry in entries:
        changed += [variant(entry, effort) for effort in efforts or [""]] if _checked_options(entry) else [entry]
    return changed


def with_samples(entries: list[Entry], samples: int | None) -> list[Entry]:
    voters = [voter for entry in entries for _, voter in entry.program.named_sub_modules(CoTVote)]
    if samples and not voters:
        raise ToCADError("--samples applies to cot-vote")
    for voter in voters if samples else ():
        voter.solve.options["samples"] = samples
    return entries


def _checked_options(entry: Entry) -> list[Options]:
    held = (prompts.options for _, prompts in entry.program.named_sub_modules(Prompts))
    return [options for options in held if options.checks]


def named_apart(entries: Sequence[Entry], stored: Mapping[str, Mapping[str, Any]]) -> list[Entry]:
    """A tuned program and its untuned self stand side by side, in one command or in a folder's `stored` programs."""
    optimizers, named = {name: described["optimizer"] for name, described in stored.items()}, []
    for entry in entries:
        longer = f"{entry.name} ({entry.optimizer or 'untuned'})"
        if longer in optimizers or optimizers.setdefault(entry.name, entry.optimizer) != entry.optimizer:
            entry = replace(entry, name=longer)
        named.append(entry)
    return named


def takes_shots(name: str) -> bool:
    if name in PROGRAMS:
        return bool(PROGRAMS[name].set_by)
    found: Any = find(name)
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
        module = _as_module(find(program), program, options)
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

    # A prompt shows its own task's demos. With those of every task, the program is the same whichever are scored.
    drawn = [*(task for task in BUILT_IN_TASKS if data_of(task).draw), *tasks]
    demos = sample(load_split(tasks=drawn, split="train", seed=seed), shots, seed).to_list() if shots else []
    return Entry(name, build_program(name, demos=demos), shots)


def _as_module(found: Any, name: str, options: dict[str, Any]) -> Any:
    """A module as it is; a class or a function is called to make one."""
    if callable(found) and not isinstance(found, dspy.Module):
        try:
            with chdir(os.getcwd()):  # it may change folder
                found = found(**options)
        except (Exception, SystemExit) as error:
            raise ToCADError(f"calling {name}() to build the program raised {describe_with_type(error)}") from None
    if not isinstance(found, dspy.Module) or not any(hasattr(type(found), each) for each in ("forward", "aforward")):
        raise ToCADError(f"{name} is not a dspy.Module with a forward method")
    return found
