"""A program for requests in plain words alone."""

from collections.abc import Iterable, Mapping

import dspy

from tocad.programs.base import with_its_lm
from tocad.programs.calls.step import asking_once
from tocad.programs.plus import ToCADPlus
from tocad.programs.tasks.requests import Requests
from tocad.signatures.other_tasks import QUESTION


class Ask(Requests):
    """`Ask()(question="How many r's are in strawberry?").answer` is `"3"`.

    `understood` lists the steps that the model took the request for, in words. `verified` covers that reading and
    each step. A request that no plan fits is answered directly, with no `understood`, unverified.
    `editor` does the letter edits: by default, a `ToCADPlus`. `requests` teach it more tasks, such as a `Rule` of
    yours: each is a dict of a `request`, the `text` that it is about, the `task`, and that task's other inputs.
    """

    def __init__(self, editor: dspy.Module | None = None, *, requests: Iterable[Mapping[str, str]] = ()) -> None:
        super().__init__(shots=4)
        self.solve.editor = editor or ToCADPlus()
        self.learn(requests)

    def forward(self, question: str) -> dspy.Prediction:  # type: ignore[override]
        with asking_once(), with_its_lm(self):
            return super().forward(self.solve.editor, QUESTION, {"question": question})
