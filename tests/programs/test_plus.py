"""One route at a time goes wrong, and ToCAD+ must notice."""

import json
import re

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.scripted import Truthful, route_of, scripted_lm
from tocad import ToCADError, ToCADPlus
from tocad.programs import casing


def run(script, word="hello", task="deletion", target="l", new=None, **options):
    with dspy.context(lm=(lm := scripted_lm(script)), trace=(trace := [])):
        return ToCADPlus(**options)(word=word, task=task, target=target, new=new), lm.engine.backend.seen, trace


def questions(seen):
    return [turns[-1]["content"] for turns in seen]


def in_order(prediction):
    return [question for step in prediction.ledger for question, _ in step["calls"]]


def test_the_calls_for_a_clean_word():
    edits = [*(f'"l" and "{x}"' for x in "lheo"), '"l" == "l"', "Delete every l: l", 'Delete every "l" in "l".']
    prediction, seen, _ = run(Truthful())
    assert (prediction.answer, prediction.verified) == ("heo", True)
    assert in_order(prediction) == ["HELLO = hello", "H e\nL l\nO", "HELLO = HeLlO", *edits, "H e\nO", "HEO = HeO"]
    assert sorted(questions(seen)) == sorted(in_order(prediction))
    assert in_order(run(Truthful(), recase=False)[0]) == ["hello", "h e l l o", "hello", *edits, "h e o", "heo"]


@pytest.mark.parametrize("task", ["deletion", "count"])
def test_an_absent_target_is_verified_in_no_more_calls(task):
    prediction, seen, _ = run(Truthful(), task=task, target="q")
    assert (prediction.answer, prediction.verified) == ("0" if task == "count" else "hello", True)
    assert len(seen) <= len(run(Truthful(), task=task)[1])


@pytest.mark.parametrize(
    ("word", "target", "parts"),
    [
        ("McLel", "l", "Mc Le"),
        ("__getHTTPRows2", "s", "_ _ get HTTP Row 2"),
        ("v1.20.3-rc", "r", "v 1 . 20 . 3 - c"),
        ("o'clock", "k", "o ' ClOc"),
    ],
)
def test_a_name_from_code_is_rebuilt_part_by_part(word, target, parts):
    prediction, _, _ = run(Truthful(), word=word, target=target)
    assert (prediction.answer, prediction.verified, prediction.route) == (
        word.replace(target, ""),
        True,
        "part by part",
    )
    assert json.loads(in_order(prediction)[-2]) == parts.split()


@pytest.mark.parametrize(("misspelt", "verified"), [(["ro"], True), (["get_ro"], True), (["ro", "get_ro"], False)])
def test_a_name_holds_if_it_is_spelt_back_whole_or_part_by_part(misspelt, verified):
    class CannotSpellBack(Truthful):
        def spell_back(self, text):
            return "x x" if text.lower() in misspelt else super().spell_back(text)

    prediction, _, _ = run(CannotSpellBack(), word="get_row", target="w")
    assert (prediction.answer, prediction.verified) == ("get_ro", verified)


@pytest.mark.parametrize(("word", "reply"), [("INtT_MINs", '"I NtT_MIN"'), ("牵着手", '""')])
def test_a_joined_word_that_is_empty_or_has_a_space_is_no_result(word, reply):
    class Spoils(Truthful):
        def glue(self, text):
            return reply if text.endswith(("]", "])")) and word[-1] not in text else super().glue(text)

    prediction, _, _ = run(Spoils(), word=word, target=word[-1])
    assert prediction.answer == word[:-1]


def test_a_model_may_cut_a_text_otherwise_than_it_was_glued():
    class CutsFiner(Truthful):
        def cut(self, text):
            return super().cut(text).replace("onclick", "on\nclick")

    class CutsNothing(Truthful):
        def cut(self, text):
            return text

    assert run(CutsFiner(), word="_onclicks", target="s")[0].verified
    assert run(CutsNothing(), word="_onclicks", target="s")[0].answer == "_onclick"


@given(st.lists(st.sampled_from([*"abßıiİσςΣяЯǆ7-éŉſµ日"]), min_size=1, max_size=8), st.integers(0, 1))
def test_alternating_case_loses_nothing(items, phase):
    if casing.can_alternate(items):
        assert "".join(casing.alternating(items, phase)).lower() == "".join(items)


def test_a_misspelling_that_every_form_shares_is_not_verified():
    class Slips(Truthful):
        def letters(self, word):
            return super().letters("coulour" if word.lower() == "colour" else word)

    prediction, _, _ = run(Slips(), word="colour")
    assert (prediction.answer, prediction.checks["atomize"]) == ("couour", False)


