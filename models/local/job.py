"""One request while it is being generated."""

from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile

from tocad.models.local.sampling import Decoding
from tocad.thinking import first_stop


@dataclass(eq=False)
class Job:
    prompt: list[int]
    decoding: Decoding
    end_ids: frozenset[int]
    decode: Callable[[list[int]], str]
    shared: tuple[int, ...] = ()
    """The start of the prompt that later calls will have too."""
    drafter: Callable[[list[int], list[int]], list[int]] | None = None
    rank: int = 0
    has_strayed: bool = False
    """Whether the model has rejected one of its drafts."""
    generated: list[int] = field(default_factory=list)
    truncated: bool = False
    reply: Future[str] = field(default_factory=Future)

    @property
    def tokens(self) -> list[int]:
        return self.prompt + self.generated

    def draft(self) -> list[int]:
        """A guess at the next tokens. A token that would end the reply needs no scores, so the guess stops there."""
        guess = self.drafter(self.prompt, self.generated) if self.drafter else []
        room = self.decoding.max_tokens - len(self.generated) - 1
        return list(takewhile(lambda token: token not in self.end_ids, guess[:room]))

    def append(self, token: int) -> None:
        """Take a token, and hand over the reply if it is the last."""
        self.generated.append(token)
        ended = token in self.end_ids
        full = len(self.generated) >= self.decoding.max_tokens or _loops(self.generated, self.decoding.longest_loop)
        if not (ended or full or self.decoding.stop):
            return
        text = self.decode(self.generated)
        stop = first_stop(text, self.decoding.stop)
        if ended or full or stop is not None:
            self.truncated = not ended and stop is None
            with suppress(InvalidStateError):  # it may have been cancelled meanwhile
                self.reply.set_result(text[:stop])

    def fail(self, error: Exception) -> None:
        with suppress(InvalidStateError):
            self.reply.set_exception(error)


def _loops(tokens: list[int], length: int | None) -> bool:
    """Whether the last `length` tokens are one cycle, four times or more."""
    if length is None or len(tokens) < length:
        return False
    ending = tokens[-length:]
    return any(ending[period:] == ending[:-period] for period in range(1, length // 4 + 1))
