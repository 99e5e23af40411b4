import gc
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.support.server import MockServer
from tocad.cli import dispatch
from tocad.data.rule_truths import RULE_TRUTHS
from tocad.models.providers import PROVIDERS
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS

ROOT = Path(__file__).parent.parent
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

settings.register_profile("seeded", derandomize=True, max_examples=80, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_ignore_collect(collection_path, config):
    """Files that are slow throughout import torch, which the quick tests need not wait for."""
    if config.option.markexpr == "not slow" and collection_path.match("test_*.py"):
        return "pytestmark = pytest.mark.slow" in collection_path.read_text("utf-8") or None


def pytest_collection_finish():
    gc.freeze()  # otherwise each collection of garbage walks all the imported libraries again


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's keys, cache or working folder."""
    variables = (name for one in PROVIDERS.values() for name in (one.url_variable, *one.key_variables))
    for name in (*variables, "TOCAD_CUTE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TOCAD_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    yield
    for table in (RULE_TRUTHS, KNOWN_TASKS):  # nor another test's rules
        for name in table.keys() - set(BUILT_IN_TASKS):
            del table[name]


@pytest.fixture
def serve():
    servers = []

    def start(*args, **options):
        servers.append(MockServer(*args, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def tocad(capsys):
    """Runs the `tocad` command in this process."""

    def run(*argv):
        try:
            status = dispatch([str(arg) for arg in argv])
        except SystemExit as exit_:
            status = exit_.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, error=(err.strip().splitlines() or [""])[-1])

    return run


@pytest.fixture
def tocad_command(tocad):
    """The same, for tests that import the package, whose name that is."""
    return tocad


@pytest.fixture
def no_waiting(monkeypatch):
    """Records the waits between retries, and the pauses after a 429, instead of sleeping through them."""
    from dspy.clients import execution

    from tocad.models.server.throttle import Throttle

    waits, pause = [], Throttle._pause

    def skipped(throttle, asked):
        pause(throttle, asked)
        if (seconds := throttle._paused_until - time.monotonic()) > 0:
            waits.append(seconds)
            throttle._paused_until = time.monotonic()

    monkeypatch.setattr(Throttle, "_pause", skipped)
    monkeypatch.setattr(execution, "time", SimpleNamespace(sleep=waits.append))
    return waits


@pytest.fixture(scope="session")
def small_lm():
    from tocad import load_lm

    return load_lm(SMALL_MODEL, dtype="float32")


@pytest.fixture
def tiny_model(tmp_path):
    from tests.support.tiny import save_tiny

    return save_tiny(tmp_path / "model")


def start_python(*argv, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *map(str, argv)], env=environment, **pipes, **options)


def saved_rows(folder):
    return [json.loads(line) for line in Path(folder, "rows.jsonl").read_text().splitlines()]


def statuses():
    return [row["status"] for row in saved_rows("run")]


@pytest.fixture
def run(tocad, no_waiting):
    """A short run on a mock server, into the folder `run`."""

    def run(server, *more, limit=4, program="fs4"):
        argv = ["--program", program, "--task", "deletion", "--limit", limit, "--out", "run"]
        flags = ["--base-url", server.url] if "--model" in more else server.flags
        return tocad("run", *flags, *argv, *more)

    return run
