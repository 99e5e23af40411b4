"""Plain batched `generate`, for the models and the very long texts that the prefix tree cannot serve exactly."""

import sys
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from tocad.models.local.job import Job
from tocad.models.local.sampling import choose

_MAX_ROWS = 16  # every row holds its own copy of the prompt


class PaddedDecoder:
    max_length = sys.maxsize

    def __init__(self, model: Any) -> None:
        self._model = model
        model.generation_config = GenerationConfig()  # a folder's own decoding defaults never apply
        self.tokens_computed = self.drafts_rejected = 0

    def reset(self) -> None:
        """Nothing is kept between steps."""

    def step(self, jobs: list[Job], max_rows: int) -> None:
        """Run one batch to its end."""
        jobs = jobs[:_MAX_ROWS]
        rows = [job.tokens for job in jobs]
        width, device = max(map(len, rows)), self._model.get_input_embeddings().weight.device
        # A short row would otherwise drag a long one past the model's last position.
        longest_reply = min(job.decoding.max_tokens - len(job.generated) for job in jobs)
        context = getattr(self._model.config.get_text_config(), "max_position_embeddings", sys.maxsize)
        if width + max(job.decoding.max_tokens for job in jobs) <= context:
            longest_reply = max(job.decoding.max_tokens for job in jobs)

        def dictate(_ids: Tensor, scores: Tensor) -> Tensor:
            wanted = [(job.decoding, len(job.generated)) for job in jobs]
            for job, token in zip(jobs, choose(scores, wanted, self._model.config.dtype), strict=True):
                if not job.reply.done():
                    job.append(token)
            chosen = torch.tensor([[job.tokens[-1]] for job in jobs], device=device)
            return torch.zeros_like(scores).scatter_(1, chosen, 1.0)

        def finished(_ids: Tensor, _scores: Tensor, **_options: Any) -> Tensor:
            return torch.tensor([job.reply.done() for job in jobs], device=device)

        output = self._model.generate(
            input_ids=torch.tensor([[0] * (width - len(row)) + row for row in rows], device=device),
            attention_mask=torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows], device=device),
            max_new_tokens=longest_reply,
            do_sample=False,
            use_cache=True,
            pad_token_id=0,
            logits_processor=[dictate],
            stopping_criteria=[finished],
        )
        self.tokens_computed += output.numel() - len(rows)
