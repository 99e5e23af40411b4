"""`python -m scripts.gpu_check`, in its small mode."""

import json
from pathlib import Path

import pytest

from tests.conftest import start_python

pytestmark = pytest.mark.slow
_BARE = "import sys; sys.modules.update(dict.fromkeys(['dspy', 'datasets', 'diskcache', 'pydantic'])); "


def test_it_passes_with_no_network_or_dspy(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    process = start_python("-c", _BARE + "from scripts.gpu_check import main; sys.exit(main(['--small']))")
    _, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    checks = json.loads(Path("gpu_check.json").read_bytes())["checks"]
    assert [one["status"] for one in checks] == ["ok"] * 12
    assert [one["replay"]["rows"] for one in checks if "replay" in one] == [6] * 3


def test_it_fails_on_an_engine_that_is_wrong_after_its_trial(monkeypatch):
    from scripts import gpu_check
    from tocad.models.local import blocks

    in_tiles = blocks._in_tiles
    monkeypatch.setattr(blocks, "_in_tiles", lambda readers: in_tiles(readers)[:-1])
    monkeypatch.setattr(gpu_check, "_BYTES", {"bfloat16": 2})
    assert gpu_check.main(["--small"]) == 1
    assert {one["status"] for one in json.loads(Path("gpu_check.json").read_bytes())["checks"]} == {"failed"}


@pytest.mark.parametrize(("name", "billions"), [("SmolLM3-3B", 3.08), ("Llama 3 8B", 8.03), ("Gemma 2 9B", 9.24)])
def test_the_models_have_their_real_sizes(name, billions):
    from scripts.random_models import config_of, parameters_of

    assert round(parameters_of(config_of(name, small=False)) / 1e9, 2) == billions
