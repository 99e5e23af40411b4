"""Quantized weights, kept on disk so that a large model is quantized once. Any trouble with them costs only time."""

import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from tocad.files import cache_folder, digest, write_atomically
from tocad.models.local.checkpoint import Checkpoint

_WORTH_KEEPING = 1e9  # parameters; a smaller model is quantized in seconds
_DISK_TO_LEAVE = 2e9

Quantized = tuple[Tensor, Tensor]
"""A layer's int8 levels, and a scale for each row."""


class WeightCache:
    """A file per layer, so that neither reading nor writing holds more than one in memory."""

    def __init__(self, checkpoint: Checkpoint, method: str) -> None:
        self._folder = cache_folder() / "weights" / digest([checkpoint.revision, method])
        self._in_use = checkpoint.parameters > _WORTH_KEEPING

    def get(self, layer: str, quantize: Callable[[], Quantized]) -> Quantized:
        if not self._in_use:
            return quantize()
        path = self._folder / f"{layer}.safetensors"
        with suppress(OSError, SafetensorError), safe_open(path, framework="pt") as file:
            levels, scales = file.get_tensor("levels"), file.get_tensor("scales")
            if file.metadata() == _checksum(levels, scales):
                return levels, scales
        levels, scales = quantize()
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self._folder).free > levels.nbytes + _DISK_TO_LEAVE:
                write_atomically(path, save({"levels": levels, "scales": scales}, _checksum(levels, scales)))
        return levels, scales


def _checksum(levels: Tensor, scales: Tensor) -> dict[str, str]:
    content = zlib.crc32(levels.numpy().data, zlib.crc32(scales.numpy().data))
    return {"crc32": f"{content} {tuple(levels.shape)} {levels.dtype} {scales.dtype}"}
