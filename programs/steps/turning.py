"""The step `turn`. A model loses its place in a long list, so it turns groups round, and then their order."""

from functools import partial
from math import ceil

from tocad.programs.calls import replies
from tocad.programs.calls.markup import lines_of
from tocad.programs.inputs import spaced
from tocad.programs.lines import groups_of
from tocad.programs.running.each import each
from tocad.programs.steps.prompts import Prompts
from tocad.programs.steps.verdicts import verdicts_on
from tocad.signatures.forms import IN_PYTHON
from tocad.signatures.steps import LABELS, in_python


def turn(prompts: Prompts, items: list[str]) -> list[str]:
    if len(items) < 2:
        return items
    lines = list(map(spaced, each(partial(turn, prompts), groups_of(items, ceil(len(items) / len(LABELS))))))
    ways = partial(_as_lines, prompts), partial(_in_python, prompts)

    def holds(turned: list[str]) -> bool:
        """Turning again gives the lines back. But so would copying, and lines may stay only if they mirror."""
        if turned != lines:
            return any(way(turned) == lines for way in ways)
        mirrored = [(lines[0], lines[-1]), *([(lines[1], lines[2])] if len(lines) == 4 else [])]
        return all(all(verdicts_on(prompts, one, [other])) for one, other in mirrored)

    turned = prompts.options.ask(partial(ways[0], lines), holds, partial(ways[1], lines))
    return [item for line in turned for item in line.split()]


def _as_lines(prompts: Prompts, lines: list[str]) -> list[str]:
    """Labels keep the groups apart. Those of the reply are dropped unread: its order is the model's."""
    labelled = "\n".join(label + line for label, line in zip(LABELS, lines, strict=False))
    return [line.partition(": ")[2] for line in prompts["turn"].ask(lines_of, items=labelled)]


def _in_python(prompts: Prompts, lines: list[str]) -> list[str]:
    return prompts["turn"].ask(replies.read_json_texts, items=f"{in_python(lines)}[::-1]", form=IN_PYTHON)
