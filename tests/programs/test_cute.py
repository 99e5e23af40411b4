"""CUTE's protocol: one user turn, four demos, and a prefill where the model allows it."""

import re

import dspy
import pytest

from tests.conftest import statuses
from tests.support.providers import Anthropic
from tests.support.scripted import WITHOUT_PYTHON, Truthful, scripted_lm
from tests.support.server import completion, refusal
from tocad.models.backend import ChatRequest
from tocad.programs.registry import build_program


def afresh(turns):
    return "Sure!\nAnswer: " + Truthful().solve(turns[0]["content"].rpartition("Question: ")[2])


def going_on(turns):
    return afresh(turns).removeprefix('Sure!\nAnswer: "') + "\n\nHere is why."


def test_one_turn_with_four_demos_and_a_prefill(serve, run):
    run(server := serve(script=going_on), program="cute")
    body = server.bodies[0]
    asked, prefill = body["messages"]
    assert (statuses(), len(server.bodies)) == (["correct"] * 4, 4)
    assert (asked["role"], prefill) == ("user", {"role": "assistant", "content": 'Answer: "'})
    assert re.findall(r'^(\d)\. .* Answer: "\w+"$', asked["content"], re.MULTILINE) == list("1234")
    assert (body["continue_final_message"], body["max_tokens"], body["temperature"]) == (True, 100, 0)


def test_a_server_may_repeat_the_prefill(serve, run):
    run(serve(script=lambda turns: 'Answer: "' + going_on(turns)), program="cute")
    assert statuses() == ["correct"] * 4


@pytest.mark.parametrize("opening", ["Sure!\nAnswer: ", "", "Deleting it gives "])
def test_a_server_that_passes_over_the_prefill_is_asked_without_it(serve, run, opening):
    run(serve(script=lambda turns: afresh(turns).replace("Sure!\nAnswer: ", opening)), program="cute")
    assert statuses() == ["correct"] * 4


def test_a_model_that_refuses_it_goes_without(serve, run):
    def fault(body, _number):
        if (turns := Anthropic().turns(body))[-1]["role"] == "assistant":
            return Anthropic().error(400, "This model does not support assistant message prefill.")
        assert "stop_sequences" not in body
        return Anthropic().reply(afresh(turns), "stop")

    result = run(serve(fault), "--model", Anthropic.name, program="cute")
    assert (statuses(), "adapted: no prefill" in result.out) == (["correct"] * 4, True)


def test_thinking_takes_its_place(serve, run):
    def fault(body, _number):
        return completion(afresh(body["messages"])) if len(body["messages"]) == 1 else refusal(400)

    assert run(serve(fault), "--reasoning", "low", program="cute").status == 0


def test_cutes_names_for_tasks(serve, tocad):
    tasks = ["del_char", "INS_CHAR", "sub_char", "swap_char"]
    shown = tocad("run", "--program", "cute", "--task", *tasks, "--limit", 1, *serve(script=going_on).flags).out
    assert re.findall(r"^cute +4 +(\w+) +1\.000", shown, re.M) == ["deletion", "insertion", "substitution", "swap"]


@pytest.mark.parametrize("name", WITHOUT_PYTHON)
def test_cutes_names_in_python(name):
    with dspy.context(lm=scripted_lm()):
        assert build_program(name)(word="hello", task="del_char", target="l").answer == "heo"


@pytest.mark.slow
def test_a_local_model_goes_on_from_the_prefill(small_lm):
    backend, asked = small_lm.engine.backend, [{"role": "user", "content": "Count from one to ten in words."}]
    turns = [*asked, {"role": "assistant", "content": "one, two, three,"}]
    assert backend.loaded.chat.render(turns) == backend.loaded.chat.render(asked) + "one, two, three,"
    assert backend.complete(ChatRequest(turns, max_tokens=2)).text == " four,"
