"""Why a row is wrong: the first stage that failed, and the kind of error."""

from collections.abc import Mapping
from typing import Any

from tocad.data.letters import letters_of
from tocad.data.tasks import TASKS
from tocad.errors import ToCADError

ERROR_TYPES = ("auto-correction", "missed occurrence", "unreadable reply", "other")
STAGES = ("atomize", "manipulate", "reconstruct")
_REAL_WORD_ZIPF = 3.0  # once in a million words; below that, wordfreq lists typos too


def true_edit(row: Mapping[str, Any]) -> list[str]:
    """What stage 2 should give."""
    if (edited := TASKS[row["task"]].edited) is None:
        raise ToCADError(f"the {row['task']} task has no stages")
    return edited(row)


def first_failed_stage(row: Mapping[str, Any]) -> str | None:
    """For a wrong row. None unless its task has stages and its program reports them, as lists."""
    stages, task = row["stages"], TASKS.get(row["task"])
    reported = all(isinstance(stages.get(name, ""), list | None) for name in ("letters", "edited"))
    if not (reported and task and task.edited):
        return None
    if stages["letters"] != letters_of(row["word"]):
        return "atomize"
    if stages["edited"] is None or "".join(map(str, stages["edited"])) != "".join(true_edit(row)):
        return "manipulate"
    return "reconstruct"


def error_type(row: Mapping[str, Any], language: str = "en") -> str:
    """For a wrong row."""
    answer, task = row["answer"], TASKS.get(row["task"])
    if answer is None:
        return "unreadable reply"
    if not (task and task.missed_some):
        return "other"
    missed = task.missed_some(row, answer)
    if missed and answer != row["word"]:
        return "missed occurrence"
    if not row["expected"].isdecimal() and _is_real_word(answer, row["word"], language):
        return "auto-correction"
    return "missed occurrence" if missed else "other"


def first_wrong_letter(expected: str, answer: str) -> int:
    """Counted in letters from 0; the shorter length if one begins the other."""
    wanted, given = letters_of(expected), letters_of(answer)
    pairs = enumerate(zip(wanted, given, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(wanted), len(given)))


def _is_real_word(answer: str, word: str, language: str) -> bool:
    from wordfreq import zipf_frequency

    try:
        return len(answer) > 1 and answer.isalpha() and zipf_frequency(answer, language) >= _REAL_WORD_ZIPF
    except ImportError:  # Chinese, Japanese and Korean need word segmenters
        return answer == word
