"""What the benchmark measures of the machine: its name, its matrix rate, and a process's memory."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from threading import Event, Thread

import psutil
import torch

from tocad.models.local import devices, int8

_SIZE = 2048


def machine_name() -> str:
    if devices.best_device() == "cuda":
        return str(torch.cuda.get_device_name())
    features = torch.cpu.get_capabilities()
    present = [name for name in ("avx2", "avx512_f", "avx_vnni", "avx512_vnni", "amx_int8") if features.get(name)]
    return ", ".join([str(features.get("cpu_name") or "CPU"), f"{torch.get_num_threads()} threads", *present])


def best_float_dtype() -> str:
    """For an engine that has no int8."""
    if devices.best_device() != "cpu":
        return devices.best_dtype()
    has_bfloat16 = any(present for name, present in torch.cpu.get_capabilities().items() if "bf16" in name)
    return max(("float32", "bfloat16"), key=matrix_rate) if has_bfloat16 else "float32"


@cache
def matrix_rate(dtype: str) -> float:
    """The best rate on a large matrix product, in operations per second."""
    if dtype == "int8" and devices.has_onednn():
        return max(_int8_rate(kernel) for kernel in int8.kernels())
    kind = getattr(torch, devices.best_dtype() if dtype == "int8" else dtype)
    x = torch.randn(_SIZE, _SIZE, device=devices.best_device(), dtype=kind)
    return _rate(lambda: x @ x)


def _int8_rate(kernel: int8.Kernel) -> float:
    product = kernel(torch.ones(_SIZE, _SIZE, dtype=torch.int8), torch.ones(_SIZE))
    rows = kernel.prepare(torch.ones(_SIZE, _SIZE))
    return _rate(lambda: product(rows))


def _rate(multiply: Callable[[], torch.Tensor]) -> float:
    times = []
    for _ in range(8):
        started = time.perf_counter()
        multiply()[0, 0].item()  # reading a value waits for the device
        times.append(time.perf_counter() - started)
    return 2 * _SIZE**3 / min(times)


@contextmanager
def watching_memory() -> Iterator[list[int]]:
    """Yields a list whose one item is the highest resident size so far."""
    process, done = psutil.Process(), Event()
    peak = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.05):
            peak[0] = max(peak[0], process.memory_info().rss)

    Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()
