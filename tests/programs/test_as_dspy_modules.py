"""The modules under DSPy's own tools."""

import asyncio
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import dspy
import pytest
from dspy.teleprompt.bootstrap_trace import bootstrap_trace_data

from tests.support.able import Able
from tests.support.rows import make_row
from tests.support.scripted import WITHOUT_PYTHON, Truthful, scripted_lm
from tocad import (
    Atomize,
    CompactAdapter,
    CoT,
    Direct,
    Manipulate,
    Reconstruct,
    ToCAD,
    ToCADError,
    ToCADPlus,
    exact_match,
)
from tocad.programs.registry import build_program
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS

HELLO = {"word": "hello", "task": "insertion", "target": "e", "new": "a"}
TRAIN = [
    dspy.Example(**make_row(*inputs)).with_inputs(*HELLO)
    for inputs in [("otter", "insertion", "t", "x"), ("badger", "deletion", "g")]
]


def sent(program, **inputs):
    with dspy.context(lm=(lm := scripted_lm())):
        assert program(**HELLO | inputs).answer
    return json.dumps(lm.engine.backend.seen)


@pytest.mark.parametrize("name", WITHOUT_PYTHON)
def test_acall_on_a_program(name):
    with dspy.context(lm=scripted_lm()):
        assert asyncio.run(build_program(name).acall(**HELLO)).answer == "heallo"


def test_acall_on_the_stages():
    async def stages():
        letters = (await Atomize().acall(word="he")).letters
        edited = (await Manipulate().acall(letters=letters, task="deletion", target="h")).edited
        return (await Reconstruct().acall(letters=edited)).answer, (await Atomize().spell.acall(word="he")).letters

    with dspy.context(lm=scripted_lm()):
        assert asyncio.run(stages()) == ("e", ["h", "e"])


def test_many_acalls_run_at_once():
    everyone = threading.Barrier(40, timeout=20)

    async def ask_all():
        return await asyncio.gather(*(Direct().acall(**HELLO | {"word": f"e{n}"}) for n in range(40)))

    with dspy.context(lm=scripted_lm(lambda turns: f"{everyone.wait()}")):
        assert len({result.answer for result in asyncio.run(ask_all())}) == 40


def test_a_tool_has_typed_arguments():
    tool = dspy.Tool(ToCADPlus())
    assert (tool.name, list(tool.args)[:4], tool.has_kwargs) == ("ToCADPlus", list(HELLO), False)
    assert (tool.args["word"], tool.args["task"]["enum"][0]) == ({"type": "string", "default": ""}, "deletion")
    assert dspy.Tool(Manipulate()).args["letters"] == {"items": {"type": "string"}, "type": "array"}
    assert list(dspy.Tool(Direct()).args) == list(tool.args)


@pytest.mark.parametrize("task", [task for task in BUILT_IN_TASKS if KNOWN_TASKS[task].plan and task != "sem"])
def test_a_tool_takes_every_task(task):
    inputs = dict(KNOWN_TASKS[task].solved[0])
    answer = inputs.pop("answer")
    with dspy.context(lm=scripted_lm(Able())):
        assert dspy.Tool(ToCADPlus())(task=task, **inputs).answer == answer


def test_a_tool_takes_a_question():
    with dspy.context(lm=scripted_lm(Able())):
        assert dspy.Tool(ToCADPlus())(question="How many r's are in strawberry?").answer == "3"


def test_fine_tuning_gets_the_accepted_calls_as_they_were_sent():
    class Corrects(Truthful):
        def join(self, text):
            return "OTTER" if text == "O t\nX t\nX e\nR" else super().join(text)

    optimizer = dspy.BootstrapFinetune(metric=exact_match, adapter=CompactAdapter())
    with dspy.context(lm=(lm := scripted_lm(Corrects()))):
        traces = bootstrap_trace_data(ToCADPlus(), TRAIN[:1], metric=exact_match)
    data, data_format = optimizer._prepare_finetune_data(traces, lm)
    backend, taught = lm.engine.backend, [one["messages"] for one in data]
    sent = [
        [*turns, {"role": "assistant", "content": reply}]
        for turns, reply in zip(backend.seen, backend.replies, strict=True)
    ]
    assert (data_format, all(one in sent for one in taught), len(taught) >= 10) == ("chat", True, True)
    assert "OTTER" in [one[-1]["content"] for one in sent if one not in taught]


