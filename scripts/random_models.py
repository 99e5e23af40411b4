"""Models with random weights at the sizes of real ones, and a tokenizer for them. Nothing is downloaded."""

from collections.abc import Iterable
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

_NAMES = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads", "num_key_value_heads")
_SMALL = dict(zip(_NAMES, (64, 96, 4, 4, 2), strict=True)) | {"head_dim": 16, "vocab_size": 4096}
SIZES: dict[str, dict[str, Any]] = {
    "SmolLM3-3B": dict(zip(_NAMES, (2048, 11008, 36, 16, 4), strict=True))
    | {"model_type": "smollm3", "vocab_size": 128256, "tie_word_embeddings": True},
    "Llama 3 8B": dict(zip(_NAMES, (4096, 14336, 32, 32, 8), strict=True))
    | {"model_type": "llama", "vocab_size": 128256},
    "Gemma 2 9B": dict(zip(_NAMES, (3584, 14336, 42, 16, 8), strict=True))
    | {"model_type": "gemma2", "vocab_size": 256000, "head_dim": 256, "query_pre_attn_scalar": 256},
}
_CHATML = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


def config_of(name: str, *, small: bool) -> Any:
    ids: dict[str, Any] = {
        "bos_token_id": None,
        "eos_token_id": 0,
        "pad_token_id": None,
        "max_position_embeddings": 8192,
    }
    sizes: dict[str, Any] = SIZES[name] | (_SMALL if small else {})
    # Weights of this size make attention pick out tokens, so that a wrong mask shows.
    return transformers.AutoConfig.for_model(**sizes, **ids, initializer_range=1.3 * sizes["hidden_size"] ** -0.5)


def parameters_of(config: Any) -> int:
    with torch.device("meta"):
        return int(transformers.AutoModelForCausalLM.from_config(config).num_parameters())


def random_model(config: Any, dtype: str, device: str) -> Any:
    torch.manual_seed(0)
    with torch.device(device):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=getattr(torch, dtype))
    model.eval().requires_grad_(False)
    # Unscaled, a model with a tied output layer would only repeat its last token.
    model.get_input_embeddings().weight.mul_(0.1)
    return model


def tokenizer_for(texts: Iterable[str]) -> Any:
    """Trained on these texts, so that it splits them about as finely as a real one."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    options: dict[str, Any] = {
        "special_tokens": ["<|end|>", "<|start|>"],
        "initial_alphabet": pre_tokenizers.ByteLevel.alphabet(),
    }
    backend.train_from_iterator(
        texts, trainers.BpeTrainer(vocab_size=_SMALL["vocab_size"], show_progress=False, **options)
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<|end|>", chat_template=_CHATML)