def test_a_misspelling_that_is_mended_in_joining_does_not_pass():
    class Mends(Truthful):
        def letters(self, word):
            return super().letters("essense" if word == "essence" else word)

        def joined(self, items):
            text = super().joined(items)
            return "eSsEnCe" if text.lower() == "essense" else text

    prediction, _, _ = run(Mends(), word="essence", target="c")
    assert (prediction.answer, prediction.verified) == ("essene", False)  # its right spelling came late, and once


def test_an_unsplit_item_is_spelt_in_its_turn_or_is_not_verified():
    class Lumps(Truthful):
        always = False

        def letters(self, word):
            return re.findall("(?i)ch|." if self.always or len(word) > 2 else ".", word)

    class AlwaysLumps(Lumps):
        always = True

    assert run(Lumps(), word="Chile", target="h")[0].answer == "Cile"
    prediction, _, _ = run(AlwaysLumps(), word="Chile", target="h")
    assert (prediction.answer, prediction.verified) == ("Chile", False)


def test_a_misspelling_gives_way_to_one_that_joins_back():
    class Slips(Truthful):
        def spell(self, word):
            return "h a l p"

    prediction, _, _ = run(Slips(), word="help")
    assert (prediction.answer, prediction.verified) == ("hep", True)


class MissesTheTarget(Truthful):
    def is_the_same(self, sought, item):
        return False


def test_a_model_that_overlooks_the_target_is_asked_for_lines_and_is_not_verified():
    prediction, _, _ = run(MissesTheTarget())
    assert (prediction.answer, prediction.verified) == ("heo", False)


def test_a_false_same_needs_a_second_opinion():
    class TakesCapitalsForTheSame(Truthful):
        def same(self, pair):
            return super().same(pair.lower())

    prediction, _, _ = run(TakesCapitalsForTheSame(), word="Lol")
    assert (prediction.answer, prediction.verified) == ("Lo", True)


class IgnoresCase(Truthful):
    def is_the_same(self, sought, item):
        return sought.lower() == item.lower()

    def edits(self, letter, task, target, new):
        return super().edits(letter, task, letter if self.is_the_same(target, letter) else target, new)


def test_a_wrong_verdict_makes_the_answer_wrong():
    prediction, _, _ = run(IgnoresCase(), word="Lot")
    assert (prediction.answer, prediction.verified) == ("ot", True)  # only Python could know better
    assert not run(IgnoresCase(), word="Lol")[0].verified  # but L and l are not both the target


def test_a_model_that_must_change_something_is_not_believed():
    class EditsALetterAnyway(Truthful):
        def edits(self, letter, task, target, new):
            return super().edits(letter, task, "r", new)

    prediction, _, _ = run(EditsALetterAnyway(), word="turnip", task="insertion", target="a", new="r")
    assert (prediction.answer, prediction.verified) == ("turnip", True)


def test_a_swap_that_moves_one_letter_is_not_verified():
    class MovesOne(Truthful):
        def edits(self, letter, task, target, new):
            return super().edits(letter, "substitution", target, new)

    prediction, _, _ = run(MovesOne(), task="swap", new="h")
    assert (prediction.answer, prediction.verified) == ("hehho", False)


def test_a_wrong_line_for_the_target_gives_way_to_one_that_the_check_shares():
    class SlipsAlone(Truthful):
        def __call__(self, turns):
            is_picked = route_of(turns) == "edit" and "\n" not in turns[2]["content"]
            return "l -> x" if is_picked else super().__call__(turns)

    with dspy.context(lm=scripted_lm(SlipsAlone())):
        result = ToCADPlus().manipulate(letters=list("hello"), task="deletion", target="l")
    assert (result.edited, result.route, result.verified) == (list("heo"), "together", True)


def test_an_answer_after_a_failed_try_needs_more_evidence():
    class LuckyLater(Truthful):
        """Every join differs, and its spell-back of the second happens to fit."""

        tries = 0

        def joined(self, items):
            self.tries += (text := "".join(items)).lower() == "heo"
            return text + "x" * self.tries if text.lower() == "heo" else text

        def spell_back(self, text):
            return "h e o" if text == "HeOxx" else super().spell_back(text)

    assert run(LuckyLater())[0].verified is False
    (credulous := ToCADPlus()).prompts.options.left_out = frozenset({"more evidence"})
    with dspy.context(lm=scripted_lm(LuckyLater())):
        fooled = credulous(word="hello", task="deletion", target="l")
    assert (fooled.answer, fooled.verified) == ("heoxx", True)


def test_a_doubled_letter_that_is_miscounted_both_ways_is_not_verified():
    class Miscounts(Truthful):
        def join(self, text):
            return {"e E n C e": "eNe", "E e\nN c\nE": "eNEc", "E E N C E": "EEENCE"}.get(text) or super().join(text)

        def spell_back(self, text):
            return super().spell_back(text.lower().replace("eee", "ee"))

    prediction, _, _ = run(Miscounts(), word="essence", target="s")
    assert (prediction.answer, prediction.verified) == ("eence", True)


