"""How near a long answer is to the truth: one wrong word makes the whole row wrong."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from tocad.evals.analysis.statistics import effective_size, rounded, wilson
from tocad.evals.harness.run_folder import Json
from tocad.evals.report.cells import BRACKETS, Cell, Figure, Table, accuracy
from tocad.evals.report.series import Series

_FEWEST_WORDS = 50


def words_table(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = []
    for one in series:
        if rows := [row for row in one.outcomes().values() if len(row["expected"].split()) >= _FEWEST_WORDS]:
            lines.append([one.model, one.name, accuracy(rows), words_right(rows)])
    note = (
        f"Rows whose true answer has {_FEWEST_WORDS} words or more. A word is right if the answer has it, with its "
        f"punctuation and in order; a missing or extra one is wrong. {BRACKETS} For words, n is their number, and "
        "the interval allows for those of a text going wrong together."
    )
    return Table("words", "Words of long texts", note, ["model", "program", "accuracy", "words right"], lines)


def words_right(rows: Sequence[Json]) -> Figure:
    marks, texts = list[bool](), list[int]()
    for place, row in enumerate(rows):
        expected, given = row["expected"].split(), (row["answer"] or "").split()
        matcher = SequenceMatcher(None, expected, given, autojunk=False)
        right, words = sum(block.size for block in matcher.get_matching_blocks()), max(len(expected), len(given))
        marks += [True] * right + [False] * (words - right)
        texts += [place] * words
    mean, size = sum(marks) / len(marks), effective_size(marks, texts)
    low, high = wilson(mean * size, size)
    text = "{} [{}, {}] n={}".format(*(rounded(value, 3) for value in (mean, low, high)), len(marks))
    return Figure(text, {"": mean, " low": low, " high": high, " n": len(marks)})
