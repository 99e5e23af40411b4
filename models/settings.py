"""What a user can choose about a model. Nothing slow is imported here, since `--help` needs it."""

import json
from dataclasses import dataclass, field
from typing import Any

from tocad.errors import ToCADError, option
from tocad.models.providers import OPENAI, name_at_provider, provider_of

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
DTYPES = ("auto", "float32", "bfloat16", "float16", "int8")
REASONING_LEVELS = ("none", "minimal", "low", "medium", "high", "xhigh", "max", "default")
_OURS_TO_SEND = ("model", "messages", "contents", "stream", "n")


@dataclass(frozen=True)
class ModelSettings:
    name: str = DEFAULT_MODEL
    dtype: str = "auto"
    revision: str | None = None
    base_url: str | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 300
    seed: int = 0
    cache: bool = False
    reasoning: str = "none"
    max_tokens: int | None = None
    extra_body: dict[str, Any] | None = field(default=None, repr=False)
    concurrency: int | None = None
    price: tuple[float, ...] | None = None
    """As `prices.Price`."""

    @property
    def is_remote(self) -> bool:
        return provider_of(self.name) is not None

    def __post_init__(self) -> None:
        if self.dtype not in DTYPES:
            raise ToCADError(f"unknown dtype {self.dtype!r}: choose from {', '.join(DTYPES)}")
        if self.reasoning not in REASONING_LEVELS:
            raise ToCADError(f"unknown reasoning level {self.reasoning!r}: choose from {', '.join(REASONING_LEVELS)}")
        if self.max_tokens is not None and (not isinstance(self.max_tokens, int) or self.max_tokens < 1):
            raise ToCADError(f"max_tokens must be a whole number from 1 up, not {self.max_tokens!r}")
        if self.concurrency is not None and (not isinstance(self.concurrency, int) or self.concurrency < 1):
            raise ToCADError(f"concurrency must be a whole number from 1 up, not {self.concurrency!r}")
        if self.is_remote and not name_at_provider(self.name):
            raise ToCADError(f"the model's name is missing after {self.name}")
        if self.is_remote and self.dtype != "auto":
            raise ToCADError(f"{option('dtype')} is for local models: a server chooses its own")
        if self.is_remote and self.revision:
            raise ToCADError(f"{option('revision')} is for a model on Hugging Face: an API's is part of its name")
        if self.base_url and not self.is_remote:
            raise ToCADError(f"with {option('base_url')}, name the server's model as {option('name', OPENAI + 'NAME')}")
        if self.api_key and not self.is_remote:
            raise ToCADError(f"an API key is for servers: use {option('name', OPENAI + 'NAME')}")
        if self.extra_body is not None:
            self._check_extra_body(self.extra_body)

    def _check_extra_body(self, body: Any) -> None:
        if not self.is_remote:
            raise ToCADError(f"{option('extra_body')} is for servers: use {option('name', OPENAI + 'NAME')}")
        try:
            is_object = isinstance(json.loads(json.dumps(body, allow_nan=False)), dict)
        except (TypeError, ValueError):
            is_object = False
        if not is_object:
            raise ToCADError(f"""{option("extra_body")} must be a JSON object, such as {{"top_k": 20}}""")
        if taken := [name for name in _OURS_TO_SEND if name in body]:
            raise ToCADError(f"{option('extra_body')} cannot set {taken[0]!r}")
