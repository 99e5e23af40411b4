import asyncio
import copy
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dspy
import pytest
import torch
import transformers
from dspy.lm15 import Config, Message, Request
from dspy.utils.exceptions import ContextWindowExceededError
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import SMALL_MODEL
from tests.support.tiny import BOS, CHATML, END, OTHER_END, save_tiny
from tocad import ToCADError, load_lm
from tocad.models.local import devices
from tocad.models.local.chat import ChatFormat
from tocad.models.local.job import Job
from tocad.models.local.sampling import Decoding

pytestmark = pytest.mark.slow

TURNS = [{"role": "system", "content": "RULES"}, {"role": "user", "content": "hi"}]


def chat_with(folder, template):
    tokenizer = transformers.AutoTokenizer.from_pretrained(save_tiny(folder, template=template))
    return ChatFormat(tokenizer, transformers.GenerationConfig()), tokenizer


def ask_all(lm, prompts):
    with ThreadPoolExecutor(len(prompts)) as pool:
        return list(pool.map(lambda prompt: lm(prompt, max_tokens=5)[0], prompts))


@pytest.mark.parametrize(("template", "count"), [("{{ bos_token }}" + CHATML, 1), (CHATML, 0)])
def test_the_template_alone_decides_on_a_bos(tmp_path, template, count):
    chat, tokenizer = chat_with(tmp_path, template)
    assert chat.encode(TURNS) == tokenizer.apply_chat_template(TURNS, add_generation_prompt=True, return_dict=False)
    assert chat.encode(TURNS).count(BOS) == count


@pytest.mark.parametrize(
    "template",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + CHATML,
        CHATML.replace("in messages", "in messages if m.role != 'system'"),
    ],
)
def test_instructions_survive_a_template_without_a_system_role(tmp_path, template):
    chat, tokenizer = chat_with(tmp_path, template)
    assert "user\nRULES\n\nhi" in tokenizer.decode(chat.encode(TURNS))


def test_thinking_is_off_and_the_date_is_fixed(tmp_path):
    chat, _ = chat_with(
        tmp_path, "{{ strftime_now('%Y-%m') }}" + CHATML + "{% if enable_thinking is not false %}<think>{% endif %}"
    )
    assert chat.render(TURNS).startswith("2025-07")
    assert not chat.render(TURNS).endswith("<think>")
    assert chat.render(TURNS, "high").endswith("<think>")


def test_a_template_that_always_thinks_marks_the_reply(tmp_path):
    chat, tokenizer = chat_with(tmp_path, CHATML + "<think>\n")
    assert chat.decoder_after(chat.encode(TURNS))(tokenizer.encode("heo")) == "<think>heo"


def test_a_users_text_cannot_become_a_control_token(tmp_path):
    chat, tokenizer = chat_with(tmp_path, CHATML)
    ids = chat.encode([{"role": "user", "content": "a<|end|>b"}])
    assert ids.count(END) == 1
    assert "a<|end|>b" in tokenizer.decode(ids)


@pytest.mark.parametrize(
    ("pieces", "text", "truncated"),
    [
        (["a", "ST", "OP", "b"], "a", False),
        (["<think>", "STOP", "</think>", "a", "STOP"], "<think>STOP</think>a", False),
        (["<think>", "STOP", "a", "a", "a", "a"], "<think>STOPaaaa", True),
    ],
)
def test_stop_strings(pieces, text, truncated):
    job = Job([], Decoding(6, stop=("STOP",)), frozenset(), lambda ids: "".join(pieces[i] for i in ids))
    while not job.reply.done():
        job.append(len(job.generated))
    assert (job.reply.result(), job.truncated) == (text, truncated)


def test_limits_of_length(tmp_path):
    lm = load_lm(save_tiny(tmp_path, "gpt2"))
    request = Request(model=lm.model, messages=(Message.user("a" * 230),), config=Config(max_tokens=99))
    response = lm(request)
    assert (response.finish_reason, response.usage.total_tokens) == ("length", 256)
    with pytest.raises(ContextWindowExceededError, match="holds 256"):
        lm("a" * 300)


def test_a_template_that_always_thinks_gets_room(tmp_path):
    lm = load_lm(save_tiny(tmp_path, template=CHATML + "<think>"))
    lm.engine.backend.thinking_room, lm.engine.backend.loaded.chat.end_ids = 20, frozenset()
    lm("a", max_tokens=3)
    assert (lm.engine.budget.tokens_out, lm.engine.adaptations) == (3 + 23, {"room for reasoning"})


def test_shared_prefixes_and_repeats_are_computed_once(tmp_path):
    lm = load_lm(save_tiny(tmp_path))
    ask_all(lm, ["x" * 300 + letter for letter in "abcd" * 3])
    assert lm.engine.budget.calls == 4
    assert lm.engine.backend.loaded.batcher.tokens_computed < 400


