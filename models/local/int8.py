"""Replacements for `nn.Linear` with int8 weights, on PyTorch's own kernels."""

import warnings
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from tocad.models.local.devices import best_device, best_dtype, has_avx2_alone

# FBGEMM takes its weights only as a quantized tensor. Those are deprecated, but our range of torch has them.
warnings.filterwarnings("ignore", "torch.quantize_per_tensor.*deprecated", module=__name__)

_FBGEMM_OUTPUTS = 3072
_MPS_MULTIPLE = 32  # its kernel takes no other sizes
_ZERO = 128  # the kernels take unsigned activations, so this level stands for zero


class Levels(NamedTuple):
    """A layer's input as its kernel takes it, with a scale per token."""

    rows: Tensor
    scales: Tensor


class SharedInput:
    """Quantizes an input once for all the projections that read it, such as the query's, key's and value's."""

    def __init__(self, readers: int = 1) -> None:
        self._readers = readers
        self._held: tuple[Tensor, Levels, int] | None = None

    def levels_of(self, x: Tensor) -> Levels:
        held = self._held
        _, levels, reads = held if held and held[0] is x else (x, _quantize_input(x), 0)
        self._held = (x, levels, reads + 1) if reads + 1 < self._readers else None
        return levels


class Int8Linear(nn.Module):
    """Integer products on x86, scaled per output channel and per token.

    A few activation channels are hundreds of times larger than the rest and would take the whole
    8-bit range. Rotating both operands by one orthogonal matrix spreads them out and leaves the
    product unchanged (the idea of QuaRot, arXiv 2404.00456).
    """

    @staticmethod
    def method() -> str:
        """Names the cached weights: change it with `quantize`."""
        return f"levels up to {top_level()}, rotated in blocks of up to 128"

    @staticmethod
    def quantize(weight: Tensor) -> tuple[Tensor, Tensor]:
        return _quantize_weight(weight, top_level(), rotate=True)

    def __init__(self, levels: Tensor, scales: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.product = kernels()[0](levels, scales)
        self.bias, self.input = bias, SharedInput()

    def forward(self, x: Tensor) -> Tensor:
        rows, row_scales = self.input.levels_of(x)
        result = self.product(rows).mul_(row_scales).view(*x.shape[:-1], -1)
        return result if self.bias is None else result.add_(self.bias)


class _OneDnnProduct:
    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        self.packed, self.scales = torch.ops.onednn.qlinear_prepack(levels, None), scales.clone()  # frees a mapped file
        self.zeros = torch.zeros(len(levels), dtype=torch.long)
        # Told of a zero point, oneDNN may sum the weights on every call. A bias does its work instead.
        self.offsets = -_ZERO * scales * torch.cat([block.sum(1, dtype=torch.int32) for block in levels.split(64)])

    @staticmethod
    def prepare(rows: Tensor) -> Tensor:
        """`rows` holds values from -127 to 127."""
        return rows.add_(_ZERO + 0.5).to(torch.uint8)  # the cast rounds down

    def __call__(self, rows: Tensor) -> Tensor:
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            rows, 1.0, 0, self.packed, self.scales, self.zeros, self.offsets, 1.0, 0, torch.float32, "none", [], ""
        )
        return result


