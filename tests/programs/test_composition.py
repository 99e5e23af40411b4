import dspy
import pytest

from tests.support.able import Able
from tests.support.scripted import WITHOUT_PYTHON, Truthful, inputs_for, match_task, question_of, scripted_lm
from tocad import (
    Ask,
    Atomize,
    CheckedAtomize,
    Direct,
    Manipulate,
    Reconstruct,
    ToCAD,
    ToCADError,
    ToCADPlus,
    exact_match,
)
from tocad.programs.registry import build_program
from tocad.signatures import forms
from tocad.signatures.demos import demos_of, written_demos
from tocad.signatures.tasks import KNOWN_TASKS, LETTER_TASKS

HELLO = {"word": "hello", "task": "insertion", "target": "e", "new": "a"}


def prompts_of(program):
    with dspy.context(lm=(lm := scripted_lm())):
        for task in LETTER_TASKS:
            program(**inputs_for(task)[0])
    return lm.engine.backend.seen


def test_each_stage_works_alone():
    with dspy.context(lm=scripted_lm()):
        assert Atomize()(word="hey").letters == ["h", "e", "y"]
        assert Manipulate()(letters=["h", "e"], task="insertion", target="e", new="a").edited == ["h", "e", "a"]
        assert Reconstruct()(letters=["h", "e", "a"]).answer == "hea"
    assert dspy.settings.adapter is None


def test_the_users_adapter_is_respected():
    replies = [{"letters": ["h", "e"]}, {"lines": ["h -> h", "e -> e a"]}, {"steps": ['H: "H"', 'A: "HEA"']}]
    for adapter in (dspy.ChatAdapter(), dspy.JSONAdapter(), dspy.XMLAdapter()):
        with dspy.context(lm=dspy.utils.DummyLM(list(replies), adapter=adapter), adapter=adapter):
            assert ToCAD()(**{**HELLO, "word": "he"}).answer == "hea"


def test_dspys_own_client_works_and_gets_no_token_limit(serve, monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    server = serve()
    with dspy.context(lm=dspy.LM("hosted_vllm/mock", api_base=server.url, cache=False)):
        assert ToCADPlus()(**HELLO).answer == "heallo"
    assert not any("max_tokens" in body for body in server.bodies)


@pytest.mark.parametrize("name", WITHOUT_PYTHON)
def test_saving_keeps_the_prompts(name):
    program = build_program(name)
    for step in program.predictors():
        step.signature = step.signature.with_instructions(f"{step.signature.instructions} Edited.")
        step.examples = step.examples[1:]
    program.save("program.json")
    loaded = build_program(name)
    loaded.load("program.json")
    assert sorted(map(str, prompts_of(loaded))) == sorted(map(str, prompts_of(program)))
    assert all(" Edited." in turns[0]["content"] for turns in prompts_of(loaded))


@pytest.mark.parametrize("build", [ToCAD, ToCADPlus, Ask, CheckedAtomize])
def test_every_predictor_is_named_once_and_open_to_optimizers(build):
    program = build()
    held = [one for _, one in program.named_sub_modules(dspy.Predict)]
    assert sorted(map(id, held)) == sorted(map(id, program.predictors()))
    assert len({one.signature for one in held}) == len(held)


def test_bootstrapping_adds_to_our_demos():
    train = [dspy.Example(**HELLO, answer="heallo").with_inputs(*HELLO)]
    with dspy.context(lm=scripted_lm()):
        compiled = dspy.BootstrapFewShot(metric=exact_match).compile(ToCAD(), trainset=train)
    contents = [turn["content"] for turn in prompts_of(compiled)[0]]
    assert "walrus" in contents
    assert "h e l l o" in contents


@pytest.mark.parametrize("name", WITHOUT_PYTHON)
@pytest.mark.parametrize(
    "change", [{"word": ""}, {"word": "a b"}, {"word": "x" * 101}, {"task": "x"}, {"target": "el"}, {"new": None}]
)
def test_bad_input_never_reaches_the_model(name, change):
    with dspy.context(lm=(lm := scripted_lm())), pytest.raises(ToCADError):
        build_program(name)(**{**HELLO, **change})
    assert lm.engine.backend.seen == []


def test_every_demo_is_true():
    """The generated ones are in test_scripts.py."""
    truth, written = Truthful(), written_demos()
    for shown, route, reply in [
        (demos_of("atomize") + written["atomize_in_other_forms"], truth.spell, "letters"),
        (written["spell_back"], truth.spell_back, "letters"),
        (demos_of("reconstruct"), truth.steps, "steps"),
        (demos_of("tally"), truth.tally, "steps"),
        (demos_of("count"), truth.count, "count"),
        (written["join"], truth.join, "joined"),
        (written["glue"], truth.glue, "joined"),
        (demos_of("same"), truth.same, "verdict"),
        (demos_of("kind"), truth.kind, "kind"),
        (demos_of("look_up"), Able().look_up, "filled"),
    ]:
        for demo in shown:
            question = question_of(demo)
            if demo.get("form", "").startswith(forms.TWO_CASES):  # a misspelt text is spelt back in lower case
                question = question.rpartition(" ")[2].lower() if "text" in demo else question.rpartition(" ")[2]
            is_in_pairs = demo.get("form", "").startswith(forms.PAIRS)
            working = question.replace(" ", "") + "\n\n" if is_in_pairs else ""
            assert working + route(question) == demo[reply]
    for demo in demos_of("cut"):
        text = demo["text"].rpartition(" = ")[2].replace(", ", " " if demo.get("form") == "commas" else ", ")
        assert "".join(demo["parts"].split()) == "".join(text.split())
    skills = {"sums": truth.compute, "texts": Able().concatenate, "kinds": truth.test_kind, "printed": truth.printed}
    for demo in demos_of("evaluate"):
        skill = skills.get(demo.get("form"), truth.equal)
        assert skill(demo["expression"]) == demo["value"]
    for demo in ToCADPlus().prompts.edit.examples:
        question = f"{demo['rule']}: {demo['letters']}"
        assert (match_task("rule", question)["task"], truth.edit(question)) == (demo["task"], demo["lines"])
    for demo in ToCADPlus().prompts.becomes.examples:
        assert truth.becomes(demo["question"]) == demo["result"]
    for task in LETTER_TASKS:
        assert all(
            inputs_for(task, demo["word"], demo["target"], demo.get("new", ""))[1] == demo["answer"]
            for demo in KNOWN_TASKS[task].solved
        )


def test_a_baselines_own_demo_is_shown_for_its_task():
    program = Direct()
    program.predictors()[0].demos = [dspy.Example(task="deletion", question="Drop k from kiwi.", answer='"iwi"')]
    with dspy.context(lm=(lm := scripted_lm())):
        program(word="hello", task="deletion", target="l")
        program(word="hello", task="insertion", target="l", new="a")
    assert ["Drop k" in str(turns) for turns in lm.engine.backend.seen] == [True, False]
