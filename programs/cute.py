"""The baseline of CUTE's authors: one user turn with four demos, and a reply that is begun for the model."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import dspy
from dspy.adapters.base import Prompt
from dspy.lm15 import Message
from dspy.utils.exceptions import AdapterParseError

from tocad.programs.base import Program
from tocad.programs.calls.adapter import CompactAdapter
from tocad.programs.calls.answers import read_answer
from tocad.programs.calls.demos import solved_demo
from tocad.programs.calls.predictor import Predictor
from tocad.programs.inputs import question_for, request_of, source_of, task_for
from tocad.signatures import cute
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS, TaskName

_SHOTS = 4
_REPLY_TOKENS = 100  # CUTE's limit. Only a longer question than any of its own gets more


class _OneTurnAdapter(CompactAdapter):
    def format(self, signature: Any, demos: list[Any], inputs: dict[str, Any]) -> Prompt:
        solved = [demo for demo in demos if "question" in demo and "answer" in demo]
        lines = [cute.DEMO.format_map({**demo, "number": number}) for number, demo in enumerate(solved, 1)]
        text = "\n\n".join([signature.instructions, "\n".join(lines), cute.QUESTION.format_map(inputs)])
        prefill = [Message.assistant(cute.PREFILL)] if dspy.settings.get("tocad_prefills") else []
        return Prompt(system=None, messages=(Message.user(text), *prefill))

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        """Where a server passes over the prefill, the model begins afresh and is stopped as it opens a quote."""
        began_afresh = dspy.settings.get("tocad_prefills") and re.search(r"(\s|[\s:]\*\*|Answer:)\Z", completion)
        return {"answer": ""} if began_afresh else super().parse(signature, completion)


class _OneTurnPredictor(Predictor):
    adapter_type = _OneTurnAdapter


class Cute(Program):
    """It takes a task of any shape, as the other baselines do."""

    def __init__(self) -> None:
        super().__init__()
        self.solve = _OneTurnPredictor(
            cute.CuteSignature,
            "answer",
            (
                solved_demo({"task": task, **demo})
                for task in BUILT_IN_TASKS
                for demo in KNOWN_TASKS[task].solved[:_SHOTS]
            ),
            lambda size: max(_REPLY_TOKENS, size // 2),
            lambda task: [solved_demo({"task": task, **demo}) for demo in task.solved],
        )
        self.solve.options["shots"] = _SHOTS

    def forward(
        self, word: str = "", task: TaskName = "", target: str = "", new: str | None = None, **others: str
    ) -> dspy.Prediction:
        task, inputs = request_of(task, {"word": word, "target": target, "new": new, **others})
        signature = self.solve.signature
        signature = signature.with_instructions(f"{cute.TASK_LINES.get(task, '')} {signature.instructions}".strip())
        ask = partial(self.solve.ask, str, task=task, question=question_for(task, inputs), signature=signature)
        source = source_of(task, inputs)
        reply = "" if '"' in source else _continued(ask)  # a quote in the text would end its span too soon
        if reply == "":
            reply = _reply_to(ask)
        return dspy.Prediction(answer=read_answer(reply or "", source, task_for(task).kind))


def _continued(ask: Callable[..., str]) -> str | None:
    """The model goes on from the prefill's quote to the next, which is the span that CUTE scores."""
    with dspy.context(tocad_prefills=True):
        reply = _reply_to(ask, config={"stop": ['"']})
    return f'"{reply}"' if reply and re.fullmatch(r'[^"\s]+', reply) else reply


def _reply_to(ask: Callable[..., str], **options: Any) -> str | None:
    """None if the model did not finish it."""
    try:
        return ask(**options)
    except AdapterParseError as error:
        return None if "did not finish" in str(error) else ""
