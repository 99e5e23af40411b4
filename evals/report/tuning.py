"""What an optimizer spent, what it changed in the prompts, and what that added."""

from collections import ChainMap
from collections.abc import Sequence
from textwrap import shorten
from typing import NamedTuple

from tocad.evals.report.cells import BLANK, POOLING, Cell, Table, accuracy, difference, number, p_value
from tocad.evals.report.comparisons import METHOD, compared, untuned
from tocad.evals.report.series import Series
from tocad.models.backend import Turn

_LONGEST_QUOTE = 300  # characters; a row's page has the whole prompt


class _Prompts(NamedTuple):
    """All that one step of a program was shown in a run."""

    instructions: set[str]
    demos: set[str]


def gains_table(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = []
    for one in _tuned(series):
        own, *methods = (untuned(name, one, series)[:1] for name in (one.untuned_name, "tocad", "tocad-plus"))
        gain, *tests = (compared(one, rivals[0]) if rivals else None for rivals in (own, *methods))
        before = accuracy(own[0].outcomes()[row] for row in one.outcomes()) if own else BLANK
        line: list[Cell] = [one.model, one.name, own[0].name if own else "not run", before]
        line += [accuracy(one.complete_rows()), *([difference(gain), p_value(gain)] if gain else [BLANK, BLANK])]
        line += [difference(test) if test else BLANK for test in tests]
        lines.append([*line, number(one.described.get("tuning_calls"))])
    header = ["model", "program", "untuned", "untuned accuracy", "accuracy", "minus untuned", "p"]
    header += ["minus tocad", "minus tocad-plus"]
    note = (
        "Each tuned program against untuned ones, on its own rows of all tasks. The optimizer's calls leave out cached "
        f"replies. {POOLING} {METHOD}"
    )
    return Table("optimizers", "What tuning adds", note, [*header, "calls spent"], lines)


def prompts_table(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = []
    for one in _tuned(series):
        if order := one.described.get("route_order"):
            lines.append([one.model, one.name, "routes", f"in this order: {'; '.join(order)}", number(0), number(0)])
        for start in untuned(one.untuned_name, one, series)[:1]:
            before = _prompts_by_step(start)
            for step, after in _prompts_by_step(one).items():
                old = before.get(step, _Prompts(set(), set()))
                new = shorten(" ".join(sorted(after.instructions - old.instructions)), _LONGEST_QUOTE)
                added, dropped = after.demos - old.demos, old.demos - after.demos
                lines.append([one.model, one.name, step, new or "unchanged", number(len(added)), number(len(dropped))])
    header = ["model", "program", "step", "new instructions", "demos added", "demos dropped"]
    note = "From the messages that the tuned program and its untuned self sent, over all tasks."
    return Table("prompts", "What tuning changed", note, header, lines)


def _tuned(series: Sequence[Series]) -> list[Series]:
    return [one for one in series if one.optimizer and all(map(one.complete_rows, one.results))]


def _prompts_by_step(one: Series) -> dict[str, _Prompts]:
    steps: dict[str, _Prompts] = {}
    prompts = ChainMap(*(part.run.prompts for part in one.parts))
    for step, name in dict.fromkeys((call["stage"], call["prompt"]) for row in one.rows for call in row["calls"]):
        turns: list[Turn] = prompts.get(name, [])[:-1]
        its = steps.setdefault(step or "its call", _Prompts(set(), set()))
        its.instructions.update(turn["content"] for turn in turns if turn["role"] == "system")
        its.demos.update(turn["content"] for turn in turns if turn["role"] == "user")
    return steps
