from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tocad import read_answer
from tocad.programs.calls.markup import spoken_part
from tocad.programs.calls.replies import (
    read_becomes,
    read_edits,
    read_either,
    read_last_step,
    read_last_sum,
    read_letters,
    read_tagged,
)
from tocad.signatures.steps import in_python

letters = st.sampled_from([*"abzAZ09'-_>:é日я", "कि"])
words = st.lists(st.sampled_from("abzAZ09-é日я"), min_size=1, max_size=12).map("".join)


@pytest.mark.parametrize(
    "reply",
    [
        *["heo", "heo ", "heo\n", "heo.", '"heo"', "'heo'", "“heo”", "`heo`", "**heo**", '**"heo"**.', "**heo.**"],
        *[
            r"\boxed{heo}",
            r"$\boxed{\text{heo}}$",
            "*heo*",
            "<answer>heo</answer>",
            "<ans>heo</ans>",
            '<ans>"heo"</ans>',
        ],
        r'From "hello" we get $\boxed{heo}$.',
        "Here it is: <answer> heo </answer>",
        "**Answer: heo**",
        'Answer: "heo". ',
        'Answer: "helo"\nNo, wait.\nAnswer: "heo"',
        'Answer: "heo", from "hello"',
        'Answer: "heo"\nThat is what is left of "hello"',
        "**Answer:** heo",
        "Answer:**heo**",
        "Answer:\n```\nheo\n```",
        "1. Take hello\n2. Result: heo\n",
        '**Result:** "heo", from "hello"',
        'Result: "helo"\nOnce more gives "heo"',
        'Answer: "heo"\nResult: done',
        'Deleting "l" from "hello" gives "heo".',
    ],
)
def test_one_rule_reads_every_decoration(reply):
    assert read_answer(reply) == "heo"


@pytest.mark.parametrize("reply", ["", "  ", "h e o", "I cannot do that", "Answer: Answer:"])
def test_unreadable_answers(reply):
    assert read_answer(reply) is None


@pytest.mark.parametrize(
    ("reply", "answer"),
    [('""', ""), ('"u.s."', "u.s."), ("dogs'", "dogs'"), ("007", "007"), ('"result:x"', "result:x")],
)
def test_a_words_own_marks_survive(reply, answer):
    assert read_answer(reply) == answer


def test_a_wrapper_that_is_in_the_word_stays():
    assert (read_answer("*heo*", source="*hello*"), read_answer("ec.", source="etc.")) == ("*heo*", "ec.")
    assert read_answer('*"heo"*', source="*hello*") == "heo"


def test_the_papers_rule_takes_the_last_tags_as_they_are():
    assert read_tagged("<ans>a</ans> no, <ans> b </ans>.") == " b "
    assert read_tagged("heo ") == "heo "


@pytest.mark.parametrize(
    "mark", ["“", "'a-", '"', "*", "( ", "answer ", "result: ", "-> ", "[", "\\boxed{", "<ans>", "1"]
)
def test_a_long_run_of_one_mark_is_read(mark):
    """A pattern that read the rest of the text again from each mark would take many minutes."""
    for reply in (f"x {mark * (300_000 // len(mark))}", "answer" + " " * 300_000 + mark + "x"):
        found = [read_answer(reply), read_last_step(reply), read_tagged(reply), *(read_letters(reply) or ())]
        assert all(len(text) <= len(reply) for text in found if text)
        assert len(read_edits(reply) or ()) <= 1


def test_thinking_earns_nothing():
    assert spoken_part('<think>"heo"') == ""
    assert spoken_part('<think>"heo"</think>"helo"') == '"helo"'


def test_letters_in_other_layouts():
    for reply in ("h e y", "h, e, y", "h\ne\ny", '"h e y"', '"h" "e" "y"', "The letters are:\nh e y"):
        assert read_letters(reply) == ["h", "e", "y"]
    for reply in ('["h", "e", "y"]', "['h','e','y']", "[h, e, y]", "h-e-y", "h,e,y"):
        assert read_letters(reply) == ["h", "e", "y"]
    assert read_letters("h-e-y", source="h-e-y") == ["h-e-y"]
    assert read_letters("hey") == ["hey"]  # never split here: that is the model's work


