from random import Random
from statistics import fmean

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest, chi2, norm

from tests.support.rows import make_row
from tocad.data.exact import with_mistakes_marked
from tocad.evals.analysis.diagnosis import error_type, failed_step, first_failed_stage, first_wrong_letter
from tocad.evals.analysis.statistics import effective_size, median_interval, paired, rounded, wilson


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
        (("making", "deletion", "a"), "mking", "ing", "other"),
        (("station", "deletion", "s"), "tation", "tion", "other"),
        (("planet", "deletion", "l"), "panet", "plan", "auto-correction"),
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
    assert test.p == pytest.approx(chi2.sf(4**2 / 6, 1))
    assert test.low < 0 < 0.4 < test.high
    assert paired([True], [True]).p == 1


def outcomes(wins, losses, ties):
    return [True] * wins + [False] * (losses + ties), [False] * wins + [True] * losses + [False] * ties


def test_the_paired_interval_has_its_closed_form_when_no_row_differs():
    test, square = paired(*outcomes(0, 0, 50)), norm.ppf(0.975) ** 2
    assert (test.low, test.high) == pytest.approx((-square / (50 + square), square / (50 + square)))


@given(st.integers(0, 30), st.integers(0, 30), st.integers(0, 100))
def test_the_paired_interval_and_the_p_value_agree(wins, losses, ties):
    assume(wins + losses + ties)
    test = paired(*outcomes(wins, losses, ties))
    assert -1 <= test.low <= test.difference <= test.high <= 1
    assert (test.p < 0.05) == (test.low > 0 or test.high < 0)


def test_half_a_unit_is_always_rounded_up():
    assert [rounded(hits / 200, 2) for hits in (25, 29, 173, 175)] == ["0.13", "0.15", "0.87", "0.88"]


@pytest.mark.parametrize(
    ("plan", "spelt", "step"),
    [
        ("text[::2]", "h e y", "misread request"),
        ("text[::2]", "h a y", "misread request"),
        ("text[::-1]", "h a y", "spell"),
        ("mine(text)", "h a y", "spell"),
        (None, "h e y", "no plan"),
    ],
)
def test_a_request_is_misread_if_right_steps_would_not_mend_it(plan, spelt, step):
    ledger = with_mistakes_marked([{"step": "spell", "inputs": ["hey"], "output": spelt.split()}])
    stages = {"understood": ['text = "hey"', plan] if plan else [], "reason": None if plan else "none fits"}
    row = {"task": "question", "question": "Flip hey", "expected": "yeh", "stages": stages, "ledger": ledger}
    assert failed_step(row) == step


@pytest.mark.parametrize(("task", "edited", "step"), [("deletion", "hy", "join"), ("count", "e", "count")])
def test_without_a_ledger_the_failed_stage_names_the_step(task, edited, step):
    row = make_row("hey", task, "e") | {"stages": {"letters": list("hey"), "edited": list(edited)}}
    assert (failed_step(row), failed_step(row | {"stages": {}})) == (step, None)


def test_pooled_intervals_hold_when_rows_go_wrong_by_the_word():
    random, covered, naive = Random(0), 0, 0
    for _ in range(400):
        marks = [right for _ in range(60) for right in [random.random() < 0.7] * 3]
        size = effective_size(marks, [place // 3 for place in range(180)])
        (low, high), (narrow_low, narrow_high) = wilson(fmean(marks) * size, size), wilson(sum(marks), 180)
        covered, naive = covered + (low < 0.7 < high), naive + (narrow_low < 0.7 < narrow_high)
    assert (covered > 368, naive < 330) == (True, True)
    assert effective_size([1, 0, 1, 0], "aabb") == 4
