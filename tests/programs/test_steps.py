"""The blindfold test on each step of the language, and the ledger that shows which one went wrong."""

import json
from random import Random

import dspy
import pytest

import tocad
from tests.support.able import Able, faulty, scored, without_w
from tests.support.random_plans import by_python, random_inputs, random_plan
from tests.support.scripted import literal_eval, scripted_lm
from tocad.data.exact import ExactSteps
from tocad.data.tasks import solved_row
from tocad.plans.run import run_plan
from tocad.plans.steps import Steps
from tocad.plans.values import NoSuchItem
from tocad.programs.calls.replies import read_json_texts

NONE = "There is none."


def predict(program, script, plan, **inputs):
    task = tocad.Task("mine", question=" ".join(f"{{{name}}}" for name in inputs), plan=plan)
    with dspy.context(lm=scripted_lm(script)):
        return program(task=task, **inputs)


WRONG = {
    "split": ('"-".join(text.split())', faulty(list_words=lambda words: words.replace("bow", "box")), "low-box"),
    "write": ('" ".join(text.split())', faulty(one_line=str.upper, concatenate=str.upper), "LOW BOW"),
    "spell": ("len(text)", faulty(letters=without_w), "5"),
    "join": ('text.split()[0] + "s"', faulty(joined=lambda text: text + "x" * (len(text) > 3)), "lowsx"),
    "rewrite": ("text.upper()", faulty(edits=lambda results: results * 2), "LLOOWW BBOOWW"),
    "find": ('"w" in text', faulty(is_the_same=lambda _: False), "No"),
    "kind": ("letters(text)", faulty(kind=lambda _: "digit"), ""),
    "number": ("text.split()[1]", faulty(number=lambda _: "1: low\n2: bow"), "low"),
    "count": ("len(text.split())", faulty(counted=lambda count: 3 * count), "6"),
    "calculate": ("len(text.split()) * 4", faulty(compute=lambda result: str(int(result) + 1)), "9"),
    "compare": ('" ".join(sorted(text.split()))', faulty(compute=lambda result: str(-int(result))), "low bow"),
    "look_up": ('encode(text[0], "NATO")', faulty(look_up=lambda entry: entry.replace("Lima", "Kilo")), "Kilo"),
    "turn": ('" ".join(text.split()[::-1])', faulty(turned=lambda items: items[::-1]), "low bow"),
}


def test_every_step_is_in_that_table():
    assert {name for name in vars(Steps) if name[0] != "_"} == {*WRONG, "each", "related"}


@pytest.mark.parametrize("step", WRONG)
@pytest.mark.parametrize("program", ["tocad", "tocad-plus"])
def test_a_steps_mistake_comes_through_and_is_the_first_wrong_one(program, step):
    plan, script, answer = WRONG[step]
    task = tocad.Task("mine", question="{text}?", plan=plan)
    right, wrong = (scored(program, {"task": task, "text": "low bow"}, model) for model in (Able(), script))
    assert (right["correct"], right["first_wrong_step"]) == (True, None)
    assert (wrong["answer"], wrong["correct"], wrong["first_wrong_step"]["step"]) == (answer, False, step)


@pytest.mark.parametrize(("plan", "answer"), [("word[4]", "t"), ("nth(word, 8)", "r"), ("word[2:5]", "lit")])
def test_a_list_in_which_the_model_skips_an_item_is_numbered_in_halves(plan, answer):
    skips = faulty(number=lambda lines: lines.rpartition("\n")[0] if lines.count("\n") > 2 else lines)
    result = predict(tocad.ToCADPlus(), skips, plan, word="splitter")
    assert (result.answer, result.verified) == (answer, True)


@pytest.mark.parametrize("reply", ["['lo' 'w', 'bow']", '["lo" "w"]', "['lo' + 'w']"])
def test_python_joins_no_texts_in_a_list_that_it_reads(reply):
    assert read_json_texts(reply) is None


def test_a_list_in_single_quotes_is_read():
    class WritesAsPython(Able):
        def list_words(self, text):
            return "unsure"

        def concatenate(self, expression):
            return repr(literal_eval(expression.partition(".split")[0]).split()) if ".split" in expression else ""

    result = predict(tocad.ToCADPlus(), WritesAsPython(), "text.split()[1]", text="a cat's bow")
    assert result.answer == "cat's"


@pytest.mark.parametrize("seed", range(3))
def test_a_model_that_is_always_right_gives_what_python_gives(seed):
    chance, program = Random(seed), tocad.ToCADPlus()
    for _ in range(60):
        plan, inputs = random_plan(chance), random_inputs(chance)
        result, truth = predict(program, Able(), plan, **inputs), by_python(plan, inputs)
        assert (result.answer, result.verified) == (NONE if truth is None else truth, bool(result.ledger)), (
            plan,
            inputs,
        )


def test_a_model_that_misspells_gives_what_follows_from_its_spelling():
    class Misspells(ExactSteps):
        def spell(self, word):
            return [*word, "b"]

    model = Able()
    model.spell = lambda word: " ".join([*word, "b"])
    chance, program, differed = Random(0), tocad.ToCAD(), 0
    for _ in range(100):
        plan, inputs = random_plan(chance), random_inputs(chance)
        answer = predict(program, model, plan, **inputs).answer
        try:
            own = run_plan(tocad.Task("mine", question="{a}{b}", plan=plan).plan, inputs, Misspells())
        except NoSuchItem:
            own = NONE
        assert answer == own, (plan, inputs)
        differed += answer != (by_python(plan, inputs) or NONE)
    assert differed > 20


