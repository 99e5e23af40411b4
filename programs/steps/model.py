"""`Steps`, as a model takes them: three by a program's stages, and the others by its prompts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol, TypeVar

import dspy

from tocad.plans.steps import Unit
from tocad.plans.values import Text
from tocad.programs.inputs import rule_of
from tocad.programs.running.each import Unanswered, each
from tocad.programs.running.ledger import grouped, note_verdict, recorded
from tocad.programs.running.request import on_its_own, once
from tocad.programs.steps import numbers, tables, texts, turning, verdicts
from tocad.programs.steps.prompts import Prompts
from tocad.text import checked_word

T = TypeVar("T")
R = TypeVar("R")

USES = (
    "cut",
    "one_line",
    "copy",
    "pieces",
    "same",
    "evaluate",
    "turn",
    "number",
    "kind",
    "look_up",
    "related",
    "direct",
)
STAGE_OF = {
    **dict.fromkeys(("split", "spell"), "atomize"),
    **dict.fromkeys(("rewrite", "find", "kind", "number", "compare", "turn", "look_up"), "manipulate"),
    **dict.fromkeys(("write", "join", "count", "calculate"), "reconstruct"),
}


class HasStages(Protocol):
    atomize: dspy.Module
    manipulate: dspy.Module
    reconstruct: dspy.Module
    prompts: Prompts


class ModelSteps:
    def __init__(self, program: HasStages) -> None:
        self._program, self._prompts = program, program.prompts
        self.taken: dict[str, Callable[[], object]] = {}
        """Each step so far, so that it can be taken again with its check."""

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        if items[1:] and all(isinstance(one, Text) for one in items):
            return each(lambda text: grouped(str(text), partial(work, text)), items)
        return each(work, items)

    def spell(self, word: str) -> list[str]:
        stage = partial(self._stage, self._program.atomize, "letters", word=checked_word(word))
        return self._take("spell", [word], lambda: list(stage()))

    def rewrite(self, letters: list[str], rule: str, inputs: dict[str, str]) -> list[str]:
        edit = {"task": rule_of(rule).with_settings(inputs)} | {
            name: inputs.get(name, "") for name in ("target", "new")
        }
        stage = partial(self._stage, self._program.manipulate, "edited", letters=letters, **edit)
        return self._take("rewrite", [letters, str(rule), inputs], lambda: list(stage()))

    def join(self, letters: list[str], task: str = "deletion") -> str:
        """Stage 3 is told the task, which says whether it is to join or to count."""
        stage = partial(self._stage, self._program.reconstruct, "answer", letters=letters, task=task)
        return self._take("join", [letters], lambda: str(stage()))

    def count(self, items: list[str], task: str = "count") -> int:
        stage = partial(self._stage, self._program.reconstruct, "answer", letters=items, task=task)
        return self._take("count", [items], lambda: _answered(numbers.as_int(stage())))

    def split(self, text: str, unit: Unit) -> list[str]:
        return self._by_prompts(texts.split, text, unit)

    def write(self, pieces: list[str], unit: Unit) -> str:
        return self._by_prompts(texts.write, pieces, unit)

    def find(self, sought: str, items: list[str]) -> list[str]:
        return self._by_prompts(verdicts.find, sought, items)

    def kind(self, character: str) -> str:
        return self._by_prompts(verdicts.kind, character)

    def compare(self, first: int | str, second: int | str) -> str:
        return self._by_prompts(numbers.compare, first, second)

    def look_up(self, item: str, table: str, is_backwards: bool) -> str:
        return self._by_prompts(tables.look_up, item, table, is_backwards)

    def related(self, word: str, first: str, second: str) -> str:
        return self._by_prompts(verdicts.related, word, first, second)

    def number(self, items: list[str], start: int) -> list[tuple[int, str]]:
        return self._by_prompts(numbers.number, items, start)

    def calculate(self, first: int, sign: str, second: int) -> int:
        return self._by_prompts(numbers.calculate, first, sign, second)

    def turn(self, items: list[str]) -> list[str]:
        return self._by_prompts(turning.turn, items)

    def _by_prompts(self, step: Callable[..., R], *inputs: object) -> R:
        return self._take(step.__name__, inputs, partial(step, self._prompts, *inputs))

    def _take(self, step: str, inputs: Sequence[object], work: Callable[[], R]) -> R:
        self.taken[repr([step, inputs])] = work
        return recorded(step, inputs, work)

    def _stage(self, stage: dspy.Module, output: str, **inputs: object) -> Any:
        """A user's stage may make calls that we do not see. So it runs only once for its inputs, and in full."""

        def in_full() -> dspy.Prediction:
            with on_its_own():
                return stage(**inputs)

        is_ours = type(stage).__module__.startswith(("tocad.programs.stages", "tocad.programs.steps"))
        settings = getattr(inputs.get("task"), "chosen", None)
        result = stage(**inputs) if is_ours else once((id(stage), repr([inputs, settings])), in_full)
        verdict = getattr(result, "verified", None)
        note_verdict(None if verdict is None else bool(verdict), getattr(result, "route", None))
        return _answered(getattr(result, output))


def _answered(output: T | None) -> T:
    if output is None:
        raise Unanswered("no reply could be read")
    return output
