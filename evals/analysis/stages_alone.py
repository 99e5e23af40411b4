"""Each stage fed with the truth, for diagnosis. These are measuring rigs, not programs."""

import inspect
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.data.letters import letters_of
from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.evals.analysis.diagnosis import STAGES, true_edit


class StageAlone(dspy.Module):
    def __init__(self, stage: dspy.Module) -> None:
        super().__init__()
        self.stage = stage

    def forward(self, word: str, task: str, target: str, new: str) -> dspy.Prediction:
        try:
            return dspy.Prediction(answer=self.output({"word": word, "task": task, "target": target, "new": new}))
        except AdapterParseError:
            return dspy.Prediction(answer=None)

    def output(self, row: Row) -> str | None:
        raise NotImplementedError

    @staticmethod
    def expected(row: Row) -> str:
        return row["answer"]


class _AtomizeAlone(StageAlone):
    def output(self, row: Row) -> str:
        letters = self.stage(word=row["word"]).letters
        if isinstance(letters, str):  # joining a string would spell it for the model
            raise TypeError("an atomize stage must return `letters` as a list")
        return " ".join(letters)

    @staticmethod
    def expected(row: Row) -> str:
        return " ".join(letters_of(row["word"]))


class _ManipulateAlone(StageAlone):
    def output(self, row: Row) -> str:
        # An insertion may come back as one item or two, so the spacing is not scored.
        edit = {name: row[name] for name in ("task", "target", "new")}
        return "".join(self.stage(letters=letters_of(row["word"]), **edit).edited)

    @staticmethod
    def expected(row: Row) -> str:
        return "".join(true_edit(row))


class _ReconstructAlone(StageAlone):
    def output(self, row: Row) -> str | None:
        task = {"task": row["task"]} if {"task", "kwargs"} & _inputs(self.stage) else {}
        answer = self.stage(letters=true_edit(row), **task).answer
        return None if answer is None else str(answer)


_RIGS = dict(zip(STAGES, (_AtomizeAlone, _ManipulateAlone, _ReconstructAlone), strict=True))
_OWN_INPUTS = {"atomize": {"word"}, "manipulate": {"letters", "target"}, "reconstruct": {"letters"}}


def stages_of(name: str, program: Any) -> dict[str, StageAlone]:
    """The modules that a program holds under the stages' names; or the program itself, if it has a stage's call."""
    found = {stage: part for stage in STAGES if isinstance(part := getattr(program, stage, None), dspy.Module)}
    telling = _inputs(program) & {"word", "letters", "target"}
    found = found or {stage: program for stage, inputs in _OWN_INPUTS.items() if telling == inputs}
    if not found:
        raise ToCADError(
            f"{name} has no stages: it needs modules named {', '.join(STAGES)}, or the call of one of them"
        )
    return {stage: _RIGS[stage](part) for stage, part in found.items()}


def _inputs(module: Any) -> set[str]:
    if hasattr(module, "signature"):
        return set(module.signature.input_fields)
    return set(inspect.signature(getattr(type(module), "forward", None) or type(module).aforward).parameters)
