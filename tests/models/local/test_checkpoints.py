"""The forms in which people bring weights."""

import json
import pickle
import shutil
from importlib.util import find_spec
from pathlib import Path

import dspy
import pytest

from tocad import Direct, ToCADError, ToCADPlus, load_lm
from tocad.models.local import checkpoint, hub

pytestmark = pytest.mark.slow
PROMPTS = ["one", "another"]


def replies(lm):
    return [lm(prompt, max_tokens=10)[0] for prompt in PROMPTS]


def change_config(folder, **changes):
    path = Path(folder, "config.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def without_tensor(path, part):
    from safetensors.torch import load_file, save_file

    kept = {name: tensor.clone() for name, tensor in load_file(path).items() if part not in name}
    save_file(kept, path, {"format": "pt"})


@pytest.fixture
def adapted(tiny_model):
    import peft
    import transformers

    config = peft.LoraConfig(target_modules=["q_proj", "v_proj"], init_lora_weights=False, lora_alpha=64)
    model = peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(tiny_model), config).eval()
    model.save_pretrained("adapter")
    return model


def test_an_adapter_is_applied_to_its_base_model(tiny_model, adapted):
    from tests.support.tiny import plain_generate

    assert replies(load_lm("adapter")) == plain_generate(tiny_model, PROMPTS, 10, adapted)
    assert replies(load_lm("adapter")) != replies(load_lm(tiny_model))
    assert replies(load_lm("adapter", dtype="int8")) != replies(load_lm(tiny_model, dtype="int8"))


def test_an_adapter_names_what_it_lacks(adapted, monkeypatch):
    without_tensor("adapter/adapter_model.safetensors", "v_proj")
    with pytest.raises(ToCADError, match="missing adapter keys"):
        load_lm("adapter").engine.backend.load()
    monkeypatch.setattr(checkpoint, "find_spec", lambda name: None)
    with pytest.raises(ToCADError, match="pip install peft"):
        load_lm("adapter")


def test_missing_weights_are_never_random(tiny_model):
    without_tensor(f"{tiny_model}/model.safetensors", "lm_head")
    with pytest.raises(ToCADError, match=r"lacks weights that its model needs: lm_head\.weight"):
        load_lm(tiny_model).engine.backend.load()


def test_a_quantized_checkpoint_runs_on_the_fast_path(tiny_model):
    import transformers

    from tests.support.tiny import plain_generate

    kept = ["lm_head", "down_proj"]  # on a CPU with bfloat16, bitsandbytes needs an input width that 64 divides
    settings = transformers.BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", llm_int8_skip_modules=kept)
    quantized = transformers.AutoModelForCausalLM.from_pretrained(tiny_model, quantization_config=settings)
    quantized.save_pretrained("nf4")
    transformers.AutoTokenizer.from_pretrained(tiny_model).save_pretrained("nf4")
    lm = load_lm("nf4")
    assert [lm(prompt, max_tokens=3)[0] for prompt in PROMPTS] == plain_generate("nf4", PROMPTS, 3)
    assert lm.engine.backend.loaded.no_fast_path is None
    with pytest.raises(ToCADError, match="already quantized"):
        load_lm("nf4", dtype="int8")


@pytest.mark.parametrize(("method", "package"), [("hqq", "hqq"), ("compressed-tensors", "compressed")])
def test_a_quantized_checkpoint_names_its_package(tiny_model, tocad, method, package):
    if find_spec(method.replace("-", "_")):
        pytest.skip(f"{method} is installed")
    change_config(tiny_model, quantization_config={"quant_method": method})
    result = tocad("edit", "hello", "--delete", "l", "--model", tiny_model)
    assert (result.status, "not installed" in result.error, package in result.error.lower()) == (1, True, True)


def test_consolidated_weights_are_neither_downloaded_nor_counted(tiny_model):
    parameters = checkpoint.find_checkpoint(tiny_model).parameters
    without_tensor(shutil.copy(f"{tiny_model}/model.safetensors", f"{tiny_model}/consolidated.safetensors"), "none")
    assert [file.name for file in checkpoint.find_checkpoint(tiny_model).weight_files] == ["model.safetensors"]
    assert checkpoint.find_checkpoint(tiny_model).parameters == parameters
    shard = "model-00001-of-00002.safetensors"
    assert hub._files_to_download(["consolidated.safetensors", shard, "a.bin"]) == [shard]


def test_the_memory_estimate_says_that_experts_are_not_shrunk(tmp_path, monkeypatch):
    from tests.support.tiny import save_tiny
    from tocad.models.local import devices

    found = checkpoint.find_checkpoint(folder := save_tiny(tmp_path, "qwen3_moe"))
    assert found.expert_parameters == 2 * 4 * 3 * 64 * 32
    monkeypatch.setattr(devices, "free_memory", lambda: 1e9 + 1.3 * found.parameters)
    with pytest.raises(ToCADError, match="its experts in float32"):
        load_lm(folder, dtype="int8").engine.backend.load()


def test_a_local_lm_is_pickled_and_saved_by_name(tiny_model):
    lm, program = load_lm(tiny_model, max_tokens=4), ToCADPlus()
    expected = lm("a")
    program.set_lm(lm)
    program.save("program.json")
    pickled = pickle.dumps(lm)
    assert len(pickled) < 5000
    type(lm.engine)._alive.clear()  # as in a new process
    assert pickle.loads(pickled)("a") == expected
    (loaded := ToCADPlus()).load("program.json", allow_unsafe_lm_state=True)
    assert len({id(predictor.lm.engine) for predictor in loaded.predictors()}) == 1
    assert loaded.predictors()[0].lm("a") == expected


def test_several_local_models_are_loaded_one_after_another(tiny_model, monkeypatch):
    from tocad import evaluate
    from tocad.models.local import weights

    lms, load, held = [load_lm(tiny_model), load_lm(tiny_model, dtype="bfloat16")], weights.load_model, []

    def watch(*args):
        held.append([lm.engine.backend._loaded for lm in lms])
        return load(*args)

    monkeypatch.setattr(weights, "load_model", watch)
    with dspy.context(lm=None):
        assert len(evaluate(Direct(), ["ab"], lm=lms).accuracy) == 2
    assert held == [[None, None]] * 2


@pytest.mark.parametrize("stored", ["bfloat16", "float16"])
@pytest.mark.parametrize("tied", [True, False])
def test_int8_takes_the_estimated_memory_and_makes_no_float32_copy(tmp_path, monkeypatch, stored, tied):
    """As in Gemma 2, the embedding is scaled, and is a large part of the model."""
    import torch
    import transformers

    from tests.support.tiny import ARCHITECTURES, save_tiny
    from tocad.models.local import devices, memory, weights

    config = transformers.Gemma2Config(**ARCHITECTURES["gemma2"], vocab_size=4096, tie_word_embeddings=tied)
    folder, widest, load = save_tiny(tmp_path, "gemma2"), [], weights.load_stock_model
    transformers.AutoModelForCausalLM.from_config(config, dtype=getattr(torch, stored)).save_pretrained(folder)
    monkeypatch.setattr(devices, "has_onednn", lambda: False)  # the other kernel's tensors can be counted
    monkeypatch.setattr(weights, "load_stock_model", lambda found, dtype: widest.append(dtype) or load(found, dtype))
    backend = load_lm(folder, dtype="int8").engine.backend
    held = sum(tensor.nbytes for tensor in backend.loaded.model.state_dict().values())
    assert (widest, held) == ([stored], pytest.approx(memory.bytes_of_weights(backend.checkpoint, "int8"), rel=0.05))
