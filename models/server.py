"""A DSPy engine for OpenAI and compatible servers, through the official client."""

import math
import os
import re
import threading
from typing import Any
from urllib.parse import urlsplit

import openai
from dspy import lm15

from tocad.errors import ToCADError
from tocad.models.messages import chat_turns, text_response, without_system_role

_OPENAI_URL = "https://api.openai.com/v1"
_REASONING_MODEL = re.compile(r"(o\d|gpt-([5-9]|\d\d))(?!.*-chat)")
_REASONING_TOKENS = 25_000  # the room that OpenAI's guide says to leave for hidden reasoning
_LONGEST_WAIT = 120
_TOO_LONG = re.compile(r"context.(length|size|window)", re.IGNORECASE)

# What a server may refuse, by the word in its complaint, and how the request then changes.
_ADAPTATIONS = {
    "chat_template_kwargs": "no thinking switch",
    "max_completion_tokens": "max_completion_tokens",
    "temperature": "no temperature",
    "top_p": "no top_p",
    "top_k": "no top_k",
    "stop": "no stop",
    "seed": "no seed",
    "system": "no system role",
    "alternate": "no system role",
}
_THINKS = "room for reasoning"


class ServerEngine:
    concurrency = 16

    def __init__(self, name: str, base_url: str | None, api_key: str | None, timeout: float) -> None:
        self._name = name
        if base_url is None:  # OPENAI_BASE_URL is the user's own word on where OPENAI_API_KEY goes
            base_url = os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL
            api_key = api_key or os.environ.get("OPENAI_API_KEY")
        self._url = _checked_url(base_url)
        self.is_openai = urlsplit(self._url).hostname == urlsplit(_OPENAI_URL).hostname
        self._key = (api_key or "").strip()
        if self.is_openai and not self._key:
            raise ToCADError("no API key: set OPENAI_API_KEY and give no --base-url, or name one with --api-key-env")
        if not (self._key.isascii() and self._key.isprintable()):
            raise ToCADError("the API key holds characters that no key has: copy it again")
        account = {} if self.is_openai else {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",  # left empty, the client would send OPENAI_API_KEY
            default_headers=account,  # type: ignore[arg-type]
            timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=0,  # DSPy retries, and only what can pass
        )
        self._lock = threading.Lock()
        self.adaptations: frozenset[str] = frozenset()
        if self.is_openai:
            self.adaptations |= {"no thinking switch", "max_completion_tokens", "no top_k"}
        if _REASONING_MODEL.match(name):
            self.adaptations |= {"max_completion_tokens", "no temperature", "no top_p", "no stop", _THINKS}
        self.identity = {"server": self._url, "revision": self._served_model()}

    def __deepcopy__(self, memo: dict[int, Any]) -> "ServerEngine":
        return self

    @property
    def extra_reply_tokens(self) -> int:
        return _REASONING_TOKENS if _THINKS in self.adaptations else 0

    def complete(self, request: lm15.Request) -> lm15.Response:
        tokens_in = tokens_out = 0
        while True:  # ends, since each further round adds one of a few adaptations
            adaptations = self.adaptations
            body = self._body(request, adaptations)
            try:
                reply = self._client.chat.completions.create(**body)
                choice, usage = reply.choices[0], reply.usage
                text = choice.message.content or ""
            except openai.APIStatusError as error:
                if remedies := _remedies(error) - adaptations:
                    self._adapt(remedies)
                    continue
                raise self._status_error(error) from None
            except openai.APIError as error:
                raise lm15.TransportError(self._redact(f"no reply from {self._url}: {error}")) from None
            except (ValueError, TypeError, AttributeError, IndexError):
                raise lm15.ServerError(f"{self._url} sent something that is not a chat completion") from None
            tokens_in += getattr(usage, "prompt_tokens", 0) or 0
            tokens_out += getattr(usage, "completion_tokens", 0) or 0
            truncated = choice.finish_reason == "length"
            if truncated and _THINKS not in adaptations and _was_thinking(choice.message, usage):
                self._adapt({_THINKS})
                continue
            text = self._redact(str(text)).encode(errors="replace").decode()
            return text_response(request, text, truncated=truncated, tokens_in=tokens_in, tokens_out=tokens_out)

    def _adapt(self, remedies: set[str]) -> None:
        with self._lock:
            self.adaptations |= remedies

    def _body(self, request: lm15.Request, adaptations: frozenset[str]) -> dict[str, Any]:
        config, turns = request.config, chat_turns(request)
        limit = "max_completion_tokens" if "max_completion_tokens" in adaptations else "max_tokens"
        options = {
            limit: config.max_tokens and config.max_tokens + _REASONING_TOKENS * (_THINKS in adaptations),
            "temperature": config.temperature,
            "top_p": config.top_p,
            "top_k": config.top_k,
            "stop": list(config.stop) or None,
            "seed": config.seed,
            "frequency_penalty": config.frequency_penalty,
            "presence_penalty": config.presence_penalty,
            "reasoning_effort": config.reasoning and config.reasoning.effort,
            "chat_template_kwargs": None if "no thinking switch" in adaptations else {"enable_thinking": False},
            **(config.extensions or {}),
        }
        return {
            "model": self._name,
            "messages": without_system_role(turns) if "no system role" in adaptations else turns,
            "extra_body": {k: v for k, v in options.items() if v is not None and f"no {k}" not in adaptations},
        }

    def _served_model(self) -> str | None:
        """Ask what the server serves: some answer to any name. This also finds a dead server at once."""
        try:
            served = [model.to_dict(warnings=False) for model in self._client.models.list(timeout=10).data]
        except openai.APITimeoutError:
            return None  # busy, perhaps; the first call will tell
        except openai.APIConnectionError as error:
            reason = self._redact(str(error.__cause__ or error))
            raise ToCADError(f"cannot reach the server at {self._url}: {reason}") from None
        except (openai.APIError, ValueError, TypeError, AttributeError):
            return None  # the listing is optional, and restricted keys may not read it
        named = [model for model in served if model.get("id") == self._name] or served
        return " ".join(sorted({str(model.get("root") or model.get("id")) for model in named}))[:500] or None

    def _status_error(self, error: openai.APIStatusError) -> Any:
        detail = error.body.get("message", error.body) if isinstance(error.body, dict) else error.message
        message = " ".join(self._redact(f"{self._url} answered {error.status_code}: {detail}").split())[:400]
        if error.status_code in (401, 403):
            remedy = "check the key" if self._key else "no key was sent; name its variable with --api-key-env"
            return lm15.ConfigurationError(f"{message} ({remedy})")
        if error.status_code == 402 or "insufficient_quota" in (error.code, error.type):
            return lm15.BillingError(message)
        if error.status_code in (408, 409, 429) or error.status_code >= 500:
            kind = lm15.RateLimitError if error.status_code == 429 else lm15.ServerError
            return kind(message, retry_after=_retry_after(error.response.headers.get("retry-after")))
        too_long = _TOO_LONG.search(f"{error.code} {detail}")
        return (lm15.ContextLengthError if too_long else lm15.InvalidRequestError)(message)

    def _redact(self, text: str) -> str:
        if len(self._key) >= 8:  # a dummy such as "x" is no secret, and occurs in replies
            text = text.replace(self._key, "[key]")
        return re.sub(r"\bsk-[\w-]*\*+[\w-]*", "[key]", text)  # OpenAI echoes a bad key's two ends


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ToCADError("--base-url must look like http://localhost:8000/v1")
    if parts.username or parts.password or parts.query:
        raise ToCADError("--base-url is stored with the run, so it takes no password or query: use --api-key-env")
    return url.strip().rstrip("/")


def _remedies(error: openai.APIStatusError) -> set[str]:
    complaint = str(error.body or error.message).lower()
    if error.status_code not in (400, 422) or _TOO_LONG.search(complaint):
        return set()
    remedies = {change for word, change in _ADAPTATIONS.items() if re.search(rf"\b{word}\b", complaint)}
    if "max_tokens" in complaint and re.search("unsupported|not supported", complaint):
        remedies.add("max_completion_tokens")
    if remedies & {"max_completion_tokens", "no temperature"}:  # the marks of a reasoning model
        remedies.add(_THINKS)
    return remedies


def _was_thinking(message: Any, usage: Any) -> bool:
    counted = getattr(getattr(usage, "completion_tokens_details", None), "reasoning_tokens", 0)
    return bool(counted or getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None))


def _retry_after(header: str | None) -> float | None:
    try:
        seconds = float(header or "")
    except ValueError:
        return None  # absent, or a date: the usual backoff applies
    return min(max(seconds, 0), _LONGEST_WAIT) if math.isfinite(seconds) else None
