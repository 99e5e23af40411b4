"""Each stage fed with the truth, for diagnosis. These are measuring rigs, not programs."""

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.data.tasks import Row, edited_letters, letters_of
from tocad.programs.stages import Atomize, Manipulate, Reconstruct


class _StageAlone(dspy.Module):
    stage_class: type[dspy.Module]

    def __init__(self, shots: int) -> None:
        super().__init__()
        self.stage = self.stage_class(shots=shots)

    def forward(self, **row: str) -> dspy.Prediction:
        try:
            return dspy.Prediction(answer=self.output(**row))
        except AdapterParseError:
            return dspy.Prediction(answer=None)

    def output(self, word: str, task: str, target: str, new: str) -> str:
        raise NotImplementedError

    @staticmethod
    def expected(row: Row) -> str:
        return row["answer"]


class _AtomizeAlone(_StageAlone):
    stage_class = Atomize

    def output(self, word: str, task: str, target: str, new: str) -> str:
        return " ".join(self.stage(word=word).letters)

    @staticmethod
    def expected(row: Row) -> str:
        return " ".join(letters_of(row["word"]))


class _ManipulateAlone(_StageAlone):
    stage_class = Manipulate

    def output(self, word: str, task: str, target: str, new: str) -> str:
        # An insertion may come back as one item or two, so the spacing is not scored.
        return "".join(self.stage(letters=letters_of(word), task=task, target=target, new=new).edited)

    @staticmethod
    def expected(row: Row) -> str:
        return "".join(edited_letters(row["word"], row["task"], row["target"], row["new"]))


class _ReconstructAlone(_StageAlone):
    stage_class = Reconstruct

    def output(self, word: str, task: str, target: str, new: str) -> str:
        return str(self.stage(letters=edited_letters(word, task, target, new), task=task).answer)


STAGES_ALONE: dict[str, type[_StageAlone]] = {
    "atomize": _AtomizeAlone,
    "manipulate": _ManipulateAlone,
    "reconstruct": _ReconstructAlone,
}
