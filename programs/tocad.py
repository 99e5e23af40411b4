"""ToCAD, the paper's method (arXiv 2502.08180): atomize, manipulate, reconstruct."""

import dspy

from tocad.programs.solver import Solver
from tocad.programs.stages import MAX_SHOTS, Atomize, Manipulate, Reconstruct
from tocad.programs.steps.model import ModelSteps
from tocad.programs.steps.options import Options
from tocad.programs.steps.prompts import Prompts
from tocad.signatures.rule import Rule


class ToCAD(Solver):
    """Works on the letters and words of a text. Give a `question` in plain words, or a `task` and that task's inputs.

    `ToCAD()(word="hello", task="insertion", target="e", new="a").answer` is `"heallo"`.

    For a rule on a word, the prediction also holds `letters` and `edited`. From an unreadable reply on, they and the
    answer are None. `shots` is the number of demos per stage; the paper uses 0. Any stage may be replaced by a module
    with the same call.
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
        self.prompts = Prompts(Options(checks=False))
        self.add_other_steps()

    def edit_word(self, steps: ModelSteps, result: dspy.Prediction, word: str, rule: Rule, /, **inputs: str) -> None:
        result.letters = steps.spell(word)
        result.edited = steps.rewrite(result.letters, rule, inputs)
        result.answer = str(steps.count(result.edited, rule)) if rule.counts else steps.join(result.edited, rule)
