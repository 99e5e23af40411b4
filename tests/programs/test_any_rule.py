"""Rules with settings, places, whole texts and plans: the model does the work, and its mistakes come through."""

import copy
import json
import pickle
import re

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tocad
from tests.support.able import Able, faulty, planning, scored, without_w
from tests.support.scripted import scripted_lm
from tocad.data.letters import letters_of
from tocad.data.rule_truths import RULE_TRUTHS
from tocad.data.tasks import solved_row
from tocad.programs.calls import replies
from tocad.signatures.demos import demos_of
from tocad.signatures.more_rules import MORE_RULES, SHIFT
from tocad.text import MAX_TEXT

CASES = {
    "shift": ({"word": "Yellow-7", "places": 13}, "Lryybj-7"),
    "shift_back": ({"word": "Yellow-7", "places": 28}, "Wcjjmu-7"),
    "replace_table": ({"word": "yellow", "table": "l with w, w with l, e with 33"}, "y33wwol"),
    "recase": ({"word": "yellOw", "case": "the other case"}, "YELLoW"),
    "delete_kind": ({"word": "yellow", "kind": "vowel"}, "yllw"),
    "replace_kind": ({"word": "yellow42", "kind": "digit", "new": "#"}, "yellow##"),
    "double_kind": ({"word": "yellow", "kind": "consonant"}, "yyelllloww"),
    "count_kind": ({"word": "yellow's", "kind": "letter"}, "7"),
    "reverse": ({"word": "yellowhammer"}, "remmahwolley"),
    "reverse_each": ({"sentence": "a yellow  bow"}, "a wolley  wob"),
    "reverse_words": ({"sentence": "a, yellow, bow, or, a, red, one"}, "one, red, a, or, bow, yellow, a"),
    "nth_letter": ({"sentence": "a yellow, (bow)", "place": "last"}, "aww"),
    "first_place": ({"word": "yellow", "target": "l", "start": 0}, "2"),
    "last_place": ({"word": "yellow", "target": "l", "start": 1}, "4"),
    "distinct": ({"word": "yellow-wall"}, "6"),
    "count_text": ({"sentence": "Lo, a yellow ball", "item": "l", "matching": "case-insensitive"}, "5"),
}
ROWS = {task: solved_row(task, inputs) for task, (inputs, _) in CASES.items()}


def call(script, program=None, **inputs):
    with dspy.context(lm=(lm := scripted_lm(script))):
        return (program or tocad.ToCADPlus())(**inputs), [turns[-1]["content"] for turns in lm.engine.backend.seen]


@pytest.mark.parametrize("task", CASES)
@pytest.mark.parametrize("program", ["tocad", "tocad-plus"])
def test_a_perfect_model_is_right(program, task):
    record = scored(program, ROWS[task], Able())
    assert (record["answer"], record["correct"]) == (CASES[task][1], True)
    assert record["verified"] is (True if "plus" in program else None)


def one_too_many(number):
    return number if " " in number else str(int(number) + 1)


def from_the_next(lines):
    return re.sub(r"(?m)^\d+", lambda number: one_too_many(number[0]), lines)


def as_z(results):
    return ["z" if one in "lw" else one for one in results]


