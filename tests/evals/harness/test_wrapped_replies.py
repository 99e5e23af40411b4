"""A right reply is right in any wrapping that we know. In any other, the run says so, and exits with 1."""

import random

import dspy
import pytest

import tocad
from tests.conftest import statuses
from tests.support.scripted import DropsTheLastLetter, Truthful, scripted_lm

PROGRAMS = ["fs4", "cot", "tocad", "tocad-plus"]
HARMONY = '<|channel|>analysis<|message|>"x"<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>'
KNOWN = [
    "<|begin_of_box|>{}<|end_of_box|>",
    '<think>"x"</think>\n<|begin_of_box|>{}<|end_of_box|><|user|>',
    '<|channel>thought\nIt is "x".\n<channel|>{}<turn|>',
    "<|channel>thought\n<channel|>{}",
    HARMONY,
    '<|START_THINKING|>"x"<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>',
    "<|never_seen|>{}<|nor_this|>",
    "<final_answer>{}</final_answer>",
    '<reply lang="en">\n{}\n</reply>',
    '{}\n\nQuestion: Delete every "q" in "quiz".\nAnswer: "uiz"',
    "{}\nUser: quiz\nAssistant: q u i z",
]


def wrapped(wrapper, script=None):
    """Each question has its own id, whichever thread asks first."""
    return lambda turns: wrapper.format((script or Truthful())(turns), random.Random(str(turns)).randrange(1000))


@pytest.mark.parametrize("wrapper", KNOWN)
def test_a_perfect_model_is_perfect_on_every_program(wrapper):
    result = tocad.evaluate(PROGRAMS, None, tasks=["insertion", "count"], limit=2, lm=scripted_lm(wrapped(wrapper)))
    assert (result.accuracy, result.problem) == (dict.fromkeys(PROGRAMS, 1), None)


@pytest.mark.parametrize("program", ["fs4", "cot", "tocad"])
def test_a_next_question_in_the_form_of_ours_ends_the_reply(program):
    def goes_on(turns):
        demo = (
            turns[1:3] if len(turns) > 2 else [{"content": 'Delete every "q" in "quiz".'}, {"content": 'Answer: "uiz"'}]
        )
        is_a_sentence = "Delete" in demo[0]["content"]
        return "\n\n".join([Truthful()(turns), *(turn["content"] for turn in demo if is_a_sentence)])

    assert tocad.evaluate(program, None, tasks=["deletion"], limit=5, lm=scripted_lm(goes_on)).accuracy == 1


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("wrapper", ["@@{}@@", "§{1}§{0}§{1}§"])
def test_an_unknown_wrapping_is_no_silent_zero(serve, run, program, wrapper):
    script = wrapped(wrapper, lambda turns: Truthful()(turns).replace('"', ""))
    result = run(serve(script=script), program=program)
    assert (result.status, "wrapping that cannot be read" in result.error, wrapper[0] in result.error) == (
        1,
        True,
        True,
    )


def test_a_few_wrapped_replies_are_noted(serve, run):
    server = serve(script=lambda turns: wrapped("@@{}@@" if len(server.bodies) < 3 else "{}", bare)(turns))
    result = run(server, "--concurrency", 1, limit=60)
    assert (result.status, "2 of 60 rows have a right reply in a wrapping" in result.out) == (0, True)


def bare(turns):
    return Truthful()(turns).strip('"')


@pytest.mark.parametrize(
    "script",
    [
        lambda turns: '"x"',
        lambda turns: turns[-1]["content"].split()[-1],
        lambda turns: f'"{bare(turns)}ing"',
        lambda turns: f'"{bare(turns).upper()}"',
        lambda turns: f'Sure! The answer is "{bare(turns)}x".',
        lambda turns: f"@@{bare(turns)}x@@",
    ],
)
def test_a_model_that_is_simply_wrong_gets_its_zero(serve, run, script):
    assert (run(serve(script=script), limit=20).status, set(statuses())) == (0, {"wrong"})


def test_so_does_one_that_miscounts_or_fails_a_stage(serve, run):
    for out, reply in enumerate(["-{}", "{}.5", "1/{}"]):
        server = serve(script=lambda turns, reply=reply: reply.format(bare(turns)))
        assert run(server, "--task", "count", "--out", out, limit=12).status == 0
    assert run(serve(script=DropsTheLastLetter()), program="tocad", limit=20).status == 0


@pytest.mark.parametrize(
    ("annotation", "task", "written"),
    [("bool", "contains_char", "True"), ("float", "count", "2.0"), ("int", "count", "2")],
)
def test_a_typed_answer(annotation, task, written):
    lm = scripted_lm(lambda turns: f"<answer>\n{written}\n</answer>")
    rows = [{"word": "hello", "task": task, "target": target} for target in "lz"]
    result = tocad.evaluate(dspy.Predict(f"question -> answer: {annotation}"), rows, lm=lm)
    assert sorted(result.rows["status"]) == ["correct", "wrong"]


@pytest.mark.parametrize("gap", [" ", ""])
@pytest.mark.parametrize(
    ("program", "field", "task", "reply"),
    [
        (dspy.Predict("question -> answer"), "answer", "deletion", "heo"),
        (tocad.FewShot(), "answer", "deletion", "heo"),
        (dspy.Predict("question -> answer"), "answer", "count", "2"),
    ],
)
def test_the_chat_formats_end_marker_on_the_answers_line(program, field, task, reply, gap):
    lm = scripted_lm(lambda turns: f"[[ ## {field} ## ]]\n{reply}{gap}[[ ## completed ## ]]")
    with dspy.context(adapter=dspy.ChatAdapter()):
        assert tocad.evaluate(program, [{"word": "hello", "task": task, "target": "l"}], lm=lm).accuracy == 1


def test_a_users_predictor_keeps_the_tags_that_it_is_after():
    with dspy.context(lm=scripted_lm(lambda turns: "<b>hi</b>"), adapter=tocad.CompactAdapter()):
        assert dspy.Predict("text -> html")(text="hi").html == "<b>hi</b>"
