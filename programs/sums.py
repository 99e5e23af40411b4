"""The model's arithmetic. There are few such questions, so a whole run shares their replies."""

from collections.abc import Callable
from functools import partial

from tocad.programs.base import Frozen
from tocad.programs.calls import replies
from tocad.programs.calls.step import Step
from tocad.signatures import lists
from tocad.signatures.demos import demos_of


class Sums(Frozen):
    def __init__(self) -> None:
        super().__init__(compute=Step(lists.ArithmeticSignature, "reconstruct", demos_of("sums"), lambda size: 400))

    def addition(self, first: str, second: str) -> tuple[Callable[[], str], Callable[[str], bool]]:
        """The question, and its check: taking the second number away again gives the first."""
        return partial(self._result, f"{first} + {second}"), lambda total: self._result(f"{total} - {second}") == first

    def counting(self, start: str, end: str) -> list[str]:
        return list(self.compute.ask(str.split, problem=lists.COUNTING.format(start, end)))

    def _result(self, problem: str) -> str:
        return str(self.compute.ask(replies.read_count, problem=problem))
