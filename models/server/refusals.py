"""What a server's error means, in the terms by which DSPy decides whether to retry."""

import math
import re
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import openai
from dspy import lm15

from tocad.models.server.connection import Connection

_LONGEST_WAIT = 120
_TOO_LONG = re.compile(
    r"context.(length|size|window)|max_model_len|max_(completion_)?tokens\W* is too large", re.IGNORECASE
)
_FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")


def complaint_in(error: openai.APIStatusError) -> str:
    if not isinstance(error.body, dict):
        return str(error.body or error.message)
    detail = str(error.body.get("message") or error.body)
    return f"{detail} ({error.param})" if error.param and error.param not in detail else detail


def is_bad_request(error: openai.APIStatusError) -> bool:
    return error.status_code in (400, 422)


def is_passing(error: openai.APIStatusError) -> bool:
    return error.status_code in (408, 409, 429) or error.status_code >= 500


def is_too_long(error: openai.APIStatusError) -> bool:
    return is_bad_request(error) and bool(_TOO_LONG.search(f"{error.code} {error.type} {complaint_in(error)}"))


def is_filtered(error: openai.APIStatusError) -> bool:
    return error.code in _FILTERED


def ran_out_while_thinking(error: openai.APIStatusError) -> bool:
    """OpenAI answers so, instead of cutting the reply off, when a limit is very tight."""
    return "output limit was reached" in complaint_in(error)


def as_dspy_error(error: openai.APIStatusError, connection: Connection) -> Any:
    text = connection.redact(f"{connection.url} answered {error.status_code}: {complaint_in(error)}")
    message = " ".join(text.split())[:400]
    if error.status_code in (401, 403):
        remedy = "check the key" if connection.has_key else "no key was sent; name its variable with --api-key-env"
        return lm15.ConfigurationError(f"{message} ({remedy})")
    if error.status_code == 402 or "insufficient_quota" in (error.code, error.type):
        return lm15.BillingError(message)
    if is_passing(error):
        kind = lm15.RateLimitError if error.status_code == 429 else lm15.ServerError
        return kind(message, retry_after=retry_after(error.response.headers))
    return (lm15.ContextLengthError if is_too_long(error) else lm15.InvalidRequestError)(message)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks us to wait. With None, the usual backoff applies."""
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for read in readings:
        try:
            if math.isfinite(seconds := read()):
                return min(max(seconds, 0), _LONGEST_WAIT)
        except (KeyError, ValueError, OverflowError):
            continue
    return None
