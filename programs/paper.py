"""ToCAD as its authors ran it, for checking the paper. `ToCAD` itself has demos and shorter replies."""

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.programs.calls.replies import read_python_list, read_tagged
from tocad.programs.calls.step import Step
from tocad.programs.editor import Editor
from tocad.programs.inputs import rule_of
from tocad.signatures import paper


class PaperToCAD(Editor):
    """Each stage's tagged text goes to the next as it is. `letters` and `edited` are only for diagnosis."""

    has_words_for_other_tasks = False

    def __init__(self) -> None:
        super().__init__()
        # The authors allow 150, 150 and 1,024 tokens. Only a word too long for those gets more.
        self.spell = Step(paper.PaperAtomizeSignature, "atomize", (), lambda size: max(150, 5 * size))
        self.edit = Step(paper.PaperManipulateSignature, "manipulate", (), lambda size: max(150, size))
        self.join = Step(paper.PaperReconstructSignature, "reconstruct", (), lambda size: max(1024, size**2 // 20))
        self.tally = Step(paper.PaperTallySignature, "reconstruct", (), lambda size: max(1024, 4 * size))

    def edit_word(self, word: str, task: str, target: str, new: str) -> dspy.Prediction:
        rule = rule_of(task)
        result = dspy.Prediction(answer=None, letters=None, edited=None)

        def ask(step: Step, **inputs: str) -> str:
            return read_tagged(step(**inputs).reply, source=word + new)

        try:
            letters = ask(self.spell, word=word)
            result.letters = read_python_list(letters)
            edited = ask(self.edit, task=task, rule=rule.for_letters(target, new), items=letters)
            result.edited = read_python_list(edited)
            result.answer = ask(self.tally if rule.counts else self.join, items=edited)
        except AdapterParseError:
            pass  # what was read so far shows which stage failed
        return result
