"""The share of a long answer's words that are right."""

import pytest

from tocad.evals.report.long_texts import words_right

TRUTH = "a b c d, e f g h i j"


@pytest.mark.parametrize(
    ("answer", "share"),
    [
        (TRUTH, 1),
        ("a b c d e f g h i j", 9 / 10),
        ("b c d, e f g h i j", 9 / 10),  # a missing word does not spoil those after it
        (f"{TRUTH} {TRUTH}", 1 / 2),
        ("j i h g f e d, c b a", 1 / 10),
        (None, 0),
    ],
)
def test_a_word_is_right_in_its_order_and_with_its_marks(answer, share):
    assert words_right([{"expected": TRUTH, "answer": answer}]).numbers[""] == pytest.approx(share)


def test_errors_in_one_text_give_a_wider_interval_than_errors_spread_over_all():
    def lowest(answers):
        return words_right([{"expected": TRUTH, "answer": answer} for answer in answers]).numbers[" low"]

    assert lowest([None, *[TRUTH] * 9]) < lowest([TRUTH.replace("a", "x")] * 10) - 0.1
