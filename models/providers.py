"""The providers that a model's name can begin with, and where each one's calls and key go."""

import os
from typing import NamedTuple
from urllib.parse import urlsplit


class Provider(NamedTuple):
    url: str
    url_variable: str
    """It replaces `url`, and is the user's own word on where the provider's key may go."""
    key_variables: tuple[str, ...]
    dspy_name: str | None = None
    """Of the engine in DSPy that writes its requests. Ours writes OpenAI's."""

    def address(self, base_url: str | None) -> str:
        """Other clients take these providers' addresses without their API's version, so we do too."""
        url = (base_url or os.environ.get(self.url_variable) or self.url).strip().rstrip("/")
        return url + urlsplit(self.url).path if self.dspy_name and url.count("/") == 2 else url

    def key(self) -> str | None:
        return next(filter(None, map(os.environ.get, self.key_variables)), None)

    def is_at(self, url: str) -> bool:
        """Whether `url` is the provider's own service."""
        return urlsplit(url).hostname == urlsplit(self.url).hostname


OPENAI = "openai/"
PROVIDERS = {
    OPENAI: Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",)),
    "anthropic/": Provider("https://api.anthropic.com/v1", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",), "anthropic"),
    "gemini/": Provider(
        "https://generativelanguage.googleapis.com/v1beta",
        "GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "gemini",
    ),
    "openrouter/": Provider(
        "https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", ("OPENROUTER_API_KEY",), "openrouter"
    ),
    "ollama_chat/": Provider("http://localhost:11434/v1", "OLLAMA_API_BASE", (), "ollama"),
}


def provider_of(model: str) -> Provider | None:
    """None for a local model."""
    return PROVIDERS.get(model[: model.find("/") + 1])


def name_at_provider(model: str) -> str:
    return model.partition("/")[2]
