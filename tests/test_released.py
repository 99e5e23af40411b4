"""What release 0.1 wrote, in `tests/stored`, still opens, resumes and loads."""

import json
import shlex
import shutil
from pathlib import Path

import dspy
import pytest

from tests.conftest import ROOT, saved_rows, start_python
from tests.support.scripted import scripted_lm
from tocad.data.load import load_split
from tocad.evals.harness.store import read_run
from tocad.evals.harness.summary import summarize
from tocad.files import digest
from tocad.programs.registry import build_program

STORED = ROOT / "tests/stored"
COMMANDS = {
    "run-1-programs": "run --program tocad tocad-plus direct fs1 fs4 cot --shots 2 --task insertion count --limit 1",
    "run-1-stages": "stages --shots 1 --task insertion --limit 2",
    "run-1-ablation": "ablate --task insertion --limit 1 --without "
    "'second spelling,edit check,hyphens,halves,samples,spell-back'",
    "run-1-loaded": "run --load direct.json --task insertion --limit 2",
}


def copied_for(server, name, **changes):
    """The stored run, as if it had been made on `server`."""
    shutil.copytree(STORED / name, "run")
    shutil.copy(STORED / "program-1-direct.json", "direct.json")
    settings = json.loads(Path("run/settings.json").read_bytes()) | changes
    settings["model"]["server"] = server.url
    Path("run/settings.json").write_text(json.dumps(settings))
    return [*shlex.split(COMMANDS[name]), *server.flags, "--no-cache", "--out", "run"]


@pytest.mark.parametrize("name", ["run-1", *COMMANDS])
def test_a_run_opens_whole(name):
    run = read_run(STORED / name)
    for row, stored in zip(run.rows, saved_rows(STORED / name), strict=True):
        assert {**row, "calls": None} == {**stored, "calls": None}
        assert all(new.items() >= old.items() for new, old in zip(row["calls"], stored["calls"], strict=True))
    results = json.loads(json.dumps(summarize(run)["results"]))
    stored = json.loads((STORED / name / "summary.json").read_bytes())["results"]
    assert all(new.items() >= old.items() for new, old in zip(results, stored, strict=True))


def test_runs_and_probes_report(tocad):
    assert tocad("report", STORED).status == 0
    assert "Figure of the spelling probe" in Path("report/report.html").read_text("utf-8")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_run_resumes(serve, tocad, name):
    argv = copied_for(server := serve(), name)
    *kept, lost = saved_rows("run")
    Path("run/rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in kept))
    result = tocad(*argv)
    assert (result.status, len(server.bodies)) == (0, len(lost["calls"])), result.err
    assert [row["correct"] for row in saved_rows("run")] == [True] * (len(kept) + 1)


def test_a_row_that_todays_reader_reads_otherwise_is_run_again(serve, tocad):
    argv = copied_for(server := serve(), "run-1-loaded")
    first, second = saved_rows("run")
    misread = {**first, "answer": first["calls"][0]["reply"], "correct": False, "status": "wrong"}
    Path("run/rows.jsonl").write_text(f"{json.dumps(misread)}\n{json.dumps(second)}\n")
    assert "1 finished rows now come out differently" in tocad(*argv).err
    assert ([row["correct"] for row in saved_rows("run")], len(server.bodies)) == ([True, True], 1)


def test_a_run_of_a_model_that_thought_resumes_with_its_thinking(serve, tocad):
    argv = copied_for(serve(), "run-1-loaded", adaptations=["room for reasoning"])
    assert "model.reasoning was default" in tocad(*argv).error
    assert tocad(*argv, "--reasoning", "default").status == 0


@pytest.mark.parametrize(
    ("name", "file", "sent_by_the_release"),
    [
        ("tocad", "program-1.json", "01c688529c40d387"),
        ("tocad-plus", "program-1-tocad-plus.json", "ac77652c4cc22a50"),
        ("direct", "program-1-direct.json", "c7414bca152718ab"),
    ],
)
def test_a_saved_program_sends_the_prompts_that_it_did(name, file, sent_by_the_release):
    program = build_program(name)
    program.load(STORED / file)
    with dspy.context(lm=(lm := scripted_lm())):
        program(word="hello", task="insertion", target="e", new="a")
    assert digest(lm.engine.backend.seen) == sent_by_the_release


def test_a_saved_program_that_holds_ours_loads():
    class Holder(dspy.Module):
        def __init__(self):
            self.inner = build_program("tocad-plus")

    saved = json.loads((STORED / "program-1-tocad-plus.json").read_bytes())
    (holder := Holder()).load_state({f"inner.{name}": state for name, state in saved.items()})
    with dspy.context(lm=(lm := scripted_lm())):
        holder.inner(word="hello", task="insertion", target="e", new="a")
    assert digest(lm.engine.backend.seen) == "ac77652c4cc22a50"


def test_module_commands():
    modules = [
        f"evals.{name}" for name in ("run", "edit", "optimize", "stages", "ablate", "reproduce", "report", "bench")
    ]
    for process in [start_python("-m", module, "--help") for module in (*modules, "probes.run", "tocad")]:
        assert (process.communicate()[0].startswith("usage: tocad"), process.returncode) == (True, 0)


@pytest.mark.parametrize(("words", "fingerprint"), [("de", "0f0310b2c2c30c9a"), ("zh", "de1e5e11773253ed")])
def test_the_first_releases_rows_can_still_be_generated(words, fingerprint):
    assert digest(load_split(words=words, tasks=["insertion", "count"], first_release=True).to_list()) == fingerprint
