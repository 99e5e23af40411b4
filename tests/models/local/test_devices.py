"""The choices made for GPUs, on pretend ones. Nothing here measures a GPU."""

from types import SimpleNamespace

import pytest
import torch
import transformers

from tocad import ToCADError
from tocad.models.local import devices
from tocad.models.local.int8 import Int8WeightLinear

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


def test_a_model_larger_than_one_gpu_is_spread(tiny_model, pretend, monkeypatch):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model)
    monkeypatch.setattr("accelerate.dispatch_model", lambda model, layout: layout)
    pretend(9, [model.get_memory_footprint()] * 2)
    assert set(devices.place(model).values()) == {0, 1}
    pretend(9, [model.get_memory_footprint() // 3] * 2)
    with pytest.raises(ToCADError, match="does not fit on 2 GPUs"):
        devices.place(model)
