"""The shape of a task's wording."""

from dataclasses import dataclass
from string import Formatter
from typing import Literal, NamedTuple


class Edited(NamedTuple):
    """A demo of stage 2: spaced letters, and what each becomes, between commas."""

    letters: str
    target: str
    new: str
    results: str


@dataclass(frozen=True)
class Division:
    """How ToCAD's stages do a task."""

    rule: str
    """The task for one letter at a time, for stage 2."""
    edited: tuple[Edited, ...]
    keeps_others: bool = True
    """Whether the letters that the rule does not name stay as they are. If not, they are deleted."""
    finish: Literal["join", "tally"] = "join"
    """What stage 3 does with the edited letters."""


@dataclass(frozen=True)
class Wording:
    question: str
    """The whole task, with a placeholder for each input."""
    solved: tuple[dict[str, str], ...]
    """Demos of the whole task: its inputs and `answer`."""
    division: Division | None = None

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(name for _, name, _, _ in Formatter().parse(self.question) if name))

    @property
    def has_spaces(self) -> bool:
        """Whether an answer may hold some."""
        return "question" in self.inputs or any(" " in demo["answer"] for demo in self.solved)
