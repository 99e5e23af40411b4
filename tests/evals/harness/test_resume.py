"""Nothing is lost, repeated or paid for twice."""

import shutil
import signal
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from tests.conftest import saved_rows, start_python
from tocad.signatures.baselines import DirectSignature

ARGV = ["--program", "fs4", "--task", "deletion", "--limit", 20, "--concurrency", 1, "--no-cache", "--out", "run"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def assert_whole():
    assert sorted((row["index"], row["correct"]) for row in saved_rows("run")) == [(n, True) for n in range(20)]


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_run_stopped_at_row_7_resumes(serve, tocad, name):
    server = serve(lambda body, number: server.hang() if number == 8 else None)
    process = start_python(
        "-m", "evals.run", *server.flags, *ARGV, preexec_fn=partial(signal.signal, 2, signal.SIG_DFL)
    )
    try:
        while len(server.bodies) < 8:
            assert process.poll() is None, process.communicate()
            time.sleep(0.05)
        assert "another run is writing" in tocad("run", *server.flags, *ARGV).error
        process.send_signal(getattr(signal, name))
        _, err = process.communicate(timeout=30)  # the server hangs for longer
    finally:
        process.kill()
    assert "Traceback" not in err
    assert name == "SIGKILL" or (process.returncode, "--out run resumes" in err) == (130, True)
    assert len(saved_rows("run")) == 7

    Path("run/rows.jsonl").write_bytes(Path("run/rows.jsonl").read_bytes()[:-30])
    for _ in range(2):  # the second time, the run is already finished
        assert tocad("run", *server.flags, *ARGV).status == 0
        assert server.distinct == 20
        assert_whole()


@posix_only
@pytest.mark.slow
def test_a_full_disk(serve, tocad):
    import resource

    server = serve()
    cap = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (3000, 3000))
    process = start_python("-B", "-m", "evals.run", *server.flags, *ARGV, preexec_fn=cap)
    _, err = process.communicate()
    assert (process.returncode, "cannot write" in err, "Traceback" in err) == (1, True, False)
    assert tocad("run", *server.flags, *ARGV).status == 0
    assert server.distinct == 20
    assert_whole()


@pytest.mark.slow
def test_a_resumed_local_run_equals_an_uninterrupted_one(tocad, tiny_model):
    argv = ["run", "--model", tiny_model, "--program", "fs1", "--limit", 3, "--no-cache", "--out"]
    tocad(*argv, "whole")
    shutil.copytree("whole", "cut")
    Path("cut/rows.jsonl").write_text("".join(Path("whole/rows.jsonl").read_text().splitlines(True)[:4]))
    assert "4 rows are already done" in tocad(*argv, "cut").err
    whole, cut = ({row["index"]: row["calls"][0]["reply"] for row in saved_rows(name)} for name in ("whole", "cut"))
    assert len(whole) == 9
    assert whole == cut


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (["--seed", 1], "seed was 0, now 1"),
        (["--skip", 1], "skip was 0, now 1"),
        (["--temperature", 1], "model.temperature"),
        (["--split", "dev"], "other rows"),
        (["--split", "dev", "--task", "swap"], "other rows"),
        (["--words", "long", "--limit", 2], "other rows"),
        (["--reasoning", "low"], "model.reasoning was not set, now low"),
        (["--max-tokens", 99], "model.max_tokens"),
        (["--extra-body", '{"a": 1}'], "model.extra_body"),
    ],
)
def test_other_settings_are_refused_with_the_reason(serve, tocad, change, reason):
    server = serve()
    tocad("run", *server.flags, *ARGV)
    error = tocad("run", *server.flags, *ARGV, *change).error
    assert (reason in error, error.endswith("use another --out")) == (True, True)
    assert_whole()


def test_an_edited_prompt_does_not_reuse_old_rows(serve, tocad, monkeypatch):
    server = serve()
    tocad("run", *server.flags, *ARGV)
    edited = DirectSignature.with_instructions("Do what is asked, now.")
    monkeypatch.setattr("tocad.programs.baselines.DirectSignature", edited)
    assert "20 finished rows now come out differently" in tocad("run", *server.flags, *ARGV).err
    assert server.distinct == 40


def test_a_changed_reader_of_ours_is_noticed(serve, tocad, monkeypatch):
    server = serve()
    tocad("run", *server.flags, *ARGV)
    monkeypatch.setattr("tocad.programs.baselines.read_answer", lambda reply, source, kind: reply)
    assert "20 finished rows now come out differently" in tocad("run", *server.flags, *ARGV).err
    assert {row["status"] for row in saved_rows("run")} == {"wrong"}


def test_a_foreign_folder_is_left_alone(serve, tocad):
    Path("run").mkdir()
    Path("run/rows.jsonl").write_text("mine")
    assert "not a run folder" in tocad("run", *serve().flags, *ARGV).error
    assert Path("run/rows.jsonl").read_text() == "mine"


def test_a_slow_last_row_is_sent_once(serve, tocad, monkeypatch):
    from types import SimpleNamespace

    from dspy.utils import parallelizer

    monkeypatch.setattr(parallelizer, "time", SimpleNamespace(time=lambda: time.time() * 1000))
    server = serve(lambda body, number: time.sleep(1.5) if number == 20 else None)
    tocad("run", *server.flags, *ARGV, "--concurrency", 4)
    assert len(server.bodies) == 20
    assert_whole()


def test_a_later_format_is_refused(tocad):
    Path("run").mkdir()
    Path("run/settings.json").write_text('{"format": 4}')
    assert "upgrade tocad" in tocad("report", "run").error
