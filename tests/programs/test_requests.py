"""A request in plain words: its reading, the checks on that, and what is done when there is none."""

import csv
import json
import re
from functools import cache
from pathlib import Path

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tocad
from tests.conftest import ROOT
from tests.support.able import Able, faulty, planning, request_in
from tests.support.scripted import route_of, scripted_lm
from tocad.data.exact import ExactSteps
from tocad.programs.readings import reading_of
from tocad.programs.teaching import callable_tasks
from tocad.signatures.demos import demos_of

STRAWBERRY = "How many r's are in strawberry?"
NONE = "There is none."
LISTING = 'text = "{}"\n[c for c in text if c == "r"]'


def ask(model, question=STRAWBERRY, program=None):
    with dspy.context(lm=(lm := scripted_lm(model))):
        result = (program or tocad.Ask())(question=question)
    return result, [turns[-1]["content"] for turns in lm.engine.backend.seen if route_of(turns) == "plan"]


def replying(*replies):
    """With these readings in turn, and the same one for the same question. `{}` is the last word of the request."""
    model, left = Able(), list(replies)
    model.plan = cache(lambda question: left.pop(0).replace("{}", request_in(question).split()[-1].rstrip("?")))
    return model


def counting(letter):
    return f'text = "{{}}"\ntext.count("{letter}")'


@pytest.mark.parametrize(
    ("text", "plan", "answer"),
    [
        ("Hello, world", "text[::-1]", "dlrow ,olleH"),
        ("a  b\tc\nd\xa0e", "text[::-1]", "e\xa0d\nc\tb  a"),
        ("New York", "letters(text)[-1]", "k"),
        ("2024", "len(set(text))", "3"),
        ("R2D2", "nth(text, 2) + nth(letters(text), 2) + nth(text, -1)", "2D2"),
        ("cat", "nth(text, 0)", NONE),
        ("cat", "nth(text, 4)", NONE),
        ("R2D2", "text[1]", "2"),
        ("Apple", '"a" in text', "Yes"),
        ("Apple", 'text.count("a")', "1"),
        ("Apple", 'text.replace("a", "")', "pple"),
        ("Apple", 'case_matters = True\n"a" in text', "No"),
        ("Apple", 'case_matters = True\ntext.count("a")', "0"),
        ("Apple", "text == text.upper()", "No"),
        ("Anna", "text == text[::-1]", "Yes"),
        ("cat", "text[8]", NONE),
        ("cat", 'text.index("z")', NONE),
        ("big cat", '[w for w in words(text) if w.startswith("z")]', NONE),
        ("it’s a cat ", 'text.replace("a", "z")', "it’s z czt "),
        ("aaa", 'text.replace("a", "").count("a")', "0"),
        ("pear Fig apple", "sorted(words(text))", "apple Fig pear"),
        ("pear, Fig, apple", "case_matters = True\nsorted(words(text))", "Fig, apple, pear"),
        ("Well, go on, Al", "words(text)[1:]", "go on Al"),
        ("Well, go on, Al", '" ".join(text.split()[::-1])', "Al on, go Well,"),
        ("pear, Fig, apple", "sorted(words(text), key=lambda w: [ord(c) for c in w])", "Fig, apple, pear"),
        ("b;a", 'sorted(text.split(";"))', "a;b"),
        ("pear\nfig", "sorted(words(text), key=len)", "fig\npear"),
        ("ice cream, tea, hot dog", 'text.split(", ")[::-1]', "hot dog, tea, ice cream"),
        ("a cat", '[n for n, c in enumerate(text, 1) if c == "a"]', "1, 4"),
        ("banana", "max(letters(text), key=text.count)", "a"),
        ("abba", "Counter(text)", "a: 2, b: 2"),
        ("sos", '" ".join(encode(c, "Morse") for c in text)', "... --- ..."),
    ],
)
@pytest.mark.parametrize("build", [tocad.Ask, tocad.ProgramOfThought])
def test_a_plans_answer_is_written_as_a_person_would(build, text, plan, answer):
    result, _ = ask(planning({"With a, z or Morse: (.+)": plan}), f"With a, z or Morse: {text}", build())
    assert (result.answer, result.verified, result.reason) == (answer, True, None)
    assert result.understood == [f"text = {json.dumps(text, ensure_ascii=False)}", *plan.splitlines()]


def test_every_demo_is_a_plan_that_runs():
    tasks = callable_tasks(tocad.ToCAD().prompts)
    for demo in (demo for demo in demos_of("plan") if not demo["plan"].endswith("None")):
        assert reading_of(demo["plan"], request_in(demo["request"]), tasks).answer(ExactSteps())


