"""How a task is put into words."""

from collections.abc import Iterable
from string import Formatter

WORDINGS: dict[str, "Wording"] = {}
"""Every task by name. `signatures.tasks` fills it with ours, and each new `Rule` adds itself."""


class Wording:
    question: str
    """The whole task, with a placeholder for each input."""
    solved: list[dict[str, str]]
    """Demos of the whole task: its inputs and `answer`."""

    def __init__(self, question: str, solved: Iterable[dict[str, str]]) -> None:
        self.question, self.solved = question, list(solved)

    @property
    def inputs(self) -> list[str]:
        return placeholders_in(self.question)

    @property
    def has_spaces(self) -> bool:
        """Whether an answer may hold some."""
        return "question" in self.inputs or any(" " in demo["answer"] for demo in self.solved)


def placeholders_in(text: str) -> list[str]:
    return list(dict.fromkeys(name for _, name, _, _ in Formatter().parse(text) if name is not None))
