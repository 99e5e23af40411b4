"""Where items stand in a list. The model numbers them, and its verdicts pick among its own lines."""

from functools import partial

from tocad.programs.base import Frozen
from tocad.programs.calls import replies
from tocad.programs.calls.step import Step
from tocad.programs.checked import attempt
from tocad.programs.inputs import spaced
from tocad.programs.lines import Letters
from tocad.programs.sums import Sums
from tocad.programs.verdicts import Verdicts
from tocad.programs.walk import Walk
from tocad.signatures import lists
from tocad.signatures.demos import demos_of

Numbered = list[tuple[str, str]]


class Places(Frozen):
    def __init__(self) -> None:
        number = Step(lists.NumberSignature, "manipulate", demos_of("number"), lambda size: 16 + 3 * size)
        super().__init__(number=number, sums=Sums(), verdicts=Verdicts())

    def at(self, walk: Walk, items: Letters | None, place: str | None) -> Letters | None:
        """The item at a place that is counted from 1, or at the `last`. A list that is too short has none."""
        if not items:
            return items
        if place == "last":
            place = walk.reconstruct(items, "count")
        if place is None or (lines := self._numbered(walk, items, "1")) is None:
            return None
        found = self._found(walk, place, [number for number, _ in lines])
        return [item for number, item in lines if number in found]

    def of(self, walk: Walk, sought: str, items: Letters | None, start: str) -> list[str] | None:
        """The numbers of the places that have this item."""
        if not items or (lines := self._numbered(walk, items, start)) is None:
            return None
        found = self._found(walk, sought, [item for _, item in lines])
        return [number for number, item in lines if item in found]

    def distinct(self, walk: Walk, items: Letters | None) -> Letters | None:
        """Each item that the model does not find among those before it."""
        kept: Letters = []
        for item in items or ():
            kept += [] if self._found(walk, item, kept) else [item]
        return items and kept

    def _numbered(self, walk: Walk, items: Letters, start: str) -> Numbered | None:
        def holds(lines: Numbered) -> bool:
            numbers = [number for number, _ in lines]
            return [item for _, item in lines] == items and numbers == self.sums.counting(start, numbers[-1])

        question = {"start": lists.START.format(start), "items": spaced(items)}
        return walk.ask("manipulate", partial(self.number.ask, replies.read_numbered, **question), holds)

    def _found(self, walk: Walk, sought: str, items: Letters) -> Letters:
        found = attempt("verdicts", partial(self.verdicts.found, sought, items)).value
        walk.note("manipulate", found is not None)
        return found or []
