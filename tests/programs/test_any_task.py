"""The tasks that are no single edit of letters: the model still does all the work."""

import dspy
import pytest

import tocad
from tests.support.able import Able, faulty, scored, without_w
from tests.support.scripted import route_of, scripted_lm
from tocad.data.rows import checked_row
from tocad.data.tasks import solved_row
from tocad.evals.harness.entry import Entry, entries_for, most_demos
from tocad.programs.inputs import question_for
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS, LETTER_TASKS, is_rule

SENTENCE = "A cat met a dog, and a cat left."
ROWS = {
    row["task"]: row
    for row in [
        solved_row("spell", {"word": "yellow"}),
        solved_row("spell_inverse", {"spelling": "y e l l o w"}),
        solved_row("reverse", {"word": "yellow"}),
        solved_row("contains_char", {"word": "yellow", "target": "w"}),
        solved_row("contains_word", {"sentence": SENTENCE, "item": "dog", "answer": "Yes"}),
        solved_row("orth", {"word": "yellow", "first": "gold", "second": "fellow", "answer": "fellow"}),
        solved_row("del_word", {"sentence": SENTENCE, "item": "a", "answer": "A cat met dog, and cat left."}),
        solved_row("ins_word", {"sentence": "We left.", "item": "left", "other": "up", "answer": "We left up."}),
        solved_row("sub_word", {"sentence": "We left.", "item": "We", "other": "up", "answer": "up left."}),
        solved_row("swap_word", {"sentence": "We left.", "item": "We", "other": "left", "answer": "left We."}),
        solved_row("del_text", {"sentence": "a yellow bow", "item": "l", "matching": "case-sensitive"}),
        solved_row(
            "mixed_char",
            {"word": "yellow", "deleted": "y", "anchor": "l", "inserted": "o", "replaced": "o", "replacement": "a"},
        ),
    ]
}


@pytest.mark.parametrize("task", ROWS)
@pytest.mark.parametrize("program", ["tocad", "tocad-plus"])
def test_a_perfect_model_is_right(program, task):
    record = scored(program, ROWS[task], Able())
    assert (record["answer"], record["verified"]) == (ROWS[task]["answer"], True if "plus" in program else None)


class Subclass(tocad.ToCADPlus):
    pass


class Wrapper(dspy.Module):
    def __init__(self):
        self.inner = tocad.ToCADPlus()

    def forward(self, **inputs):
        return self.inner(**inputs)


@pytest.mark.parametrize("program", [tocad.ToCAD, Subclass, Wrapper, tocad.FewShot, "tocad-paper"])
def test_dspys_own_evaluation_gives_the_tables_score_on_every_task(program):
    sem = solved_row("sem", {"word": "yellow", "first": "gold", "second": "fellow", "answer": "gold"})
    letters = tocad.load_dataset(tasks=list(LETTER_TASKS), limit=1)["dev"].to_list()
    request = {"task": "question", "question": "How many r's are in strawberry?", "answer": "3"}
    split = tocad.load_dataset([*ROWS.values(), sem, request, *letters])["test"]
    assert all(split["question"])
    is_direct, program = program in (tocad.FewShot, "tocad-paper"), entries_for(program, [])[0].program
    with dspy.context(lm=scripted_lm(Able())):
        ours = tocad.evaluate(program, split).accuracy
        theirs = dspy.Evaluate(devset=tocad.as_examples(split), metric=tocad.exact_match)(program).score
    assert (theirs, ours == 1) == (round(100 * ours, 2), not is_direct)


def test_examples_for_a_program_have_only_its_inputs():
    split = tocad.load_dataset(tasks=["deletion"], limit=1)["dev"]
    (example,) = tocad.as_examples(split, dspy.Predict("question -> answer"))
    assert (dict(example.inputs()), example.answer) == ({"question": split[0]["question"]}, split[0]["answer"])


def test_a_program_is_simply_called_with_any_tasks_inputs():
    with dspy.context(lm=scripted_lm(Able())):
        program = tocad.ToCADPlus()
        assert program(word="hello", task="reverse").answer == "olleh"
        assert program(sentence="New York", task="del_text", item="e").answer == "Nw York"
        assert program(question="How many r's are in strawberry?").understood
        with pytest.raises(tocad.ToCADError, match="the item is missing"):
            program(sentence="We left.", task="del_word")


