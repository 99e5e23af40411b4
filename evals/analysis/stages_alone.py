"""Each stage fed with the truth, for diagnosis. These are measuring rigs, not programs."""

import inspect
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.data.letters import letters_of
from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.evals.analysis.diagnosis import STAGES, true_edit
from tocad.programs.checked import Checked
from tocad.programs.inputs import rule_of


class StageAlone(dspy.Module):
    output = "answer"

    def __init__(self, stage: dspy.Module) -> None:
        super().__init__()
        self.stage = stage

    def forward(self, word: str, task: str, target: str, new: str, **settings: str) -> dspy.Prediction:
        row = {"word": word, "task": rule_of(task).with_settings(settings), "target": target, "new": new, **settings}
        try:
            result = self.stage(**self.inputs(row))
        except AdapterParseError:
            return dspy.Prediction(answer=None)
        output = getattr(result, self.output)
        answer = None if output is None else self.as_text(output)
        return dspy.Prediction(answer=answer, verified=getattr(result, "verified", None))

    def inputs(self, row: Row) -> dict[str, Any]:
        raise NotImplementedError

    @staticmethod
    def as_text(output: Any) -> str:
        return str(output)

    @staticmethod
    def expected(row: Row) -> str:
        return row["answer"]


class _AtomizeAlone(StageAlone):
    output = "letters"

    def inputs(self, row: Row) -> dict[str, Any]:
        return {"word": row["word"]}

    @staticmethod
    def as_text(letters: Any) -> str:
        if isinstance(letters, str):  # joining a string would spell it for the model
            raise TypeError("an atomize stage must return `letters` as a list")
        return " ".join(letters)

    @staticmethod
    def expected(row: Row) -> str:
        return " ".join(letters_of(row["word"]))


class _ManipulateAlone(StageAlone):
    output = "edited"

    def inputs(self, row: Row) -> dict[str, Any]:
        return {"letters": letters_of(row["word"])} | {name: row[name] for name in ("task", "target", "new")}

    @staticmethod
    def as_text(edited: Any) -> str:
        return "".join(edited)  # an insertion may come back as one item or two, so the spacing is not scored

    @staticmethod
    def expected(row: Row) -> str:
        return "".join(true_edit(row))


class _ReconstructAlone(StageAlone):
    def inputs(self, row: Row) -> dict[str, Any]:
        return {"letters": true_edit(row)} | ({"task": row["task"]} if {"task", "kwargs"} & _inputs(self.stage) else {})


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
    if getattr(type(module), "forward", None) is Checked.forward:
        return set(inspect.signature(module.routes).parameters)
    return set(inspect.signature(getattr(type(module), "forward", None) or type(module).aforward).parameters)
