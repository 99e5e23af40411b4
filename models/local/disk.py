"""What a large model need not compute again at its next start: quantized weights, and the demos' cached tokens.

Any trouble with these files costs only time.
"""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
import xxhash
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from tocad.files import cache_folder, digest, write_atomically
from tocad.models.local.checkpoint import Checkpoint

_WORTH_KEEPING = 1e9  # parameters; a smaller model does the work again in seconds
_DISK_TO_LEAVE = 2e9
_MOST_FOR_PREFIXES, _MOST_FOR_WEIGHTS = 8e9, 20e9
_SHARE_FOR_PREFIXES = 0.1  # of the free disk


def is_worth_keeping(checkpoint: Checkpoint) -> bool:
    return checkpoint.parameters > _WORTH_KEEPING


def quantized_layer(
    checkpoint: Checkpoint, method: str, layer: str, quantize: Callable[[], tuple[Tensor, Tensor]]
) -> list[Tensor]:
    """Its int8 levels and their scales. A file per layer, so that reading and writing hold little in memory."""
    if not is_worth_keeping(checkpoint):
        return list(quantize())
    path = _weights_folder(checkpoint, method) / f"{layer}.safetensors"
    if (tensors := read_tensors(path)) is None:
        _write(path, tensors := list(quantize()))
    return tensors


def kept_layers(checkpoint: Checkpoint, method: str) -> list[Path]:
    """The largest first, while there is most room for its copies."""
    with suppress(OSError):
        return sorted(_weights_folder(checkpoint, method).glob("*.safetensors"), key=lambda file: -file.stat().st_size)
    return []


def make_room_among_weights(checkpoint: Checkpoint, method: str) -> None:
    """The models that were used longest ago go first. This one stays, whatever its size."""
    with suppress(OSError):
        os.utime(_weights_folder(checkpoint, method))
        folders = sorted((cache_folder() / "weights").iterdir(), key=lambda folder: -folder.stat().st_mtime)
        sizes = accumulate(sum(file.stat().st_size for file in folder.glob("*")) for folder in folders)
        for folder, total in list(zip(folders, sizes, strict=True))[1:]:
            if total > _MOST_FOR_WEIGHTS:
                shutil.rmtree(folder)


class PrefixFiles:
    """The keys and values of prompts' shared beginnings, a tensor per layer. The least recently used go first."""

    def __init__(self, model_identity: Any) -> None:
        self._folder, self._identity = cache_folder() / "prefixes", model_identity

    def read(self, tokens: tuple[int, ...]) -> list[Tensor] | None:
        with suppress(OSError):
            os.utime(self._path(tokens))
        return read_tensors(self._path(tokens))

    def write(self, tokens: tuple[int, ...], layers: list[Tensor]) -> None:
        _write(self._path(tokens), layers)
        with suppress(OSError):
            total, most = 0, min(_MOST_FOR_PREFIXES, _SHARE_FOR_PREFIXES * shutil.disk_usage(self._folder).free)
            for file in sorted(self._folder.iterdir(), key=lambda file: -file.stat().st_mtime):
                if (total := total + file.stat().st_size) > most:
                    file.unlink()

    def _path(self, tokens: tuple[int, ...]) -> Path:
        return self._folder / f"{digest([self._identity, tokens])}.safetensors"


def read_tensors(path: Path) -> list[Tensor] | None:
    """The tensors are mapped, not copied."""
    with suppress(OSError, SafetensorError), safe_open(path, framework="pt") as file:
        tensors = [file.get_tensor(str(place)) for place in range(len(file.keys()))]
        if file.metadata() == _checksum(tensors):
            return tensors
    return None


def _weights_folder(checkpoint: Checkpoint, method: str) -> Path:
    return cache_folder() / "weights" / digest([checkpoint.revision, method])


def _write(path: Path, tensors: list[Tensor]) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(path.parent).free > sum(tensor.nbytes for tensor in tensors) + _DISK_TO_LEAVE:
            write_atomically(path, save({str(place): one for place, one in enumerate(tensors)}, _checksum(tensors)))


def _checksum(tensors: list[Tensor]) -> dict[str, str]:
    checksum = xxhash.xxh3_64()
    for tensor in tensors:
        checksum.update(f"{tensor.shape}{tensor.dtype}".encode())
        checksum.update(tensor.view(torch.uint8).numpy().data)
    return {"xxh3": checksum.hexdigest()}
