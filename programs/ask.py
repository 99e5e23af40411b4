"""A program for requests in plain words alone."""

import dspy

from tocad.programs.plus import ToCADPlus
from tocad.programs.tasks.requests import Requests
from tocad.signatures.other_tasks import QUESTION


class Ask(Requests):
    """`Ask()(question="How many r's are in strawberry?").answer` is `"3"`.

    `understood` lists the tasks that the model took the request for, in words. `verified` is about those tasks,
    not about that reading. A request that fits no task is answered directly, with no `understood`, unverified.
    `editor` does the letter edits: by default, a `ToCADPlus`.
    """

    def __init__(self, editor: dspy.Module | None = None) -> None:
        super().__init__(shots=4)
        self.solve.editor = editor or ToCADPlus()

    def forward(self, question: str) -> dspy.Prediction:  # type: ignore[override]
        return super().forward(self.solve.editor, QUESTION, {"question": question})
