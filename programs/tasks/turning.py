"""A list in the opposite order. A model loses its place in a long one, so it turns groups, and then their order."""

import json
from functools import partial
from math import ceil

from tocad.programs.base import Frozen
from tocad.programs.calls import replies
from tocad.programs.calls.markup import lines_of
from tocad.programs.calls.step import Step
from tocad.programs.inputs import spaced
from tocad.programs.lines import all_read, groups_of
from tocad.programs.walk import Walk
from tocad.signatures import lists
from tocad.signatures.demos import demos_of
from tocad.signatures.forms import IN_PYTHON

_MOST_AT_ONCE = len(lists.LABELS)


class Turning(Frozen):
    def __init__(self) -> None:
        super().__init__(turn=Step(lists.TurnSignature, "manipulate", demos_of("turn"), lambda size: 24 + 2 * size))

    def backwards(self, walk: Walk, items: list[str] | None) -> list[str] | None:
        if items is None or len(items) < 2:
            return items
        groups = groups_of(items, ceil(len(items) / _MOST_AT_ONCE))
        if (turned := all_read(self.backwards(walk, group) for group in groups)) is None:
            return None
        lines = list(map(spaced, turned))

        def holds(result: list[str]) -> bool:
            """A model that only copies would give the lines back too. So lines that stay need a second opinion."""
            ways = (self._as_lines, self._in_python)
            return (all if result == lines else any)(way(result) == lines for way in ways)

        result = walk.ask("manipulate", partial(self._as_lines, lines), holds, partial(self._in_python, lines))
        return result and [item for line in result for item in line.split()]

    def _as_lines(self, lines: list[str]) -> list[str]:
        """Labels keep the groups apart. Those of the reply are dropped unread: its order is the model's."""
        labelled = "\n".join(label + line for label, line in zip(lists.LABELS, lines, strict=False))
        return [line.partition(": ")[2] for line in self.turn.ask(lines_of, items=labelled)]

    def _in_python(self, lines: list[str]) -> list[str]:
        expression = f"{json.dumps(lines, ensure_ascii=False)}[::-1]"
        return list(self.turn.ask(replies.read_json_texts, items=expression, form=IN_PYTHON))
