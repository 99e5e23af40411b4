"""`Rule`: a task that treats a word one letter at a time."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import regex

from tocad.errors import ToCADError
from tocad.signatures.forms import ANY_LETTER, BECOMES, NOTHING, PICKED, in_cyrillic
from tocad.signatures.wording import WORDINGS, Kind, Wording, placeholders_in
from tocad.text import checked_input, nfc

_MOST_SINGLE_LETTERS = 6
TAKEN_NAMES = {"all"}
"""Those of the built-in tasks join them, once these are all defined."""


class Example(NamedTuple):
    word: str
    becomes: Mapping[str, str]
    """What each letter that the rule picks out is turned into."""
    target: str = ""
    new: str = ""
    form: str | None = None


class Rule(Wording, str):
    """A per-letter task. It is text only: `tocad.truth_of` says what is true, out of any program's reach.

    A rule is also its own name, so it can stand wherever a task's name does.

    Args:
        name: In lower case. Rows and results call the task so.
        question: The whole task, with `{word}` and any of `{target}` and `{new}`. The baselines are asked this.
        rule: The task for one letter at a time, with the same letters. Stage 2 is told this.
        examples: The demos. Each is a dict of `word`, any `target` and `new`, and `becomes`, such as `{"p": "pp"}`.
        picks: `["target"]`, or with `"new"` too, if the rule changes those very letters and no other.
            ToCAD+ then finds them pair by pair, which small models do best.
        counts: Whether the answer is the number of letters in `becomes`, and all others are deleted.
        solved: Other demos for the baselines, each with the inputs and `answer`.
    """

    def __new__(cls, name: str, **_parts: Any) -> "Rule":
        return super().__new__(cls, name)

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
    ) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_-]*", name) or name in TAKEN_NAMES:
            raise ToCADError(f"a rule needs a name of its own, of small letters, digits, _ and -, not {name!r}")
        self.question, self.rule, self.counts = question, rule, counts
        try:
            self.picks = tuple(picks)
            letters, asked = set(placeholders_in(rule)), set(self.inputs)
            self.examples = [one if isinstance(one, Example) else Example(**one) for one in examples]
            if not letters <= {"target", "new"} or asked != {"word", *letters}:
                raise ValueError("its question needs {word}, and the same of {target} and {new} as its rule has")
            if not set(self.picks) <= letters:
                raise ValueError('its picks must be a list of those of "target" and "new" that its rule has')
            for example in self.examples:
                for field in asked:
                    checked_input(field, getattr(example, field))
                if self.picks and not set(example.becomes) <= {getattr(example, name) for name in self.picks}:
                    raise ValueError(f"the example {example.word!r} changes a letter that is not among its picks")
            own = [self._solved(example) for example in self.examples if example.form is None]
        except (ValueError, TypeError, AttributeError) as error:
            raise ToCADError(f"the rule {name} is not well formed: {error}") from None
        self.solved = list(solved) or own
        WORDINGS[name] = self

    @property
    def kind(self) -> Kind:
        return "number" if self.counts else "word"

    def results_of(self, example: Example) -> list[tuple[str, list[str]]]:
        """Each letter of an example's word, with the letters that it becomes."""
        return [(one, _letters(example.becomes.get(one, "" if self.counts else one))) for one in _letters(example.word)]

    def edit_demos(self, form: str | None = None) -> list[dict[str, str]]:
        """For stage 2."""
        return [
            {
                **({"form": form} if form else {}),
                "task": str(self),
                "rule": self.rule.format(target=example.target, new=example.new),
                "letters": " ".join(_letters(example.word)),
                "lines": "\n".join(f"{one} -> {' '.join(items) or NOTHING}" for one, items in self.results_of(example)),
            }
            for example in self.examples
            if example.form == form
        ]

    def picked_demos(self) -> list[dict[str, str]]:
        """For stage 2, on a letter that has been found."""
        return [
            {
                "form": form,
                "task": str(self),
                "rule": self.rule.format(target=example.target, new=example.new),
                "letters": letter,
                "lines": f"{letter} -> {result}",
            }
            for form, example, letter, result in self._single_letters(PICKED)
        ]

    def becomes_demos(self) -> list[dict[str, str]]:
        """For the check on stage 2."""
        return [
            {
                "form": form,
                "task": str(self),
                "question": self.question_about(letter, example.target, example.new),
                "result": letter + BECOMES + result,
            }
            for form, example, letter, result in (*self._single_letters(PICKED), *self._single_letters(ANY_LETTER))
        ]

    def question_about(self, letter: str, target: str, new: str) -> str:
        """The whole task on a word of one letter. That of a count would ask for a number, so its rule stands in."""
        wording = f'{self.rule} in "{{word}}".' if self.counts else self.question
        return wording.format(word=letter, target=target, new=new)

    def _single_letters(self, form: str) -> Iterator[tuple[str, Example, str, str]]:
        """The form, example, letter and result of each changed letter, and for `ANY_LETTER` of an unchanged one too."""
        by_form: dict[str, list[tuple[Example, str, str]]] = {form: [], in_cyrillic(form): []}
        for example in self.examples:
            results = dict(self.results_of(example))
            left_alone = [one for one in results if one not in example.becomes and form == ANY_LETTER]
            shown = [*(one for one in results if one in example.becomes), *left_alone[:1]]
            own = in_cyrillic(form) if example.form == in_cyrillic(None) else form
            by_form[own] += [(example, one, " ".join(results[one]) or NOTHING) for one in shown]
        return ((own, *demo) for own, demos in by_form.items() for demo in demos[:_MOST_SINGLE_LETTERS])

    def _solved(self, example: Example) -> dict[str, str]:
        items = [item for _, items in self.results_of(example) for item in items]
        answer = str(len(items)) if self.counts else "".join(items)
        return {name: getattr(example, name) for name in self.inputs} | {"answer": answer}

    def __deepcopy__(self, _memo: Any) -> "Rule":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        parts = {name: getattr(self, name) for name in ("question", "rule", "examples", "picks", "counts", "solved")}
        return (str if self in TAKEN_NAMES else partial(Rule, **parts)), (str(self),)


def _letters(text: str) -> list[str]:
    return list(regex.findall(r"\X", nfc(text)))
