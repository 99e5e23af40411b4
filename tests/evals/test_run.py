import json
import re
import socket
from pathlib import Path

import dspy
import pytest

from tests.conftest import saved_rows, start_python
from tests.support.scripted import WITHOUT_PYTHON, Truthful
from tests.support.server import completion
from tocad import exact_match
from tocad.cli import _COMMANDS


class NeverInserts(Truthful):
    def edits(self, letter, task, target, new):
        return [letter] if task == "insertion" else super().edits(letter, task, target, new)


def test_every_program_on_the_same_rows(serve, tocad):
    result = tocad("run", *serve(script=NeverInserts()).flags, "--program", *WITHOUT_PYTHON, "--limit", 3, "--json")
    summary = json.loads(result.out)
    rows = saved_rows(summary["folder"])
    assert "A random sample: 9 of 3,000" in result.err
    assert [r["accuracy"] for r in summary["results"]] == [1, 0, 1] * len(WITHOUT_PYTHON)
    assert len({(row["task"], row["word"], row["target"], row["new"]) for row in rows}) == 9
    assert all(row["correct"] == (row["answer"] == row["expected"]) for row in rows)
    assert {row["program"] for row in rows if row["verified"] is not None} == {"tocad-plus"}


def test_the_table_names_shots_interval_and_cost(serve, tocad):
    server = serve()
    argv = ["--program", "tocad,direct", "--shots", 2, "--task", "Count", "--limit", 5, "--price", 10, 100]
    _, _, header, _, direct, *_ = (
        re.split(r"\s{2,}", line) for line in tocad("run", *server.flags, *argv).out.splitlines()
    )
    cells = dict(zip(header, direct, strict=True))
    assert (cells["shots"], cells["95% interval"], cells["cost"]) == ("2", "0.57-1.00", "$0.0100")  # 5 calls of 100+10
    assert {len(body["messages"]) for body in server.bodies} == {6}


def test_several_models_give_one_table_and_one_report(serve, tocad):
    server = serve(lambda body, number: completion('"x"') if body["model"] == "b" else None)
    argv = ["--base-url", server.url, "--model", "openai/a", "openai/b", "--program", "fs4", "--task", "swap"]
    out = " ".join(tocad("run", *argv, "--limit", 2, "--out", "runs/both").out.split())
    assert re.search(r"openai/a fs4 4 swap 1.000 .* openai/b fs4 4 swap 0.000", out)
    assert [body["model"] for body in server.bodies] == ["a", "a", "b", "b"]
    assert tocad("report", "runs").status == 0
    assert "openai/b,fs4" in Path("report/accuracy.csv").read_text("utf-8")


def test_progress_reaches_a_log_file_from_the_first_row(serve, tocad):
    err = tocad("run", *serve().flags, "--program", "fs4", "--concurrency", 1).err
    assert re.findall(r"(\d+) of 30 rows", err) == ["1", "30"]


@pytest.mark.parametrize(
    "argv",
    [
        ["run", "--api-key", "sk-secret"],
        ["run", "--api-key=sk-secret"],
        ["run", "--json", "sk-secret"],
        ["run", "-k", "sk-secret"],
        ["run", "--extra-body", "{sk-secret"],
        ["probe", "--api-key", "sk-secret", "spelling"],
        ["--api-key=sk-secret", "run"],
    ],
)
def test_what_is_not_understood_is_not_repeated(tocad, argv):
    result = tocad(*argv)
    assert (result.status, "secret" in result.out + result.err) == (2, False)


def test_edit_shows_the_prompts_and_takes_shots(serve, tocad):
    server = serve()
    out = tocad(
        "edit", "hello", "--delete", "l", *server.flags, "--program", "tocad", "--shots", 1, "--show-prompts"
    ).out
    assert [len(body["messages"]) for body in server.bodies] == [4, 4, 4]
    for body in server.bodies:
        assert "\n".join(f"[{turn['role']}] {turn['content']}" for turn in body["messages"]) in out


@pytest.mark.parametrize(
    ("answer", "truth"), [("the", "he"), ("", "a"), ("an", "a"), ("helo", "hello"), ("He", "he"), (None, "")]
)
def test_the_match_is_strict(answer, truth):
    assert not exact_match(dspy.Example(answer=truth), dspy.Prediction(answer=answer))


def test_the_match_is_in_nfc():
    assert exact_match(dspy.Example(answer="é"), dspy.Prediction(answer="e\u0301"))


