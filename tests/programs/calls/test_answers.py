"""A right answer in any ordinary phrasing is right, and a wrong one never is."""

import dspy
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tocad
from tests.support.scripted import scripted_lm
from tocad import read_answer

MARKUP = [
    *['"{}"', "'{}'", "“{}”", "‘{}’", "«{}»", "„{}“", "「{}」", "`{}`", "**{}**", "*{}*", '**"{}"**', '"**{}**"'],
    *[
        r"\boxed{{{}}}",
        r"$\boxed{{\text{{{}}}}}$",
        r"\boxed{{\textbf{{{}}}}}",
        "<answer>{}</answer>",
        "<ans> {} </ans>",
    ],
]
AROUND = [
    *["{}", "  {}\n", "{}<|im_end|>", "{}</s>", "{}<end_of_turn>\nuser\nMore", "{}<|eot_id|><|start_header_id|>"],
    *['<think>It is "{other}".</think>{}', "[THINK]Answer: {other}[/THINK]{}", "<thinking>\n{other}\n</thinking>\n{}"],
    *["So {other}</think>\n\n{}", "```\n{}\n```", "Sure!\n\n{}", "{}\n\nLet me know if you need anything else!"],
]
ANY_KIND = [
    *[
        "{}",
        "{}.",
        "Answer: {}",
        "Answer：{}。",
        "**Answer:** {}",
        "**Answer: {}**",
        "Final answer:\n{}",
        "### Answer\n{}",
    ],
    *["The answer is {}.", "Answer: {other}\nNo, wait.\nAnswer: {}", "The answer is {}, not {other}."],
    *["Answer: {}\nI first thought of {other}.", "It is not {other}; the answer is {}.", "Here it is:\n{}"],
]
PHRASES = {
    "word": [
        *['The result is {} after deleting "l".', 'Deleting "l" from "hello" gives {}.', '"hello" -> {}', "hello → {}"],
        *['"hello" without "l" is {}.', 'Answer: "hello" becomes {}', '{} (every "l" is gone from "hello")'],
        *["1. The first step gives {other}.\n2. The second gives {}.", '{}\n\nI removed "ll" from "hello".'],
        *["We get {} instead of {other}.", 'The new word is {}, which has no "l".', "Result: {}"],
        'One might get {other}. But the result of deleting "l" from "hello" is {}.',
        'A slip results in {other}.\nThe final word after deleting every "l" is {}.',
    ],
    "number": [
        *['There are {} "l"s in "hello".', 'The letter "l" appears {} times in "hello".', "Answer: {} times"],
        *["1. h\n2. e\nSo the count is {}.", '"hello" has 5 letters, and {} of them are "l".', "Answer: 1 + 1 = {}"],
        *["There are {} l's, at positions 3 and 4.", "Step 1: look.\nStep 2: I find {}.", "It is at index {}."],
    ],
    "verdict": [
        '{}, there is no doubt about "l" in "hello".',
        "{} - I looked at each letter.",
        "h: no\ne: yes\nAnswer: {}",
    ],
    "choice": ['{} is spelt more like "hello".', "{} is closer than {other}.", "Of the two, the closer is {}."],
}
HEDGES = ["{} or {other}", "It is either {other} or {}.", "The answer is not {}.", "Answer: {} or maybe {other}"]
HEDGES += ["<think>Answer: {}", "Answer: {}\nAnswer:", "<|im_end|>{}"]

SHAPES = ["<a>", "<answer ", "<|begin_of_a|>", "<|a|>", "[[ ## ", "1,", "1 000", "one ", '"a"\nQ: "a"\n', "<|channel>"]

words = st.text("abcdhelé日я7", min_size=2, max_size=9).filter(lambda word: word not in ("hello", "be"))
VALUES = {
    "word": words,
    "number": st.integers(0, 40).map(str),
    "verdict": st.sampled_from(["Yes", "No"]),
    "choice": st.sampled_from(["cello", "greetings"]),
}


def source_for(kind):
    return "cello greetings" if kind == "choice" else "hello l"


@st.composite
def replies(draw, kind, phrases, arounds):
    """A reply that gives one value, and may mention another."""
    given_value, other = draw(VALUES[kind]), draw(VALUES[kind])
    assume(given_value != other)
    markup = draw(st.sampled_from(["{}", *MARKUP]))
    plain = markup if "box" not in markup and "<" not in markup else '"{}"'  # a box or a tag is a last word
    phrase = draw(st.sampled_from(phrases))
    phrase = phrase.format((markup if phrase not in HEDGES else plain).format(given_value), other=plain.format(other))
    return draw(st.sampled_from(arounds)).format(phrase, other=other), given_value


