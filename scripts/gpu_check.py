"""Whether the fast path is right on this GPU, and how fast it is. It needs no network, model files or DSPy.

Usage: python -m scripts.gpu_check [--small] [--out gpu_check.json]

Each model has random weights at a real model's size. In each dtype, the engine's greedy tokens are checked against
`generate`'s scores. In the GPU's own dtype, the published calls are replayed. The exit status is 1 if a check fails.
"""

import argparse
import gc
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers

from scripts.random_models import SIZES, config_of, parameters_of, random_model, tokenizer_for
from scripts.replay import Call, dictate, published_rows, replay
from tocad.files import write_json
from tocad.models.local import devices, weights
from tocad.models.local.int8 import Int8WeightLinear
from tocad.models.local.job import Job
from tocad.models.local.loaded import Loaded
from tocad.models.local.sampling import Decoding
from tocad.terminal import describe_with_type, say

_BYTES = {"bfloat16": 2, "float16": 2, "int8": 2, "float32": 4}  # per parameter, while the model is built
_PROMPTS, _TOKENS = 12, 8
# How far below `generate`'s best score our token's may lie, in standard deviations of the scores. Among random
# weights near ties are common; a token that was chosen from wrong scores lies about four below.
_ROUNDING = {"float32": 0.002, "float16": 0.1, "bfloat16": 0.5, "int8": 0.5}
_MOST_SECONDS, _REPLAY_SECONDS = 400, 45
Json = dict[str, Any]


def check(name: str, dtype: str, tokenizer: Any, rows: list[list[Call]], *, small: bool) -> Json:
    config, device = config_of(name, small=small), devices.best_device()
    if (needed := parameters_of(config) * _BYTES[dtype] * 1.2) > devices.free_memory(torch.device(device)):
        return {"status": "skipped", "reason": f"it needs {needed / 1e9:.0f} GB on one device"}
    model = random_model(config, "bfloat16" if dtype == "int8" else dtype, device)
    if dtype == "int8":
        _make_int8(model)
    loaded = Loaded.start(model, tokenizer, dtype, max_rows=512)
    if loaded.no_fast_path:
        return {"status": "failed", "reason": f"no fast path, since {loaded.no_fast_path}"}
    if small:
        loaded.batcher.decoders[0].layout = "tiles"  # type: ignore[attr-defined]
    gaps = _gaps_to_generate(loaded, [call for row in rows for call in row][:_PROMPTS])
    result: Json = {"status": "ok" if all(gap <= _ROUNDING[dtype] for gap in gaps) else "failed"}
    result |= {"tokens": len(gaps), "same_tokens": gaps.count(0), "largest_gap": max(gaps)}
    if dtype == devices.best_dtype(config.model_type):
        result["replay"] = _replayed(loaded, rows)
    return result | ({"peak_gb": torch.cuda.max_memory_allocated() / 1e9} if device == "cuda" else {})


def _make_int8(model: Any) -> None:
    for name in [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]:
        model.set_submodule(name, Int8WeightLinear(*Int8WeightLinear.quantize(model.get_submodule(name).weight), None))
    weights.widen_the_rest(model)


def _gaps_to_generate(loaded: Loaded, calls: list[Call]) -> list[float]:
    """The prompts share one batch. `generate` takes each alone, and is held to our tokens, so that all are checked."""
    prompts = [loaded.chat.encode(call.request.turns) for call in calls]
    jobs = [Job(prompt, Decoding(_TOKENS), frozenset(), loaded.chat.decode) for prompt in prompts]
    for job in jobs:
        loaded.batcher.submit(job)
    for job in jobs:
        job.reply.result()
    gaps = []

    def follow(job: Job, ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        ours = job.generated[ids.shape[1] - len(job.prompt)]
        gaps.append(float((scores.max() - scores[0, ours]) / scores.std()))
        return torch.zeros_like(scores).index_fill_(1, ids.new_tensor([ours]), 1.0)

    for job in jobs:
        ids = torch.tensor([job.prompt], device=loaded.model.device)
        with torch.inference_mode():
            options = {"max_new_tokens": _TOKENS, "do_sample": False, "use_cache": True}
            loaded.model.generate(
                ids, attention_mask=torch.ones_like(ids), logits_processor=[partial(follow, job)], **options
            )
    return gaps


def _replayed(loaded: Loaded, rows: list[list[Call]]) -> Json:
    """On a slow GPU, the rows that are left after `_REPLAY_SECONDS` are not started."""
    batcher, started, done = loaded.batcher, time.perf_counter(), set()
    tokens_before = batcher.tokens_computed

    def ask(call: Call) -> None:
        if time.perf_counter() - started < _REPLAY_SECONDS:
            dictate(job := loaded.job_for(call.request), loaded.chat.encode_text(call.reply))
            batcher.submit(job)
            job.reply.result()
            done.add(call.id)

    calls = replay(rows, ask, threads=512)
    seconds, tokens = time.perf_counter() - started, batcher.tokens_computed - tokens_before
    finished = sum(all(call.id in done for call in row) for row in rows)
    counts = {"rows": finished, "of_rows": len(rows), "calls": len(done), "of_calls": calls, "tokens": tokens}
    return counts | {"seconds": seconds, "tokens_per_second": tokens / seconds}


def _guarded(work: Callable[[], Json]) -> Json:
    """One failure must not cost the other figures."""
    try:
        return work()
    except Exception as error:
        return {"status": "failed", "reason": describe_with_type(error)}
    finally:
        gc.collect()
        devices.empty_cache()


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--small", action="store_true", help="tiny models and six rows, which a CPU can check")
    parser.add_argument("--out", type=Path, default=Path("gpu_check.json"), help="default: %(default)s")
    args, started = parser.parse_args(argv), time.perf_counter()
    if devices.best_device() == "cpu" and not args.small:
        parser.exit(1, "error: PyTorch finds no GPU; --small checks the same code on the CPU\n")
    rows = published_rows()
    texts = {
        text for row in rows for call in row for text in (call.reply, *(one["content"] for one in call.request.turns))
    }
    tokenizer, rows = tokenizer_for(sorted(texts)), rows[:6] if args.small else rows
    versions = {"torch": torch.__version__, "transformers": transformers.__version__}
    report: Json = {"device": devices.device_name(), **versions, "small": args.small, "checks": []}
    for dtype in _BYTES:  # the usual dtypes first, in case time runs out
        for name in SIZES:
            began, result = time.perf_counter(), {"status": "skipped", "reason": "no time was left"}
            if began - started < _MOST_SECONDS:
                if torch.cuda.is_available():
                    torch.cuda.reset_peak_memory_stats()
                result = _guarded(partial(check, name, dtype, tokenizer, rows, small=args.small))
            report["checks"].append({"model": name, "dtype": dtype, **result, "seconds": time.perf_counter() - began})
            write_json(args.out, report)
            say(f"{name}, {dtype}: {result['status']} {result.get('reason', '')}")
    statuses = {one["status"] for one in report["checks"]}
    return int("failed" in statuses or "ok" not in statuses)


if __name__ == "__main__":
    sys.exit(main())
