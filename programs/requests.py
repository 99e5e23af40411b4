"""A request in plain words: the model reads it into a plan, and a second reading that means the same confirms that."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial

import dspy

from tocad.errors import PastLimit, ToCADError
from tocad.plans.steps import Steps
from tocad.plans.values import NoSuchItem
from tocad.programs.calls.replies import read_first_word
from tocad.programs.checked import attempt
from tocad.programs.inputs import task_for
from tocad.programs.readings import Reading, outline_of, reading_of, standing_alone
from tocad.programs.running.each import NO_RESULT, Unanswered, apart
from tocad.programs.running.ledger import note_verdict, recorded
from tocad.programs.running.request import briefly
from tocad.programs.steps.prompts import Prompts
from tocad.programs.teaching import callable_tasks
from tocad.signatures.requests import MEND, NO_PLAN, SORTS, STAND_INS, THINK_FIRST, TO_COPY
from tocad.signatures.table import QUESTION
from tocad.signatures.task import Task
from tocad.text import has_entries, has_gaps, is_letter

USES = ("plan", "copy_text", "wanted", "direct")
_NOT_FOR_A_PLAN = "the model found none that fits"
Objection = Callable[[Reading], str | None]


def answer(
    prompts: Prompts, request: str, steps: Steps, result: dspy.Prediction, *, case_matters: bool = False
) -> None:
    """Gives `result` its `answer`, and either the plan's lines as `understood` or the `reason` why there are none."""
    chosen: Reading | str = ""

    def read() -> list[str] | str:
        nonlocal chosen
        objection = partial(_wrong_sort, prompts, request)
        readings = _readings(prompts, request, objection)
        own = (one if isinstance(one, str) else one.minding_case(case_matters) for one in readings)
        if not prompts.options.checks:
            chosen, is_confirmed = next(own), False
        elif usual := _usual_reading(prompts, request, objection):
            chosen, is_confirmed = usual.minding_case(case_matters), True
        else:
            chosen, is_confirmed = _best_of(own, steps, objection)
        prompts.options.note(is_confirmed)
        return chosen if isinstance(chosen, str) else chosen.lines()

    result.understood, result.reason = [], None
    recorded("read", [request], read)
    if isinstance(chosen, Reading):
        result.understood = chosen.lines()
        try:
            result.answer = chosen.answer(steps)
            return
        except (NoSuchItem, PastLimit):
            raise
        except ToCADError as error:
            chosen = str(error)
    result.understood, result.reason = [], chosen
    result.answer = answer_directly(prompts, task_for(QUESTION), {"question": request})


def answer_directly(prompts: Prompts, task: Task, inputs: Mapping[str, str]) -> str:
    def ask() -> str:
        note_verdict(None)
        if (answer := prompts["direct"](task=task, **inputs).answer) is None:
            raise Unanswered("no reply could be read")
        return str(answer)

    return recorded("answer", [task.asked(inputs)], ask)


def _wrong_sort(prompts: Prompts, request: str, reading: Reading) -> str | None:
    """Readings go wrong alike, as when each gives the longest word for its length. So this is asked apart from them."""
    ask = partial(prompts["wanted"].ask, lambda reply: read_first_word(reply.rpartition(":")[2]), request=request)
    wanted, given = attempt("read", ask).keep().value, "text" if reading.plan.result == "list" else reading.plan.result
    if wanted not in SORTS or wanted == given:
        return None
    return f"it gives {SORTS[given]}, but the request asks for {SORTS[wanted]}"


def _usual_reading(prompts: Prompts, request: str, objection: Objection) -> Reading | None:
    """A confirmed reading from the brief demos alone. So few are trusted only for a plan like one of theirs."""
    shown = [outline_of(demo["plan"].splitlines()[-1]) for demo in prompts["plan"].examples if demo.get("brief")]
    with briefly():
        first = _read(prompts, request, request)
        if isinstance(first, str) or outline_of(first.plan.text) not in shown or objection(first):
            return None
        second = _read_with_stand_ins(prompts, request, first)
    return first if isinstance(second, Reading) and second.meaning() == first.meaning() else None