class _FbgemmProduct:
    """The same product. With AVX2 alone, oneDNN takes three times as long on the few rows of a nearly empty step."""

    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        def packed(levels: Tensor, scales: Tensor) -> Any:
            zeros = torch.zeros(len(levels), dtype=torch.long)
            weight = torch._make_per_channel_quantized_tensor(levels, scales.double(), zeros, 0)
            return torch.ops.quantized.linear_prepack(weight, None)

        # It packs down the columns, which misses the CPU's cache: whole, a tall layer takes up to four times as long.
        parts = -(-len(levels) // _FBGEMM_OUTPUTS)
        self.parts = list(map(packed, levels.chunk(parts), scales.chunk(parts)))

    @staticmethod
    def prepare(rows: Tensor) -> Tensor:
        return rows  # it rounds them itself

    def __call__(self, rows: Tensor) -> Tensor:
        product = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        results: list[Tensor] = [product(rows, 1.0, _ZERO, part) for part in self.parts]
        return torch.cat(results, 1) if len(results) > 1 else results[0]


class Int8WeightLinear(nn.Module):
    """int8 weights with float activations, for hardware without oneDNN. Saves memory, not time."""

    @staticmethod
    def method() -> str:
        return "8 bits"

    @staticmethod
    def quantize(weight: Tensor) -> tuple[Tensor, Tensor]:
        return _quantize_weight(weight, 127, rotate=False)

    def __init__(self, levels: Tensor, scales: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.outputs, (more_outputs, self.more_inputs) = len(levels), (-size % _MPS_MULTIPLE for size in levels.shape)
        if more_outputs or self.more_inputs:
            levels, scales = pad(levels, (0, self.more_inputs, 0, more_outputs)), pad(scales, (0, more_outputs))
        self.levels, self.scales = nn.Buffer(levels), nn.Buffer(scales)
        self.bias = None if bias is None else nn.Buffer(bias)
        # On CUDA, PyTorch's int8 product uses no tensor cores, so the weights are widened for one that does.
        self.half_dtype = getattr(torch, best_dtype()) if best_device() == "cuda" else None

    def forward(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        rows = (pad(rows, (0, self.more_inputs)) if self.more_inputs else rows).contiguous()
        if self.half_dtype is None:
            result = torch._weight_int8pack_mm(rows, self.levels, self.scales)
        else:
            weight = self.levels * self.scales.to(self.half_dtype)[:, None]
            largest = _scales(rows, 1)  # float16 cannot hold every model's activations
            result = ((rows / largest).to(self.half_dtype) @ weight.T) * largest
        result = result[:, : self.outputs].reshape(*x.shape[:-1], -1)
        return result if self.bias is None else result.add_(self.bias)


def share_inputs(model: nn.Module) -> None:
    for module in model.modules():
        for names in (("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj")):
            readers = [one for name in names if isinstance(one := getattr(module, name, None), Int8Linear)]
            shared = SharedInput(len(readers))
            for reader in readers:
                reader.input = shared


@cache
def top_level() -> int:
    """The weights' largest level. Without VNNI, x86 sums pairs of products in 16 bits, which 127 would overflow."""
    size = 256
    product = kernels()[0](torch.full((size, size), 127, dtype=torch.int8), torch.ones(size))
    # The fullest sum, also for a single row, which may have a kernel of its own.
    sums = torch.cat([product(product.prepare(torch.full((rows, size), 127.0))) for rows in (1, 64)])
    return 127 if (sums == size * 127 * 127).all() else 63


Kernel = type[_OneDnnProduct | _FbgemmProduct]


@cache
def kernels() -> list[Kernel]:
    """Those that suit this CPU. The first is used."""
    return [_FbgemmProduct, _OneDnnProduct] if has_avx2_alone() else [_OneDnnProduct]


def _quantize_input(x: Tensor) -> Levels:
    rows = _rotate(x.reshape(-1, x.shape[-1]))
    scales = _scales(rows, 127)
    return Levels(kernels()[0].prepare(rows.div_(scales)), scales)


def _quantize_weight(weight: Tensor, top: int, *, rotate: bool) -> tuple[Tensor, Tensor]:
    levels, scales = torch.empty_like(weight, dtype=torch.int8), torch.empty(len(weight), 1, device=weight.device)
    step = max(1, 2 ** (18 if weight.is_cpu else 25) // weight.shape[1])  # on a CPU, blocks that stay in its cache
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
    # oneDNN's product, since in MKL's a row's last bits depend on how many rows there are.
    rotated: Tensor = torch.ops.mkldnn._linear_pointwise(
        rows.reshape(-1, block), _hadamard(block), None, "none", [], ""
    )
    return rotated.view(rows.shape)


@cache
def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5, matrix)
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(matrix, 128)
    return packed