@pytest.mark.parametrize(
    ("task", "script", "answer"),
    [
        ("shift", faulty(letters=without_w), "Lryyb-7"),
        ("shift", faulty(edits=lambda results: ["x" if one == "j" else one for one in results]), "Lryybx-7"),
        ("replace_table", faulty(edits=as_z), "y33zzoz"),
        ("recase", faulty(edits=lambda results: [one.lower() for one in results]), "yellow"),
        ("delete_kind", faulty(edits=lambda results: results or ["a"]), "yallaw"),
        ("replace_kind", faulty(edits=as_z), "yezzoz##"),
        ("double_kind", faulty(edits=lambda results: results[:1]), "yellow"),
        ("count_kind", faulty(edits=without_w), "6"),
        ("count_kind", faulty(counted=lambda count: 2 * count), "14"),
        ("reverse", faulty(turned=lambda items: items[::-1]), "yellowhammer"),
        ("reverse_each", faulty(letters=without_w), "a olley  ob"),
        ("reverse_each", faulty(pieces=lambda text: text.replace('"  "', '"\\t"')), "a wolley\twob"),
        ("reverse_each", faulty(concatenate=lambda text: text.replace("  ", " ")), "a wolley wob"),
        ("reverse_words", faulty(turned=lambda items: items[::-1]), "a, yellow, bow, or, a, red, one"),
        (
            "reverse_words",
            faulty(one_line_with_commas=str.upper, concatenate=str.upper),
            "ONE, RED, A, OR, BOW, YELLOW, A",
        ),
        ("nth_letter", faulty(letters=without_w), "aoo"),
        ("nth_letter", faulty(number=from_the_next), "oo"),
        ("first_place", faulty(number=lambda lines: lines.replace("2: l", "7: l")), "7"),
        ("last_place", faulty(number=lambda lines: lines.replace("4: l", "9: l")), "9"),
        ("last_place", faulty(letters=lambda letters: letters[1:] if letters[1:] else letters), "3"),
        ("distinct", faulty(is_the_same=lambda _: False), "10"),
        ("count_text", faulty(counted=lambda count: count + 3), "8"),
    ],
)
@pytest.mark.parametrize("program", ["tocad", "tocad-plus"])
def test_a_mistake_comes_through(program, task, script, answer):
    assert scored(program, ROWS[task], script)["answer"] == answer != CASES[task][1]


class CopiesLines(Able):
    def turn(self, text):
        return super().turn(text) if text.endswith("[::-1]") else text


@pytest.mark.parametrize(
    ("task", "script"),
    [
        ("shift", faulty(work_out=lambda line: line.replace("-> j", "-> k"))),
        ("shift", faulty(work_out=lambda line: line.replace("w -> j", "w -> w"))),
        ("delete_kind", faulty(becomes=lambda text: text + " x")),
        ("count_kind", faulty(compute=one_too_many)),
        ("count_text", faulty(count=one_too_many)),
        ("reverse", faulty(turn=lambda text: text.replace("w", "v"))),
        ("reverse_each", faulty(pieces=lambda text: text.replace('"  "', '" "'))),
        ("reverse_words", faulty(list_words_with_commas=lambda text: text.replace("red\n", ""))),
        ("nth_letter", faulty(number=from_the_next)),
        ("last_place", faulty(number=lambda lines: lines.replace("4: l", "9: l"))),
        ("last_place", faulty(equal=lambda _: "False")),
        ("distinct", faulty(same=lambda _: "different")),
    ],
)
def test_a_model_that_contradicts_itself_is_not_verified(task, script):
    assert scored("tocad-plus", ROWS[task], script)["verified"] is False


def test_a_list_that_is_only_copied_is_not_taken_as_turned():
    record = scored("tocad-plus", ROWS["reverse"], CopiesLines())
    assert record["correct"] or not record["verified"]


@pytest.mark.parametrize("rule", MORE_RULES, ids=str)
def test_a_rules_examples_are_true(rule):
    for example in rule.examples:
        inputs = {"target": example.target, "new": example.new, **example.settings}
        for letter, shown in rule.results_of(example):
            assert RULE_TRUTHS[rule].edited({"word": letter, **inputs}) == shown


def test_the_other_demos_are_true():
    model = Able()
    assert all(model.turn(demo["items"]) == demo["turned"] for demo in demos_of("turn"))
    assert all(model.number("{start}: {items}".format(**demo)) == demo["lines"] for demo in demos_of("number"))
    assert all("".join(json.loads(demo["pieces"])) == json.loads(demo["text"]) for demo in demos_of("pieces"))


@pytest.mark.parametrize("text", ["Hello, it's me.", " Two  gaps\tand\n\nlines ", "Be gone. " * 60, "word"])
def test_marks_and_spacing_come_back_as_they_were(text):
    result, _ = call(Able(), sentence=text, task="shift", places=26)
    assert (result.answer, result.verified) == (text, True)


