"""Tiny random models with a byte tokenizer, saved as real model folders."""

import copy

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

CHATML = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
BOS, END, OTHER_END = 256, 258, 259
_SIZES = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
_GROUPED = {**_SIZES, "num_key_value_heads": 2, "head_dim": 16, "max_position_embeddings": 2048}
_MIXED = ["sliding_attention", "full_attention"]
_LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.5] * 8, "long_factor": [4.0] * 8, "rope_theta": 1e4}
ARCHITECTURES = {
    "llama": _GROUPED,
    "smollm3": {**_GROUPED, "no_rope_layer_interval": 2},
    "mistral": {**_GROUPED, "sliding_window": 24},
    "qwen2": {**_GROUPED, "use_sliding_window": True, "sliding_window": 24, "layer_types": _MIXED},
    "qwen3": _GROUPED,
    "gemma": _GROUPED,
    "gemma2": {**_GROUPED, "sliding_window": 24, "attn_logit_softcapping": 1.0},  # a cap low enough to matter
    "gemma3_text": {**_GROUPED, "sliding_window": 24, "layer_types": _MIXED},
    "gpt2": {"n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": 256},
    "gemma3": {**_GROUPED, "sliding_window": 24, "layer_types": _MIXED},
    "mistral3": _GROUPED,
    "phi3": {**_GROUPED, "sliding_window": 24, "original_max_position_embeddings": 128, "rope_parameters": _LONG_ROPE},
    "granite": {**_GROUPED, "attention_multiplier": 0.4, "embedding_multiplier": 2.0, "logits_scaling": 2.0},
    "olmo2": _GROUPED,
    "olmo3": {**_GROUPED, "sliding_window": 24, "layer_types": _MIXED},
    "ministral": {**_GROUPED, "sliding_window": 24, "layer_types": _MIXED},
    "ministral3": _GROUPED,
    "qwen3_moe": {**_GROUPED, "num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32},
    "lfm2": {**_GROUPED, "layer_types": ["conv", "full_attention"], "conv_L_cache": 24},
    "mamba": {"hidden_size": 64, "num_hidden_layers": 2, "state_size": 8},
    "bloom": {"hidden_size": 64, "n_layer": 2, "n_head": 4},
}
WITHOUT_FAST_PATH = ("lfm2", "mamba", "bloom")
_MULTIMODAL = {"gemma3": {"mm_tokens_per_image": 4}, "mistral3": {}}
_VISION = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "image_size": 28,
}


def save_tiny(folder, architecture="llama", *, template=CHATML, seed=0, stored=torch.float32, **generation):
    """It has no pad token, and its tokenizer adds a BOS unless told not to."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({char: index for index, char in enumerate(alphabet)}, []))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    backend.add_special_tokens(["<|bos|>", "<|start|>", "<|end|>", "<|stop|>"])
    backend.post_processor = processors.TemplateProcessing("<|bos|> $A", special_tokens=[("<|bos|>", BOS)])
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, bos_token="<|bos|>", eos_token="<|end|>")
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)

    torch.manual_seed(seed)
    ids = {"vocab_size": 264, "bos_token_id": BOS, "eos_token_id": END, "pad_token_id": None}
    # Large untied weights, so that the text depends on the whole prompt.
    shape = {**ARCHITECTURES[architecture], "initializer_range": 0.3, "tie_word_embeddings": False}
    settings = ids | copy.deepcopy(shape)
    if architecture in _MULTIMODAL:
        parts = {"text_config": settings, "vision_config": {**_VISION, "patch_size": 14}, **_MULTIMODAL[architecture]}
        settings = {**parts, "initializer_range": 0.3, "tie_word_embeddings": False}
    model = _auto_class(architecture).from_config(transformers.AutoConfig.for_model(architecture, **settings))
    model.generation_config.update(**generation)
    model.to(stored).save_pretrained(folder)
    return str(folder)


def plain_tokens(folder, prompts, max_tokens, model=None):
    """The reference: stock transformers, one prompt at a time."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    architecture = transformers.AutoConfig.from_pretrained(folder).model_type
    model = model or _auto_class(architecture).from_pretrained(folder, dtype=torch.float32)
    replies = []
    for prompt in prompts:
        ids = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        output = model.generate(
            ids["input_ids"], attention_mask=ids["attention_mask"], do_sample=False, max_new_tokens=max_tokens
        )
        replies.append(output[0, ids["input_ids"].shape[1] :].tolist())
    return replies


def plain_generate(folder, prompts, max_tokens, model=None):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    replies = plain_tokens(folder, prompts, max_tokens, model)
    return tokenizer.batch_decode(replies, skip_special_tokens=True, clean_up_tokenization_spaces=False)


def _auto_class(architecture):
    multimodal = architecture in _MULTIMODAL
    return transformers.AutoModelForImageTextToText if multimodal else transformers.AutoModelForCausalLM