def test_our_test_requests_are_new_and_so_are_half_of_their_kinds():
    dev, test = (
        list(csv.DictReader((ROOT / f"examples/{name}.csv").read_text("utf-8").splitlines()))
        for name in ("questions-dev", "questions")
    )
    new_kinds = {row["about"] for row in test} - {row["about"] for row in dev}
    assert {row["about"] for row in test if row["task"] == "without_a_demo"} == new_kinds
    assert (len(new_kinds), {row["question"] for row in dev} & {row["question"] for row in test}) == (13, set())
    assert len(tocad.load_dataset(ROOT / "examples/questions.csv")["test"]) == 75


def test_the_second_reading_cannot_see_the_text():
    result, readings = ask(Able())
    assert (result.answer, result.verified) == ("3", True)
    assert readings == [STRAWBERRY, "How many r's are in walrus?\n\n(Say first what is wanted.)"]
    assert ask(Able(), program=tocad.ToCAD())[1] == [STRAWBERRY]


@pytest.mark.parametrize(
    ("replies", "answer", "verified"),
    [
        ([counting("r"), "# the r's\nword = \"{}\"\nword.count('r')"], "3", True),
        ([counting("r"), 'text = "{}"\nsum(c == "r" for c in text)'], "3", True),
        ([counting("s"), counting("r"), counting("r")], "3", False),
        (['text = "{}"\ntext + 1', counting("r"), counting("r")], "3", True),
        ([counting("r"), counting("s"), counting("r")], "3", True),
        ([counting("r"), "None", counting("r")], "3", True),
        (["None", counting("r"), counting("r")], "3", True),
        ([counting("s"), counting("r"), "None"], "1", False),
        ([counting("r"), 'text = "in {}"\nlen(text)', 'text = "{}"\nlen(text)'], "3", False),
        (['text = "{}"\ntext + 1', counting("r"), "None"], "3", False),
        ([counting("s"), counting("s")], "1", True),
    ],
)
def test_a_reading_is_verified_by_another_that_means_the_same(replies, answer, verified):
    result, readings = ask(replying(*replies), "Not s: how many r's are in strawberry?")
    assert (result.answer, result.verified, len(set(readings))) == (answer, verified, len(replies))


REFUSED = {
    "3": "must begin with text",
    'text = "{}"\n3': "must work the answer out",
    'text = "{}"\ntext': "must work the answer out",
    'text = "{}"\ntext[:0] + "three"': 'and not "three"',
    'text = "{}"\ntext[:0] + "traw"': 'and not "traw"',
    'text = "{}"\n{"strawberry": "3"}[text]': 'and not "3"',
    'text = "yrrebwarts"\ntext[0]': "must be copied",
    'text = "berry"\nlen(text)': "must be copied",
    'text = "Strawberry"\nlen(text)': "must be copied",
    'text = "{}"\ntext.count("r"': "not a Python expression",
    'text = "{}"\n__import__("os")': "`__import__`",
    'text = "{}"\nmine(text)': "`mine`",
}


@pytest.mark.parametrize(("reply", "error"), REFUSED.items())
def test_a_refused_plan_is_asked_for_once_more_with_the_error(reply, error):
    tocad.Task("mine", question="{word}?", plan="len(word)")  # which was not offered
    result, readings = ask(replying(reply, counting("r"), counting("r")))
    assert (result.answer, result.verified) == ("3", True)
    assert any(error in reading for reading in readings)
    result, readings = ask(replying(reply, reply), program=tocad.ToCAD())
    assert (result.answer, result.verified, result.understood, len(readings)) == ("my own answer", False, [], 2)
    assert error in result.reason


@pytest.mark.parametrize(("copy", "outcome"), [("strawberry", ("3", True)), ("Strawberry", ("my own answer", False))])
def test_a_miscopied_text_is_copied_again_by_the_model(copy, outcome):
    result, _ = ask(faulty(plan=lambda plan: plan.replace("straw", "Straw"), copy_text=lambda _: copy))
    assert (result.answer, result.verified) == outcome


@pytest.mark.parametrize("plan", ["text.split()", 'text.split(",")[0]', "sorted(text)", "max(text, key=len)"])
def test_a_list_is_taken_apart_at_its_commas(plan):
    with pytest.raises(tocad.ToCADError, match="is a list"):
        reading_of(f'text = "b, a, c"\n{plan}', "Sort b, a, c", {})


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        (["None"] * 2, "found none that fits"),
        (['text = "{}"\ntext + 1'] * 2, "`text + 1` needs a text"),
        (['text = "{}"\ntext * 999999999'] * 2, "limit of 1,000,000"),
    ],
)
def test_a_request_that_fits_no_plan_is_answered_directly_with_the_reason(replies, reason):
    result, _ = ask(replying(*replies))
    assert (result.answer, result.verified, result.understood) == ("my own answer", False, [])
    assert reason in result.reason


