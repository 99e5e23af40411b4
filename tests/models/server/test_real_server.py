"""Real servers, each with a small model, on a free local port."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from dspy import lm15

from tests.conftest import SMALL_MODEL, saved_rows
from tocad import load_lm

pytestmark = pytest.mark.slow


def installed(program):
    return shutil.which(program) or pytest.skip(f"needs {program} on PATH: conda-forge has a CPU build")


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


@pytest.fixture(scope="module")
def gguf_file(tmp_path_factory):
    from scripts.smollm2_to_gguf import convert

    convert(SMALL_MODEL, str(path := tmp_path_factory.mktemp("gguf") / "small.gguf"))
    return path


@contextmanager
def serving(command, ready_at, **environment):
    with Path("server.log").open("w") as log:
        server = subprocess.Popen(
            list(map(str, command)), stdout=log, stderr=log, env=os.environ | environment, start_new_session=True
        )
    try:
        for _ in range(600):
            assert server.poll() is None, Path("server.log").read_text()
            with suppress(OSError), urllib.request.urlopen(ready_at, timeout=5):
                break
            time.sleep(0.3)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)  # its own group, which holds Ollama's runner too
        server.wait()


def run_tocad_plus(tocad, port):
    Path("rows.csv").write_text("word,task,target\nox,deletion,x\n")
    flags = ["--model", "openai/small", "--base-url", f"http://127.0.0.1:{port}/v1"]
    # So small a model rambles, and Ollama aborts a reply once a token has come 30 times in a row.
    flags += ["--effort", "low", "--max-tokens", 28]
    result = tocad("run", "--program", "tocad-plus", "--data", "rows.csv", *flags, "--out", "run", "--json")
    assert result.status == 0, result.err
    summary, (row,) = json.loads(result.out), saved_rows("run")
    assert (summary["complete"], summary["adaptations"]) == (True, [])  # it took every option that we send
    assert row["calls"][0]["reply"].startswith("o x")  # so small a model gets no further
    assert {"atomize", "check", "manipulate", "reconstruct"} == {call["stage"] for call in row["calls"]}
    assert all(call["tokens_in"] > 50 and not call["served_by"] for call in row["calls"])
    return summary


def check_the_prefill(lm):
    turns = (lm15.Message.user("Count from one to ten in words."), lm15.Message.assistant("one, two, three,"))
    asked = lm15.Request(model=lm.model, messages=turns, config=lm15.Config(max_tokens=2, temperature=0.0))
    assert (lm(asked).message.text.strip(), lm.engine.adaptations) == ("four,", set())


def test_llama_server(tocad, port, request):
    command = [installed("llama-server"), "--model", request.getfixturevalue("gguf_file"), "--alias", "small"]
    with serving([*command, "--host", "127.0.0.1", "--port", port, "-c", 4096], f"http://127.0.0.1:{port}/health"):
        run_tocad_plus(tocad, port)
        check_the_prefill(load_lm("openai/small", base_url=f"http://127.0.0.1:{port}/v1"))


def test_a_new_checkpoint_behind_the_same_name_is_caught(tocad, port, request):
    from scripts.smollm2_to_gguf import convert

    program, first = installed("llama-server"), request.getfixturevalue("gguf_file")
    convert(SMALL_MODEL, "next.gguf", noise=0.2)
    argv = ["run", "--program", "fs4", "--task", "insertion", "--limit", 5, "--max-tokens", 12, "--out", "run"]
    argv += ["--model", "openai/small", "--base-url", f"http://127.0.0.1:{port}/v1", "--concurrency", 1]
    messages = []
    for weights in (first, first, "next.gguf"):
        command = [program, "--model", weights, "--alias", "small", "--host", "127.0.0.1", "--port", port, "-c", 2048]
        with serving(command, f"http://127.0.0.1:{port}/health"):
            messages.append(tocad(*argv).err)
    assert "5 rows are already done" in messages[1]
    assert "is not the model that gave" in messages[2]


def test_ollama(tocad, port, request, tmp_path):
    ollama = installed("ollama")
    own = {"OLLAMA_HOST": f"127.0.0.1:{port}", "HOME": str(tmp_path), "OLLAMA_NO_CLOUD": "1"}
    own["OLLAMA_MODELS"] = str(tmp_path / "models")
    Path("Modelfile").write_text(f"FROM {request.getfixturevalue('gguf_file')}\n")
    with serving([ollama, "serve"], f"http://127.0.0.1:{port}/api/version", **own):
        subprocess.run([ollama, "create", "small"], env=os.environ | own, check=True, capture_output=True)
        assert run_tocad_plus(tocad, port)["model"]["revision"] == "small:latest"
        flags = ["--model", "ollama_chat/small", "--base-url", f"http://127.0.0.1:{port}", "--json", "--out", "own"]
        summary = json.loads(tocad("run", "--program", "cute", "--data", "rows.csv", *flags).out)
        assert (summary["complete"], summary["adaptations"], summary["model"]["revision"]) == (True, [], "small:latest")


def test_transformers_serve_gives_the_local_engines_replies(tocad, port, small_lm):
    folder, common = small_lm.engine.backend.checkpoint.folder, ["run", "--program", "fs4", "--limit", 1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", folder, "--host", "127.0.0.1"]
    command += ["--port", port, "--dtype", "float32", "--device", "cpu"]
    with serving(command, f"http://127.0.0.1:{port}/health", HF_HUB_OFFLINE="1"):
        flags = ["--model", f"openai/{folder}", "--base-url", f"http://127.0.0.1:{port}/v1", "--concurrency", 1]
        remote = tocad(*common, *flags, "--out", "remote")
    local = tocad(*common, "--model", SMALL_MODEL, "--dtype", "float32", "--out", "local")
    assert (remote.status, local.status) == (0, 0), remote.err + local.err
    replies = [{row["task"]: row["calls"][0]["reply"] for row in saved_rows(name)} for name in ("remote", "local")]
    assert replies[0] == replies[1]
    assert all(replies[0].values())
