import json

import pytest


@pytest.mark.slow
def test_the_benchmark_replays_the_same_requests(tocad, tiny_model, monkeypatch):
    monkeypatch.setattr("tocad.evals.speed.benchmark._in_own_process", lambda task: task())
    argv = ["--limit", 1, "--slow-limit", 1, "--batch-sizes", 4, "--json"]
    engines = json.loads(tocad("bench", "--model", tiny_model, *argv).out)["engines"]
    ours, single, padded = engines[:3]
    assert ours["same_text"] == single["same_text"] == ours["requests"] == padded["requests"]
    assert ours["tokens_computed"] < single["tokens_computed"] <= single["tokens_requested"]