def test_a_file_is_run_whole_and_a_demo_word_draws_a_warning(serve, tocad):
    Path("words.txt").write_text("\n".join(["walrus", *(f"word{n}" for n in range(11))]))
    result = tocad("run", *serve().flags, "--data", "words.txt", "--task", "deletion", "--out", "run")
    assert len(saved_rows("run")) == 12
    assert "1 of the scored words are among tocad's demos: walrus" in result.err


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["nothing"], "unknown command"),
        (["run", "--program", "magic"], "unknown program 'magic'"),
        (["run", "--limit", "0"], "whole number"),
        (["run", "--shots", "9"], "from 0 to 4"),
        (["run", "--program", "fs4", "--shots", "2"], "--shots applies to"),
        (["run", "--model", "/no/such/folder"], "unknown model"),
        (["run", "--model", "."], "no config.json"),
        (["run", "--model", "openai/gpt-6-luna"], "set OPENAI_API_KEY"),
        (["run", "--model", "openai/x", "--base-url", "localhost:8000"], "must look like"),
        (["run", "--model", "openai/x", "--base-url", "http://me:secret@localhost/v1"], "no password"),
        (["run", "--model", "openai/x", "--api-key-env", "UNSET_VARIABLE"], "not set"),
        (["run", "--base-url", "http://localhost:8000/v1"], "--model openai/NAME"),
        (["run", "--data", "absent.csv"], "cannot read absent.csv"),
        (["run", "--data", "cute", "--task", "count"], "CUTE has no count"),
        (["run", "--load", "program.pkl"], "never loaded"),
        (["run", "--load", "absent.json"], "absent.json"),
        (["run", "--extra-body", "[]"], "a JSON object"),
        (["run", "--extra-body", "{}"], "is for servers"),
        (["run", "--model", "openai/x", "--extra-body", '{"stream": true}'], "cannot set 'stream'"),
        (["run", "--temperature", "-1"], "from 0 up"),
        (["optimize", "--program", "fs4", "--program", "cot"], "takes one --program"),
        (["edit", "hi", "--delete", "i", "--model=openai/a", "--model", "openai/b"], "takes one --model"),
        (["edit", "", "--delete", "l"], "the word is empty"),
        (["edit", "hello", "--insert", "a"], "--after"),
        (["optimize", "--optimizer", "gepa", "--out", "x.pkl"], ".json"),
        (["optimize", "--optimizer", "gepa", "--out", "x.json", "--budget", "5"], "too small"),
        (["probe", "attention", "--model", "openai/x"], "needs local weights"),
        (["report", "."], "holds no run"),
    ],
)
def test_bad_input_gets_one_line(tocad, argv, message):
    result = tocad(*argv)
    assert result.status != 0
    assert result.err.splitlines() == [result.error]
    assert message in result.error


def test_a_dead_server(tocad):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = tocad("run", "--model", "openai/x", "--base-url", f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
    assert (result.status, "cannot reach the server" in result.error) == (1, True)


def test_help_imports_nothing_slow():
    code = f"""
import contextlib, sys
from tocad.cli import dispatch
for command in {list(_COMMANDS)}:
    with contextlib.suppress(SystemExit):
        dispatch([command, "--help"])
print(sys.modules.keys() & {{"dspy", "torch", "transformers", "datasets", "aiohttp", "numpy"}})
"""
    out, _ = start_python("-c", code).communicate()
    assert out.count("examples:") == len(_COMMANDS)
    assert out.splitlines()[-1] == "set()"


@pytest.mark.parametrize(
    ("argv", "edited"),
    [
        (["--insert", "a", "--after", "e"], "h e a l l o"),
        (["--delete", "l"], "h e o"),
        (["--substitute", "l", "--with", "j"], "h e j j o"),
    ],
)
def test_edit_shows_the_stages_and_checks(serve, tocad, argv, edited):
    out = " ".join(tocad("edit", "hello", *argv, *serve().flags).out.split())
    assert f"atomize h e l l o check agreed manipulate {edited} check agreed" in out
    assert f"answer {edited.replace(' ', '')} verified" in out


def test_stages_get_true_inputs(serve, tocad):
    class CannotSpell(Truthful):
        def spell(self, word):
            return "x"

    summary = json.loads(tocad("stages", *serve(script=CannotSpell()).flags, "--limit", 2, "--json").out)
    scores = {result["program"]: result["accuracy"] for result in summary["results"]}
    assert scores == {f"{s}@{n}": s != "atomize" for s in ("atomize", "manipulate", "reconstruct") for n in range(4)}


def test_ablation_shows_the_part_that_matters(serve, tocad):
    class JoinsOnlyMixedCase(Truthful):
        def joined(self, items):
            text = "".join(items)
            return "x" if text in (text.lower(), text.upper()) else text

    argv = ["--task", "insertion", "--limit", 2, "--json"]
    summary = json.loads(tocad("ablate", *serve(script=JoinsOnlyMixedCase()).flags, *argv).out)
    assert [r["program"] for r in summary["results"] if not r["accuracy"]] == ["no alternating case", "no recasing"]
    assert "unknown part" in tocad("ablate", "--without", "magic").error
