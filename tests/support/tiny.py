"""Tiny random models with a byte tokenizer, saved as real model folders."""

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
ARCHITECTURES = {
    "llama": _GROUPED,
    "smollm3": {**_GROUPED, "no_rope_layer_interval": 2},
    "mistral": {**_GROUPED, "sliding_window": 24},
    "qwen2": {**_GROUPED, "use_sliding_window": True, "sliding_window": 24, "layer_types": _MIXED},
    "qwen3": _GROUPED,
    "gemma": _GROUPED,
    "gemma2": {**_GROUPED, "sliding_window": 24},
    "gemma3_text": {**_GROUPED, "sliding_window": 24, "layer_types": _MIXED},
    "gpt2": {"n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": 256},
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
    model = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(architecture, **ids, **shape)
    )
    model.generation_config.update(**generation)
    model.to(stored).save_pretrained(folder)
    return str(folder)


def plain_generate(folder, prompts, max_tokens):
    """The reference: stock transformers, one prompt at a time."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    texts = []
    for prompt in prompts:
        ids = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        output = model.generate(
            ids["input_ids"], attention_mask=ids["attention_mask"], do_sample=False, max_new_tokens=max_tokens
        )
        new = output[0, ids["input_ids"].shape[1] :]
        texts.append(tokenizer.decode(new, skip_special_tokens=True, clean_up_tokenization_spaces=False))
    return texts
