"""`tocad run --dry-run`."""

import json
from pathlib import Path

import pytest

import tocad
from tests.conftest import ROOT
from tests.support.able import Able
from tests.support.scripted import scripted_lm


def estimate(tocad_command, *argv):
    result = tocad_command("run", *argv, "--dry-run", "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)["estimate"]


@pytest.mark.parametrize(
    ("folder", "program"),
    [
        ("cute-fs4", "fs4"),
        ("cute", "tocad-plus"),
        ("cute-tocad", "tocad"),
        ("cot", "cot"),
        ("baselines", "direct"),
    ],
)
def test_it_is_near_what_the_published_runs_spent(tocad_command, folder, program):
    results = [one for one in tocad.load_run(ROOT / "results" / folder).summary["results"] if one["program"] == program]
    (line,) = estimate(tocad_command, "--program", program, "--limit", results[0]["n"])
    spent = [sum(one[key] for one in results) for key in ("requests", "tokens_in", "tokens_out")]
    assert [line["calls"], line["tokens_in"]] == pytest.approx(spent[:2], rel=0.25)
    assert 0.5 < line["tokens_out"] / spent[2] < 2


def test_it_needs_no_key_and_writes_nothing(tocad_command):
    (line,) = estimate(tocad_command, "--model", "openai/gpt-4o-mini", "--repeats", 2, "--out", "run")
    assert (line["rows"], line["calls"], list(Path().iterdir())) == (60, 180, [])
    assert line["cost"] == pytest.approx((0.15 * line["tokens_in"] + 0.6 * line["tokens_out"]) / 1e6)
    assert "give --price" in tocad_command("run", "--dry-run", "--model", "openai/unpriced").out


def test_finished_rows_and_a_users_program(serve, tocad_command):
    tocad_command("run", *(server := serve()).flags, "--limit", 2, "--out", "run")
    calls, mine = len(server.bodies), f"{ROOT / 'examples/own_program.py'}:SpellFirst"
    lines = estimate(tocad_command, *server.flags, "--program", "tocad", mine, "--limit", 5, "--out", "run")
    assert ([(line["rows"], line["calls"]) for line in lines], len(server.bodies)) == ([(9, 27), (15, 30)], calls)


def test_an_lm_that_the_program_holds_is_not_called(serve, tocad_command):
    Path("holds.py").write_text(f"""
import dspy, tocad
class Holds(tocad.Direct):
    def __init__(self):
        super().__init__()
        self.own = tocad.load_lm("openai/mock", base_url="{(server := serve()).url}")
    def forward(self, **row):
        with dspy.context(lm=self.own):
            return super().forward(**row)
""")
    (line,) = estimate(tocad_command, "--program", "holds.py:Holds")
    assert (line["calls"], server.bodies) == (30, [])


@pytest.mark.parametrize(
    ("task", "question", "plan"),
    [
        ("rot13_sentence", 'So "a" is "n". Encode: "{}"', "shift(text, 13)"),
        ("letter_counting", 'How often is "e" in: "{}"', 'text.count("e")'),
        ("first_letters", 'Abbreviate "{}"', '"".join(w[0] for w in words(text))'),
    ],
)
@pytest.mark.parametrize("program", ["tocad", "tocad-plus"])
def test_the_calls_for_a_long_text_are_within_a_half(tocad_command, program, task, question, plan):
    text = "Every winter the people of the valley gather beside a frozen lake, where they trade stories and mend nets."
    Path("rows.json").write_text(json.dumps([{"task": task, "question": question.format(text), "answer": "x"}]))
    model = Able()
    model.plan = lambda request: 'text = "{}"\n{}'.format(request.split('"')[-2], plan)
    (row,) = tocad.evaluate(program, "rows.json", lm=scripted_lm(model)).rows
    (line,) = estimate(tocad_command, "--program", program, "--data", "rows.json")
    assert line["calls"] == pytest.approx(len(row["calls"]), rel=0.5)
