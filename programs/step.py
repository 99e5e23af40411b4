"""One kind of model call: a DSPy predictor with built-in demos and a reader for its reply."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import dspy

from tocad.programs.adapter import CompactAdapter, question_text, unreadable

T = TypeVar("T")


class Step(dspy.Predict):
    """Our demos live in `examples`, since optimizers overwrite `demos`. A prompt shows both.

    An example with a `task` key is shown for that task alone.
    """

    def __init__(
        self, signature: Any, label: str, examples: Iterable[dict[str, str]], reply_limit: Callable[[int], int]
    ) -> None:
        """`reply_limit` gives the most tokens for a question of so many bytes. It only ends runaway
        replies: one that is cut off is unreadable, so a limit can never make an answer right."""
        super().__init__(signature)
        self.label, self.examples, self._reply_limit = label, list(examples), reply_limit

    def forward(self, *, task: str | None = None, **inputs: Any) -> Any:
        examples = [example for example in self.examples if example.get("task", task) == task]
        inputs.setdefault("demos", [*examples, *self.demos])
        if not isinstance(dspy.settings.adapter, CompactAdapter | None):  # the user has chosen one
            return super().forward(**inputs)
        lm = inputs.get("lm") or self.lm or dspy.settings.lm
        # Another LM might be a reasoning model, which a tight limit would silence.
        if getattr(getattr(lm, "engine", None), "leaves_room_to_reason", False) and not lm.kwargs.get("max_tokens"):
            limit = self._reply_limit(len(question_text(self.signature, inputs).encode()))
            inputs["config"] = {"max_tokens": limit, **self.config, **inputs.get("config", {})}
        with dspy.context(adapter=CompactAdapter()):
            return super().forward(**inputs)

    def ask(self, read: Callable[[str], T | None], **inputs: Any) -> T:
        """Call the model and read its last output field. Raises `AdapterParseError` if that fails."""
        *_, field = self.signature.output_fields
        reply = str(self(**inputs)[field])
        if (value := read(reply)) is None:
            raise unreadable(self.signature, reply, f"the {self.label} step found no {field} in it")
        return value

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        return {**super().dump_state(json_mode), "examples": self.examples}
