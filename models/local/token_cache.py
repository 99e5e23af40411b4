"""The keys and values of cached tokens. `prefix_tree` says which slot holds which token."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor, nn


class TokenCache:
    """A tensor for each layer, in the order in which they first write. Its last slot is spare."""

    def __init__(
        self, capacity: int, dtype: torch.dtype, read_as: torch.dtype | None = None, like: Sequence[Tensor] = ()
    ) -> None:
        """`read_as` is the dtype in which attention computes, if not the model's.

        The tensors take their shapes and devices from those of `like`, or else from the first keys that are written.
        """
        self.capacity, self._dtype, self.read_as = capacity, dtype, read_as
        self.layers = list(map(self._empty_like, like))
        self._places: dict[nn.Module, int] = {}

    def write(self, layer: nn.Module, slots: Tensor, entries: Tensor) -> Tensor:
        """`entries` is tokens, key heads, key then value. Returns the layer's whole cache."""
        if (place := self._places.setdefault(layer, len(self._places))) == len(self.layers):
            self.layers.append(self._empty_like(entries))
        self.layers[place][slots] = entries.to(self._dtype)
        return self.layers[place]

    def _empty_like(self, entries: Tensor) -> Tensor:
        return entries.new_empty((self.capacity + 1, *entries.shape[1:]), dtype=self._dtype)


def bytes_per_slot(layers: Sequence[Tensor]) -> Counter[torch.device]:
    sizes: Counter[torch.device] = Counter()
    for tensor in layers:
        sizes[tensor.device] += tensor[0].nbytes
    return sizes