@pytest.mark.parametrize(
    "note", ['(Note: "OND" is a proper noun.)', "Note: I kept 'o'.\nAsk me: more", "**Note:** it is done"]
)
def test_a_closing_note_is_not_the_answer(note):
    assert read_answer(f"JOND\n\n{note}") == read_last_step(f'N: "JON"\nD: "JOND"\n\n{note}') == "JOND"
    assert read_letters(f"j o\n\n{note}") == ["j", "o"]


def test_the_word_note_is_no_note():
    assert read_answer("note") == read_last_step('T: "not"\nNOTE: "note"') == "note"


@pytest.mark.parametrize("reply", ["h e y\nThat is all.", "Here:\nh\ne\ny\nI hope it helps!", "I see.\nh e y\nOK"])
def test_sentences_around_the_letters_are_not_letters(reply):
    assert read_letters(reply) == ["h", "e", "y"]


@pytest.mark.parametrize(
    "reply",
    ["1. h\n2. e\n3. y", "1) h 2) e 3) y", "0: h\n1: e\n2: y", "- h\n- e\n- y", 'Here:\n* "h"\n* **e**\n* y\nDone.'],
)
def test_numbers_and_bullets_are_not_letters(reply):
    assert read_letters(reply, "hey") == ["h", "e", "y"]


def test_a_words_own_digits_and_dashes_are_letters():
    assert read_letters("1. 7\n2. -\n3. 1", "7-1") == ["7", "-", "1"]
    assert read_letters("- h - e", "-h-e") == ["-", "h", "-", "e"]
    assert read_letters("1 . h 2 . e", "1.h2.e") == list("1.h2.e")


def test_a_remark_is_not_read_as_letters():
    reply = "l -> l (no change, since 'l' is not 'i').\nd -> (deleted)\n( -> ( )\na -> a ("
    assert read_edits(reply) == [("l", ["l"]), ("d", []), ("(", ["(", ")"]), ("a", ["a", "("])]


@given(st.lists(letters, min_size=1, max_size=12))
def test_letters_round_trip(items):
    assert read_letters(" ".join(items)) == items


@given(st.lists(st.tuples(letters, st.lists(letters, max_size=2)), min_size=1, max_size=8))
def test_edits_round_trip(edits):
    assert read_edits("\n".join(f"{x} -> " + (" ".join(items) or '""') for x, items in edits)) == edits


@given(words, letters, st.sampled_from(["{}", '"{}"', "**{}**", '"{}".']))
def test_answers_round_trip(word, letter, form):
    assert read_answer(form.format(word)) == word
    assert read_last_step(f'x: "x"\n{letter}: {form.format(word)}') == word


@given(st.text(alphabet="ab \n\"'*.:->`Answer", max_size=40))
def test_readers_invent_nothing(reply):
    found = [read_answer(reply), read_last_step(reply), *(read_letters(reply) or ())]
    found += [item for _, items in read_edits(reply) or () for item in items]
    assert all(text in reply for text in found if text)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [("same", True), ("**Different**.", False), ("not the same", None), ("They are not different", None), ("", None)],
)
def test_a_verdict_is_the_replys_first_word(reply, verdict):
    assert read_either(reply, yes="same", no="different") is verdict


@given(st.sampled_from([*"a\"'*-.,я"]), st.lists(st.sampled_from([*"ab\"'*-.,7я"]), max_size=3))
def test_what_a_letter_becomes_is_read_as_written(letter, results):
    assert read_becomes(f"{letter} becomes " + (" ".join(results) or '""')) == results


@given(st.lists(st.text(alphabet="ab_=+\"'\\’*", min_size=1, max_size=3), min_size=1, max_size=4))
def test_the_last_sum_of_parts_is_read_as_written(parts):
    lines = [f"+ {in_python(part)} = {in_python(text)}" for part, text in zip(parts, accumulate(parts), strict=True)]
    assert read_last_sum("\n".join(lines), in_python(parts)) == "".join(parts)


@pytest.mark.parametrize(
    ("reply", "text"),
    [("get_id", "get_id"), ('"get_id"', "get_id"), ('```\n+ "get" = "get"\n+ "_id" = "get_id"\n```', "get_id")],
)
def test_parts_may_be_glued_at_once_or_in_a_fence(reply, text):
    assert read_last_sum(reply, '["get", "_id"]') == text
