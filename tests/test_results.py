"""The published figures follow from the rows in `results/`."""

import json
import re

import pytest

from scripts.write_tables import PAGES, with_current_tables
from tests.conftest import ROOT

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


@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: folder.name)
def test_a_published_run_names_its_commit(folder):
    assert re.fullmatch("[0-9a-f]{7,40}", json.loads((folder / "settings.json").read_bytes())["versions"]["commit"])