def test_the_ledger_has_each_steps_inputs_output_verdict_and_calls():
    with dspy.context(lm=(lm := scripted_lm(Able()))):
        result = tocad.ToCADPlus()(word="hey", task="deletion", target="e")
    spelt, _, joined = result.ledger
    assert (spelt["step"], spelt["inputs"], spelt["output"], spelt["held"]) == ("spell", ["hey"], list("hey"), True)
    assert joined["calls"] == [["H y", "Hy"], ["HY = Hy", "H y"]]
    asked = sorted(turns[-1]["content"] for turns in lm.engine.backend.seen)
    assert sorted(question for step in result.ledger for question, _ in step["calls"]) == asked
    assert "HEY" not in repr(result)


def test_explain_shows_which_word_and_step_went_wrong(serve, tocad_command):
    flags = serve(script=faulty(letters=without_w)).flags
    lines = tocad_command(
        "edit", "big bow", "--task", "shift", "--input", "places=1", "--explain", *flags
    ).out.splitlines()
    (wrong,) = (place for place, line in enumerate(lines) if "WRONG" in line)
    assert lines[wrong - 1] == '├─ for "bow"'
    assert lines[wrong].startswith('│  ├─ spell "bow" -> [b o]  (CHECK FAILED, ')
    assert lines[wrong].endswith("should be [b o w]")


def test_ask_explains_too(serve, tocad_command):
    argv = ["ask", "Take the e out of \x1btree", "--explain", *serve(script=Able()).flags]
    assert "\x1b" not in tocad_command(*argv).out
    argv[1] = "Take the e out of tree"
    assert [line.split()[1] for line in tocad_command(*argv).out.splitlines()[:4]] == [
        "read",
        "spell",
        "find",
        "join",
    ]
    assert json.loads(tocad_command(*argv, "--json").out)["ledger"][0]["output"] == [
        'text = "tree"',
        'text.replace("e", "")',
    ]


def test_a_model_that_only_copies_is_not_verified():
    copies = faulty(turned=lambda items: items[::-1])
    assert scored("tocad-plus", solved_row("reverse", {"word": "yellow"}), copies)["verified"] is False
    assert scored("tocad-plus", solved_row("reverse", {"word": "noon"}), Able())["verified"] is True
    copies = Able()
    copies.edits = lambda letter, **_: [letter]
    for row in ({"task": "shift", "places": "3"}, {"task": "delete_kind", "kind": "vowel"}):
        assert scored("tocad-plus", row | {"word": "yellow"}, copies)["verified"] is False
    assert scored("tocad-plus", {"task": "delete_kind", "kind": "vowel", "word": "sky"}, Able())["verified"] is True


@pytest.mark.parametrize(
    ("plan", "model"),
    [
        ("text.isalpha()", faulty(kind=lambda _: "mark")),
        ("text.isalpha()", faulty(kind=lambda _: "capital")),
        ("text[0] < text[1]", faulty(compute=lambda _: "-1")),
        ("text[0] < text[1]", faulty(compute=lambda _: "0")),
        ("text[0] < text[1]", faulty(look_up=lambda entry: entry.replace("111", "99"))),
        ('encode(text[0], "NATO")', type("Copies", (Able,), {"look_up": lambda *_: '"o"'})()),
    ],
)
def test_a_model_that_contradicts_itself_on_a_kind_an_order_or_a_code_is_not_verified(plan, model):
    assert predict(tocad.ToCADPlus(), Able(), plan, text="on").verified
    assert not predict(tocad.ToCADPlus(), model, plan, text="on").verified


def test_a_names_letters_are_grouped_by_the_models_verdicts():
    def joined(model):
        with dspy.context(lm=(lm := scripted_lm(model))):
            assert tocad.CheckedReconstruct()(letters=list("get_id2")).answer == "get_id2"
        return [turns[-1]["content"].lower() for turns in lm.engine.backend.seen]

    assert '["get", "_", "id", "2"]' in joined(Able())
    takes_d_for_a_digit = Able()
    takes_d_for_a_digit.kind = lambda item: "digit" if item == '"d"' else Able().kind(item)
    assert '["get", "_", "i", "d2"]' in joined(takes_d_for_a_digit)


def test_a_word_past_the_limit_is_named():
    with dspy.context(lm=scripted_lm(Able())), pytest.raises(tocad.ToCADError, match="limit of 100 letters"):
        tocad.ToCADPlus()(sentence="a " + "b" * 101, task="deletion", target="b")


@pytest.mark.parametrize("program", [tocad.ToCADPlus, tocad.FewShot, tocad.Cute])
@pytest.mark.parametrize("argument", [{"max_calls": 3}, {"matching": "case-insensitive"}, {"sentence": "a b"}])
def test_an_argument_that_the_task_does_not_take_is_refused(program, argument):
    with pytest.raises(tocad.ToCADError, match=f"takes word, target, and no {next(iter(argument))}"):
        program()(word="Rare", task="count", target="r", **argument)


def test_so_is_one_that_load_lm_does_not_take():
    with pytest.raises(tocad.ToCADError, match="load_lm takes no bogus"):
        tocad.load_lm("openai/mock", base_url="http://localhost:1/v1", bogus=1)


def test_an_error_in_the_draft_is_mended_like_any_mistake():
    class Slips(Able):
        def join(self, text):
            return "4x" if text == "2 4" and not dspy.settings.get("tocad_sampling") else super().join(text)

    assert predict(tocad.ToCADPlus(), Slips(), "int(word[::-1]) + 1", word="42").answer == "25"
