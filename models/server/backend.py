"""The backend for a model behind an API."""

import re
import threading
import time
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from dspy import lm15

from tocad.errors import ToCADError, option
from tocad.models.backend import ChatRequest, Reply
from tocad.models.providers import Provider, name_at_provider
from tocad.models.server import refusals
from tocad.models.server.connection import Connection, Unreachable
from tocad.models.server.refusals import Refusal
from tocad.models.server.requests import NO_PREFILL, NO_SYSTEM_ROLE, Dialect, Family, differences, dropped_options
from tocad.models.server.throttle import Throttle
from tocad.models.server.wires import DSPyWire, OpenAIWire
from tocad.models.settings import ModelSettings
from tocad.thinking import first_stop

_LEAST_ROOM, _LEAST_RATION = 256, 2048
_LISTING_WAITS = (1, 2, 4)
_AZURE_HOST = re.compile(r".*\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)")
_SHORTEST_CUT_PROMPT = 1500  # tokens; no server's context is smaller


class ServerBackend:
    def __init__(self, provider: Provider, settings: ModelSettings) -> None:
        self.concurrency = 16
        self.thinking_room = 25_000  # what OpenAI's guide says to leave for hidden reasoning
        self.adaptations: frozenset[str] = frozenset()
        self._name, self._timeout = name_at_provider(settings.name), settings.timeout
        self.connection = Connection(provider, settings.base_url, settings.api_key)
        self._wire: OpenAIWire | DSPyWire = OpenAIWire(self.connection, self._timeout)
        if provider.dspy_name:
            self._wire = DSPyWire(self.connection, self._timeout, provider.dspy_name)
        self._dialect = Dialect(self._name, _family_of(provider, self.connection.url))
        self._throttle = Throttle(settings.timeout)
        self._lock = threading.Lock()
        self._room_granted = 0
        """The most that a request has got past the server's limit on tokens a minute."""
        self.identity = {"server": self.connection.url, "revision": self._served_models()}

    def load(self) -> None:
        """The server holds the model."""

    def unload(self) -> None:
        """The server holds the model."""

    def complete(self, request: ChatRequest) -> Reply:
        room = ration = min(request.room, max(self._room_granted or request.room, request.least_room))
        if request.prefill and self._dialect.family == "openai":
            self._adapt({NO_PREFILL})
        while True:  # ends, since each further round halves the room, adds one of a few adaptations, or pauses
            dialect, limit = self._dialect, (request.max_tokens or 0) + room or None
            request = request.without_prefill() if NO_PREFILL in dialect.adaptations else request
            body = dialect.body(request, limit)
            if dropped := dropped_options(request, body):
                raise ToCADError(
                    f"{self._name} takes no {dropped[0]}, at least not with this {option('reasoning')}: leave it out"
                )
            # A room that was granted before only has to wait its turn.
            can_shrink = room // 2 >= max(_LEAST_RATION, self._room_granted, request.least_room)
            try:
                reply = self._exchange(request, body, can_shrink=can_shrink)
                break
            except Refusal as error:
                if refusals.is_filtered(error):
                    return Reply("", "filtered", 0, 0)
                if refusals.ran_out_while_thinking(error):
                    return Reply("", "thinking", 0, 0)
                if refusals.is_too_long(error) and room:
                    room = room // 2 if room > _LEAST_ROOM else 0
                    continue
                if refusals.is_short_of_tokens(error) and can_shrink:
                    room = ration = room // 2
                    continue
                if error.limits_the_rate and not self._throttle.has_given_up:
                    continue
                fixable = refusals.is_bad_request(error) and not refusals.is_too_long(error)
                if not (changes := fixable and dialect.remedies(refusals.complaint_in(error), request, body)):
                    url, has_key = self.connection.url, bool(self.connection.key)
                    complaint = self.connection.redact_error(refusals.complaint_in(error), request.extra_body)
                    raise refusals.as_dspy_error(error, url, complaint, has_key=has_key) from None
                self._adapt(changes)
        self._room_granted = max(self._room_granted, room)
        if _LEAST_ROOM < room < ration:  # the context is small, so later calls start from what fitted
            self.thinking_room = room
        if (end := first_stop(reply.text, request.stop)) is not None:  # the server takes no stop strings
            reply = replace(reply, text=reply.text[:end], finish="stop" if reply.finish == "length" else reply.finish)
        if room == ration < request.room and reply.finish in ("length", "thinking"):
            reply = replace(reply, needs_room=2 * room)  # a rate limit must not decide a score
        ran_with = differences(request, body, thought=reply.thought) | reply.ran_with
        return replace(reply, system_merged=NO_SYSTEM_ROLE in dialect.adaptations, ran_with=ran_with)

    def _adapt(self, changes: set[str]) -> None:
        with self._lock:
            self._dialect = self._dialect.adapted(changes)
            self.adaptations = self._dialect.adaptations

    def _exchange(self, request: ChatRequest, body: dict[str, Any], *, can_shrink: bool) -> Reply:
        url, redact = self.connection.url, self.connection.redact
        try:
            with self._throttle.turn(request.cancelled, can_ask_for_less=can_shrink):
                reply = self._wire.send(body, request)
        except TimeoutError:
            raise lm15.TransportError(
                f"no whole reply from {url} in {self._timeout:g} s: raise {option('timeout')}"
            ) from None
        except Unreachable as error:
            raise lm15.TransportError(f"no reply from {url}: {self.connection.redact_error(str(error))}") from None
        except (LookupError, TypeError, AttributeError):
            raise lm15.ServerError(f"{url} sent something that is not a chat completion") from None
        _check_was_read_whole(request, reply, url)
        # Some servers repeat the prefill.
        text = redact(reply.text).encode(errors="replace").decode().removeprefix(request.prefill)
        ending = reply.ending and self.connection.redact_error(reply.ending, request.extra_body)
        return replace(reply, text=text, ending=ending, served_by=reply.served_by and redact(reply.served_by))

    def _served_models(self) -> str | None:
        """What the server lists under the model's name. Asking also finds a dead server at once."""
        try:
            served = self._listing()["data"]
            named = [model for model in served if model["id"] in (self._name, f"{self._name}:latest")]
            return " ".join(sorted({str(model.get("root") or model["id"]) for model in named}))[:500] or None
        except Unreachable as error:
            reason = self.connection.redact_error(str(error))
            raise ToCADError(f"cannot reach the server at {self.connection.url}: {reason}") from None
        except (TimeoutError, Refusal, lm15.ServerError, LookupError, TypeError, AttributeError):
            return None  # the listing is optional, and restricted keys may not read it

    def _listing(self) -> Any:
        for backoff in _LISTING_WAITS:
            try:
                return self.connection.send("/models", None, 10)
            except Refusal as error:
                if error.status == 501 or not refusals.is_passing(error):
                    raise
                asked = refusals.retry_after(error)
                time.sleep(backoff if asked is None else asked)
        return self.connection.send("/models", None, 10)


def _family_of(provider: Provider, url: str) -> Family:
    if provider.dspy_name:
        return "anthropic" if provider.dspy_name == "anthropic" else "other"
    return "openai" if provider.is_at(url) or _AZURE_HOST.fullmatch(urlsplit(url).hostname or "") else "open"


def _check_was_read_whole(request: ChatRequest, reply: Reply, url: str) -> None:
    """Ollama drops what does not fit its context, and says nothing. Hardly a token spans two words, or 12 letters."""
    fewest = sum(len(re.findall(r"[^\W_]{1,12}", turn["content"])) for turn in request.turns)
    if fewest > _SHORTEST_CUT_PROMPT and reply.tokens_in and reply.tokens_in < 0.8 * fewest:
        raise lm15.ContextLengthError(
            f"{url} read {reply.tokens_in:,} tokens of a prompt that has at least {fewest:,}: give the model a longer "
            "context (for Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx in its Modelfile)"
        )
