"""ToCAD+: the same three stages, each checked by the model itself and tried again when the check fails."""

from typing import Any

import dspy

from tocad.programs.checked_stages.atomize import SYLLABLES, CheckedAtomize
from tocad.programs.checked_stages.effort import EFFORTS, EffortName, OurStage, checked_effort
from tocad.programs.checked_stages.manipulate import CheckedManipulate
from tocad.programs.checked_stages.reconstruct import CheckedReconstruct
from tocad.programs.tocad import ToCAD
from tocad.signatures.forms import ALTERNATING, TWO_CASES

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
    "one by one",
    TWO_CASES,
    ALTERNATING,
)
"""What `tocad ablate` can leave out."""
_OWN_STEPS = ("join", "glue", "spell_back", "tally", "count")


class _OfOurStages:
    """An option of the program that its stages hold. The program keeps it too, in case none of them is ours."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, program: "ToCADPlus | None", _owner: type) -> Any:
        if program is None:
            return self
        return getattr(program._our_stages[0], self._name) if program._our_stages else program._options[self._name]

    def __set__(self, program: "ToCADPlus", value: Any) -> None:
        program._options[self._name] = value
        for stage in program._our_stages:
            setattr(stage, self._name, value)


class ToCADPlus(ToCAD):
    """Edits or counts every `target` letter of `word`; `new` is the letter to insert, substitute or swap in.

    The result is `answer`, and `verified` says whether the checks of all three stages agreed. `checks`
    has each stage's verdict, and `route` says how the answer was rebuilt. An unverified prediction
    still holds the best answer found. Other tasks' inputs are taken as by `ToCAD`.

    `effort` is how long to go on after a check has failed. `recase=False` shows every letter in its own case.
    Any stage may be replaced by a module with the same call. One that gives no `verified` leaves the answer unverified.
    """

    effort, recase, left_out = _OfOurStages(), _OfOurStages(), _OfOurStages()

    def __init__(
        self,
        *,
        effort: EffortName = "medium",
        recase: bool = True,
        atomize: dspy.Module | None = None,
        manipulate: dspy.Module | None = None,
        reconstruct: dspy.Module | None = None,
    ) -> None:
        options: dict[str, Any] = {"effort": checked_effort(effort), "recase": recase}
        super().__init__(
            atomize=atomize or CheckedAtomize(**options),
            manipulate=manipulate or CheckedManipulate(**options),
            reconstruct=reconstruct or CheckedReconstruct(**options),
        )
        self._options: dict[str, Any] = options | {"left_out": frozenset()}  # a stage that is given keeps its own
        if atomize is None and reconstruct is None:  # stage 1 checks with stage 3's calls, so they are tuned as one
            for name in ("glue", "join", "spell_back", "frozen"):
                setattr(self.atomize, name, getattr(self.reconstruct, name))

    @property
    def samples(self) -> int:
        return EFFORTS[self.effort].spelling_samples

    def named_parameters(self) -> list[tuple[str, Any]]:
        """A saved program names the steps that stages may share by their own names, as `join`."""
        named: dict[str, Any] = {}
        for path, predictor in super().named_parameters():
            stage, _, name = path.partition(".")
            is_ours = name in _OWN_STEPS and isinstance(getattr(self, stage, None), OurStage)
            named[name if is_ours and name not in named else path] = predictor
        return list(named.items())

    @property
    def _our_stages(self) -> list[OurStage]:
        return [stage for stage in (self.atomize, self.manipulate, self.reconstruct) if isinstance(stage, OurStage)]
