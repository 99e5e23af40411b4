"""OpenVINO GenAI as a rival: its continuous batching, with prefix caching, on an exported copy of the model."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import transformers

from tocad.errors import ToCADError
from tocad.evals.harness.scoring import Item
from tocad.evals.speed.contenders import Trial, limit_of, reply_from
from tocad.evals.speed.waves import run_in_waves
from tocad.models.backend import ChatRequest, Reply
from tocad.models.local import weights
from tocad.models.local.chat import ChatFormat
from tocad.models.local.checkpoint import find_checkpoint

_SCHEDULING = {"enable_prefix_caching": True, "cache_size": 2, "max_num_batched_tokens": 256}
_LOOKUP = {"num_assistant_tokens": 3, "max_ngram_size": 3}


def check_openvino(folder: Path) -> None:
    if find_spec("openvino_genai") is None:
        raise ToCADError("--openvino needs a package that is not installed: pip install openvino-genai")
    if not (folder / "openvino_model.xml").is_file():
        raise ToCADError(f"{folder} has no openvino_model.xml: make it with optimum-cli export openvino")


def openvino(model: str, folder: Path, settings: dict[str, Any], items: Sequence[Item]) -> Trial:
    """`settings` are its scheduler's, its prompt lookup's and its device's, by their own names."""
    import openvino_genai
    from openvino import Tensor

    chat = ChatFormat(weights.load_tokenizer(find_checkpoint(model)), transformers.GenerationConfig())
    scheduler = openvino_genai.SchedulerConfig()
    properties = {}
    for name, value in (_SCHEDULING | settings).items():
        if hasattr(scheduler, name):
            setattr(scheduler, name, value)
        elif name not in _LOOKUP:
            properties[name] = value
    lookup = {name: settings.get(name, value) for name, value in _LOOKUP.items() if settings.get("prompt_lookup")}
    try:
        pipeline = openvino_genai.ContinuousBatchingPipeline(folder, scheduler, "CPU", properties)
    except RuntimeError as error:
        raise ToCADError(f"OpenVINO cannot load {folder} with these settings: {str(error).strip()[-300:]}") from None

    def config_for(request: ChatRequest) -> Any:
        sampling = {"do_sample": True, "temperature": request.temperature} if request.temperature else lookup
        ends = set(chat.end_ids)
        return openvino_genai.GenerationConfig(max_new_tokens=limit_of(request), stop_token_ids=ends, **sampling)

    def answer(requests: list[ChatRequest]) -> list[Reply]:
        prompts = [chat.encode(request.turns) for request in requests]
        # Prompts of one batch cannot share a prefix that is not cached yet, so one of each kind goes first.
        firsts = {str(request.turns[:-1]): place for place, request in enumerate(requests)}.values()
        replies = {}
        for places in filter(None, (list(firsts), sorted(set(range(len(requests))) - set(firsts)))):
            tensors = [Tensor(np.array([prompts[place]])) for place in places]
            results = pipeline.generate(tensors, [config_for(requests[place]) for place in places])
            for place, result in zip(places, results, strict=True):
                ids = list(result.m_generation_ids[0])
                ended = [*chat.end_ids][:1] if len(ids) < limit_of(requests[place]) else []
                replies[place] = reply_from(chat, prompts[place], ids + ended)
        return [replies[place] for place in range(len(requests))]

    return Trial(run_in_waves(items, answer))
