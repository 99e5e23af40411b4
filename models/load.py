"""`load_lm`: a model's name in, a DSPy LM out."""

from pathlib import Path
from typing import Any

import dspy

from tocad.errors import ToCADError
from tocad.models.backend import Backend
from tocad.models.cache import ReplyCache
from tocad.models.describe import GENERATION_OPTIONS
from tocad.models.engine import Engine
from tocad.models.settings import DEFAULT_MODEL, ModelSettings


def load_lm(
    name: str | Path = DEFAULT_MODEL,
    *,
    dtype: str = "auto",
    revision: str | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    timeout: float = 300,
    seed: int = 0,
    cache: bool = False,
    reasoning: str = "none",
    max_tokens: int | None = None,
    extra_body: dict[str, Any] | None = None,
    concurrency: int | None = None,
    **defaults: Any,
) -> dspy.LM:
    """A greedy DSPy LM for a Hugging Face id, a model folder or an API's model, with thinking off.

    An API's is `openai/NAME`, `anthropic/NAME`, `gemini/NAME`, `openrouter/NAME` or `ollama_chat/NAME`.
    `base_url`, `api_key`, `timeout` and `extra_body` apply to servers; `dtype`, `revision` and `seed` to
    local models. `reasoning` turns thinking on, and `max_tokens` limits each reply, thinking included.
    `cache=True` keeps replies on disk: for a server, on your word that its model stays the same.
    `concurrency` caps the calls that are under way at once.
    `defaults` are other generation options, such as `temperature`.
    """
    if unknown := defaults.keys() - set(GENERATION_OPTIONS):
        raise ToCADError(f"load_lm takes no {min(unknown)}: give an option that only your server knows in extra_body")
    if not isinstance(reasoning, str):  # DSPy's own option of that name
        defaults["reasoning"], reasoning = reasoning, "none"
    settings = ModelSettings(
        str(name),
        dtype=dtype,
        revision=revision,
        base_url=base_url,
        api_key=api_key,
        timeout=timeout,
        seed=seed,
        cache=cache,
        reasoning=reasoning,
        max_tokens=max_tokens,
        extra_body=extra_body,
        concurrency=concurrency,
    )
    return build_lm(settings, **defaults)


def build_lm(settings: ModelSettings, backend: Backend | None = None, **defaults: Any) -> dspy.LM:
    lm = Engine(settings, backend).new_lm()
    # Set late, past DSPy's check of reasoning models' names.
    lm.kwargs.update({"temperature": 0.0, "max_tokens": settings.max_tokens, **defaults})
    return lm


def lm_for_a_command(settings: ModelSettings, **defaults: Any) -> dspy.LM:
    """It ends with its command, so it may remember what a server said."""
    lm = build_lm(settings, **defaults)
    lm.engine.cache = ReplyCache(on_disk=settings.cache, in_memory=True)
    return lm
