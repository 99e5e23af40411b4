"""One route at a time goes wrong, and ToCAD+ must notice."""

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.scripted import Truthful, scripted_lm
from tocad import ToCADError, ToCADPlus
from tocad.programs import casing


def run(script, word="hello", task="deletion", target="l", **options):
    with dspy.context(lm=(lm := scripted_lm(script)), trace=(trace := [])):
        return ToCADPlus(**options)(word=word, task=task, target=target), lm.engine.backend.seen, trace


def test_a_clean_word_takes_six_calls():
    prediction, seen, _ = run(Truthful())
    assert (prediction.answer, prediction.verified, len(seen)) == ("heo", True, 6)


def questions(seen):
    return [turns[-1]["content"] for turns in seen]


def test_the_word_is_shown_in_two_cases_and_its_letters_in_alternating_case():
    edits = ["Delete every l: h e l l o", "Delete every l: l"]
    assert questions(run(Truthful())[1]) == ["HELLO = hello", "h E l L o", *edits, "h E o", "HEO = hEo"]
    assert questions(run(Truthful(), recase=False)[1]) == ["hello", "hello", *edits, "h e o", "heo"]


def test_each_stage_shows_a_cyrillic_word_cyrillic_demos():
    prediction, seen, _ = run(Truthful(), word="молоко", target="о")
    assert (prediction.answer, prediction.verified, len(seen)) == ("млк", True, 6)
    for turns in seen:
        demo_replies = "".join(turn["content"] for turn in turns if turn["role"] == "assistant")
        assert demo_replies and not any(letter.isascii() and letter.isalpha() for letter in demo_replies)


def test_a_word_with_capitals_of_its_own_keeps_them():
    prediction, seen, _ = run(Truthful(), word="McLel")
    assert (prediction.answer, prediction.verified, questions(seen)[-2]) == ("McLe", True, "M c L e")


@given(st.lists(st.sampled_from([*"abßıiİσςΣяЯǆ7-éŉſµ日"]), min_size=1, max_size=8), st.integers(0, 1))
def test_alternating_case_loses_nothing(items, phase):
    if casing.can_alternate(items):
        assert "".join(casing.alternating(items, phase)).lower() == "".join(items)


def test_a_misspelling_that_two_spellings_share_is_not_verified():
    class Slips(Truthful):
        def letters(self, word):
            return super().letters({"hello": "hallo", "HELLO": "HULLO"}.get(word, word))

    prediction, _, _ = run(Slips())
    assert (prediction.answer, prediction.checks["atomize"]) == ("hao", False)


def test_a_misspelling_gives_way_to_one_that_joins_back():
    class Slips(Truthful):
        def spell(self, word):
            return "h a l l o"

    prediction, _, _ = run(Slips())
    assert (prediction.answer, prediction.verified) == ("heo", True)


class MissesAmongOthers(Truthful):
    def edit(self, question):
        missed = question.replace("every l", "every z").replace("every L", "every Z")
        return super().edit(question if question.endswith(": l") else missed)


def test_a_missed_occurrence_is_repaired_but_not_called_verified_on_one_opinion():
    prediction, _, _ = run(MissesAmongOthers())
    assert (prediction.answer, prediction.checks["manipulate"], prediction.verified) == ("heo", False, False)


def test_a_failed_edit_is_asked_again_in_capitals_unless_recasing_is_off():
    class MissesInLowerCase(Truthful):
        def edit(self, question):
            return super().edit(question.replace("every l: h", "every z: h"))

    prediction, seen, _ = run(MissesInLowerCase())
    assert (prediction.answer, prediction.verified, questions(seen)[3]) == ("heo", True, "Delete every L: H E L L O")
    assert not any("every L" in question for question in questions(run(MissesInLowerCase(), recase=False)[1]))


def test_python_copies_no_letters_result_to_its_other_occurrences():
    class EditsOnce(MissesAmongOthers):
        asked = 0

        def edit(self, question):
            self.asked += question.endswith(": l")
            return "l -> l" if self.asked == 2 and question.endswith(": l") else super().edit(question)

    assert run(EditsOnce())[0].answer == "helo"


def test_a_skipped_line_is_repaired():
    class Skips(Truthful):
        def edit(self, question):
            return super().edit(question.replace("h e l l", "h l l"))

    prediction, _, _ = run(Skips(), word="hellos")
    assert (prediction.answer, prediction.verified) == ("heos", True)


def test_an_edit_of_the_wrong_letter_is_caught():
    class AlsoDeletesH(Truthful):
        def edit(self, question):
            lines = super().edit(question)
            return lines.replace("h -> h", 'h -> ""') if "h e l" in question else lines

    assert run(AlsoDeletesH())[0].answer == "heo"


def test_an_auto_correction_is_retried_and_kept_from_optimizers():
    class Corrects(Truthful):
        def join(self, text):
            return "HERO" if text == "h E o" else super().join(text)

    prediction, _, trace = run(Corrects())
    assert (prediction.answer, prediction.route, prediction.verified) == ("heo", "alternating case, other phase", True)
    assert "HERO" not in str([(inputs, outputs) for _, inputs, outputs in trace])


def test_halves_rescue_a_long_word():
    class ShortOnly(Truthful):
        def joined(self, items):
            return "".join(items[:12])

    prediction, _, _ = run(ShortOnly(), word="intelligence" * 3)
    assert (prediction.answer, prediction.route, prediction.checks["reconstruct"]) == ("inteigence" * 3, "halves", True)


def test_an_unverified_row_gives_its_best_answer():
    class CannotSpellBack(Truthful):
        def spell_back(self, text):
            return "H E R O" if text.lower() == "heo" else super().spell_back(text)

    prediction, _, _ = run(CannotSpellBack())
    assert (prediction.answer, prediction.verified) == ("heo", False)


