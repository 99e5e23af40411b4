"""ToCAD, the paper's method (arXiv 2502.08180): atomize, manipulate, reconstruct."""

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.programs.base import Program
from tocad.programs.inputs import task_letters
from tocad.programs.stages import MAX_SHOTS, Atomize, Manipulate, Reconstruct
from tocad.signatures.tasks import TaskName
from tocad.text import checked_word


class ToCAD(Program):
    """Edits or counts every `target` letter of `word`; `new` is the letter to insert, substitute or swap in.

    `ToCAD()(word="hello", task="insertion", target="e", new="a").answer` is `"heallo"`.

    The prediction also holds `letters` and `edited`. From an unreadable reply on, they and the
    answer are None. `shots` is the number of demos per stage; the paper uses 0. Any stage may be
    replaced by a module with the same call.
    """

    def __init__(
        self,
        *,
        shots: int = MAX_SHOTS,
        atomize: dspy.Module | None = None,
        manipulate: dspy.Module | None = None,
        reconstruct: dspy.Module | None = None,
    ) -> None:
        super().__init__()
        self.atomize = atomize or Atomize(shots=shots)
        self.manipulate = manipulate or Manipulate(shots=shots)
        self.reconstruct = reconstruct or Reconstruct(shots=shots)

    def forward(self, word: str, task: TaskName, target: str, new: str | None = None) -> dspy.Prediction:
        word, edit = checked_word(word), task_letters(task, target, new)
        result = dspy.Prediction(answer=None, letters=None, edited=None)
        try:
            result.letters = self.atomize(word=word).letters
            result.edited = self.manipulate(letters=result.letters, task=task, **edit).edited
            result.answer = self.reconstruct(letters=result.edited, task=task).answer
        except AdapterParseError:
            pass  # what was read so far shows which stage failed
        return result
