"""Handing freed memory back. glibc keeps the holes that large temporary tensors leave: often 1 GB."""

import ctypes
import sys

import psutil

_SLACK = 200e6
_MALLOC_OPTIONS = {-3: 32 << 20, -1: 512 << 20, -2: 64 << 20}  # mallopt's mmap threshold, trim threshold and top pad


def reuse_freed_memory() -> None:
    """By default glibc gives a step's large tensors back after each layer, and must then fault them in again."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, size in _MALLOC_OPTIONS.items():
            set_option(option, size)


class HeapTrimmer:
    """Trims only after real growth, since memory that is handed back must be faulted in again."""

    def __init__(self) -> None:
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
        self._process = psutil.Process()
        self._level = 0

    def __call__(self) -> None:
        if self._trim and self._process.memory_info().rss > self._level + _SLACK:
            self._trim(0)
            self._level = self._process.memory_info().rss
