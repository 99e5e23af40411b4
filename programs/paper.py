"""ToCAD as its authors ran it, for checking the paper. `ToCAD` itself has demos and shorter replies."""

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.programs.base import Program
from tocad.programs.calls.replies import read_python_list, read_tagged
from tocad.programs.calls.step import Step
from tocad.programs.inputs import division_of, task_letters
from tocad.signatures import paper
from tocad.signatures.tasks import TaskName
from tocad.text import checked_word


class PaperToCAD(Program):
    """Each stage's tagged text goes to the next as it is. `letters` and `edited` are only for diagnosis."""

    def __init__(self) -> None:
        super().__init__()
        # The authors allow 150, 150 and 1,024 tokens. Only a word too long for those gets more.
        self.spell = Step(paper.PaperAtomizeSignature, "atomize", (), lambda size: max(150, 5 * size))
        self.edit = Step(paper.PaperManipulateSignature, "manipulate", (), lambda size: max(150, size))
        self.join = Step(paper.PaperReconstructSignature, "reconstruct", (), lambda size: max(1024, size**2 // 20))
        self.tally = Step(paper.PaperTallySignature, "reconstruct", (), lambda size: max(1024, 4 * size))

    def forward(self, word: str, task: TaskName, target: str, new: str | None = None) -> dspy.Prediction:
        word, edit, division = checked_word(word), task_letters(task, target, new), division_of(task)
        result = dspy.Prediction(answer=None, letters=None, edited=None)

        def ask(step: Step, **inputs: str) -> str:
            return read_tagged(step(**inputs).reply, source=word + edit["new"])

        try:
            letters = ask(self.spell, word=word)
            result.letters = read_python_list(letters)
            edited = ask(self.edit, task=task, rule=division.rule.format(**edit), items=letters)
            result.edited = read_python_list(edited)
            result.answer = ask(self.tally if division.finish == "tally" else self.join, items=edited)
        except AdapterParseError:
            pass  # what was read so far shows which stage failed
        return result
