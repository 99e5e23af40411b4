"""How many calls a row takes: its plan is run on the exact steps, and each step is priced."""

import re
from collections.abc import Callable, Iterator
from typing import Any, cast

from tocad.data.exact import ExactSteps
from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.plans.parse import parse
from tocad.plans.run import run_plan
from tocad.plans.steps import Steps
from tocad.programs.casing import has_parts
from tocad.programs.inputs import rule_of
from tocad.signatures.more_rules import SHIFT
from tocad.signatures.tasks import KNOWN_TASKS, worded_as

Price = tuple[object, int, int]
"""What is asked, which is paid for only once, and its calls without checks and with them."""

_WITH_RETRIES = 1.15  # about what failed checks add in the published runs on CUTE
READINGS = (2, 3)  # calls to read a request, without checks and with them
# Only a model can read a question. So a benchmark's is given its usual plan, and any other that of a cipher.
_CIPHER = "shift(text, 13)"
_USUAL_PLANS = {
    **dict.fromkeys(("first_letters", "second_letters", "third_letters"), '"".join(w[0] for w in words(text))'),
    **dict.fromkeys(("letter_counting", "letter_in_words"), 'text.count("e")'),
    **dict.fromkeys(("word_sequence_reversal", "reverse_list"), "words(text)[::-1]"),
    "spell_backward": "text[::-1]",
    "word_sorting": "sorted(words(text))",
}


def usual_calls(row: Row, *, checked: bool) -> float:
    task, prices = KNOWN_TASKS[worded_as(row["task"], row)], list[Price]()
    plan, inputs = task.plan, task.with_subject(row)
    if task.inputs == ["question"]:
        assert SHIFT.plan
        plan = parse(_USUAL_PLANS.get(row["task"], _CIPHER), ["text"], {SHIFT: SHIFT.plan})
        inputs, prices = {"text": _text_in(row["question"])}, [("read", *READINGS)]
    if not plan:
        return 1
    try:
        run_plan(plan, inputs, cast(Steps, _Pricing(prices)))
    except ToCADError:  # Python cannot take every step
        prices.append(("the rest", 1, 1))
    calls = {repr(asked): _WITH_RETRIES * with_checks if checked else plain for asked, plain, with_checks in prices}
    return sum(calls.values())


def _text_in(question: str) -> str:
    """The last text in quotes that is more than a letter, or else what follows the last colon, or else a word."""
    quoted, (_, colon, rest) = re.findall(r'"([^"]*)"', question), question.rpartition(":")
    return next((text for text in reversed(quoted) if text[1:]), (colon and rest.strip()) or "planet")


class _Pricing:
    def __init__(self, prices: list[Price]) -> None:
        self._prices = prices

    def __getattr__(self, step: str) -> Callable[..., Any]:
        def take(*inputs: Any) -> Any:
            self._prices += _prices_of(step, *inputs)
            return getattr(ExactSteps(), step)(*inputs)

        return take


def _prices_of(step: str, first: Any, *others: Any) -> Iterator[Price]:
    asked = [step, first, others]
    if step in ("spell", "join"):
        yield asked, 1, (3 if step == "spell" else 2) + 3 * has_parts("".join(first))
    elif step == "rewrite":
        rule, inputs = rule_of(others[0]), others[1]
        yield asked, 1, 0
        for sought in (inputs[name] for name in rule.picks):
            yield (rule, sought), 0, 3
            yield from ((("same", sought, letter), 0, 1) for letter in first)
        yield from (((rule, letter), 0, 2) for letter in first if not rule.picks)
    elif step == "find":
        yield ("equal", first), 1, 1
        yield from ((("same", first, item), 1, 1) for item in (first, *others[0]))
    elif step == "compare":
        yield sorted(map(str, [first, *others])), 1, 2
        yield from ((("code", one), 1, 2) for one in (first, *others) if isinstance(one, str))
    elif step == "turn":
        yield asked, (turns := 1 + len(first) // 2), 2 * turns
    elif step != "each":
        yield asked, 1, 2
