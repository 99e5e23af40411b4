"""The API path, over HTTP, against a server that misbehaves."""

import json
import socket
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from tests.conftest import saved_rows, statuses
from tests.support.server import DROP, TRICKLE, completion, refusal
from tocad import load_lm
from tocad.models.prices import listed_price

KEY = "sk-test-0123456789abcdef"


@pytest.mark.parametrize(
    "fault", [refusal(429), refusal(500), refusal(503), DROP, (200, b"<html>"), (200, {"choices": []}), (200, b"null")]
)
def test_passing_faults_are_retried(serve, run, fault):
    server = serve(lambda body, number: fault if number <= 2 else None)
    assert run(server).status == 0
    assert (statuses(), len(server.bodies)) == (["correct"] * 4, 6)


@pytest.mark.parametrize(("header", "waits"), [("7", [7] * 3), ("9999", [120] * 3), ("soon", [1, 2, 4])])
def test_waits_follow_retry_after_or_back_off(serve, run, no_waiting, header, waits):
    server = serve(lambda body, number: refusal(503) if number <= 3 else None)
    server.reply_headers = {"Retry-After": header}
    run(server, limit=1)
    assert no_waiting == waits


def test_a_hang_times_out_and_is_retried(serve, run):
    server = serve(lambda body, number: server.hang() if number == 1 else None)
    assert run(server, "--timeout", "1").status == 0
    assert statuses() == ["correct"] * 4


@pytest.mark.parametrize(
    ("options", "fault", "named"),
    [
        ({"timeout": 0.1}, TRICKLE, "raise timeout="),
        ({}, refusal(401), "api_key="),
        ({"dtype": "int8"}, None, "dtype="),
    ],
)
def test_a_python_caller_is_told_of_arguments_and_not_flags(serve, no_waiting, options, fault, named):
    with pytest.raises(Exception, match=named) as raised:
        load_lm("openai/mock", base_url=serve(lambda body, number: fault).url, **options)("Hello")
    assert "--" not in str(raised.value)


def test_endless_429s_leave_failed_rows_for_a_resume(serve, run):
    server = serve(lambda body, number: refusal(429) if number > 2 else None)
    result = run(server)
    (summary,) = json.loads(Path("run/summary.json").read_text())["results"]
    assert (result.status, "incomplete: 2 rows failed" in result.error) == (1, True)
    assert (summary["accuracy"], summary["n"], summary["wrong"], summary["failed"]) == (None, 4, 0, 2)
    assert ("waiting did not help" in result.error, "lm15" in result.error) == (True, False)
    server.fault, server.bodies = lambda body, number: None, []
    assert run(server, "--no-cache").status == 0
    assert (statuses(), len(server.bodies)) == (
        ["correct"] * 4,
        2 + 2,
    )  # two check the model


def test_a_server_that_stays_down_stops_the_run(serve, run):
    result = run(serve(lambda body, number: refusal(500)), "--concurrency", 1, limit=100)
    assert "20 failed rows in a row" in result.error
    assert statuses() == ["failed"] * 20


@pytest.mark.parametrize(
    "fault", [refusal(401), refusal(404, "no such model"), refusal(400), refusal(429, code="insufficient_quota")]
)
def test_a_permanent_fault_stops_at_once(serve, run, fault):
    server = serve(lambda body, number: fault)
    result = run(server, "--concurrency", 1, limit=50)
    assert (result.status, len(server.bodies), statuses()) == (1, 1, [])
    assert f"answered {fault[0]}" in result.error


@pytest.mark.parametrize(
    "reply",
    [
        completion(""),
        completion(None),
        completion("Answer:Answer:"),
        completion("I will not"),
    ],
)
def test_unreadable_replies_are_wrong_rows_with_their_text(serve, run, reply):
    assert run(serve(lambda body, number: reply), limit=12).status == 1
    assert statuses() == ["unreadable"] * 12
    choice, (call,) = reply[1]["choices"][0], saved_rows("run")[0]["calls"]
    assert call["reply"] == (choice["message"]["content"] or "")


