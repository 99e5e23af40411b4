"""The hardware: which device and dtype suit it, how much memory is free, and putting a model on it."""

import platform
import re
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import psutil
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from tocad.errors import ToCADError, option

_GPU_SHARE_FOR_WEIGHTS = 0.85  # the rest is for the token cache and a step's own tensors


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def device_name() -> str:
    """As much of the hardware as changes its rounding, and so a model's replies."""
    if best_device() == "cuda":
        return f"cuda, {torch.cuda.get_device_name()}"
    if best_device() == "mps":
        return "mps"
    features = torch.cpu.get_capabilities()
    extras = [name for name in ("avx512_vnni", "avx_vnni", "amx_int8") if features.get(name)]
    return ", ".join(["cpu", platform.machine().lower(), torch.backends.cpu.get_cpu_capability().lower(), *extras])


def has_onednn() -> bool:
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    return best_device() == "cpu" and x86 and torch.backends.mkldnn.is_available()


def has_avx2_alone() -> bool:
    """Neither AVX-512 nor VNNI."""
    features = torch.cpu.get_capabilities()
    wider = features.get("avx512_f") or features.get("avx_vnni")
    return bool(features.get("avx2") and not wider and "fbgemm" in torch.backends.quantized.supported_engines)


def best_dtype(family: str = "", *, int8_is_measured: bool = False) -> str:
    """`family` is the config's model type."""
    if best_device() == "cuda":  # by default PyTorch counts emulation, as on a T4, as support
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "bfloat16" if is_native or "gemma" in family else "float16"  # Gemma's activations overflow float16
    if best_device() == "mps":
        return "bfloat16"
    # bfloat16 arithmetic is emulated, and several times slower, on most CPUs.
    return "int8" if int8_is_measured and has_onednn() else "float32"


def free_memory(device: torch.device | None = None) -> int:
    """Bytes free on one device, or on all those that a model may use."""
    if (device.type if device else best_device()) != "cuda":
        return int(psutil.virtual_memory().available)
    torch.cuda.empty_cache()  # what PyTorch has reserved counts as taken
    return torch.cuda.mem_get_info(device)[0] if device else sum(_free_per_gpu())


def is_out_of_memory(error: BaseException) -> bool:
    """The CPU and MPS allocators raise a plain RuntimeError, and libraries wrap errors in their own."""
    worded = re.search("out of memory|allocate memory|not enough memory|bad_alloc|alloc_failed", str(error), re.I)
    is_own = bool(worded) or isinstance(error, torch.OutOfMemoryError | MemoryError)
    return is_own or (error.__cause__ is not None and is_out_of_memory(error.__cause__))


def empty_cache() -> None:
    if best_device() != "cpu":
        getattr(torch, best_device()).empty_cache()


def attention_kernels() -> AbstractContextManager[Any]:
    """All but cuDNN's. PyTorch prefers that on an H100, where it plans again for each new shape: every step."""
    if best_device() != "cuda":
        return nullcontext()
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


def place(model: Any) -> Any:
    """On the best device; or layer by layer over several GPUs, if one is too small."""
    free = _free_per_gpu() if best_device() == "cuda" else []
    if len(free) < 2 or model.get_memory_footprint() <= free[0] * _GPU_SHARE_FOR_WEIGHTS:
        return model.to(best_device())

    import accelerate

    limits: Any = {gpu: int(size * _GPU_SHARE_FOR_WEIGHTS) for gpu, size in enumerate(free)}
    layout = accelerate.infer_auto_device_map(model, limits, list(model._no_split_modules or ()))
    if "disk" in layout.values():
        raise ToCADError(f"the model does not fit on {len(free)} GPUs: try {option('dtype', 'int8')} or a smaller one")
    return accelerate.dispatch_model(model, layout)


def _free_per_gpu() -> list[int]:
    return [torch.cuda.mem_get_info(gpu)[0] for gpu in range(torch.cuda.device_count())]
