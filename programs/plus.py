"""ToCAD+: the same three stages, each checked by the model itself and tried again when the check fails."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, islice

import dspy

from tocad.programs.base import Program
from tocad.programs.calls import replies
from tocad.programs.calls.attempts import Attempt, attempt, first_verified
from tocad.programs.calls.step import Step
from tocad.programs.inputs import capitals, division_of, spaced, task_letters
from tocad.programs.stages import MAX_SHOTS, Atomize, Manipulate, tally_step
from tocad.signatures import checks, demos
from tocad.signatures.tasks import TaskName
from tocad.text import checked_word

PARTS = ("second spelling", "edit check", "hyphens", "halves", "samples", "spell-back")
_SAMPLES = 9
_SAMPLES_PER_HALF = 2

Letters = list[str]
Edits = list[tuple[str, Letters]]


class ToCADPlus(Program):
    """Edits or counts every `target` letter of `word`; `new` is the letter to insert, substitute or swap in.

    The result is `answer`, and `verified` says whether the checks of all three stages agreed. `checks`
    has each stage's verdict, and `route` says how the answer was rebuilt. An unverified prediction
    still holds the best answer found.
    """

    def __init__(self) -> None:
        super().__init__()
        self.atomize = Atomize()
        self.manipulate = Manipulate()
        self.join = Step(checks.JoinSignature, "reconstruct", demos.JOIN, lambda size: 8 + size)
        self.unhyphenate = Step(checks.UnhyphenateSignature, "reconstruct", demos.UNHYPHENATE, lambda size: 8 + size)
        self.glue = Step(checks.GlueSignature, "reconstruct", demos.GLUE, lambda size: 8 + size)
        self.spell_back = Step(checks.SpellBackSignature, "check", demos.SPELL_BACK, lambda size: 8 + 2 * size)
        self.tally = tally_step(MAX_SHOTS)
        self.count = Step(checks.CountSignature, "check", demos.COUNT, lambda size: 8)
        self._parts = frozenset(PARTS)  # `tocad ablate` takes one away at a time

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

    def _atomize(self, word: str) -> Attempt[Letters]:
        """Two spellings must agree. If they differ, one that the model joins back into the word wins."""
        first = attempt("spell", lambda: list(self.atomize(word=word).letters))
        if "second spelling" not in self._parts:
            return Attempt(first.route, first.value, first.trace, verified=True)
        write, restore = capitals(word)
        second = attempt("respell", lambda: [restore(item) for item in self._spell(write(word))])
        if first.value and first.value == second.value:
            return Attempt(first.route, first.value, first.trace, verified=True)

        def joins_back(letters: Letters) -> bool:
            return self.join.ask(replies.read_answer, letters=write(spaced(letters))) == write(word)

        return first_verified([first, second], joins_back)

    def _manipulate(self, letters: Letters, edit: dict[str, str], *, keeps_others: bool) -> Attempt[Edits]:
        """The lines must repeat the letters, and those that the rule picked out must come out alike when asked again.

        A rule that deletes the other letters picks letters out by keeping them. Shown none to keep, a model
        tends to keep one anyway, so lone letters may then confirm the first reply but not overrule it.
        """

        def edits_of(some: Letters) -> Edits:
            return list(self.manipulate(letters=some, **edit).edits)

        def holds(edits: Edits) -> bool:
            results = dict(edits)
            if [letter for letter, _ in edits] != letters or any(results[letter] != items for letter, items in edits):
                return False
            picked = [
                (letter, items) for letter, items in results.items() if items != ([letter] if keeps_others else [])
            ]
            return bool(picked) and edits_of([letter for letter, _ in picked]) == picked

        together = attempt("together", partial(edits_of, letters))
        if "edit check" not in self._parts:
            return Attempt(together.route, together.value, together.trace, verified=True)
        if (checked := first_verified([together], holds)).verified:
            return checked

        def one_by_one() -> Edits:
            """A question per distinct letter, so that none can be skipped."""
            alone = {letter: edits_of([letter])[0] for letter in dict.fromkeys(letters)}
            return [alone[letter] for letter in letters]

        apart = attempt("one by one", one_by_one)
        if apart.value is None or [letter for letter, _ in apart.value] != letters:
            return together if together.value is not None else apart
        # Each result must have been given twice. Lines that the first reply skipped or got wrong do not count.
        apart.verified = all(line in (together.value or ()) for line in apart.value)
        return apart if keeps_others or apart.verified or together.value is None else together

    def _reconstruct(self, edited: Letters) -> Attempt[str]:
        write, restore = capitals(spaced(edited))
        best = self._rebuild([write(item) for item in edited], whole=True)
        best.value = None if best.value is None else restore(best.value)
        return best

    def _rebuild(self, letters: Letters, *, whole: bool) -> Attempt[str]:
        """The first candidate that the model spells back as these very letters."""
        candidates = self._candidates(letters, whole=whole)
        if "spell-back" not in self._parts:
            return first_verified(islice(candidates, 1), lambda _: True)
        return first_verified(candidates, lambda text: self._spell(text) == letters)

    def _candidates(self, letters: Letters, *, whole: bool) -> Iterator[Attempt[str]]:
        """Cheapest first. Different forms fail on different words."""
        routes = {"join": partial(self.join.ask, replies.read_answer, letters=spaced(letters))}
        yield attempt("join", routes["join"])
        if "hyphens" in self._parts and len(letters) > 1 and "-" not in letters:
            routes["hyphens"] = partial(self.unhyphenate.ask, replies.read_answer, letters="-".join(letters))
            yield attempt("hyphens", routes["hyphens"])
        if "halves" in self._parts and whole and len(letters) > 3:
            middle = (len(letters) + 1) // 2
            halves = [self._rebuild(half, whole=False).value for half in (letters[:middle], letters[middle:])]
            if halves[0] and halves[1]:
                routes["halves"] = partial(self.glue.ask, replies.read_answer, letters=f"{halves[0]} {halves[1]}")
                yield attempt("halves", routes["halves"])
        if "samples" in self._parts:
            names = islice(cycle(reversed(routes)), _SAMPLES if whole else _SAMPLES_PER_HALF)
            for seed, name in enumerate(names):
                yield attempt(f"{name}, sampled", partial(routes[name], config={"temperature": 1.0, "seed": seed}))

    def _count(self, edited: Letters) -> Attempt[str]:
        """Counting step by step and counting at once must agree."""
        letters = spaced(edited)
        tallied = attempt("tally", partial(self.tally.ask, replies.read_last_step, letters=letters))
        return first_verified([tallied], lambda count: self.count.ask(replies.read_answer, letters=letters) == count)

    def _spell(self, text: str) -> Sequence[str]:
        return self.spell_back.ask_letters(text=spaced([text] if text else []))