@pytest.mark.parametrize(("effort", "calls"), [("low", 13), ("medium", 53), ("high", 99)])
def test_effort_bounds_the_retries(effort, calls):
    class NeverTheSame(Truthful):
        tries = 0

        def joined(self, items):
            self.tries += 1
            return f"X{self.tries}"

    prediction, seen, _ = run(NeverTheSame(), word="intelligence", effort=effort)
    assert (prediction.verified, len(seen)) == (False, calls)


def test_an_unknown_effort_is_refused():
    with pytest.raises(ToCADError, match="low, medium, high"):
        ToCADPlus(effort="most")


def test_efforts_are_scored_side_by_side_and_do_not_resume_each_other(serve, tocad):
    argv = ["run", *serve().flags, "--limit", 1, "--program", "tocad-plus", "fs4", "--out"]
    table = tocad(*argv, "both", "--effort", "low", "high").out
    assert all(name in table for name in ("tocad-plus, low effort", "tocad-plus, high effort", "fs4"))
    assert tocad(*argv, "one", "--effort", "low").status == 0
    assert "3 finished rows now come out differently" in tocad(*argv, "one", "--effort", "low", "--no-recase").err
    assert "apply to tocad-plus" in tocad("run", *serve().flags, "--effort", "low").error


class KeepsALetterAnyway(Truthful):
    """Counting, and shown no target, it keeps the last letter."""

    def edit(self, question):
        lines = super().edit(question).splitlines()
        if all(line.endswith('""') for line in lines):
            lines[-1] = f"{lines[-1][0]} -> {lines[-1][0]}"
        return "\n".join(lines)


def test_a_count_is_checked_on_the_kept_letters():
    prediction, _, _ = run(KeepsALetterAnyway(), task="count")
    assert (prediction.answer, prediction.verified) == ("2", True)


def test_lone_letters_do_not_overrule_a_count():
    class AlsoSkipsALine(KeepsALetterAnyway):
        def edit(self, question):
            return super().edit(question.replace("h e l", "h l").replace("H E L", "H L"))

    prediction, _, _ = run(AlsoSkipsALine(), task="count")
    assert (prediction.answer, prediction.verified) == ("2", False)


def test_a_count_whose_first_reply_skips_a_letter_is_asked_in_halves():
    class SkipsInALongList(Truthful):
        def edit(self, question):
            return super().edit(question.replace("e l l", "e l").replace("E L L", "E L"))

    prediction, _, _ = run(SkipsInALongList(), task="count")
    assert (prediction.answer, prediction.verified) == ("2", True)


def test_a_count_of_none_is_taken_from_a_reply_that_has_every_letter():
    class InventsALine(KeepsALetterAnyway):
        def edit(self, question):
            if "H E L L O" in question:
                return Truthful().edit(question)
            return super().edit(question.replace("l l o", "l l u"))

    prediction, _, _ = run(InventsALine(), task="count", target="u")
    assert (prediction.answer, prediction.verified) == ("0", False)


def test_a_word_with_both_cases_is_joined_after_demos_that_have_both():
    def imitates_its_demos(turns):
        reply = Truthful()(turns)
        return reply.upper() if turns[-2]["content"].isupper() else reply

    prediction, _, _ = run(imitates_its_demos, word="YoRks", target="k")
    assert (prediction.answer, prediction.verified) == ("YoRs", True)


@pytest.mark.parametrize(("word", "target", "answer"), [("York", "r", "Yok"), ("NASA", "S", "NAA"), ("Öl", "Ö", "l")])
def test_a_name_or_an_acronym_is_spelt_and_joined_in_lower_case(word, target, answer):
    prediction, seen, _ = run(Truthful(), word=word, target=target)
    assert (prediction.answer, prediction.letters, prediction.verified) == (answer, list(word), True)
    assert questions(seen)[0] == f"{word.upper()} = {word.lower()}"
    assert questions(seen)[2] == f"Delete every {target}: {' '.join(word)}"
    assert questions(run(Truthful(), word=word, target=target, recase=False)[1])[0] == word


@given(st.lists(st.sampled_from([*"abABßẞıiIİσςΣяЯǆǅǄ7-éÉŉſµ日"]), min_size=1, max_size=4))
def test_lowering_loses_nothing(items):
    lowered, back = casing.lowered_name(items)
    assert back("".join(lowered)) == "".join(items)
    (word,), back = casing.lowered_name(["".join(items)])
    assert back(" ".join(word)).split() == items


def test_a_mistake_in_a_lowered_word_comes_through():
    class Doubles(Truthful):
        def join(self, text):
            return super().join(text) + "k" * (text.lower() == "y o k")

    assert run(Doubles(), word="York", target="r", effort="low")[0].answer == "Yokk"


def test_pieces_keep_their_case_in_a_word_that_has_its_own():
    class JoinsOnlyShortLists(Truthful):
        def join(self, text):
            return super().join(text) if len(text.split()) < 5 else "Wrong"

    prediction, seen, _ = run(JoinsOnlyShortLists(), word="PlanetARY-7s", target="s")
    assert (prediction.answer, prediction.route, prediction.verified) == ("PlanetARY-7", "pieces of 3", True)
    assert "Pla\nnet\nARY\n-7" in questions(seen)


def test_only_letters_in_both_cases_are_edited_after_demos_in_both():
    def last_demo(word):
        return next(turns[-3]["content"] for turns in run(Truthful(), word=word)[1] if "every" in turns[-1]["content"])

    assert (last_demo("hello"), last_demo("heLlo")) == ("Delete every m: k i w i", "Delete every E: z E b e")
