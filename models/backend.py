"""The contract between the cache and meter above, and a model below: a typed request in, a reply out."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Protocol

Turn = dict[str, str]
"""A chat message: `role` and `content`."""

Finish = Literal["stop", "length", "thinking", "filtered", "aborted"]
"""Only `stop` means that the model finished. `thinking` is a cut-off reply that spent tokens on thinking."""


@dataclass(frozen=True)
class ChatRequest:
    turns: list[Turn]
    max_tokens: int | None = None
    temperature: float | None = 0.0
    top_p: float | None = None
    top_k: int | None = None
    stop: tuple[str, ...] = ()
    seed: int | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    reasoning: str = "none"
    extra_body: dict[str, Any] = field(default_factory=dict)
    ends_loops: bool = False
    """Whether a backend may cut off a reply that goes round in circles, as if it had reached its limit."""
    room: int = field(default=0, compare=False)
    """Tokens to allow beyond `max_tokens`, for thinking. A backend may allow fewer, to fit its context."""
    least_room: int = field(default=0, compare=False)
    """So much of the room is needed, however a server rations its tokens."""
    rank: int = field(default=0, compare=False)
    """A local model starts on lower ranks first, so that a run's first rows finish early."""
    cancelled: Callable[[], bool] = field(default=lambda: False, compare=False)

    @property
    def is_sampled(self) -> bool:
        """`extra_body` has the last word. With no temperature, a server takes its own."""
        return bool(self.extra_body.get("temperature", self.temperature) != 0)

    @property
    def prefill(self) -> str:
        """The start of the reply, if the last turn is the assistant's. The reply's text is what follows it."""
        return self.turns[-1]["content"] if self.turns[-1]["role"] == "assistant" else ""

    def without_prefill(self) -> "ChatRequest":
        """Its stop strings go too, since they were chosen to end what the prefill began."""
        return replace(self, turns=self.turns[:-1], stop=()) if self.prefill else self

    def identity(self) -> dict[str, Any]:
        """All that can change a finished reply. A new field enters the cache key unless it opts out."""
        return {one.name: getattr(self, one.name) for one in fields(self) if one.compare}


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish = "stop"
    tokens_in: int | None = None
    tokens_out: int | None = None
    tokens_cached: int = 0
    """Those of `tokens_in` that the provider had in its own cache, and charges less for."""
    tokens_stored: int = 0
    """Those that it put into that cache, and charges more for."""
    ending: str | None = None
    """The server's own word for `finish`."""
    served_by: str | None = None
    """The model that answered, if it is not the one that was asked."""
    system_merged: bool = False
    """Whether the turns were sent through `without_system_role`."""
    ran_with: dict[str, Any] = field(default_factory=dict)
    """The `temperature` and `reasoning`, where they were not as asked. "default" is the model's own."""
    needs_room: int = 0
    """If it was cut off in less room than its request offered: the room to ask again with."""
    thought: bool = False

    def having_thought(self, thought: bool) -> "Reply":
        return replace(self, thought=thought, finish="thinking" if thought and self.finish == "length" else self.finish)


class Backend(Protocol):
    identity: dict[str, Any]
    """What tells this model from another of the same name: the revision, and the dtype and device or the server."""
    concurrency: int
    """How many calls at once keep it busy."""
    thinking_room: int
    """The tokens that its model gets for thinking, when it thinks."""
    adaptations: frozenset[str]
    """How requests had to be changed for it."""

    def load(self) -> None:
        """Get ready to answer. Called before every request, off the clock."""

    def unload(self) -> None:
        """Give memory back until the next `load`."""

    def complete(self, request: ChatRequest) -> Reply:
        """Called from many threads at once."""


class OfflineBackend:
    """The base of a backend that has no model behind it."""

    concurrency, thinking_room = 1, 0
    adaptations: frozenset[str] = frozenset()

    def __init__(self) -> None:
        self.identity: dict[str, Any] = {}

    def load(self) -> None:
        """There is nothing to load."""

    def unload(self) -> None:
        """There is nothing to give back."""


def without_system_role(turns: list[Turn]) -> list[Turn]:
    """Move the instructions into the first user turn."""
    if turns[0]["role"] != "system":
        return turns
    system, first, *rest = turns
    return [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
