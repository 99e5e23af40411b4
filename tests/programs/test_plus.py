"""One route at a time goes wrong, and ToCAD+ must notice."""

import dspy

from tests.support.scripted import Truthful, scripted_lm
from tocad import ToCADPlus


def run(script, word="hello", task="deletion", target="l"):
    with dspy.context(lm=(lm := scripted_lm(script)), trace=(trace := [])):
        return ToCADPlus()(word=word, task=task, target=target), lm.engine.backend.seen, trace


def test_a_clean_word_takes_six_calls():
    prediction, seen, _ = run(Truthful())
    assert (prediction.answer, prediction.verified, len(seen)) == ("heo", True, 6)


def test_a_misspelling_is_outvoted():
    class Slips(Truthful):
        def spell(self, word):
            return "h a l l o" if word == "hello" else super().spell(word)

    prediction, _, _ = run(Slips())
    assert (prediction.answer, prediction.verified) == ("heo", True)


def test_a_missed_occurrence_is_repaired_but_not_called_verified_on_one_opinion():
    class MissesAll(Truthful):
        def edit(self, question):
            return super().edit(question.replace("every l: h e", "every z: h e"))

    prediction, _, _ = run(MissesAll())
    assert (prediction.answer, prediction.checks["manipulate"], prediction.verified) == ("heo", False, False)


def test_a_skipped_line_is_repaired():
    class Skips(Truthful):
        def edit(self, question):
            return super().edit(question.replace("h e l", "h l"))

    assert run(Skips())[0].answer == "heo"


def test_an_edit_of_the_wrong_letter_is_caught():
    class AlsoDeletesH(Truthful):
        def edit(self, question):
            lines = super().edit(question)
            return lines.replace("h -> h", 'h -> ""') if "h e l" in question else lines

    assert run(AlsoDeletesH())[0].answer == "heo"


def test_an_auto_correction_is_retried_and_kept_from_optimizers():
    class Corrects(Truthful):
        def join(self, text):
            return "HERO"

    prediction, _, trace = run(Corrects())
    assert (prediction.answer, prediction.route, prediction.verified) == ("heo", "hyphens", True)
    assert "HERO" not in str([(inputs, outputs) for _, inputs, outputs in trace])


def test_halves_rescue_a_long_word():
    class ShortOnly(Truthful):
        def joined(self, items):
            return "".join(items[:6])

    prediction, _, _ = run(ShortOnly(), word="intelligence")
    assert (prediction.answer, prediction.route, prediction.verified) == ("inteigence", "halves", True)


def test_an_unverified_row_gives_its_best_answer():
    class CannotSpellBack(Truthful):
        def spell_back(self, text):
            return "H E R O" if text == "HEO" else super().spell_back(text)

    prediction, _, _ = run(CannotSpellBack())
    assert (prediction.answer, prediction.verified) == ("heo", False)


def test_retries_are_bounded():
    class NeverTheSame(Truthful):
        tries = 0

        def joined(self, items):
            self.tries += 1
            return f"X{self.tries}"

    prediction, seen, _ = run(NeverTheSame(), word="intelligence")
    assert (prediction.verified, len(seen)) == (False, 44)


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
            return super().edit(question.replace("h e l", "h l"))

    prediction, _, _ = run(AlsoSkipsALine(), task="count")
    assert (prediction.answer, prediction.verified) == ("2", False)
