"""Endings: of a request, a batch and a process."""

import asyncio
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.conftest import start_python
from tocad import load_lm

pytestmark = pytest.mark.slow
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and fork")

# Once it has said so, one step of this model takes over a minute, and no reply ever ends.
SLOW_MODEL = """
import sys, threading, time, dspy, tocad, torch
lm = tocad.load_lm(sys.argv[1])
computing = threading.Event()
def work(*_):
    if not computing.is_set():
        print("computing", flush=True)
    computing.set()
    x, end = torch.ones(300, 300), time.time() + 0.2
    while time.time() < end:
        x @ x
loaded = lm.engine.backend.loaded
loaded.model.model.layers = torch.nn.ModuleList([*loaded.model.model.layers] * 200)
loaded.model.config.num_hidden_layers *= 200
for layer in loaded.model.model.layers[:2]:
    layer.register_forward_pre_hook(work)
dspy.configure(lm=lm)
"""


def test_a_program_may_end_while_the_engine_computes(tiny_model):
    ending = "threading.Thread(target=lm, args=['a'], daemon=True).start()\ncomputing.wait()"
    process = start_python("-c", SLOW_MODEL + ending, tiny_model)
    process.communicate(timeout=60)
    assert process.returncode == 0


@posix_only
@pytest.mark.parametrize(
    "call",
    [
        "lm('a')",
        "tocad.evaluate('tocad', ['hello'])",
        "dspy.Evaluate(devset=[dspy.Example(word=w).with_inputs('word') for w in 'abc'], metric=max)(tocad.Atomize())",
    ],
)
def test_ctrl_c_does_not_wait_for_the_step(tiny_model, call):
    process = start_python("-c", SLOW_MODEL + call, tiny_model, preexec_fn=partial(signal.signal, 2, signal.SIG_DFL))
    try:
        assert process.stdout.readline() == "computing\n"
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=30)
    finally:
        process.kill()
    assert process.returncode in (1, -signal.SIGINT)  # Python ends in either way; an abort is neither
    assert "KeyboardInterrupt" in err


@posix_only
def test_a_forked_process_gets_a_clear_error(tiny_model):
    code = """
import sys, datasets, tocad
lm = tocad.load_lm(sys.argv[1], max_tokens=2)
lm("a")
datasets.Dataset.from_dict({"x": ["b", "c"]}).map(lambda row: {"y": lm(row["x"])[0]}, num_proc=2)
"""
    assert "forked after one was loaded" in start_python("-c", code, tiny_model).communicate(timeout=120)[1]


def test_a_cancelled_request_leaves_the_batch(tiny_model):
    lm, started = load_lm(tiny_model), threading.Event()
    loaded = lm.engine.backend.loaded
    loaded.chat.end_ids = frozenset()
    loaded.model.register_forward_pre_hook(lambda *_: started.set() or time.sleep(0.02))

    async def cancel_one():
        call = asyncio.create_task(lm.acall("a", max_tokens=1500))
        await asyncio.to_thread(started.wait)
        call.cancel()

    asyncio.run(cancel_one())
    loaded.batcher._thread.join()
    assert loaded.batcher.tokens_computed < 500
    assert lm("a", max_tokens=3) == load_lm(tiny_model)("a", max_tokens=3)


def test_one_bad_request_fails_alone(tiny_model):
    lm, prompts = load_lm(tiny_model, max_tokens=6), list("abc#efg")
    loaded = lm.engine.backend.loaded
    bad = loaded.tokenizer.convert_tokens_to_ids("#")

    def choke(_module, _args, inputs):
        if bad in inputs["input_ids"]:
            raise IndexError("index out of range in self")

    loaded.model.register_forward_pre_hook(choke, with_kwargs=True)
    with ThreadPoolExecutor(len(prompts)) as pool:
        calls = [pool.submit(lm, prompt) for prompt in prompts]
    assert [prompt for prompt, call in zip(prompts, calls, strict=True) if call.exception()] == ["#"]
    assert calls[0].result() == load_lm(tiny_model, max_tokens=6)("a")


def test_a_vanishing_temperature_is_greedy(tiny_model):
    lm = load_lm(tiny_model, max_tokens=6)
    assert lm("a", temperature=1e-40) == lm("a", temperature=5e-324) == lm("a")
