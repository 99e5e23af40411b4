"""What a server's error means, in the terms by which DSPy decides whether to retry."""

import math
import re
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from dspy import lm15

from tocad.models.server.connection import Connection, Refusal

_LONGEST_WAIT = 120
_TOO_LONG = re.compile(
    r"context.(length|size|window)|max_model_len|max_(completion_)?tokens\W* is too large", re.IGNORECASE
)
_FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")


def complaint_in(error: Refusal) -> str:
    detail, param = str(error.details.get("message") or error.details), str(error.details.get("param") or "")
    return detail if param in detail else f"{detail} ({param})"


def is_bad_request(error: Refusal) -> bool:
    return error.status in (400, 422)


def is_passing(error: Refusal) -> bool:
    return error.status in (408, 409, 429) or error.status >= 500


def is_too_long(error: Refusal) -> bool:
    return is_bad_request(error) and bool(_TOO_LONG.search(f"{_kinds(error)} {complaint_in(error)}"))


def is_filtered(error: Refusal) -> bool:
    return error.details.get("code") in _FILTERED


def ran_out_while_thinking(error: Refusal) -> bool:
    """OpenAI answers so, instead of cutting the reply off, when a limit is very tight."""
    return "output limit was reached" in complaint_in(error)


def as_dspy_error(error: Refusal, connection: Connection, extra_body: Any) -> Any:
    text = f"{connection.url} answered {error.status}: {connection.redact_error(complaint_in(error), extra_body)}"
    message = " ".join(text.split())[:400]
    if error.status in (401, 403):
        remedy = "check the key" if connection.has_key else "no key was sent; name its variable with --api-key-env"
        return lm15.ConfigurationError(f"{message} ({remedy})")
    if error.status == 402 or "insufficient_quota" in _kinds(error):
        return lm15.BillingError(message)
    if is_passing(error):
        kind = lm15.RateLimitError if error.status == 429 else lm15.ServerError
        return kind(message, retry_after=retry_after(error.headers))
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


def _kinds(error: Refusal) -> list[Any]:
    return [error.details.get("code"), error.details.get("type")]
