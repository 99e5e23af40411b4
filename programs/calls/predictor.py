"""One kind of model call: a DSPy predictor with built-in demos and a reader for its reply."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import lru_cache, partial
from math import inf
from typing import Any, TypeVar

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.programs.calls.adapter import CompactAdapter, as_text, as_value, question_text, unreadable
from tocad.programs.calls.demos import is_solved_row, solved_demo
from tocad.programs.calls.markup import spoken_part
from tocad.programs.inputs import task_for
from tocad.programs.migrate import FORMAT, upgrade_predictor
from tocad.programs.running.ledger import note_call
from tocad.programs.running.request import is_brief, once, spend_a_call
from tocad.signatures.demos import Demo
from tocad.signatures.forms import in_script
from tocad.signatures.rule import Rule
from tocad.signatures.stages import SOLVED_HEADING
from tocad.signatures.task import Task
from tocad.signatures.tasks import KNOWN_TASKS, worded_as
from tocad.text import script_of
from tocad.threads import in_thread

T = TypeVar("T")


class Predictor(dspy.Predict):
    """Our demos live in `examples`, since optimizers overwrite `demos`. A prompt shows both.

    A demo with a `task` key is shown for that task alone, and one with a `form` key for questions in that form.
    If some of those are `brief`, a first try leaves out the other built-in ones.
    """

    adapter_type = CompactAdapter

    def __init__(
        self,
        signature: Any,
        label: str,
        examples: Iterable[Demo],
        reply_limit: Callable[[int], int],
        task_demos: Callable[[Task], list[dict[str, str]]] | None = None,
    ) -> None:
        """`reply_limit` gives the most tokens for a question of so many bytes. It only ends runaway
        replies: one that is cut off is unreadable, so a limit can never make an answer right.

        `task_demos` gives the demos for a task that `examples` lacks, of which each form shows `options["shots"]`.
        """
        super().__init__(signature)
        self.label, self.examples, self._reply_limit = label, list(examples), reply_limit
        self._task_demos = task_demos
        self.options: dict[str, Any] = {}
        """Those of its module. DSPy saves predictors alone, so they are kept here."""

    def forward(self, *, task: str | None = None, form: str | None = None, **inputs: Any) -> dspy.Prediction:
        question = " ".join(str(inputs.get(name, "")) for name in self.signature.input_fields)
        form = self._in_its_script(task, form, question)
        examples = [demo for demo in self.examples_for(task) if demo.get("form") == form]
        if is_brief():
            examples = [demo for demo in examples if demo.get("brief")] or examples
        # A sample is known by its seed, since each is drawn from a new copy of the LM.
        sampling = dspy.settings.get("tocad_sampling")
        asked = repr([task, form, len(examples), sorted(inputs.items())])
        key = self, asked, repr(sampling) if sampling else dspy.settings.lm
        return once(key, partial(self._predict, question, task, form, examples, **inputs))

    def _predict(
        self, question: str, task: str | None, form: str | None, examples: list[Demo], /, notes: str = "", **inputs: Any
    ) -> Any:
        """`notes` are added to the instructions."""
        spend_a_call()
        if sampling := dspy.settings.get("tocad_sampling"):
            inputs["config"] = inputs.get("config", {}) | sampling
        inputs = self._prompt_for(task, form, examples, notes) | inputs
        asked, (*_, field) = question_text(self.signature, inputs), self.signature.output_fields
        try:
            with dspy.settings.get("tocad_slots") or nullcontext():
                prediction = self._call(question, inputs)
        except AdapterParseError as error:
            note_call(asked, str(error.lm_response))
            raise
        note_call(asked, as_text(field, prediction[field]))
        prediction._prompt = inputs.get("signature", self.signature), inputs["demos"]  # for fine-tuning
        trace = dspy.settings.trace
        if trace and trace[-1][2] is prediction:  # optimizers make their demos from the trace
            trace[-1][1].update({key: str(value) for key, value in (("task", task), ("form", form)) if value})
        return prediction

    def _call(self, question: str, inputs: dict[str, Any]) -> Any:
        if isinstance(dspy.settings.adapter, CompactAdapter | None):
            # A reply that goes round in circles would be cut off at its limit, so a local model may end it sooner.
            with dspy.context(adapter=self.adapter_type(source=question), tocad_is_our_step=True):
                return super().forward(**self._with_limit(inputs))
        # The user has chosen an adapter, which expects list fields to hold lists.
        prediction = super().forward(**inputs | {"demos": [self._typed(demo) for demo in inputs["demos"]]})
        for name, value in prediction.items():
            prediction[name] = spoken_part(value, question) if isinstance(value, str) else value
        return prediction

    async def aforward(self, **inputs: Any) -> Any:
        return await in_thread(lambda: Predictor.forward(self, **inputs))

    def ask(self, read: Callable[[str], T | None], **inputs: Any) -> T:
        """Call the model and read its last output field. Raises `AdapterParseError` if that fails."""
        *_, field = self.signature.output_fields
        if (value := read(reply := as_text(field, self(**inputs)[field]))) is None:
            raise unreadable(self.signature, reply, f"the {self.label} step found no {field} in it")
        return value

    def examples_for(self, task: str | None) -> list[dict[str, str]]:
        """The built-in demos of every form, for this task."""
        own = [demo for demo in self.examples if demo.get("task", task) == task]
        if self._task_demos and task in KNOWN_TASKS and not any("task" in demo for demo in own):
            shown: Counter[str | None] = Counter()
            for demo in self._task_demos(task_for(task)):
                shown[demo.get("form")] += 1
                own += [demo] if shown[demo.get("form")] <= self.options.get("shots", inf) else []
        return own

    def has_demos_in(self, form: str, task: str | None) -> bool:
        return any(demo.get("form") == form and demo.get("task", task) == task for demo in self.examples)

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        return {
            **super().dump_state(json_mode),
            "examples": self.examples,
            "options": dict(self.options),
            "format": FORMAT,
        }

    def load_state(self, state: dict[str, Any], **options: Any) -> Any:
        state = upgrade_predictor(state, self.examples)
        return super().load_state(state | {"options": self.options | state.get("options", {})}, **options)

    def _in_its_script(self, task: str | None, form: str | None, question: str) -> str | None:
        script = script_of(question)
        return in_script(form, script) if script and self.has_demos_in(in_script(form, script), task) else form

    def _prompt_for(self, task: str | None, form: str | None, examples: list[Demo], notes: str) -> dict[str, Any]:
        def fits(demo: Any) -> bool:
            return bool(demo.get("task", task) == task and demo.get("form") == form)

        shown, solved = list(examples), []
        asks_whole_tasks = "question" in self.signature.input_fields
        for demo in self.demos:
            is_row = is_solved_row(demo)
            if is_row and worded_as(demo["task"], demo) == task:
                if asks_whole_tasks:
                    shown.append(solved_demo(demo))
                else:  # it cannot be a stage's demo, since Python would have to do the stage
                    solved.append("{question} {answer}".format(**solved_demo(demo)))
            elif fits(demo) and (asks_whole_tasks or not is_row):  # a baseline's own demo looks like a row
                shown.append(demo)
        if not (solved or notes):
            return {"demos": shown}
        before = [SOLVED_HEADING, *solved, ""] if solved else []
        instructions = "\n".join([*before, self.signature.instructions, notes]).strip()
        return {"demos": shown, "signature": _with_instructions(self.signature, instructions)}

    def _with_limit(self, inputs: dict[str, Any]) -> dict[str, Any]:
        lm = inputs.get("lm") or self.lm or dspy.settings.lm
        # Another LM might be a reasoning model, which a tight limit would silence.
        if not getattr(getattr(lm, "engine", None), "leaves_room_to_reason", False) or lm.kwargs.get("max_tokens"):
            return inputs
        limit = self._reply_limit(len(question_text(self.signature, inputs).encode()))
        return inputs | {"config": {"max_tokens": limit, **self.config, **inputs.get("config", {})}}

    def _typed(self, demo: Any) -> dict[str, Any]:
        texts = (name for name in self.signature.output_fields if isinstance(demo.get(name), str))
        return {**demo, **{name: as_value(self.signature, name, demo[name]) for name in texts}}


def of_rules(demos_of: Callable[[Rule], list[dict[str, str]]]) -> Callable[[Task], list[dict[str, str]]]:
    """The `task_demos` of a predictor that only rules use."""
    return lambda task: demos_of(task) if isinstance(task, Rule) else []


@lru_cache(maxsize=256)
def _with_instructions(signature: Any, instructions: str) -> Any:
    """DSPy builds a new class for each, which takes milliseconds."""
    return signature.with_instructions(instructions)
