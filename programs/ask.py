"""A request in plain words: the model reads it into tasks, and those are run."""

import re
from contextlib import suppress

import dspy

from tocad.errors import ToCADError
from tocad.programs.any_task import AnyTask
from tocad.programs.base import Program
from tocad.programs.calls.attempts import attempt
from tocad.programs.calls.step import Step
from tocad.programs.inputs import question_for
from tocad.programs.plus import ToCADPlus
from tocad.signatures.other_tasks import QUESTION, TEXT_TASKS
from tocad.signatures.requests import READ_REQUEST, STEPS, TEXT_LABEL, ReadRequestSignature
from tocad.signatures.tasks import WORDINGS
from tocad.text import SAME_CASE, checked_input, is_word

Inputs = dict[str, str]
_PATTERNS = {task: re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>\\S+)", step)) for task, step in STEPS.items()}
_MUST_COME_LAST = ("count", "contains_char", "contains_word", "spell")


class Ask(Program):
    """`Ask()(question="How many r's are in strawberry?").answer` is `"3"`.

    `understood` lists the tasks that the model took the request for, in words. `verified` is about those tasks,
    not about that reading. A request that fits no task is answered directly, with no `understood`, unverified.
    `editor` does the letter edits: by default, a `ToCADPlus`.
    """

    def __init__(self, editor: dspy.Module | None = None) -> None:
        super().__init__()
        self.read = Step(ReadRequestSignature, "read", READ_REQUEST, lambda size: 32 + size)
        self.solve = AnyTask(editor or ToCADPlus())

    def forward(self, question: str) -> dspy.Prediction:
        question = checked_input("question", question)
        plan = attempt("read", lambda: read_plan(self.read(request=question).plan, question)).keep().value
        if plan is None:
            answer = self.solve(task=QUESTION, question=question).answer
            return dspy.Prediction(answer=answer, understood=[], verified=False)
        text, steps = plan
        result = dspy.Prediction(answer=text, understood=[], verified=True)
        for step in steps:
            if (inputs := _inputs_for(step, result.answer)) is None:  # the last step left nothing to work on
                result.answer, result.verified = None, False
                break
            result.understood.append(question_for(inputs["task"], inputs))
            done = self.solve(**inputs)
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
