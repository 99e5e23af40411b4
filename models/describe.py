"""What results say about a DSPy LM, ours or any other. A secret is never part of it."""

import os
from collections.abc import Sequence
from typing import Any

import dspy

from tocad.files import digest
from tocad.models.engine import Engine
from tocad.models.prices import Price, listed_price
from tocad.models.providers import provider_of
from tocad.models.secrets import hidden, secrets_in, shown_url

# Named one by one, since an LM's other options may hold credentials.
GENERATION_OPTIONS = (
    *("temperature", "top_p", "top_k", "seed", "stop", "frequency_penalty", "presence_penalty"),
    *("max_tokens", "max_completion_tokens", "reasoning_effort"),
)


def our_engine(lm: Any) -> Engine | None:
    return lm.engine if isinstance(lm.engine, Engine) else None


def fingerprint(source: Any) -> str:
    """Of where the calls of an LM, or of one of our engines, go."""
    if engine := source if isinstance(source, Engine) else our_engine(source):
        return engine.fingerprint
    return digest([source.model, source.model_type, _server_of(source), type(source.engine).__name__])


def secrets_of(lm: Any) -> list[str]:
    """What an error from DSPy's own client must not repeat. Our engine sees to its own."""
    options = [lm.kwargs.get(name) for name in ("api_key", "extra_body", "extra_headers")]
    return [] if our_engine(lm) else secrets_in(_url_of(lm), options)


def concurrency_of(lm: Any) -> int:
    return engine.concurrency if (engine := our_engine(lm)) else int(dspy.settings.num_threads)


def model_record(lm: Any) -> dict[str, Any]:
    """The name, and all else that changes its replies. Our own defaults are left out."""
    record = {"name": lm.model} | {key: lm.kwargs[key] for key in GENERATION_OPTIONS if lm.kwargs.get(key) is not None}
    if not (engine := our_engine(lm)):
        others = {"server": _server_of(lm), "extra_body": hidden(lm.kwargs.get("extra_body"))}
        return record | {key: value for key, value in others.items() if value}
    record |= engine.backend.identity | {
        "reasoning": engine.settings.reasoning,
        "extra_body": hidden(engine.settings.extra_body),
    }
    defaults = {"temperature": 0.0, "reasoning": "none", "extra_body": None}
    return {key: value for key, value in record.items() if (key, value) not in defaults.items()}


def model_label(model: dict[str, Any]) -> str:
    """For a person, from a `model_record`."""
    details = [model.get("dtype") or model.get("server")]
    actual = model | model.get("ran_with", {})
    details += [f"{name} {actual[name]}" for name in ("reasoning", "temperature") if actual.get(name)]
    return f"{model['name']} ({', '.join(filter(None, details))})" if any(details) else str(model["name"])


def model_names(models: Sequence[dict[str, Any]]) -> list[str]:
    """As short as still tells them apart."""
    for names in ([model["name"] for model in models], list(map(model_label, models))):
        if len(set(names)) == len(names):
            return names
    return [f"{name} #{place}" for place, name in enumerate(names, 1)]


def price_of(lm: Any) -> Price | None:
    """The user's, or the provider's for its own service."""
    if engine := our_engine(lm):
        return engine.settings.price or listed_price(lm.model, engine.settings.base_url)
    return listed_price(lm.model, _url_of(lm) or None)


def _server_of(lm: Any) -> str | None:
    return shown_url(url) if (url := _url_of(lm)) else None


def _url_of(lm: Any) -> str:
    """Where DSPy's own client sends the calls, if not to the provider."""
    url = lm.kwargs.get("api_base") or lm.kwargs.get("base_url")
    if not url and provider_of(lm.model):
        prefix = lm.model.partition("/")[0].upper()
        url = os.environ.get(f"{prefix}_API_BASE") or os.environ.get(f"{prefix}_BASE_URL")
    return url or ""
