"""Prose: its marks and gaps come back, and a failure stays where it happened."""

import json

import dspy
import pytest

import tocad
from tests.support.able import Able, faulty, planning
from tests.support.scripted import scripted_lm

PROSE = "‘Is it 42?’ said Rat--and sat.\n\n(Mole’s “boat”,  a SMALL one, lay\tbelow.) "

LINE = "Rat had a small boat, and Mole sat in it at last."
PARAGRAPHS = "\n\n".join([LINE] * 10)


def little(reply):
    return reply.replace("small", "little")


def delete_a(script, text):
    with dspy.context(lm=(lm := scripted_lm(script))):
        return tocad.ToCADPlus()(sentence=text, task="deletion", target="a"), lm.engine.backend.seen


def test_digits_quotes_brackets_dashes_and_gaps_come_back_as_they_were():
    prediction, _ = delete_a(Able(), PROSE)
    assert (prediction.answer, prediction.verified) == (PROSE.replace("a", ""), True)
    assert prediction.ledger.in_doubt() == []


class MisspellsBoat(Able):
    def letters(self, word):
        return list("bot") if word.lower() == "boat" else super().letters(word)


def test_only_the_word_that_failed_is_tried_again_and_in_doubt():
    text = "Rat had a small boat at last"
    (_, first_tries), (prediction, seen) = delete_a(Able(), text), delete_a(MisspellsBoat(), text)
    assert not prediction.verified and prediction.ledger.in_doubt() == ["boat"]
    retried = {turns[-1]["content"].lower() for turns in seen if turns not in first_tries}
    assert retried and not any(word in question for word in ("rat", "had", "small", "last") for question in retried)


def test_only_the_line_that_failed_is_in_doubt():
    prediction, _ = delete_a(faulty(list_words=lambda words: words.replace("box", "bow")), "one two\nthe box")
    assert "the box" in prediction.ledger.in_doubt() and "one two" not in prediction.ledger.in_doubt()


@pytest.mark.parametrize("as_json", [False, True])
def test_ask_says_which_words_are_in_doubt(serve, tocad_command, as_json):
    question = 'Delete every "a" in "small boat".'
    script = planning({'Delete every "a" in "(.*)"[.]': 'text.replace("a", "")'})
    script.letters = MisspellsBoat().letters
    out = tocad_command("ask", question, *["--json"] * as_json, *serve(script=script).flags).out
    assert json.loads(out)["in_doubt"] == ["boat"] if as_json else out.split()[-3:] == ["in", "doubt", "boat"]


def test_a_long_text_that_is_printed_wrongly_is_put_together_in_another_way():
    prediction, seen = delete_a(faulty(printed=lambda text: f"‘{text}"), PARAGRAPHS)
    assert any(turns[-1]["content"].startswith("print(") for turns in seen)
    assert (prediction.answer, prediction.verified) == (PARAGRAPHS.replace("a", ""), True)


@pytest.mark.parametrize("text", [f"  {PARAGRAPHS}\n", f"START {PARAGRAPHS} THE END", f"\t{PARAGRAPHS} END. "])
def test_both_ends_of_a_long_text_come_back(text):
    prediction, _ = delete_a(faulty(copy=lambda copy: f"{copy}’", printed=lambda text: f"{text}’"), text)
    assert (prediction.answer, prediction.verified) == (text.replace("a", ""), True)


@pytest.mark.parametrize(
    ("text", "faults"),
    [
        (PARAGRAPHS, {"copy": little}),
        (PARAGRAPHS, {"pieces": little}),
        (" ".join([LINE] * 10), {"pieces": little}),
        (" ".join([LINE] * 10), {"pieces": lambda cut: cut[:50]}),
    ],
)
def test_a_wrong_cut_is_mended_before_any_word_is_spelt(text, faults):
    prediction, seen = delete_a(faulty(**faults), text)
    assert prediction.answer == text.replace("a", "") and text not in prediction.ledger.in_doubt()
    assert not any("little" in turns[-1]["content"] for turns in seen)


def test_only_the_paragraph_that_is_cut_wrongly_is_listed_whole():
    wrong, right = " ".join([LINE] * 4), " ".join(["Toad drove off in the car at a great pace."] * 5)
    _, seen = delete_a(faulty(pieces=little), f"{wrong}\n\n{right}")
    asked = [turns[-1]["content"] for turns in seen]
    assert wrong in asked and right not in asked


@pytest.mark.parametrize(("skill", "start"), [("printed", "print("), ("list_words", "Rat had")])
def test_what_takes_minutes_to_write_is_not_sampled(skill, start):
    """A sample asks the very same again."""
    faults = dict.fromkeys(["pieces", "concatenate", skill], lambda reply: reply.replace("Mole", "Vole"))
    _, seen = delete_a(faulty(**faults), " ".join([LINE] * 20))
    long = [str(turns) for turns in seen if turns[-1]["content"].startswith(start) and len(turns[-1]["content"]) > 400]
    assert len(long) == len(set(long)) > 0


def test_a_text_that_is_miscopied_in_every_way_keeps_the_mistake_and_is_in_doubt():
    prediction, _ = delete_a(faulty(copy=little, pieces=little), PARAGRAPHS)
    assert (prediction.answer, prediction.verified) == (little(PARAGRAPHS).replace("a", ""), False)
    assert PARAGRAPHS in prediction.ledger.in_doubt()
