"""What a server's error means, in the terms by which DSPy decides whether to retry."""

import json
import math
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from dspy import lm15

from tocad.errors import option

LONGEST_WAIT = 120
_TOO_LONG = re.compile(
    r"context.(length|size|window)|max_model_len|prompt is too long|maximum number of tokens|range of input length"
    r"|max_?(completion|output|new)?_?tokens.{0,60}(too large|range|less than|at most|exceed|maximum|(<=?|>) ?\d)"
    r"|range of max_?(completion|output|new)?_?tokens",
    re.IGNORECASE,
)
_WAIT_IN_WORDS = re.compile(r"(?:retryDelay\W+|(?:retry|try again) (?:in|after) )([\d.]+) ?(m?)s", re.IGNORECASE)
_FILTERED = re.compile(
    r"content.(filter|policy|management|moderation|exists risk)|invalid_prompt|data_?inspection|inappropriate content"
    r"|(was|been|is) flagged|requires moderation|safety (system|filter|policy|reasons)",
    re.IGNORECASE,
)


class Refusal(Exception):
    """A reply that is an error. `details` is its error object, or else the reply's text as its message."""

    def __init__(self, status: int, headers: Mapping[str, str], text: str) -> None:
        super().__init__(status)
        body: Any = text.strip()
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
        body = body.get("error", body) if isinstance(body, dict) else body
        self.details: dict[str, Any] = body if isinstance(body, dict) else {"message": body or "no reason given"}
        if status < 300:  # a gateway that has begun its reply gives the status in the body
            code = str(self.details.get("code"))
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else 400 if _FILTERED.search(str(body)) else 502
        self.status, self.headers = status, headers
        self.limits_the_rate = status == 429 and "insufficient_quota" not in _kinds(self)


def complaint_in(error: Refusal) -> str:
    """OpenRouter keeps the words of the provider behind it in `metadata`."""
    complaint, metadata = str(error.details.get("message") or error.details), error.details.get("metadata")
    for more in (error.details.get("param"), isinstance(metadata, dict) and metadata.get("raw")):
        if more and str(more) not in complaint:
            complaint += f" ({more})"
    return complaint


def is_bad_request(error: Refusal) -> bool:
    return error.status in (400, 422)


def is_passing(error: Refusal) -> bool:
    return error.status in (408, 409, 429) or error.status >= 500


def is_too_long(error: Refusal) -> bool:
    return is_bad_request(error) and bool(_TOO_LONG.search(f"{_kinds(error)} {complaint_in(error)}"))


def is_short_of_tokens(error: Refusal) -> bool:
    """Azure and OpenAI count a request's whole limit against their tokens a minute, used or not."""
    return error.limits_the_rate and "token" in complaint_in(error).lower()


def is_filtered(error: Refusal) -> bool:
    return error.status in (400, 403, 422, 451) and bool(_FILTERED.search(f"{_kinds(error)} {complaint_in(error)}"))


def ran_out_while_thinking(error: Refusal) -> bool:
    """OpenAI answers so, instead of cutting the reply off, when a limit is very tight."""
    return "output limit was reached" in complaint_in(error)


def as_dspy_error(error: Refusal, url: str, complaint: str, *, has_key: bool) -> Any:
    """`url` and `complaint` hold no secret."""
    message = " ".join(f"{url} answered {error.status}: {complaint}".split())[:400]
    if error.status in (401, 403):
        remedy = "check the key" if has_key else f"no key was sent; give one with {option('api_key')}"
        return lm15.ConfigurationError(f"{message} ({remedy})")
    if error.status in (404, 405) and not re.search(r"/v\d+\w*(/openai)?$", url):
        message += f" (a server's {option('base_url')} usually ends in /v1, as in http://localhost:8000/v1)"
    if error.status == 402 or "insufficient_quota" in _kinds(error):
        return lm15.BillingError(message)
    if error.limits_the_rate:
        limited = lm15.RateLimitError()
        limited.message = f"{message} (minutes of waiting did not help)"  # in place of its advice to wait and retry
        return limited
    if is_passing(error):
        return lm15.ServerError(message, retry_after=retry_after(error))
    return (lm15.ContextLengthError if is_too_long(error) else lm15.InvalidRequestError)(message)


def retry_after(error: Refusal) -> float | None:
    """The seconds that the server asks us to wait. With None, the usual backoff applies."""
    headers, said = error.headers, _WAIT_IN_WORDS.findall(str(error.details))
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
        lambda: float(said[0][0]) / (1000 if said[0][1] else 1),
    )
    for read in readings:
        try:
            if math.isfinite(seconds := read()):
                return min(max(seconds, 0), LONGEST_WAIT)
        except (LookupError, ValueError, OverflowError):
            continue
    return None


def _kinds(error: Refusal) -> list[Any]:
    return [error.details.get("code"), error.details.get("type")]
