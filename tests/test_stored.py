"""What earlier releases wrote, in `tests/stored`, opens whole."""

import json
import shutil
from pathlib import Path

import dspy
import pytest

import tocad
from tests.conftest import ROOT, saved_rows
from tests.support.able import Able
from tests.support.scripted import DropsTheLastLetter, scripted_lm
from tocad.evals.tuning.program_file import loaded_entries
from tocad.programs.registry import build_program

STORED = ROOT / "tests/stored"
RUNS = sorted(path.name for path in STORED.glob("run-*"))
PROGRAMS = {
    "program-1.json": "tocad",
    "program-1-tocad-plus.json": "tocad-plus",
    "program-1-direct.json": "direct",
    "program-2-tocad-plus.json": "tocad-plus",
    "program-3-tocad.json": "tocad",
    "program-3-tocad-plus.json": "tocad-plus",
}
HELLO = {"word": "hello", "task": "insertion", "target": "e", "new": "a"}


def read(path):
    return json.loads(Path(path).read_bytes())


def copy_for(server, name):
    """The stored run, as if it had been made on `server`."""
    shutil.copytree(STORED / name, "run")
    settings = read("run/settings.json")
    settings["model"]["server"] = server.url
    Path("run/settings.json").write_text(json.dumps(settings))


@pytest.mark.parametrize("name", RUNS)
def test_every_row_and_call_of_a_run_opens(name):
    loaded = {(row["program"], row["index"]): row for row in tocad.load_run(STORED / name).rows}
    assert len(loaded) == len(saved_rows(STORED / name))
    for stored in saved_rows(STORED / name):
        row = loaded[stored["program"], stored["index"]]
        assert {**row, "calls": None}.items() >= {**stored, "calls": None}.items()
        assert all(new.items() >= old.items() for new, old in zip(row["calls"], stored["calls"], strict=True))


@pytest.mark.parametrize("name", [name for name in RUNS if name != "run-2-secrets"])
def test_a_run_has_the_figures_that_it_had(name):
    results, stored = tocad.load_run(STORED / name).summary["results"], read(STORED / name / "summary.json")["results"]
    assert all(new.items() >= old.items() for new, old in zip(results, stored, strict=True))


def test_a_row_that_stood_twice_counts_once_and_secrets_are_not_shown():
    result = tocad.load_run(STORED / "run-2-secrets")
    assert [(one["n"], one["correct"], one["accuracy"]) for one in result.summary["results"]] == [(2, 3, 1)]
    assert "open-sesame" not in f"{result} {result.summary}"
    assert result.summary["model"]["extra_body"]["top_k"] == 20


def test_runs_and_probes_report(tocad_command):
    assert tocad_command("report", STORED).status == 0
    assert "Figure of the spelling probe" in Path("report/report.html").read_text("utf-8")


def test_a_run_with_its_prompts_goes_on(serve, tocad_command):
    copy_for(server := serve(), "run-2")
    argv = ["run", *server.flags, "--program", "tocad", "tocad-plus", "fs4", "--task", "insertion", "--out", "run"]
    result = tocad_command(*argv, "--limit", 3)
    assert (result.status, "4 rows are already done" in result.err) == (0, True)
    replaced = [json.loads(line)["program"] for line in Path("run/replaced.jsonl").read_bytes().splitlines()]
    assert sorted(replaced) == ["tocad"] * 2 + ["tocad-plus"] * 4  # it, and tocad's count, ask other questions today
    assert (read("run/settings.json")["format"], len(saved_rows("run"))) == (3, 11)


def test_but_not_with_another_model(serve, tocad_command):
    copy_for(server := serve(script=lambda turns: DropsTheLastLetter()(turns).upper()), "run-2")
    result = tocad_command("run", *server.flags, "--task", "insertion", "--limit", 2, "--out", "run")
    assert ("is not the model that gave" in result.error, saved_rows("run")) == (True, saved_rows(STORED / "run-2"))


def test_a_run_without_its_prompts_says_that_it_cannot_go_on(serve, tocad_command):
    copy_for(server := serve(), "run-1-programs")
    assert "reported but not continued" in tocad_command("run", *server.flags, "--out", "run").error
    assert saved_rows("run") == saved_rows(STORED / "run-1-programs")


@pytest.mark.parametrize(("file", "name"), PROGRAMS.items())
def test_a_saved_program_keeps_every_instruction_and_demo(file, name):
    (program := build_program(name)).load(STORED / file)
    with dspy.context(lm=scripted_lm()):
        assert program(**HELLO).answer == "heallo"
    program.save("again.json")
    assert_nothing_is_lost(read(STORED / file), read("again.json"))
    assert read("again.json").get("unhyphenate") == read(STORED / file).get("unhyphenate")  # retired, and carried along


def assert_nothing_is_lost(stored, again):
    """Under whichever name."""
    for old in (state for name, state in stored.items() if name != "metadata"):
        alike = (
            new
            for new in again.values()
            if (new.get("signature"), new.get("demos")) == (old["signature"], old["demos"])
        )
        assert any(new["examples"][: len(old["examples"])] == old["examples"] for new in alike)


@pytest.mark.parametrize("in_a_command", [False, True])
def test_its_tuned_prompts_and_options_are_used(in_a_command, capsys):
    if in_a_command:
        program = loaded_entries(["tocad-plus"], [STORED / "program-3-tocad-plus.json"], [], shots=None, seed=0)[
            0
        ].program
    else:
        (program := tocad.ToCADPlus()).load(STORED / "program-3-tocad-plus.json")
    with dspy.context(lm=(lm := scripted_lm(Able()))):
        assert (program(**HELLO).route, program(question="Take the e out of New York").answer) == ("join", "Nw York")
    tuned = {turns[-1]["content"] for turns in lm.engine.backend.seen if turns[0]["content"].endswith("Be careful.")}
    assert {"HELLO = hello", "Nw\n York"} <= tuned
    assert program.prompts.options.effort == "high"
    assert capsys.readouterr().err.count("others.solve.find") == 1  # tuned, but retired


def test_a_saved_ask_opens_whole():
    (program := tocad.Ask()).load(STORED / "program-3-ask.json")
    program.save("again.json")
    assert_nothing_is_lost(read(STORED / "program-3-ask.json"), read("again.json"))
    assert [len(program.editor.prompts[name].demos) for name in ("spell", "tally")] == [1, 1]


@pytest.mark.parametrize(("file", "name"), PROGRAMS.items())
def test_a_program_that_holds_ours_loads_with_demos_for_every_form(file, name):
    class Holder(dspy.Module):
        def __init__(self):
            self.own, self.inner = dspy.Predict("a -> b"), build_program(name)

    own = {"own": dspy.Predict("a -> b").dump_state() | {"demos": [{"a": "x", "b": "y"}]}}
    (holder := Holder()).load_state(own | {f"inner.{name}": state for name, state in read(STORED / file).items()})
    with dspy.context(lm=(lm := scripted_lm())):
        assert holder.inner(**HELLO).answer == "heallo"
    assert (min(map(len, lm.engine.backend.seen)) > 2, len(holder.own.demos)) == (True, 1)
    with pytest.raises(KeyError):
        Holder().load_state(own)


def test_demos_that_a_user_removed_stay_removed():
    program = tocad.ToCADPlus()
    for predictor in program.predictors():
        predictor.examples = []
    program.save("bare.json")
    (loaded := tocad.ToCADPlus()).load("bare.json")
    assert not any(predictor.examples for predictor in loaded.predictors())
