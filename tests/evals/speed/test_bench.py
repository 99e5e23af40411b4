import json

import pytest

from tocad.evals.speed import benchmark

pytestmark = pytest.mark.slow


@pytest.fixture
def bench(tocad, tiny_model, monkeypatch):
    monkeypatch.setattr("tocad.evals.speed.benchmark._in_own_process", lambda task: task())
    monkeypatch.setattr("tocad.evals.speed.machine._SIZE", 256)
    return lambda *more: tocad("bench", "--model", tiny_model, "--limit", 1, "--slow-limit", 1, *more)


def test_in_float32_the_engines_write_the_same_text(bench):
    report = json.loads(bench("--batch-sizes", 4, "--json").out)
    ours, single, padded = report["engines"][:3]
    assert ours["same_text"] == single["same_text"] == ours["requests"] == padded["requests"]
    assert ours["tokens_computed"] < single["tokens_computed"] <= single["tokens_requested"]
    time = report["time"]
    in_engine = time["tokens"] * time["seconds_per_token"] + time["nearly_empty_seconds"]
    assert in_engine == pytest.approx(report["real_run_seconds"] * (1 - report["overhead"]))


def test_each_engine_is_scored_on_its_own_replies(bench, serve):
    servers = ["--base-url", serve().url, serve().url, "--concurrency", 1, 4]
    done = bench("--program", "tocad-plus", "--dtype", "int8", "--against", "single", *servers, "--json")
    ours, single, *served, _ = json.loads(done.out)["engines"]
    assert (ours["dtype"], single["dtype"] in ("float32", "bfloat16")) == ("int8", True)
    assert [engine["accuracy"] for engine in (ours, single, *served)] == [0, 0, 1, 1]


def test_a_machine_that_slows_down_does_not_flatter_us(bench, serve, monkeypatch):
    seconds, run = iter([1.0, 6.0, 3.0]), benchmark._run

    def timed(*arguments):
        trial, *rest = run(*arguments)
        trial.outcome.seconds = next(seconds)
        return trial, *rest

    monkeypatch.setattr(benchmark, "_run", timed)
    report = json.loads(bench("--program", "fs4", "--against", "--base-url", serve().url, "--json").out)
    ratios = {engine["engine"]: engine["ours_is_faster_by"] for engine in report["engines"]}
    assert ratios == pytest.approx({"tocad": 1 / 3, "server": 2, "tocad, again": 1})


def test_the_table_splits_the_time(bench):
    assert "nearly empty steps" in bench("--program", "fs4", "--against").out


def test_concurrency_must_fit_the_servers(bench):
    assert "one for each --base-url" in bench("--concurrency", 1, 2).error
