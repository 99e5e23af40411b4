"""How a request travels: in OpenAI's format through its client, or in the format that DSPy's engine writes."""

import json
from typing import Any

from dspy import lm15
from dspy._vendor.lm15.providers.base import HttpResponse

from tocad.errors import ToCADError
from tocad.models.backend import ChatRequest, Reply
from tocad.models.server.connection import Connection
from tocad.models.server.replies import finish_of, other_model, read_completion
from tocad.models.turns import request_from, text_of

Body = dict[str, Any]
"""A request in the terms of OpenAI's chat completions, as `Dialect` writes it."""
_HARMLESS = ("satisfied", "defaulted")


class OpenAIWire:
    def __init__(self, connection: Connection, timeout: float) -> None:
        self._connection, self._timeout = connection, timeout

    def send(self, body: Body, request: ChatRequest) -> Reply:
        whole = _merged(body, request.extra_body)
        return read_completion(
            self._connection.send("/chat/completions", whole, self._timeout, request.cancelled), body
        )


class DSPyWire:
    """The engine writes each request and reads its reply. Our connection carries them, so its limits hold."""

    def __init__(self, connection: Connection, timeout: float, provider: str) -> None:
        self._connection, self._timeout, self._provider = connection, timeout, provider
        keys, urls = {provider: connection.key or "none"}, {provider: connection.address}
        self._engine = lm15.LMRouter(lm15.RouterConfig(env={}, api_keys=keys, base_urls=urls)).lm(f"{provider}:model")

    def send(self, body: Body, request: ChatRequest) -> Reply:
        asked = self._as_dspy_request(body, request)
        wire = self._engine.build_request(asked, stream=False)
        payload = json.loads(wire.body)
        if self._provider == "anthropic":
            payload |= _anthropic_thinking(payload, body)
        whole = _merged(payload, request.extra_body)
        data = self._connection.post(wire.url, wire.headers, whole, self._timeout, request.cancelled)
        return read_completion(data, body) if isinstance(self._engine, lm15.OpenAIChatLM) else self._read(data, asked)

    def _as_dspy_request(self, body: Body, request: ChatRequest) -> lm15.Request:
        options = {name: value for name, value in body.items() if name not in ("model", "messages")}
        if effort := options.pop("reasoning_effort", None):
            options["reasoning"] = {"effort": "off" if effort == "none" else effort}
        asked = request_from(body["model"], body["messages"], options, None)
        ours = ("config.seed", "config.reasoning.effort" if request.reasoning == "none" else None)
        for change in self._engine.plan(asked):
            if change.action not in _HARMLESS and change.field not in ours:
                option = change.field.removeprefix("config.")
                raise ToCADError(f"{body['model']} cannot take this {option}: {change.reason}")
        return asked

    def _read(self, data: Any, asked: lm15.Request) -> Reply:
        """The engine takes an ending that it does not know for a good one, so the provider's own word decides."""
        ending = data.get("stop_reason") or (data.get("candidates") or [{}])[0].get("finishReason")
        finish = "filtered" if data.get("promptFeedback", {}).get("blockReason") else finish_of(ending)
        data = data | {"promptFeedback": None}
        if finish in ("filtered", "aborted"):  # the engine would raise, and not tell what was spent
            data |= {"candidates": []}
        response = self._engine.parse_response(asked, HttpResponse(200, "OK", [], json.dumps(data).encode()))
        usage = response.usage
        thought = usage.reasoning_tokens or any(part.type == "thinking" for part in response.message.parts)
        return Reply(
            text_of(response),
            "thinking" if finish == "length" and thought else finish,
            usage.input_tokens,
            usage.output_tokens,
            ending=ending,
            tokens_cached=usage.cache_read_tokens or 0,
            served_by=other_model(asked.model, data.get("model") or data.get("modelVersion")),
        )


def _anthropic_thinking(payload: Body, body: Body) -> Body:
    """The engine leaves thinking to the model's default, and adds a thinking budget on top of the limit."""
    if body.get("reasoning_effort") == "none":
        return {"thinking": {"type": "disabled"}}
    if (budget := payload.get("thinking", {}).get("budget_tokens")) and (limit := body.get("max_tokens")):
        return {"max_tokens": limit, "thinking": payload["thinking"] | {"budget_tokens": min(budget, limit * 9 // 10)}}
    return {}


def _merged(ours: Body, extra: Body) -> Body:
    """Objects are merged, and null removes a field."""
    whole = dict(ours)
    for name, value in extra.items():
        both_objects = isinstance(value, dict) and isinstance(ours.get(name), dict)
        whole[name] = _merged(ours[name], value) if both_objects else value
    return {name: value for name, value in whole.items() if value is not None}
