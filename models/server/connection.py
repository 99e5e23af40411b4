"""HTTP to one server: where the key may go, and a deadline on each whole call."""

import asyncio
import atexit
import json
import os
import re
import ssl
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp  # OpenAI's own client takes five times the CPU per call, which limits a run on a fast server
import truststore
from dspy import lm15

from tocad.errors import ToCADError
from tocad.models.secrets import secrets_in, shown_url, without_secrets
from tocad.threads import wait_for

_OPENAI_URL = "https://api.openai.com/v1"
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com")
_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_starting = threading.Lock()


class Unreachable(Exception):
    """No HTTP reply came."""


class Refusal(Exception):
    """A reply with an error status. `details` is OpenAI's error object, or else the reply's text as its message."""

    def __init__(self, status: int, headers: Mapping[str, str], content: bytes) -> None:
        super().__init__(status)
        self.status, self.headers = status, headers
        body: Any = content.decode(errors="replace").strip()
        with suppress(ValueError):
            body = json.loads(body)
        body = body.get("error", body) if isinstance(body, dict) else body
        self.details: dict[str, Any] = body if isinstance(body, dict) else {"message": body or "no reason given"}


class Connection:
    def __init__(self, base_url: str | None, api_key: str | None) -> None:
        if base_url is None:  # OPENAI_BASE_URL is the user's own word on where OPENAI_API_KEY goes
            base_url = os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL
            api_key = api_key or os.environ.get("OPENAI_API_KEY")
        self._url = _checked_url(base_url)
        self.url = shown_url(self._url)
        host = urlsplit(self.url).hostname or ""
        self.is_openai, self.is_azure = host == urlsplit(_OPENAI_URL).hostname, host.endswith(_AZURE_HOSTS)
        self._key = (api_key or "").strip()
        self.has_key = bool(self._key)
        if self.is_openai and not self._key:
            raise ToCADError("no API key: set OPENAI_API_KEY and give no --base-url, or name one with --api-key-env")
        if not (self._key.isascii() and self._key.isprintable()):
            raise ToCADError("the API key holds characters that no key has: copy it again")
        self._headers = {"Authorization": f"Bearer {self._key or 'none'}"}
        if self.is_openai:
            self._headers |= {header: os.environ[name] for header, name in _ACCOUNT_HEADERS.items() if os.getenv(name)}
        # aiohttp's own reading of the environment would also send a password from ~/.netrc.
        proxies = {} if proxy_bypass(urlsplit(self.url).netloc) else getproxies()
        proxy = proxies.get(urlsplit(self.url).scheme) or proxies.get("all")
        self._proxy = f"http://{proxy}" if proxy and "://" not in proxy else proxy

    def send(self, path: str, body: Any, timeout: float, cancelled: Callable[[], bool] = lambda: False) -> Any:
        """POST `body`, or GET if it is None. Raises `TimeoutError`, `Unreachable` or `Refusal`."""
        # A blocking client can only limit each read, which a reply that trickles in never reaches.
        call = asyncio.run_coroutine_threadsafe(self._send(path, body, timeout), _event_loop())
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

    def redact_error(self, text: str, extra_body: Any = None) -> str:
        """A reply is spared this, since a text in `extra_body` may be an ordinary word."""
        return without_secrets(self.redact(text), secrets_in(self._url, extra_body))

    async def _send(self, path: str, body: Any, timeout: float) -> bytes:
        method, session = "GET" if body is None else "POST", _session(os.getpid())
        request = session.request(method, self._url + path, json=body, headers=self._headers, proxy=self._proxy)
        try:
            async with asyncio.timeout(timeout), request as reply:
                content = await reply.read()
        except aiohttp.ClientResponseError as error:  # its own text names the proxy's URL, password and all
            raise Unreachable(error.message or type(error).__name__) from None
        except aiohttp.ClientError as error:
            raise Unreachable(str(error) or type(error).__name__) from None
        if reply.status >= 300:
            raise Refusal(reply.status, reply.headers, content)
        return content


# One of each per process: a forked child must not share its parent's.


@cache
def _session(process: int) -> aiohttp.ClientSession:
    certificates = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # the system's own
    session = aiohttp.ClientSession(
        # vLLM and llama-server close an idle connection after five seconds.
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4, ssl=certificates),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=10),
        cookie_jar=aiohttp.DummyCookieJar(),
    )

    @atexit.register
    def close() -> None:
        if os.getpid() == process:
            asyncio.run_coroutine_threadsafe(session.close(), _event_loop()).result()

    return session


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
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ToCADError("--base-url must look like http://localhost:8000/v1")
    if parts.username or parts.password or parts.query:
        raise ToCADError("--base-url takes no password or query: use --api-key-env")
    return url.strip().rstrip("/")
