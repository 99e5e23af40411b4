"""From a chat completion, as each provider writes it, to a `Reply`."""

import re
from typing import Any

from tocad.models.backend import Finish, Reply
from tocad.thinking import final_channel, shows_thinking

# Only these are an answer. Servers invent other endings for replies that they gave up on.
_ENDINGS: dict[Finish, str] = {
    "stop": r"stop(_sequence)?|eos(_token)?|end(_turn)?|complete",
    "length": r"(model_|max_)?length|max_tokens|model_context_window_exceeded|repetition",  # the last is vLLM's
    "filtered": r"content_filter.*|refusal|sensitive|safety|recitation|blocklist|prohibited_content|spii|language",
}
_ENDS_IN_AN_ANSWER = re.compile(r'(\A|Answer:)\s*+"[^"]*+"\.?\s*+\Z')
_TAG = r"(:latest|:free|:nitro|:floor|-latest|@\w+)?"  # of Ollama, OpenRouter, an alias, a revision
_SNAPSHOT = r"(-\d{3,4}|-\d{4}-?\d\d-?\d\d)?"


def finish_of(ending: object) -> Finish:
    return next((one for one, words in _ENDINGS.items() if re.fullmatch(words, str(ending), re.I | re.S)), "aborted")


def read_completion(completion: Any, asked: dict[str, Any], reasoning_level: str = "none") -> Reply:
    """`asked` is the request. Raises `LookupError`, `TypeError` or `AttributeError` for what is no chat completion."""
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    message, ending = choice["message"], choice.get("finish_reason")
    parts = _parts(message.get("content"))
    text = "".join(part["text"] for part in parts if part["type"] == "text")
    tokens_in, (tokens_out, hidden) = _count(usage.get("prompt_tokens")), _written(usage)

    # Ollama and SGLang may give no ending, and some gateways call every ending `stop`: the usage tells.
    finish = finish_of(ending) if ending else "aborted" if tokens_out == 0 else "stop"
    at_limit = tokens_out and tokens_out == (asked.get("max_tokens") or asked.get("max_completion_tokens"))
    if finish == "stop" and at_limit and not _ENDS_IN_AN_ANSWER.search(text):
        finish = "length"
    if error := choice.get("error") or completion.get("error"):
        finish, ending = "aborted", error.get("message") if isinstance(error, dict) else error
    if message.get("refusal") or any(part["type"] == "refusal" for part in parts):
        finish = "filtered"
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    is_off = reasoning_level == "none" and asked.get("reasoning_effort") in (None, "none")
    if is_off and finish == "stop" and not text.strip() and isinstance(reasoning, str):
        text, reasoning, hidden = reasoning, None, 0  # the server's parser waited for thinking that never began to end
    thought = hidden or reasoning or any(part["type"] == "thinking" for part in parts) or shows_thinking(text)
    return Reply(
        final_channel(text),
        finish,
        tokens_in,
        tokens_out,
        tokens_cached=min(_cached(usage), tokens_in or 0),
        tokens_stored=_count((usage.get("prompt_tokens_details") or {}).get("cache_write_tokens")) or 0,
        ending=ending and str(ending),
        served_by=other_model(asked["model"], completion.get("model")),
    ).having_thought(bool(thought))


def other_model(asked: str, served: object) -> str | None:
    """The served name, unless it only adds a tag or the date of a snapshot."""
    if not (isinstance(served, str) and served):
        return None
    name = re.escape(re.sub(f"{_TAG}$", "", asked.removeprefix("models/")))
    return None if re.fullmatch(f"(models/)?{name}{_SNAPSHOT}{_TAG}", served, re.IGNORECASE) else served[:200]


def _written(usage: Any) -> tuple[int | None, int]:
    """All the tokens that were written, and those of them that were thinking. Servers count these in three ways."""
    written, total, read = (_count(usage.get(name)) for name in ("completion_tokens", "total_tokens", "prompt_tokens"))
    thinking = _count((usage.get("completion_tokens_details") or usage).get("reasoning_tokens")) or 0
    if written is None:
        return None, thinking
    if total and read is not None and total > read + written:
        return total - read, total - read - written
    return written + thinking * (thinking > written), thinking


def _cached(usage: Any) -> int:
    in_details = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return _count(in_details) or _count(usage.get("prompt_cache_hit_tokens")) or 0  # the last is DeepSeek's


def _parts(content: Any) -> list[dict[str, Any]]:
    parts = content if isinstance(content, list) else [content or ""]
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]


def _count(value: Any) -> int | None:
    return value if type(value) is int and value >= 0 else None
