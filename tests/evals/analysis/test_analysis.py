import pytest
from scipy.stats import binomtest

from tests.support.rows import make_row
from tocad.evals.analysis.diagnosis import error_type, first_failed_stage, first_wrong_letter
from tocad.evals.analysis.statistics import median_interval, paired, wilson


@pytest.mark.parametrize(
    ("inputs", "expected", "answer", "kind"),
    [
        # The paper's five examples.
        (("movies", "insertion", "s", "q"), "moviesq", "movies", "auto-correction"),
        (("include", "deletion", "n"), "iclude", "include", "auto-correction"),
        (("chat", "substitution", "t", "c"), "chac", "chat", "auto-correction"),
        (("which", "insertion", "h", "x"), "whxichx", "whxich", "missed occurrence"),
        (("data", "substitution", "a", "x"), "dxtx", "dxta", "missed occurrence"),
        (("hello", "deletion", "l"), "heo", "hero", "auto-correction"),
        (("qzxv", "deletion", "z"), "qxv", "qzxv", "missed occurrence"),
        (("hello", "deletion", "l"), "heo", "hqo", "other"),
        (("hello", "deletion", "l"), "heo", None, "unreadable reply"),
        (("strawberry", "count", "r"), "3", "2", "missed occurrence"),
        (("strawberry", "count", "r"), "3", "three", "other"),
    ],
)
def test_error_types(inputs, expected, answer, kind):
    row = make_row(*inputs)
    assert row["answer"] == expected
    assert error_type({**row, "expected": expected, "answer": answer}) == kind


def test_an_unreadable_stage_is_the_one_that_failed():
    row = make_row("hey", "deletion", "h")
    assert first_failed_stage({**row, "stages": {"letters": None, "edited": None}}) == "atomize"
    assert first_failed_stage({**row, "stages": {"letters": list("hey"), "edited": None}}) == "manipulate"
    assert first_failed_stage({**row, "stages": {}}) is None


def test_first_wrong_letter():
    assert [first_wrong_letter("q\u0323ab", answer) for answer in ("qab", "q\u0323xb", "q\u0323a")] == [0, 1, 2]


@pytest.mark.parametrize(("hits", "n"), [(0, 5), (7, 30), (100, 100)])
def test_wilson_agrees_with_scipy(hits, n):
    assert wilson(hits, n) == pytest.approx(tuple(binomtest(hits, n).proportion_ci(method="wilson")), abs=1e-9)


def test_the_medians_interval_is_the_sign_tests():
    # Of ten values, the 2nd and 9th cover 1 - 2 * 11 / 1024; the 3rd and 8th cover under 95%.
    assert median_interval([7, 1, 10, 4, 2, 9, 3, 8, 6, 5]) == (2, 9)
    assert median_interval([1, 2, 3, 4, 5]) is None


def test_the_paired_test_counts_only_disagreements():
    test = paired([True] * 9 + [False], [False] * 5 + [True] * 5)
    assert (test.wins, test.losses, test.difference) == (5, 1, 0.4)
    assert test.p == pytest.approx(2 * 7 / 64)
    assert test.low < 0 < 0.4 < test.high
    assert paired([True], [True]).p == 1
