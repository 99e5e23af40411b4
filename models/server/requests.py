"""A request's body, and how it changes when a server refuses part of it."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from tocad.models.backend import ChatRequest, without_system_role
from tocad.models.settings import REASONING_LEVELS

NO_SYSTEM_ROLE = "no system role"
NO_PREFILL = "no prefill"
_NO_SWITCH = "no thinking switch"
_NEW_LIMIT_NAME = "max_completion_tokens"
_REASONING_MODEL = re.compile(r"(o\d|gpt-([5-9]|\d\d))(?!.*-chat)")
_IGNORES_SAMPLING = re.compile(r"(.*/)?gemini-(3\.([6-9]|\d\d)|[4-9]|\d\d(?!\d))")  # and says nothing of it
_LEAST_EFFORTS = ("none", "minimal", "low")

# Left out, these take the server's or the model's defaults, which would change a score. OpenAI has none
# of them. vLLM and SGLang read `repetition_penalty`, llama.cpp `repeat_penalty`; all three take -1 as no top_k.
_OPEN_SERVER_NEUTRALS = {"top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0, "repeat_penalty": 1.0}
_PENALTIES = ("frequency_penalty", "presence_penalty")
_NEUTRALS = {"top_p": 1.0, **dict.fromkeys(_PENALTIES, 0.0)}
_CONTINUING = {"continue_final_message": True, "add_generation_prompt": False}  # for vLLM and SGLang
_ABOUT_PREFILL = (
    f"prefill|prefix|{'|'.join(_CONTINUING)}|(last|final) (message|role|turn)|end(ing|s)? with an? (user|model)"
)
_ABOUT_EFFORT = r"reasoning(_effort)?|think(ing)?|an invalid argument"  # the last is all that Gemini may say
_UNSUPPORTED = "unsupported|not supported|max_completion_tokens"


Family = Literal["openai", "open", "anthropic", "other"]
"""OpenAI or Azure; a server for open models; and the providers whose requests DSPy's engines write."""


@dataclass(frozen=True)
class Dialect:
    """What one server takes. A refusal gives another."""

    name: str
    family: Family
    adaptations: frozenset[str] = frozenset()

    def adapted(self, changes: set[str]) -> "Dialect":
        return replace(self, adaptations=self.adaptations | changes)

    def body(self, request: ChatRequest, limit: int | None) -> dict[str, Any]:
        """In OpenAI's terms, and without the user's `extra_body`."""
        speaks_openai = self.family in ("openai", "open")
        reasons = speaks_openai and bool(_REASONING_MODEL.match(self.name))
        effort = self._effort(request.reasoning)
        options: dict[str, Any] = {"reasoning_effort": effort, "seed": request.seed}
        takes_sampling = effort == "none" or not (reasons or (effort and self.family == "anthropic"))
        if takes_sampling and not _IGNORES_SAMPLING.match(self.name):
            options |= {"temperature": request.temperature, "top_p": request.top_p}
        if not reasons:
            options |= {"stop": list(request.stop) or None} | {key: getattr(request, key) for key in _PENALTIES}
        if speaks_openai:
            options |= {key: value for key, value in _NEUTRALS.items() if key in options and options[key] is None}
        else:
            options["top_k"] = request.top_k or None
        if self.family == "open" and not reasons:
            options |= _OPEN_SERVER_NEUTRALS | {"top_k": request.top_k or _OPEN_SERVER_NEUTRALS["top_k"]}
            options |= _CONTINUING if request.prefill else {}
            if request.reasoning != "default" and _NO_SWITCH not in self.adaptations:
                options["chat_template_kwargs"] = {"enable_thinking": request.reasoning != "none"}
        new_name = reasons or self.family == "openai" or _NEW_LIMIT_NAME in self.adaptations
        body = {
            "model": self.name,
            "messages": without_system_role(request.turns) if NO_SYSTEM_ROLE in self.adaptations else request.turns,
            _NEW_LIMIT_NAME if new_name else "max_tokens": limit,
            **{key: value for key, value in options.items() if f"no {key}" not in self.adaptations},
        }
        if request.reasoning not in ("none", "default"):
            body["reasoning_effort"] = request.reasoning  # the user's own level is never dropped
        return {key: value for key, value in body.items() if value is not None}

    def remedies(self, complaint: str, request: ChatRequest, body: dict[str, Any]) -> set[str]:
        """The changes that may satisfy a server that refused `body`. What the user asked for stays.

        A complaint may quote the whole request, so the changes that matter least are tried first.
        """

        def mentions(pattern: str) -> bool:
            return bool(re.search(rf"(?<![a-z_])({pattern})(?![a-z_])", complaint.lower()))

        def without(*keys: str) -> set[str]:
            return {f"no {key}" for key in keys if key in ours and mentions(key)}

        def when(change: str, applies: bool) -> set[str]:
            return {change} if applies else set()

        ours = body.keys() - request.extra_body.keys()
        # vLLM's complaint about the switch, for a Mistral tokenizer, names only `chat_template`.
        switch = when(
            _NO_SWITCH, "chat_template_kwargs" in ours and mentions("chat_template(_kwargs)?|enable_thinking")
        )
        effort = set()
        if "reasoning_effort" in ours and request.reasoning == "none" and mentions(_ABOUT_EFFORT):
            unknown = mentions("unrecognized|unknown|unexpected|unsupported parameter|extra_forbidden|not permitted")
            effort = {"no reasoning_effort" if unknown else f"no effort {body['reasoning_effort']}"}
        in_turn = [
            without(*_OPEN_SERVER_NEUTRALS) | switch,
            when(NO_PREFILL, bool(request.prefill) and mentions(_ABOUT_PREFILL)),
            effort,
            when(
                _NEW_LIMIT_NAME,
                self.family == "open" and "max_tokens" in ours and mentions("max_tokens") and mentions(_UNSUPPORTED),
            ),
            without(*_PENALTIES, "top_p"),
            when(
                NO_SYSTEM_ROLE,
                body["messages"][0]["role"] == "system" and mentions("system|alternate|developer instruction"),
            ),
            without("stop", "seed"),
            without("temperature"),
        ]
        return next((new for changes in in_turn if (new := changes - self.adaptations)), set())

    def _effort(self, level: str) -> str | None:
        """For `none`, the least effort that the server has not refused."""
        if level != "none":
            return None if level == "default" else level
        if "no reasoning_effort" in self.adaptations:
            return None
        return next((effort for effort in _LEAST_EFFORTS if f"no effort {effort}" not in self.adaptations), None)


def differences(request: ChatRequest, body: dict[str, Any], *, thought: bool) -> dict[str, Any]:
    """For `Reply.ran_with`."""
    sent, actual = body | request.extra_body, {}
    if request.temperature is not None and sent.get("temperature") is None:
        actual["temperature"] = "default"
    if request.reasoning == "none" and (effort := sent.get("reasoning_effort")) in REASONING_LEVELS[1:]:
        actual["reasoning"] = effort
    elif request.reasoning == "none" and thought:
        actual["reasoning"] = "default"
    return actual


def dropped_options(request: ChatRequest, body: dict[str, Any]) -> list[str]:
    """The sampling options that were asked for and are not in `body`. A model that takes no temperature has 1."""
    neutral = {"temperature": (0, 1), "top_p": (1,), "top_k": (0,), **dict.fromkeys(_PENALTIES, (0,))}
    asked = [name for name, values in neutral.items() if getattr(request, name) not in (None, *values)]
    return [name for name in asked if name not in body and name not in request.extra_body]
