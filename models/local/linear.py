"""Replacements for `nn.Linear` and `nn.Embedding` that compute in float32, faster or in less memory."""

import torch
from torch import Tensor, nn


class PackedLinear(nn.Module):
    """float32, laid out once for oneDNN: about twice as fast on batches of 8 to 64 tokens."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.float(), 128)
        self.bias = bias

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, "none", [], "")
        return result


class WidenedLinear(nn.Module):
    """float32 arithmetic on weights that stay bfloat16 in memory. Widening loses nothing."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.stored, self.bias = weight, bias

    def forward(self, x: Tensor) -> Tensor:
        columns = x.reshape(-1, x.shape[-1]).T
        result = x.new_empty(len(self.stored), columns.shape[1])
        rows = max(1, 2**22 // x.shape[-1])  # 16 MB at a time
        wide = x.new_empty(min(rows, len(self.stored)), x.shape[-1])
        for block, out in zip(self.stored.split(rows), result.split(rows), strict=True):
            torch.mm(wide[: len(block)].copy_(block), columns, out=out)
        result = result.T.contiguous().view(*x.shape[:-1], -1)
        return result if self.bias is None else result.add_(self.bias)


class WidenedEmbedding(nn.Module):
    """A table that stays as it was stored. Its rows become float32 as they are read."""

    def __init__(self, weight: Tensor, scale: float) -> None:
        super().__init__()
        self.weight, self.scale = nn.Parameter(weight, requires_grad=False), scale

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.weight).float() * self.scale
