"""In float32, the engine's greedy text is that of plain `generate`."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from tests.conftest import SMALL_MODEL
from tests.support.tiny import ARCHITECTURES, END, WITHOUT_FAST_PATH, plain_generate, plain_tokens, save_tiny
from tocad import load_lm
from tocad.models.backend import ChatRequest
from tocad.models.cache import ReplyCache
from tocad.models.local import attention, blocks, memory
from tocad.models.local.padded_decoder import PaddedDecoder
from tocad.models.local.token_cache import TokenCache
from tocad.models.local.tree_decoder import TreeDecoder

pytestmark = pytest.mark.slow

_chance = random.Random(0)
_STEMS = ["", "a shared start, longer than the window: ", "a shared start, then another: "]
PROMPTS = [stem + "".join(_chance.choices("abc ", k=n)) + "?" for stem in _STEMS for n in (0, 1, 2, 9, 30)]


def loaded(folder, dtype="float32"):
    lm = load_lm(folder, dtype=dtype)
    lm.engine.cache = ReplyCache(on_disk=False, in_memory=False)  # every request must reach the model
    lm.engine.backend.load()
    return lm


def ask_all(lm, prompts, threads=16, max_tokens=10, **options):
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda prompt: lm(prompt, max_tokens=max_tokens, **options)[0] or "", prompts))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_any_batch_size_and_order(tmp_path, architecture):
    folder = save_tiny(tmp_path, architecture)
    expected = dict(zip(PROMPTS, plain_generate(folder, PROMPTS, 10), strict=True))
    assert len(set(expected.values())) > 7  # the text does depend on the prompt
    lm = loaded(folder)
    batcher = lm.engine.backend.loaded.batcher
    assert isinstance(batcher.decoders[0], PaddedDecoder if architecture in WITHOUT_FAST_PATH else TreeDecoder)
    for rows, threads in [(16, 16), (3, 5), (1, 2)]:
        batcher.max_rows, prompts = rows, random.Random(rows).sample(PROMPTS, len(PROMPTS))
        assert ask_all(lm, prompts, threads) == [expected[prompt] for prompt in prompts]


@pytest.mark.parametrize("layout", ["tiles", "few shapes"])
@pytest.mark.parametrize("architecture", ["llama", "gemma2", "gemma3_text"])
def test_the_gpus_layouts(tmp_path, monkeypatch, architecture, layout):
    monkeypatch.setattr(blocks, "_MOST_SLOTS", 600)
    lm = loaded(folder := save_tiny(tmp_path, architecture))
    lm.engine.backend.loaded.batcher.decoders[0].layout = layout
    prompts = [*PROMPTS, "long " * 300]
    assert ask_all(lm, prompts) == plain_generate(folder, prompts, 10)


@pytest.mark.parametrize("architecture", ["llama", "gemma2", "gpt2"])
def test_one_head_at_a_time_as_for_a_long_prompt(tmp_path, monkeypatch, architecture):
    monkeypatch.setattr(attention, "_CORE_CACHE", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    assert ask_all(loaded(folder := save_tiny(tmp_path, architecture)), PROMPTS) == plain_generate(folder, PROMPTS, 10)


def test_a_real_model(small_lm):
    prompts = ["Spell cat.", "Spell caterpillar, please.", "What is 2 + 2?", "Say hi"]
    assert ask_all(small_lm, prompts, max_tokens=8) == plain_generate(SMALL_MODEL, prompts, 8)


def test_a_full_cache_only_delays_rows(tmp_path):
    lm = loaded(folder := save_tiny(tmp_path))
    lm.engine.backend.loaded.batcher.decoders = [
        TreeDecoder(lm.engine.backend.loaded.model, TokenCache(170, torch.float32))
    ]
    assert ask_all(lm, PROMPTS, max_tokens=60) == plain_generate(folder, PROMPTS, 60)


@pytest.mark.parametrize("architecture", ["qwen2", "gemma2", "lfm2"])
def test_weights_kept_in_bfloat16_give_the_float32_text(tmp_path, monkeypatch, architecture):
    monkeypatch.setattr(memory, "_WIDEN_ABOVE", 0)
    lm = loaded(folder := save_tiny(tmp_path, architecture, stored=torch.bfloat16))
    assert lm.engine.backend.loaded.model.lm_head.stored.dtype == torch.bfloat16
    assert ask_all(lm, PROMPTS) == plain_generate(folder, PROMPTS, 10)


@pytest.mark.parametrize("architecture", ["llama", "lfm2"])
def test_a_folders_own_decoding_defaults_are_ignored(tmp_path, architecture):
    plain = save_tiny(tmp_path / "plain", architecture)
    penalised = save_tiny(tmp_path / "penalised", architecture, repetition_penalty=1.1)
    assert plain_generate(penalised, PROMPTS, 30) != plain_generate(plain, PROMPTS, 30)
    assert ask_all(loaded(penalised), PROMPTS, max_tokens=30) == plain_generate(plain, PROMPTS, 30)


def test_several_end_tokens_stop_rows_at_different_times(tmp_path):
    folder = save_tiny(tmp_path, eos_token_id=[END, *range(0, 256, 12)])
    backend = loaded(folder).engine.backend
    requests = [ChatRequest([{"role": "user", "content": prompt}], max_tokens=20) for prompt in PROMPTS]
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(backend.complete, requests))
    expected = plain_tokens(folder, PROMPTS, 20)
    assert len(set(map(len, expected))) > 4
    assert [reply.tokens_out for reply in replies] == list(map(len, expected))
    assert [reply.text for reply in replies] == list(map(backend.loaded.chat.decode, expected))


def test_a_text_past_the_length_at_which_positions_change(tmp_path):
    lm = loaded(folder := save_tiny(tmp_path, "phi3"))
    prompts = ["short", "long " * 30]
    assert ask_all(lm, prompts) == plain_generate(folder, prompts, 10)
    assert all(decoder.tokens_computed for decoder in lm.engine.backend.loaded.batcher.decoders)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "int8"])
def test_lower_precision_drifts_little(tmp_path, dtype):
    folder = save_tiny(tmp_path)
    first_tokens = zip(
        ask_all(loaded(folder, dtype), PROMPTS, max_tokens=1), plain_generate(folder, PROMPTS, 1), strict=True
    )
    assert sum(ours == exact for ours, exact in first_tokens) >= 11


def test_sampling_depends_on_the_seed_alone(tmp_path):
    lm = loaded(folder := save_tiny(tmp_path))
    together = ask_all(lm, PROMPTS, temperature=1.0, seed=1)
    assert together == ask_all(lm, PROMPTS, threads=1, temperature=1.0, seed=1)
    assert together != ask_all(lm, PROMPTS, temperature=1.0, seed=2)
    assert ask_all(lm, PROMPTS, temperature=1.0, top_k=1) == ask_all(lm, PROMPTS, temperature=1.0, top_p=1e-6)
    unseeded = [ask_all(loaded(folder), ["a"] * 3, threads=1, temperature=1.0) for _ in range(2)]
    assert unseeded[0] == unseeded[1]
    assert len(set(unseeded[0])) == 3
