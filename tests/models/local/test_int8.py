from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from tests.conftest import SMALL_MODEL
from tests.models.local.test_exactness import loaded
from tocad.models.backend import ChatRequest
from tocad.models.local import devices, int8, tree_decoder
from tocad.models.local.int8 import Int8Linear, Int8WeightLinear

pytestmark = pytest.mark.slow
on_x86 = pytest.mark.skipif(not devices.has_onednn(), reason="needs oneDNN on x86")


@pytest.mark.parametrize("kind", [pytest.param(Int8Linear, marks=on_x86), Int8WeightLinear])
def test_int8_survives_outlier_channels(kind):
    torch.manual_seed(0)
    weight, bias, x = torch.randn(64, 256), torch.randn(64), torch.randn(2, 5, 256)
    x[..., 3] *= 100
    weight[:, 3] /= 10
    exact = x @ weight.T + bias
    assert (kind(*kind.quantize(weight), bias)(x) - exact).norm() / exact.norm() < 0.1


@on_x86
@pytest.mark.parametrize("tokens", [1, 7, 200])
def test_each_kernel_gives_the_exact_integer_product_even_at_the_extremes(tokens):
    torch.manual_seed(0)
    top = int8.top_level()
    levels, rows = torch.randint(-top, top + 1, (96, 256)), torch.randint(-127, 128, (tokens, 256))
    levels[0], levels[1], rows[0] = top, -top, 127
    for kernel in int8.kernels():
        product = kernel(levels.to(torch.int8), torch.ones(96))
        assert torch.equal(product(kernel.prepare(rows + 0.3)), (rows @ levels.T).float())


@on_x86
def test_projections_share_one_quantized_input_and_only_that_one(monkeypatch):
    block, quantize, seen = torch.nn.Module(), int8._quantize_input, []
    block.gate_proj, block.up_proj = (Int8Linear(*Int8Linear.quantize(torch.randn(8, 64)), None) for _ in range(2))
    x, other = torch.randn(2, 3, 64)
    apart = block.gate_proj(x), block.up_proj(x), block.up_proj(other)
    int8.share_inputs(block)
    monkeypatch.setattr(int8, "_quantize_input", lambda x: seen.append(x) or quantize(x))
    assert torch.equal(block.gate_proj(x), apart[0]) and torch.equal(block.up_proj(x), apart[1])
    assert len(seen) == 1
    block.gate_proj(x)
    assert torch.equal(block.up_proj(other), apart[2])


@on_x86
def test_a_real_models_scores_do_not_depend_on_the_batch(monkeypatch):
    backend, forward, scores = loaded(SMALL_MODEL, "int8").engine.backend, tree_decoder.forward, []

    def keep_scores(*arguments):
        logits = forward(*arguments)
        scores.extend(row.numpy().tobytes() for row in logits)
        return logits

    monkeypatch.setattr(tree_decoder, "forward", keep_scores)
    words = ["cat", "caterpillar", "a b c", "walrus and carpenter", "x", "mississippi"]
    requests = [ChatRequest([{"role": "user", "content": f"Spell {word}."}], max_tokens=6) for word in words]
    decoder = backend.loaded.batcher.decoders[0]
    decoder.draft_room = 0
    alone = list(map(backend.complete, requests))
    scores_alone = set(scores[-sum(reply.tokens_out for reply in alone) :])
    scores.clear()
    decoder.reset()
    decoder.draft_room = 32
    with ThreadPoolExecutor(len(requests)) as pool:
        assert list(pool.map(backend.complete, reversed(requests))) == alone[::-1]
    assert scores_alone <= set(scores)
