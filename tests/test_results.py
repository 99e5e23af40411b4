"""The published figures follow from the rows in `results/`, and those rows from today's programs."""

import os
import re

import dspy
import pytest

from scripts.write_tables import PAGES, with_current_tables
from tests.conftest import ROOT
from tests.support.scripted import scripted_lm
from tocad.data.tasks import inputs_of
from tocad.evals.analysis.ablation import variants
from tocad.evals.harness.entry import Entry, entries_for, takes_shots
from tocad.evals.harness.playback import has_same_outputs, playback_of
from tocad.evals.harness.run_folder import read_run
from tocad.evals.harness.scoring import Item, run_row
from tocad.evals.stages import _stage_entries
from tocad.evals.tuning.program_file import loaded_entries

RUNS = sorted(path.parent for path in ROOT.glob("results/**/settings.json"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_tables_are_those_of_the_published_rows(page):
    """If not: python -m scripts.write_tables"""
    text = page.read_text("utf-8")
    assert text == with_current_tables(text)


def test_a_changed_figure_would_be_found():
    text = (ROOT / "README.md").read_text("utf-8")
    changed = re.sub(r"(?<=\| )0\.\d", "0.X", text, count=1)
    assert changed != text == with_current_tables(changed)


def test_every_published_result_is_in_a_table():
    asked = re.findall(r"<!-- \S+ of ([^:>]+)", "".join(page.read_text("utf-8") for page in PAGES))
    assert {path.name for path in (ROOT / "results").iterdir()} <= set(" ".join(asked).split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_figure_with_an_interval_is_typed(page):
    typed = re.sub(r"<!-- .* -->\n(?:(?:\|.*\n)+|```[^`]*```)", "", page.read_text("utf-8"))
    assert re.findall(r"\d%? (?:\[[-+\d.%]+, [-+\d.%]+\]|± \d)", typed) == []


def entries_of(run):
    tasks, entries = list(next(iter(run.settings["programs"].values()))["rows"]), []
    if run.settings["kind"] == "stages":
        return _stage_entries(["tocad"], tasks, shot_counts=None, seed=0)
    if run.settings["kind"] == "ablation":
        return [Entry(name, program, 0) for name, program in variants().items()]
    if (saved := run.folder / "program.json").exists():
        return loaded_entries(None, [saved], tasks, shots=None, seed=0)
    for name, described in run.settings["programs"].items():
        if (example := ROOT / "examples" / f"{name}.py").exists():
            entries += entries_for(f"{example}:{name}", tasks)
        else:
            entries += entries_for(name, tasks, shots=described["shots"] if takes_shots(name) else None)
    return entries


@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: folder.name)
def test_todays_programs_ask_what_the_published_rows_asked(folder):
    """A failure means that a change has outdated a figure: measure it again."""
    run = read_run(folder)
    entries, model = entries_of(run), run.settings["model"]["name"]
    assert {entry.name for entry in entries} == set(run.settings["programs"])
    outdated = []
    for entry in entries:
        own = sorted(run.records_of(entry.name), key=lambda record: len(record["calls"]))
        # The rows with most calls take most routes.
        for record in own if os.environ.get("TOCAD_REPLAY_ALL") else own[:: len(own) // 5] + own[-5:]:
            row = inputs_of(record) | {"answer": record["expected"]}
            with dspy.context(lm=scripted_lm(name=model), disable_history=True):
                again, _ = run_row(Item(entry, 0, row, playback=playback_of(record, run.prompts)))
            if not (again and has_same_outputs(again, record) and len(again["calls"]) == len(record["calls"])):
                outdated.append((entry.name, row))
    assert outdated == []
