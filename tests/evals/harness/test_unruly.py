"""Programs and models that misbehave."""

import json
import re
import sys
import threading
from pathlib import Path

import dspy
import numpy
import pytest

import tocad
from tests.conftest import saved_rows, start_python
from tests.support.scripted import scripted_lm
from tests.support.server import completion

SOURCE = """
import os, subprocess, sys, time
import tocad

print("importing")
os.chdir("..")


class Mine(tocad.Direct):
    def forward(self, word, task, target, new):
        print("working")
        subprocess.run([sys.executable, "-S", "-c", "print('a child')"])
        os.chdir("..")
        if word == "quit":
            sys.exit()
        return super().forward(word, task, target, new)


class Hangs(tocad.Direct):
    def forward(self, word):
        tocad.evals.harness.run_folder.RunWriter.append = None  # as a fault of our own would
        return time.sleep(300 if word == "quit" else 0.5)
"""


def start(server, program):
    Path("mine.py").write_text(SOURCE)
    Path("words.txt").write_text("quit\ncalm\ncool")
    argv = ["--program", f"mine.py:{program}", "--data", "words.txt", "--task", "deletion", "--out", "run", "--json"]
    return start_python("-m", "evals.run", *server.flags, *argv)


@pytest.mark.slow
def test_a_program_that_exits_prints_and_changes_folder(serve):
    out, err = (process := start(serve(), "Mine")).communicate()
    (result,) = json.loads(out)["results"]
    assert (process.returncode, result["correct"], result["failed"], len(saved_rows("run"))) == (1, 2, 1, 3)
    assert ("SystemExit" in err, "a child" in err, "resumes" in err) == (True, True, False)


@pytest.mark.slow
def test_an_unexpected_fault_does_not_wait_for_a_row_that_hangs(serve):
    process = start(serve(), "Hangs")
    try:
        assert "TypeError" in process.communicate(timeout=100)[1]
    finally:
        process.kill()
    assert process.returncode == 1


def test_a_row_that_hangs_is_named(monkeypatch):
    named, write = threading.Event(), sys.stderr.write
    monkeypatch.setattr("tocad.progress._FIRST_PAUSE", 0.05)
    monkeypatch.setattr("tocad.evals.harness.scoring._LONG_WAIT", 0.1)

    def watch(text):
        if "on Hangs's deletion of 'stuck'" in text:
            named.set()
        return write(text)

    class Hangs(dspy.Module):
        def forward(self, word):
            return str(word != "stuck" or named.wait(20))

    monkeypatch.setattr(sys.stderr, "write", watch)
    tocad.evaluate(Hangs(), ["fine", "stuck"], tasks=["deletion"], lm=scripted_lm())
    assert named.is_set()


@pytest.mark.parametrize(
    ("given", "recorded"), [(numpy.False_, False), (numpy.True_, True), (0, False), (None, None), ("False", None)]
)
def test_numpys_values(given, recorded):
    class Counts(dspy.Module):
        def forward(self):
            return dspy.Prediction(answer=numpy.int64(2), verified=given, checks={"sum": numpy.False_})

    (row,) = tocad.evaluate(Counts(), [{"word": "hello", "task": "count", "target": "l"}], lm=scripted_lm()).rows
    assert row["verified"] is recorded
    if given == "False":
        assert "must be True or False" in row["error"]
    else:
        assert (row["correct"], row["stages"]) == (True, {"checks": {"sum": False}})


@pytest.mark.parametrize(("reply", "cause"), [("", "chat template"), ("I will not", "instruction-tuned")])
def test_mostly_unreadable_replies_are_no_score(serve, run, tocad_command, reply, cause):
    result = run(serve(lambda body, number: completion(reply) if number <= 3 else None), "--program", "cot")
    assert (result.status, f"such as {reply!r}" in result.error, cause in result.error) == (1, True, True)
    tocad_command("report", "run")
    for name in ("report.html", "tables.md", "tables.tex", "notes.csv"):
        assert "most replies were empty or unreadable" in Path("report", name).read_text("utf-8")
    assert re.findall(r"(fs4|cot),.*see the notes", Path("report/accuracy.csv").read_text("utf-8")) == ["fs4"]


def test_a_report_says_that_another_model_answered(serve, run, tocad_command):
    run(serve(lambda body, number: (200, completion('"x"')[1] | {"model": "other"})))
    tocad_command("report", "run")
    assert "4 of 4 replies came from other" in Path("report/report.html").read_text("utf-8")
