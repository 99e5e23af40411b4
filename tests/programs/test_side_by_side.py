"""Calls in flight together, and the budget of one request."""

import asyncio
import itertools
import threading
import time
from pathlib import Path

import dspy
import pytest

import tocad
from tests.conftest import saved_rows
from tests.support.able import Able
from tests.support.scripted import scripted_lm
from tocad.programs.running.each import about_to_wait, each

WORDS = ["".join(letters) for letters in itertools.product("bcdfg", "aeiou", ["ll", "nt", "sk", "mp"], ["er"])]
CIPHER = {"sentence": " ".join(WORDS[:12]), "task": "shift", "places": "13"}
HELLO = {"word": "hello", "task": "deletion", "target": "l"}


class Crowded(Able):
    """It notes the most calls that were ever under way at once."""

    def __init__(self):
        self.now, self.most, self.lock = 0, 0, threading.Lock()

    def __call__(self, turns):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.02)
        with self.lock:
            self.now -= 1
        return super().__call__(turns)


class NeverPasses(Able):
    """Its first tries are right, but no spelling is ever given back."""

    def spell_back(self, text):
        return "q q"

    def joined(self, items):
        return "".join(items) + "x" * dspy.settings.get("tocad_sampling", {}).get("seed", 0)


@pytest.mark.parametrize("program", [tocad.ToCAD, tocad.ToCADPlus])
@pytest.mark.parametrize("is_async", [False, True])
def test_the_words_of_a_text_are_all_spelt_at_once(program, is_async):
    everyone, model = threading.Barrier(12, timeout=20), Able()
    model.spell = lambda word: (everyone.wait(), " ".join(word))[1]
    with dspy.context(lm=scripted_lm(model)):
        result = asyncio.run(program().acall(**CIPHER)) if is_async else program()(**CIPHER)
    assert result.answer.startswith("onyyre onagre")


def test_the_checks_of_all_three_stages_are_made_at_once():
    everyone = threading.Barrier(3, timeout=20)

    def script(turns):
        if turns[-1]["content"] in ("H e\nL l\nO", '"l" == "l"', "HEO = HeO"):
            everyone.wait()
        return Able()(turns)

    with dspy.context(lm=scripted_lm(script)):
        assert tocad.ToCADPlus()(**HELLO).verified


def test_no_question_is_asked_twice_and_a_row_is_the_same_each_time():
    outcomes = []
    for _ in range(3):
        with dspy.context(lm=(lm := scripted_lm(Crowded())), trace=(trace := [])):
            ledger = tocad.ToCADPlus()(**CIPHER).ledger
        asked = sorted(map(str, lm.engine.backend.seen))
        outcomes.append((asked, ledger, [inputs for _, inputs, _ in trace]))
        assert len(set(asked)) == len(asked) > len(trace) == len({id(call) for call in trace})
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_concurrency_caps_the_calls_and_not_only_the_rows(serve, tocad_command):
    argv = ["edit", CIPHER["sentence"], "--delete", "e", "--concurrency", 3, *serve(script=(model := Crowded())).flags]
    assert (tocad_command(*argv).status, model.most) == (0, 3)


def test_another_lm_gets_as_many_calls_as_dspy_has_threads(serve, monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    lm = dspy.LM("hosted_vllm/mock", api_base=serve(script=(model := Crowded())).url)
    with dspy.context(num_threads=2):
        assert (tocad.evaluate("tocad", [CIPHER], lm=lm).accuracy, model.most) == (1, 2)


def test_a_row_that_ran_side_by_side_is_resumed():
    for _ in range(2):
        tocad.evaluate("tocad-plus", [CIPHER], lm=scripted_lm(Crowded()), out="run")
    assert not Path("run/replaced.jsonl").exists()


def test_a_fault_in_one_branch_is_raised_and_the_rest_are_not_begun():
    begun = []

    def work(number):
        begun.append(number)
        if number == 2:
            raise KeyError("the cause")

    with pytest.raises(KeyError, match="the cause"):
        each(work, range(100))
    assert begun == [0, 1, 2]


def test_results_keep_their_order_when_no_thread_is_free(monkeypatch):
    monkeypatch.setattr("tocad.programs.running.each._HELPERS", threading.Semaphore(2))

    def slowly(number):
        about_to_wait()
        time.sleep(0.001 * (5 - number))
        return number

    assert each(lambda _: each(slowly, range(5)), range(5)) == [[0, 1, 2, 3, 4]] * 5


def spent(script, inputs, **options):
    with dspy.context(lm=(lm := scripted_lm(script))):
        result = tocad.ToCADPlus(**options)(**inputs)
    return result.answer, result.verified, len(lm.engine.backend.seen)


@pytest.mark.parametrize(
    ("script", "max_calls", "outcome"),
    [
        (Able(), 3, (None, False, 3)),
        (Able(), 7, ("heo", False, 7)),
        (Able(), 11, ("heo", False, 11)),
        (Able(), 12, ("heo", True, 12)),
        (NeverPasses(), 20, ("heo", False, 20)),
    ],
)
def test_when_the_calls_are_spent_the_best_answer_so_far_stands(script, max_calls, outcome):
    assert spent(script, HELLO, max_calls=max_calls) == outcome


def test_the_default_budget_grows_with_the_text():
    *_, for_a_word = spent(NeverPasses(), HELLO | {"word": "parallel"})
    text = " ".join(WORDS)
    answer, verified, for_100_words = spent(NeverPasses(), {"sentence": text, "task": "deletion", "target": "e"})
    assert (len(answer.split()), verified) == (100, False)
    assert for_a_word <= 200 < 1000 < for_100_words <= 3000


@pytest.mark.parametrize("max_calls", [0, 2.5, "9", True])
def test_a_budget_is_a_whole_number(max_calls):
    with pytest.raises(tocad.ToCADError, match="max_calls must be"):
        tocad.ToCADPlus(max_calls=max_calls)


def test_the_commands_take_the_budget(serve, tocad_command):
    flags = [*serve(script=NeverPasses()).flags, "--max-calls"]
    tocad_command("run", "--program", "tocad-plus", "--limit", 1, "--out", "run", *flags, 25)
    assert [(len(row["calls"]), row["correct"], row["verified"]) for row in saved_rows("run")] == [
        (25, True, False)
    ] * 3
    assert "--max-calls 4 was spent" in tocad_command("ask", "Take the e out of tree", *flags, 4).error
    assert "apply to tocad-plus" in tocad_command("run", *flags, 25).error
