"""Anthropic, Gemini, OpenRouter and Ollama, through DSPy's engines, on stand-ins."""

import json
import re
from pathlib import Path

import pytest

from tests.conftest import saved_rows, statuses
from tests.support.providers import Anthropic, ClaudeOnOpenRouter, Gemini, Ollama, OpenRouter
from tocad import ToCADError, load_lm
from tocad.models.prices import listed_price
from tocad.models.providers import provider_of

KEY = "test-key-0123456789"
INVALID = "Request contains an invalid argument."


@pytest.fixture(params=[Anthropic, Gemini, OpenRouter, Ollama])
def provider(request):
    return request.param()


@pytest.fixture
def run_on(tocad, no_waiting, provider):
    def run(server, *more, limit=4, program="fs4"):
        where = ["--model", provider.name, "--base-url", f"http://127.0.0.1:{server.port}"]
        return tocad("run", *where, "--program", program, "--task", "deletion", "--limit", limit, "--out", "run", *more)

    return run


def test_a_run_is_scored_with_thinking_off_and_resumes(serve, run_on, provider):
    server = serve(provider)
    summary = json.loads(run_on(server, "--json", "--price", 2, 10, 1, program="tocad").out)
    (result,) = summary["results"]
    assert (result["accuracy"], summary["notes"], set(server.paths)) == (1, [], {provider.path})
    assert result["cost"] == pytest.approx(12 * (60 * 2 + 40 * 1 + 10 * 10) / 1e6)
    assert all('"temperature": 0' in json.dumps(body) for body in server.bodies)
    assert "4 rows are already done" in run_on(server, program="tocad", limit=5).err
    assert (statuses(), server.distinct) == (["correct"] * 5, 15)


@pytest.mark.parametrize(("flags", "calls"), [([], 60), (["--cache"], 30)])
def test_replies_are_cached_only_on_request(serve, run_on, provider, flags, calls):
    server = serve(provider)
    for out in "ab":
        run_on(server, "--out", out, *flags, limit=30)
    assert len(server.bodies) == calls


@pytest.mark.parametrize(
    ("provider", "program", "marked"),
    [
        (Anthropic(), "fs4", [7]),
        (ClaudeOnOpenRouter(), "fs4", [7]),
        (Anthropic(), "direct", []),
        (OpenRouter(), "fs4", []),
    ],
)
def test_the_last_demo_is_marked_where_only_that_is_cached(serve, run_on, provider, program, marked):
    run_on(server := serve(provider), program=program, limit=1)
    turns = [turn for turn in server.bodies[0]["messages"] if turn["role"] != "system"]
    assert [place for place, turn in enumerate(turns) if "cache_control" in json.dumps(turn)] == marked
    assert statuses() == ["correct"]


def test_thinking_is_turned_on_and_counted(serve, run_on, provider):
    assert run_on(server := serve(provider), "--reasoning", "high", "--max-tokens", 4000).status == 0
    assert [row["calls"][0]["tokens_out"] for row in saved_rows("run")] == [60] * 4
    assert ": 4000" in json.dumps(server.bodies[0])


def test_a_model_that_cannot_stop_thinking_gets_the_least(serve, run_on, provider):
    def fault(body, number):
        if not provider.thinks(body):
            return provider.error(400, "Thinking cannot be disabled for this model.")
        is_tight = not re.search(r'okens": \d{5}', json.dumps(body))
        return provider.reply("", "length", 20) if is_tight else provider(body, number)

    result = run_on(serve(fault), "--concurrency", 1)
    assert ("no effort none, room for reasoning" in result.out, statuses()) == (True, ["correct"] * 4)


def test_the_budget_holds(serve, run_on, provider):
    assert "budget of 1,500 tokens" in run_on(server := serve(provider), "--token-budget", 1500, limit=30).error
    assert 1000 < 110 * len(server.bodies) <= 1500


@pytest.mark.parametrize(
    ("ending", "status"),
    [("length", "cut_off"), ("filtered", "filtered"), ("OTHER", "aborted"), ("pause_turn", "aborted")],
)
def test_only_a_good_ending_is_an_answer(serve, run_on, provider, ending, status):
    assert run_on(serve(lambda body, number: provider(body, number, ending)), limit=1).status == 1
    assert statuses() == [status]


@pytest.mark.parametrize("provider", [Gemini()])
def test_a_blocked_prompt_is_a_filtered_row(serve, run_on, provider):
    run_on(serve(lambda body, number: (200, {"promptFeedback": {"blockReason": "OTHER"}})), limit=1)
    assert statuses() == ["filtered"]


def test_errors_are_retried_or_shown(serve, run_on, provider):
    passing = serve(lambda body, number: provider.error(529, "Busy") if number < 3 else provider(body, number))
    assert run_on(passing).status == 0
    result = run_on(serve(lambda body, number: provider.error(404, "No such model")), "--out", "other")
    assert (result.status, "No such model" in result.error) == (1, True)


