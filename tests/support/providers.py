"""Stand-ins that check a request and answer it as each provider's API reference says. Each is a `MockServer` fault."""

from tests.support.scripted import Truthful
from tests.support.server import completion


class Anthropic:
    name, path, key_header = "anthropic/claude-haiku-4-5", "/v1/messages", "x-api-key"
    endings = {"stop": "end_turn", "length": "max_tokens", "filtered": "refusal"}  # noqa: RUF012
    fields = frozenset(
        ("model", "messages", "max_tokens", "system", "stream", "temperature", "stop_sequences", "thinking")
    )

    def turns(self, body):
        assert body.keys() <= self.fields | {"output_config"}
        assert body["max_tokens"] >= 1
        if body.get("thinking", {}).get("type") == "enabled":
            assert 1024 <= body["thinking"]["budget_tokens"] < body["max_tokens"]
            assert body.get("temperature", 1) == 1
        assert {turn["role"] for turn in body["messages"]} <= {"user", "assistant"}
        system = [{"role": "system", "content": body["system"]}] if "system" in body else []
        return system + [{"role": one["role"], "content": one["content"][0]["text"]} for one in body["messages"]]

    def thinks(self, body):
        return body["thinking"]["type"] != "disabled"

    def reply(self, text, ending, thinking=0):
        thought = [{"type": "thinking", "thinking": "Hmm", "signature": "c2ln"}] if thinking else []
        usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 0}
        return 200, {
            **{"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-haiku-4-5-20251001"},
            "content": [*thought, {"type": "text", "text": text}],
            "stop_reason": self.endings.get(ending, ending),
            "usage": usage | {"output_tokens": 10 + thinking},
        }

    def error(self, status, message):
        return status, {"type": "error", "error": {"type": "invalid_request_error", "message": message}}

    def __call__(self, body, _number, ending="stop"):
        return self.reply(Truthful()(self.turns(body)), ending, 50 * self.thinks(body))


class Gemini(Anthropic):
    name, key_header = "gemini/gemini-2.5-flash", "x-goog-api-key"
    path = "/v1beta/models/gemini-2.5-flash:generateContent"
    endings = {"stop": "STOP", "length": "MAX_TOKENS", "filtered": "SAFETY"}  # noqa: RUF012

    def turns(self, body):
        assert body.keys() <= {"contents", "systemInstruction", "generationConfig"}
        roles, turns = {"user": "user", "model": "assistant", None: "system"}, body["contents"]
        turns = [body["systemInstruction"], *turns] if "systemInstruction" in body else turns
        return [{"role": roles[one.get("role")], "content": one["parts"][0]["text"]} for one in turns]

    def thinks(self, body):
        return body["generationConfig"].get("thinkingConfig") != {"thinkingBudget": 0}

    def reply(self, text, ending, thinking=0):
        usage = {"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 10}
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "index": 0}
        return 200, {
            "candidates": [candidate | {"finishReason": self.endings.get(ending, ending)}],
            "usageMetadata": usage | {"thoughtsTokenCount": thinking, "totalTokenCount": 110 + thinking},
            "modelVersion": "gemini-2.5-flash",
        }

    def error(self, status, message):
        return status, {"error": {"code": status, "message": message, "status": "INVALID_ARGUMENT"}}


class OpenRouter(Anthropic):
    name, path, key_header = "openrouter/deepseek/deepseek-v4-flash", "/api/v1/chat/completions", "authorization"
    endings = {"filtered": "content_filter"}  # noqa: RUF012

    def turns(self, body):
        assert body["model"] == self.name.partition("/")[2]
        return body["messages"]

    def thinks(self, body):
        return body["reasoning"] not in ({"enabled": False}, {"effort": "none"})

    def reply(self, text, ending, thinking=0):
        _, reply = completion(text, self.endings.get(ending, ending), reasoning="Hmm" if thinking else None)
        usage = {"prompt_tokens": 100, "completion_tokens": 10 + thinking, "total_tokens": 110 + thinking}
        return 200, reply | {"usage": usage | {"prompt_tokens_details": {"cached_tokens": 40}}}

    def error(self, status, message):
        return status, {"error": {"code": status, "message": "Provider returned error", "metadata": {"raw": message}}}


class ClaudeOnOpenRouter(OpenRouter):
    name = "openrouter/anthropic/claude-haiku-4.5"

    def turns(self, body):
        turns = super().turns(body)
        return [
            one if isinstance(one["content"], str) else one | {"content": one["content"][0]["text"]} for one in turns
        ]


class Ollama(OpenRouter):
    name, path = "ollama_chat/qwen3:8b", "/v1/chat/completions"

    def thinks(self, body):
        return body["reasoning_effort"] != "none"

    def error(self, status, message):
        return status, {"error": {"message": message, "type": "api_error", "param": None, "code": None}}
