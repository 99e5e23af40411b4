"""A request in plain words: the model reads it into a plan, and the plan's steps are taken."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import dspy

from tocad.errors import ToCADError
from tocad.programs.base import Frozen, Program
from tocad.programs.calls import replies
from tocad.programs.calls.step import Step, asking_once
from tocad.programs.checked import Attempt, Route, attempt, attempts_of, first_verified
from tocad.programs.inputs import checked_inputs, question_for
from tocad.programs.tasks.plans import Plan, inputs_for, line_for, plan_of, text_and_steps
from tocad.programs.tasks.solve import Solve
from tocad.programs.walk import Walk
from tocad.signatures import requests
from tocad.signatures.demos import demos_of
from tocad.signatures.other_tasks import QUESTION
from tocad.signatures.requests import SECOND_STAND_IN, STAND_IN, StandIn
from tocad.signatures.tasks import worded_as
from tocad.text import SAME_CASE

_COPIES = 3  # samples of a text that was miscopied


class Requests(Program):
    """Runs any task with an editor's stages. A question is first read into tasks, by the model."""

    def __init__(self, shots: int) -> None:
        super().__init__()
        self.read = Step(requests.ReadRequestSignature, "read", demos_of("read_request"), lambda size: 32 + size)
        copies = [demo | {"request": requests.TO_COPY.format(demo["request"])} for demo in demos_of("copy_text")]
        self.frozen = Frozen(
            copy_text=Step(requests.CopyTextSignature, "read", copies, lambda size: 16 + size),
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
        with asking_once():
            plan, is_confirmed = self._plan(question, checked=Walk(editor).checks_steps)
        if plan is None:
            answer = self.solve(editor, task=QUESTION, question=question).answer
            return dspy.Prediction(answer=answer, understood=[], verified=False)
        result = dspy.Prediction(answer=plan.text, understood=[], verified=is_confirmed)
        for step in plan.steps:
            if (inputs := inputs_for(step, result.answer)) is None:  # the last step left nothing to work on
                result.answer, result.verified = None, False
                break
            result.understood.append(question_for(inputs["task"], inputs, briefly=True))
            done = self.solve(editor, **inputs)
            result.answer, result.verified = done.answer, result.verified and bool(done.get("verified"))
        return result

    def _plan(self, request: str, *, checked: bool) -> tuple[Plan | None, bool]:
        """Steps are never sampled: sooner or later, a sample would force any request into some plan."""
        reading = attempt("read", partial(self._reading, request)).keep().value or ""
        text, lines = text_and_steps(reading, request)
        first = attempt("read", partial(self._plan_of, text, lines)).keep().value
        was_miscopied = text is None and reading.startswith(requests.TEXT_LABEL)
        if not checked or not (first or was_miscopied):
            return first, False
        if (found := self._text(request, text)).value is None:
            return None, False
        best = self._steps(request, found.value, lines)
        return best.value, best.verified and found.verified

    def _text(self, request: str, first: str | None) -> Attempt[str]:
        """It holds if the model finds just the stand-in that took its place, so that no part was left behind."""

        def copied() -> str | None:
            text = self.frozen.copy_text.ask(str.strip, request=requests.TO_COPY.format(request))
            return text if text in request else None

        def is_whole(text: str) -> bool:
            masked = _masked(request, text, STAND_IN)
            return text_and_steps(self._reading(masked), masked)[0] == STAND_IN.of(text)

        routes = [Route("read", lambda: first, sampled=False), Route("copy", copied)]
        return first_verified(attempts_of(routes, _COPIES), is_whole).keep()

    def _steps(self, request: str, text: str, lines: list[str]) -> Attempt[Plan]:
        """A text can lead its reading astray. The steps are then those that the model reads for a stand-in."""

        def plan_by(stand_in: StandIn) -> Plan | None:
            return self._plan_of(text, self._lines_for(_masked(request, text, stand_in)))

        def is_read_twice(plan: Plan) -> bool:
            again = plan_by(SECOND_STAND_IN)
            return again is not None and again.steps == plan.steps

        routes = [Route("read", partial(self._plan_of, text, lines)), Route("stand-in", partial(plan_by, STAND_IN))]
        return first_verified(attempts_of(routes), partial(self._fits, request), is_read_twice).keep()

    def _fits(self, request: str, plan: Plan) -> bool:
        """No step is missing, and none is wrong. Rows that differ only in their text share these replies."""
        masked = _masked(request, plan.text, STAND_IN)
        if len(self._lines_for(masked)) > len(plan.lines):  # the verdict below overlooks a missing step
            return False
        both = requests.REQUEST_AND_PLAN.format(masked, ", then ".join(plan.lines))
        verdict: str = self.frozen.fits.ask(partial(replies.read_last_step, kind="verdict"), request_and_plan=both)
        return verdict == "Yes"

    def _lines_for(self, request: str) -> list[str]:
        return text_and_steps(self._reading(request), request)[1]

    def _plan_of(self, text: str | None, lines: list[str]) -> Plan | None:
        return plan_of(text, lines, self._known, lambda line: self.frozen.restate.ask(str.strip, step=line))

    def _reading(self, request: str) -> str:
        """A request with instructions of its own can make a model forget ours, and answer it."""
        reply = attempt("read", lambda: self.read(request=request).plan).keep().value or ""
        if reply.startswith(requests.TEXT_LABEL) or reply.split()[:1] == [requests.NO_TEXT]:
            return reply
        return str(self.read(request=requests.REMINDER.format(request)).plan)


def _masked(request: str, text: str, stand_in: StandIn) -> str:
    return re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", stand_in.of(text), request)
