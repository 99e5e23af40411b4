"""Stages that can be replaced, used alone and extended."""

import asyncio
import json
import pickle
from pathlib import Path

import cloudpickle
import dspy
import pytest

import tocad
from tests.support.able import Able
from tests.support.scripted import Truthful, scripted_lm
from tests.support.server import completion
from tocad import CheckedAtomize, CheckedManipulate, CheckedReconstruct, ToCAD, ToCADPlus

HELLO = {"word": "hello", "task": "insertion", "target": "e", "new": "a"}
CHECKED = {"atomize": CheckedAtomize, "manipulate": CheckedManipulate, "reconstruct": CheckedReconstruct}


@pytest.fixture(autouse=True)
def lm():
    with dspy.context(lm=(lm := scripted_lm(Able()))):
        yield lm


class Gives(dspy.Module):
    def __init__(self, **outputs):
        self.outputs = outputs

    def forward(self, **inputs):
        return dspy.Prediction(**self.outputs)


@pytest.mark.parametrize("by_attribute", [False, True])
@pytest.mark.parametrize("verdict", [{}, {"verified": True}])
@pytest.mark.parametrize(
    ("stage", "output", "answer"),
    [
        ("atomize", {"letters": list("yes")}, "yeas"),
        ("manipulate", {"edited": list("no")}, "no"),
        ("reconstruct", {"answer": "mine"}, "mine"),
    ],
)
def test_a_users_stage_runs_and_only_its_verdict_verifies(stage, output, answer, verdict, by_attribute):
    program = ToCADPlus() if by_attribute else ToCADPlus(**{stage: Gives(**output, **verdict)})
    if by_attribute:
        setattr(program, stage, Gives(**output, **verdict))
    result = program(**HELLO)
    assert (result.answer, result.verified, result.checks[stage]) == (answer, bool(verdict), bool(verdict))


def test_a_users_stage_serves_the_other_tasks_too():
    result = ToCADPlus(atomize=Gives(letters=list("yes")))(word="hello", task="reverse")
    assert (result.answer, result.verified) == ("sey", False)


def test_each_checked_stage_works_alone():
    spelt = CheckedAtomize()(word="hey")
    edited = CheckedManipulate()(letters=spelt.letters, task="deletion", target="h")
    joined, counted = (CheckedReconstruct()(letters=edited.edited, task=task) for task in (None, "count"))
    assert (spelt.letters, edited.edited, joined.answer, counted.answer) == (["h", "e", "y"], ["e", "y"], "ey", "2")
    routes = [one.route for one in (spelt, edited, joined, counted) if one.verified]
    assert routes == ["two cases", "verdicts", "alternating case", "tally"]


def test_plain_and_steps_stand_in_either_program():
    assert "verified" not in ToCAD()(**HELLO)
    assert ToCAD(**{name: stage() for name, stage in CHECKED.items()})(**HELLO).verified
    for program in (ToCAD(atomize=CheckedAtomize()), ToCADPlus(manipulate=tocad.Manipulate())):
        result = program(**HELLO)
        assert (result.answer, result.verified, result.checks["atomize"]) == ("heallo", False, True)


def test_one_more_route():
    class AlsoStepByStep(CheckedReconstruct):
        def __init__(self):
            super().__init__()
            self.slowly = tocad.Reconstruct()

        def routes(self, letters):
            yield from super().routes(letters)
            yield tocad.Route("step by step", lambda: self.slowly(letters=letters).answer)

    class CannotJoinAtOnce(Truthful):
        def join(self, text):
            return super().join(text) if "a" not in text.lower() else "x"

        glue = join

    with dspy.context(lm=scripted_lm(CannotJoinAtOnce())):
        result = ToCADPlus(reconstruct=AlsoStepByStep())(**HELLO)
    assert (result.answer, result.route, result.verified) == ("heallo", "step by step", True)


def test_a_route_may_put_the_same_question_to_another_model():
    stronger = scripted_lm(name="openai/stronger")

    class AsksAnother(CheckedReconstruct):
        def routes(self, letters):
            yield (first := next(super().routes(letters)))
            yield tocad.Route("another", dspy.context(lm=stronger)(first.ask))

    with dspy.context(lm=scripted_lm(type("CannotJoin", (Truthful,), {"join": lambda self, text: "x"})())):
        assert AsksAnother()(letters=list("hey")).answer == "hey"


class Guesses(tocad.Checked):
    samples = 3

    def __init__(self):
        self.guess, self.judge = dspy.Predict("word -> answer"), dspy.Predict("guess -> answer")

    def routes(self, word):
        yield tocad.Route("plain", lambda: self.guess(word=word).answer)

    def check(self, value, word):
        return self.judge(guess=value).answer == "good"


@pytest.mark.parametrize(
    ("guesses", "outcome"),
    [
        ("Gbcd", ("G", True, "plain")),
        ("aGGd", ("G", True, "plain, sampled")),
        ("aaGa", ("G", False, "plain, sampled")),  # after a failed check, once is not enough
        ("abbd", ("b", False, "plain, sampled")),
    ],
)
def test_a_users_predictor_is_sampled_and_optimizers_see_only_the_winner(serve, guesses, outcome):
    def reply(body, number):
        asked = body["messages"][-1]["content"]
        guess = guesses[body["seed"] + 1 if body["temperature"] else 0]
        return completion(f"<answer>{guess if '<word>' in asked else 'good' if 'G' in asked else 'bad'}</answer>")

    with dspy.context(lm=tocad.load_lm("openai/mock", base_url=serve(reply).url), trace=(trace := [])):
        result = Guesses()(word="w")
    assert (result.answer, result.verified, result.route) == outcome
    assert [outputs.answer for _, _, outputs in trace] == [outcome[0], *["good"] * (outcome[0] == "G")]


