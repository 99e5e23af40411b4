"""A program as it enters a run: its name, how it is called, and what tells it from other versions of itself."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import dspy
import regex

from tocad.data.tasks import Row, inputs_of
from tocad.errors import ToCADError
from tocad.evals.harness import metric
from tocad.files import digest
from tocad.programs.base import Program
from tocad.programs.calls.step import Step
from tocad.programs.inputs import question_for, worded_as
from tocad.signatures.other_tasks import QUESTION
from tocad.signatures.tasks import WORDINGS


@dataclass
class Entry:
    name: str
    program: Any
    shots: int
    optimizer: str | None = None
    kind: str = "programs"
    """Of the run: `programs`, `stages` or `ablation`."""
    expected: Callable[[Row], str] = lambda row: row["answer"]
    in_first_release: Callable[[], Any] | None = None
    """For a program with drawn demos: builds it with those that release 0.1 would have drawn."""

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
        """What must be the same for a run to resume."""
        prompts: list[Any] = [
            [name, step.signature.instructions, shown_demos(step, tasks)]
            + ([] if isinstance(step, Step) else [step.signature.dump_state(), step.config])
            for name, step in all_predictors(self.program)
        ]
        if dspy.settings.adapter is not None:
            prompts.append(type(dspy.settings.adapter).__name__)
        wordings = [
            [its.question, its.division and its.division.rule] for its in map(WORDINGS.get, sorted(tasks)) if its
        ]
        described = {"shots": self.shots, "optimizer": self.optimizer, "prompts": digest([prompts, wordings])}
        modules = self.program.named_sub_modules(Program)
        options = {
            f"{path}.{key}".removeprefix("self."): value for path, one in modules for key, value in one._options()
        }
        return described | ({"options": options} if options else {})

    def code(self) -> str | None:
        """A fingerprint of the source that turns replies into answers. None if some has no file, as in a notebook."""
        paths = {*Path(str(files("tocad.programs"))).rglob("*.py"), Path(metric.__file__)}
        with suppress(TypeError, OSError):
            paths |= {Path(inspect.getfile(type(module))) for _, module in self.program.named_sub_modules()}
            return digest(sorted(digest(path.read_bytes()) for path in paths))
        return None

    def leaked_words(self, rows: Sequence[Row]) -> list[str]:
        """The rows' words that a demo asks about, whole or spelt out."""
        seen, tasks = set(), {row["task"] for row in rows}
        for _, step in all_predictors(self.program):
            for demo in shown_demos(step, tasks):
                for text in (str(demo.get(name, "")).lower() for name in ("word", *step.signature.input_fields)):
                    seen.update([text.replace(" ", ""), text.rpartition(" = ")[2], *regex.findall(r'in "(\S+)"', text)])
        return sorted({row["word"] for row in rows if row.get("word") and row["word"].lower() in seen})

    @cached_property
    def is_all_ours(self) -> bool:
        """Whether it calls the run's LM alone, and lets a failed call end the row."""
        ours = all(type(one).__module__.startswith("tocad.programs.") for _, one in self.program.named_sub_modules())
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
        predictors = [one for one in self.program.predictors() if not isinstance(one, Step)]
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


def all_predictors(program: Any) -> list[tuple[str, Any]]:
    """DSPy's own list leaves out those inside a module that has been compiled."""
    named = program.named_predictors()
    listed = {id(predictor) for _, predictor in named}
    return [*named, *(pair for pair in program.named_sub_modules(dspy.Predict) if id(pair[1]) not in listed)]


def shown_demos(step: Any, tasks: Iterable[str]) -> list[dict[str, Any]]:
    """Only our own steps choose their demos by task."""
    if not isinstance(step, Step):
        return [dict(demo) for demo in step.demos]
    wordings = {task if task in WORDINGS else QUESTION for task in tasks}  # a question table may name its own
    demos = (dict(demo) for demo in (*step.examples, *step.demos))
    return [demo for demo in demos if demo.get("task") is None or worded_as(demo["task"], demo) in wordings]


def most_demos(program: Any, tasks: Sequence[str]) -> int:
    """In one prompt."""
    shown = (shown_demos(step, [task]) for _, step in all_predictors(program) for task in tasks)
    return max((count for demos in shown for count in Counter(one.get("form") for one in demos).values()), default=0)
