"""A request in plain words: the model reads it into a text and the tasks to do on it, and checks that reading."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial

import dspy

from tocad.errors import ToCADError
from tocad.programs.calls import replies
from tocad.programs.checked import Attempt, Route, attempt, attempts_of, first_verified
from tocad.programs.inputs import checked_inputs, task_for
from tocad.programs.readings import Reading, inputs_for, line_for, reading_of, text_and_steps
from tocad.programs.running.each import Unanswered
from tocad.programs.running.ledger import note_verdict, recorded
from tocad.programs.running.request import in_pass, once
from tocad.programs.steps.prompts import Prompts
from tocad.signatures import requests
from tocad.signatures.requests import SECOND_STAND_IN, STAND_IN, StandIn
from tocad.signatures.table import QUESTION
from tocad.signatures.task import KNOWN_TASKS, TAKEN_NAMES, Task
from tocad.text import checked_word

_COPIES = 3  # samples of a text that was miscopied


def uses(prompts: Prompts) -> tuple[str, ...]:
    return ("read_request", "restate", *(("copy_text", "fits") if prompts.options.checks else ()))


def learn(prompts: Prompts, examples: Iterable[Mapping[str, str]]) -> None:
    """Lets requests ask for more tasks. Each example has a `request`, its `text`, the `task` and its other inputs."""
    for example in examples:
        try:
            request, text, task = example["request"], example["text"], task_for(example["task"])
            step = line_for(task).format_map(example)
        except KeyError as absent:
            raise ToCADError(f"an example of a request needs {absent}") from None
        _remember(prompts, task)
        prompts["read_request"].examples.append({"request": request, "plan": f"{requests.TEXT_LABEL}{text}\n{step}"})
        if prompts.options.checks:
            both = requests.REQUEST_AND_PLAN.format(request, step)
            prompts["fits"].examples.append({"request_and_plan": both, "verdict": requests.IT_FITS.format(step)})


def answer(
    prompts: Prompts, request: str, do: Callable[[Task, Mapping[str, str]], str], result: dspy.Prediction
) -> None:
    """Gives `result` its `answer`, and as `understood` each task in words."""
    result.understood = []
    with in_pass("full"):  # a draft of the wrong task would all be wasted
        read = partial(recorded, "read", [request], partial(_read, prompts, request))
        text, *lines = once((prompts, request), read) or [""]
    if not (reading := reading_of(text, lines, _known_lines(prompts))):
        result.answer = answer_directly(prompts, task_for(QUESTION), {"question": request})
        return
    for step in reading.steps:
        # Where the last task left nothing, any word shows which inputs the next one takes.
        if (given := inputs_for(step, text or "x")) is None:
            for word in text.split():
                checked_word(word)  # names the limit, if that is the cause
            raise Unanswered("the last task left a text that the next cannot take")
        task = task_for(given["task"])
        inputs = checked_inputs(task, given)
        inputs[next(iter(inputs))] = text
        result.understood.append(task.asked(inputs, briefly=True))
        text = do(task, inputs)
    result.answer = text


def answer_directly(prompts: Prompts, task: Task, inputs: Mapping[str, str]) -> str:
    def ask() -> str:
        note_verdict(None)
        if (answer := prompts["direct"](task=task, **inputs).answer) is None:
            raise Unanswered("no reply could be read")
        return str(answer)

    return recorded("answer", [task.asked(inputs)], ask)


def _remember(prompts: Prompts, task: Task) -> None:
    """After the tasks that it calls, so that a saved program can make them all again."""
    for name in task.plan.tasks if task.plan else ():
        if name not in TAKEN_NAMES:
            _remember(prompts, KNOWN_TASKS[name])
    for one in (task, KNOWN_TASKS.get(getattr(task, "undone_by", ""), task)):
        prompts.options.taught[str(one)] = one


def _known_lines(prompts: Prompts) -> dict[str, dict[str, str]]:
    return requests.STEPS | {line_for(name): {"task": name} for name in prompts.options.taught}


def _read(prompts: Prompts, request: str) -> list[str]:
    """The text and a line for each task, or nothing if it fits none.

    The lines are never sampled: sooner or later, a sample would force any request into some task.
    """
    reply = attempt("read", partial(_reply_to, prompts, request)).keep().value or ""
    text, lines = text_and_steps(reply, request)
    best = attempt("read", partial(_reading_of, prompts, text, lines)).keep()
    was_miscopied = text is None and reply.startswith(requests.TEXT_LABEL)
    is_whole = False
    if prompts.options.checks and (best.value or was_miscopied):
        found = _text_of(prompts, request, text)
        is_whole = found.verified
        best = _steps_of(prompts, request, found.value, lines) if found.value else Attempt("read", None, [])
    prompts.options.note(best.verified and is_whole)
    return [best.value.text, *best.value.lines] if best.value else []


def _text_of(prompts: Prompts, request: str, first: str | None) -> Attempt[str]:
    """It holds if the model finds just the stand-in that took its place, so that no part was left behind."""

    def copied() -> str | None:
        text = prompts["copy_text"].ask(str.strip, request=requests.TO_COPY.format(request))
        return text if text in request else None

    def is_whole(text: str) -> bool:
        masked = _masked(request, text, STAND_IN)
        return text_and_steps(_reply_to(prompts, masked), masked)[0] == STAND_IN.of(text)

    routes = [Route("read", lambda: first, sampled=False), Route("copy", copied)]
    return first_verified(attempts_of(routes, _COPIES), is_whole).keep()


def _steps_of(prompts: Prompts, request: str, text: str, lines: list[str]) -> Attempt[Reading]:
    """A text can lead its reading astray. The steps are then those that the model reads for a stand-in."""

    def read_by(stand_in: StandIn) -> Reading | None:
        return _reading_of(prompts, text, _lines_for(prompts, _masked(request, text, stand_in)))

    def is_read_twice(reading: Reading) -> bool:
        again = read_by(SECOND_STAND_IN)
        return again is not None and again.steps == reading.steps

    routes = [Route("read", partial(_reading_of, prompts, text, lines)), Route("stand-in", partial(read_by, STAND_IN))]
    return first_verified(attempts_of(routes), partial(_fits, prompts, request), is_read_twice).keep()


def _fits(prompts: Prompts, request: str, reading: Reading) -> bool:
    """No step is missing, and none is wrong. Rows that differ only in their text share these replies."""
    masked = _masked(request, reading.text, STAND_IN)
    if len(_lines_for(prompts, masked)) > len(reading.lines):  # the verdict below overlooks a missing step
        return False
    both = requests.REQUEST_AND_PLAN.format(masked, ", then ".join(reading.lines))
    return prompts["fits"].ask(partial(replies.read_last_step, kind="verdict"), request_and_plan=both) == "Yes"


def _lines_for(prompts: Prompts, request: str) -> list[str]:
    return text_and_steps(_reply_to(prompts, request), request)[1]


def _reading_of(prompts: Prompts, text: str | None, lines: list[str]) -> Reading | None:
    return reading_of(text, lines, _known_lines(prompts), lambda line: prompts["restate"].ask(str.strip, step=line))


def _reply_to(prompts: Prompts, request: str) -> str:
    """A request with instructions of its own can make a model forget ours, and answer it."""
    read = prompts["read_request"]
    reply = attempt("read", lambda: read(request=request).plan).keep().value or ""
    if reply.startswith(requests.TEXT_LABEL) or reply.split()[:1] == [requests.NO_TEXT]:
        return str(reply)
    return str(read(request=requests.REMINDER.format(request)).plan)


def _masked(request: str, text: str, stand_in: StandIn) -> str:
    return re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", stand_in.of(text), request)
