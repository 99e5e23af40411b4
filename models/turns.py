"""Between DSPy's requests and responses, and the plain data that is sent and stored."""

import json
from typing import Any

from dspy._vendor.lm15.serde import config_from_dict, config_to_dict
from dspy.lm15 import Message, Request, Response, Usage

from tocad.files import digest
from tocad.models.backend import Finish, Reply, Turn
from tocad.models.secrets import hidden

NOT_TEXT = "(not text)"
_TEXTUAL = ("text", "thinking", "tool_call", "tool_result")
_DSPY_FINISHES = {"thinking": "length", "filtered": "content_filter", "aborted": "error"}


def is_text(request: Request) -> bool:
    parts = [part for message in request.messages for part in message.parts]
    parts += [inner for part in parts if part.type == "tool_result" for inner in part.content]
    return isinstance(request.system, str | None) and not request.tools and all(p.type in _TEXTUAL for p in parts)


def chat_turns(request: Request) -> list[Turn]:
    """`dspy.ReAct` writes its earlier steps as tool calls and results, whatever the model. They become text."""
    system = request.system if isinstance(request.system, str | None) else NOT_TEXT
    turns = [{"role": "system", "content": system}] if system else []
    after_result = False
    for message in request.messages:
        role, text = "user" if message.role == "tool" else message.role, _as_text(message.parts)
        if after_result and role == "user":  # chat templates may insist that the roles alternate
            turns[-1]["content"] += f"\n\n{text}"
        else:
            turns.append({"role": role, "content": text})
        after_result = message.role == "tool"
    return turns


def options_of(request: Request) -> dict[str, Any]:
    """All that a request holds beside its `chat_turns`, in a form that can be stored."""
    options: dict[str, Any] = config_to_dict(request.config)
    options |= {name: hidden(options[name]) for name in ("extensions", "user_id") if name in options}
    return options if is_text(request) else options | {NOT_TEXT: digest(repr(request))}


def request_from(model: str, turns: list[Turn], options: dict[str, Any], extensions: Any) -> Request:
    system = turns[0]["content"] if turns[0]["role"] == "system" else None
    messages = tuple(getattr(Message, turn["role"])(turn["content"]) for turn in turns if turn["role"] != "system")
    config = config_from_dict(options | {"extensions": extensions, "user_id": None})
    return Request(model=model, system=system, messages=messages, config=config)


def response_from(model: str, reply: Reply) -> Response:
    return Response(
        id=None,
        model=model,
        message=Message.assistant("" if reply.finish == "filtered" else reply.text),
        finish_reason=_DSPY_FINISHES.get(reply.finish, reply.finish),
        usage=Usage(input_tokens=reply.tokens_in, output_tokens=reply.tokens_out),
    )


def reply_from(response: Response, finish: Finish) -> Reply:
    usage = response.usage
    tokens = usage.input_tokens, usage.output_tokens, usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    thought = bool(usage.reasoning_tokens) or any(part.type == "thinking" for part in response.message.parts)
    return Reply(text_of(response), finish, *tokens).having_thought(thought)


def text_of(response: Response) -> str:
    return "".join(part.text for part in response.message.parts if part.type == "text")


def _as_text(parts: Any) -> str:
    texts = []
    for part in parts:
        if part.type == "text":
            texts.append(part.text)
        elif part.type == "tool_result":
            texts.append(f"Result of {part.name or 'the tool'}: {_as_text(part.content)}")
        elif part.type not in _TEXTUAL:
            texts.append(NOT_TEXT)
    if calls := [{"name": part.name, "args": part.input} for part in parts if part.type == "tool_call"]:
        # As DSPy's default adapter asks a model to write them.
        texts.append(f"<tool_calls>\n{json.dumps({'tool_calls': calls}, ensure_ascii=False)}\n</tool_calls>")
    return "\n".join(texts)
