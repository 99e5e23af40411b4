"""Why a row is wrong: the first stage that failed, and the kind of error."""

from collections.abc import Mapping
from typing import Any

from tocad.data.tasks import TASKS, edited_letters, letters_of
from tocad.signatures.tasks import WORDINGS

ERROR_TYPES = ("auto-correction", "missed occurrence", "unreadable reply", "other")
STAGES = ("atomize", "manipulate", "reconstruct")
_REAL_WORD_ZIPF = 3.0  # once in a million words; below that, wordfreq lists typos too


def first_failed_stage(row: Mapping[str, Any]) -> str | None:
    """For a wrong row. None if its program has no stages."""
    stages = row["stages"]
    if "letters" not in stages:
        return None
    if stages["letters"] != letters_of(row["word"]):
        return "atomize"
    truth = edited_letters(row["word"], row["task"], row["target"], row["new"])
    if stages.get("edited") is None or "".join(stages["edited"]) != "".join(truth):
        return "manipulate"
    return "reconstruct"


def error_type(row: Mapping[str, Any], language: str = "en") -> str:
    """For a wrong row."""
    from wordfreq import zipf_frequency

    answer = row["answer"]
    if answer is None:
        return "unreadable reply"
    if WORDINGS[row["task"]].finish == "count":
        return "missed occurrence" if answer.isdecimal() and int(answer[:9]) < int(row["expected"]) else "other"
    partly_edited = _is_partly_edited(row)
    if partly_edited and answer != row["word"]:
        return "missed occurrence"
    try:
        real = len(answer) > 1 and answer.isalpha() and zipf_frequency(answer, language) >= _REAL_WORD_ZIPF
    except ImportError:  # Chinese, Japanese and Korean need word segmenters
        real = answer == row["word"]
    if real:
        return "auto-correction"
    return "missed occurrence" if partly_edited else "other"


def first_wrong_letter(expected: str, answer: str) -> int:
    """Counted in letters from 0; the shorter length if one begins the other."""
    wanted, given = letters_of(expected), letters_of(answer)
    pairs = enumerate(zip(wanted, given, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(wanted), len(given)))


def _is_partly_edited(row: Mapping[str, Any]) -> bool:
    """Whether editing some occurrences and keeping the others gives the answer."""
    ends = {0}
    for letter in letters_of(row["word"]):
        forms = {letter, "".join(TASKS[row["task"]].edit(letter, row["target"], row["new"]))}
        ends = {end + len(form) for end in ends for form in forms if row["answer"].startswith(form, end)}
    return len(row["answer"]) in ends
