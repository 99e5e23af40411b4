"""The thread that gathers concurrent jobs and steps a decoder until they are done."""

import atexit
import threading
import time
from dataclasses import dataclass
from typing import Any, Protocol

import torch

from tocad.errors import Cancelled, ToCADError, option
from tocad.models.local.devices import attention_kernels, best_device, empty_cache, is_out_of_memory
from tocad.models.local.heap import HeapTrimmer
from tocad.models.local.job import Job
from tocad.models.local.shutdown import exiting

_GATHER_SECONDS = 0.02  # lets threads that start together share their first step
_THREAD_NAME = "tocad-engine"
_FULL_STEP = 64 if best_device() == "cpu" else 256  # tokens; with fewer, reading the weights is much of a step's time
_STEPS_TO_REGROW = 32  # a failed try loses the token cache, so they must be rare


class Decoder(Protocol):
    max_length: int
    tokens_computed: int
    drafts_rejected: int

    def step(self, jobs: list[Job], max_rows: int) -> None:
        """There are at most `max_rows` jobs."""

    def reset(self) -> None: ...


@dataclass
class StepTally:
    steps: int = 0
    tokens: int = 0
    seconds: float = 0.0


class Batcher:
    def __init__(self, decoders: list[Decoder], max_rows: int) -> None:
        """A job goes to the first decoder that holds its length."""
        self.decoders, self.max_rows = decoders, max_rows
        self._rows_that_fit: int | None = None
        """After memory has run out."""
        self._steps_since_short = 0
        self.full, self.nearly_empty = StepTally(), StepTally()
        self._jobs: list[Job] = []
        self._stepping: list[Job] = []
        self._suspects: int | None = None
        """After a failed step: how many of the oldest jobs may run together."""
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._trim_heap = HeapTrimmer()

    @property
    def tokens_computed(self) -> int:
        return sum(decoder.tokens_computed for decoder in self.decoders)

    def submit(self, job: Job) -> None:
        with self._lock:
            if exiting.is_set():
                raise Cancelled
            self._jobs.append(job)
            if self._thread is None:  # it lives only while there is work, so weights can be freed
                self._thread = threading.Thread(target=self._work, name=_THREAD_NAME, daemon=True)
                self._thread.start()

    def stop_if_unwanted(self, *_hook_arguments: Any) -> None:
        """Called between a model's layers, since one step can take many seconds."""
        if threading.current_thread() is self._thread and (exiting.is_set() or all(map(_is_cancelled, self._stepping))):
            raise Cancelled

    def _work(self) -> None:
        time.sleep(_GATHER_SECONDS)
        while jobs := self._unfinished():
            started, earlier = time.perf_counter(), self.tokens_computed
            decoder = self._decoder_for(jobs[0])
            rows = min(filter(None, (self.max_rows, self._rows_that_fit, self._suspects)))
            self._stepping = [job for job in jobs if self._decoder_for(job) is decoder][:rows]
            try:
                with torch.inference_mode(), attention_kernels():
                    decoder.step(self._stepping, rows)
                self._regrow()
            except Exception as error:
                decoder.reset()
                self._recover(error, rows)
            self._trim_heap()
            self._count_step(self.tokens_computed - earlier, time.perf_counter() - started)

    def _count_step(self, tokens: int, seconds: float) -> None:
        tally = self.full if tokens >= _FULL_STEP else self.nearly_empty
        tally.steps += 1
        tally.tokens += tokens
        tally.seconds += seconds

    def _decoder_for(self, job: Job) -> Decoder:
        return next(decoder for decoder in self.decoders if len(job.prompt) + len(job.generated) < decoder.max_length)

    def _unfinished(self) -> list[Job]:
        with self._lock:
            if exiting.is_set():
                for job in self._jobs:
                    job.fail(Cancelled())
            self._jobs = [job for job in self._jobs if not job.reply.done()]
            if not self._jobs:
                self._thread = self._suspects = None
            return list(self._jobs)

    def _regrow(self) -> None:
        """Memory may have run out for a passing cause, such as one long text or another program."""
        self._steps_since_short += 1
        if self._rows_that_fit and self._steps_since_short % _STEPS_TO_REGROW == 0:
            self._rows_that_fit = None if 2 * self._rows_that_fit >= self.max_rows else 2 * self._rows_that_fit

    def _recover(self, error: Exception, rows: int) -> None:
        """Halve the batch until the step works, or until the one job that breaks it is found."""
        if isinstance(error, Cancelled):
            return
        if is_out_of_memory(error):
            error.__traceback__ = None  # it holds the step's tensors
            empty_cache()
            if rows > 1:
                self._rows_that_fit, self._steps_since_short = rows // 2, 0
                return
            error = ToCADError(f"out of memory on a single row: try {option('dtype', 'int8')} or a smaller model")
        self._suspects = len(self._stepping) // 2 or None
        if self._suspects is None:
            self._stepping[0].fail(error)


def _is_cancelled(job: Job) -> bool:
    return job.reply.cancelled()


@atexit.register
def _stop_computing() -> None:
    """A thread that is still inside PyTorch when the interpreter ends aborts the process."""
    exiting.set()
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME:
            thread.join()
