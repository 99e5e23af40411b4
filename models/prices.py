"""What a model's tokens cost: in dollars per million that are read, written, and read from the provider's cache."""

import gzip
import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from tocad.models.providers import name_at_provider, provider_of

Price = tuple[float, ...]
"""Without a third figure, cached tokens cost what others do."""
_STORING_FEE = 0.25  # what OpenAI, Azure and Anthropic add for a token that they put into their cache


def cost_of(tokens_in: int, tokens_out: int, price: Sequence[float], cached: int = 0, stored: int = 0) -> float:
    """The `cached` and `stored` tokens are among `tokens_in`."""
    for_input, for_output, for_cached = (*price, price[0])[:3]
    at_full_price = tokens_in - cached + _STORING_FEE * stored
    return (at_full_price * for_input + cached * for_cached + tokens_out * for_output) / 1e6


def listed_price(model: str, base_url: str | None) -> Price | None:
    """The provider's, at its own service, from the table that ships inside DSPy. Nothing is downloaded."""
    provider = provider_of(model)
    if not (provider and provider.key_variables and provider.is_at(provider.address(base_url))):
        return None
    table, bare = _table(), name_at_provider(model)
    for name in (model, bare, re.sub(r"-\d{4}-?\d\d-?\d\d$", "", bare)):
        entry = table.get(table.get(name, {}).get("alias_of", name), {})
        if f"{entry.get('litellm_provider')}/{bare}" == model and "output_cost_per_token" in entry:
            kinds = ("input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost")
            return tuple(round(entry[kind] * 1e6, 6) for kind in kinds if kind in entry)
    return None


@cache
def _table() -> Any:
    return json.loads(gzip.decompress(files("dspy.clients.model_metadata").joinpath("snapshot.json.gz").read_bytes()))
