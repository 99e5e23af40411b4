"""Calls to one server through OpenAI's client: where the key may go, and limits on each call's time and size."""

import asyncio
import atexit
import ipaddress
import json
import os
import re
import threading
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from dspy import lm15

from tocad.errors import ToCADError, option
from tocad.models.providers import Provider
from tocad.models.secrets import secrets_in, shown_url, without_secrets
from tocad.models.server.refusals import Refusal
from tocad.threads import wait_for

MAX_REPLY_BYTES = 16_000_000
_PLAIN_HEADERS = ("accept", "content-type", "user-agent", "authorization")
_starting = threading.Lock()


class Unreachable(Exception):
    """No HTTP reply came."""


class Connection:
    """Its calls raise `TimeoutError`, `Unreachable` or `Refusal`."""

    def __init__(self, provider: Provider, base_url: str | None, api_key: str | None) -> None:
        self.address = _checked_url(provider.address(base_url))
        self.url = shown_url(self.address)
        """The address without its secrets."""
        self.key = (api_key or (provider.key() if base_url is None else None) or "").strip()
        if provider.key_variables and provider.is_at(self.url) and not self.key:
            variable = provider.key_variables[0]
            raise ToCADError(
                f"no API key: set {variable} and give no {option('base_url')}, or give a key with {option('api_key')}"
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise ToCADError("the API key holds characters that no key has: copy it again")
        self._is_openais_own = not provider.dspy_name and (base_url is None or provider.is_at(self.url))

    def send(self, path: str, body: Any, timeout: float, cancelled: Callable[[], bool] = lambda: False) -> Any:
        """POST `body` to a path of OpenAI's API, or GET if it is None."""

        def call(client: openai.AsyncOpenAI) -> Awaitable[httpx2.Response]:
            # The client adds an account and headers from the environment, which are for OpenAI alone.
            others = () if self._is_openais_own else client.default_headers
            options: Any = {"headers": {name: openai.omit for name in others if name.lower() not in _PLAIN_HEADERS}}
            if body is None:
                return client.get(path, cast_to=httpx2.Response, options=options)
            return client.post(path, cast_to=httpx2.Response, body=body, options=options)

        return self._json_from(lambda: call(_client(self.address, self.key, os.getpid())), timeout, cancelled)

    def post(self, url: str, headers: Any, body: Any, timeout: float, cancelled: Callable[[], bool]) -> Any:
        """For other APIs. A redirect is not followed, since their key is in a header that would go along."""

        def call() -> Awaitable[httpx2.Response]:
            return _http(self.address, os.getpid()).post(url, headers=headers, json=body, follow_redirects=False)

        return self._json_from(call, timeout, cancelled)

    def redact(self, text: str) -> str:
        if len(self.key) >= 8:  # a dummy such as "x" is no secret, and occurs in replies
            text = text.replace(self.key, "[key]")
        return re.sub(r"\bsk-[\w-]*\*+[\w-]*", "[key]", text)  # OpenAI echoes a bad key's two ends

    def redact_error(self, text: str, extra_body: Any = None) -> str:
        """A reply is spared this, since a text in `extra_body` may be an ordinary word."""
        return without_secrets(self.redact(text), secrets_in(self.address, extra_body))

    def _json_from(
        self, call: Callable[[], Awaitable[httpx2.Response]], timeout: float, cancelled: Callable[[], bool]
    ) -> Any:
        # A blocking client can only limit each read, which a reply that trickles in never reaches.
        under_way = asyncio.run_coroutine_threadsafe(_response_to(call, timeout), _event_loop())
        try:
            response = wait_for(under_way, cancelled)
        finally:
            under_way.cancel()
        if not response.is_success:
            raise Refusal(response.status_code, response.headers, response.text)
        try:
            data = json.loads(response.content)
        except (ValueError, RecursionError):
            raise lm15.ServerError(f"{self.url} sent something that is not JSON") from None
        if isinstance(data, dict) and data.get("error") and not data.get("choices"):
            raise Refusal(response.status_code, response.headers, response.text)
        return data


async def _response_to(call: Callable[[], Awaitable[httpx2.Response]], timeout: float) -> httpx2.Response:
    try:
        async with asyncio.timeout(timeout):
            return await call()
    except openai.APIStatusError as error:
        return error.response
    except (openai.APIConnectionError, httpx2.HTTPError) as error:
        cause = error.__cause__ or error
        raise cause if isinstance(cause, ToCADError) else Unreachable(str(cause) or type(cause).__name__) from None


class _BoundedHttp(openai.DefaultAsyncHttpxClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        options["stream"] = True
        response, content = await super().send(request, **options), bytearray()
        try:
            async for piece in response.aiter_bytes():
                content += piece
                if len(content) > MAX_REPLY_BYTES:
                    raise ToCADError(f"the server's reply is larger than the limit of {MAX_REPLY_BYTES // 10**6} MB")
        finally:
            await response.aclose()
        headers = [pair for pair in response.headers.raw if pair[0].lower() != b"content-encoding"]
        return httpx2.Response(response.status_code, headers=headers, content=bytes(content), request=request)


# One of each per process: a forked child must not share its parent's.


@cache
def _client(url: str, key: str, process: int) -> openai.AsyncOpenAI:
    """DSPy does the retrying. A server that needs no key gets a dummy, and never the environment's."""
    own = {"Authorization": f"Bearer {key or 'none'}"}
    return openai.AsyncOpenAI(
        base_url=url, api_key=key or "none", default_headers=own, max_retries=0, http_client=_http(url, process)
    )


@cache
def _http(url: str, process: int) -> _BoundedHttp:
    # vLLM and llama-server close an idle connection after five seconds.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=4)
    direct = {f"all://{urlsplit(url).netloc}": None} if _is_loopback(urlsplit(url).hostname or "") else None
    try:
        client = _BoundedHttp(limits=limits, timeout=httpx2.Timeout(None, connect=10), mounts=direct)
    except (ValueError, ImportError, httpx2.InvalidURL):  # its message may hold the proxy's password
        raise ToCADError(
            "a proxy variable, such as https_proxy or all_proxy, is not an http:// or https:// URL"
        ) from None

    @atexit.register
    def close() -> None:
        if os.getpid() == process:
            asyncio.run_coroutine_threadsafe(client.aclose(), _event_loop()).result()

    return client


def _is_loopback(host: str) -> bool:
    """A proxy would take it for its own machine."""
    try:
        return (address := ipaddress.ip_address(host)).is_loopback or address.is_unspecified
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _event_loop() -> asyncio.AbstractEventLoop:
    with _starting:  # `cache` alone would let two threads start one each
        return _started_loop(os.getpid())


@cache
def _started_loop(_process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tocad-http", daemon=True).start()
    return loop


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and httpx2.URL(url)
    except (ValueError, httpx2.InvalidURL):
        valid = False
    if not valid:
        raise ToCADError(f"{option('base_url')} must look like http://localhost:8000/v1")
    if parts.username or parts.password or parts.query:
        raise ToCADError(f"{option('base_url')} takes no password or query: use {option('api_key')}")
    return url
