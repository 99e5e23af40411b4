"""How a checkpoint is held in memory, and whether it fits."""

from tocad.errors import ToCADError
from tocad.models.local import devices
from tocad.models.local.checkpoint import Checkpoint

_WIDEN_ABOVE = 2e9  # parameters; below it, float32 copies are affordable and faster
_WORKING_MEMORY = 1e9


def stays_bfloat16(checkpoint: Checkpoint) -> bool:
    """In float32 on a CPU, whether the weights are widened as they are used, instead of once."""
    large = checkpoint.is_bfloat16 and checkpoint.parameters > _WIDEN_ABOVE
    return devices.best_device() == "cpu" and large and not checkpoint.adapter


def check_memory(checkpoint: Checkpoint, dtype: str) -> None:
    width = {"int8": 1.2, "float32": 2 if stays_bfloat16(checkpoint) else 4}.get(dtype, 2)
    # transformers keeps a mixture's experts in one tensor, not in linear layers, so they are not shrunk.
    experts = checkpoint.expert_parameters if dtype in ("int8", "float32") else 0
    needed = (checkpoint.parameters - experts) * width + experts * 4
    if checkpoint.quantization:
        needed, experts = sum(file.stat().st_size for file in checkpoint.weight_files), 0
    if (needed := needed + _WORKING_MEMORY) > (free := devices.free_memory()):
        can_shrink = dtype != "int8" and not checkpoint.quantization and not checkpoint.expert_parameters
        smaller = "--dtype bfloat16, " if experts else "--dtype int8, " if can_shrink else ""
        raise ToCADError(
            f"the model needs about {needed / 1e9:.1f} GB in {dtype}{', its experts in float32,' if experts else ''} "
            f"and {free / 1e9:.1f} GB is free: try {smaller}a smaller model or an API (--model openai/NAME)"
        )
