"""The paper's baselines, and a vote. They take a task of any shape; an unreadable reply gives `answer=None`."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.errors import ToCADError
from tocad.programs.base import Program
from tocad.programs.calls.answers import read_answer
from tocad.programs.calls.demos import solved_demo
from tocad.programs.calls.predictor import Predictor
from tocad.programs.casing import Recase, has_capital
from tocad.programs.checked import Attempt, attempt, most_voted, sampled
from tocad.programs.inputs import checked_inputs, checked_shots, question_for, request_of, rule_of, source_of, task_for
from tocad.programs.registry import MAX_SAMPLES
from tocad.programs.running.each import each
from tocad.signatures.baselines import GENERAL_COT, GENERAL_DIRECT, RECASED_QUESTION, CoTSignature, DirectSignature
from tocad.signatures.task import Kind
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS, TaskName, is_rule, worded_as

_VOTING_TEMPERATURE = 0.7


class Direct(Program):
    """One question, one answer. `demos` are dataset rows; a prompt shows those of its own task.

    `recase=True` asks about the word in capitals, and shows it in lower case too.
    """

    def __init__(self, *, demos: Iterable[Mapping[str, Any]] = (), recase: bool = False) -> None:
        super().__init__()
        as_demo = _recased_demo if recase else solved_demo
        self.solve = Predictor(
            DirectSignature,
            "answer",
            map(as_demo, demos),
            lambda size: 24 + size,
            lambda task: [as_demo({"task": task, **demo}) for demo in task.solved],
        )
        self.solve.options["shots"] = 0
        self.solve.options["recase"] = recase

    def forward(
        self, word: str = "", task: TaskName = "", target: str = "", new: str | None = None, **others: str
    ) -> dspy.Prediction:
        asked = _ask(
            *request_of(task, {"word": word, "target": target, "new": new, **others}), self.solve.options["recase"]
        )
        inputs = _inputs_for(self.solve, asked, DirectSignature, GENERAL_DIRECT)
        try:
            return dspy.Prediction(answer=self.solve.ask(asked.read, **inputs))
        except AdapterParseError:
            return dspy.Prediction(answer=None)


class FewShot(Direct):
    """`Direct` with the paper's demos: FS-1 and FS-4."""

    def __init__(self, *, shots: int = 4, recase: bool = False) -> None:
        checked_shots(shots, 4)
        super().__init__(
            demos=[{"task": task, **demo} for task in BUILT_IN_TASKS for demo in KNOWN_TASKS[task].solved[:shots]],
            recase=recase,
        )
        self.solve.options["shots"] = shots


class CoT(Program):
    """Free reasoning, then the answer. `recase` is as in `Direct`."""

    def __init__(self, *, recase: bool = False) -> None:
        super().__init__()
        self.solve = Predictor(CoTSignature, "answer", (), lambda size: 384 + 6 * size)
        self.solve.options["recase"] = recase

    def forward(
        self, word: str = "", task: TaskName = "", target: str = "", new: str | None = None, **others: str
    ) -> dspy.Prediction:
        asked = _ask(
            *request_of(task, {"word": word, "target": target, "new": new, **others}), self.solve.options["recase"]
        )
        try:
            reply = self.solve(**_inputs_for(self.solve, asked, CoTSignature, GENERAL_COT))
        except AdapterParseError:
            return dspy.Prediction(answer=None, reasoning=None)
        answer = asked.read(f"Answer: {reply.answer}" if reply.answer else reply.reasoning)
        return dspy.Prediction(answer=answer, reasoning=reply.reasoning)


class CoTVote(CoT):
    """`CoT`, sampled so many times. The most frequent answer wins, and among equals the first."""

    def __init__(self, *, samples: int = 5, recase: bool = False) -> None:
        if type(samples) is not int or not 1 <= samples <= MAX_SAMPLES:
            raise ToCADError(f"samples must be a whole number from 1 to {MAX_SAMPLES:,}, not {samples!r}")
        super().__init__(recase=recase)
        self.solve.options["samples"] = samples

    def forward(
        self, word: str = "", task: TaskName = "", target: str = "", new: str | None = None, **others: str
    ) -> dspy.Prediction:
        ask = partial(super().forward, word, task, target, new, **others)

        def sample(seed: int) -> Attempt[dspy.Prediction]:
            return attempt("sample", partial(sampled, ask, seed, _VOTING_TEMPERATURE))

        samples = each(sample, range(self.solve.options["samples"]))
        answered = [one for one in samples if one.value is not None and one.value.answer is not None]
        return most_voted(answered or samples[:1], lambda prediction: repr(prediction.answer)).keep().value


class _Asked(NamedTuple):
    task: str
    question: str
    source: str
    kind: Kind
    write: Recase = str
    restore: Recase = str

    def read(self, reply: str) -> str | None:
        answer = read_answer(reply, self.source, self.kind)
        return answer and self.restore(answer)


def _inputs_for(step: Predictor, asked: _Asked, built_in: Any, general: str) -> dict[str, Any]:
    inputs: dict[str, Any] = {"task": asked.task, "question": asked.question}
    if not is_rule(asked.task) and step.signature.instructions == built_in.instructions:
        inputs["signature"] = step.signature.with_instructions(general)
    return inputs


def _ask(task: str, inputs: Mapping[str, Any], recase: bool) -> _Asked:
    question = question_for(task := worded_as(task, inputs), inputs)
    values, source, kind = checked_inputs(task, inputs), source_of(task, inputs), task_for(task).kind
    if is_rule(task) and "sentence" in values:
        return _Asked(task, question, source, "text" if kind == "word" else kind)
    # A setting may be about case, which capitals would spoil.
    may_recase = recase and is_rule(task) and not rule_of(task).settings
    # A Greek sigma's small form depends on its place in the word, which an edit can change.
    if not (may_recase and has_capital(source) and "Σ" not in source.upper()):
        return _Asked(task, question, source, kind)
    in_capitals = question_for(task, {name: value.upper() for name, value in values.items()})
    both = RECASED_QUESTION.format(word=values["word"], question=in_capitals)
    return _Asked(task, both, source, kind, str.upper, str.lower)


def _recased_demo(row: Mapping[str, Any]) -> dict[str, str]:
    asked = _ask(row["task"], row, recase=True)
    return {"task": str(asked.task), "question": asked.question, "answer": f'"{asked.write(row["answer"])}"'}
