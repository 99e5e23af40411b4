"""The three stages, each usable alone. An unreadable reply raises DSPy's `AdapterParseError`."""

from collections.abc import Sequence
from functools import partial

import dspy

from tocad.programs.base import Program
from tocad.programs.calls import replies
from tocad.programs.calls.step import Step
from tocad.programs.inputs import checked_shots, division_of, spaced, task_letters
from tocad.programs.recasing import capitals, has_both_cases
from tocad.signatures import demos
from tocad.signatures.stages import AtomizeSignature, ManipulateSignature, ReconstructSignature, TallySignature
from tocad.signatures.tasks import TaskName
from tocad.text import checked_word

MAX_SHOTS = 4


class Atomize(Program):
    """`Atomize()(word="hello").letters` is `["h", "e", "l", "l", "o"]`."""

    def __init__(self, *, shots: int = MAX_SHOTS) -> None:
        super().__init__()
        examples = demos.ATOMIZE[: checked_shots(shots, MAX_SHOTS)]
        self.spell = Step(AtomizeSignature, "atomize", examples, lambda size: 16 + 3 * size)

    def forward(self, word: str) -> dspy.Prediction:
        word = checked_word(word)
        return dspy.Prediction(letters=list(self.spell(word=word).letters))


class Manipulate(Program):
    """`Manipulate()(letters=["h", "e"], task="insertion", target="e", new="a").edited` is `["h", "e", "a"]`.

    `edits` pairs each letter, as the model repeated it, with what it became.
    """

    def __init__(self, *, shots: int = MAX_SHOTS) -> None:
        super().__init__()
        examples = demos.manipulate(checked_shots(shots, MAX_SHOTS))
        self.edit = Step(ManipulateSignature, "manipulate", examples, lambda size: 4 * size)

    def forward(self, letters: Sequence[str], task: TaskName, target: str, new: str | None = None) -> dspy.Prediction:
        rule = division_of(task).rule.format(**(named := task_letters(task, target, new)))
        mixed = has_both_cases(spaced([*letters, *named.values()]))
        form = demos.OWN_CASE if mixed and self.edit.has_demos_in(demos.OWN_CASE) else None  # only ToCAD+ has them
        edits = self.edit.ask(replies.read_edits, task=task, form=form, rule=rule, letters=spaced(letters))
        return dspy.Prediction(edited=[item for _, result in edits for item in result], edits=edits)


class Reconstruct(Program):
    """`Reconstruct()(letters=["h", "e", "a"]).answer` is `"hea"`. With `task="count"` it is `"3"`."""

    def __init__(self, *, shots: int = MAX_SHOTS) -> None:
        super().__init__()
        checked_shots(shots, MAX_SHOTS)
        self.join = Step(
            ReconstructSignature, "reconstruct", demos.RECONSTRUCT[:shots], lambda size: 16 + 3 * size + size**2 // 4
        )
        self.tally = tally_step(shots)

    def forward(self, letters: Sequence[str], task: TaskName | None = None) -> dspy.Prediction:
        text = spaced(letters)
        if task and division_of(task).finish == "tally":
            return dspy.Prediction(answer=self.tally.ask(replies.read_last_step, letters=text))
        write, restore = capitals(text)
        read = partial(replies.read_last_step, source=" ".join(letters))
        return dspy.Prediction(answer=restore(self.join.ask(read, letters=write(text))))


def tally_step(shots: int) -> Step:
    return Step(TallySignature, "reconstruct", demos.TALLY[:shots], lambda size: 16 + 4 * size)
