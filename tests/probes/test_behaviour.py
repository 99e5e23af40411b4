import json
from pathlib import Path

from tests.support.scripted import Truthful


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