def test_the_stages_command_scores_the_steps(serve, tocad_command):
    argv = ["--program", "tocad-plus", "--task", "deletion", "--limit", 2, "--json"]
    results = json.loads(tocad_command("stages", *serve().flags, *argv).out)["results"]
    assert [(one["program"].split()[1].partition("@")[0], one["verified"]) for one in results] == [
        (stage, {"n": 2, "correct": 2}) for stage in CHECKED
    ]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (ToCADPlus, {"effort": "high", "recase": False, "max_calls": 99}),
        (CheckedReconstruct, {"effort": "low", "recase": False}),
        (tocad.FewShot, {"recase": True}),
        (tocad.CoT, {"recase": True}),
    ],
)
def test_options_are_saved_also_inside_a_users_program(kind, options):
    class Holder(dspy.Module):
        def __init__(self, inner):
            self.inner = inner

    kind(**options).save("alone.json")
    Holder(kind(**options)).save("held.json")
    (alone := kind()).load("alone.json")
    (held := Holder(kind())).load("held.json")
    for program in (alone, held.inner, alone.deepcopy(), pickle.loads(cloudpickle.dumps(alone))):
        held = vars(program.prompts.options) if hasattr(program, "prompts") else program.solve.options
        assert held.items() >= options.items()


def test_load_takes_the_options_too(serve, tocad_command):
    ToCADPlus(effort="low", recase=False).save("saved.json")
    argv = ["--program", "tocad-plus", "--load", "saved.json", "--limit", 1, "--out", "run"]
    tocad_command("run", *serve().flags, *argv)
    settings = json.loads(Path("run/settings.json").read_bytes())
    assert settings["programs"]["tocad-plus"]["options"] == {"effort": "low", "recase": False}


def test_the_other_tasks_steps_follow_set_lm_and_are_tuned(lm):
    (program := ToCAD()).set_lm(own := scripted_lm(Able()))
    assert (program(word="hey", task="reverse").answer, len(own.engine.backend.seen), lm.engine.backend.seen) == (
        "yeh",
        3,
        [],
    )
    train = tocad.as_examples(tocad.load_dataset(tasks=["contains_char"], limit=1)["train"])
    optimizer = dspy.BootstrapFewShot(tocad.exact_match, max_labeled_demos=0)
    optimizer.compile(ToCAD().tune_other_tasks(), trainset=train).save("tuned.json")
    (loaded := ToCAD()).load("tuned.json")
    assert len(loaded.prompts.same.demos) == 1


@pytest.mark.parametrize("is_async_program", [False, True])
def test_streaming_gives_status_messages_and_the_result(is_async_program):
    class Statuses(dspy.streaming.StatusMessageProvider):
        def lm_start_status_message(self, instance, inputs):
            return "asking"

    async def collect():
        stream = dspy.streamify(ToCAD(), status_message_provider=Statuses(), is_async_program=is_async_program)
        return [part async for part in stream(**HELLO)]

    parts = asyncio.run(collect())
    assert [part.message for part in parts if isinstance(part, dspy.streaming.StatusMessage)] == ["asking"] * 3
    assert parts[-1].answer == "heallo"


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("mock", {"response_format": {"type": "json_object"}}),
        ("mock", {"logprobs": True}),
        ("gpt-6-luna", {"frequency_penalty": 0.5}),
        ("gpt-6-luna", {"temperature": 0.7, "reasoning_effort": "high"}),
    ],
)
def test_an_option_that_cannot_be_applied_is_an_error(serve, model, options):
    with pytest.raises(dspy.LMError, match=next(iter(options))):
        tocad.load_lm(f"openai/{model}", base_url=serve().url)("hi", **options)


def test_stop_is_applied_for_a_model_that_takes_none(serve):
    server = serve(script=lambda turns: "one. two")
    assert tocad.load_lm("openai/gpt-6-luna", base_url=server.url)("hi", stop=["."]) == ["one"]
    assert "stop" not in server.bodies[0]


def test_optimizers_can_be_offered_only_what_some_rows_use():
    program = ToCADPlus()
    program.prompts.turn.demos = [{"items": "A: a", "turned": "A: a"}]
    everything = dict(program.named_predictors())
    offered = dict(program.tune_only([dspy.Example(HELLO).with_inputs(*HELLO)]).named_predictors())
    names = ("spell", "join", "spell_back", "edit", "same", "evaluate", "becomes", "turn")  # the last was tuned before
    assert set(offered) == {f"prompts.{name}" for name in names}
    assert dict(program.tune_other_tasks().named_predictors()) == everything


@pytest.mark.parametrize("build", [ToCAD, ToCADPlus])
def test_a_users_stage_runs_once_and_may_ask_one_question_several_times(build):
    class Votes(dspy.Module):
        def __init__(self):
            self.spell = tocad.Atomize()

        def forward(self, word):
            return max((self.spell(word=word) for _ in range(3)), key=lambda spelt: len(spelt.letters))

    with dspy.context(lm=(lm := scripted_lm(Able()))):
        assert build(atomize=Votes())(**HELLO).answer == "heallo"
    assert [turns[-1]["content"] for turns in lm.engine.backend.seen].count("hello") == 3