@pytest.mark.parametrize("program", ["tocad", "tocad-plus"])
def test_a_bare_answer_where_stages_were_asked_for(serve, run, program):
    assert run(serve(script=lambda turns: "heo"), limit=12, program=program).status == 1
    assert statuses() == ["unreadable"] * 12


@pytest.mark.parametrize(
    ("refused", "message", "adaptation"),
    [
        ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", "max_completion_tokens"),
        ("temperature", "Unsupported value: 'temperature' does not support 0", "no temperature"),
        ("chat_template_kwargs", "Unrecognized request argument: chat_template_kwargs", "no thinking switch"),
        ("system", "System role not supported", "no system role"),
    ],
)
def test_refused_parameters_are_adapted_and_recorded(serve, run, refused, message, adaptation):
    server = serve(lambda body, _: refusal(400, message) if refused in (*body, body["messages"][0]["role"]) else None)
    assert adaptation in run(server).out
    assert statuses() == ["correct"] * 4
    assert adaptation in json.loads(Path("run/settings.json").read_text())["adaptations"]


def test_a_model_that_thinks_anyway_gets_room(serve, run):
    cut = completion(None, "length", reasoning_content="Hmm")
    run(serve(lambda body, number: cut if body["max_tokens"] < 1000 else None))
    assert statuses() == ["correct"] * 4


def test_the_key_goes_to_a_base_url_only_on_request_and_is_never_stored(serve, run, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    run(server := serve(), "--out", "first")
    assert KEY not in str(server.headers)
    server = serve(lambda body, number: completion(KEY) if number < 3 else refusal(401, f"Bad key {KEY}"))
    result = run(server, "--api-key-env", "OPENAI_API_KEY", "--concurrency", 1)
    assert KEY in str(server.headers)
    assert "Bad key [key]" in result.error
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_cached_rows_keep_their_time_and_cost(serve, run):
    server = serve()
    runs = (run(server, "--json", "--cache", "--price", 1, 2, "--out", out, limit=40) for out in "ab")
    fresh, cached = (json.loads(one.out)["results"][0] for one in runs)
    assert (len(server.bodies), fresh["cost"]) == (40, 40 * 120 / 1e6)
    assert cached == {**fresh, "cached_requests": 40}
    assert listed_price("openai/gpt-4o-mini", None) == (0.15, 0.6, 0.075)


def test_the_token_budget_is_never_passed(serve, run):
    server = serve()
    result = run(server, "--token-budget", 1500, limit=30)
    assert "budget of 1,500 tokens" in result.error
    assert 1000 < 110 * len(server.bodies) <= 1500
    assert run(server, "--no-cache", limit=30).status == 0
    assert server.distinct == 30


def test_concurrency_is_a_ceiling(serve, run):
    active, peaks = set(), []

    def watch(body, number):
        active.add(number)
        server.released.wait(0.05)
        peaks.append(len(active))
        active.remove(number)

    run(server := serve(watch), "--concurrency", 3, limit=12)
    assert 1 < max(peaks) <= 3


def test_only_the_server_is_contacted(serve, run, monkeypatch):
    server, reached, connect = serve(), set(), socket.socket.connect

    def watch(self, address):
        reached.add(address)
        return connect(self, ("127.0.0.1", server.port))

    monkeypatch.setattr(socket.socket, "connect", watch)
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *args, **options: reached.add(host))
    assert run(server, program="tocad").status == 0
    assert reached - {"127.0.0.1"} == {("127.0.0.1", server.port)}


def test_waits_in_milliseconds_or_until_a_date(serve, run, no_waiting):
    server = serve(lambda body, number: refusal(503) if number % 2 else None)
    server.reply_headers = {"retry-after-ms": "1500", "Retry-After": "2"}
    run(server, "--no-cache", "--out", "a", limit=1)
    server.reply_headers = {"Retry-After": formatdate(time.time() + 100, usegmt=True)}
    run(server, "--no-cache", "--out", "b", limit=1)
    assert no_waiting == [1.5, pytest.approx(90, abs=10)]


def test_the_timeout_bounds_a_reply_that_trickles_in(serve, run):
    server = serve(lambda body, number: TRICKLE if number == 1 else None)
    assert run(server, "--timeout", 0.5, limit=1).status == 0
    assert len(server.bodies) == 2


