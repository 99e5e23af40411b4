"""What can be shown of the GPU paths without one: on pretend GPUs, real hooks, half precision and the meta device."""

from pathlib import Path
from types import SimpleNamespace

import accelerate
import pytest
import torch
import transformers
from accelerate.hooks import AlignDevicesHook, add_hook_to_module
from safetensors.torch import load_file, save_file

from tests.support.tiny import ARCHITECTURES, plain_generate, save_tiny
from tocad import ToCADError, load_lm
from tocad.models.backend import ChatRequest
from tocad.models.local import devices, fast_path
from tocad.models.local.fast_path import _Text
from tocad.models.local.int8 import Int8WeightLinear
from tocad.models.local.loaded import Loaded
from tocad.models.local.scheduler import Scheduler
from tocad.models.local.token_cache import TokenCache
from tocad.models.local.tree_decoder import forward
from tocad.probes.readings import Reader

pytestmark = pytest.mark.slow


@pytest.fixture
def pretend(monkeypatch):
    def gpus(major, free=(10**9,)):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(free))
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(major=major))
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda gpu: (free[gpu], free[gpu]))
        monkeypatch.setattr(torch.cuda, "_check_bf16_tensor_supported", lambda _: True)  # emulation always is

    return gpus


@pytest.mark.parametrize(("major", "dtype"), [(7, "float16"), (9, "bfloat16")])
def test_products_are_in_the_gpus_fast_dtype(pretend, major, dtype):
    pretend(major)
    weight, x = torch.randn(64, 256), torch.randn(5, 256)
    layer = Int8WeightLinear(*Int8WeightLinear.quantize(weight), None)
    assert (devices.best_dtype(), layer.half_dtype) == (dtype, getattr(torch, dtype))
    assert (layer(x) - x @ weight.T).norm() / (x @ weight.T).norm() < 0.02


def test_cudnn_attention_is_off_during_a_step(pretend):
    pretend(9)
    with devices.attention_kernels():
        assert (torch.backends.cuda.cudnn_sdp_enabled(), torch.backends.cuda.mem_efficient_sdp_enabled()) == (
            False,
            True,
        )
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_the_trial_has_the_kernels_of_real_steps(tiny_model, pretend, monkeypatch):
    model, with_cudnn = transformers.AutoModelForCausalLM.from_pretrained(tiny_model), []
    monkeypatch.setattr(
        fast_path, "_trial_error", lambda *_: with_cudnn.append(torch.backends.cuda.cudnn_sdp_enabled())
    )
    pretend(9)
    with pytest.raises(fast_path.NoFastPath):
        fast_path.tree_decoder_for(model, "float32", None)
    assert with_cudnn == [False]


def test_a_model_larger_than_one_gpu_is_spread(tiny_model, pretend, monkeypatch):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model)
    monkeypatch.setattr("accelerate.dispatch_model", lambda model, layout: layout)
    pretend(9, [model.get_memory_footprint()] * 2)
    assert set(devices.place(model).values()) == {0, 1}
    pretend(9, [model.get_memory_footprint() // 3] * 2)
    with pytest.raises(ToCADError, match="does not fit on 2 GPUs"):
        devices.place(model)


def test_gemma_keeps_the_range_of_bfloat16_on_a_t4(pretend):
    pretend(7)
    assert [devices.best_dtype(family) for family in ("gemma2", "gemma3_text", "llama")] == [
        *["bfloat16"] * 2,
        "float16",
    ]
    weight, x = torch.randn(64, 256), 1e6 * torch.randn(5, 256)
    layer = Int8WeightLinear(*Int8WeightLinear.quantize(weight), None)
    assert (layer(x) - x @ weight.T).norm() / (x @ weight.T).norm() < 0.02


@pytest.mark.parametrize("architecture", ["gemma2", "lfm2"])
@pytest.mark.parametrize("tokens", ["all", "one"])
def test_overflow_is_an_error_that_names_a_dtype_that_works(tmp_path, tocad, architecture, tokens):
    """With one token, the trial at loading passes."""
    file = Path(folder := save_tiny(tmp_path / "model", architecture), "model.safetensors")
    weights = {name: tensor.clone() for name, tensor in load_file(file).items()}
    letter = transformers.AutoTokenizer.from_pretrained(folder).convert_tokens_to_ids("l")
    weights["model.embed_tokens.weight"][slice(None) if tokens == "all" else letter] *= 1e6
    save_file(weights, file, {"format": "pt"})
    result = tocad("edit", "hello", "--delete", "l", "--program", "direct", "--model", folder, "--dtype", "float16")
    assert (result.status, result.error.endswith("in float16: use --dtype bfloat16")) == (1, True), result.err
    assert len(load_lm(folder, dtype="bfloat16")("hello", max_tokens=2)) == 1


def test_attention_with_an_unknown_option_loses_the_fast_path(tmp_path):
    folder, config = save_tiny(tmp_path), transformers.GptOssConfig(**ARCHITECTURES["llama"], vocab_size=264)
    config.num_local_experts = 4
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    assert "(s_aux)" in load_lm(folder, dtype="bfloat16").engine.backend.loaded.no_fast_path


def test_accelerates_hooks_keep_the_fast_path(tiny_model):
    model, kept = transformers.AutoModelForCausalLM.from_pretrained(tiny_model).eval(), []
    accelerate.dispatch_model(model, {"": "cpu"}, force_hooks=True)
    running = Loaded.start(model, transformers.AutoTokenizer.from_pretrained(tiny_model), "float32", 4)
    inner = model._old_forward  # what the hook calls, after it has moved the inputs
    model._old_forward = lambda *args, **inputs: kept.append(inputs["logits_to_keep"]) or inner(*args, **inputs)
    running.batcher.submit(job := running.job_for(ChatRequest([{"role": "user", "content": "a"}], max_tokens=5)))
    assert (running.no_fast_path, [job.reply.result()]) == (None, plain_generate(tiny_model, ["a"], 5))
    list(Reader(running).next_logits([[1, 2, 3], [1, 2, 4, 5]]))
    assert {type(one) for one in kept} == {list}


@pytest.mark.parametrize("layout", ["tiles", "few shapes"])
def test_a_step_crosses_from_one_device_to_another(tiny_model, layout):
    """The meta device stands for a second GPU: PyTorch refuses to mix its tensors with others."""
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model)
    for module in (model.model.layers[1], model.model.norm, model.lm_head):
        add_hook_to_module(module, AlignDevicesHook("meta", place_submodules=True))
    plan, cache = Scheduler(64).plan([_Text([1, 2, 3]), _Text([1, 2, 4])], 64), TokenCache(64, torch.float32)
    logits = forward(model, cache, plan, layout)
    assert (logits.shape, [layer.device.type for layer in cache.layers]) == ((2, 264), ["cpu", "meta"])


def test_mps_sees_few_shapes_and_sizes_that_32_divides(tiny_model, monkeypatch):
    products, kernel = set(), torch._weight_int8pack_mm
    monkeypatch.setattr(devices, "has_onednn", lambda: False)
    monkeypatch.setattr(
        torch, "_weight_int8pack_mm", lambda x, w, s: products.add((len(x), *w.shape)) or kernel(x, w, s)
    )
    lm = load_lm(tiny_model, dtype="int8")
    lm.engine.backend.loaded.batcher.decoders[0].layout = "few shapes"
    products.clear()
    for length in range(1, 90):
        lm(chr(33 + length) * length, max_tokens=2)
    assert {rows for rows, *_ in products} <= {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128}
    assert {size % 32 for _, *sizes in products for size in sizes} == {0}