def _readings(prompts: Prompts, request: str, objection: Objection) -> Iterator[Reading | str]:
    """Each is asked in another way, and only when it is needed. A text in its place says why there is none.

    None is sampled: sooner or later, a sample would force any request into some plan.
    """
    first = _read(prompts, request, request)
    error = first if isinstance(first, str) else objection(first)
    if error and error != _NOT_FOR_A_PLAN:
        mended = _read(prompts, request, MEND.format(request=request, error=error))
        if isinstance(mended, Reading) and (isinstance(first, str) or not objection(mended)):
            first = mended
    yield first
    if isinstance(first, Reading):
        yield _read_with_stand_ins(prompts, request, first)
    yield (with_thought := _read(prompts, request, THINK_FIRST.format(request)))
    if isinstance(first, str) and isinstance(with_thought, Reading):
        yield _read_with_stand_ins(prompts, request, with_thought)


def _best_of(readings: Iterator[Reading | str], steps: Steps, objection: Objection) -> tuple[Reading | str, bool]:
    """The first that a later one confirms: by being the same plan, or else by giving the same answer.

    Two that outvote an earlier one are taken, but unconfirmed: the later readings are asked alike, and so err alike.
    One with an objection confirms none, and is taken only if there is no other: the objection may be wrong too.
    """

    def answer_of(reading: Reading) -> str | type[NoSuchItem] | None:
        run = apart(partial(reading.answer, steps))  # only the chosen reading's steps go into the ledger
        try:
            return run.result()
        except NoSuchItem:
            return NoSuchItem
        except (*NO_RESULT, ToCADError):
            return None

    def agree(one: Reading, other: Reading) -> bool:
        return one.meaning() == other.meaning() or (answer_of(one) is not None and answer_of(one) == answer_of(other))

    answer_of, earlier, doubted, reasons = cache(answer_of), list[Reading](), list[Reading](), []
    for reading in readings:
        if isinstance(reading, str):
            reasons.append(reading)
            continue
        if objection(reading):
            doubted.append(reading)
            continue
        for one in earlier:
            if agree(one, reading):
                return one, one is earlier[0] or answer_of(earlier[0]) is None
        earlier.append(reading)
    if not (unconfirmed := earlier + doubted):
        return reasons[0], False
    return next((one for one in unconfirmed if answer_of(one) is not None), unconfirmed[0]), False


def _read(prompts: Prompts, request: str, question: str) -> Reading | str:
    def ask(prompt: str, its_question: str) -> str:
        return attempt("read", partial(prompts[prompt].ask, str.strip, request=its_question)).keep().value or ""

    reply = ask("plan", question)
    if reply.splitlines()[-1:] == [NO_PLAN]:
        return _NOT_FOR_A_PLAN
    try:
        return reading_of(reply, request, callable_tasks(prompts), partial(ask, "copy_text", TO_COPY.format(request)))
    except ToCADError as error:
        return str(error)


def _read_with_stand_ins(prompts: Prompts, request: str, first: Reading) -> Reading | str:
    """Then the model cannot know the answer, and finds any part of a text that it left behind.

    Rows that differ only in their text share this reply.
    """
    longer = [text for text in dict.fromkeys(first.texts.values()) if not is_letter(text)]
    stand_ins = {text: its[has_gaps(text) + has_entries(text)] for text, its in zip(longer, STAND_INS, strict=False)}
    masked = request
    for text, stand_in in stand_ins.items():
        masked = standing_alone(text).sub(stand_in, masked)
    if isinstance(second := _read(prompts, masked, THINK_FIRST.format(masked)), str):
        return second
    texts = second.texts
    for text, stand_in in stand_ins.items():
        texts = {name: its.replace(stand_in, text) for name, its in texts.items()}
    return replace(second, texts=texts) if all(text in request for text in texts.values()) else "a text was miscopied"
