"""Conversions between DSPy's requests and plain chat turns, shared by every engine."""

from dspy.lm15 import Message, Request, Response, Usage

from tocad.errors import ToCADError

Turn = dict[str, str]


def chat_turns(request: Request) -> list[Turn]:
    turns = [{"role": "system", "content": request.system}] if request.system else []
    turns += [{"role": message.role, "content": message.text} for message in request.messages]
    if request.tools or not all(isinstance(turn["content"], str) for turn in turns):
        raise ToCADError("this LM takes text only: no images, audio or native tool calls")
    return turns


def without_system_role(turns: list[Turn]) -> list[Turn]:
    """Move the instructions into the first user turn."""
    if turns[0]["role"] != "system":
        return turns
    system, first, *rest = turns
    return [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]


def text_response(request: Request, text: str, *, truncated: bool, tokens_in: int, tokens_out: int) -> Response:
    return Response(
        id=None,
        model=request.model,
        message=Message.assistant(text),
        finish_reason="length" if truncated else "stop",
        usage=Usage(input_tokens=tokens_in, output_tokens=tokens_out),
    )
