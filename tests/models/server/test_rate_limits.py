"""A rate limit slows a run down, and neither stops it nor decides its score."""

import threading
import time

import pytest

from tests.conftest import statuses
from tests.support.server import completion, refusal

AZURE = "Requests to the ChatCompletions_Create Operation have exceeded token rate limit. Please retry after 60 seconds"
OPENAI = "Request too large for mock on tokens per min (TPM): Limit 10000, Requested 25601."


def at_most(a_second):
    """A bucket that holds one second's requests."""
    lock, bucket = threading.Lock(), {"left": a_second, "at": time.monotonic()}

    def fault(_body, _number):
        with lock:
            now = time.monotonic()
            left = min(a_second, bucket["left"] + (now - bucket["at"]) * a_second)
            bucket.update(left=left - (left >= 1), at=now)
            return None if left >= 1 else refusal(429, "Rate limit reached for requests")

    return fault


@pytest.mark.slow
@pytest.mark.parametrize(
    ("a_second", "rows", "hint"), [(5, 200, {"Retry-After": "1"}), (25, 100, {"retry-after-ms": "40"}), (25, 60, {})]
)
def test_every_row_is_scored(serve, tocad, a_second, rows, hint):
    server = serve(at_most(a_second))
    server.reply_headers = hint
    argv = ["--program", "fs4", "--task", "deletion", "--limit", rows, "--concurrency", 64, "--out", "run"]
    assert (tocad("run", *server.flags, *argv).status, statuses()) == (0, ["correct"] * rows)
    assert len(server.bodies) < 2 * rows + 64  # it does not hammer the server


@pytest.mark.parametrize(
    ("fault", "headers", "seconds"),
    [
        (refusal(429, details=[{"@type": "google.rpc.RetryInfo", "retryDelay": "58s"}]), {}, 58),
        (refusal(429, "Please try again in 120ms."), {}, 0.12),
        (refusal(429, "Please retry after 9 seconds."), {}, 9),
        (refusal(429, "Please retry after 86400 seconds."), {}, 120),
        (refusal(429), {"Retry-After": "7"}, 7),
        (refusal(429), {}, 1),
    ],
)
def test_the_pause_is_as_asked_with_jitter(serve, run, no_waiting, fault, headers, seconds):
    server = serve(lambda body, number: fault if number % 2 else None)
    server.reply_headers = headers
    assert run(server, "--concurrency", 1, limit=20).status == 0
    shares = sorted(wait / seconds for wait in no_waiting)
    assert (len(shares), shares[0] > 0.9, shares[-1] <= 1.25, shares[-1] - shares[0] > 0.05) == (20, True, True, True)


def test_a_hint_that_is_too_short_is_outgrown(serve, run, no_waiting):
    server = serve(lambda body, number: refusal(429) if sum(no_waiting) < 60 else None)
    server.reply_headers = {"retry-after-ms": "120"}
    assert (run(server, limit=30).status, statuses(), len(no_waiting) < 15) == (0, ["correct"] * 30, True)


def thinking_for(tokens, complaint):
    def fault(body, _number):
        if body["max_tokens"] > 10_000:
            return refusal(429, complaint)
        return completion("<think>So", "length") if body["max_tokens"] < tokens else None

    return fault


@pytest.mark.parametrize("complaint", [AZURE, OPENAI])
@pytest.mark.parametrize("flags", [[], ["--reasoning", "low"]])
def test_the_room_for_thinking_shrinks_to_the_tokens_a_minute(serve, run, no_waiting, complaint, flags):
    assert run(server := serve(thinking_for(1000, complaint)), *flags, "--concurrency", 1).status == 0
    assert (statuses(), sum(no_waiting) < 1) == (["correct"] * 4, True)
    assert sum(body["max_tokens"] > 10_000 for body in server.bodies) == 2


def test_a_room_that_a_passing_limit_shrank_grows_again(serve, run):
    def fault(body, number):
        if number <= 3:
            return refusal(429, AZURE)
        return completion("<think>So", "length") if body["max_tokens"] < 20_000 else None

    run(serve(fault), "--reasoning", "high", "--concurrency", 1)
    assert statuses() == ["correct"] * 4


def test_thinking_that_can_never_fit_the_limit_has_no_score(serve, run):
    result = run(serve(thinking_for(9000, AZURE)), "--reasoning", "high", limit=1)
    assert (result.status, statuses(), "token rate limit" in result.error) == (1, ["failed"], True)