@pytest.mark.parametrize("kind", VALUES)
@settings(max_examples=600)
@given(data=st.data())
def test_the_answer_that_was_given_is_the_one_that_is_read(kind, data):
    reply, answer = data.draw(replies(kind, ANY_KIND + PHRASES[kind], AROUND))
    assert read_answer(reply, source_for(kind), kind) == answer


@pytest.mark.parametrize("kind", VALUES)
@settings(max_examples=300)
@given(data=st.data())
def test_a_hedge_or_a_denial_earns_nothing(kind, data):
    reply, answer = data.draw(replies(kind, HEDGES, AROUND[:6]))
    assert read_answer(reply, source_for(kind), kind) != answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('Deleting "z" from "hello" gives "hello".', "hello"),
        ('"hello" without "z" is "hello".', "hello"),
        ('There is no "z" in "hello", so it stays the same.', "hello"),
        ('"hello" has no "z", so the result is the same: "hello"', "hello"),
        ('Answer: "hello" (there is no "z")', "hello"),
        ("That is impossible.", None),
        ('I cannot delete "z" from "hello".', None),
        ('The letter is "z" and the word is "hello".', None),
    ],
)
def test_the_questions_word_is_the_answer_only_if_the_reply_says_so(reply, answer):
    assert read_answer(reply, "hello z") == answer


@pytest.mark.parametrize(
    ("reply", "source", "kind", "answer"),
    [
        ('The result is "heo."', "hello l", "word", "heo"),
        ('{"answer": "heo"}', "hello l", "word", "heo"),
        ('First "heo". The result is "h e o".', "hello l", "word", "h e o"),
        ('The result is "a", as "all" has two "l"s.', "all l", "word", "a"),
        ("It gives 'dog's'.", "dog'sx x", "word", "dog's"),
        ("«heo»。", "«hello»。 l", "word", "heo"),
        ("__mn__", "__man__ a", "word", "__mn__"),
        ("(heo)", "(hello) l", "word", "(heo)"),
        ("heo.", "hello. l", "word", "heo."),
        ("__init__", "", "word", "__init__"),
        ("heo-", "hello l", "word", "heo-"),
        ("yes", "hello l", "verdict", "Yes"),
        ("FALSE", "hello l", "verdict", "No"),
        ('Yes, "no" is in it.', "I said no. no", "verdict", "Yes"),
        ("I have no idea.", "hello l", "verdict", None),
        ('There are three "r"s.', "strawberry r", "number", "3"),
        ('It occurs twice in "r2d2".', "r2d2 2", "number", "2"),
        ('There are no "z"s in "hello".', "hello z", "number", "0"),
        ('"7"', "007 7", "number", "7"),
        ("Counting from 0, it is at 2.", "Counting from 0 where", "number", "2"),
        ("3.0", "", "number", "3"),
        ("1,234", "", "number", "1234"),
        ("1,234", "Delete , from 1,234", "number", "1,234"),
        ("3.5", "", "number", "3.5"),
        ("Between 2 and 3.", "", "number", None),
        *[(reply, "", "number", "-2") for reply in ("−2", "It is minus two.", "Answer: negative 2")],
        *[(reply, "", "number", "22") for reply in ("twenty two", "Twenty-two times.", "２２")],
        *[(reply, "", "number", "1250") for reply in (r"\boxed{1{,}250}", "1 250", "one thousand two hundred fifty")],
        *[(reply, "", "number", "0.5") for reply in ("0.50", ".5", "zero point five")],
        *[(reply, "", "number", "2") for reply in ("答案是2", "2個です。", "답은 2개입니다", "Ответ: 2", "२")],
        *[("one hundred", "", "number", "100"), ("fourteen", "", "number", "14"), ("٤", "", "number", "4")],
        ('"strawberry" has 10 letters, 3 of which are "r".', "strawberry r", "number", "3"),
        ('"ten" has one "e".', "ten e", "number", "1"),
        ("<answer>heo</answer><confidence>high</confidence>", "hello l", "word", "heo"),
        ("Deleting <b>l</b> from <b>hello</b> gives <b>heo</b>.", "hello l", "word", "heo"),
        ("I deleted it.\n<final_answer>heo</final_answer>\nBye now", "hello l", "word", "heo"),
        ("<|x|>", "<|xy|> y", "word", "<|x|>"),
        ('1. See "hello".\nQuestion: is "l" in "h e l l o"?\nAnswer: "heo"', "hello l", "word", "heo"),
        ("Let me think.\nQuestion: which letters stay?\nAnswer: heo", "hello l", "word", "heo"),
        ("3\n\nQ: How many r in mirrored error?\nA: 6", "strawberry r", "number", "3"),
        ('a: "a"\nq: "aq"\nAnswer: "aqa"', "aqua u", "word", "aqa"),
        ('Answer: "two\n\n trs "', "two\n\n trees  e", "text", "two\n\n trs "),
        ('"We left."', "", "text", "We left."),
        ("We left.", "", "text", "We left."),
        ('1. Think of "this".\nAnswer: **"We left."**', "", "text", "We left."),
        ('The result of "it" is "We left."', "", "text", "We left."),
        ('"a" becomes "b c"', "", "text", "b c"),
        ('The result is "We left." after deleting "all".', "We all left. all", "text", "We left."),
        ("Here it is:\nWe left.\nAnything else?", "We all left. all", "text", "We left."),
        ("The answer is New York.", "", "text", "New York"),
        ("The answer is here.", "The answer is not here. not", "text", "The answer is here."),
        (r"So \boxed{\text{We left.}}", "", "text", "We left."),
        ('"He said "go" twice."', 'He said "go".', "text", 'He said "go" twice.'),
        ("Answer: 3.", "", "text", "3"),
        ("", "", "text", None),
    ],
)
def test_each_kind_of_answer(reply, source, kind, answer):
    assert read_answer(reply, source, kind) == answer


