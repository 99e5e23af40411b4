"""Packing the int8 layers that an earlier start kept on disk, while transformers is still being imported."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import torch

from tocad.models.local import devices, disk
from tocad.models.local.checkpoint import Checkpoint
from tocad.models.local.heap import HeapTrimmer
from tocad.models.local.int8 import Int8Linear
from tocad.models.local.shutdown import exiting

Packing = dict[str, Future[Int8Linear | None]]
"""By name. A layer lacks its bias, and is None if its file was damaged."""


def packing_threads() -> int:
    """Packing a layer takes one core, and room for two copies of it."""
    return min(8, torch.get_num_threads())


@contextmanager
def packing_kept_layers(checkpoint: Checkpoint, dtype: str) -> Iterator[Packing]:
    files = disk.kept_layers(checkpoint, Int8Linear.method()) if dtype == "int8" and devices.has_onednn() else []
    pool, trim_heap = ThreadPoolExecutor(packing_threads()), HeapTrimmer()

    def pack(file: Path) -> Int8Linear | None:
        tensors = None if exiting.is_set() else disk.read_tensors(file)
        layer = Int8Linear(tensors[0], tensors[1], None) if tensors else None
        trim_heap()
        return layer

    try:
        yield {file.stem: pool.submit(pack, file) for file in files}
    finally:
        pool.shutdown(cancel_futures=True)
