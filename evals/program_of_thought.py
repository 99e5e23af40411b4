"""The Program-of-Thought baseline. It stands outside `programs/`, since Python does its character work."""

from collections.abc import Mapping

import dspy

from tocad.data.exact import ExactSteps
from tocad.programs import requests
from tocad.programs.solver import Solver
from tocad.programs.steps.model import ModelSteps
from tocad.programs.steps.options import Options
from tocad.programs.steps.prompts import Prompts
from tocad.signatures.task import Task
from tocad.text import ANY_CASE


class ProgramOfThought(Solver):
    """The model reads the question into a plan, just as for `ToCADPlus`, and Python takes the plan's steps.

    Give a `question` in plain words, or a `task` and that task's inputs. `verified` covers the reading.
    """

    def __init__(self) -> None:
        super().__init__()
        self.prompts = Prompts(Options())
        self.prompts.add(*requests.USES)

    def _solve(self, task: Task, inputs: Mapping[str, str], steps: ModelSteps, result: dspy.Prediction) -> None:
        # A task minds case, though its question does not say so.
        case_matters = task.inputs != ["question"] and inputs.get("matching") != ANY_CASE
        requests.answer(self.prompts, task.asked(inputs), ExactSteps(), result, case_matters=case_matters)
