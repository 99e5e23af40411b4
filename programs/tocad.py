"""ToCAD, the paper's method (arXiv 2502.08180): atomize, manipulate, reconstruct."""

import dspy

from tocad.programs.editor import Editor
from tocad.programs.stages import MAX_SHOTS, Atomize, Manipulate, Reconstruct
from tocad.programs.walk import Walk


class ToCAD(Editor):
    """Edits or counts every `target` letter of `word`; `new` is the letter to insert, substitute or swap in.

    `ToCAD()(word="hello", task="insertion", target="e", new="a").answer` is `"heallo"`. `task` may also be a `Rule`,
    or any other task's name with that task's inputs. A `question` in plain words needs no `task`.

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

    def edit_word(self, word: str, task: str, target: str, new: str) -> dspy.Prediction:
        walk = Walk(self)
        letters = walk.atomize(word)
        edited = walk.manipulate(letters, task=task, target=target, new=new)
        answer = walk.reconstruct(edited, task)
        return walk.prediction(answer, letters=letters, edited=edited, with_route=True)
