"""How many replies change on a real `llama-server` with the same or other weights, and what the check makes of it.

Usage, with `llama-server` on PATH: python -m scripts.swap_check
"""

import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tocad
from scripts.smollm2_to_gguf import convert
from tocad.evals.analysis.statistics import share
from tocad.models.spot_check import Witness, Witnesses, is_same_model
from tocad.models.turns import request_from, text_of

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The noise that is added to the weights, and the calls at once.
TRIALS = [(0, 1), (0, 16), (0.001, 16), (0.003, 16), (0.01, 16)]


@contextmanager
def served(noise: float) -> Iterator[Any]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        convert(MODEL, weights := str(Path(folder, "model.gguf")), noise)
        command = ["llama-server", "--model", weights, "--alias", "m", "--host", "127.0.0.1", "--port", str(port)]
        server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            while server.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
                    break
                time.sleep(0.3)
            yield tocad.load_lm("openai/m", base_url=f"http://127.0.0.1:{port}/v1")
        finally:
            server.kill()
            server.wait()


def trial(calls: list[Witness], witnesses: Witnesses, noise: float, at_once: int) -> str:
    with served(noise) as lm, ThreadPoolExecutor(at_once) as pool:
        replies = pool.map(lambda call: text_of(lm(request_from(lm.model, call.turns, call.options, None))), calls)
        changed = sum(reply != call.reply for reply, call in zip(replies, calls, strict=True))
        verdict = "the same model" if is_same_model(lm, witnesses.chosen, at_once) else "another model"
    differ = f"{changed} of {len(calls)} differ, {share(changed, len(calls))}"
    return f"noise {noise:.1%}, {at_once} at once: {differ}; {verdict}"


def main() -> None:
    with served(0) as lm:
        result = tocad.evaluate(["tocad", "fs4"], tocad.load_dataset(limit=8)["dev"], lm=lm)
    calls, witnesses = [], Witnesses()
    for call in (call for row in result.rows for call in row["calls"]):
        calls.append(Witness(result.messages(call) or [], call["options"], call["reply"]))
        witnesses.offer(call["id"], calls[-1])
    for noise, at_once in TRIALS:
        print(trial(calls, witnesses, noise, at_once), flush=True)


if __name__ == "__main__":
    main()
