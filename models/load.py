"""`load_lm`: a model's name in, a DSPy LM out."""

from pathlib import Path
from typing import Any

import dspy

from tocad.errors import ToCADError
from tocad.models.names import API_PREFIX, DEFAULT_MODEL, DTYPES
from tocad.models.recorded import InThread, RecordedEngine

_RETRIES = 5  # DSPy waits 1, 2, 4, 8 and 16 seconds, or as long as Retry-After says


def load_lm(
    name: str | Path = DEFAULT_MODEL,
    *,
    dtype: str = "auto",
    base_url: str | None = None,
    api_key: str | None = None,
    timeout: float = 300,
    seed: int = 0,
    cache: bool = False,
    **defaults: Any,
) -> dspy.LM:
    """A greedy DSPy LM for a Hugging Face id, a model folder or `openai/NAME`.

    `base_url`, `api_key` and `timeout` apply to servers; `dtype` and `seed` to local models.
    `cache=True` keeps replies on disk. `defaults` are generation options such as `max_tokens`.
    """
    name = str(name)
    if dtype not in DTYPES:
        raise ToCADError(f"unknown dtype {dtype!r}: choose from {', '.join(DTYPES)}")
    remote = name.startswith(API_PREFIX)
    inner: Any
    if remote:
        if name == API_PREFIX:
            raise ToCADError(f"the model's name is missing after {API_PREFIX}")
        if dtype != "auto":
            raise ToCADError("--dtype is for local models: a server chooses its own")
        from tocad.models.server import ServerEngine

        inner = ServerEngine(name.removeprefix(API_PREFIX), base_url, api_key, timeout)
    elif base_url:
        raise ToCADError(f"with --base-url, name the server's model as --model {API_PREFIX}NAME")
    else:
        inner = _local_engine(name, dtype, seed)
    return as_lm(name, RecordedEngine(inner, cache=cache, remember=cache or not remote), **defaults)


def as_lm(name: str, engine: RecordedEngine, **defaults: Any) -> dspy.LM:
    # DSPy's own cache stays off: its key leaves out the server, the revision and the dtype.
    lm = dspy.LM(name, engine=engine, async_engine=InThread(engine), cache=False, num_retries=_RETRIES)
    lm.kwargs.update({"temperature": 0.0, **defaults})  # set late, past DSPy's check of reasoning models' names
    return lm


def _local_engine(name: str, dtype: str, seed: int) -> Any:
    from tocad.models.local.checkpoint import find_checkpoint

    checkpoint = find_checkpoint(name)  # before the slow import of torch

    from tocad.models.local.engine import LocalEngine
    from tocad.models.local.weights import best_dtype

    if dtype == "auto":
        dtype = best_dtype(int8_is_measured=name == DEFAULT_MODEL)
    return LocalEngine(checkpoint, dtype, seed)
