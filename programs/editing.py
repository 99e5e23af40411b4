"""One rule on one list of letters or words: the ways to get stage 2's lines, and the checks on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tocad.programs.lines import Edits, Letters, flattened, is_complete
from tocad.programs.verdicts import Verdicts


@dataclass
class Editing:
    items: Letters
    sought: Sequence[str]
    """What the rule is about. If it names nothing, any item may change."""
    verdicts: Verdicts
    lines_of: Callable[[Letters], Edits]
    line_of_picked: Callable[[str], Edits]
    becomes: Callable[[str], Letters]
    """The whole task's question, put to one item. Only the check asks it."""
    keeps_others: bool = True
    _found: list[Letters | None] = field(default_factory=list)

    @property  # not `cached_property`: before Python 3.12, every row would wait for its one lock
    def picked(self) -> list[str] | None:
        """The items that the model finds, or None if its verdicts cannot be trusted."""
        self._found = self._found or [self.verdicts.found(one, self.items) for one in self.sought]
        return flattened(self._found)

    def by_verdicts(self) -> Edits | None:
        if (picked := self.picked) is None:
            return None
        return [self.line_of_picked(item)[0] if item in picked else (item, self._left(item)) for item in self.items]

    def together(self) -> Edits:
        return self.lines_of(self.items)

    def one_by_one(self) -> Edits:
        return [self.lines_of([item])[0] for item in self.items]

    def holds(self, edits: Edits) -> bool:
        """The very items that were found have changed, each into what the model says that it becomes."""
        if not is_complete(edits, self.items):
            return False
        changed = self._changed(edits)
        if self.sought and (self.picked is None or {item for item, _ in changed} != set(self.picked)):
            return False
        asked = [line for line in edits if not self.sought or line[0] in (self.picked or ())]
        return all(self.becomes(item) == results for item, results in asked)

    def holds_again(self, edits: Edits) -> bool:
        """The changed items change alike when they are asked by themselves."""
        changed = list(dict(self._changed(edits)).items())
        return not changed or self.lines_of([item for item, _ in changed]) == changed

    def _changed(self, edits: Edits) -> Edits:
        return [(item, results) for item, results in edits if results != self._left(item)]

    def _left(self, item: str) -> Letters:
        """What comes of an item that the rule is not about."""
        return [item] if self.keeps_others else []
