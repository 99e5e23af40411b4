"""The language of plans, on the exact steps."""

from random import Random

import pytest

import tocad
from tests.support.random_plans import by_python, random_inputs, random_plan
from tocad.data.exact import ExactSteps
from tocad.plans.parse import MAX_SIZE, parse
from tocad.plans.run import run_plan
from tocad.plans.values import NoSuchItem
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS
from tocad.text import MAX_TEXT


def exactly(plan, **inputs):
    try:
        return run_plan(parse(plan, list(inputs), {}), inputs, ExactSteps())
    except NoSuchItem:
        return None


@pytest.mark.parametrize("seed", range(4))
def test_the_exact_steps_give_what_python_gives(seed):
    chance, answers = Random(seed), set()
    for _ in range(750):
        plan, inputs = random_plan(chance), random_inputs(chance)
        answers.add(answer := exactly(plan, **inputs))
        assert answer == by_python(plan, inputs), (plan, inputs)
    assert len(answers) > 150


@pytest.mark.parametrize(
    ("plan", "word", "answer"),
    [
        ("word[::-1]", "किताब", "बताकि"),
        ("len(word)", "a👍🏽", "2"),
        ("word[-1]", "café", "é"),
        ("word.lower()", "ΟΣ", "ος"),
    ],
)
def test_a_letter_is_what_a_reader_sees(plan, word, answer):
    assert exactly(plan, word=word) == answer


@pytest.mark.parametrize(
    ("plan", "text", "answer"),
    [
        ("words(text)", '"Well" - it\'s r&d, (really)!', "Well, it's, r&d, really"),
        ("words(text)", "fig, plum.", "fig, plum"),
        ("len(words(text))", "... !", "0"),
        ("letters(text)", "R2-D2 été", "RDété"),
        ("text.split(', ')[::-1]", "fig, red plum", "red plum, fig"),
        ("text.title()", "don't  STOP", "Don't  Stop"),
        ("[c for c in text if c.isvowel()]", "Été", "É, é"),
        ("sum(c.isconsonant() for c in text)", "niño 2", "2"),
        ("Counter(text)", "abba!", "a: 2, b: 2, !: 1"),
        ("Counter(text).most_common(1)", "abb", "b: 2"),
        ("' '.join(encode(c, 'Morse code') for c in text)", "So 5", "... --- / ....."),
        ("''.join(decode(w, 'NATO') for w in text.split())", "oscar X-ray", "ox"),
    ],
)
def test_what_python_lacks_or_writes_otherwise(plan, text, answer):
    assert exactly(plan, text=text) == answer


@pytest.mark.parametrize(
    ("plan", "part"),
    [
        ("__import__('os')", "`__import__`"),
        ("word.__class__", "`word.__class__`"),
        ("word.zfill(9)", "`word.zfill`"),
        ("open(word)", "`open`"),
        ("text[::-1]", "`text`: it is none of the inputs, word"),
        ("2 ** 3", "`2 ** 3`"),
        ("1.5", "`1.5`"),
        ("word is word", "`word is word`"),
        ("f'{word}'", "`f'{word}'`"),
        ("(lambda: 1)()", "`lambda: 1`"),
        ("[x := 1]", "`(x := 1)`"),
        ("len(*word)", "`*word`"),
        ("len(word, word)", "too many positional arguments"),
        ("word.split(maxsplit=1)", "maxsplit"),
        ("sorted(word, **word)", "`sorted(word, **word)`"),
        ("sorted(word, key=open)", "`open`"),
        ("map(eval, word)", "`eval`"),
        ("next(word, 1, 2)", "`next`"),
        ("[c for word[0] in word]", "a loop's variable is a name"),
        ("{'a': 1}", "`{'a': 1}`"),
        ("mine(word)", "`mine`"),
        ("import os", "not a Python expression"),
        ("word\0", "not a Python expression"),
        ("", "a plan is a Python expression"),
        (len, "a plan is a Python expression"),
        ("word" + " " * MAX_SIZE, "limit of 2,000 characters"),
        ("word" + "[::-1]" * 30, "limit of 24 levels"),
        ("-" * 1900 + "1", "limit of 24 levels|not a Python expression"),
        ("[1" + " for c in word" * 30 + "]", "limit of 24 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_outside_the_language_is_named(plan, part):
    with pytest.raises(tocad.ToCADError, match="the task mine is not well formed") as refusal:
        tocad.Task("mine", question="{word}?", plan=plan)
    assert any(one in str(refusal.value) for one in part.split("|"))
    assert "mine" not in KNOWN_TASKS


def test_tasks_that_call_each_other_are_as_deep_as_all_of_them():
    tocad.Task("again", question="{word}?", plan="word + word")
    with pytest.raises(tocad.ToCADError, match="with the tasks that it calls"):
        for _ in range(12):
            tocad.Task("again", question="{word}?", plan="again(word) + again(word)")


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ("word * 999999999", "limit of 1,000,000"),
        ("[word] * 999999999", "limit of 1,000,000"),
        ("[[[word] * 999] * 999] * 999", "limit of 1,000,000"),
        ("[[[y] * 999 for y in [[x] * 999]] for x in [[word] * 999]]", "limit of 1,000,000"),
        ("(word * 999).replace('', word * 999)", "limit of 1,000,000"),
        ("(word * 999).join(word * 999)", "limit of 1,000,000"),
        ("(word * 9999).count(word * 999)", "limit of 1,000,000"),
        ("999999999 * 999999999 * 9", "needs numbers up to"),
        ("int('9' * 5000)", "needs a whole number"),
        ("range(999999999)", "limit of 1,000,000"),
        ("int(word * 200000 + word * 200000)", "limit of 1,000,000"),
        ("set(word) + set(word)", "needs two sets"),
        ("1 & 2", "needs two sets"),
        ("word.most_common()", "needs a Counter"),
        ("encode(word[0], 'Braille')", "knows no entry"),
        ("len(3)", "`len(3)` needs a text or a list"),
        ("word + 1", "`word + 1` needs a text"),
        ("1 // 0", "other than 0"),
        ("word[1::-1]", "needs a step above 0"),
        ("word < 1", "needs two numbers"),
        ("[x for x, y in word]", "needs items of 2 parts"),
    ],
)
def test_a_plan_can_do_no_harm(plan, cause):
    with pytest.raises(tocad.ToCADError) as refusal:
        exactly(plan, word="abc")
    assert cause in str(refusal.value)


@pytest.mark.parametrize("task", ["del_text", "count_text", "reverse_each", "reverse_words", "nth_letter", "del_word"])
def test_our_own_plans_take_the_longest_text(task):
    chance = Random(0)
    sentence = "".join(chance.choices("abcdefghijklmnopqrstuvwxyz,.     ", k=MAX_TEXT))
    inputs = {"sentence": sentence, "item": "e", "matching": "case-insensitive", "place": "last"}
    assert run_plan(KNOWN_TASKS[task].plan, inputs, ExactSteps())


@pytest.mark.parametrize("task", [task for task in BUILT_IN_TASKS if KNOWN_TASKS[task].plan and task != "sem"])
def test_our_own_plans_give_their_demos_answers(task):
    for demo in KNOWN_TASKS[task].solved:
        assert run_plan(KNOWN_TASKS[task].plan, demo, ExactSteps()) == demo["answer"]
