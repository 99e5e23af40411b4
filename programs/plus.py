"""ToCAD+: the same three stages, each checked by the model itself and tried again when the check fails."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, cycle, islice, tee
from typing import Any, Literal, NamedTuple, TypeVar

import dspy

from tocad.errors import ToCADError
from tocad.programs import recasing
from tocad.programs.base import Program
from tocad.programs.calls import replies
from tocad.programs.calls.attempts import Attempt, attempt, first_verified
from tocad.programs.calls.step import Step
from tocad.programs.edits import Edits, Letters, edits_hold, halves_of, is_complete
from tocad.programs.inputs import division_of, spaced, task_letters
from tocad.programs.stages import MAX_SHOTS, Atomize, Manipulate, tally_step
from tocad.signatures import checks, demos
from tocad.signatures.demos import ALTERNATING, OWN_AND_OTHER_CASE, OWN_CASE, TWO_CASES
from tocad.signatures.tasks import TaskName
from tocad.text import checked_word

T = TypeVar("T")
Routes = dict[str, Callable[..., T]]
"""Ways to ask for the same thing, by name. Each takes DSPy's `config`."""

PARTS = (
    "second spelling",
    "edit check",
    "edits in capitals",
    "halves",
    "samples",
    "spell-back",
    "one by one",
    TWO_CASES,
    ALTERNATING,
)
_LONGEST_PIECE = 12  # letters; a longer half is halved again
_PIECE_SIZES = (3, 4, 2)  # for a word with a case of its own; other cuts fail on other words


class _Effort(NamedTuple):
    spelling_samples: int
    samples: int
    samples_per_half: int
    halves: bool


EFFORTS = {"low": _Effort(0, 0, 0, False), "medium": _Effort(4, 9, 2, True), "high": _Effort(12, 24, 6, True)}


