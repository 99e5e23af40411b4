"""From a chat completion, as each provider writes it, to a `Reply`."""

import re
from typing import Any

from tocad.models.backend import Finish, Reply
from tocad.models.thinking import final_channel, shows_thinking

_FINISHES: dict[str, Finish] = {
    "length": "length",
    "model_length": "length",  # Mistral
    "repetition": "length",  # vLLM ended a reply that went in circles
    "content_filter": "filtered",
    "abort": "aborted",
    "error": "aborted",
}


def read_completion(completion: Any, asked: str, limit: int | None) -> Reply:
    """Raises `LookupError`, `TypeError` or `AttributeError` for anything that is not a chat completion."""
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    message = choice["message"]
    parts = _parts(message.get("content"))
    text = "".join(part["text"] for part in parts if part["type"] == "text")
    tokens_in, tokens_out = _count(usage.get("prompt_tokens")), _count(usage.get("completion_tokens"))

    finish = _FINISHES.get(choice.get("finish_reason"), "stop")
    if choice.get("finish_reason") is None:  # Ollama and SGLang may give no reason: the usage tells
        finish = "aborted" if tokens_out == 0 else "length" if limit and tokens_out == limit else "stop"
    if message.get("refusal") or any(part["type"] == "refusal" for part in parts):
        finish = "filtered"
    thought = (
        (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        or message.get("reasoning_content")
        or message.get("reasoning")
        or any(part["type"] == "thinking" for part in parts)
        or shows_thinking(text)
    )
    if finish == "length" and thought:
        finish = "thinking"

    served = completion.get("model")
    other = served[:200] if isinstance(served, str) and served and not is_same_model(asked, served) else None
    return Reply(final_channel(text), finish, tokens_in, tokens_out, served_by=other)


def is_same_model(asked: str, served: str) -> bool:
    """Servers add Ollama's default tag, a revision, or the date of a snapshot."""
    return bool(re.fullmatch(rf"{re.escape(asked)}(:latest|@\w+|-\d{{4}}(-\d\d-\d\d)?)?", served, re.IGNORECASE))


def _parts(content: Any) -> list[dict[str, Any]]:
    parts = content if isinstance(content, list) else [content or ""]
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]


def _count(value: Any) -> int | None:
    return value if type(value) is int and value >= 0 else None
