"""Thinking that arrives in a reply's text."""

import re

_NAME = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)"  # as in <think>, [THINK] and <seed:think>
# Then as control tokens, such as <|START_THINKING|> and Gemma's <|channel>thought.
_OPENING = re.compile(
    rf"\s*+(?:[<\[◁]{_NAME}[>\]▷]|<\|(?:(?:begin|start)_(?:of_)?)?{_NAME}\|>|<\|channel>(?:{_NAME})?)", re.IGNORECASE
)
_CLOSING = re.compile(rf"[<\[◁]/{_NAME}[>\]▷]|<\|(?:/|end_(?:of_)?){_NAME}\|>|<channel\|>", re.IGNORECASE)
# gpt-oss's harmony format. Decoders that skip special tokens leave only the words between the markers.
_CHANNEL = re.compile(r"<\|channel\|>(analysis|commentary|final)")
_BARE_FINAL_MARKER = "assistantfinal"
_HARMONY_END = re.compile(r"<\|(?:return|end)\|>\s*\Z")


def marks_thinking(token: str) -> bool:
    return bool(_OPENING.fullmatch(token) or _CLOSING.fullmatch(token))


def final_channel(text: str) -> str:
    """A harmony reply's last channel, which is empty if it never got past its analysis. Other text is unchanged."""
    if len(parts := _CHANNEL.split(text)) > 1:
        return "" if parts[-2] == "analysis" else _HARMONY_END.sub("", parts[-1].partition("<|message|>")[2])
    if text.lstrip().startswith("analysis") and _BARE_FINAL_MARKER in text:
        return text.rpartition(_BARE_FINAL_MARKER)[2]
    return text


def split_thinking(text: str, *, own_line: bool = False) -> tuple[str | None, str]:
    """The thinking, if there is a block of it, and what follows. Nothing follows a block that was never closed.

    With `own_line`, a tag counts only at a line's end or start, since a word of the question may look like one.
    """
    opening = _OPENING.match(text)
    if opening and own_line and not text.startswith("\n", opening.end()):
        opening = None
    start = opening.end() if opening else 0  # a chat template may have opened the block
    closings = [tag for tag in _CLOSING.finditer(text, start) if not own_line or text[tag.start() - 1] == "\n"]
    if closings:
        return text[start : closings[-1].start()], text[closings[-1].end() :]
    return (text[start:], "") if opening else (None, text)


def shows_thinking(text: str) -> bool:
    thinking, answer = split_thinking(text)
    if thinking is not None:  # with thinking off, some models write an empty block
        return bool(thinking.strip()) or not (answer or _CLOSING.search(text))
    return "<|channel|>" in text or bool(re.match(r"\s*analysis[A-Z]", text))


def first_stop(text: str, stops: tuple[str, ...]) -> int | None:
    """Stop strings apply to the answer, not to the thinking."""
    start = len(text) - len(split_thinking(text)[1].lstrip()) if _OPENING.match(text) else 0
    return min((at for stop in stops if (at := text.find(stop, start)) >= 0), default=None)
