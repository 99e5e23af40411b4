"""A request in plain words: the model reads it into a plan, and the plan's steps are taken."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import dspy

from tocad.errors import ToCADError
from tocad.programs.base import Frozen, Program
from tocad.programs.calls import replies
from tocad.programs.calls.markup import lines_of
from tocad.programs.calls.step import Step
from tocad.programs.checked import Route, attempt, attempts_of, first_verified
from tocad.programs.inputs import checked_inputs, question_for
from tocad.programs.tasks.plans import Plan, inputs_for, line_for, read_plan
from tocad.programs.tasks.solve import Solve
from tocad.programs.walk import Walk
from tocad.signatures import requests
from tocad.signatures.demos import demos_of
from tocad.signatures.other_tasks import QUESTION
from tocad.signatures.tasks import worded_as
from tocad.text import SAME_CASE, is_word


class Requests(Program):
    """Runs any task with an editor's stages. A question is first read into tasks, by the model."""

    def __init__(self, shots: int) -> None:
        super().__init__()
        self.read = Step(requests.ReadRequestSignature, "read", demos_of("read_request"), lambda size: 32 + size)
        self.frozen = Frozen(
            restate=Step(requests.RestateSignature, "read", demos_of("restate"), lambda size: 16 + size),
            fits=Step(requests.FitsSignature, "check", demos_of("fits"), lambda size: 64),
        )
        self.solve = Solve(shots)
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
            self.frozen.fits.examples.append({"request_and_plan": both, "verdict": requests.IT_FITS.format(step)})

    def _answer(self, editor: Any, question: str) -> dspy.Prediction:
        plan, is_confirmed = self._plan(question, checked=Walk(editor).checks_steps)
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

        def plan_in(reply: str) -> Plan | None:
            return read_plan(reply, question, self._known, lambda line: self.frozen.restate.ask(str.strip, step=line))

        def with_the_checks_steps() -> Plan | None:
            """A text can lead its reading astray, and the stand-in for it does not."""
            if not checked or (first := plan_in(self._reading(question))) is None:
                return None
            _, *steps = lines_of(self._reading(_masked(question, first.text))) or [""]
            return plan_in("\n".join([requests.TEXT_LABEL + first.text, *steps]))

        routes = [Route("read", lambda: plan_in(self._reading(question))), Route("stand-in", with_the_checks_steps)]
        check = partial(self._holds, question) if checked else lambda _plan: False
        best = first_verified(attempts_of(routes), check).keep()
        return best.value, best.verified

    def _reading(self, request: str) -> str:
        """A request with instructions of its own can make a model forget ours, and answer it."""
        reply = attempt("read", lambda: self.read(request=request).plan).keep().value or ""
        if reply.startswith((requests.TEXT_LABEL, requests.NO_TEXT)):
            return reply
        return str(self.read(request=requests.REMINDER.format(request)).plan)

    def _holds(self, request: str, plan: Plan) -> bool:
        """With another text in the place of the plan's, the model finds just that, and says that the steps fit.

        So no part of the text was left behind. And rows that differ only in their text share both replies.
        """
        masked = _masked(request, plan.text)
        if lines_of(self._reading(masked))[:1] != [requests.TEXT_LABEL + _stand_in(plan.text)]:
            return False
        both = requests.REQUEST_AND_PLAN.format(masked, ", then ".join(plan.lines))
        verdict: str = self.frozen.fits.ask(partial(replies.read_last_step, kind="verdict"), request_and_plan=both)
        return verdict == "Yes"


def _stand_in(text: str) -> str:
    return requests.STAND_INS[not is_word(text)]


def _masked(request: str, text: str) -> str:
    return re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", _stand_in(text), request)
