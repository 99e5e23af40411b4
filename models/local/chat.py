"""From chat messages to token ids and back, with the model's own template."""

import re
import threading
from collections.abc import Callable
from datetime import date
from typing import Any

import jinja2

from tocad.errors import ToCADError
from tocad.models.backend import Turn, without_system_role

# Some templates print today's date, which would change the results from day to day.
_TEMPLATE_DATE = date(2025, 7, 1)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_CUT = "\U000f0cad"  # private use: marks where users' text must not merge into a control token


class ChatFormat:
    def __init__(self, tokenizer: Any, generation_config: Any) -> None:
        self._tokenizer = tokenizer
        self._lock = threading.Lock()  # fast tokenizers are not thread-safe
        template = tokenizer.get_chat_template() if tokenizer.chat_template else ""
        self._template = _TODAY.sub(lambda call: repr(_TEMPLATE_DATE.strftime(call[2])), template)
        ends = generation_config.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        self.end_ids = frozenset({*ends, tokenizer.eos_token_id} - {None})
        control = {
            index: token.content
            for index, token in tokenizer.added_tokens_decoder.items()
            if token.special and token.content not in ("<think>", "</think>")
        }
        self._hidden_ids = frozenset(control)
        self._control_text = re.compile("|".join(map(re.escape, control.values())) or "(?!)")
        self.has_system_role = self._accepts_system_role()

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
        if not self.has_system_role:
            turns = without_system_role(turns)
        turns = [{**turn, "content": self._control_text.sub(_cut, turn["content"])} for turn in turns]
        try:
            pieces = self.render(turns, reasoning).split(_CUT)
        except jinja2.TemplateError as error:
            raise ToCADError(f"the model's chat template refuses the prompt: {error}") from error
        return [id_ for piece in pieces for id_ in self.encode_text(piece)]

    def encode_text(self, text: str) -> list[int]:
        with self._lock:  # the template writes any BOS
            return list(self._tokenizer.encode(text, add_special_tokens=False))

    def decode(self, ids: list[int]) -> str:
        visible = [id_ for id_ in ids if id_ not in self._hidden_ids and id_ not in self.end_ids]
        with self._lock:
            text: str = self._tokenizer.decode(visible, clean_up_tokenization_spaces=False)
        return text

    def decoder_after(self, prompt: list[int]) -> Callable[[list[int]], str]:
        """A template that opens a think block leaves the reply to close it, so the reply's text gets the opening."""
        opening = "<think>" if self.decode(prompt[-16:]).rstrip().endswith("<think>") else ""
        return lambda ids: opening + self.decode(ids)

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


def _cut(match: re.Match[str]) -> str:
    return match[0][0] + _CUT + match[0][1:]
