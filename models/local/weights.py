"""Choosing a device and a dtype, and loading weights within the machine's memory."""

import platform
from collections.abc import Callable
from typing import Any

import psutil
import torch
import transformers
from safetensors import safe_open
from torch import Tensor, nn

from tocad.errors import ToCADError
from tocad.models.local.checkpoint import Checkpoint
from tocad.models.local.heap import HeapTrimmer
from tocad.models.local.linear import Int8Linear, Int8WeightLinear, PackedLinear, WidenedLinear

_WIDEN_ABOVE = 2e9  # parameters; below it, float32 copies are affordable and faster
_WORKING_MEMORY = 1e9


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def has_onednn() -> bool:
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    return best_device() == "cpu" and x86 and torch.backends.mkldnn.is_available()


def best_dtype(*, int8_is_measured: bool) -> str:
    if best_device() == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported() else "float16"
    if best_device() == "mps":
        return "bfloat16"
    # bfloat16 arithmetic is emulated, and several times slower, on most CPUs.
    return "int8" if int8_is_measured and has_onednn() else "float32"


def free_memory() -> int:
    if best_device() == "cuda":
        return torch.cuda.mem_get_info()[0]
    return int(psutil.virtual_memory().available)


def check_memory(checkpoint: Checkpoint, dtype: str) -> None:
    width = {"int8": 1.2, "float32": 2 if _widens(checkpoint) else 4}.get(dtype, 2)
    needed, free = checkpoint.parameters * width + _WORKING_MEMORY, free_memory()
    if needed > free:
        remedy = "a smaller model" if dtype == "int8" else "--dtype int8, a smaller model"
        raise ToCADError(
            f"the model needs about {needed / 1e9:.1f} GB in {dtype} and {free / 1e9:.1f} GB is free: "
            f"try {remedy} or an API (--model openai/NAME)"
        )


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    return _from_pretrained(transformers.AutoTokenizer, checkpoint)


def load_model(checkpoint: Checkpoint, dtype: str, **options: Any) -> Any:
    """A stock transformers model, with its linear layers replaced where that pays."""
    check_memory(checkpoint, dtype)
    replacement: Callable[[Tensor, Tensor | None], nn.Module] | None = None
    if dtype == "int8":
        replacement = Int8Linear if has_onednn() else Int8WeightLinear
    elif dtype == "float32" and _widens(checkpoint):
        replacement = WidenedLinear
    elif dtype == "float32" and has_onednn():
        replacement = PackedLinear
    # In the stored dtype, transformers maps the files without reading them.
    model = load_stock_model(checkpoint, dtype if replacement is None else None, **options)
    if replacement is not None:
        _replace_linears(model, checkpoint, replacement)
    return model.to(best_device())


def load_stock_model(checkpoint: Checkpoint, dtype: str | None, **options: Any) -> Any:
    """The model as transformers loads it, on the CPU. `dtype=None` keeps the stored one."""
    stored = torch.bfloat16 if checkpoint.is_bfloat16 else torch.float32
    wanted = getattr(torch, dtype) if dtype else stored
    model = _from_pretrained(
        transformers.AutoModelForCausalLM, checkpoint, dtype=wanted, use_safetensors=True, **options
    )
    return model.eval().requires_grad_(False)


def _from_pretrained(auto_class: Any, checkpoint: Checkpoint, **options: Any) -> Any:
    transformers.logging.disable_progress_bar()
    try:
        return auto_class.from_pretrained(checkpoint.folder, trust_remote_code=False, **options)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        reason = str(error).strip().partition("\n")[0]
        if "trust_remote_code" in str(error):
            reason = "it needs its own Python code, which ToCAD never runs; serve it and use --base-url"
        raise ToCADError(f"cannot load the model in {checkpoint.folder}: {reason}") from error


def _widens(checkpoint: Checkpoint) -> bool:
    return best_device() == "cpu" and checkpoint.is_bfloat16 and checkpoint.parameters > _WIDEN_ABOVE


def _replace_linears(
    model: Any, checkpoint: Checkpoint, replacement: Callable[[Tensor, Tensor | None], nn.Module]
) -> None:
    stored_names = {id(tensor): name for name, tensor in model.named_parameters()}
    trim_heap = HeapTrimmer()
    for name, module in list(model.named_modules()):
        if type(module) is not nn.Linear:
            continue
        weight, stored_name = module.weight.data, stored_names[id(module.weight)]
        if replacement is not WidenedLinear and stored_name in checkpoint.tensors:
            # Read through a mapping of its own, so that the original's pages leave memory at once.
            with safe_open(checkpoint.tensors[stored_name][0], framework="pt") as file:
                weight = file.get_tensor(stored_name)
        model.set_submodule(name, replacement(weight, None if module.bias is None else module.bias.float()))
        trim_heap()

    # Everything else computes in float32. A plain embedding table is widened as it is read.
    embedding = model.get_input_embeddings()
    if type(embedding) is nn.Embedding:
        embedding.register_forward_hook(lambda _module, _inputs, rows: rows.float())
    for module in model.modules():
        if module is not embedding or type(module) is not nn.Embedding:
            for tensor in module.parameters(recurse=False):
                tensor.data = tensor.data.float()
    model.config.dtype = torch.float32
