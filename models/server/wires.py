"""How a request travels: in OpenAI's format through its client, or in the format that DSPy's engine writes."""

import json
from dataclasses import replace
from typing import Any

from dspy import lm15
from dspy._vendor.lm15.providers.base import HttpResponse

from tocad.errors import ToCADError, option
from tocad.models.backend import ChatRequest, Reply
from tocad.models.server.connection import Connection
from tocad.models.server.replies import finish_of, other_model, read_completion
from tocad.models.turns import reply_from, request_from

Body = dict[str, Any]
"""A request in the terms of OpenAI's chat completions, as `Dialect` writes it."""
_HARMLESS = ("satisfied", "defaulted")
_LEAST_BUDGET = 1024  # tokens of thinking, at Anthropic


class OpenAIWire:
    def __init__(self, connection: Connection, timeout: float) -> None:
        self._connection, self._timeout = connection, timeout

    def send(self, body: Body, request: ChatRequest) -> Reply:
        data = self._connection.send(
            "/chat/completions", _merged(body, request.extra_body), self._timeout, request.cancelled
        )
        return read_completion(data, body, request.reasoning)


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
            if payload.get("thinking", {}).get("budget_tokens", 0) >= payload["max_tokens"]:
                if request.reasoning == "none":  # it must think, so it is asked again with room for that
                    return Reply("", "thinking", 0, 0)
                raise ToCADError(f"to think, {body['model']} needs {option('max_tokens')} above {_LEAST_BUDGET:,}")
        if self._provider == "anthropic" or (self._provider == "openrouter" and body["model"].startswith("anthropic/")):
            _mark_the_demos(payload["messages"])
        whole = _merged(payload, request.extra_body)
        data = self._connection.post(wire.url, wire.headers, whole, self._timeout, request.cancelled)
        if isinstance(self._engine, lm15.OpenAIChatLM):
            return read_completion(data, body, request.reasoning)
        reply = self._read(data, asked)
        # For a model with no off switch, the engine puts its lowest level in the place of ours.
        level = payload.get("generationConfig", {}).get("thinkingConfig", {}).get("thinkingLevel")
        return replace(reply, ran_with={"reasoning": level}) if level and request.reasoning == "none" else reply

    def _as_dspy_request(self, body: Body, request: ChatRequest) -> lm15.Request:
        options = {name: value for name, value in body.items() if name not in ("model", "messages")}
        if effort := options.pop("reasoning_effort", None):
            options["reasoning"] = {"effort": "off" if effort == "none" else effort}
        asked = request_from(body["model"], body["messages"], options, None)
        ours = ("config.seed", "config.reasoning.effort" if request.reasoning == "none" else None)
        for change in self._engine.plan(asked):
            if change.action not in _HARMLESS and change.field not in ours:
                name = change.field.removeprefix("config.")
                raise ToCADError(f"{body['model']} cannot take this {name}: {change.reason}")
        return asked

    def _read(self, data: Any, asked: lm15.Request) -> Reply:
        """The engine takes an ending that it does not know for a good one, so the provider's own word decides."""
        ending = data.get("stop_reason") or (data.get("candidates") or [{}])[0].get("finishReason")
        finish = "filtered" if data.get("promptFeedback", {}).get("blockReason") else finish_of(ending)
        data = data | {"promptFeedback": None}
        if finish in ("filtered", "aborted"):  # the engine would raise, and not tell what was spent
            data |= {"candidates": []}
        response = self._engine.parse_response(asked, HttpResponse(200, "OK", [], json.dumps(data).encode()))
        served_by = other_model(asked.model, data.get("model") or data.get("modelVersion"))
        return replace(reply_from(response, finish), ending=ending, served_by=served_by)


def _anthropic_thinking(payload: Body, body: Body) -> Body:
    """The engine leaves thinking to the model's default, and adds a thinking budget on top of the limit."""
    if body.get("reasoning_effort") == "none":
        return {"thinking": {"type": "disabled"}}
    if (budget := payload.get("thinking", {}).get("budget_tokens")) and (limit := body.get("max_tokens")):
        budget = max(_LEAST_BUDGET, min(budget, limit * 9 // 10))
        return {"max_tokens": limit, "thinking": payload["thinking"] | {"budget_tokens": budget}}
    return {}


def _mark_the_demos(messages: list[Body]) -> None:
    """Anthropic caches a prompt only up to a mark. DSPy's engine can set none on the way through OpenRouter."""
    *demos, _question = messages if messages[-1]["role"] == "user" else messages[:-1]
    if demos:
        content = demos[-1]["content"]
        *earlier, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
        demos[-1]["content"] = [*earlier, last | {"cache_control": {"type": "ephemeral"}}]


def _merged(ours: Body, extra: Body) -> Body:
    """Objects are merged, and null removes a field."""
    whole = dict(ours)
    for name, value in extra.items():
        both_objects = isinstance(value, dict) and isinstance(ours.get(name), dict)
        whole[name] = _merged(ours[name], value) if both_objects else value
    return {name: value for name, value in whole.items() if value is not None}
