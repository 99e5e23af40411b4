"""What results say about a DSPy LM, ours or any other. A secret is never part of it."""

import gzip
import json
import os
from collections.abc import Sequence
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import dspy

from tocad.files import digest
from tocad.models.engine import Engine
from tocad.models.secrets import hidden, secrets_in, shown_url
from tocad.models.settings import API_PREFIX

# Named one by one, since an LM's other options may hold credentials.
_OPTIONS = (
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
    record = {"name": lm.model} | {key: lm.kwargs[key] for key in _OPTIONS if lm.kwargs.get(key) is not None}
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
    details += [f"{name} {model[name]}" for name in ("reasoning", "temperature") if model.get(name)]
    return f"{model['name']} ({', '.join(filter(None, details))})" if any(details) else str(model["name"])


def model_names(models: Sequence[dict[str, Any]]) -> list[str]:
    """As short as still tells them apart."""
    for names in ([model["name"] for model in models], list(map(model_label, models))):
        if len(set(names)) == len(names):
            return names
    return [f"{name} #{place}" for place, name in enumerate(names, 1)]


def price_of(lm: Any) -> tuple[float, float] | None:
    """Dollars per million input and output tokens: the user's, or OpenAI's list price for its own API."""
    if engine := our_engine(lm):
        return engine.settings.price or price_at(lm.model, engine.backend.identity.get("server"))
    return price_at(lm.model, _server_of(lm))


def cost_of(tokens_in: int, tokens_out: int, price: Sequence[float]) -> float:
    return (tokens_in * price[0] + tokens_out * price[1]) / 1e6


def price_at(model: str, server: str | None) -> tuple[float, float] | None:
    at_openai = model.startswith(API_PREFIX) and (not server or urlsplit(server).hostname == "api.openai.com")
    return listed_price(model.removeprefix(API_PREFIX)) if at_openai else None


def listed_price(name: str) -> tuple[float, float] | None:
    """From the table that ships inside DSPy. Nothing is downloaded."""
    try:
        snapshot = files("dspy.clients.model_metadata").joinpath("snapshot.json.gz").read_bytes()
        table = json.loads(gzip.decompress(snapshot))
        entry = table[table[name].get("alias_of", name)]
        return round(entry["input_cost_per_token"] * 1e6, 6), round(entry["output_cost_per_token"] * 1e6, 6)
    except (ImportError, OSError, KeyError):
        return None


def _server_of(lm: Any) -> str | None:
    return shown_url(url) if (url := _url_of(lm)) else None


def _url_of(lm: Any) -> str:
    """Where DSPy's own client sends the calls, if not to the provider."""
    url = lm.kwargs.get("api_base") or lm.kwargs.get("base_url")
    if not url and lm.model.startswith(API_PREFIX):
        url = os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")
    return url or ""
