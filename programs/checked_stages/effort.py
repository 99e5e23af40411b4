"""What the three stages share: how long they try, and which parts they go without."""

from typing import Literal, NamedTuple

from tocad.errors import ToCADError
from tocad.programs.calls.step import Saved, Step
from tocad.programs.casing import RECASING
from tocad.programs.checked import Checked

EffortName = Literal["low", "medium", "high"]


class Effort(NamedTuple):
    spelling_samples: int
    answer_samples: int
    piece_samples: int
    halves: bool


EFFORTS = {"low": Effort(0, 0, 0, False), "medium": Effort(4, 9, 2, True), "high": Effort(12, 24, 6, True)}


def checked_effort(effort: str) -> str:
    if effort not in EFFORTS:
        raise ToCADError(f"unknown effort {effort!r}: choose from {', '.join(EFFORTS)}")
    return effort


class OurStage(Checked):
    effort, recase = Saved[str](), Saved[bool]()

    def __init__(self, effort: str, recase: bool, **steps: Step) -> None:
        super().__init__()
        for name, step in steps.items():
            setattr(self, name, step)
        self.effort, self.recase = checked_effort(effort), recase
        self.left_out: frozenset[str] = frozenset()
        """The names of routes, checks and forms, as `tocad ablate --without` takes them."""

    @property
    def without(self) -> frozenset[str]:
        return self.left_out if self.recase else self.left_out | {RECASING}

    @property
    def tries(self) -> Effort:
        return Effort(0, 0, 0, EFFORTS[self.effort].halves) if "samples" in self.without else EFFORTS[self.effort]

    def may_halve(self, letters: list[str]) -> bool:
        return self.tries.halves and "halves" not in self.without and len(letters) > 3
