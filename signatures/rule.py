"""`Rule`: a task that treats a word one letter at a time."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import regex

from tocad.errors import ToCADError
from tocad.plans.parse import Plan
from tocad.signatures.demos import Demo
from tocad.signatures.forms import ANY_LETTER, BECOMES, NOTHING, PICKED, in_script
from tocad.signatures.task import KNOWN_TASKS, Kind, Task, placeholders_in
from tocad.text import checked_input, has_gaps, nfc, script_of, visible

_MOST_SINGLE_LETTERS = 6
_BRIEF_DEMOS = {PICKED: 2, ANY_LETTER: 4}
_LETTERS = ("target", "new")


class Example(NamedTuple):
    word: str
    becomes: Mapping[str, str]
    """What each letter that the rule picks out is turned into."""
    target: str = ""
    new: str = ""
    form: str | None = None
    settings: Mapping[str, str] = {}
    why: Mapping[str, str] = {}
    """For some of its letters, the working that leads to the result."""


class Rule(Task):
    """A per-letter task. It is text only: `tocad.truth_of` says what is true, out of any program's reach.

    A plan can call it by its name, with a text and then its other inputs.

    Args:
        name: In lower case. Rows and results call the task so.
        question: The whole task, with `{word}` and any of `{target}` and `{new}`. The baselines are asked this.
            Any other placeholder, such as `{places}`, is a setting, which a program is given by that name.
        rule: The task for one letter at a time, with the same letters and settings. Stage 2 is told this.
        examples: The demos. Each is a dict of `word`, any `target` and `new`, and `becomes`, such as `{"p": "pp"}`.
            It may also have `settings`, and `why`, which shows the working for some letters.
        picks: `["target"]`, or with `"new"` too, if the rule changes those very letters and no other.
            ToCAD+ then finds them pair by pair, which small models do best.
        counts: Whether the answer is the number of letters in `becomes`, and all others are deleted.
        solved: Other demos for the baselines, each with the inputs and `answer`.
        notes: What the model may look up while it works out a letter, such as a table.
        undone_by: The name of a rule that gives each letter back. ToCAD+ checks a changed letter with it.
    """

    def __init__(
        self,
        name: str,
        *,
        question: str,
        rule: str,
        examples: Iterable[Mapping[str, Any] | Example],
        picks: Iterable[str] = (),
        counts: bool = False,
        solved: Iterable[dict[str, str]] = (),
        notes: str = "",
        undone_by: str = "",
    ) -> None:
        self.rule, self.counts, self.notes, self.undone_by = rule, counts, notes, undone_by
        self.chosen: dict[str, str] = {}
        """The values of its settings, once `with_settings` has given them."""
        try:
            self._describe(name, question, solved)
            self.picks = tuple(picks)
            named, asked = set(placeholders_in(rule)), set(self.inputs)
            self.examples = [one if isinstance(one, Example) else Example(**one) for one in examples]
            if "word" in named or asked != {"word", *named}:
                raise ValueError("its question needs {word}, and the same other placeholders as its rule has")
            if "sentence" in named:
                raise ValueError("a setting cannot be called 'sentence'")
            if not set(self.picks) <= named.intersection(_LETTERS):
                raise ValueError('its picks must be a list of those of "target" and "new" that its rule has')
            for example in self.examples:
                for field in asked:
                    checked_input(field, _inputs_of(example).get(field))
                if not set(example.why) <= set(_letters(example.word)):
                    raise ValueError(f"the example {example.word!r} has a `why` for a letter that it lacks")
                if self.picks and not set(example.becomes) <= {getattr(example, name) for name in self.picks}:
                    raise ValueError(f"the example {example.word!r} changes a letter that is not among its picks")
            own = [self._solved(example) for example in self.examples if example.form is None]
        except (ValueError, TypeError, AttributeError) as error:
            raise ToCADError(f"the rule {name} is not well formed: {error}") from None
        self.solved = self.solved or own
        self.inputs = ["word", *(one for one in _LETTERS if one in asked), *self.settings]
        self.plan = Plan(name, self.inputs, result="number" if counts else "text")
        KNOWN_TASKS[name] = self

    def subject_in(self, inputs: Mapping[str, object]) -> str:
        """It takes a `sentence`, which is any text, in the place of its `word`."""
        return str(inputs.get("word") or inputs.get("sentence") or "")

    @property
    def kind(self) -> Kind:
        return "number" if self.counts else "text" if self.writes_spaces else "word"

    @property
    def writes_spaces(self) -> bool:
        """Its demos then write each space as a sign, since spaces already stand between a line's letters."""
        return any(has_gaps(result) for example in self.examples for result in example.becomes.values())

    @property
    def settings(self) -> list[str]:
        return [name for name in self.inputs if name not in ("word", *_LETTERS)]

    def with_settings(self, given: Mapping[str, object]) -> "Rule":
        """The same rule with values for its settings. A stage takes it as its `task`."""
        if not self.settings:
            return self
        rule = str.__new__(type(self), self)
        chosen = {name: checked_input(name, given.get(name, self.chosen.get(name))) for name in self.settings}
        vars(rule).update(vars(self), chosen=chosen)
        return rule

    def notes_for(self, _letter: str) -> str:
        return self.notes

    def for_letters(self, target: str, new: str) -> str:
        """What stage 2 is told."""
        return self._filled(self.rule, target=target, new=new)

    def results_of(self, example: Example) -> list[tuple[str, list[str]]]:
        """Each letter of an example's word, with the letters that it becomes."""
        return [(one, _letters(example.becomes.get(one, "" if self.counts else one))) for one in _letters(example.word)]

    def edit_demos(self, form: str | None = None) -> list[dict[str, str]]:
        """For stage 2."""
        return [
            {
                **({"form": form} if form else {}),
                "task": str(self),
                "rule": self.rule.format_map(_inputs_of(example)),
                "letters": " ".join(_letters(example.word)),
                "lines": "\n".join(f"{one} -> {_line_of(items)}" for one, items in self.results_of(example)),
            }
            for example in self.examples
            if example.form == form
        ]

    def letter_demos(self) -> list[Demo]:
        """For stage 2 on one letter: one that has been found, or without `picks` any letter."""
        return [
            {
                **marks,
                "rule": self.rule.format_map(_inputs_of(example)),
                "letters": letter,
                "lines": f"{example.why.get(letter, letter)} -> {result}",
            }
            for marks, example, letter, result in self._single_letters(PICKED if self.picks else ANY_LETTER)
        ]

    def becomes_demos(self) -> list[Demo]:
        """For the check on stage 2."""
        return [
            {
                **marks,
                "question": self.with_settings(example.settings).question_about(letter, example.target, example.new),
                "result": letter + BECOMES + result,
            }
            for marks, example, letter, result in (*self._single_letters(PICKED), *self._single_letters(ANY_LETTER))
        ]

    def question_about(self, letter: str, target: str, new: str) -> str:
        """The whole task on a word of one letter. That of a count would ask for a number, so its rule stands in."""
        wording = f'{self.rule} in "{{word}}".' if self.counts else self.question
        return self._filled(wording, word=letter, target=target, new=new)

    def _filled(self, wording: str, **inputs: str) -> str:
        return wording.format(**inputs, **self.with_settings({}).chosen)

    def _single_letters(self, form: str) -> Iterator[tuple[Demo, Example, str, str]]:
        """Each changed letter, and for `ANY_LETTER` an unchanged one too: its demo's marks, example and result."""
        by_form: dict[str, list[tuple[Example, str, str]]] = {}
        for example in self.examples:
            results = dict(self.results_of(example))
            left_alone = [one for one in results if one not in example.becomes and form == ANY_LETTER]
            shown = list(example.why) or [*(one for one in results if one in example.becomes), *left_alone[:1]]
            script = example.form and script_of(example.word)
            its_demos = by_form.setdefault(in_script(form, script) if script else form, [])
            its_demos += [(example, one, _line_of(results[one])) for one in shown]
        most = None if any(example.why for example in self.examples) else _MOST_SINGLE_LETTERS
        for own, demos in by_form.items():
            for place, demo in enumerate(demos[:most]):
                yield {"form": own, "task": str(self), "brief": place < _BRIEF_DEMOS[form]}, *demo

    def _solved(self, example: Example) -> dict[str, str]:
        items = [item for _, items in self.results_of(example) for item in items]
        answer = str(len(items)) if self.counts else "".join(items)
        return {name: _inputs_of(example)[name] for name in self.inputs} | {"answer": answer}

    def parts(self) -> dict[str, Any]:
        names = ("question", "rule", "picks", "counts", "solved", "notes", "undone_by")
        return {name: getattr(self, name) for name in names} | {"examples": [one._asdict() for one in self.examples]}


def _inputs_of(example: Example) -> dict[str, str]:
    return {"word": example.word, "target": example.target, "new": example.new, **example.settings}


def _line_of(letters: list[str]) -> str:
    return " ".join(map(visible, letters)) or NOTHING


def _letters(text: str) -> list[str]:
    return list(regex.findall(r"\X", nfc(text)))
