"""Write a SmolLM2 model as float32 GGUF, so that `llama-server` can be benchmarked on the same weights.

Usage: python scripts/smollm2_to_gguf.py HuggingFaceTB/SmolLM2-360M-Instruct model.gguf
"""

import json
import sys

import gguf
import torch
from safetensors.torch import load_file

from tocad.models.local.checkpoint import find_checkpoint


def convert(model: str, destination: str, noise: float = 0) -> None:
    """`noise` makes a nearby checkpoint: each matrix gets seeded noise of that share of its standard deviation."""
    chance = torch.Generator().manual_seed(0)
    folder = find_checkpoint(model).folder
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads, key_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(destination, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(key_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary)
    writer.add_token_types([gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in vocabulary])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        if noise and tensor.ndim == 2:
            tensor = tensor.float() + noise * tensor.float().std() * torch.randn(tensor.shape, generator=chance)
        if count := {"q_proj": heads, "k_proj": key_heads}.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring channels; transformers rotates a head's two halves.
            tensor = tensor.view(count, 2, -1, tensor.shape[1]).transpose(1, 2).reshape(tensor.shape)
        writer.add_tensor(str(names.get_name(name, try_suffixes=(".weight",))), tensor.float().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(sys.argv[1], sys.argv[2])
