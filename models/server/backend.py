"""The backend for OpenAI and compatible servers."""

import threading
import time
from dataclasses import replace
from typing import Any

from dspy import lm15

from tocad.errors import ToCADError
from tocad.models.backend import ChatRequest, Reply
from tocad.models.server import refusals
from tocad.models.server.connection import Connection, Refusal, Unreachable
from tocad.models.server.replies import read_completion
from tocad.models.server.requests import NO_SYSTEM_ROLE, Dialect, dropped_options
from tocad.models.server.throttle import Throttle
from tocad.models.settings import API_PREFIX, ModelSettings
from tocad.models.thinking import first_stop

_LEAST_ROOM = 256
_LISTING_WAITS = (1, 2, 4)


class ServerBackend:
    def __init__(self, settings: ModelSettings) -> None:
        self.concurrency = 16
        self.thinking_room = 25_000  # what OpenAI's guide says to leave for hidden reasoning
        self.adaptations: frozenset[str] = frozenset()
        self._name, self._timeout = settings.name.removeprefix(API_PREFIX), settings.timeout
        self.connection = Connection(settings.base_url, settings.api_key)
        self._dialect = Dialect(self._name, is_openai=self.connection.is_openai or self.connection.is_azure)
        self._throttle = Throttle(settings.timeout)
        self._lock = threading.Lock()
        self.identity = {"server": self.connection.url, "revision": self._served_models()}

    def load(self) -> None:
        """The server holds the model."""

    def unload(self) -> None:
        """The server holds the model."""

    def complete(self, request: ChatRequest) -> Reply:
        room = request.room
        while True:  # ends, since each further round halves the room or adds one of a few adaptations
            dialect, limit = self._dialect, (request.max_tokens or 0) + room or None
            body = dialect.body(request, limit)
            if dropped := dropped_options(request, body):
                raise ToCADError(
                    f"{self._name} takes no {dropped[0]}, at least not with this --reasoning: leave it out"
                )
            try:
                reply = self._exchange(request, body, limit)
                break
            except Refusal as error:
                if refusals.is_filtered(error):
                    return Reply("", "filtered", 0, 0)
                if refusals.ran_out_while_thinking(error):
                    return Reply("", "thinking", 0, 0)
                if refusals.is_too_long(error) and room:
                    room = room // 2 if room > _LEAST_ROOM else 0
                    continue
                fixable = refusals.is_bad_request(error) and not refusals.is_too_long(error)
                if not (changes := fixable and dialect.remedies(refusals.complaint_in(error), request, body)):
                    raise refusals.as_dspy_error(error, self.connection, request.extra_body) from None
                with self._lock:
                    self._dialect = self._dialect.adapted(changes)
                    self.adaptations = self._dialect.adaptations
        if _LEAST_ROOM < room < request.room:  # the context is small, so later calls start from what fitted
            self.thinking_room = room
        if "stop" not in body and (end := first_stop(reply.text, request.stop)) is not None:
            reply = replace(reply, text=reply.text[:end], finish="stop" if reply.finish == "length" else reply.finish)
        return replace(reply, system_merged=NO_SYSTEM_ROLE in dialect.adaptations)

    def _exchange(self, request: ChatRequest, body: dict[str, Any], limit: int | None) -> Reply:
        url, redact = self.connection.url, self.connection.redact
        try:
            with self._throttle.turn():
                completion = self.connection.send("/chat/completions", body, self._timeout, request.cancelled)
            reply = read_completion(completion, self._name, limit)
        except TimeoutError:
            raise lm15.TransportError(f"no whole reply from {url} in {self._timeout:g} s: raise --timeout") from None
        except Unreachable as error:
            raise lm15.TransportError(f"no reply from {url}: {self.connection.redact_error(str(error))}") from None
        except (LookupError, TypeError, AttributeError):
            raise lm15.ServerError(f"{url} sent something that is not a chat completion") from None
        text = redact(reply.text).encode(errors="replace").decode()
        return replace(reply, text=text, served_by=reply.served_by and redact(reply.served_by))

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
                asked = refusals.retry_after(error.headers)
                time.sleep(backoff if asked is None else asked)
        return self.connection.send("/models", None, 10)