def test_a_tool_works_in_react():
    class Agent(Truthful):
        def propose(self, question):
            seen = re.search(r"Result of ToCADPlus: .*answer='(\w+)'", self.turns[-1]["content"])
            name, arguments = ("submit", {"answer": seen[1]}) if seen else ("ToCADPlus", HELLO)
            calls = json.dumps({"tool_calls": [{"name": name, "args": arguments}]})
            return f"<next_thought>So.</next_thought>\n<tool_calls>{calls}</tool_calls>"

        def __call__(self, turns):
            self.turns = turns[1:]
            return super().__call__(turns)

    with dspy.context(lm=scripted_lm(Agent())):
        assert dspy.ReAct("question -> answer", tools=[dspy.Tool(ToCADPlus())])(question="Edit.").answer == "heallo"


def test_a_subclass_may_change_the_call():
    class Shouts(ToCAD):
        def forward(self, text):
            return super().forward(text, "deletion", "l").answer.upper()

    with dspy.context(lm=scripted_lm()):
        assert Shouts()("hello") == asyncio.run(Shouts().acall(text="hello")) == "HEO"


def test_list_outputs_are_lists_to_any_adapter():
    lists = [step.signature.output_fields for step in ToCAD().predictors()[:4]]
    assert {field.annotation for fields in lists for field in fields.values()} == {list[str]}
    lm = scripted_lm(lambda turns: '{"letters": ["h", "e"]}')
    with dspy.context(lm=lm, adapter=dspy.JSONAdapter()):
        assert Atomize()(word="he").letters == ["h", "e"]
    assert json.loads(lm.engine.backend.seen[0][2]["content"]) == {"letters": list("walrus")}


@pytest.mark.parametrize("program", [Direct, CoT, ToCAD, ToCADPlus])
def test_labelled_rows_are_sent_for_their_own_task(program):
    compiled = dspy.LabeledFewShot().compile(program(), trainset=TRAIN)
    insertion, deletion = sent(compiled), sent(compiled, task="deletion", new=None)
    assert ("otxtxer" in insertion, "bader" in insertion) == (True, False)
    assert ("otxtxer" in deletion, "bader" in deletion) == (False, True)


@pytest.mark.parametrize("program", [Direct, CoT, ToCAD, ToCADPlus])
def test_bootstrapped_demos_keep_their_task_through_saving(program):
    with dspy.context(lm=scripted_lm()):
        dspy.BootstrapFewShot(exact_match, max_labeled_demos=0).compile(program(), trainset=TRAIN).save("saved.json")
    (loaded := program()).load("saved.json")
    insertion = sent(loaded).replace('\\"', "")
    assert ("Add x after every t" in insertion, "Delete every g" in insertion) == (True, False)


def test_loading_another_programs_file_names_both():
    ToCAD().save("tocad.json")
    with pytest.raises(ToCADError, match="holds tocad, and is not a saved ToCADPlus"):
        ToCADPlus().load("tocad.json")


@pytest.mark.parametrize(
    "inputs",
    [
        {"word": "hello", "task": "deletion", "target": "l"},
        {"sentence": "We left early.", "task": "del_word", "item": "early"},
        {"question": "Drop each e from tree, then reverse it"},
    ],
)
def test_no_lock_is_held_across_a_model_call(inputs):
    """Each call waits for the same call of another request, which a shared lock would hold back."""
    pairs = {}

    def in_step(turns):
        pairs.setdefault(str(turns), threading.Barrier(2, timeout=10)).wait()
        return Able()(turns)

    def verified(_):
        with dspy.context(lm=scripted_lm(in_step)):
            return ToCADPlus()(**inputs).verified

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(verified, range(2))) == [True, True]
