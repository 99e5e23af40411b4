"""The keys and values of cached tokens. `prefix_tree` says which slot holds which token."""

from collections import Counter

import torch
from torch import Tensor, nn


class TokenCache:
    """Each layer's tensor takes its shape and device from the first keys that the layer writes."""

    def __init__(self, capacity: int, dtype: torch.dtype, read_as: torch.dtype | None = None) -> None:
        """`read_as` is the dtype in which attention computes, if not the model's."""
        self.capacity, self._dtype, self.read_as = capacity, dtype, read_as
        self.layers: dict[nn.Module, Tensor] = {}

    def write(self, layer: nn.Module, slots: Tensor, entries: Tensor) -> Tensor:
        """`entries` is tokens, key heads, key then value. Returns the layer's whole cache."""
        if layer not in self.layers:
            self.layers[layer] = entries.new_empty((self.capacity, *entries.shape[1:]), dtype=self._dtype)
        self.layers[layer][slots] = entries.to(self._dtype)
        return self.layers[layer]

    def with_capacity(self, capacity: int) -> "TokenCache":
        """An empty cache for the same layers."""
        other = TokenCache(capacity, self._dtype, self.read_as)
        other.layers = {layer: own.new_empty((capacity, *own.shape[1:])) for layer, own in self.layers.items()}
        return other

    def bytes_per_slot(self) -> Counter[torch.device]:
        sizes: Counter[torch.device] = Counter()
        for tensor in self.layers.values():
            sizes[tensor.device] += tensor[0].nbytes
        return sizes
