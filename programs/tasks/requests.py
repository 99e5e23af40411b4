"""A request in plain words: the model reads it into a plan, and the plan's steps are taken."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import dspy

from tocad.errors import ToCADError
from tocad.programs.base import Program
from tocad.programs.calls.step import Step
from tocad.programs.checked import Route, attempts_of, first_verified
from tocad.programs.inputs import checked_inputs, question_for
from tocad.programs.tasks.plans import Plan, PlanCheck, inputs_for, line_for, read_plan
from tocad.programs.tasks.solve import Solve
from tocad.signatures import requests
from tocad.signatures.demos import demos_of
from tocad.signatures.other_tasks import QUESTION
from tocad.signatures.tasks import worded_as
from tocad.text import SAME_CASE


class Requests(Program):
    """Runs any task with an editor's stages. A question is first read into tasks, by the model."""

    def __init__(self, shots: int) -> None:
        super().__init__()
        self.read = Step(requests.ReadRequestSignature, "read", demos_of("read_request"), lambda size: 32 + size)
        self.check, self.solve = PlanCheck(), Solve(shots)
        self._known = dict(requests.STEPS)

    def forward(self, editor: Any, task: str, given: Mapping[str, Any]) -> dspy.Prediction:
        task = worded_as(task, given)
        inputs = checked_inputs(task, {**given, "matching": given.get("matching") or SAME_CASE})
        if "question" in inputs:
            return self._answer(editor, question_for(task, inputs))
        return self.solve(editor, task=task, **inputs)

    def learn(self, examples: Iterable[Mapping[str, str]]) -> None:
        """Lets plans have more tasks. Each example has a `request`, its `text`, the `task` and its other inputs."""
        for example in examples:
            try:
                request, text, line = example["request"], example["text"], line_for(example["task"])
                step = line.format_map(example)
            except KeyError as absent:
                raise ToCADError(f"an example of a request needs {absent}") from None
            self._known[line] = {"task": example["task"]}
            self.read.examples.append({"request": request, "plan": f"{requests.TEXT_LABEL}{text}\n{step}"})
            both = requests.REQUEST_AND_PLAN.format(request, step)
            self.check.fits.examples.append({"request_and_plan": both, "verdict": "Yes"})

    def _answer(self, editor: Any, question: str) -> dspy.Prediction:
        plan, is_confirmed = self._plan(question, checked=getattr(editor, "samples", None) is not None)
        if plan is None:
            answer = self.solve(editor, task=QUESTION, question=question).answer
            return dspy.Prediction(answer=answer, understood=[], verified=False)
        result = dspy.Prediction(answer=plan.text, understood=[], verified=is_confirmed)
        for step in plan.steps:
            if (inputs := inputs_for(step, result.answer)) is None:  # the last step left nothing to work on
                result.answer, result.verified = None, False
                break
            result.understood.append(question_for(inputs["task"], inputs))
            done = self.solve(editor, **inputs)
            result.answer, result.verified = done.answer, result.verified and bool(done.get("verified"))
        return result

    def _plan(self, question: str, *, checked: bool) -> tuple[Plan | None, bool]:
        """A reading is never sampled: sooner or later, a sample would force any request into some plan."""
        reading = Route("read", lambda: read_plan(self.read(request=question).plan, question, self._known))
        check = partial(self.check.holds, request=question) if checked else lambda _plan: False
        best = first_verified(attempts_of([reading]), check).keep()
        return best.value, best.verified
