"""Thinking that arrives in a reply's text."""

import re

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


def shows_thinking(text: str) -> bool:
    before, closed, _ = text.partition("</think>")
    if closed:  # with thinking off, some models write an empty block
        return bool(before.replace("<think>", "").strip())
    return text.lstrip().startswith("<think>") or "<|channel|>" in text or bool(re.match(r"\s*analysis[A-Z]", text))


def first_stop(text: str, stops: tuple[str, ...]) -> int | None:
    start = 0
    if text.lstrip().startswith("<think>"):  # stop strings apply to the answer, not to the thinking
        answer = text.partition("</think>")[2].lstrip()
        start = len(text) - len(answer)
    return min((at for stop in stops if (at := text.find(stop, start)) >= 0), default=None)