def test_a_server_that_queues_gets_fewer_calls_at_once(serve, run):
    one_at_a_time = threading.Lock()

    def queue(body, number):  # as Ollama does; it drops a call whose client has left
        arrived = time.monotonic()
        with one_at_a_time:
            time.sleep(0.1 if time.monotonic() - arrived < 0.4 else 0)

    assert run(server := serve(queue), "--timeout", 0.4, limit=24).status == 0
    assert statuses() == ["correct"] * 24
    assert len(server.bodies) < 48


def test_a_listing_that_fails_once_does_not_stop_a_resume(serve, run):
    run(server := serve())
    server.listing_faults = [refusal(503)]
    assert (run(server).status, server.listing_faults) == (0, [])
    assert json.loads(Path("run/settings.json").read_bytes())["model"]["revision"] == "mock"


def test_a_listing_that_is_refused_does_not_erase_the_known_revision(serve, run):
    run(server := serve())
    server.listing_faults = [refusal(403)]
    assert run(server).status == 0
    assert json.loads(Path("run/settings.json").read_bytes())["model"]["revision"] == "mock"


def test_the_environments_proxy_is_used_but_not_for_this_machine(serve, monkeypatch):
    server, proxy = serve(), serve()
    monkeypatch.setenv("http_proxy", f"127.0.0.1:{proxy.port}")
    monkeypatch.setenv("no_proxy", "")
    for host in ("127.0.0.1", "localhost", "elsewhere.invalid"):
        load_lm("openai/mock", base_url=f"http://{host}:{server.port}/v1")("Hello")
    assert (len(server.bodies), len(proxy.bodies)) == (2, 1)


def test_what_the_environment_holds_for_openai_reaches_no_other_server(serve, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {KEY}\nAuthorization: Bearer {KEY}")
    load_lm("openai/mock", base_url=(server := serve()).url)("Hello")
    assert (len(server.headers), KEY in str(server.headers)) == (2, False)


def test_a_redirect_to_another_server_does_not_take_the_key_along(serve):
    first, second = serve(lambda body, number: (307, {})), serve()
    first.reply_headers = {"Location": f"{second.url}/chat/completions"}
    load_lm("openai/mock", base_url=first.url, api_key=KEY)("Hello")
    assert (KEY in str(first.headers), KEY in str(second.headers), len(second.bodies)) == (True, False, 1)


def test_a_slow_row_holds_back_no_other(serve, run):
    others_done = threading.Event()

    def fault(body, number):
        if number == 1:
            return None if others_done.wait(20) else refusal(400)
        return others_done.set() if number == 150 else None

    assert run(serve(fault), "--concurrency", 2, limit=150).status == 0


def test_ollamas_default_tag_is_matched(serve):
    server = serve()
    server.serves = "other:latest mock:latest"
    assert load_lm("openai/mock", base_url=server.url).engine.backend.identity["revision"] == "mock:latest"


def test_escape_codes_are_shown_as_text(serve, run, tocad):
    code = "\x1b[2J\x9b1m"
    failed = run(serve(lambda body, number: refusal(400, code)))
    replied = tocad("edit", "hi", "--delete", "i", "--show-prompts", *serve(script=lambda turns: code).flags)
    renamed = run(serve(lambda body, number: (200, completion("x")[1] | {"model": code})), "--out", "other")
    for text in (failed.err, replied.out, renamed.out):
        assert (r"\x1b[2J\x9b1m" in text, "\x1b" in text, "\x9b" in text) == (True, False, False)


@pytest.mark.parametrize("thinks", [[], ["--reasoning", "high"]])
def test_a_budget_below_the_room_for_reasoning_makes_calls(serve, run, thinks):
    server = serve()
    assert run(server, "--model", "openai/gpt-6-luna", "--token-budget", 20_000, *thinks).status == 0
    assert max(body["max_completion_tokens"] for body in server.bodies) < 20_000


def test_a_reply_that_the_budget_cut_off_is_not_scored(serve, run):
    result = run(serve(lambda body, number: completion("<think>So", "length")), "--token-budget", 5000)
    assert ("budget of 5,000 tokens" in result.error, statuses()) == (True, [])
