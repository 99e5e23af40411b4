"""Why a row is wrong: the first step that failed, and the kind of error."""

from collections.abc import Mapping
from typing import Any

from tocad.data.exact import ExactSteps
from tocad.data.letters import LetterCount, letters_of
from tocad.data.tasks import task_of
from tocad.data.words import language_of
from tocad.errors import ToCADError
from tocad.plans.values import NoSuchItem
from tocad.programs.readings import reading_of
from tocad.programs.running.ledger import Ledger, Node
from tocad.programs.solver import NO_SUCH_ITEM
from tocad.programs.teaching import plans_of
from tocad.signatures.tasks import KNOWN_TASKS, worded_as

ERROR_TYPES = ("auto-correction", "missed occurrence", "unreadable reply", "other")
STAGES = {"atomize": "spell", "manipulate": "rewrite", "reconstruct": "join"}
"""The paper's, each with the name of its step."""
MISREAD, NO_PLAN = "misread request", "no plan"
_REAL_WORD_ZIPF = 3.0  # once in a million words; below that, wordfreq lists typos too


def diagnosed(record: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """A run's record with its `question` in words and, if it is wrong, what failed and its `error_type`."""
    wording = KNOWN_TASKS.get(worded_as(record["task"], record))
    language = language_of(settings["data"].get("words", "frequent"))
    wrong = record["correct"] is False and settings["kind"] != "stages"
    if wording and not {"becomes", "inputs"} & record.keys():
        record = {**record, "question": wording.asked(record)}
    return {
        **record,
        "error_type": error_type(record, language) if wrong else None,
        "failed_stage": first_failed_stage(record) if wrong else None,
        "failed_step": failed_step(record) if wrong else None,
        "first_wrong_step": first_wrong_step(record),
    }


def first_wrong_step(record: Mapping[str, Any]) -> Node | None:
    """Also in a right row, whose mistake may have had no effect."""
    return next((step for step in Ledger(record.get("ledger") or ()).steps() if "expected" in step), None)


def failed_step(row: Mapping[str, Any]) -> str | None:
    """For a wrong row. None unless its program gives a ledger, or reports its stages."""
    if _was_misread(row):
        return MISREAD
    if row["stages"].get("reason"):
        return NO_PLAN
    if step := first_wrong_step(row):
        return str(step["step"])
    if (stage := first_failed_stage(row)) == "reconstruct" and isinstance(task_of(row).by_letter, LetterCount):
        return "count"
    return STAGES[stage] if stage else None


def _was_misread(row: Mapping[str, Any]) -> bool:
    """Whether its plan would give a wrong answer even if every step were right."""
    if not (row.get("ledger") and (lines := row["stages"].get("understood"))):
        return False
    try:
        answer = reading_of("\n".join(lines), row["question"], plans_of(KNOWN_TASKS)).answer(ExactSteps())
    except NoSuchItem:
        answer = NO_SUCH_ITEM
    except ToCADError:  # Python cannot take its steps, or lacks a task of its user's
        return False
    return bool(answer != row["expected"])


def has_repeated_target(row: Mapping[str, Any]) -> bool:
    return letters_of(row.get("word", "")).count(row.get("target", "")) > 1


def true_edit(row: Mapping[str, Any]) -> list[str]:
    """What stage 2 should give."""
    if (rule := task_of(row).by_letter) is None:
        raise ToCADError(f"the {row['task']} task has no stages")
    return rule.edited(row)


def first_failed_stage(row: Mapping[str, Any]) -> str | None:
    """For a wrong row. None unless its task has stages and its program reports them, as lists."""
    stages, task = row["stages"], task_of(row)
    reported = all(isinstance(stages.get(name, ""), list | None) for name in ("letters", "edited"))
    if not (reported and task.by_letter):
        return None
    if stages["letters"] != letters_of(row["word"]):
        return "atomize"
    if stages["edited"] is None or "".join(map(str, stages["edited"])) != "".join(true_edit(row)):
        return "manipulate"
    return "reconstruct"


def true_output(row: Mapping[str, Any], stage: str | None) -> list[str] | str:
    if stage == "atomize":
        return letters_of(row["word"])
    return true_edit(row) if stage == "manipulate" else str(row["expected"])


def error_type(row: Mapping[str, Any], language: str = "en") -> str:
    """For a wrong row."""
    answer, task = row["answer"], task_of(row)
    if answer is None:
        return "unreadable reply"
    if not task.by_letter:
        return "other"
    missed = task.by_letter.missed_some(row, answer)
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

    least = _REAL_WORD_ZIPF
    if answer != word and answer in word:  # wordfreq also lists pieces of words, such as "ing" and "tion"
        least += 2 if len(answer) < 4 else 1
    try:
        return len(answer) > 1 and answer.isalpha() and zipf_frequency(answer, language) >= least
    except ImportError:  # Chinese, Japanese and Korean need word segmenters
        return answer == word
