"""Thinking that arrives in a reply's text."""

import re

_NAME = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)"  # as in <think>, [THINK] and <seed:think>
_OPENING = re.compile(rf"\s*+[<\[◁]{_NAME}[>\]▷]", re.IGNORECASE)
_CLOSING = re.compile(rf"[<\[◁]/{_NAME}[>\]▷]", re.IGNORECASE)
# gpt-oss's harmony format. Decoders that skip special tokens leave only the words between the markers.
_FINAL_MARKER = "<|channel|>final"
_BARE_FINAL_MARKER = "assistantfinal"
_HARMONY_END = re.compile(r"<\|(?:return|end)\|>\s*\Z")


def final_channel(text: str) -> str:
    """A harmony reply's final channel, which is empty if it never got there. Other text is unchanged."""
    if _FINAL_MARKER in text:
        return _HARMONY_END.sub("", text.rpartition(_FINAL_MARKER)[2].partition("<|message|>")[2])
    if text.lstrip().startswith("analysis") and _BARE_FINAL_MARKER in text:
        return text.rpartition(_BARE_FINAL_MARKER)[2]
    return "" if "<|channel|>analysis" in text else text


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
