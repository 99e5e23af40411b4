"""The paper's baselines. They take a task of any shape; an unreadable reply gives `answer=None`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.programs.base import Program
from tocad.programs.calls.demos import solved_demo
from tocad.programs.calls.replies import read_answer
from tocad.programs.calls.step import Step
from tocad.programs.inputs import checked_shots, question_for
from tocad.programs.recasing import Recase, has_capital
from tocad.signatures.baselines import RECASED_QUESTION, CoTSignature, DirectSignature
from tocad.signatures.tasks import WORDINGS, TaskName


class Direct(Program):
    """One question, one answer. `demos` are dataset rows; a prompt shows those of its own task.

    `recase=True` asks about the word in capitals, and shows it in lower case too.
    """

    recase = False  # also for programs that release 0.1 pickled

    def __init__(self, *, demos: Iterable[Mapping[str, Any]] = (), recase: bool = False) -> None:
        super().__init__()
        self.recase = recase
        examples = [_recased_demo(row) if recase else solved_demo(row) for row in demos]
        self.solve = Step(DirectSignature, "answer", examples, lambda size: 24 + size)

    def forward(
        self, word: str = "", task: TaskName = "", target: str = "", new: str | None = None, **others: str
    ) -> dspy.Prediction:
        asked = _ask(task, {"word": word, "target": target, "new": new, **others}, self.recase)
        try:
            return dspy.Prediction(answer=self.solve.ask(asked.read, task=task, question=asked.question))
        except AdapterParseError:
            return dspy.Prediction(answer=None)


class FewShot(Direct):
    """`Direct` with the paper's demos: FS-1 and FS-4."""

    def __init__(self, *, shots: int = 4, recase: bool = False) -> None:
        checked_shots(shots, 4)
        super().__init__(
            demos=[{"task": task, **demo} for task, its in WORDINGS.items() for demo in its.solved[:shots]],
            recase=recase,
        )


class CoT(Program):
    """Free reasoning, then the answer after a marker. `recase` is as in `Direct`."""

    recase = False

    def __init__(self, *, recase: bool = False) -> None:
        super().__init__()
        self.recase = recase
        self.solve = Step(CoTSignature, "answer", (), lambda size: 384 + 6 * size)

    def forward(
        self, word: str = "", task: TaskName = "", target: str = "", new: str | None = None, **others: str
    ) -> dspy.Prediction:
        asked = _ask(task, {"word": word, "target": target, "new": new, **others}, self.recase)
        try:
            reply = self.solve(task=task, question=asked.question)
        except AdapterParseError:
            return dspy.Prediction(answer=None, reasoning=None)
        return dspy.Prediction(answer=asked.read(f"Answer: {reply.answer}"), reasoning=reply.reasoning)


class _Asked(NamedTuple):
    question: str
    source: str
    write: Recase = str
    restore: Recase = str

    def read(self, reply: str) -> str | None:
        answer = read_answer(reply, self.source)
        return answer and self.restore(answer)


def _ask(task: str, inputs: Mapping[str, Any], recase: bool) -> _Asked:
    question = question_for(task, inputs)
    values = {name: inputs[name] for name in WORDINGS[task].inputs}
    source = " ".join(values.values())
    # A Greek sigma's small form depends on its place in the word, which an edit can change.
    if not (recase and "word" in values and has_capital(source) and "Σ" not in source.upper()):
        return _Asked(question, source)
    in_capitals = question_for(task, {name: value.upper() for name, value in values.items()})
    return _Asked(RECASED_QUESTION.format(word=values["word"], question=in_capitals), source, str.upper, str.lower)


def _recased_demo(row: Mapping[str, Any]) -> dict[str, str]:
    asked = _ask(row["task"], row, recase=True)
    return {"task": row["task"], "question": asked.question, "answer": f'"{asked.write(row["answer"])}"'}