def test_a_latin_look_alike_in_a_cyrillic_word_is_no_answer():
    class LooksAlike(Truthful):
        def joined(self, items):
            text = super().joined(items)
            return text if "к" in text.lower() else text.replace("е", "e").replace("Е", "E")

        def spell_back(self, text):
            return super().spell_back(text.lower().replace("e", "е"))

    prediction, _, _ = run(LooksAlike(), word="река", target="к")
    assert (prediction.answer, prediction.verified) == (None, False)


def test_a_doubled_mark_found_after_a_failed_try_must_be_given_twice():
    class Doubles(Truthful):
        """It cuts and spells one underscore as two, but only its second way to glue writes one."""

        def glue(self, text):
            if "c" in text:
                return super().glue(text)
            return "__abx" if text.startswith("[") else "_ab"

        def join(self, text):
            return super().join(text) + "x" * ("_" in text and "c" not in text)

        def cut(self, text):
            return "_\n_\nab" if text.lower() == "_ab" else super().cut(text)

        def spell_back(self, text):
            return "_ _ a b" if text.lower() == "_ab" else super().spell_back(text)

    prediction, _, _ = run(Doubles(), word="__abc", target="c")
    assert (prediction.answer, prediction.verified) == ("_ab", False)


def test_every_step_follows_set_lm():
    (program := ToCADPlus()).set_lm(scripted_lm())
    with dspy.context(lm=None):
        assert program(word="get_row", task="deletion", target="w").verified


def test_an_auto_correction_is_retried_and_kept_from_optimizers():
    class Corrects(Truthful):
        def join(self, text):
            return "HERO" if text == "H e\nO" else super().join(text)

    prediction, _, trace = run(Corrects())
    assert (prediction.answer, prediction.route, prediction.verified) == ("heo", "alternating case, other phase", True)
    assert "HERO" not in str([(inputs, outputs) for _, inputs, outputs in trace])


class MisspellsWholeWords(Truthful):
    def spell(self, word):
        return super().spell(word).replace("l l", "l") if len(word) > 2 else super().spell(word)

    def spell_back(self, text):
        return "H E L O" if text == "HELLO" else super().spell_back(text)


def test_syllables_rescue_a_word_that_is_misspelt_in_every_case():
    prediction, seen, _ = run(MisspellsWholeWords(), target="e")
    assert prediction.answer == "hllo"
    assert {"HE = he", "LL = ll"} <= set(questions(seen))


@pytest.mark.parametrize(("word", "cut"), [("sure", "syllables"), ("get_row", "cut")])
def test_a_piece_that_is_longer_than_its_word_is_not_spelt(word, cut):
    """Its own pieces might be longer again, and a request would then never end."""

    def script(turns):
        if route_of(turns) == cut:
            return "toolongapiece"
        return "x" if route_of(turns).startswith("spell") else Truthful()(turns)

    prediction, seen, _ = run(script, word=word, target="e")
    assert not prediction.verified and not any("toolongapiece" in question for question in questions(seen))
    assert cut in map(route_of, seen)


def test_syllables_can_be_left_out():
    (program := ToCADPlus()).prompts.options.left_out = frozenset({"syllables"})
    with dspy.context(lm=scripted_lm(MisspellsWholeWords())):
        prediction = program(word="hello", task="deletion", target="e")
    assert (prediction.answer, prediction.verified) == ("hlo", False)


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


@pytest.mark.parametrize(("effort", "calls"), [("low", 37), ("medium", 115), ("high", 193)])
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
    assert f'"{target}" and "{word[0]}"' in questions(seen)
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
            return super().join(text) + "k" * (text.lower().split() == list("yok"))

    assert run(Doubles(), word="York", target="r", effort="low")[0].answer == "Yokk"


def test_only_letters_in_both_cases_are_edited_after_demos_in_both():
    def last_demo(word):
        seen = run(MissesTheTarget(), word=word)[1]
        return next(turns[-3]["content"] for turns in seen if "every" in turns[-1]["content"])

    assert (last_demo("hello"), last_demo("heLlo")) == ("Delete every m: k i w i", "Delete every E: z E b e")


def test_a_long_run_of_one_letter_is_not_tried_until_two_miscounts_cancel_out():
    class Miscounts(Truthful):
        def spell_back(self, text):
            return super().spell_back("ssssa" if text.lower() == "sssa" else text)

        def joined(self, items):
            text = super().joined(items)
            return {"SsSsA": "SsA", "sSsSa": "sSsA", "SSSSA": "SSSA"}.get(text, text)

    assert run(Truthful(), word="sslssa")[0].verified
    prediction, _, _ = run(Miscounts(), word="sslssa")
    assert (prediction.answer, prediction.verified) == ("ssa", False)