def test_each_distinct_word_is_asked_once_and_calls_grow_no_faster_than_the_text():
    def questions(times):
        result, asked = call(Able(), sentence="Big yellow taxi. " * times, task="count", target="l")
        assert (result.answer, result.verified) == (str(2 * times), True)
        return asked

    short, long = questions(10), questions(MAX_TEXT // 17)
    assert short.count("YELLOW = yellow") == long.count("YELLOW = yellow") == 1
    assert len(long) / len(short) <= MAX_TEXT // 17 / 10


@pytest.mark.parametrize("program", [tocad.FewShot, tocad.CoT])
def test_a_baseline_takes_a_rule_on_a_text(program):
    result, asked = call(lambda _: 'Answer: "Uv gurer."', program(), sentence="Hi there.", task="shift", places=13)
    assert result.answer == "Uv gurer."
    assert 'Shift every letter of "Hi there." 13 places forward' in asked[-1]


@pytest.mark.parametrize(
    ("task", "inputs", "message"),
    [
        ("shift", {}, "the places is missing"),
        ("shift", {"places": "-3"}, "places must be a whole number from 0 up"),
        ("recase", {"case": "title"}, "case must be one of"),
        ("delete_kind", {"kind": "noun"}, "kind must be one of"),
        ("replace_table", {"table": "a=4"}, "a table pairs"),
        ("first_place", {"target": "q", "start": "1"}, "has no answer: there is no item"),
    ],
)
def test_a_row_with_a_bad_setting_is_refused(task, inputs, message):
    with pytest.raises(tocad.ToCADError, match=message):
        solved_row(task, {"word": "yellow", **inputs})


def test_a_rule_keeps_its_settings_when_it_is_copied():
    rule = SHIFT.with_settings({"places": 3})
    for twin in (copy.deepcopy(rule), pickle.loads(pickle.dumps(rule))):
        assert call(Able(), word="abz", task=twin)[0].answer == "dec"
    assert SHIFT.chosen == {}


def test_a_rule_of_ones_own_has_settings_and_can_be_asked_for():
    rule = tocad.Rule(
        "repeat",
        question='Write each letter of "{word}" {times} times.',
        rule="Write {times} times",
        examples=[{"word": "ox", "becomes": {"o": "ooo", "x": "xxx"}, "settings": {"times": "3"}}],
    )
    tocad.truth_of(rule)(lambda letter, target, new, times: letter * int(times))
    result = tocad.evaluate(["tocad-plus", "fs4"], None, tasks=[rule], limit=2, lm=scripted_lm(Able()), out="run")
    assert set(result.accuracy.values()) == set(tocad.load_run("run").accuracy.values()) == {1}

    ask = tocad.Ask(requests=[{"request": "Triple ox", "text": "ox", "task": rule, "times": "3"}])
    asked, _ = call(planning({"Stutter (.+)": "repeat(text, times=2)"}), ask, question="Stutter go on")
    assert (asked.answer, asked.verified) == ("ggoo oonn", True)
    assert asked.understood == ['text = "go on"', "repeat(text, times=2)"]


@given(st.text(max_size=80))
def test_any_reply_is_read_or_refused(reply):
    for read in (replies.read_worked, replies.read_numbered, replies.read_json_texts):
        assert isinstance(read(reply), list | None)


@given(st.text("abzAZ7-é", min_size=1, max_size=12), st.integers(0, 60))
def test_a_shift_back_undoes_a_shift(word, places):
    coded = solved_row("shift", {"word": word, "places": places})["answer"]
    assert solved_row("shift_back", {"word": coded, "places": places})["answer"] == word
    assert [one.isupper() for one in letters_of(coded)] == [one.isupper() for one in letters_of(word)]


def test_a_word_that_two_ways_of_joining_correct_alike_is_kept_by_joining_halves():
    class Corrects(Able):
        def one_line(self, words):
            return super().one_line(words).replace("a yeow", "a yellow")

        def concatenate(self, expression):
            text = super().concatenate(expression)
            return text.replace("a yeow", "a yellow") if expression.startswith('" "') else text

    result, _ = call(Corrects(), sentence="on a yellow bow", task="del_text", item="l")
    assert (result.answer, result.verified) == ("on a yeow bow", False)
