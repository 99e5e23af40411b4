"""The fast path: one forward pass gives every running job its next token, or more of its prompt."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from tocad.models.local import attention
from tocad.models.local.blocks import Layout, layout_for, plan_blocks, rounded_up
from tocad.models.local.devices import best_device
from tocad.models.local.disk import PrefixFiles
from tocad.models.local.job import Job
from tocad.models.local.sampling import choose
from tocad.models.local.scheduler import Plan, Scheduler
from tocad.models.local.token_cache import TokenCache

_TOKENS_PER_ROW = 4  # of a step's budget
_LONGEST_DRAFT = 12
_FREE_TOKENS = 16 if best_device() == "cpu" else 512  # a step reads all the weights, so this many cost next to nothing


class TreeDecoder:
    def __init__(
        self, model: Any, cache: TokenCache, max_length: int | None = None, files: PrefixFiles | None = None
    ) -> None:
        self._model, self._cache, self._files = model, cache, files
        self.max_length = min(cache.capacity, max_length or cache.capacity)
        self.tokens_computed = self.drafts_rejected = 0
        self.layout = layout_for(model.get_input_embeddings().weight.device)
        self.draft_room = 256 if best_device() == "cpu" else 512
        """Drafted tokens per step, shared among its jobs. They pay even in a full step: a job's cache is read once."""
        self.reset()

    def reset(self) -> None:
        """Forget the cache. Jobs keep their tokens, so they go on where they were."""
        self._scheduler: Scheduler[Job] = Scheduler(self._cache.capacity, self._read_prefix)
        self._on_disk: dict[int, bool] = {}  # by hash, for each shared prefix that has been looked for

    def step(self, jobs: list[Job], max_rows: int) -> None:
        plan = self._scheduler.plan(jobs, max_rows * _TOKENS_PER_ROW)
        self._add_drafts(plan, len(jobs))
        logits = forward(self._model, self._cache, plan, self.layout)
        self.tokens_computed += len(plan.slots)
        wanted = [(job.decoding, len(job.generated) + n) for job, its in plan.ready.items() for n in range(len(its))]
        choices = iter(choose(logits, wanted, logits.dtype))
        for job, places in plan.ready.items():
            self._write_prefix(job)
            for place, token in enumerate(list(islice(choices, len(places)))):
                # A drafted token's scores count only if the model chose that token itself.
                if place and (job.reply.done() or job.generated[-1] != plan.tokens[places[place]]):
                    self.drafts_rejected += len(places) - place
                    job.has_strayed = True
                    break
                job.append(token)

    def _add_drafts(self, plan: Plan[Job], jobs: int) -> None:
        """A wrong guess costs as much as a token. So a reply that has gone its own way gets only the free ones."""
        if not plan.ready:
            return
        share, free = self.draft_room // jobs - 1, (_FREE_TOKENS - len(plan.slots)) // len(plan.ready)
        for job in plan.ready:
            room = self.max_length - len(job.prompt) - len(job.generated) - 1
            if (length := min(_LONGEST_DRAFT, room, share, free if job.has_strayed else share)) > 0:
                self._scheduler.add_draft(plan, job, job.draft()[:length])

    def _read_prefix(self, job: Job) -> None:
        """Also for one that was evicted: a run may have more prompts than the cache holds."""
        if not self._files or self._on_disk.get(hash(job.shared)) is False:
            return
        layers = self._files.read(job.shared)
        self._on_disk[hash(job.shared)] = layers is not None
        if layers is not None and (adopted := self._scheduler.adopt(list(job.shared))):
            positions, slots = torch.tensor(list(adopted.items())).T
            for own, kept in zip(self._cache.layers, layers, strict=True):
                own[slots] = kept[positions]

    def _write_prefix(self, job: Job) -> None:
        if self._files and not job.generated and self._on_disk.get(hash(job.shared)) is False:
            self._on_disk[hash(job.shared)] = True
            slots = torch.tensor(self._scheduler.slots_of(job)[: len(job.shared)])
            self._files.write(job.shared, [own[slots] for own in self._cache.layers])


def forward(model: Any, cache: TokenCache, plan: Plan[Any], layout: Layout) -> Tensor:
    """The scores at each ready job's places, in turn."""
    wanted = [place for places in plan.ready.values() for place in places] or [0]
    columns = [plan.tokens, plan.positions, list(plan.slots)]
    if layout == "few shapes":  # the extra tokens write to a slot that nobody reads
        spare = rounded_up(len(plan.slots)) - len(plan.slots)
        columns = [column + [filler] * spare for column, filler in zip(columns, (0, 0, cache.capacity), strict=True)]
        wanted += wanted[-1:] * (rounded_up(len(wanted)) - len(wanted))
    device = model.get_input_embeddings().weight.device
    tokens, positions, slots = torch.tensor(columns, device=device)
    with using_attention(model, attention.NAME):
        logits: Tensor = model(
            input_ids=tokens[None],
            position_ids=positions[None],
            use_cache=False,
            logits_to_keep=wanted,  # a list indexes any device. accelerate would move a tensor to the first
            tree_step=attention.Step(cache, slots, plan_blocks(plan.runs, device, layout)),
        ).logits[0]
    return logits


@contextmanager
def using_attention(model: Any, name: str) -> Iterator[None]:
    config = model.config.get_text_config()
    earlier, config._attn_implementation = config._attn_implementation, name
    try:
        yield
    finally:
        config._attn_implementation = earlier
