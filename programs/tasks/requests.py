"""A request in plain words: the model reads it into tasks, and those are run."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import dspy

from tocad.errors import ToCADError
from tocad.programs.base import Program
from tocad.programs.calls.step import Step
from tocad.programs.checked import attempt
from tocad.programs.inputs import question_for, worded_as, wording_of
from tocad.programs.tasks.solve import Solve
from tocad.signatures.demos import demos_of
from tocad.signatures.other_tasks import QUESTION, TEXT_TASKS
from tocad.signatures.requests import STEPS, TEXT_LABEL, ReadRequestSignature
from tocad.signatures.tasks import WORDINGS
from tocad.text import SAME_CASE, checked_input, is_word

Inputs = dict[str, str]
_PATTERNS = {task: re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>\\S+)", step)) for task, step in STEPS.items()}
_MUST_COME_LAST = ("count", "contains_char", "contains_word", "spell")


class Requests(Program):
    """Runs any task with an editor's stages. A question is first read into tasks, by the model."""

    def __init__(self, shots: int) -> None:
        super().__init__()
        self.read = Step(ReadRequestSignature, "read", demos_of("read_request"), lambda size: 32 + size)
        self.solve = Solve(shots)

    def forward(self, editor: Any, task: str, given: Mapping[str, Any]) -> dspy.Prediction:
        task, given = worded_as(task, given), {**given, "matching": given.get("matching") or SAME_CASE}
        inputs = {name: checked_input(name, given.get(name)) for name in wording_of(task).inputs}
        if "question" in inputs:
            return self._answer(editor, question_for(task, inputs))
        return self.solve(editor, task=task, **inputs)

    def _answer(self, editor: Any, question: str) -> dspy.Prediction:
        plan = attempt("read", lambda: read_plan(self.read(request=question).plan, question)).keep().value
        if plan is None:
            answer = self.solve(editor, task=QUESTION, question=question).answer
            return dspy.Prediction(answer=answer, understood=[], verified=False)
        text, steps = plan
        result = dspy.Prediction(answer=text, understood=[], verified=True)
        for step in steps:
            if (inputs := _inputs_for(step, result.answer)) is None:  # the last step left nothing to work on
                result.answer, result.verified = None, False
                break
            result.understood.append(question_for(inputs["task"], inputs))
            done = self.solve(editor, **inputs)
            result.answer, result.verified = done.answer, result.verified and bool(done.get("verified"))
        return result


def read_plan(reply: str, request: str) -> tuple[str, list[Inputs]] | None:
    """The text and the steps, if every line is one and the text was copied from the request."""
    first, *lines = [line.strip() for line in reply.splitlines() if line.strip()] or [""]
    text, steps = first.removeprefix(TEXT_LABEL), []
    if is_word(text):  # a model calls any group of letters that it knows a word
        lines = [line.replace(" word ", " ", 1) for line in lines]
    for line in lines:
        matches = ((task, pattern.fullmatch(line)) for task, pattern in _PATTERNS.items())
        if (step := next(({"task": task, **match.groupdict()} for task, match in matches if match), None)) is None:
            return None
        steps.append(step)
    copied = first.startswith(TEXT_LABEL) and text in request
    if not (copied and steps) or any(step["task"] in _MUST_COME_LAST for step in steps[:-1]):
        return None
    return (text, steps) if all(_inputs_for(step, text) for step in steps) else None


def _inputs_for(step: Inputs, text: str | None) -> Inputs | None:
    """None if the step cannot take this text or its own letters."""
    choices = [step | {"word" if "word" in WORDINGS[step["task"]].inputs else "sentence": text or ""}]
    if task := TEXT_TASKS.get(step["task"]):
        letters = {"item": step["target"], "other": step.get("new", ""), "matching": SAME_CASE}
        choices.append({"task": task, "sentence": text or "", **letters})
    for inputs in choices:
        with suppress(ToCADError):
            question_for(inputs["task"], inputs)
            return inputs
    return None
