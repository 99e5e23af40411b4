"""Hidden states, attention and next-token scores of a local model. The arithmetic, without figures."""

import copy
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from tocad.data.letters import letters_of
from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.evals.analysis.diagnosis import true_edit
from tocad.models.local.fast_path import other_layers
from tocad.models.local.loaded import Loaded
from tocad.models.local.tree_decoder import using_attention
from tocad.signatures.tasks import KNOWN_TASKS

_BATCH = 16
_INSTRUCTION = "Do what is asked to the letters of the word. Reply with the result alone, written the same way."


class Reader:
    def __init__(self, loaded: Loaded) -> None:
        self._model, self._chat, self.tokenizer = loaded.model, loaded.chat, loaded.tokenizer
        self._has_plain_cache = loaded.no_fast_path is None
        self._device = self._model.get_input_embeddings().weight.device

    def token_text(self, token: int) -> str:
        return str(self.tokenizer.decode([token]))

    def last_states(self, texts: Sequence[str]) -> Tensor:
        """Each text's last token's hidden state: texts, layers (the embedding first), width."""
        states = []
        for start in range(0, len(texts), _BATCH):
            ids, mask = self._padded([self.tokenizer.encode(text) for text in texts[start : start + _BATCH]])
            with self._stock_attention():
                hidden = self._model.base_model(
                    ids, attention_mask=mask, use_cache=False, output_hidden_states=True
                ).hidden_states
            rows, last = torch.arange(len(ids)), mask.sum(1) - 1
            states.append(torch.stack([layer.cpu()[rows, last.cpu()] for layer in hidden], 1).float())
        return torch.cat(states)

    def attention(self, text: str) -> tuple[list[str], Tensor]:
        """The tokens, and the head-averaged weights: layers, queries, keys."""
        ids = self.tokenizer.encode(text)
        with self._stock_attention():
            maps = self._model.base_model(self._padded([ids])[0], output_attentions=True).get("attentions")
        # In a mixed model, only some layers attend.
        if not (maps := [layer for layer in maps or () if layer is not None and layer.shape[-2:] == (len(ids),) * 2]):
            raise ToCADError(
                f"this model has no attention to map: its layers are {other_layers(self._model) or 'of another kind'}"
            )
        return [self.token_text(token) for token in ids], torch.stack(
            [layer[0].float().mean(0).cpu() for layer in maps]
        )

    def first_token(self, row: Row, *, atomized: bool) -> tuple[list[int], int]:
        """A one-demo prompt for a deletion, and the first token of its true answer as that form writes it."""
        gap, wording = " " if atomized else "", KNOWN_TASKS[row["task"]]
        demo = wording.solved[0]

        def question(word: str, target: str) -> str:
            return wording.question.format(word=gap.join(letters_of(word)), target=target)

        prompt = self._chat.encode(
            [
                {"role": "system", "content": _INSTRUCTION},
                {"role": "user", "content": question(demo["word"], demo["target"])},
                {"role": "assistant", "content": gap.join(demo["answer"])},
                {"role": "user", "content": question(row["word"], row["target"])},
            ]
        )
        answer = gap.join(true_edit(row))
        if not answer:
            return prompt, self.tokenizer.eos_token_id
        lead = "" if self.tokenizer.chat_template else " "  # a base model writes "Assistant: answer"
        return prompt, self.tokenizer.encode(lead + answer, add_special_tokens=False)[0]

    def next_logits(self, prompts: Sequence[list[int]]) -> Iterator[Tensor]:
        """The scores that follow each prompt. What the prompts share is computed once."""
        if not self._has_plain_cache:  # a recurrent or convolution state cannot be copied to a batch in one known way
            for prompt in prompts:
                with self._stock_attention():
                    logits = self._model(self._padded([prompt])[0], use_cache=False).logits
                yield logits[0, -1].float().cpu()
            return
        columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
        differing = (place for place, column in enumerate(columns) if len(set(column)) > 1)
        shared = next(differing, min(map(len, prompts)) - 1)
        with self._stock_attention():
            prefix = shared and self._model.base_model(self._padded([prompts[0][:shared]])[0], use_cache=True).cache
        for start in range(0, len(prompts), _BATCH):
            ids, mask = self._padded(prompts[start : start + _BATCH])
            with self._stock_attention():
                cache: Any = copy.deepcopy(prefix) if shared else None
                if cache is not None:
                    cache.batch_repeat_interleave(len(ids))
                ends, place = (mask.sum(1) - 1 - shared).unique(return_inverse=True)
                logits = self._model(
                    ids[:, shared:], attention_mask=mask, cache=cache, logits_to_keep=ends.tolist()
                ).logits
            yield from logits.cpu()[torch.arange(len(ids)), place.cpu()].float()

    def _padded(self, rows: Sequence[list[int]]) -> tuple[Tensor, Tensor]:
        """On the right, so that real tokens keep their positions."""
        width = max(map(len, rows))
        ids = torch.tensor([row + [0] * (width - len(row)) for row in rows], device=self._device)
        return ids, torch.tensor([[1] * len(row) + [0] * (width - len(row)) for row in rows], device=self._device)

    @contextmanager
    def _stock_attention(self) -> Iterator[None]:
        """Fused attention returns no weights."""
        with using_attention(self._model, "eager"), torch.inference_mode():
            yield


def with_spaces(word: str, percent: int) -> str:
    """Spaces in floor((L - 1) * percent / 100) of the word's gaps. A higher share adds to a lower one's."""
    letters = letters_of(word)
    gaps = list(range(1, len(letters)))
    random.Random(word).shuffle(gaps)
    chosen = set(gaps[: len(gaps) * percent // 100])
    return "".join(" " * (place in chosen) + letter for place, letter in enumerate(letters))
