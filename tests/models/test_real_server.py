"""The route past one machine: `transformers serve` stands in for vLLM or SGLang."""

import os
import socket
import subprocess
import sys
import time

import pytest

from tests.conftest import SMALL_MODEL, saved_rows


@pytest.fixture
def url(small_lm, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "transformers.cli.transformers",
        "serve",
        str(small_lm.engine.backend.checkpoint.folder),
    ]
    command += ["--host", "127.0.0.1", "--port", str(port), "--dtype", "float32", "--device", "cpu"]
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, "HF_HUB_OFFLINE": "1"})
    try:
        for _ in range(600):
            assert server.poll() is None, (tmp_path / "log").read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.3)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def test_a_real_server_gives_the_local_engines_replies(url, tocad, small_lm):
    common = ["run", "--program", "fs4", "--limit", 1]
    name = f"openai/{small_lm.engine.backend.checkpoint.folder}"
    remote = tocad(*common, "--model", name, "--base-url", url, "--concurrency", 1, "--out", "remote")
    local = tocad(*common, "--model", SMALL_MODEL, "--dtype", "float32", "--out", "local")
    assert (remote.status, local.status) == (0, 0), remote.err + local.err
    replies = [{row["task"]: row["calls"][0]["reply"] for row in saved_rows(folder)} for folder in ("remote", "local")]
    assert replies[0] == replies[1]
    assert all(replies[0].values())
