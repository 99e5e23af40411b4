"""Loading a checkpoint's weights, with its adapter, in the form that is fastest here."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import transformers
from safetensors import safe_open
from torch import Tensor, nn

from tocad.errors import Cancelled, ToCADError, option
from tocad.models.local import devices, disk, memory
from tocad.models.local.checkpoint import Checkpoint
from tocad.models.local.head_start import Packing, packing_threads
from tocad.models.local.heap import HeapTrimmer
from tocad.models.local.int8 import Int8Linear, Int8WeightLinear, share_inputs
from tocad.models.local.linear import PackedLinear, WidenedEmbedding, WidenedLinear
from tocad.models.local.shutdown import exiting

_Replacement = type[Int8Linear] | type[Int8WeightLinear] | type[PackedLinear] | type[WidenedLinear]


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    return _from_pretrained(transformers.AutoTokenizer, checkpoint.tokenizer_folder)


def load_model(checkpoint: Checkpoint, dtype: str, packing: Packing) -> Any:
    """A stock transformers model, with its linear layers replaced where that pays."""
    if checkpoint.quantization:  # its own package has replaced them, and chooses their devices
        return load_stock_model(checkpoint, dtype, device_map="auto")
    if replacement := _replacement_for(checkpoint, dtype):
        # In the stored dtype, transformers maps the files without reading them. Merging or a mix would round to it.
        is_exact = not checkpoint.adapter and len(checkpoint.dtypes) == 1
        model = load_stock_model(checkpoint, checkpoint.dtypes[0] if is_exact or dtype == "int8" else "float32")
        _replace_linears(model, checkpoint, replacement, packing)
        if _runs(model := devices.place(model)):
            return model
        del model
        if dtype == "int8":
            raise ToCADError(f"this model reads its own weights, so they cannot be int8: use {option('dtype', 'auto')}")
    return devices.place(load_stock_model(checkpoint, dtype))


def load_stock_model(checkpoint: Checkpoint, dtype: str, **options: Any) -> Any:
    """The model as transformers loads it."""
    config = _from_pretrained(transformers.AutoConfig, checkpoint.folder)
    auto_class: Any = transformers.AutoModelForCausalLM
    if type(config) not in auto_class._model_mapping and hasattr(config, "vision_config"):
        auto_class = transformers.AutoModelForImageTextToText
    options |= {"dtype": getattr(torch, dtype), "use_safetensors": True}
    try:
        model, report = _from_pretrained(auto_class, checkpoint.folder, output_loading_info=True, **options)
    except ImportError as error:  # transformers' message names the package
        kind = f", which is quantized with {checkpoint.quantization}," if checkpoint.quantization else ""
        raise ToCADError(f"the model{kind} needs a package that is not installed: {error}") from error
    if missing := sorted(report["missing_keys"]):  # transformers has filled them with random values
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise ToCADError(
            f"the checkpoint in {checkpoint.folder} lacks weights that its model needs: {missing[0]}{more}"
        )
    if checkpoint.adapter:
        model = _with_adapter(model, checkpoint)
    return model.eval().requires_grad_(False)


def _from_pretrained(auto_class: Any, folder: Any, **options: Any) -> Any:
    transformers.logging.disable_progress_bar()
    try:
        return auto_class.from_pretrained(folder, trust_remote_code=False, **options)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        reason = str(error).strip().partition("\n")[0]
        if "trust_remote_code" in str(error):
            reason = f"it needs its own Python code, which ToCAD never runs; serve it and use {option('base_url')}"
        raise ToCADError(f"cannot load the model in {folder}: {reason}") from error


def _with_adapter(model: Any, checkpoint: Checkpoint) -> Any:
    import peft

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "(?s).*missing adapter keys")
            adapted = peft.PeftModel.from_pretrained(model, str(checkpoint.adapter))
        if adapted.active_peft_config.is_prompt_learning:
            raise ValueError("it tunes a prompt, not weights")
        # Merged into quantized weights, a small change would be rounded away.
        return adapted.get_base_model() if checkpoint.quantization else adapted.merge_and_unload()
    except (UserWarning, ValueError, KeyError, RuntimeError) as error:
        raise ToCADError(f"cannot apply the adapter in {checkpoint.adapter}: {str(error)[:300]}") from error


def _replacement_for(checkpoint: Checkpoint, dtype: str) -> _Replacement | None:
    if dtype == "int8":
        return Int8Linear if devices.has_onednn() else Int8WeightLinear
    if dtype == "float32" and memory.stays_bfloat16(checkpoint):
        return WidenedLinear
    return PackedLinear if dtype == "float32" and devices.has_onednn() else None


def _runs(model: Any) -> bool:
    """Some architectures read a linear layer's `weight`, which its replacement does not have."""
    try:
        with torch.inference_mode():
            model(torch.tensor([[1]], device=model.get_input_embeddings().weight.device))
    except AttributeError:
        return False
    return True


def _replace_linears(model: Any, checkpoint: Checkpoint, kind: _Replacement, packing: Packing) -> None:
    stored_names = {id(tensor): name for name, tensor in model.named_parameters()}
    unchanged_on_disk = {} if kind is WidenedLinear or checkpoint.adapter else checkpoint.tensors
    trim_heap = HeapTrimmer()

    def weight_of(module: nn.Linear) -> Tensor:
        if (name := stored_names[id(module.weight)]) not in unchanged_on_disk:
            return module.weight.data
        # Read through a mapping of its own, so that the original's pages leave memory at once.
        with safe_open(unchanged_on_disk[name].file, framework="pt") as file:
            weight: Tensor = file.get_tensor(name)
        return weight

    def replace(name: str) -> None:
        if exiting.is_set():
            raise Cancelled
        module = model.get_submodule(name)
        bias = None if module.bias is None else module.bias.float()
        if name in packing and (packed := packing[name].result()):
            packed.bias = bias
            model.set_submodule(name, packed)
        elif issubclass(kind, Int8Linear | Int8WeightLinear):
            levels, scales = disk.quantized_layer(
                checkpoint, kind.method(), name, lambda: kind.quantize(weight_of(module))
            )
            model.set_submodule(name, kind(levels, scales, bias))
        else:
            model.set_submodule(name, kind(weight_of(module), bias))
        trim_heap()

    # The largest goes first, while there is most room for its copies.
    sizes = {name: module.weight.numel() for name, module in model.named_modules() if type(module) is nn.Linear}
    with ThreadPoolExecutor(packing_threads()) as pool:
        list(pool.map(replace, sorted(sizes, key=lambda name: -sizes[name])))
    share_inputs(model)
    if issubclass(kind, Int8Linear | Int8WeightLinear):
        disk.make_room_among_weights(checkpoint, kind.method())
    widen_the_rest(model)


def widen_the_rest(model: Any) -> None:
    """What is no linear layer computes in float32. The embedding is large, so it is widened as it is read."""
    embedding = model.get_input_embeddings()
    if type(embedding) is nn.Embedding or hasattr(embedding, "scalar_embed_scale"):
        model.set_input_embeddings(WidenedEmbedding(embedding.weight.data, getattr(embedding, "scalar_embed_scale", 1)))
    for module in model.modules():
        for tensor in () if isinstance(module, WidenedEmbedding) else module.parameters(recurse=False):
            tensor.data = tensor.data.float()
    model.config.dtype = torch.float32
