"""`--program FILE.py:CLASS`, in every command."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.conftest import saved_rows
from tests.support.scripted import Truthful, route_of

SOURCE = """
import dspy
import tocad


class Mine(dspy.Module):
    def __init__(self):
        self.solve = dspy.Predict("question -> answer")

    def forward(self, question):
        if "boom" in question:
            raise ValueError("no such word")
        return dspy.Prediction(answer=tocad.read_answer(self.solve(question=question).answer))


class Speller(dspy.Module):
    def forward(self, word):
        return dspy.Prediction(letters=tocad.Atomize()(word=word[:3]).letters)


class Staged(tocad.ToCAD):
    def __init__(self, shots=1):
        super().__init__(shots=shots)


number, instance = 3, tocad.Direct()
"""


class AlsoInXml(Truthful):
    def __call__(self, turns):
        asked = re.search(r"<question>\s*(.*?)\s*</question>", turns[-1]["content"], re.DOTALL)
        if asked and turns[-1]["content"].startswith("<question>"):
            return f"<answer>{self.solve(asked[1])}</answer>"
        return (
            "Be careful."
            if route_of(turns) == "solve" and "Reply with the new" in str(turns)
            else super().__call__(turns)
        )


@pytest.fixture
def server(serve, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("own_package").mkdir()
    for path in ("mine.py", "own_package/module.py"):
        Path(path).write_text(SOURCE)
    yield serve(script=AlsoInXml())
    for name in ("own_package", "own_package.module"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("spec", ["mine.py:Mine", "own_package.module:Mine"])
def test_run_counts_and_resumes_as_for_ours(server, tocad, spec):
    argv = ["run", *server.flags, "--program", spec, "fs4", "--limit", 2, "--price", 1, 2, "--no-cache", "--out", "r"]
    mine, *_, ours = json.loads(tocad(*argv, "--json").out)["results"]
    figures = ("accuracy", "requests", "tokens_in", "cost")
    assert (mine["program"], [mine[key] for key in figures]) == ("Mine", [ours[key] for key in figures])
    assert (mine["accuracy"], mine["cost"]) == (1, 240 / 1e6)
    assert {row["calls"][0]["stage"] for row in saved_rows("r") if row["program"] == "Mine"} == {"solve"}
    assert (tocad(*argv).status, server.distinct) == (0, 12)


def test_rows_that_raised_are_run_again_once_the_program_is_mended(server, tocad):
    Path("words.txt").write_text("boom\ncalm")
    argv = [
        "run",
        *server.flags,
        "--program",
        "mine.py:Mine",
        "--data",
        "words.txt",
        "--task",
        "deletion",
        "--out",
        "r",
    ]
    result = tocad(*argv, "--no-cache")
    assert (result.status, "ValueError: no such word" in result.error, "0.500" in result.out) == (1, True, True)
    Path("mine.py").write_text(SOURCE.replace('"boom"', '"other"'))
    assert (tocad(*argv, "--no-cache").status, server.distinct) == (0, 2)


def test_a_changed_reader_does_not_keep_its_old_verdicts(server, tocad):
    argv = ["run", *server.flags, "--program", "mine.py:Mine", "--limit", 1, "--out", "r"]
    Path("mine.py").write_text(SOURCE.replace("tocad.read_answer", "str"))
    tocad(*argv)
    assert [row["correct"] for row in saved_rows("r")] == [False] * 3
    Path("mine.py").write_text(SOURCE)
    assert "3 finished rows now come out differently" in tocad(*argv).err
    assert [row["correct"] for row in saved_rows("r")] == [True] * 3
    assert (server.distinct, Path("r/replaced.jsonl").read_text().count('"wrong"')) == (3, 3)


def test_edit(server, tocad):
    out = tocad("edit", "hello", "--delete", "l", *server.flags, "--program", "mine.py:Mine").out
    assert "answer heo true answer heo match" in " ".join(out.split())


def test_stages(server, tocad):
    Path("words.txt").write_text("cat\nhorse")
    argv = ["--program", "mine.py:Speller", "mine.py:Staged", "--data", "words.txt", "--task", "deletion", "--json"]
    results = json.loads(tocad("stages", *server.flags, *argv, "--out", "r").out)["results"]
    scores = {result["program"]: result["accuracy"] for result in results}
    assert (scores["Speller atomize@0"], scores["Staged reconstruct@3"], len(scores)) == (0.5, 1, 13)
    assert tocad("report", "r").status == 0
    assert "has no stages" in tocad("stages", *server.flags, "--program", "mine.py:Mine").error


@pytest.mark.parametrize("optimizer", ["bootstrap", "mipro", "gepa"])
def test_optimize_and_load(server, tocad, optimizer):
    argv = ["--program", "mine.py:Mine", "--task", "deletion", "--limit", 2]
    tuned = tocad(
        "optimize", *server.flags, *argv, "--optimizer", optimizer, "--budget", 24, "--out", "s.json", "--json"
    )
    assert json.loads(tuned.out)["dev"] == {"n": 2, "before": 2, "after": 2}
    assert not any("question:\n" in body["messages"][-1]["content"] for body in server.bodies)  # the proposals' format
    assert f"Mine ({optimizer})" in tocad("run", *server.flags, *argv, "--load", "s.json").out
    assert "holds Mine, but --program is tocad" in tocad("run", *server.flags, "--load", "s.json").error


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("absent.py:Mine", "cannot find the file absent.py"),
        ("mine.py:Other", "has no 'Other'"),
        ("mine.py:number", "is not a dspy.Module"),
        ("no_such_package:Mine", "ModuleNotFoundError"),
        ("broken.py:Mine", "SyntaxError"),
    ],
)
def test_a_program_that_cannot_be_found(server, tocad, spec, message):
    Path("broken.py").write_text("class")
    result = tocad("run", *server.flags, "--program", spec)
    assert (result.status, result.err.splitlines(), message in result.error) == (1, [result.error], True)


def test_loading_leaves_an_instance_untuned_for_its_other_entry(server, tocad):
    argv = [*server.flags, "--task", "deletion", "--limit", 1, "--program", "mine.py:instance"]
    tocad("optimize", *argv, "--optimizer", "bootstrap", "--out", "s.json")
    server.bodies.clear()
    tocad("run", *argv, "mine.py:instance", "--load", "s.json")
    assert [len(body["messages"]) for body in server.bodies] == [2, 10]
