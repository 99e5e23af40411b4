"""Continuous batching: each step gives every running job its next token, or more of its prompt."""

from typing import Any

import torch

from tocad.models.local import attention
from tocad.models.local.job import Job
from tocad.models.local.prefix_tree import Node, PrefixTree
from tocad.models.local.weights import free_memory

# Architectures whose attention the tree reproduces exactly; the tests compare each with `generate`.
_EXACT_TYPES = ("llama", "smollm3", "mistral", "qwen2", "qwen3", "gemma", "gemma3_text", "gpt2")
_TOKENS_PER_ROW = 4  # of a step's budget
_ROOM_TO_WRITE = 24  # slots kept free per running job when another is admitted


def can_serve(config: Any) -> bool:
    rope = str(getattr(config, "rope_parameters", ""))
    depends_on_length = "dynamic" in rope or "longrope" in rope
    causal = not getattr(config, "use_bidirectional_attention", False)
    return config.model_type in _EXACT_TYPES and causal and not depends_on_length


class TreeDecoder:
    def __init__(self, model: Any, cache_dtype: torch.dtype, capacity: int | None = None) -> None:
        self._model, config = model, model.config
        config._attn_implementation = attention.NAME
        self._device = model.get_input_embeddings().weight.device
        heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
        size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        slot_bytes = config.num_hidden_layers * 2 * heads * size * cache_dtype.itemsize
        most = 131_072 if self._device.type == "cuda" else 12_288
        self.max_length = capacity or max(1024, min(most, int(free_memory() * 0.4) // slot_bytes))
        shape = (config.num_hidden_layers, self.max_length, 2, heads, size)
        self._cache = torch.empty(shape, dtype=cache_dtype, device=self._device)
        self.tokens_computed = 0
        self.reset()

    def reset(self) -> None:
        """Forget the cache. Jobs keep their tokens, so they go on where they were."""
        self._tree = PrefixTree(self.max_length)
        self._paths: dict[Job, list[Node]] = {}

    def step(self, jobs: list[Job], max_rows: int) -> None:
        nodes, runs, ready = self._schedule(jobs[:max_rows], max_rows * _TOKENS_PER_ROW)
        columns = [(node.token, node.position, node.slot) for node in nodes]
        tokens, positions, slots = torch.tensor(columns, device=self._device).T
        logits = self._model(
            input_ids=tokens[None],
            position_ids=positions[None],
            use_cache=False,
            logits_to_keep=torch.tensor(list(ready.values()) or [0], device=self._device),
            tree_step=attention.Step(self._cache, slots, attention.plan_blocks(runs, self._device)),
        ).logits[0]
        self.tokens_computed += len(nodes)
        for job, row, best in zip(ready, logits, logits.argmax(-1).tolist(), strict=False):
            job.append(job.choose(row) if job.decoding.temperature else best)
            if job.reply.done():
                self._tree.release(self._paths.pop(job))

    def _schedule(self, jobs: list[Job], budget: int) -> tuple[dict[Node, int], list[attention.Run], dict[Job, int]]:
        """Oldest job first. Returns the nodes to compute, their runs, and where each job's logits lie."""
        nodes: dict[Node, int] = {}
        runs, ready = [], {}
        for job in jobs:
            tokens = job.prompt + job.generated
            if len(nodes) >= budget or (job not in self._paths and not self._admit(job, tokens)):
                break
            path, start = self._paths[job], len(nodes)
            self._tree.follow(path, tokens)
            if len(path) == len(tokens):
                nodes.setdefault(path[-1], start)  # cached, but its logits are not
            while len(path) < len(tokens) and len(nodes) < budget and self._make_room(job):
                node = self._tree.grow(path, tokens[len(path)])
                nodes[node] = len(nodes)
            if len(nodes) > start:
                runs.append(attention.Run(path, start, len(nodes) - start))
            if len(path) == len(tokens):
                ready[job] = nodes[path[-1]]
        return nodes, runs, ready

    def _admit(self, job: Job, tokens: list[int]) -> bool:
        path: list[Node] = []
        self._tree.follow(path, tokens)
        if len(tokens) - len(path) + _ROOM_TO_WRITE * len(self._paths) > self._tree.available:
            self._tree.release(path)
            return False
        self._paths[job] = path
        return True

    def _make_room(self, job: Job) -> bool:
        """When the cache is full, younger jobs give up their slots and are admitted again later."""
        while not self._tree.available:
            youngest = next(reversed(self._paths))
            if youngest is job:
                return False
            self._tree.release(self._paths.pop(youngest))
        return True
