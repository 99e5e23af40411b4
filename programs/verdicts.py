"""Which items a rule is about, decided by the model one pair at a time."""

from collections.abc import Iterable
from functools import partial

from tocad.programs.base import Frozen
from tocad.programs.calls import replies
from tocad.programs.calls.step import Step
from tocad.signatures import verdicts
from tocad.signatures.demos import demos_of


class Verdicts(Frozen):
    """`form` is that of the demos: None for letters."""

    def __init__(self, form: str | None = None) -> None:
        self.form = form
        super().__init__(
            same=Step(verdicts.SameSignature, "manipulate", demos_of("same"), lambda size: 8),
            equal=Step(verdicts.EqualSignature, "check", demos_of("equal"), lambda size: 8),
        )

    def found(self, sought: str, items: Iterable[str]) -> list[str] | None:
        """The items that both questions call the same as `sought`. None if the model contradicts itself.

        Each question must first call `sought` the same as itself. One that does cannot overlook it among the items,
        so only its "same" needs a second opinion.
        """
        if not self._is_same(sought, sought):
            return None
        alike = [item for item in dict.fromkeys(items) if self._is_same(sought, item)]
        if alike and not self._is_equal(sought, sought):
            return None
        found = [item for item in alike if self._is_equal(item, sought)]
        return None if found[1:] else found  # two items that differ are not both the one sought

    def _is_same(self, first: str, second: str) -> bool:
        read = partial(replies.read_either, yes="same", no="different")
        return bool(self.same.ask(read, pair=verdicts.PAIR.format(first, second), form=self.form))

    def _is_equal(self, first: str, second: str) -> bool:
        read = partial(replies.read_either, yes="true", no="false")
        return bool(self.equal.ask(read, expression=verdicts.EXPRESSION.format(first, second), form=self.form))