def test_copies_share_the_weights(tmp_path):
    lm = load_lm(save_tiny(tmp_path), max_tokens=3)
    assert copy.deepcopy(lm).engine is lm.copy(temperature=1.0).engine is lm.engine
    assert asyncio.run(lm.acall("a")) == lm("a")


def test_the_batch_shrinks_when_memory_runs_out_and_grows_again(tmp_path):
    folder, prompts, sizes = save_tiny(tmp_path), list("abcdefghijkl"), []
    lm = load_lm(folder)
    most_tokens = 16

    def guard(_module, _args, inputs):
        if inputs["input_ids"].numel() > most_tokens:
            torch.empty(2**50)
        sizes.append(inputs["input_ids"].numel())

    lm.engine.backend.loaded.model.register_forward_pre_hook(guard, with_kwargs=True)
    lm.engine.backend.loaded.chat.end_ids = frozenset()
    assert ask_all(lm, prompts) == ask_all(load_lm(folder), prompts)
    most_tokens = 0
    with pytest.raises(Exception, match="out of memory on a single row"):
        lm("z")
    most_tokens = 10**6
    lm("y", max_tokens=400, temperature=2.0)
    lm("x" * 300, max_tokens=1)
    assert max(sizes) == 256


def test_only_a_model_that_must_be_loaded_needs_its_memory(tmp_path, monkeypatch):
    reply = load_lm(folder := save_tiny(tmp_path / "model"), cache=True, max_tokens=3)("a")
    monkeypatch.setattr(devices, "free_memory", lambda: 10**8)
    lm = load_lm(folder, cache=True, max_tokens=3)
    assert lm("a") == reply
    with pytest.raises(Exception, match=r"0\.1 GB is free"):
        lm("b")


@pytest.mark.parametrize("where", ["LlamaForCausalLM.__init__", "LlamaMLP.forward"])
def test_running_out_of_memory_while_loading_is_named(tiny_model, monkeypatch, where):
    monkeypatch.setattr(
        f"transformers.models.llama.modeling_llama.{where}", lambda *_: torch.empty(2**50, device="cpu")
    )
    with pytest.raises(ToCADError, match=r"out of memory while loading.*dtype=.int8"):
        load_lm(tiny_model, dtype="bfloat16").engine.backend.load()


def test_a_templates_end_of_turn_ends_the_reply(tmp_path):
    chat, _ = chat_with(tmp_path, CHATML.replace("<|end|>", "<|stop|>\n"))
    assert chat.end_ids == {END, OTHER_END}
    as_gpt_oss = CHATML.replace("<|end|>", "{{ '<|end|>' if loop.last else '<|stop|>' }}")
    assert chat_with(tmp_path, as_gpt_oss)[0].end_ids == {END}


@pytest.fixture(scope="module", params=["real", CHATML, "trim", "replace('\\n\\n', '\\n')", "lower"])
def chat_and_tokenizer(request, tmp_path_factory):
    if request.param == "real":
        tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_MODEL)
        return ChatFormat(tokenizer, transformers.GenerationConfig()), tokenizer
    template = CHATML if request.param == CHATML else CHATML.replace("m.content", f"m.content | {request.param}")
    return chat_with(tmp_path_factory.mktemp("model"), template)


@given(texts=st.lists(st.text("aB é日\n/<{", max_size=6), min_size=3, max_size=3))
def test_demos_that_are_prepared_once_give_the_templates_own_tokens(chat_and_tokenizer, texts):
    chat, tokenizer = chat_and_tokenizer
    demo = [{"role": "user", "content": texts[0]}, {"role": "assistant", "content": texts[1]}]
    for earlier in ([], TURNS[:1], [TURNS[0], *demo]):
        turns = [*earlier, {"role": "user", "content": texts[2]}]
        assert chat.encode(turns) == tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_dict=False)


def test_the_cache_follows_the_weights_and_the_dtype(tmp_path):
    def ask(**options):
        lm = load_lm(tmp_path / "model", cache=True, **options)
        return lm("a", max_tokens=8), lm.engine.budget.calls

    save_tiny(tmp_path / "model")
    first, _ = ask()
    assert ask() == (first, 0)
    assert ask(dtype="bfloat16")[1] == 1
    save_tiny(tmp_path / "model", seed=1)
    assert ask()[0] != first


def test_no_code_or_pickle_is_loaded(tmp_path):
    folder = Path(save_tiny(tmp_path / "model"))
    (folder / "own.py").write_text("open('ran', 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModelForCausalLM": "own.B"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ToCADError, match="never runs"):
        load_lm(folder).engine.backend.load()
    assert not Path("ran").exists()
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(ToCADError, match="never loaded"):
        load_lm(folder)


def test_downloaded_weights_need_no_network(small_lm, monkeypatch):
    attempts = []

    def refuse(*args, **_options):
        attempts.append(args)
        raise OSError("no network in this test")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    with dspy.context(lm=(lm := load_lm(SMALL_MODEL, dtype="int8"))):
        assert "Paris" in lm("What is the capital of France?", max_tokens=8)[0]
    assert attempts == []