class ToCADPlus(Program):
    """Edits or counts every `target` letter of `word`; `new` is the letter to insert, substitute or swap in.

    The result is `answer`, and `verified` says whether the checks of all three stages agreed. `checks`
    has each stage's verdict, and `route` says how the answer was rebuilt. An unverified prediction
    still holds the best answer found.

    `effort` is how long to go on after a check has failed. `recase=False` shows every letter in its own case.
    """

    def __init__(self, *, effort: Literal["low", "medium", "high"] = "medium", recase: bool = True) -> None:
        super().__init__()
        if effort not in EFFORTS:
            raise ToCADError(f"unknown effort {effort!r}: choose from {', '.join(EFFORTS)}")
        self.effort, self.recase = effort, recase
        self.atomize = Atomize()
        self.atomize.spell.examples += demos.ATOMIZE_IN_TWO_CASES
        self.manipulate = Manipulate()
        self.manipulate.edit.examples += demos.MANIPULATE_IN_OWN_CASE + demos.MANIPULATE_IN_CYRILLIC
        self.join = Step(checks.JoinSignature, "reconstruct", demos.JOIN, lambda size: 8 + size)
        self.glue = Step(checks.GlueSignature, "reconstruct", demos.GLUE, lambda size: 8 + size)
        self.spell_back = Step(checks.SpellBackSignature, "check", demos.SPELL_BACK, lambda size: 8 + 2 * size)
        self.tally = tally_step(MAX_SHOTS)
        self.count = Step(checks.CountSignature, "check", demos.COUNT, lambda size: 8)
        self._left_out: frozenset[str] = frozenset()

    def forward(self, word: str, task: TaskName, target: str, new: str | None = None) -> dspy.Prediction:
        word, edit = checked_word(word), {"task": task, **task_letters(task, target, new)}
        result = dspy.Prediction(answer=None, letters=None, edited=None, verified=False, checks={}, route=None)

        letters = self._atomize(word).keep()
        result.letters, result.checks["atomize"] = letters.value, letters.verified
        if letters.value is None:
            return result

        division = division_of(task)
        edits = self._manipulate(letters.value, edit, keeps_others=division.keeps_others).keep()
        result.checks["manipulate"] = edits.verified
        if edits.value is None:
            return result
        result.edited = [item for _, items in edits.value for item in items]

        finish = {"join": self._reconstruct, "tally": self._count}[division.finish]
        answer = finish(result.edited).keep()
        result.answer, result.route, result.checks["reconstruct"] = answer.value, answer.route, answer.verified
        result.verified = all(result.checks.values())
        return result

    # Stage 1

    def _atomize(self, word: str) -> Attempt[Letters]:
        """A spelling holds if the model joins it back into the word, or gives it however the word is shown."""
        if back := self._back_from_lower_case(word):
            spelt = self._atomize(word.lower())
            spelt.value = spelt.value and back(" ".join(spelt.value)).split()
            return spelt
        (write, restore), own_case = self._capitals(word), self._own_case(word)
        routes: Routes[Letters] = {}
        speller: Any = getattr(self.atomize, "spell", None)
        if form := self._two_cases(speller, word, own_case):
            routes[TWO_CASES] = partial(_letters, speller, word=recasing.in_two_cases(word), form=form)
        in_one_case: Routes[Letters] = {
            "spell": lambda: list(self.atomize(word=word).letters),
            "respell": lambda: [restore(item) for item in self._spell(write(word), own_case)],
        }
        if routes and own_case:
            del in_one_case["spell"]  # its demos are mostly in lower case
        spellings = _each(routes | in_one_case)
        first = next(spellings)
        if not self._has("second spelling"):
            return first.accepted()

        def joins_back(letters: Letters) -> bool:
            if self._alternates([word]):
                return self._joins_back_alternating(word, letters)
            return _join(self.join, [write(item) for item in letters], form=own_case) == write(word)

        # In one case a model may mend a misspelling as it joins it, so there agreement is the first check.
        failed = []
        if self._alternates([word]):
            if (checked := first_verified([first], joins_back)).verified:
                return checked
            failed = [first.value]
        others = list(spellings)
        if first.value and all(other.value == first.value for other in others):
            return first.accepted()
        # Mixed case is joined back so badly that a wrong sample would pass as soon as a right one.
        samples = self._samples(routes, 0 if own_case else EFFORTS[self.effort].spelling_samples)
        return first_verified(chain([first], others, samples), lambda one: one not in failed and joins_back(one))

    def _joins_back_alternating(self, word: str, letters: Letters) -> bool:
        joined = _each(self._alternating_joins(letters) if self._alternates(letters) else {})
        match = next((one for one in joined if one.value and one.value.lower() == word), None)
        return bool(match and match.keep())

    # Stage 2

    def _manipulate(self, letters: Letters, edit: dict[str, str], *, keeps_others: bool) -> Attempt[Edits]:
        """A rule that deletes the other letters picks letters out by keeping them. Shown none to keep, a model
        tends to keep one anyway, so lone letters may then confirm a reply but not overrule it, and pieces are
        asked only if the first reply skipped a letter.
        """
        edits_of = partial(self._edits_of, edit)
        holds = partial(edits_hold, letters=letters, ask=edits_of, keeps_others=keeps_others)
        together = attempt("together", partial(edits_of, letters))
        if not self._has("edit check"):
            return together.accepted()
        retry = self._other_edits(letters, edit, in_pieces=keeps_others or not is_complete(together.value, letters))
        attempts, failed = tee(chain([together], _each(retry)))
        if (checked := first_verified(attempts, holds)).verified or not self._has("one by one"):
            return checked
        if not keeps_others:
            together = next((one for one in failed if is_complete(one.value, letters)), together)

        # A question per letter, so that none can be skipped.
        apart = attempt("one by one", lambda: [edits_of([letter])[0] for letter in letters])
        if apart.value is None or not is_complete(apart.value, letters):
            return together if together.value is not None else apart
        # Each result must have been given twice. Lines that the first reply skipped or got wrong do not count.
        apart.verified = all(line in (together.value or ()) for line in apart.value)
        return apart if keeps_others or apart.verified or together.value is None else together

    def _other_edits(self, letters: Letters, edit: dict[str, str], *, in_pieces: bool) -> Routes[Edits]:
        """A model that skips or repeats a line seldom does so again in capitals, or among fewer letters."""
        cuts: dict[str, Sequence[Letters]] = {"whole": [letters]}
        if in_pieces and self._halves_help(letters):
            cuts["halves"] = halves = halves_of(letters)
            if len(letters) >= 8:
                cuts["quarters"] = [*halves_of(halves[0]), *halves_of(halves[1])]
        write, _ = self._capitals(spaced([*letters, *edit.values()]))
        routes: Routes[Edits] = {}
        for name, pieces in cuts.items():
            if write is not str and self._has("edits in capitals"):
                routes[f"{name}, in capitals"] = partial(self._edits_in_capitals, edit, *pieces)
            if name != "whole":
                routes[name] = partial(self._edits_of, edit, *pieces)
        return routes

    def _edits_of(self, edit: dict[str, str], *pieces: Letters) -> Edits:
        return [line for piece in pieces for line in self.manipulate(letters=piece, **edit).edits]

    def _edits_in_capitals(self, edit: dict[str, str], *pieces: Letters) -> Edits:
        edit = {name: value if name == "task" else value.upper() for name, value in edit.items()}
        lines = self._edits_of(edit, *([item.upper() for item in piece] for piece in pieces))
        return [(letter.lower(), [item.lower() for item in items]) for letter, items in lines]

    # Stage 3

    def _reconstruct(self, edited: Letters, *, whole: bool = True) -> Attempt[str]:
        if back := self._back_from_lower_case(spaced(edited)):
            best = self._reconstruct([item.lower() for item in edited], whole=whole)
        else:
            best, back = self._rebuild(edited, whole=whole), self._restorer(edited)
        best.value = None if best.value is None else back(best.value)
        return best

    def _rebuild(self, letters: Letters, *, whole: bool) -> Attempt[str]:
        """The first candidate that the model spells back as these very letters, in the case that it wrote."""
        candidates, restore = self._candidates(letters, whole=whole), self._restorer(letters)
        if not self._has("spell-back"):
            return next(candidates).accepted()
        return first_verified(
            candidates, lambda text: list(map(restore, self._spell_back(text, letters))) == letters, restore
        )

    def _candidates(self, letters: Letters, *, whole: bool) -> Iterator[Attempt[str]]:
        """Likeliest first. Different forms fail on different words."""
        alternates, effort = self._alternates(letters), EFFORTS[self.effort]
        write, _ = self._capitals(spaced(letters))
        routes, plain = self._alternating_joins(letters) if alternates else {}, [write(item) for item in letters]
        own_case = self._own_case(spaced(letters))
        one_case: Routes[str] = {"join": partial(_join, self.join, plain, form=own_case)}
        yield from _each(routes | one_case)
        routes = routes or one_case
        if self._halves_help(letters) and (whole or len(letters) > _LONGEST_PIECE):
            for name, glue in self._glued_pieces(letters) if own_case else self._glued_halves(letters):
                routes[name] = glue
                yield attempt(name, glue)
        yield from self._samples(routes, effort.samples if whole else effort.samples_per_half)

    def _glued_halves(self, letters: Letters) -> Iterator[tuple[str, Callable[..., str]]]:
        # A half may be recased although the whole is not. Nothing later would turn it back.
        rebuild = self._reconstruct if self._restorer(letters) is str else self._rebuild
        first, second = (rebuild(half, whole=False).value for half in halves_of(letters))
        if first and second:
            form = ALTERNATING if self._alternates(letters) else None
            yield "halves", partial(_join, self.glue, [first, second], form=form)

    def _glued_pieces(self, letters: Letters) -> Iterator[tuple[str, Callable[..., str]]]:
        """A piece on a line of its own has the tokens that the answer needs, so the model has only to copy them."""
        for size in (size for size in _PIECE_SIZES if size < len(letters)):
            cut = (letters[start : start + size] for start in range(0, len(letters), size))
            pieces = [self._reconstruct(piece, whole=False).value or "" for piece in cut]
            if all(pieces):
                yield f"pieces of {size}", partial(_join, self.glue, pieces, "\n", form=OWN_CASE)

    def _count(self, edited: Letters) -> Attempt[str]:
        """Counting step by step and counting at once must agree."""
        letters = spaced(edited)
        tallied = attempt("tally", partial(self.tally.ask, replies.read_last_step, letters=letters))
        return first_verified([tallied], lambda count: self.count.ask(replies.read_answer, letters=letters) == count)

    # What the stages share

    def _alternating_joins(self, letters: Letters) -> Routes[str]:
        names = (ALTERNATING, f"{ALTERNATING}, other phase")
        return {
            name: partial(_join, self.join, recasing.alternating(letters, phase), form=ALTERNATING)
            for phase, name in enumerate(names)
        }

    def _spell_back(self, text: str, letters: Letters) -> Sequence[str]:
        own_case = self._own_case(spaced(letters))
        if (own_case or self._alternates(letters)) and (form := self._two_cases(self.spell_back, text, own_case)):
            return _letters(self.spell_back, text=recasing.in_two_cases(text), form=form)
        return self._spell(text, own_case)

    def _spell(self, text: str, form: str | None = None) -> Sequence[str]:
        return _letters(self.spell_back, text=spaced([text] if text else []), form=form)

    def _own_case(self, text: str) -> str | None:
        """The form for a text with capitals of its own."""
        return OWN_CASE if text != text.lower() else None

    def _two_cases(self, step: object, text: str, own_case: str | None) -> str | None:
        """The form in which this step is shown the text in two cases, if it can be."""
        if own_case and text == text.upper():
            return None  # beside "t.a", a model spells "T.A" in lower case
        form = OWN_AND_OTHER_CASE if own_case else TWO_CASES
        has_demos = isinstance(step, Step) and step.has_demos_in(form)  # a stage of the user's may have none
        return form if has_demos and self._recases(TWO_CASES) and recasing.in_two_cases(text) else None

    def _back_from_lower_case(self, text: str) -> recasing.Recase | None:
        return recasing.back_from_lower_case(text) if self._recases(ALTERNATING) else None

    def _samples(self, routes: Routes[T], count: int) -> Iterator[Attempt[T]]:
        for seed, name in enumerate(islice(cycle(reversed(routes)), count if self._has("samples") else 0)):
            yield attempt(f"{name}, sampled", partial(routes[name], config={"temperature": 1.0, "seed": seed}))

    def _halves_help(self, letters: Letters) -> bool:
        return self._has("halves") and EFFORTS[self.effort].halves and len(letters) > 3

    def _capitals(self, text: str) -> tuple[recasing.Recase, recasing.Recase]:
        return recasing.capitals(text) if self.recase else (str, str)

    def _restorer(self, letters: Letters) -> recasing.Recase:
        return str.lower if self._alternates(letters) else self._capitals(spaced(letters))[1]

    def _alternates(self, items: Letters) -> bool:
        return self._recases(ALTERNATING) and recasing.can_alternate(items)

    def _recases(self, form: str) -> bool:
        return self.recase and self._has(form)

    def _has(self, part: str) -> bool:
        return part not in self._left_out  # `tocad ablate` takes one away at a time


def _each(routes: Routes[T]) -> Iterator[Attempt[T]]:
    """Each is asked only when it is reached."""
    return (attempt(name, ask) for name, ask in routes.items())


def _letters(step: Step, **inputs: Any) -> Letters:
    return list(step(**inputs).letters)


def _join(step: Step, items: Letters, between: str = " ", **options: Any) -> str:
    shown = between.join(items) if between != " " else spaced(items)
    return step.ask(partial(replies.read_bare, source=" ".join(items)), letters=shown, **options)
