"""HTTP to one server, through OpenAI's client: where the key may go, and a deadline on each whole call."""

import asyncio
import json
import os
import re
import threading
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import openai
from dspy import lm15

from tocad.errors import ToCADError
from tocad.threads import wait_for

_OPENAI_URL = "https://api.openai.com/v1"
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com")


class Connection:
    def __init__(self, base_url: str | None, api_key: str | None) -> None:
        if base_url is None:  # OPENAI_BASE_URL is the user's own word on where OPENAI_API_KEY goes
            base_url = os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL
            api_key = api_key or os.environ.get("OPENAI_API_KEY")
        self.url = _checked_url(base_url)
        host = urlsplit(self.url).hostname or ""
        self.is_openai, self.is_azure = host == urlsplit(_OPENAI_URL).hostname, host.endswith(_AZURE_HOSTS)
        self._key = (api_key or "").strip()
        self.has_key = bool(self._key)
        if self.is_openai and not self._key:
            raise ToCADError("no API key: set OPENAI_API_KEY and give no --base-url, or name one with --api-key-env")
        if not (self._key.isascii() and self._key.isprintable()):
            raise ToCADError("the API key holds characters that no key has: copy it again")
        self._clients: dict[int, openai.AsyncOpenAI] = {}

    def send(self, path: str, body: Any, timeout: float, cancelled: Callable[[], bool] = lambda: False) -> Any:
        """POST `body`, or GET if it is None. Raises `TimeoutError`, or the client's errors."""
        # A blocking client can only limit each read, which a reply that trickles in never reaches.
        call = asyncio.run_coroutine_threadsafe(self._send(path, body, timeout), _event_loop(os.getpid()))
        try:
            content = wait_for(call, cancelled)
        finally:
            call.cancel()
        try:
            return json.loads(content)
        except ValueError:
            raise lm15.ServerError(f"{self.url} sent something that is not JSON") from None

    def redact(self, text: str) -> str:
        if len(self._key) >= 8:  # a dummy such as "x" is no secret, and occurs in replies
            text = text.replace(self._key, "[key]")
        return re.sub(r"\bsk-[\w-]*\*+[\w-]*", "[key]", text)  # OpenAI echoes a bad key's two ends

    async def _send(self, path: str, body: Any, timeout: float) -> bytes:
        client = self._client()
        async with asyncio.timeout(timeout):
            if body is None:
                return await client.get(path, cast_to=bytes)
            return await client.post(path, cast_to=bytes, body=body)

    def _client(self) -> openai.AsyncOpenAI:
        if os.getpid() not in self._clients:
            account = {} if self.is_openai else {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
            self._clients[os.getpid()] = openai.AsyncOpenAI(
                base_url=self.url,
                api_key=self._key or "none",  # left empty, the client would send OPENAI_API_KEY
                default_headers=account,  # type: ignore[arg-type]
                timeout=openai.Timeout(None, connect=10),
                max_retries=0,  # DSPy retries, and only what can pass
                http_client=_sockets(os.getpid()),
            )
        return self._clients[os.getpid()]


# One of each per process: a forked child must not share its parent's.


@cache
def _sockets(_process: int) -> openai.DefaultAsyncHttpxClient:
    return openai.DefaultAsyncHttpxClient()


@cache
def _event_loop(_process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tocad-http", daemon=True).start()
    return loop


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ToCADError("--base-url must look like http://localhost:8000/v1")
    if parts.username or parts.password or parts.query:
        raise ToCADError("--base-url is stored with the run, so it takes no password or query: use --api-key-env")
    return url.strip().rstrip("/")
