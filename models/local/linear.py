"""Replacements for `nn.Linear` that are smaller or faster, all on PyTorch's own kernels."""

import warnings
from functools import cache

import torch
from torch import Tensor, nn

from tocad.models.local.devices import best_device, best_dtype, has_avx2_alone

# FBGEMM takes its weights only as a quantized tensor. Those are deprecated, but our range of torch has them.
warnings.filterwarnings("ignore", "torch.quantize_per_tensor.*deprecated", module=__name__)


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


class Int8Linear(nn.Module):
    """Integer products on x86, scaled per output channel and per token.

    A few activation channels are hundreds of times larger than the rest and would take the whole
    8-bit range. Rotating both operands by one orthogonal matrix spreads them out and leaves the
    product unchanged (the idea of QuaRot, arXiv 2404.00456).
    """

    METHOD = "7 bits, rotated in blocks of up to 128"  # names the cached weights: change it with `quantize`

    @staticmethod
    def quantize(weight: Tensor) -> tuple[Tensor, Tensor]:
        # 63, not 127: without VNNI, x86 sums pairs of products in 16 bits, which would saturate.
        return _quantize_weight(weight, 63, rotate=True)

    def __init__(self, levels: Tensor, scales: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.product = (_FbgemmProduct if has_avx2_alone() else _OneDnnProduct)(levels, scales)
        self.bias = bias

    def forward(self, x: Tensor) -> Tensor:
        rows = _rotate(x.reshape(-1, x.shape[-1]))
        scales = _scales(rows, 127)
        result = self.product(rows.div_(scales).round_()).mul_(scales).view(*x.shape[:-1], -1)
        return result if self.bias is None else result.add_(self.bias)


class _OneDnnProduct:
    """Multiplies rows of whole numbers, from -127 to 127, by the weights."""

    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        self.packed, self.scales = torch.ops.onednn.qlinear_prepack(levels, None), scales.clone()  # frees a mapped file
        self.zeros = torch.zeros(len(levels), dtype=torch.long)

    def __call__(self, rows: Tensor) -> Tensor:
        unsigned = rows.to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return result


class _FbgemmProduct:
    """The same product. With AVX2 alone, oneDNN takes three times as long on the few rows of a nearly empty step."""

    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        zeros = torch.zeros(len(levels), dtype=torch.long)
        weight = torch._make_per_channel_quantized_tensor(levels, scales.double(), zeros, 0)
        self.packed = torch.ops.quantized.linear_prepack(weight, None)

    def __call__(self, rows: Tensor) -> Tensor:
        result: Tensor = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(rows, 1.0, 128, self.packed)
        return result


class Int8WeightLinear(nn.Module):
    """int8 weights with float activations, for hardware without oneDNN. Saves memory, not time."""

    METHOD = "8 bits"

    @staticmethod
    def quantize(weight: Tensor) -> tuple[Tensor, Tensor]:
        return _quantize_weight(weight, 127, rotate=False)

    def __init__(self, levels: Tensor, scales: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.levels = nn.Buffer(levels)
        self.scales = nn.Buffer(scales)
        self.bias = None if bias is None else nn.Buffer(bias)
        # On CUDA, PyTorch's int8 product uses no tensor cores, so the weights are widened for one that does.
        self.half_dtype = getattr(torch, best_dtype()) if best_device() == "cuda" else None

    def forward(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1]).contiguous()
        if self.half_dtype is None:
            result = torch._weight_int8pack_mm(rows, self.levels, self.scales)
        else:
            weight = self.levels * self.scales.to(self.half_dtype)[:, None]
            result = (rows.to(self.half_dtype) @ weight.T).float()
        result = result.view(*x.shape[:-1], -1)
        return result if self.bias is None else result.add_(self.bias)


def _quantize_weight(weight: Tensor, top: int, *, rotate: bool) -> tuple[Tensor, Tensor]:
    levels, scales = torch.empty_like(weight, dtype=torch.int8), torch.empty(len(weight), 1)
    step = max(1, 2**18 // weight.shape[1])  # blocks that stay in the CPU's cache
    for start in range(0, len(weight), step):
        rows = slice(start, start + step)
        block = _rotate(weight[rows].float()) if rotate else weight[rows].float()
        scales[rows] = _scales(block, top)
        levels[rows] = block.div(scales[rows]).round_()
    return levels, scales.flatten()


def _scales(rows: Tensor, top: int) -> Tensor:
    largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    return largest.clamp_min_(1e-12) / top


def _rotate(rows: Tensor) -> Tensor:
    width = rows.shape[-1]
    block = min(128, width & -width)  # the largest power of two that divides the width
    return (rows.reshape(-1, block) @ _hadamard(block)).view(rows.shape)


@cache
def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5, matrix)
    return matrix
