"""A compact prompt format. Small models fail on long format instructions, and pay for every token."""

from typing import Any

import dspy
from dspy.adapters.base import Prompt
from dspy.lm15 import Message
from dspy.utils.exceptions import AdapterParseError

from tocad.programs.replies import split_at_answer, without_thinking


class CompactAdapter(dspy.Adapter):
    """Instructions as the system message, demos as chat turns, and bare values with no field markers."""

    def format(self, signature: Any, demos: list[Any], inputs: dict[str, Any]) -> Prompt:
        turns = []
        for demo in demos:
            if all(name in demo for name in signature.fields):  # optimizers offer demos that do not fit
                reply = "\nAnswer: ".join(str(demo[name]) for name in signature.output_fields)
                turns += [Message.user(question_text(signature, demo)), Message.assistant(reply)]
        return Prompt(system=signature.instructions, messages=(*turns, Message.user(question_text(signature, inputs))))

    def parse(self, signature: Any, completion: str) -> dict[str, str]:
        text = without_thinking(completion).strip()
        if len(signature.output_fields) == 1:
            return dict.fromkeys(signature.output_fields, text)
        if (parts := split_at_answer(text)) is None:
            raise unreadable(signature, completion, "it has no 'Answer:' marker")
        return dict(zip(signature.output_fields, (part.strip() for part in parts), strict=True))

    def _call_postprocess(self, processed_signature: Any, original_signature: Any, responses: list[Any]) -> Any:
        for response in responses:
            if response.finish_reason == "length":
                raise unreadable(original_signature, response.message.text or "", "it was cut off")
        return super()._call_postprocess(processed_signature, original_signature, responses)


def question_text(signature: Any, values: Any) -> str:
    return ": ".join(str(values[name]) for name in signature.input_fields)


def unreadable(signature: Any, reply: str, reason: str) -> Exception:
    error: Exception = AdapterParseError("CompactAdapter", signature, reply, f"Unreadable reply: {reason}.")
    return error
