"""Why a row is wrong: the first stage that failed, and the kind of error."""

import re
from collections.abc import Mapping
from itertools import chain
from typing import Any

from tocad.data.letters import letters_of
from tocad.data.tasks import task_of
from tocad.data.words import language_of
from tocad.errors import ToCADError
from tocad.programs.calls import replies
from tocad.programs.running.ledger import Ledger, Node
from tocad.signatures.steps import PAIR
from tocad.signatures.tasks import KNOWN_TASKS, worded_as

ERROR_TYPES = ("auto-correction", "missed occurrence", "unreadable reply", "other")
STAGES = ("atomize", "manipulate", "reconstruct")
_REAL_WORD_ZIPF = 3.0  # once in a million words; below that, wordfreq lists typos too


def diagnosed(record: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """A run's record with its `question` in words and, if it is wrong, its `error_type` and `failed_stage`."""
    wording = KNOWN_TASKS.get(worded_as(record["task"], record))
    language = language_of(settings["data"].get("words", "frequent"))
    wrong = record["correct"] is False and settings["kind"] != "stages"
    return {
        **record,
        "question": wording.asked(record)
        if wording and not {"becomes", "inputs"} & record.keys()
        else record["question"],
        "error_type": error_type(record, language) if wrong else None,
        "failed_stage": first_failed_stage(record) if wrong else None,
        "first_wrong_step": first_wrong_step(record),
    }


def first_wrong_step(record: Mapping[str, Any]) -> Node | None:
    """Also in a right row, whose mistake may have had no effect."""
    return next((step for step in Ledger(record.get("ledger") or ()).steps() if "expected" in step), None)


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


def first_wrong_call(row: Mapping[str, Any]) -> int | None:
    """For a wrong row: the place of the call whose reply the failed stage passed on.

    An output may be put together from several replies. Then it is the first that is known to be wrong, if one is.
    """
    stage, calls = first_failed_stage(row), row["calls"]
    if stage is None:
        return 0 if len(calls) == 1 else None
    places = [place for place, call in enumerate(calls) if call["stage"] == stage]
    # Stage 1's check joins letters too. A ledger says whose calls are which; without one, they were made in turn.
    if step := first_wrong_step(row):
        places = [place for place in places if calls[place]["question"] in dict(step["calls"])]
    elif stage == "reconstruct":
        start = next((place for place, call in enumerate(calls) if call["stage"] == "manipulate"), 0)
        places = [place for place in places if place >= start]
    passed_on = {"atomize": row["stages"].get("letters"), "manipulate": row["stages"].get("edited")}.get(
        stage, row["answer"]
    )
    if passed_on is None:
        return next(iter(places), None)
    text = "".join(map(str, passed_on)).lower()
    whole = (place for place in places if _output_of(calls[place]["reply"], stage).lower() == text)
    parts = (place for place in places if stage == "manipulate" and _edits_wrongly(calls[place], row))
    return next(chain(whole, parts), None)


def _edits_wrongly(call: Mapping[str, Any], row: Mapping[str, Any]) -> bool:
    """By a verdict on a pair of letters, or by a letter's line."""
    if pair := re.fullmatch(PAIR.format("(.+)", "(.+)"), call.get("question", "")):
        return replies.read_either(call["reply"], "same", "different") != (pair[1] == pair[2])
    lines = [] if "becomes" in row else replies.read_edits(call["reply"]) or []
    return any("".join(items) != "".join(true_edit({**row, "word": letter})) for letter, items in lines)


def _output_of(reply: str, stage: str) -> str:
    if stage == "manipulate":
        return "".join(item for _, items in replies.read_edits(reply) or () for item in items)
    return "".join((replies.read_letters(reply) if stage == "atomize" else replies.read_last_step(reply)) or "")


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
