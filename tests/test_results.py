"""The published figures follow from the rows in `results/`, and those rows from today's programs."""

import re
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tocad.evals.harness.lookup import entries_for
from tocad.evals.harness.resume import _Playback
from tocad.evals.harness.store import read_run

RUNS = sorted(path.parent for path in ROOT.glob("results/*/settings.json"))


def accuracy_figures(tocad_command, folder):
    assert tocad_command("report", folder).status == 0
    table = Path("report/tables.md").read_text("utf-8").partition("## Accuracy\n")[2].partition("##")[0]
    return re.findall(r"[\d.]+ \[[\d., ]+\]", table)


def test_the_published_rows_rebuild_the_figures(tocad_command):
    headline = accuracy_figures(tocad_command, ROOT / "results/cute")
    assert len(headline) == 6
    assert [figure for figure in headline if figure not in (ROOT / "README.md").read_text("utf-8")] == []
    page = (ROOT / "docs/results.md").read_text("utf-8")
    assert [figure for figure in accuracy_figures(tocad_command, ROOT / "results") if figure not in page] == []


@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: folder.name)
def test_todays_programs_ask_what_the_published_rows_asked(folder):
    """A failure means that a change has outdated a figure: measure it again."""
    run = read_run(folder)
    playback = _Playback(run.prompts)
    for entry in entries_for(list(run.settings["programs"]), list(run.settings["rows"]["per_task"])):
        own = sorted((row for row in run.rows if row["program"] == entry.name), key=lambda row: len(row["calls"]))
        for record in own[:: len(own) // 10] + own[-20:]:  # the rows with most calls take most routes
            row = {name: record[name] for name in ("task", "word", "target", "new")} | {"answer": record["expected"]}
            assert playback.reads_alike(entry, {record["index"]: row}, record), row
