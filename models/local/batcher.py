"""The thread that gathers concurrent jobs and steps a decoder until they are done."""

import threading
import time
from typing import Protocol

import torch

from tocad.errors import ToCADError
from tocad.models.local.heap import HeapTrimmer
from tocad.models.local.job import Job

_GATHER_SECONDS = 0.02  # lets threads that start together share their first step


class Decoder(Protocol):
    max_length: int
    tokens_computed: int

    def step(self, jobs: list[Job], max_rows: int) -> None: ...

    def reset(self) -> None: ...


class Batcher:
    def __init__(self, decoder: Decoder, max_rows: int) -> None:
        self.decoder, self.max_rows = decoder, max_rows
        self.busy_seconds = 0.0
        self._jobs: list[Job] = []
        self._lock = threading.Lock()
        self._running = False
        self._trim_heap = HeapTrimmer()

    def submit(self, job: Job) -> None:
        with self._lock:
            self._jobs.append(job)
            if not self._running:  # the thread lives only while there is work, so weights can be freed
                self._running = True
                threading.Thread(target=self._work, name="tocad-engine").start()

    def _work(self) -> None:
        time.sleep(_GATHER_SECONDS)
        while jobs := self._unfinished():
            started = time.perf_counter()
            try:
                with torch.inference_mode():
                    self.decoder.step(jobs, self.max_rows)
            except Exception as error:
                self._recover(jobs, error)
            self._trim_heap()
            self.busy_seconds += time.perf_counter() - started

    def _unfinished(self) -> list[Job]:
        with self._lock:
            self._jobs = [job for job in self._jobs if not job.reply.done()]
            self._running = bool(self._jobs)
            return list(self._jobs)

    def _recover(self, jobs: list[Job], error: Exception) -> None:
        self.decoder.reset()
        if _is_out_of_memory(error):
            if self.max_rows > 1:
                self.max_rows //= 2
                return
            error = ToCADError("out of memory on a single row: try --dtype int8 or a smaller model")
        for job in jobs:
            if not job.reply.done():
                job.reply.set_exception(error)


def _is_out_of_memory(error: Exception) -> bool:
    # The CPU and MPS allocators raise a plain RuntimeError.
    worded = any(words in str(error).lower() for words in ("out of memory", "allocate memory", "not enough memory"))
    return worded or isinstance(error, torch.OutOfMemoryError | MemoryError)