@pytest.mark.parametrize(
    ("task", "script", "answer"),
    [
        ("spell", faulty(letters=without_w), "y e l l o"),
        ("spell_inverse", faulty(list_words=lambda text: text[:-2]), "yello"),
        ("spell_inverse", faulty(joined=lambda text: text.lower().replace("w", "")), "yello"),
        ("reverse", faulty(letters=without_w), "olley"),
        ("reverse", faulty(turned=lambda items: items[::-1]), "yellow"),
        ("contains_char", faulty(letters=without_w), "No"),
        ("orth", faulty(is_the_same=lambda _: False), "gold"),
        ("sub_word", faulty(is_the_same=lambda _: True), "up up up"),
        ("contains_word", faulty(split=lambda text: text.replace("dog", "fox")), "No"),
        ("sub_word", faulty(split=lambda text: text.replace("left", "went")), "up went."),
        ("sub_word", faulty(join_words=lambda text: text.replace("up left", "upleft")), "upleft."),
        ("mixed_char", faulty(letters=without_w), "elalaa"),
        ("del_text", faulty(letters=without_w), "a yeo bow"),
        ("del_text", faulty(list_words=lambda text: text.replace("bow", "box")), "a yeow box"),
        ("del_text", faulty(one_line=str.upper, concatenate=str.upper), "A YEOW BOW"),
    ],
)
@pytest.mark.parametrize("program", ["tocad", "tocad-plus"])
def test_a_stages_mistake_comes_through(program, task, script, answer):
    assert scored(program, ROWS[task], script)["answer"] == answer


@pytest.mark.parametrize(
    ("task", "script"),
    [
        ("spell_inverse", faulty(list_words=lambda text: text[:-2])),
        ("contains_word", faulty(split=lambda text: text.replace("dog", "fox"))),
        ("ins_word", faulty(split=lambda text: text.replace(" left .", " left."))),
        ("sub_word", faulty(same=lambda text: "different")),
        ("orth", faulty(compute=lambda text: "-1")),
        ("contains_word", faulty(equal=lambda text: "False")),
        ("sub_word", faulty(join_words=lambda text: text.replace("up left", "upleft"))),
        ("del_text", faulty(**dict.fromkeys(["one_line", "concatenate"], lambda text: text.replace(" ", "")))),
    ],
)
def test_a_model_that_contradicts_itself_is_not_verified(task, script):
    assert scored("tocad-plus", ROWS[task], script)["verified"] is False


@pytest.mark.parametrize("task", [task for task in BUILT_IN_TASKS if not is_rule(task) and task != "mixed_char"])
def test_every_baseline_and_the_papers_protocol_ask_directly(task):
    row = {"task": task, **KNOWN_TASKS[task].solved[0]}

    def script(turns):
        assert question_for(task, row) == turns[-1]["content"]
        assert "letters of the word" not in turns[0]["content"]
        return f'Because.\nAnswer: "{row["answer"]}"'

    names = ["direct", "fs4", "cot", "cot-recased", *(["tocad-paper"] if "question" not in row else [])]
    assert set(tocad.evaluate(names, [row], lm=scripted_lm(script)).accuracy.values()) == {1}


def demos_shown(program, row):
    lm = scripted_lm(lambda _: f'"{row["answer"]}"')
    with dspy.context(lm=lm):
        program(**{name: value for name, value in row.items() if name != "answer"})
    return [turn["content"] for turn in lm.engine.backend.seen[-1][1:-1]]


@pytest.mark.parametrize("task", BUILT_IN_TASKS)
def test_a_demo_is_worded_and_quoted_once_however_it_came(task):
    row = {"task": task, **KNOWN_TASKS[task].solved[0]}
    trainset = [dspy.Example(row).with_inputs(*(name for name in row if name != "answer"))]
    with dspy.context(lm=scripted_lm(lambda _: f'"{row["answer"]}"')):
        bootstrapped = dspy.BootstrapFewShot(max_labeled_demos=0).compile(tocad.Direct(), trainset=trainset)
    labelled = dspy.LabeledFewShot().compile(tocad.Direct(), trainset=trainset)
    for program in (tocad.FewShot(shots=1), tocad.Direct(demos=[row]), labelled, bootstrapped):
        assert demos_shown(program, row) == [question_for(task, row), f'"{row["answer"]}"']


def test_a_question_under_its_own_task_name_is_a_demo_too():
    row = {"task": "capitals", "question": "What is the capital of Peru?", "answer": "Lima"}
    labelled = dspy.LabeledFewShot().compile(tocad.Direct(), trainset=[dspy.Example(row)])
    for program in (tocad.Direct(demos=[row]), labelled):
        assert demos_shown(program, row) == ["What is the capital of Peru?", '"Lima"']


