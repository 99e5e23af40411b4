import json
from pathlib import Path

import pytest

from tests.support.scripted import Truthful
from tocad.evals.analysis.statistics import slope_interval


def test_the_letter_probes_count_false_claims(serve, tocad):
    class SeesEEverywhere(Truthful):
        def contains(self, question):
            return "Yes." if question.endswith('"e"?') else super().contains(question)

    Path("words.txt").write_text("bee\ncat\ndog")
    common = [*serve(script=SeesEEverywhere()).flags, "--data", "words.txt", "--json"]
    letters = json.loads(tocad("probe", "retrieval", *common).out)["numbers"]["letters"]
    assert letters["e"] == {"present": 1, "true_positives": 1, "false_positives": 2, "ratio": 2, "unreadable": 0}
    rows = json.loads(tocad("probe", "distinct", *common).out)["numbers"]["rows"]
    assert {row["word"]: (row["claimed"], row["real"]) for row in rows} == {"bee": (2, 2), "cat": (4, 3), "dog": (4, 3)}
    assert "1.00 [0.44, 1.00] of 3" in tocad("probe", "spelling", *common).out


def test_the_distinct_probe_tells_how_the_error_grows(serve, tocad):
    class SeesEverything(Truthful):
        def contains(self, question):
            return "Yes"

    Path("words.txt").write_text("cat\nbird\nhorse")  # 23, 22 and 21 letters too many
    result = tocad("probe", "distinct", *serve(script=SeesEverything()).flags, "--data", "words.txt")
    assert "changes by -1.00 [-1.00, -1.00] for each letter" in result.out


def test_a_slope_has_students_interval():
    # Residuals -0.3, 0.9, -0.9 and 0.3 give a standard error of 0.4243, and t is 4.303 at two degrees of freedom.
    assert slope_interval([1, 2, 3, 4], [1, 3, 2, 4]) == pytest.approx((0.8, -1.0255, 2.6255), abs=1e-3)
    assert slope_interval([1, 2, 3], [5, 5, 5]) == (0, 0, 0)
    assert slope_interval([2, 2, 2], [1, 2, 3]) is None
