"""A program for requests in plain words alone."""

from collections.abc import Iterable, Mapping

import dspy

from tocad.errors import ToCADError
from tocad.programs.base import Program
from tocad.programs.plus import ToCADPlus
from tocad.programs.solver import Solver
from tocad.programs.teaching import example_of, teach
from tocad.signatures.task import Task


class Ask(Program):
    """Answers a question about the letters or words of a text, such as: How many r's are in strawberry?

    It counts, spells, edits, sorts, reverses and enciphers. Pass the whole request, with its text exactly as given.
    `verified` says whether the reading of the request, which is in `understood`, and every step passed their checks.
    """

    def __init__(
        self, editor: Solver | None = None, *, tasks: Iterable[Task] = (), requests: Iterable[Mapping[str, str]] = ()
    ) -> None:
        """`editor` reads the request and takes the steps: by default, a `ToCADPlus`.

        Its plans may also call your `tasks`. `requests` offer more tasks, with examples of how people ask for them:
        each is a dict of a `request`, the `text` that it is about, the `task`, and that task's other inputs.
        """
        super().__init__()
        self.editor = editor or ToCADPlus()
        if not isinstance(self.editor, Solver):
            raise ToCADError("the editor must be a ToCAD, a ToCADPlus or a ProgramOfThought, which can run a plan")
        for example in (*map(example_of, tasks), *requests):
            teach(self.editor.prompts, example)

    def forward(self, question: str) -> dspy.Prediction:
        return Solver.forward(self.editor, question=question)