def test_a_run_counts_and_fingerprints_the_demos_of_questions_under_their_own_task_name():
    def described(answer):
        row = {"task": "capitals", "question": "What is the capital of Peru?", "answer": answer}
        program = dspy.LabeledFewShot().compile(tocad.Direct(demos=[row]), trainset=[dspy.Example(row)])
        return Entry("mine", program, most_demos(program, ["rivers"])).settings(["rivers"])

    assert described("Lima")["shots"] == 2
    assert described("Lima")["prompts"] != described("Cusco")["prompts"]


@pytest.mark.parametrize(
    ("script", "answer"),
    [
        (Able(), "gold"),
        (faulty(related=lambda text: text.replace("Answer: gold", "Answer: fellow")), "fellow"),
        (faulty(related=lambda text: text.replace("Answer: gold", "Answer: neither"), directly=lambda _: "x"), "x"),
    ],
)
def test_a_choice_by_meaning_is_the_models_and_never_verified(script, answer):
    row = solved_row("sem", {"word": "yellow", "first": "gold", "second": "fellow", "answer": "gold"})
    record = scored("tocad-plus", row, script)
    assert (record["answer"], record["verified"]) == (answer, False)


def test_a_demo_without_a_task_is_shown_as_it_stands():
    program = tocad.Direct()
    program.solve.demos = [{"question": "Say it.", "answer": "it"}]
    assert demos_shown(program, ROWS["reverse"]) == ["Say it.", "it"]


def test_the_demos_are_true():
    for task, wording in KNOWN_TASKS.items():
        assert all(checked_row({"task": task, **demo})["answer"] == demo["answer"] for demo in wording.solved)
    model = Able()
    for task in ("del_word", "ins_word", "sub_word", "swap_word"):
        for demo in KNOWN_TASKS[task].solved:
            assert scored("tocad", {"task": task, **demo}, model)["answer"] == demo["answer"]


def test_a_mistake_with_groups_of_letters_comes_through():
    row = solved_row("sub_text", {"sentence": "abana", "item": "an", "other": "o", "matching": "case-sensitive"})
    takes_b_for_n = Able()
    takes_b_for_n.is_the_same = lambda one, other: one.replace("b", "n") == other.replace("b", "n")
    assert scored("tocad-plus", row, takes_b_for_n)["answer"] == "ooa"


def test_edit_reverses(serve, tocad_command):
    assert tocad_command("edit", "cheese", "--delete", "e", "--reverse", *serve(script=Able()).flags).out.endswith(
        "true answer  shc  match\n"
    )


def test_a_table_of_questions_runs_under_its_own_task_names(serve, tocad_command, tmp_path):
    lines = ["Question,Answer,Task", "How many r's are in strawberry?,3,counting", "Say it,my own answer,"]
    (tmp_path / "mine.csv").write_text("\n".join(lines))
    result = tocad.evaluate(["tocad-plus", "direct"], "mine.csv", lm=scripted_lm(Able()), out="run")
    assert [(one["task"], one["accuracy"]) for one in result.summary["results"]] == [
        *[("counting", 1), ("question", 1)],
        *[("counting", 0), ("question", 1)],
    ]
    assert tocad_command("report", "run").status == 0


def test_all_tasks_get_a_mean(serve, tocad_command):
    shown = tocad_command("run", "--task", "all", "--limit", 1, "--program", "tocad", *serve(script=Able()).flags).out
    assert "tocad: a mean of 1.000 over 20 tasks" in shown


@pytest.mark.parametrize(("word", "parts"), [("Mia's", "Mia 's"), ("didn't", "did n't"), ("well-fed", "well - fed")])
def test_a_word_that_is_split_in_two_only_in_its_sentence_is_not_verified_as_absent(word, parts):
    model = Able()
    model.split = lambda text: text.replace(f" {word}", f" {parts}")
    model.join_words = lambda text: text.replace(parts, word)
    row = solved_row("del_word", {"sentence": f"a {word} cat", "item": word, "answer": "a cat"})
    record = scored("tocad-plus", row, model)
    assert (record["correct"], record["verified"]) == (False, False)


def test_a_line_that_is_listed_wrongly_is_split_in_python():
    class Mislists(Able):
        def __call__(self, turns):
            reply = super().__call__(turns)
            return reply.replace("bow", "box") if route_of(turns) == "list_words" else reply

    assert scored("tocad-plus", ROWS["del_text"], Mislists())["answer"] == "a yeow bow"