@pytest.mark.parametrize(
    ("wanted", "replies", "answer", "verified"),
    [
        ("number", [counting("r"), LISTING, LISTING], "3", False),
        ("number", [LISTING, counting("r"), counting("r")], "3", True),
        ("verdict", [counting("r")] * 4, "3", False),
        ("text", [LISTING] * 2, "r, r, r", True),
    ],
)
def test_a_plan_that_gives_another_sort_of_answer_is_never_verified(wanted, replies, answer, verified):
    model = replying(*replies)
    model.wanted = lambda _request: f"a thing: {wanted}"
    result, _ = ask(model)
    assert (result.answer, result.verified) == (answer, verified)


@pytest.mark.parametrize(
    ("wording", "text", "answer"),
    [
        ("Sort by ASCII value", "pear, Fig, apple", "Fig, apple, pear"),
        ("Sort by code points", "pear, Fig, apple", "Fig, apple, pear"),
        ("Sort", "pear, Fig, apple", "apple, Fig, pear"),
        ("Sort", "pear, Unicode, apple", "apple, pear, Unicode"),
    ],
)
def test_case_matters_in_an_order_by_codes_even_if_the_reading_forgets_it(wording, text, answer):
    reading = reading_of(f'text = "{text}"\nsorted(words(text))', f"{wording}: {text}", {})
    assert reading.answer(ExactSteps()) == answer


def test_a_second_copy_with_other_words_is_no_text_for_the_plan():
    with pytest.raises(tocad.ToCADError, match="must be copied"):
        reading_of('text = "pen paper"\nwords(text)[1]', "Compare pen and paper", {}, lambda: "pen and paper")


def test_a_copy_that_was_only_recased_gains_no_word_from_the_second():
    text = "we saw otto and mia plant a ripe pepper"
    reply, request = f'text = "{text.title()}"\nsorted(words(text))', f"Sort. Words: {text}"
    assert reading_of(reply, request, {}, lambda: text).texts == {"text": text}
    with pytest.raises(tocad.ToCADError, match="must be copied"):
        reading_of(reply, request, {}, lambda: f"Words: {text}")


def test_a_text_that_the_plan_leaves_out_is_asked_for_by_itself():
    assert reading_of("text[::-1]", "Flip ripe kiwi", {}, lambda: "ripe kiwi").texts == {"text": "ripe kiwi"}
    with pytest.raises(tocad.ToCADError, match="must begin with"):
        reading_of("17 * 3", "17 times 3", {}, lambda: "17")


def test_a_word_past_the_limit_is_refused_and_not_guessed_at():
    with pytest.raises(tocad.ToCADError, match="limit of 100 letters"):
        ask(Able(), f"Take the e out of {'e' * 101}")


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ('"say \\"hi\\""', 'say "hi"'),
        ('"say "hi""', 'say "hi"'),
        ("'it\\'s'", "it's"),
        ('"C:\\new"', "C:\\new"),
        ('"one\\ntwo"', "one\ntwo"),
        ('"one\ntwo"', "one\ntwo"),
    ],
)
def test_a_text_is_read_with_or_without_escapes(written, text):
    reply = f"```python\ntext = {written}\nlen(text)\n```"
    assert reading_of(reply, f"How long is {text}", {}).texts == {"text": text}


@given(st.lists(st.sampled_from(['text = "', '"', "\n", "#", "a", " ", "\\", "len(text)", "text"])), st.text("a \n"))
def test_any_reply_is_read_or_refused(pieces, request):
    try:
        reading = reading_of("".join(pieces), request, {})
    except tocad.ToCADError:
        return
    assert all(text in request for text in reading.texts.values())


def test_the_table_counts_the_requests_that_no_plan_fits():
    rows = [{"question": STRAWBERRY, "answer": "3"}, {"question": "Sing", "answer": "la"}]
    result = tocad.evaluate("tocad-plus", rows, lm=scripted_lm(Able()))
    assert result.summary["results"][0]["answered_directly"] == {"n": 1, "correct": 0}
    assert re.search(r"no plan.*\n.* 1 \(1 right\) +1 \(0 right\)", str(result))


def test_an_agent_can_use_it_as_a_tool():
    tool = dspy.Tool(tocad.Ask())
    assert (tool.name, list(tool.args)) == ("Ask", ["question"])
    assert "letters or words" in tool.desc
    with dspy.context(lm=scripted_lm(Able())):
        assert "answer='3'" in str(tool(question=STRAWBERRY))


def test_an_editor_must_be_able_to_run_a_plan():
    with pytest.raises(tocad.ToCADError, match="which can run a plan"):
        tocad.Ask(tocad.FewShot())


