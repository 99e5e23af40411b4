"""How a task is put into words."""

from collections.abc import Iterable, Mapping
from string import Formatter
from typing import Literal

Kind = Literal["word", "text", "number", "verdict", "choice"]
"""What an answer is: one string without spaces, any text, a number, Yes or No, or one of the question's options."""

VERDICTS = {"yes": "Yes", "true": "Yes", "no": "No", "false": "No"}
WORDINGS: dict[str, "Wording"] = {}
"""Every task by name. `signatures.tasks` fills it with ours, and each new `Rule` adds itself."""


class Wording:
    question: str
    """The whole task, with a placeholder for each input."""
    solved: list[dict[str, str]]
    """Demos of the whole task: its inputs and `answer`."""

    def __init__(self, question: str, solved: Iterable[dict[str, str]]) -> None:
        self.question, self.solved = question, list(solved)

    def asked(self, inputs: Mapping[str, object]) -> str:
        """The question about these inputs."""
        return self.question.format_map(inputs)

    @property
    def inputs(self) -> list[str]:
        return placeholders_in(self.question)

    @property
    def kind(self) -> Kind:
        """As its demos show. A free question's is not known in advance, so it is text."""
        answers = [demo["answer"] for demo in self.solved]
        if all(map(str.isdigit, answers)):
            return "number"
        if set(answers) <= set(VERDICTS.values()):
            return "verdict"
        if "first" in self.inputs:
            return "choice"
        return "text" if "question" in self.inputs or any(" " in answer for answer in answers) else "word"


def placeholders_in(text: str) -> list[str]:
    return list(dict.fromkeys(name for _, name, _, _ in Formatter().parse(text) if name is not None))
