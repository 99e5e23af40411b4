"""`tocad optimize --optimizer routes`."""

import json
from pathlib import Path

import dspy
import pytest

from tests.support.scripted import Truthful, scripted_lm
from tocad import ToCADPlus

ARGV = ["optimize", "--optimizer", "routes", "--limit", 2, "--out", "saved.json"]


class JoinsOnlyCapitals(Truthful):
    def join(self, text):
        return super().join(text) if text.isupper() else "x"


def test_the_route_that_suits_the_model_comes_first_and_is_saved(serve, tocad_command):
    server = serve(script=JoinsOnlyCapitals())
    assert tocad_command(*ARGV, *server.flags, "--program", "tocad-plus", "--budget", 1500).status == 0
    (program := ToCADPlus()).load("saved.json")
    assert (order := program.prompts.options.route_order).index("join") < order.index("alternating case")

    def calls(editor):
        with dspy.context(lm=(lm := scripted_lm(JoinsOnlyCapitals()))):
            assert editor(word="hello", task="deletion", target="l").answer == "heo"
        return len(lm.engine.backend.seen)

    assert calls(program) == 12 < calls(ToCADPlus())
    tocad_command("run", *server.flags, "--load", "saved.json", "--limit", 1, "--out", "run")
    row = json.loads(Path("run/rows.jsonl").read_text("utf-8").splitlines()[0])
    assert (row["stages"]["route"], row["verified"]) == ("join", True)


def test_a_route_that_was_not_measured_keeps_its_place():
    (program := ToCADPlus()).prompts.options.route_order = ["own case", "join"]
    with dspy.context(lm=scripted_lm()):
        assert program(word="get_row", task="deletion", target="w").route == "part by part"


@pytest.mark.parametrize(
    ("argv", "message"),
    [(["--program", "tocad"], "checked stages"), (["--program", "tocad-plus", "--task", "reverse"], "only tasks")],
)
def test_what_has_no_routes_is_refused_before_any_call(serve, tocad_command, argv, message):
    assert message in tocad_command(*ARGV, *(server := serve()).flags, *argv).error
    assert server.bodies == []
