"""Whether a model can spell the words of a language, as every edit starts from that."""

from typing import Any

import dspy

from tocad.data.letters import letters_of
from tocad.data.load import load_sample
from tocad.evals.analysis.statistics import share
from tocad.evals.checkup.findings import Check
from tocad.programs.running.each import each
from tocad.programs.running.request import in_pass
from tocad.programs.steps.atomize import CheckedAtomize

_ENOUGH = 2 / 3  # of first tries; above this, as in Russian and Korean, retries mend nearly all the others


def words_to_spell(count: int, language: str) -> list[str]:
    rows, *_ = load_sample(None, count, tasks=["spell"], words=language, split="dev")
    return [row["word"] for row in rows]


def spelling(lm: Any, words: list[str], language: str) -> Check:
    """Each word gets one try: on a script that the model cannot spell, ToCAD+'s retries take minutes for a word."""
    atomize = CheckedAtomize()
    with dspy.context(lm=lm), in_pass("draft"):
        spellings = each(lambda word: atomize(word=word).letters or [], words)
    wrong = {word: letters for word, letters in zip(words, spellings, strict=True) if letters != letters_of(word)}
    right = len(words) - len(wrong)
    found = f"it spelt {right} of {len(words)} {language} words right at the first try: {share(right, len(words))}"
    remedy = None
    if right < _ENOUGH * len(words):
        word, letters = next(iter(wrong.items()))
        remedy = (
            f"This model cannot spell {language} words reliably: {word} gave {' '.join(letters) or 'no letters'}. "
            "Every edit starts from that, so use another model for them."
        )
    return Check("spelling", "warning" if remedy else "ok", found, remedy, {"words": len(words), "wrong": wrong})
