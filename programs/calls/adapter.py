"""A compact prompt format. Small models fail on long format instructions, and pay for every token."""

from functools import lru_cache
from typing import Any

import dspy
from dspy.adapters.base import Prompt
from dspy.lm15 import Message
from dspy.utils.exceptions import AdapterParseError

from tocad.errors import ToCADError
from tocad.programs.calls.answers import split_at_answer
from tocad.programs.calls.markup import spoken_part, untagged
from tocad.programs.calls.replies import read_letters
from tocad.programs.inputs import spaced


class CompactAdapter(dspy.ChatAdapter):
    """Instructions as the system message, demos as chat turns, and bare values with no field markers."""

    def __init__(self, source: str = "") -> None:
        """`source` is the text that the reply is about. Marks that occur in it are content, not formatting."""
        super().__init__(use_json_adapter_fallback=False)  # as a ChatAdapter, DSPy can fine-tune with it
        self._source = source

    def format(self, signature: Any, demos: list[Any], inputs: dict[str, Any]) -> Prompt:
        if len(signature.output_fields) > 2:
            raise ToCADError("CompactAdapter reads one output field, or reasoning and then one: use another adapter")
        turns: list[Message] = []
        for demo in demos:
            # Optimizers offer some demos that do not fit. Only the reasoning may be missing.
            fits = all(name in demo for name in (*signature.input_fields, list(signature.output_fields)[-1]))
            if fits and (reply := self.format_assistant_message_content(signature, demo)):
                turns += _turns_of(question_text(signature, demo), reply)
        return Prompt(system=signature.instructions, messages=(*turns, Message.user(question_text(signature, inputs))))

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        text = spoken_part(completion, self._source).strip()
        if self._source:  # a user's own predictor may be after the tags
            text = untagged(text, self._source + signature.instructions)
        parts = split_at_answer(text) if len(signature.output_fields) > 1 else [text]
        names = signature.output_fields
        values = {
            name: as_value(signature, name, part.strip(), self._source) for name, part in zip(names, parts, strict=True)
        }
        if None in values.values():
            raise unreadable(signature, completion, "it has no letters")
        return values

    def format_finetune_data(self, signature: Any, demos: list[Any], inputs: dict[str, Any], outputs: Any) -> Any:
        """One of our predictors has left the very instructions and demos that it sent with its outputs."""
        signature, demos = getattr(outputs, "_prompt", (signature, demos))
        return super().format_finetune_data(signature, demos, inputs, outputs)

    def format_assistant_message_content(self, signature: Any, outputs: Any, **_unused: Any) -> str:
        *earlier, last = signature.output_fields
        marker = "Answer: " if earlier and outputs[last] else ""  # without one, the answer stood in the reasoning
        reasoning = "".join(f"{outputs[name]}\n" for name in earlier if name in outputs)
        return reasoning + marker + as_text(last, outputs[last])

    def _call_postprocess(self, processed_signature: Any, original_signature: Any, responses: list[Any]) -> Any:
        for response in responses:
            if response.finish_reason != "stop":
                reason = f"the model did not finish it ({response.finish_reason})"
                raise unreadable(original_signature, response.message.text or "", reason)
        return super()._call_postprocess(processed_signature, original_signature, responses)


@lru_cache(maxsize=2048)
def _turns_of(question: str, reply: str) -> tuple[Message, Message]:
    """Every call repeats its demos, and building their messages would be a tenth of its cost in Python."""
    return Message.user(question), Message.assistant(reply)


def as_text(field: str, value: Any) -> str:
    """A list of letters is written between spaces, and any other list one item to a line."""
    if not isinstance(value, list):
        return str(value)
    return spaced(value) if field == "letters" else "\n".join(value)


def as_value(signature: Any, field: str, text: str, source: str = "") -> str | list[str] | None:
    if signature.output_fields[field].annotation != list[str]:
        return text
    return read_letters(text, source) if field == "letters" else text.splitlines()


def question_text(signature: Any, values: Any) -> str:
    return ": ".join(str(values[name]) for name in signature.input_fields)


def unreadable(signature: Any, reply: str, reason: str) -> Exception:
    error: Exception = AdapterParseError("CompactAdapter", signature, reply, f"Unreadable reply: {reason}.")
    return error
