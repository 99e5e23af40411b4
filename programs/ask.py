"""A program for requests in plain words alone."""

from collections.abc import Iterable, Mapping

import dspy

from tocad.programs import requests as reader
from tocad.programs.base import Program
from tocad.programs.plus import ToCADPlus
from tocad.programs.solver import Solver
from tocad.programs.steps.model import ModelSteps
from tocad.signatures.task import Task


class Ask(Program):
    """`Ask()(question="How many r's are in strawberry?").answer` is `"3"`.

    `understood` lists the tasks that the model took the request for, in words. `verified` covers that reading and
    each step. A request that fits no task is answered directly, with no `understood`, unverified.
    `editor` does the tasks: by default, a `ToCADPlus`. `requests` teach it more of them, such as a `Task` or a `Rule`
    of yours: each is a dict of a `request`, the `text` that it is about, the `task`, and that task's other inputs.
    """

    def __init__(self, editor: dspy.Module | None = None, *, requests: Iterable[Mapping[str, str]] = ()) -> None:
        super().__init__()
        self.editor = editor if isinstance(editor, Solver) else _Delegating(editor) if editor else ToCADPlus()
        reader.learn(self.editor.prompts, requests)

    def forward(self, question: str) -> dspy.Prediction:
        return Solver.forward(self.editor, question=question)


class _Delegating(ToCADPlus):
    """It reads a request, and hands each task to a module of another kind."""

    def __init__(self, module: dspy.Module) -> None:
        super().__init__(atomize=module, manipulate=module, reconstruct=module)

    def _answer(self, task: Task, inputs: Mapping[str, str], steps: ModelSteps) -> str:
        return steps.by_module(self.atomize, task, inputs)