@pytest.mark.parametrize("kind", [*VALUES, "text"])
@pytest.mark.parametrize(
    "mark", ['"', "'a ", "«", "is ", "1 ", "no, ", "\\boxed{", "<|", "[THINK]", ": ", "a\n", *SHAPES]
)
def test_a_long_reply_is_read(kind, mark):
    """A pattern that read the rest of the text again from each mark would take many minutes."""
    reply = "x " + mark * (30_000 // len(mark))
    assert len(read_answer(reply, "hello l", kind) or "") <= len(reply)


class Mine(dspy.Module):
    def __init__(self):
        self.solve = dspy.Predict("question -> answer")

    def forward(self, question):
        return self.solve(question=question)


@pytest.mark.parametrize("program", ["direct", "fs4", "cot", Mine])
@pytest.mark.parametrize(
    ("row", "phrase", "right", "wrong"),
    [
        ({"task": "deletion", "word": "hello", "target": "l"}, 'The result is "{}" after deleting "l".', "heo", "helo"),
        ({"task": "count", "word": "berry", "target": "r"}, 'There are {} "r"s in "berry".', "2", "3"),
        ({"task": "contains_char", "word": "berry", "target": "r"}, "{}", "yes", "no"),
        ({"question": 'How many r in "berry"?', "answer": "2"}, 'There are {} "r"s in "berry".', "two", "22"),
        ({"question": "Is r in car?", "answer": "Yes"}, "{}, as I see it.", "True", "No"),
        ({"question": "Take l out of hello.", "answer": "heo"}, "Taking it out gives {}.", "heo", "Heo"),
    ],
)
def test_one_rule_for_all_programs(program, row, phrase, right, wrong):
    def score(value):
        reply = phrase.format(value)
        lm = scripted_lm(lambda turns: f"<answer>\n{reply}\n</answer>" if program is Mine else reply)
        return tocad.evaluate(program, [row], lm=lm).summary["results"][0]["accuracy"]

    assert (score(right), score(wrong)) == (1, 0)


@pytest.mark.parametrize("phrase", ["{}", "Answer: {}", "There are {} of them.", r"\boxed{{{}}}"])
@pytest.mark.parametrize(
    "number",
    [
        *["1/2", "one half", "two thirds", "two and a half", "1 1/2", "2½", "2²", "2^1", r"\frac{1}{2}", "2%", "1.2"],
        *["2 million", "two hundred", "two dozen", "2k", "1e2", "2万", "负2", "1-2", "1–2", "−1", "twenty one", "2,1"],
    ],
)
def test_no_part_of_a_number_is_taken_for_the_whole(phrase, number):
    assert read_answer(phrase.format(number), "hello l", "number") not in ("1", "2")


@given(st.integers(-(10**9), 10**9), st.sampled_from(["{:,}", "{}", "{:,.2f}"]), st.sampled_from([0, 0x630, 0xFEE0]))
def test_a_number_is_read_however_it_is_written(number, form, script):
    written = "".join(chr(ord(one) + script) if one.isdigit() else one for one in form.format(number))
    assert read_answer(f"It is {written}.", "", "number") == str(number)
