"""Words in other scripts than Latin."""

import dspy
import pytest
import regex

from scripts import write_script_demos
from tests.support.scripted import Truthful, question_of, route_of, scripted_lm
from tocad import ToCADPlus
from tocad.data.letters import letters_of
from tocad.data.words import split_words
from tocad.programs.calls.replies import read_letters
from tocad.signatures.demos import demos_of, written_demos
from tocad.text import SCRIPTS, are_whole_letters, script_of, scripts_in

WORDS = "مدرسة কলকাতা молоко किताबें ትምህርት βιβλίο 도서관 מחברת வணக்கம் カメラ 食べる 牵着手"


def delete_the_second(script, word):
    with dspy.context(lm=(lm := scripted_lm(script))):
        return ToCADPlus()(word=word, task="deletion", target=letters_of(word)[1]), lm.engine.backend.seen


@pytest.mark.parametrize(("word", "script"), list(zip(WORDS.split(), SCRIPTS, strict=True)))
def test_each_stage_takes_a_word_after_demos_in_its_script(word, script):
    prediction, seen = delete_the_second(Truthful(), word)
    letters = letters_of(word)
    assert (prediction.answer, prediction.verified) == ("".join(one for one in letters if one != letters[1]), True)
    writing = [turns for turns in seen if route_of(turns) not in ("same", "equal")]
    assert script_of(word) == script and len(writing) >= 5
    for turns in writing:
        replies = "".join(turn["content"] for turn in turns if turn["role"] == "assistant")
        shown = scripts_in(replies.replace("becomes", ""))
        assert script_of(turns[-1]["content"]) in shown and "Latin" not in shown


@pytest.mark.parametrize("skill", ["letters", "joined"])
def test_a_transliteration_is_no_answer(skill):
    in_latin = {"letters": lambda _self, _word: list("qian"), "joined": lambda _self, _items: "qianshou"}[skill]
    prediction, _ = delete_the_second(type("Transliterates", (Truthful,), {skill: in_latin})(), "牵着手")
    assert (prediction.answer, prediction.verified) == (None, False)


def test_a_spelling_that_parts_a_letter_from_its_sign_is_not_verified():
    class ByCodePoints(Truthful):
        def letters(self, word):
            return list(word)

    prediction, _ = delete_the_second(ByCodePoints(), "किताबें")
    assert (prediction.answer, prediction.verified) == ("किताबें", False)


@pytest.mark.parametrize(("items", "are_whole"), [("ले ख", True), ("ल े ख", False), ("क् श", False), ("ab c", False)])
def test_whole_letters(items, are_whole):
    assert are_whole_letters(items.split()) == are_whole


def test_a_pair_that_is_left_whole_is_spelt_in_its_turn():
    class KeepsAToken(Truthful):
        def letters(self, word):
            return list(word) if word == "主义" else regex.findall("主义|.", word)

    prediction, _ = delete_the_second(KeepsAToken(), "种族主义")
    assert (prediction.answer, prediction.verified) == ("种主义", True)


def test_a_pair_that_cannot_be_spelt_stays_whole_and_unverified():
    class MisspellsAToken(Truthful):
        def letters(self, word):
            return list("信仰") if word == "主义" else regex.findall("主义|.", word)

    prediction, _ = delete_the_second(MisspellsAToken(), "种族主义")
    assert (prediction.answer, prediction.verified) == ("种主义", False)


def test_one_join_that_mends_a_misspelling_does_not_verify_it():
    class MendsInPython(Truthful):
        def letters(self, word):
            return list(word.replace("手", "首"))

        def glue(self, text):
            return super().glue(text).replace("牵着首", "牵着手")

    prediction, _ = delete_the_second(MendsInPython(), "牵着手")
    assert (prediction.answer, prediction.verified) == ("牵首", False)


def test_a_word_that_is_joined_as_in_python_may_come_in_quotes():
    class Quotes(Truthful):
        def glue(self, text):
            return f'"{super().glue(text)}"'

    prediction, _ = delete_the_second(Quotes(), "牵着手")
    assert (prediction.answer, prediction.verified, prediction.route) == ("牵手", True, "in Python")


def test_a_new_letter_in_another_script_is_not_verified():
    class Softens(Truthful):
        def edits(self, letter, task, target, new):
            return super().edits(letter, task, target, new.replace("ン", "ん"))

    with dspy.context(lm=scripted_lm(Softens())):
        prediction = ToCADPlus()(word="カメラ", task="insertion", target="メ", new="ン")
    assert (prediction.answer, prediction.verified) == ("カメんラ", False)


def test_a_caseless_run_that_is_miscounted_both_ways_is_joined_again():
    class Stretches(Truthful):
        def glue(self, text):
            return super().glue(text).replace("ーー", "ーーー")

        def spell_back(self, text):
            return super().spell_back(text.replace("ーーー", "ーー"))

    prediction, _ = delete_the_second(Stretches(), "ソドーー")
    assert prediction.answer == "ソーー"


def test_one_lucky_spell_back_does_not_verify_a_caseless_join():
    class Stretches(Truthful):
        def joined(self, items):
            return "".join(items).replace("カラ", "カーラ")

        def __call__(self, turns):
            is_lucky = route_of(turns) == "spell_back" and turns[-1]["content"] == 'list("カーラ")'
            return "カ ラ" if is_lucky else super().__call__(turns)

    prediction, _ = delete_the_second(Stretches(), "カメラ")
    assert (prediction.answer, prediction.verified) == ("カーラ", False)


def test_greek_words_end_as_they_are_written():
    words = split_words("el", 0)["test"]
    assert "της" in words and not any(word.endswith("σ") for word in words)


def test_a_program_saved_without_them_gains_the_demos():
    saved, program = ToCADPlus().dump_state(), ToCADPlus()
    saved["prompts.join"] |= {"format": 5, "examples": written_demos()["join"]}
    program.load_state(saved)
    assert program.prompts.join.examples == demos_of("join")


@pytest.mark.parametrize("prompt", ["atomize_in_other_forms", "spell_back", "join", "glue"])
def test_the_generated_demos_are_true(prompt):
    generated = demos_of(prompt)[len(written_demos()[prompt]) :]
    assert generated
    for demo in generated:
        asked = regex.sub(r"[\p{ASCII}]", "", question_of(demo).rpartition(" = ")[2])
        if "joined" in demo:
            assert demo["joined"].rpartition("\n")[2] == asked
        else:
            assert "".join(letters := read_letters(demo["letters"])).casefold() == asked.casefold()
            assert are_whole_letters(letters)


@pytest.mark.slow
def test_the_generated_demos_are_up_to_date_and_have_no_test_or_dev_word():
    """If not: python -m scripts.write_script_demos"""
    assert write_script_demos.FILE.read_text("utf-8") == write_script_demos.text_of_file()
    shown = {demo["word"] for demo in demos_of("atomize_in_other_forms")}
    shown |= {edit.split()[0] for demo in demos_of("edits")[1:] for edit in demo["edits"].split(", ")}
    for language in set(SCRIPTS.values()) - {"am"}:
        assert not shown & {word for split in ("test", "dev") for word in split_words(language, 0)[split]}
