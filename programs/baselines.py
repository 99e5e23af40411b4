"""The paper's baselines. They take ToCAD's call; an unreadable reply gives `answer=None`."""

from collections.abc import Iterable, Mapping
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.programs.inputs import checked_shots, task_letters, wording_of
from tocad.programs.replies import read_answer
from tocad.programs.step import Step
from tocad.signatures.baselines import CoTSignature, DirectSignature
from tocad.signatures.tasks import WORDINGS
from tocad.text import checked_word


class Direct(dspy.Module):
    """One question, one answer. `demos` are dataset rows; a prompt shows those of its own task."""

    def __init__(self, *, demos: Iterable[Mapping[str, Any]] = ()) -> None:
        super().__init__()
        examples = [
            {
                "task": row["task"],
                "question": _question(row["word"], row["task"], row["target"], row["new"]),
                "answer": f'"{row["answer"]}"',
            }
            for row in demos
        ]
        self.solve = Step(DirectSignature, "answer", examples, lambda size: 24 + size)

    def forward(self, word: str, task: str, target: str, new: str | None = None) -> dspy.Prediction:
        try:
            answer = self.solve.ask(read_answer, task=task, question=_question(word, task, target, new))
        except AdapterParseError:
            answer = None
        return dspy.Prediction(answer=answer)


class FewShot(Direct):
    """`Direct` with the paper's demos: FS-1 and FS-4."""

    def __init__(self, *, shots: int = 4) -> None:
        checked_shots(shots, 4)
        super().__init__(
            demos=[{"task": task, **demo._asdict()} for task, its in WORDINGS.items() for demo in its.solved[:shots]]
        )


class CoT(dspy.Module):
    """Free reasoning, then the answer after a marker."""

    def __init__(self) -> None:
        super().__init__()
        self.solve = Step(CoTSignature, "answer", (), lambda size: 384 + 6 * size)

    def forward(self, word: str, task: str, target: str, new: str | None = None) -> dspy.Prediction:
        try:
            reply = self.solve(question=_question(word, task, target, new))
        except AdapterParseError:
            return dspy.Prediction(answer=None, reasoning=None)
        return dspy.Prediction(answer=read_answer(f"Answer: {reply.answer}"), reasoning=reply.reasoning)


def _question(word: str, task: str, target: str, new: str | None) -> str:
    return wording_of(task).question.format(word=checked_word(word), **task_letters(task, target, new))
