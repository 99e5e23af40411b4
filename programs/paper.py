"""ToCAD as its authors ran it, for checking the paper. `ToCAD` itself has demos and shorter replies."""

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.programs.base import Program
from tocad.programs.baselines import Direct
from tocad.programs.calls.predictor import Predictor
from tocad.programs.calls.replies import read_python_list, read_tagged
from tocad.programs.inputs import request_of, rule_of
from tocad.signatures import paper
from tocad.signatures.tasks import TaskName, is_rule


class PaperToCAD(Program):
    """Each stage's tagged text goes to the next as it is. `letters` and `edited` are only for diagnosis.

    The protocol has words only for a rule on a word, so any other task is asked directly.
    """

    def __init__(self) -> None:
        super().__init__()
        # The authors allow 150, 150 and 1,024 tokens. Only a word too long for those gets more.
        self.spell = Predictor(paper.PaperAtomizeSignature, "atomize", (), lambda size: max(150, 5 * size))
        self.edit = Predictor(paper.PaperManipulateSignature, "manipulate", (), lambda size: max(150, size))
        self.join = Predictor(paper.PaperReconstructSignature, "reconstruct", (), lambda size: max(1024, size**2 // 20))
        self.tally = Predictor(paper.PaperTallySignature, "reconstruct", (), lambda size: max(1024, 4 * size))
        self.direct = Direct()

    def forward(
        self, word: str = "", task: TaskName = "", target: str = "", new: str | None = None, **others: str
    ) -> dspy.Prediction:
        task, inputs = request_of(task, {"word": word, "target": target, "new": new, **others})
        if task == "mixed_char":
            return self._three_edits(**inputs)
        if not (is_rule(task) and "word" in inputs):
            return self.direct(task=task, **inputs)
        rule = rule_of(task).with_settings(inputs)
        return self._edit_word(inputs["word"], rule, inputs.get("target", ""), inputs.get("new", ""))

    def _three_edits(self, word: str, **given: str) -> dspy.Prediction:
        edits = [
            ("deletion", given["deleted"], ""),
            ("insertion", given["anchor"], given["inserted"]),
            ("substitution", given["replaced"], given["replacement"]),
        ]
        for edit in edits:
            word = word and self._edit_word(word, *edit).answer
        return dspy.Prediction(answer=word)

    def _edit_word(self, word: str, task: str, target: str, new: str) -> dspy.Prediction:
        rule = rule_of(task)
        result = dspy.Prediction(answer=None, letters=None, edited=None)

        def ask(step: Predictor, **inputs: str) -> str:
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
