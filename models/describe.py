"""What results say about a DSPy LM, ours or any other. A key is never part of it."""

import gzip
import json
import os
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import dspy

from tocad.models.engine import Engine
from tocad.models.settings import API_PREFIX

# Named one by one, since an LM's other options may hold credentials.
_OPTIONS = (
    *("temperature", "top_p", "top_k", "seed", "stop", "frequency_penalty", "presence_penalty"),
    *("max_tokens", "max_completion_tokens", "reasoning_effort"),
)


def our_engine(lm: Any) -> Engine | None:
    return lm.engine if isinstance(lm.engine, Engine) else None


def concurrency_of(lm: Any) -> int:
    return engine.concurrency if (engine := our_engine(lm)) else int(dspy.settings.num_threads)


def model_record(lm: Any) -> dict[str, Any]:
    """The name, and all else that changes its replies. Our own defaults are left out."""
    record = {"name": lm.model} | {key: lm.kwargs[key] for key in _OPTIONS if lm.kwargs.get(key) is not None}
    if not (engine := our_engine(lm)):
        return record | ({"server": server} if (server := _server_of(lm)) else {})
    record |= engine.backend.identity | {
        "reasoning": engine.settings.reasoning,
        "extra_body": engine.settings.extra_body,
    }
    defaults = {"temperature": 0.0, "reasoning": "none", "extra_body": None}
    return {key: value for key, value in record.items() if (key, value) not in defaults.items()}


def price_of(lm: Any) -> tuple[float, float] | None:
    """Dollars per million input and output tokens: the user's, or OpenAI's list price for its own API."""
    if engine := our_engine(lm):
        if engine.settings.price:
            return engine.settings.price
        server = engine.backend.identity.get("server")
    else:
        server = _server_of(lm)
    at_openai = lm.model.startswith(API_PREFIX) and (not server or urlsplit(server).hostname == "api.openai.com")
    return listed_price(lm.model.removeprefix(API_PREFIX)) if at_openai else None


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
    """Where DSPy's own client sends the calls, less any password or query."""
    url = lm.kwargs.get("api_base") or lm.kwargs.get("base_url")
    if not url and lm.model.startswith(API_PREFIX):
        url = os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")
    parts = urlsplit(url or "")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}" if url else None