@pytest.mark.parametrize(
    ("flags", "question", "shown"),
    [
        ([], STRAWBERRY, ['understood text = "strawberry"', 'text.count("r")', "answer 3 (verified)"]),
        (["--program", "pot"], STRAWBERRY, ['text.count("r")', "answer 3 (verified, uses Python)"]),
        (["--program", "cot-vote", "--samples", "2"], "Sing", ["answer my own answer (not verified)"]),
        (
            [],
            "Sing",
            [
                "no plan the model found none that fits; so the model answered directly",
                "answer my own answer (not verified)",
            ],
        ),
    ],
)
def test_the_command(serve, tocad_command, flags, question, shown):
    lines = tocad_command("ask", question, *flags, *serve(script=Able()).flags).out.splitlines()
    assert [" ".join(line.split()) for line in lines][-len(shown) :] == shown


@pytest.mark.parametrize("program", ["tocad", "tocad-plus", "pot"])
def test_the_command_offers_a_users_task(serve, tocad_command, program):
    task = 'tocad.Task("say-twice", question="Say {word} twice, with {target}.", plan="word + target + word")'
    Path("mine.py").write_text(f"import tocad\nTWICE = {task}")
    model = planning({"Echo (.+) with x": 'say_twice(text, "x")'})
    argv = ["ask", "Echo ho with x", "--json", *serve(script=model).flags, "--program"]
    assert "`say_twice`" in json.loads(tocad_command(*argv, program).out)["reason"]
    assert json.loads(tocad_command(*argv, program, "--task", "mine.py:TWICE").out)["answer"] == "hoxho"
    assert "cot writes no plan" in tocad_command(*argv, "cot", "--task", "mine.py:TWICE").error


def test_program_of_thought_makes_only_the_readings_calls_and_is_marked(tocad_command):
    rows, misspells = [{"question": STRAWBERRY, "answer": "3"}], faulty(letters=lambda letters: letters[:3])
    result = tocad.evaluate(["pot", "tocad-plus"], rows, lm=scripted_lm(misspells), out="run")
    assert (result.accuracy, len(result.rows[0]["calls"])) == ({"pot": 1, "tocad-plus": 0}, 3)
    assert "pot (uses Python)" in str(result)
    assert tocad_command("report", "run", "--out", "report").status == 0
    named = [line for path in Path("report").rglob("*.tex") for line in path.read_text().splitlines()]
    assert {"uses Python" in line for line in named if re.search(r"\bpot\b", line)} == {True}


def test_program_of_thought_minds_case_where_a_task_does():
    model = planning({r'Delete every "a" in "(.+?)".*': 'text.replace("a", "")'})
    rows = [{"task": "deletion", "word": "Anna", "target": "a"}]
    rows += [{"task": "del_text", "sentence": "Anna", "item": "a", "matching": "case-insensitive"}]
    assert tocad.evaluate("pot", rows, lm=scripted_lm(model)).rows["answer"] == ["Ann", "nn"]


@pytest.mark.parametrize(("samples", "answer"), [(1, "a"), (2, "a"), (4, "a"), (5, "b"), (6, "b")])
def test_cot_vote_takes_the_most_frequent_answer(samples, answer):
    replies = ['Answer: "a"', "", 'Answer: "b"', "", 'So\nAnswer: "b"', ""]
    with dspy.context(lm=(lm := scripted_lm(lambda _: replies[dspy.settings.tocad_sampling["seed"]]))):
        assert tocad.CoTVote(samples=samples)(question="Which?").answer == answer
    assert len(lm.engine.backend.seen) == samples


def test_the_number_of_samples_is_an_option_that_a_run_keeps(serve, tocad_command):
    argv = ["run", "--limit", 1, "--task", "deletion", "--samples", 3, "--out", "run", *serve(script=Able()).flags]
    assert "--samples applies to cot-vote" in tocad_command(*argv, "--program", "cot").error
    assert tocad_command(*argv, "--program", "cot-vote").status == 0
    (row,) = tocad.load_run("run").rows
    assert row["correct"]
    assert [call["options"]["temperature"] for call in row["calls"]] == pytest.approx([0.7] * 3)
    assert len({call["options"]["seed"] for call in row["calls"]}) == 3
    assert json.loads(Path("run/settings.json").read_text())["programs"]["cot-vote"]["options"] == {"samples": 3}
    with pytest.raises(tocad.ToCADError, match="samples must be"):
        tocad.CoTVote(samples=0)


def test_program_of_thought_loads_a_tuned_reading_and_no_other_file():
    tuned = tocad.ToCADPlus()
    tuned.prompts["plan"].demos = [{"request": "Flip ox", "plan": 'text = "ox"\ntext[::-1]'}]
    tuned.save("plus.json")
    tocad.CoT().save("cot.json")
    (program := tocad.ProgramOfThought()).load("plus.json")
    assert program.prompts["plan"].demos == tuned.prompts["plan"].demos
    with pytest.raises(tocad.ToCADError, match="holds cot or"):
        program.load("cot.json")
