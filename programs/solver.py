"""From a request of any kind to a prediction: its steps are taken, and its verdict is read off their ledger."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Self

import dspy

from tocad.errors import ToCADError
from tocad.plans.run import run_plan
from tocad.plans.values import NoSuchItem
from tocad.programs import requests
from tocad.programs.base import Program
from tocad.programs.inputs import request_of
from tocad.programs.running.each import NO_RESULT, Branch, apart, each
from tocad.programs.running.ledger import ledger_of
from tocad.programs.running.request import in_pass
from tocad.programs.steps import model
from tocad.programs.steps.model import ModelSteps
from tocad.programs.steps.prompts import Prompts, offer_all, offering_only_what_is_used
from tocad.signatures.rule import Rule
from tocad.signatures.task import Task
from tocad.signatures.tasks import TaskName

NO_SUCH_ITEM = "There is none."
Work = Callable[[ModelSteps, dspy.Prediction], None]


class Solver(Program):
    """A subclass has the three stages and `prompts`, and writes `edit_word`. A task's plan is run on the same steps."""

    atomize: dspy.Module
    manipulate: dspy.Module
    reconstruct: dspy.Module
    prompts: Prompts

    def edit_word(self, steps: ModelSteps, result: dspy.Prediction, word: str, rule: Rule, /, **inputs: str) -> None:
        raise NotImplementedError

    def add_other_steps(self) -> None:
        self.prompts.add(*model.USES, *requests.USES)

    def forward(
        self, word: str = "", task: TaskName = "", target: str = "", new: str | None = None, **others: str
    ) -> dspy.Prediction:
        its_task, inputs = request_of(task, {"word": word, "target": target, "new": new, **others})
        with self.prompts.options.request(*inputs.values(), its_task.plan.text if its_task.plan else ""):
            return self._predict(partial(self._solve, its_task, inputs))

    def tune_only(self, examples: Iterable[dspy.Example]) -> Self:
        """Run these examples, and offer optimizers only the predictors that they used."""
        with offering_only_what_is_used(self):
            for example in examples:
                self(**example.inputs())
        return self

    def tune_other_tasks(self) -> Self:
        """Offer optimizers every predictor, as at first."""
        offer_all(self)
        return self

    def _solve(self, task: Task, inputs: Mapping[str, str], steps: ModelSteps, result: dspy.Prediction) -> None:
        if isinstance(task, Rule) and "word" in inputs and not task.writes_spaces:
            result.letters = result.edited = None
            self.edit_word(steps, result, inputs["word"], task, **{name: inputs[name] for name in task.inputs[1:]})
        elif task.inputs == ["question"]:
            requests.answer(self.prompts, task.asked(inputs), steps, result)
        elif task.plan:
            result.answer = run_plan(task.plan, task.with_subject(inputs), steps)
        else:
            result.answer = requests.answer_directly(self.prompts, task, inputs)

    def _predict(self, work: Work) -> dspy.Prediction:
        """A draft runs ahead unchecked, so that all its checks can be made at once, and there is an answer to fall back
        on. The full pass then finds those replies at hand, and asks more only from a step whose check failed."""
        if not self.prompts.options.checks:
            return self._prediction(_run(work, ModelSteps(self)))
        with in_pass("draft"):
            draft = _run(work, steps := ModelSteps(self))
        # An error of ours may be due to a value that is not yet checked.
        if draft.error and not isinstance(draft.error, ToCADError):
            raise draft.error
        with in_pass("check"):
            apart(partial(each, _leniently, list(steps.taken.values()))).result()
        with in_pass("full"):
            full = _run(work, ModelSteps(self))
        if full.result().answer is None and draft.value and draft.value.answer is not None:
            return self._prediction(draft, is_a_draft=True)
        return self._prediction(full)

    def _prediction(self, run: Branch[dspy.Prediction], *, is_a_draft: bool = False) -> dspy.Prediction:
        result, ledger = run.result(), ledger_of(run.entries)
        dspy.settings.trace.extend(run.trace)
        steps = list(ledger.steps())
        for step in steps if is_a_draft else ():
            step["held"] = None
        has_verdicts = any(step["held"] is not None and step["output"] is not None for step in steps)
        if self.prompts.options.checks or has_verdicts or "understood" in result:
            result.verified = result.answer is not None and bool(steps) and all(step["held"] for step in steps)
            stages = [(model.STAGE_OF.get(step["step"], step["step"]), step["held"]) for step in steps]
            if "understood" not in result:
                result.checks = {name: all(held for its, held in stages if its == name) for name, _ in stages}
            if "edited" in result:
                result.route = steps[-1]["route"] if stages[-1][0] == "reconstruct" else None
        result.ledger = ledger
        return result


def _run(work: Work, steps: ModelSteps) -> Branch[dspy.Prediction]:
    def run() -> dspy.Prediction:
        result = dspy.Prediction(answer=None)
        try:
            work(steps, result)
        except NoSuchItem:
            result.answer = NO_SUCH_ITEM
        except NO_RESULT:
            pass  # the ledger says which step had none
        return result

    return apart(run)


def _leniently(step: Callable[[], object]) -> None:
    with suppress(*NO_RESULT, ToCADError):  # the full pass meets it again, if it takes this step
        step()
