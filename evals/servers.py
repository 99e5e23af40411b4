"""Which of a command's API models each server flag is for. A key goes to one host alone."""

import os
import re
from collections.abc import Sequence
from typing import Any

from tocad.errors import ToCADError
from tocad.models.providers import OPENAI, provider_of

_NONE = "-"


def server_options(
    models: Sequence[str],
    urls: Sequence[str] | None,
    key_variables: Sequence[str] | None,
    extra_bodies: Sequence[dict[str, Any]] | None,
    prices: Sequence[Sequence[float]] | None,
) -> list[dict[str, Any]]:
    """Each flag has one value, or one for each model in order.

    Among several providers a single URL is for the `openai/` models, and a single key is for the URLs' servers.
    """
    if any(len(price) not in (2, 3) for price in prices or ()):
        raise ToCADError("--price takes IN OUT, or IN OUT CACHED")
    is_mixed = len(set(map(provider_of, models))) > 1
    its_urls = _one_each("--base-url", urls, [not is_mixed or model.startswith(OPENAI) for model in models])
    takes_key = [bool(url) or not any(its_urls) for url in its_urls]
    hosts = {_host_of(model, url) for model, url, takes in zip(models, its_urls, takes_key, strict=True) if takes}
    keys = _one_each("--api-key-env", key_variables, [takes and len(hosts) == 1 for takes in takes_key])
    bodies = _one_each("--extra-body", extra_bodies, [not is_mixed for _ in models])
    its_prices = _one_each("--price", prices, [True for _ in models])
    return [
        {"base_url": url, "api_key": key_in(key), "extra_body": body, "price": price and tuple(price)}
        for url, key, body, price in zip(its_urls, keys, bodies, its_prices, strict=True)
    ]


def key_in(variable: str | None) -> str | None:
    key = os.environ.get(variable or "")
    if variable and not key:  # not echoed: people paste the key itself here
        raise ToCADError("--api-key-env names an environment variable that is not set")
    return key


def _one_each(flag: str, values: Sequence[Any] | None, shares_one: Sequence[bool]) -> list[Any]:
    given = [None if value == _NONE else value for value in values or ()]
    if len(given) == len(shares_one):
        return given
    if len(given) > 1 or (given and not any(shares_one)):
        raise ToCADError(f"it is not clear which model {flag} is for: give one for each API model, in their order")
    return [given[0] if given and shares else None for shares in shares_one]


def _host_of(model: str, url: str | None) -> str:
    provider = provider_of(model)
    return re.sub(r"^\w+://|(:\d+)?(/.*)?$", "", provider.address(url)) if provider else ""