@pytest.mark.parametrize(
    "reply", [[], {}, {"content": 1, "candidates": 1, "choices": 1}, {"usage": {"input_tokens": -1}}]
)
def test_a_malformed_reply_is_no_score(serve, run_on, provider, reply):
    result = run_on(serve(lambda body, number: (200, reply)), limit=1)
    assert (result.status, "Traceback" in result.err, saved_rows("run")[0]["correct"]) == (1, False, None)


@pytest.mark.parametrize("provider", [Anthropic(), Gemini(), OpenRouter()])
def test_the_providers_key_goes_only_where_the_user_sends_it(serve, run_on, tocad, provider, monkeypatch, tmp_path):
    ours, server = provider_of(provider.name), serve(provider)
    with pytest.raises(ToCADError, match=f"set {ours.key_variables[0]}"):
        load_lm(provider.name)
    monkeypatch.setenv(ours.key_variables[0], KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert (run_on(server).status, KEY in str(server.headers)) == (0, False)
    monkeypatch.setenv(ours.url_variable, f"http://127.0.0.1:{server.port}")
    assert tocad("run", "--model", provider.name, "--limit", 1, "--program", "cot").status == 0
    assert KEY in {name.lower(): value for name, value in server.headers[-1].items()}[provider.key_header]
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_a_redirect_is_not_followed(serve, run_on, provider):
    first, second = serve(lambda body, number: (307, {})), serve(provider)
    first.reply_headers = {"Location": second.url}
    assert ("answered 307" in run_on(first).error, second.bodies) == (True, [])


@pytest.mark.parametrize("provider", [Gemini()])
def test_extra_body_is_merged_into_the_providers_own_fields(serve, run_on, provider):
    run_on(server := serve(provider), "--extra-body", '{"generationConfig": {"topK": 3, "temperature": null}}')
    assert server.bodies[0]["generationConfig"].keys() == {"maxOutputTokens", "thinkingConfig", "topK"}


@pytest.mark.parametrize("provider", [Anthropic()])
def test_an_option_that_the_provider_would_change_is_refused(serve, run_on, provider):
    assert "cannot take this temperature" in run_on(serve(provider), "--temperature", 1.5).error
    assert not Path("run/rows.jsonl").exists() or not saved_rows("run")


def test_list_prices_are_for_the_providers_own_service():
    assert listed_price("anthropic/claude-haiku-4-5", None) == (1, 5, 0.1)
    assert listed_price("anthropic/claude-haiku-4-5-20991231", None) == (1, 5, 0.1)
    assert all(listed_price(one.name, None) for one in (Gemini, OpenRouter))
    assert listed_price("anthropic/claude-haiku-4-5", "http://localhost:1") is None
    assert listed_price("openai/claude-haiku-4-5", None) is listed_price(Ollama.name, None) is None


@pytest.mark.parametrize("provider", [Anthropic()])
def test_a_limit_is_too_small_to_think_in_or_gets_a_valid_budget(serve, run_on, provider):
    server = serve(provider)
    assert "--max-tokens above 1,024" in run_on(server, "--reasoning", "low", "--max-tokens", 1000).error
    assert run_on(server, "--reasoning", "low", "--max-tokens", 1100).status == 0
    assert {body["thinking"]["budget_tokens"] for body in server.bodies} == {1024}


@pytest.mark.parametrize("provider", [Anthropic()])
def test_writing_to_the_providers_cache_costs_a_quarter_more(serve, run_on, provider):
    def stores(body, number):
        status, reply = provider(body, number)
        return status, reply | {"usage": reply["usage"] | {"cache_creation_input_tokens": 80}}

    (result,) = json.loads(run_on(serve(stores), "--json", "--price", 4, 10, limit=1).out)["results"]
    assert result["cost"] == pytest.approx((100 * 4 + 80 * 5 + 10 * 10) / 1e6)


@pytest.mark.parametrize("provider", [Gemini()])
def test_a_bare_refusal_of_no_thinking_gets_the_least(serve, run_on, provider):
    def fault(body, number):
        return provider(body, number) if provider.thinks(body) else provider.error(400, INVALID)

    assert ("reasoning minimal" in run_on(serve(fault)).out, statuses()) == (True, ["correct"] * 4)
    assert INVALID in run_on(serve(lambda body, number: provider.error(400, INVALID)), "--out", "other").error


@pytest.mark.parametrize("provider", [Gemini()])
@pytest.mark.parametrize(
    ("name", "ran_with"),
    [
        ("gemini-3.6-flash", {"temperature": "default", "reasoning": "minimal"}),
        ("gemini-3.5-flash", {"reasoning": "minimal"}),
        ("gemini-2.5-flash", {}),
    ],
)
def test_a_model_with_no_off_switch_or_temperature_is_recorded_so(serve, run_on, provider, name, ran_with):
    provider.name = f"gemini/{name}"
    summary = json.loads(run_on(server := serve(provider), "--json").out)
    assert summary["model"].get("ran_with", {}) == saved_rows("run")[0]["calls"][0]["ran_with"] == ran_with
    assert ("temperature" in server.bodies[0]["generationConfig"]) == ("temperature" not in ran_with)
