"""From chat messages to token ids and back, with the model's own template."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import jinja2

from tocad.errors import ToCADError
from tocad.models.backend import Turn, without_system_role
from tocad.thinking import marks_thinking

# Some templates print today's date, which would change the results from day to day.
_TEMPLATE_DATE = date(2025, 7, 1)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_CUT = "\U000f0cad"  # private use: marks where users' text must not merge into a control token
# A template that passes this through unchanged does so with any plain text. It may trim others, or act on their tags.
_ANY_QUESTION = "\U000f0cae Aa  \t\"'&>\\ é\r\n\n\n0 \U000f0cae"
_PLAIN_TEXT = re.compile(r"(?!\s)[^<\[{/]+(?<!\s)")


class _Frame(NamedTuple):
    """What stands around a question."""

    shared: tuple[int, ...]
    before: str
    after: str


class ChatFormat:
    def __init__(self, tokenizer: Any, generation_config: Any) -> None:
        self._tokenizer = tokenizer
        # Any call through the wrapper turns off the padding and truncation that a tokenizer's file may ask for.
        # After that nothing changes it, so threads share it without a lock, for which hundreds would queue.
        tokenizer.encode("")
        template = tokenizer.get_chat_template() if tokenizer.chat_template else ""
        self._template = _TODAY.sub(lambda call: repr(_TEMPLATE_DATE.strftime(call[2])), template)
        added = tokenizer.added_tokens_decoder
        control = {id_: one for id_, one in added.items() if one.special and one.content not in ("<think>", "</think>")}
        self._hidden_ids = frozenset(id_ for id_, one in control.items() if not marks_thinking(one.content))
        self._control_text = re.compile("|".join(re.escape(one.content) for one in control.values()) or "(?!)")
        self._standing_apart = {
            one.content for one in control.values() if not (one.lstrip or one.normalized or one.single_word)
        }
        self._frame_for = lru_cache(256)(self._make_frame)
        self._opens_thinking = lru_cache(256)(lambda ending: self.decode(ending).rstrip().endswith("<think>"))
        self.has_system_role = self._accepts_system_role()
        listed = generation_config.eos_token_id
        ends = [*(listed if isinstance(listed, list) else [listed]), tokenizer.eos_token_id]
        # Some configs list only the end of a text, and the model would go on to write further turns.
        ends += [id_ for id_ in self.encode_text(self._text_after_a_reply().lstrip())[:1] if id_ in added]
        self.end_ids = frozenset(ends) - {None}

    def render(self, turns: list[Turn], reasoning: str = "none") -> str:
        if turns[-1]["role"] == "assistant":  # the model goes on from it
            return self.render(turns[:-1], reasoning) + ("" if self._template else " ") + turns[-1]["content"]
        if not self._template:  # a base model
            lines = [f"{turn['role'].title()}: {turn['content']}\n" for turn in turns]
            return f"{self._tokenizer.bos_token or ''}{''.join(lines)}Assistant:"
        text: str = self._tokenizer.apply_chat_template(
            turns, chat_template=self._template, tokenize=False, add_generation_prompt=True, **_switches(reasoning)
        )
        return text

    def encode(self, turns: list[Turn], reasoning: str = "none") -> list[int]:
        shared, own = self.encode_apart(turns, reasoning)
        return [*shared, *own]

    def encode_apart(self, turns: list[Turn], reasoning: str = "none") -> tuple[tuple[int, ...], list[int]]:
        """The instructions and demos, which many calls share; and the rest. The shared part is prepared once."""
        *earlier, last = turns
        key = tuple((turn["role"], turn["content"]) for turn in earlier)
        frame = self._frame_for(key, reasoning) if last["role"] == "user" else None
        if frame and _PLAIN_TEXT.fullmatch(last["content"]):
            return frame.shared, self._encode_pieces(frame.before + self._defused(last["content"]) + frame.after)
        ids = self._encode_pieces(self._prompt_text(turns, reasoning))
        shared = frame.shared if frame and tuple(ids[: len(frame.shared)]) == frame.shared else ()
        return shared, ids[len(shared) :]

    def _make_frame(self, earlier: tuple[tuple[str, str], ...], reasoning: str) -> _Frame | None:
        """None if the template changes a question's text."""
        turns = [{"role": role, "content": content} for role, content in (*earlier, ("user", _ANY_QUESTION))]
        head, *rest = self._prompt_text(turns, reasoning).split(_ANY_QUESTION)
        # No token spans the start of a control token, so the text can be cut there.
        cut = max([0, *(one.start() for one in self._control_text.finditer(head) if one[0] in self._standing_apart)])
        return _Frame(tuple(self._encode_pieces(head[:cut])), head[cut:], rest[0]) if len(rest) == 1 else None

    def _prompt_text(self, turns: list[Turn], reasoning: str) -> str:
        turns = turns if self.has_system_role else without_system_role(turns)
        try:
            return self.render([{**turn, "content": self._defused(turn["content"])} for turn in turns], reasoning)
        except jinja2.TemplateError as error:
            raise ToCADError(f"the model's chat template refuses the prompt: {error}") from error

    def _defused(self, text: str) -> str:
        return self._control_text.sub(lambda match: match[0][0] + _CUT + match[0][1:], text)

    def _encode_pieces(self, text: str) -> list[int]:
        return [id_ for piece in text.split(_CUT) if piece for id_ in self.encode_text(piece)]

    def encode_text(self, text: str) -> list[int]:
        """The template writes any BOS."""
        if self._tokenizer.is_fast:  # its wrapper takes longer than a question does, and starts threads
            return list(self._tokenizer.backend_tokenizer.encode(text, add_special_tokens=False).ids)
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def decode(self, ids: Sequence[int]) -> str:
        visible = [id_ for id_ in ids if id_ not in self._hidden_ids and id_ not in self.end_ids]
        return str(self._tokenizer.decode(visible, clean_up_tokenization_spaces=False))

    def decoder_after(self, prompt: list[int]) -> Callable[[list[int]], str]:
        """A template that opens a think block leaves the reply to close it, so the reply's text gets the opening."""
        opening = "<think>" if self._opens_thinking(tuple(prompt[-10:])) else ""
        return lambda ids: opening + self.decode(ids) if ids else opening

    def _text_after_a_reply(self) -> str:
        """After the last one: in gpt-oss, the token that ends earlier replies also ends thinking."""
        turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": _CUT}]
        try:
            text = self._template and self._tokenizer.apply_chat_template(
                turns, chat_template=self._template, tokenize=False
            )
            return text.partition(_CUT)[2]
        except jinja2.TemplateError:
            return ""

    def _accepts_system_role(self) -> bool:
        probe = [{"role": "system", "content": _CUT}, {"role": "user", "content": "?"}]
        try:
            return _CUT in self.render(probe)  # some templates drop the role in silence
        except jinja2.TemplateError:
            return False


def _switches(reasoning: str) -> dict[str, Any]:
    """Templates differ in the name that they read."""
    if reasoning == "default":
        return {}
    if reasoning == "none":
        return {"enable_thinking": False, "thinking": False}
    return {"enable_thinking": True, "thinking": True, "reasoning_effort": reasoning}
