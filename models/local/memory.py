"""How a checkpoint is held in memory, and whether it fits."""

from tocad.errors import ToCADError, option
from tocad.models.local import devices
from tocad.models.local.checkpoint import Checkpoint

_WIDEN_ABOVE = 2e9  # parameters; below it, float32 copies are affordable and faster
_WORKING_MEMORY = 1e9


def stays_bfloat16(checkpoint: Checkpoint) -> bool:
    """In float32 on a CPU, whether the weights are widened as they are used, instead of once."""
    large = checkpoint.dtypes == ["bfloat16"] and checkpoint.parameters > _WIDEN_ABOVE
    return devices.best_device() == "cpu" and large and not checkpoint.adapter


def bytes_of_weights(checkpoint: Checkpoint, dtype: str) -> float:
    if checkpoint.quantization:
        return sum(file.stat().st_size for file in checkpoint.weight_files)
    width = {"int8": 1.05, "float32": 2 if stays_bfloat16(checkpoint) else 4}.get(dtype, 2)
    if dtype not in ("int8", "float32"):
        return checkpoint.parameters * width
    # The embedding stays as it was stored, and an output layer that is tied to it gets a copy of its own.
    table, experts = checkpoint.embedding_parameters, checkpoint.expert_parameters
    linear = checkpoint.parameters - experts - table * checkpoint.has_output_layer
    # transformers keeps a mixture's experts in one tensor, not in linear layers, so they are not shrunk.
    return linear * width + table * (4 if "float32" in checkpoint.dtypes else 2) + experts * 4


def check_memory(checkpoint: Checkpoint, dtype: str) -> None:
    needed = bytes_of_weights(checkpoint, dtype) + _WORKING_MEMORY
    experts = checkpoint.expert_parameters and dtype in ("int8", "float32") and not checkpoint.quantization
    if needed > (free := devices.free_memory()):
        can_shrink = dtype != "int8" and not checkpoint.quantization and not checkpoint.expert_parameters
        smaller = f"{option('dtype', 'bfloat16' if experts else 'int8')}, " if experts or can_shrink else ""
        raise ToCADError(
            f"the model needs about {needed / 1e9:.1f} GB in {dtype}{', its experts in float32,' if experts else ''} "
            f"and {free / 1e9:.1f} GB is free: try {smaller}a smaller model or an API ({option('name', 'openai/NAME')})"
        )
