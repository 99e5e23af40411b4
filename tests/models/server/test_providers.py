"""What each provider is sent and what it answers, after its published wire format."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import saved_rows, statuses
from tests.support.scripted import Truthful
from tests.support.server import completion, refusal
from tocad import load_lm
from tocad.models.backend import ChatRequest
from tocad.models.providers import PROVIDERS
from tocad.models.server.backend import _family_of
from tocad.models.server.replies import read_completion
from tocad.models.server.requests import Dialect

ASKED = ChatRequest([{"role": "user", "content": "hi"}], max_tokens=5)
GREEDY = {"temperature": 0, "top_p": 1}
NO_PENALTIES = {"frequency_penalty": 0, "presence_penalty": 0}


def options(body):
    return {key: value for key, value in body.items() if key not in ("model", "messages")}


def truth(body):
    return Truthful()(body["messages"])


def test_open_servers_get_thinking_off_and_every_sampling_option(serve):
    server = serve(script=lambda turns: "ok")
    load_lm("openai/mock", base_url=server.url)("hi", max_tokens=5)
    assert options(server.bodies[0]) == {
        **GREEDY,
        **NO_PENALTIES,
        **{"top_k": -1, "min_p": 0, "repetition_penalty": 1, "repeat_penalty": 1, "max_tokens": 5},
        **{"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}},
    }


def test_openai_and_azure_get_only_what_they_take():
    common = {"max_completion_tokens": 5, "reasoning_effort": "none", **GREEDY}
    assert options(Dialect("gpt-6-luna", "openai").body(ASKED, 5)) == common
    assert options(Dialect("my-deployment", "openai").body(ASKED, 5)) == common | NO_PENALTIES


def test_the_users_options_are_sent_and_enter_the_cache_key(serve, run):
    server = serve()
    extra = '{"top_k": 20, "min_p": null, "chat_template_kwargs": {"tone": "dry"}}'
    for out, flags in enumerate([[], ["--reasoning", "high"], ["--max-tokens", 77], ["--extra-body", extra]]):
        run(server, *flags, "--out", out, limit=1)
    _, thinking, limited, extended = server.bodies
    assert (thinking["reasoning_effort"], thinking["chat_template_kwargs"]) == ("high", {"enable_thinking": True})
    assert (thinking["max_tokens"] > 25_000, limited["max_tokens"]) == (True, 77)
    assert (extended["top_k"], "min_p" in extended) == (20, False)
    assert extended["chat_template_kwargs"] == {"enable_thinking": False, "tone": "dry"}
    assert json.loads(Path("3/settings.json").read_bytes())["model"]["extra_body"]["top_k"] == 20


def openai_with(efforts):
    def fault(body, _number):
        effort = body.get("reasoning_effort", "medium")
        if effort not in efforts:
            message = f"Unsupported value: 'reasoning_effort' does not support '{effort}' with this model."
            return refusal(400, message, param="reasoning_effort", code="unsupported_value")
        if effort != "none" and "temperature" in body:
            return refusal(400, "Unsupported value: 'temperature' does not support 0", param="temperature")
        if effort != "none" and body["max_completion_tokens"] < 1000:
            status, reply = completion("", "length")
            reply["usage"]["completion_tokens_details"] = {"reasoning_tokens": 10}
            return status, reply

    return fault


@pytest.mark.parametrize("efforts", [["none", "low", "medium"], ["minimal", "low", "medium"], ["low", "medium"]])
def test_a_reasoning_model_gets_its_least_effort(serve, run, efforts):
    run(server := serve(openai_with(efforts)), "--model", "openai/gpt-6-astra")
    assert (statuses(), server.bodies[-1]["reasoning_effort"]) == (["correct"] * 4, efforts[0])


def test_a_level_that_the_user_chose_is_never_changed(serve, run):
    result = run(serve(openai_with(["low"])), "--model", "openai/gpt-6-astra", "--reasoning", "max")
    assert (result.status, "does not support 'max'" in result.error) == (1, True)


@pytest.mark.parametrize(
    ("refused", "status", "message"),
    [
        (["reasoning_effort"], 400, "Unrecognized request argument supplied: reasoning_effort"),
        (["chat_template_kwargs"], 400, "chat_template is not supported for Mistral tokenizers."),
        (["top_k", "min_p", "repeat_penalty"], 422, "Unexpected fields: top_k, min_p, repeat_penalty; got {body}"),
    ],
)
def test_only_what_is_refused_is_left_out(serve, run, refused, status, message):
    server = serve(lambda body, _: refusal(status, message.format(body=body)) if body.keys() & refused else None)
    assert run(server).status == 0
    assert server.bodies[-1].items() >= (GREEDY | NO_PENALTIES).items()
    assert server.bodies[-1]["messages"][0]["role"] == "system"


@pytest.mark.parametrize("opening", ["<think>\nSo", "<|channel|>analysis<|message|>So", "analysisWe need"])
def test_thinking_in_the_text_gets_room(serve, run, opening):
    server = serve(lambda body, number: completion(opening, "length") if body["max_tokens"] < 1000 else None)
    assert "room for reasoning" in run(server).out
    assert statuses() == ["correct"] * 4


def test_thinking_that_is_cut_off_is_no_silent_zero(serve, run):
    result = run(serve(lambda body, number: completion("<think>So", "length")), "--max-tokens", 50)
    assert (result.status, statuses()) == (1, ["cut_off"] * 4)
    assert "4 of 4 rows were cut off while the model was thinking" in result.out
    assert "--max-tokens" in result.error


def test_a_few_cut_off_replies_are_wrong_and_noted(serve, run):
    result = run(serve(lambda body, number: completion(truth(body), "length") if number == 1 else None))
    assert (result.status, sorted(statuses()), "0.750" in result.out) == (0, ["correct"] * 3 + ["cut_off"], True)
    assert "1 of 4 rows were cut off at the token limit" in result.out


@pytest.mark.parametrize(
    "complaint",
    [
        "max_tokens={limit} cannot be greater than max_model_len=8192",
        "This model's maximum context length is 8192 tokens",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "max_tokens: {limit} > 8192, which is the maximum allowed number of output tokens",
        "`max_tokens` must be less than or equal to `8192`",
    ],
)
def test_the_room_for_reasoning_fits_the_context(serve, run, complaint):
    def fault(body, _number):
        return refusal(400, complaint.format(limit=body["max_tokens"])) if body["max_tokens"] > 8000 else None

    run(server := serve(fault), "--reasoning", "low", "--concurrency", 1)
    assert (statuses(), len(server.bodies)) == (["correct"] * 4, 4 + 2)
    assert server.bodies[-1]["max_tokens"] > 4000


@pytest.mark.parametrize("reason", ["abort", "error"])
def test_an_aborted_reply_is_retried_and_never_cached(serve, run, reason):
    server = serve(lambda body, number: completion('"he"', reason))
    result = run(server, limit=1)
    assert (result.status, statuses(), len(server.bodies)) == (1, ["aborted"], 6)
    assert "aborted by the server, so there is no score" in result.out
    server.fault = lambda body, number: None
    assert (run(server, limit=1).status, statuses()) == (0, ["correct"])


@pytest.mark.parametrize(
    "filtered",
    [
        lambda body: refusal(400, "The response was filtered", code="content_filter", param="prompt"),
        lambda body: completion(truth(body), "content_filter"),
        lambda body: completion(None, refusal="I cannot help with that."),
    ],
)
def test_a_filtered_row_is_marked_and_the_rest_run(serve, run, filtered):
    server = serve(lambda body, number: filtered(body) if number == 1 else None)
    result = run(server)
    assert (result.status, sorted(statuses())) == (0, ["correct"] * 3 + ["filtered"])
    assert ("0.750" in result.out, "content filter" in result.out) == (True, True)
    assert (run(server).status, server.distinct, statuses().count("filtered")) == (0, 4, 1)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: [
            {"type": "thinking", "thinking": [{"type": "text", "text": "So"}]},
            {"type": "text", "text": text},
        ],
        lambda text: [{"type": "text", "text": text[:2]}, {"type": "text", "text": text[2:]}],
        '<|channel|>analysis<|message|>"x"<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>'.format,
        'analysisWe need "x".assistantfinal{}'.format,
        '<think>"x"</think>\n{}'.format,
    ],
)
def test_the_reply_is_the_final_text(serve, run, wrap):
    run(serve(lambda body, number: completion(wrap(truth(body)))), program="tocad")
    assert statuses() == ["correct"] * 4


@pytest.mark.parametrize(
    ("served", "shown"),
    [
        ("llama-3.gguf", True),
        ("mock:latest", False),
        ("mock-2026-09-01", False),
        ("mock-20260301", False),
        ("mock-mini", True),
    ],
)
def test_another_model_that_answers_is_named(serve, run, served, shown):
    result = run(serve(lambda body, number: (200, completion(truth(body))[1] | {"model": served})))
    assert (f"4 of 4 replies came from {served}, not from openai/mock" in result.out) == shown
    assert saved_rows("run")[0]["calls"][0]["served_by"] == (served if shown else None)


def test_without_usage_the_cost_is_unknown(serve, run, tocad):
    result = run(serve(lambda body, number: (200, completion(truth(body))[1] | {"usage": None})), "--price", 1, 2)
    assert (result.out.count("unknown"), "$" in result.out) == (2, False)
    assert tocad("report", "run").status == 0


json_values = st.recursive(
    st.none() | st.integers(-1, 9) | st.sampled_from(["", "text", "length", "<think>"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text"]), inner),
    max_leaves=4,
)


@given(json_values, json_values, json_values)
def test_any_completion_is_read_or_refused_as_malformed(content, reason, tokens):
    choice = {"message": {"content": content}, "finish_reason": reason}
    try:
        reply = read_completion({"choices": [choice], "usage": {"completion_tokens": tokens}}, {"model": "m"})
    except (LookupError, TypeError, AttributeError):
        return
    assert reply.tokens_out is None or reply.tokens_out >= 0
    assert not any(mark in reply.text for mark in "[{'")  # never a repr


def changed(body, usage=None, **choice):
    status, reply = completion(truth(body))
    reply["choices"][0] |= choice
    return status, reply | {"usage": usage or reply["usage"]}


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_with_thinking_off_an_answer_filed_as_thinking_is_the_answer(serve, run, field):
    server = serve(lambda body, number: completion(None, **{field: truth(body)}))
    assert (run(server).status, statuses()) == (0, ["correct"] * 4)
    for level in ("low", "default"):
        assert "empty or unreadable" in run(server, "--reasoning", level, "--out", level).error


@pytest.mark.parametrize(
    "usage",
    [
        {"completion_tokens": 10, "total_tokens": 610},
        {"completion_tokens": 10, "total_tokens": 610, "completion_tokens_details": {"reasoning_tokens": 500}},
        {"completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 500}},
        {"completion_tokens": 510, "total_tokens": 610, "completion_tokens_details": {"reasoning_tokens": 500}},
    ],
)
def test_thinking_is_counted_once_wherever_it_is_billed(serve, run, usage):
    server = serve(lambda body, number: changed(body, {"prompt_tokens": 100, **usage}))
    assert "budget of 2,000 tokens" in run(server, "--token-budget", 2000, limit=30).error
    assert {row["calls"][0]["tokens_out"] for row in saved_rows("run")} == {510}
    assert 1000 < 610 * len(server.bodies) <= 2000


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        *[
            ("insufficient_system_resource", "aborted"),
            ("tool_calls", "aborted"),
            ("content_filter: SAFETY", "filtered"),
        ],
        *[("eos", "correct"), ("STOP", "correct"), ("end_turn", "correct"), ("max_tokens", "cut_off")],
    ],
)
def test_only_a_known_good_ending_is_an_answer(serve, run, ending, status):
    result = run(serve(lambda body, number: changed(body, finish_reason=ending)), limit=1)
    assert (statuses(), ending in result.error) == ([status], status == "aborted")


@pytest.mark.parametrize(("read", "status"), [(2050, 1), (8000, 0)])
def test_a_prompt_that_the_server_cut_has_no_score(serve, tocad, read, status):
    Path("long.csv").write_text(f"question,answer\n{'a b c d e ' * 800}Say ok,ok\n")
    usage = {"prompt_tokens": read, "completion_tokens": 1}
    server = serve(lambda body, number: (200, completion("ok")[1] | {"usage": usage}))
    result = tocad("run", "--program", "direct", "--data", "long.csv", *server.flags)
    assert (result.status, "OLLAMA_CONTEXT_LENGTH" in result.error) == (status, bool(status))


@pytest.mark.parametrize(
    "filtered",
    [
        refusal(403, 'mock requires moderation on OpenRouter. Your input was flagged for "hate".'),
        refusal(400, "Input data may contain inappropriate content.", code="data_inspection_failed"),
        refusal(400, "Content Exists Risk"),
        refusal(200, "Blocked by the content policy"),
    ],
)
def test_a_filter_in_other_words_marks_its_row(serve, run, filtered):
    assert run(serve(lambda body, number: filtered if number == 1 else None)).status == 0
    assert sorted(statuses()) == ["correct"] * 3 + ["filtered"]


@pytest.mark.parametrize(
    ("reply", "tries"),
    [
        (refusal(200, "The upstream is away"), 6),
        (refusal(200, "The upstream is away", code=400), 1),
        (refusal(400, "Provider returned error", metadata={"raw": "The upstream is away"}), 1),
        ((200, {"choices": [{"message": {"content": '"he"'}, "error": {"message": "The upstream is away"}}]}), 6),
    ],
)
def test_an_error_is_shown_wherever_it_stands(serve, run, reply, tries):
    result = run(server := serve(lambda body, number: reply), limit=1)
    assert ("The upstream is away" in result.error, len(server.bodies)) == (True, tries)


def test_a_missing_v1_is_named(serve, tocad):
    server = serve(lambda body, number: (404, b"Not Found"))
    for url, hinted in ((server.url.removesuffix("/v1"), True), (server.url, False)):
        assert ("ends in /v1" in tocad("run", "--model", "openai/mock", "--base-url", url).error) == hinted


def test_tokens_that_are_put_into_the_providers_cache_cost_more(serve, run):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cache_write_tokens": 80}}
    result = run(serve(lambda body, number: changed(body, usage)), "--json", "--price", 4, 20, limit=1)
    assert json.loads(result.out)["results"][0]["cost"] == (20 * 4 + 80 * 5 + 10 * 20) / 1e6


@pytest.mark.parametrize("cached", [{"prompt_tokens_details": {"cached_tokens": 80}}, {"prompt_cache_hit_tokens": 80}])
def test_cached_prompt_tokens_have_their_own_price(serve, run, cached):
    server = serve(lambda body, number: changed(body, {"prompt_tokens": 100, "completion_tokens": 10, **cached}))
    (result,) = json.loads(run(server, "--json", "--price", 10, 20, 1, limit=1).out)["results"]
    assert result["cost"] == (20 * 10 + 10 * 20 + 80 * 1) / 1e6


@pytest.mark.parametrize(("status", "encoding"), [(200, "identity"), (500, "identity"), (200, "gzip")])
def test_a_huge_reply_is_refused(serve, run, status, encoding):
    content = b" " * 17_000_000
    server = serve(lambda body, number: (status, gzip.compress(content) if encoding == "gzip" else content))
    lm = load_lm("openai/mock", base_url=server.url)
    server.reply_headers = {"Content-Encoding": encoding}
    with pytest.raises(Exception, match="larger than the limit of 16 MB"):
        lm("Hello")


def with_a_floor(body, _number):
    if (limit := body["max_tokens"]) < 16:
        return refusal(400, f"Invalid 'max_output_tokens': integer below minimum. Expected a value >= 16, got {limit}.")


@pytest.mark.parametrize("program", ["tocad-plus", "tocad"])
def test_no_limit_of_ours_is_under_16(serve, tocad, program):
    Path("words.txt").write_text("a\nhello")
    argv = ["run", *serve(with_a_floor).flags, "--program", program, "--data", "words.txt", "--out", "run"]
    assert (tocad(*argv).status, set(statuses())) == (0, {"correct"})


def test_nor_is_the_teachers_and_the_users_own_is_refused_at_once(serve, run, tocad):
    server = serve(with_a_floor)
    argv = ["--program", "direct", "--optimizer", "bootstrap", "--limit", 1, "--out", "p.json", *server.flags]
    assert tocad("optimize", *argv, "--teacher", "openai/big", "--teacher-base-url", server.url).status == 0
    assert (">= 16" in run(server, "--max-tokens", 8).error, statuses()) == (True, [])


@pytest.mark.parametrize(
    ("host", "family"),
    [
        *[(f"mine.{domain}", "openai") for domain in ("services.ai.azure.com", "openai.azure.com", "openai.azure.us")],
        *[("mine.services.ai.azure.com.example.org", "open"), ("gpu.westeurope.cloudapp.azure.com", "open")],
    ],
)
def test_azures_hosts_are_known(host, family):
    assert _family_of(PROVIDERS["openai/"], f"https://{host}/openai/v1") == family


@pytest.mark.parametrize(
    ("fault", "ran_with", "said"),
    [
        (openai_with(["none"]), {}, ""),
        (openai_with(["low"]), {"temperature": "default", "reasoning": "low"}, "reasoning low, temperature default"),
        (lambda body, _: completion(truth(body), reasoning="Hmm"), {"reasoning": "default"}, "reasoning default"),
    ],
)
def test_what_was_really_sent_is_recorded_and_shown(serve, run, tocad, fault, ran_with, said):
    server = serve(fault)
    for _ in range(2):  # the second resumes
        result = run(server, "--model", "openai/gpt-6-astra")
        assert (result.status, said in result.out, "refused or ignored" in result.out) == (0, True, bool(ran_with))
    assert json.loads(Path("run/settings.json").read_bytes())["model"].get("ran_with", {}) == ran_with
    assert [row["calls"][0]["ran_with"] for row in saved_rows("run")] == [ran_with] * 4
    tocad("report", "run")
    assert ("refused or ignored" in Path("report/tables.md").read_text("utf-8")) == bool(ran_with)


@pytest.mark.parametrize("program", ["fs4", "tocad-plus"])
def test_thinking_with_no_opening_tag_gets_room(serve, run, program):
    def fault(body, _number):
        if body["max_tokens"] < 3000:
            return completion("Okay, the user wants", "length")
        return completion(f'Okay, it is "x".\n</think>\n\n{truth(body)}')

    assert ("room for reasoning" in run(serve(fault), program=program).out, statuses()) == (True, ["correct"] * 4)


def test_a_model_that_only_rambles_gets_no_room(serve, run):
    server = serve(lambda body, number: None if "Say OK" in str(body) else completion("so so so", "length"))
    run(server, "--concurrency", 1)
    assert (statuses(), sum(body["max_tokens"] > 1000 for body in server.bodies)) == (["cut_off"] * 4, 1)


@pytest.mark.parametrize("ending", ["stop", None])
@pytest.mark.parametrize(
    ("kept", "status"), [(slice(-2), "cut_off"), (slice(1, -2), "cut_off"), (slice(99), "correct")]
)
def test_a_reply_that_ends_at_its_limit_is_cut_off_unless_it_is_whole(serve, run, ending, kept, status):
    run(serve(lambda body, number: completion(truth(body)[kept], ending)), "--max-tokens", 10)
    assert statuses() == [status] * 4
