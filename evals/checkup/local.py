"""The checks of a local model."""

import shutil
import time
from typing import Any

import torch
from transformers import GenerationConfig

from tocad.evals.checkup.findings import Check
from tocad.models.local import devices
from tocad.models.local.fast_path import is_full_precision
from tocad.models.local.job import Job
from tocad.models.local.sampling import Decoding

_QUESTIONS = ("Name three colours.", "Name three animals, please.")
_TOKENS = 6
_NEAR_TIE = 0.5  # in logits: lower precision may choose either of two tokens this close


def device(lm: Any) -> Check:
    kind, free = devices.best_device(), devices.free_memory() / 1e9
    names = [torch.cuda.get_device_name(gpu) for gpu in range(torch.cuda.device_count())]
    if kind == "cpu":
        names = [torch.backends.cpu.get_cpu_capability(), f"{torch.get_num_threads()} threads"]
    found = ", ".join([kind, *names, f"{free:.1f} GB free"])
    details = {"device": kind, "names": names, "free_gb": round(free, 1), "cuda": torch.version.cuda}
    if kind == "cpu" and shutil.which("nvidia-smi"):
        cause = "cannot use it: check the driver and CUDA_VISIBLE_DEVICES" if torch.version.cuda else "is a CPU build"
        remedy = f"There is an NVIDIA driver, but PyTorch {cause}. See pytorch.org/get-started."
        return Check("device", "warning", found, remedy, details)
    return Check("device", "ok", found, details=details)


def dtype(lm: Any) -> Check:
    backend, began = lm.engine.backend, time.perf_counter()
    backend.load()
    seconds, best = time.perf_counter() - began, devices.best_dtype(backend.checkpoint.family)
    found = ", ".join(filter(None, [backend.dtype, backend.checkpoint.quantization, f"loaded in {seconds:.0f} s"]))
    details = {"dtype": backend.dtype, "parameters": backend.checkpoint.parameters, "load_seconds": seconds}
    remedy = None
    if backend.dtype not in (best, "int8"):
        remedy = f"{best} is usually faster on this device: use --dtype auto."
    elif (
        is_full_precision(backend.loaded.model, backend.dtype)
        and backend.checkpoint.parameters > 1e9
        and devices.has_onednn()
    ):
        found += "; --dtype int8 is faster here, at a small risk to accuracy"
    return Check("dtype", "warning" if remedy else "ok", found, remedy, details)


def path(lm: Any) -> Check:
    loaded = lm.engine.backend.loaded
    if loaded.no_fast_path:
        remedy = "It computes several times the tokens. Serve the model with vLLM, SGLang or llama.cpp instead."
        return Check("path", "warning", f"padded generate, since {loaded.no_fast_path}", remedy, {"path": "padded"})
    slots = loaded.batcher.decoders[0].max_length
    return Check("path", "ok", f"prefix tree, for texts of up to {slots:,} tokens", details={"path": "prefix tree"})


def exactness(lm: Any) -> Check:
    """The engine's greedy tokens, for prompts in one batch, against those of `generate` on the same weights."""
    backend = lm.engine.backend
    loaded, chat = backend.loaded, backend.loaded.chat
    turns = ([{"role": "system", "content": "Be brief."}, {"role": "user", "content": text}] for text in _QUESTIONS)
    jobs = [Job(chat.encode(each), Decoding(_TOKENS), chat.end_ids, chat.decode) for each in turns]
    for job in jobs:
        loaded.batcher.submit(job)
    texts = [job.reply.result() for job in jobs]
    gaps = [_gap_at_first_difference(loaded.model, job) for job in jobs]
    found = f"{gaps.count(None)} of {len(jobs)} replies equal those of plain generate"
    details = {"replies": texts, "gaps": [str(gap) for gap in gaps]}
    allowed = 1e-3 if is_full_precision(loaded.model, backend.dtype) else _NEAR_TIE
    if all(gap is None or gap <= allowed for gap in gaps):  # not so for NaN
        return Check("exactness", "ok", found + ("; the rest part at a near tie" if any(gaps) else ""), details=details)
    remedy = "Do not trust scores from this setup. Try --dtype float32, and report it with this command's --json."
    return Check("exactness", "failed", found, remedy, details)


@torch.inference_mode()
def _gap_at_first_difference(model: Any, job: Job) -> float | None:
    """How much more `generate` likes its own token than ours. None if they never differ; NaN if it overflows."""
    ids = torch.tensor([job.prompt], device=model.get_input_embeddings().weight.device)
    config = GenerationConfig(
        do_sample=False, max_new_tokens=len(job.generated), output_logits=True, return_dict_in_generate=True
    )
    output = model.generate(ids, attention_mask=torch.ones_like(ids), generation_config=config)
    for token, (logits,) in zip(job.generated, output.logits, strict=False):
        if logits.isnan().any() or int(logits.argmax()) != token:
            return float(logits.max() - logits[token])
    return None
