"""ToCAD+: the same steps, each checked by the model itself and tried again when the check fails."""

import dspy

from tocad.programs.steps.atomize import CheckedAtomize
from tocad.programs.steps.manipulate import CheckedManipulate
from tocad.programs.steps.options import EffortName, Options
from tocad.programs.steps.prompts import Prompts
from tocad.programs.steps.reconstruct import CheckedReconstruct
from tocad.programs.tocad import ToCAD
from tocad.signatures.forms import ALTERNATING, SYLLABLES, TWO_CASES

PARTS = (
    "second spelling",
    "edit check",
    "verdicts",
    "more evidence",
    "parts",
    SYLLABLES,
    "halves",
    "samples",
    "spell-back",
    TWO_CASES,
    ALTERNATING,
)
"""What `tocad ablate` can leave out."""


class ToCADPlus(ToCAD):
    """Works on the letters and words of a text. Give a `question` in plain words, or a `task` and that task's inputs.

    The result is `answer`, and `verified` says whether every step's check held. An unverified prediction still holds
    the best answer found. `ledger` has the steps, and `checks` their verdict by stage.

    `effort` is how long to go on after a check has failed, and `max_calls` caps one request's model calls.
    `recase=False` shows every letter in its own case. Any stage may be replaced by a module with the same call.
    One that gives no `verified` leaves the answer unverified.
    """

    def __init__(
        self,
        *,
        effort: EffortName = "medium",
        recase: bool = True,
        max_calls: int | None = None,
        atomize: dspy.Module | None = None,
        manipulate: dspy.Module | None = None,
        reconstruct: dspy.Module | None = None,
    ) -> None:
        dspy.Module.__init__(self)
        self.prompts = Prompts(Options(effort, recase, max_calls))
        self.atomize = atomize or CheckedAtomize(prompts=self.prompts)
        self.manipulate = manipulate or CheckedManipulate(prompts=self.prompts)
        self.reconstruct = reconstruct or CheckedReconstruct(prompts=self.prompts)
        self.add_other_steps()
