"""From DSPy's messages to plain chat turns."""

import json
from typing import Any

from dspy.lm15 import Request

from tocad.models.backend import Turn

NOT_TEXT = "(not text)"
_TEXTUAL = ("text", "thinking", "tool_call", "tool_result")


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
