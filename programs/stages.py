"""The three stages, each usable alone. An unreadable reply raises DSPy's `AdapterParseError`."""

from collections.abc import Callable, Sequence
from functools import partial

import dspy

from tocad.programs.base import Program
from tocad.programs.calls import replies
from tocad.programs.calls.predictor import Predictor, of_rules
from tocad.programs.casing import casing_of, has_both_cases
from tocad.programs.inputs import checked_letters, checked_shots, rule_of, spaced, task_letters
from tocad.programs.lines import Edits, results_in
from tocad.signatures.demos import demos_of
from tocad.signatures.forms import OWN_CASE
from tocad.signatures.rule import Rule
from tocad.signatures.stages import AtomizeSignature, ManipulateSignature, ReconstructSignature, TallySignature
from tocad.signatures.tasks import RULES, TaskName
from tocad.text import SPACE, checked_word

MAX_SHOTS = 4


class Atomize(Program):
    """`Atomize()(word="hello").letters` is `["h", "e", "l", "l", "o"]`."""

    def __init__(self, *, shots: int = MAX_SHOTS) -> None:
        super().__init__()
        self.spell = atomize_predictor(checked_shots(shots, MAX_SHOTS))

    def forward(self, word: str) -> dspy.Prediction:
        word = checked_word(word)
        return dspy.Prediction(letters=list(self.spell(word=word).letters))


class Manipulate(Program):
    """`Manipulate()(letters=["h", "e"], task="insertion", target="e", new="a").edited` is `["h", "e", "a"]`.

    `edits` pairs each letter, as the model repeated it, with what it became.
    """

    def __init__(self, *, shots: int = MAX_SHOTS) -> None:
        super().__init__()
        self.edit = manipulate_predictor(checked_shots(shots, MAX_SHOTS))

    def forward(
        self, letters: Sequence[str], task: TaskName, target: str = "", new: str | None = None
    ) -> dspy.Prediction:
        edits = ask_edits(self.edit, checked_letters(letters), task, target, new)
        return dspy.Prediction(edited=results_in(edits), edits=edits)


class Reconstruct(Program):
    """`Reconstruct()(letters=["h", "e", "a"]).answer` is `"hea"`. With `task="count"` it is `"3"`."""

    def __init__(self, *, shots: int = MAX_SHOTS) -> None:
        super().__init__()
        checked_shots(shots, MAX_SHOTS)
        self.join = Predictor(
            ReconstructSignature,
            "reconstruct",
            demos_of("reconstruct")[:shots],
            lambda size: 16 + 3 * size + size**2 // 4,
        )
        self.tally = tally_predictor(shots)

    def forward(self, letters: Sequence[str], task: TaskName | None = None) -> dspy.Prediction:
        text = spaced(checked_letters(letters))
        if task and rule_of(task).counts:
            return dspy.Prediction(answer=self.tally.ask(replies.read_count, letters=text))
        casing = casing_of(letters)
        read = partial(replies.read_last_step, source=" ".join(letters))
        return dspy.Prediction(answer=casing.read(self.join.ask(read, letters=casing.write(text))))


def atomize_predictor(shots: int) -> Predictor:
    return Predictor(AtomizeSignature, "atomize", demos_of("atomize")[:shots], lambda size: 16 + 3 * size)


def manipulate_predictor(shots: int, rule_demos: Callable[[Rule], list[dict[str, str]]] = Rule.edit_demos) -> Predictor:
    examples = [demo for rule in RULES for demo in rule.edit_demos()[:shots]]
    predictor = Predictor(ManipulateSignature, "manipulate", examples, lambda size: 4 * size, of_rules(rule_demos))
    predictor.options["shots"] = shots
    return predictor


def ask_edits(
    predictor: Predictor, letters: Sequence[str], task: str, target: str, new: str | None, form: str | None = None
) -> Edits:
    named, text = task_letters(task, target, new), spaced(letters)
    mixed = has_both_cases(spaced([*letters, *named.values()]))
    if not form and mixed and predictor.has_demos_in(OWN_CASE, task):  # only the checked stage has them
        form = OWN_CASE
    rule = rule_of(task)
    edits = predictor.ask(replies.read_edits, task=task, form=form, rule=rule.for_letters(**named), letters=text)
    return [(letter, with_its_spaces(results, rule)) for letter, results in edits]


def with_its_spaces(results: list[str], rule: Rule) -> list[str]:
    return [" " if one == SPACE and rule.writes_spaces else one for one in results]


def tally_predictor(shots: int) -> Predictor:
    return Predictor(TallySignature, "reconstruct", demos_of("tally")[:shots], lambda size: 16 + 4 * size)
