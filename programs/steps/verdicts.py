"""The steps `find`, `kind` and `related`: the model's verdicts on one or two items at a time."""

from functools import partial

from tocad.programs.calls.answers import read_answer
from tocad.programs.calls.replies import read_either, read_first_word
from tocad.programs.checked import attempt
from tocad.programs.running.each import Unanswered, each
from tocad.programs.running.ledger import note_verdict
from tocad.programs.running.request import briefly, current_pass
from tocad.programs.steps.prompts import Prompts
from tocad.signatures import steps
from tocad.signatures.forms import KINDS, WORDS
from tocad.text import is_letter

_TRUE_OR_FALSE = partial(read_either, yes="true", no="false")


def find(prompts: Prompts, sought: str, items: list[str]) -> list[str]:
    with briefly(prompts.options.checks):
        first = attempt("find", partial(verdicts_on, prompts, sought, items)).keep().value
    found, is_trusted = first or ([], False)
    if first is None or (not is_trusted and current_pass() == "full"):
        found, is_trusted = verdicts_on(prompts, sought, items)
    prompts.options.note(is_trusted)
    return found


def verdicts_on(prompts: Prompts, sought: str, items: list[str]) -> tuple[list[str], bool]:
    """The items that two questions call the same as `sought`, and whether the model kept from contradicting itself.

    Each question must also call `sought` the same as itself. One that does cannot overlook it among the items,
    so only its "same" needs a second opinion.
    """
    form = None if all(is_letter(one) or one.isdigit() for one in (sought, *items)) else WORDS

    def is_same(item: str) -> bool:
        read = partial(read_either, yes="same", no="different")
        return prompts["same"].ask(read, pair=steps.PAIR.format(sought, item), form=form)

    def is_equal(item: str) -> bool:
        question = steps.EQUATION.format(item, sought)
        return bool(
            attempt("", partial(prompts["evaluate"].ask, _TRUE_OR_FALSE, expression=question, form=form)).keep().value
        )

    distinct = list(dict.fromkeys(items))
    knows_it, *verdicts = each(is_same, [sought, *distinct])
    alike = [item for item, verdict in zip(distinct, verdicts, strict=True) if verdict]
    if not (knows_it and alike) or current_pass() == "draft":
        return alike, knows_it
    knows_it, *verdicts = each(is_equal, [sought, *alike])
    found = [item for item, verdict in zip(alike, verdicts, strict=True) if verdict or not knows_it]
    return found, knows_it and not found[1:]  # two items that differ are not both the one sought


def kind(prompts: Prompts, character: str) -> str:
    """It holds if the model's Python says the same."""

    def holds(its_kind: str) -> bool:
        expression = steps.KIND_TESTS[its_kind].format(steps.in_python(character))
        verdict = prompts["evaluate"].ask(_TRUE_OR_FALSE, expression=expression, form=KINDS)
        return verdict != (its_kind == "mark")

    return prompts.options.ask(partial(ask_kind, prompts, character), holds)


def ask_kind(prompts: Prompts, character: str) -> str:
    def read(reply: str) -> str | None:
        return word if (word := read_first_word(reply)) in steps.KIND_TESTS else None

    return prompts["kind"].ask(read, character=f'"{character}"')


def related(prompts: Prompts, word: str, first: str, second: str) -> str:
    """Letters say nothing of meaning, so it has no check. If it names no option, the baselines' question is asked."""
    note_verdict(None)
    read, options = partial(read_answer, source=f"{first} {second}", kind="choice"), {"first": first, "second": second}
    chosen = attempt("", partial(prompts["related"].ask, read, words=steps.OPTIONS.format(word, first, second)))
    answer = chosen.keep().value if chosen.value in (first, second) else None
    if (answer := answer or prompts["direct"](task="sem", word=word, **options).answer) is None:
        raise Unanswered("no reply could be read")
    return answer
