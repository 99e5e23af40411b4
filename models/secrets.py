"""Settings that may hold a secret, in a form that can be stored, shown and compared."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from tocad.files import digest

_HIDDEN = "hidden:"
_ADDRESS = re.compile(r"\b[a-z]{2,8}://\S+|\b\d{1,3}(\.\d{1,3}){3}(:\d+)?|(?<![\w.:-])[\w.:-]{0,253}\w:\d{2,5}\b")
_USUAL_SEGMENT = re.compile(r"|v\d{1,2}(alpha|beta)?|api|openai|inference|engines")


def hidden(value: Any) -> Any:
    """JSON data with a hash in place of each text. Names, numbers and switches stay."""
    if isinstance(value, dict):
        return {name: hidden(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [hidden(item) for item in value]
    return _HIDDEN + digest(value)[:12] if isinstance(value, str) else value


def shown_url(url: str) -> str:
    """Without a password or query, and with a hash for each unusual part of the path: gateways put tokens there."""
    parts = urlsplit(url)
    path = "/".join(part if _USUAL_SEGMENT.fullmatch(part) else hidden(part) for part in parts.path.split("/"))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


def has_hidden_parts(value: Any) -> bool:
    return any(_HIDDEN in text for text in _texts_in(value))


def secrets_in(url: str, extra_body: Any) -> list[str]:
    """The texts that `shown_url` and `hidden` leave out."""
    in_path = [part for part in urlsplit(url).path.split("/") if not _USUAL_SEGMENT.fullmatch(part)]
    return [*in_path, *filter(None, _texts_in(extra_body))]


def without_secrets(message: str, secrets: list[str]) -> str:
    """A server's error may quote the request, as it is or escaped."""
    forms = {form for secret in secrets for form in (secret, json.dumps(secret)[1:-1], repr(secret)[1:-1])}
    for form in sorted(forms, key=len, reverse=True):
        message = re.sub(rf"(?<![^\W_]){re.escape(form)}(?![^\W_])", "[hidden]", message)
    return message


def without_addresses(message: str, server: str | None) -> str:
    """For a page that gets passed on."""
    host = urlsplit(server or "").hostname
    return _ADDRESS.sub("[server]", message).replace(host or "[server]", "[server]")


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
