"""What the page's row browser is given: a short line for every row, and the details that an opened row shows."""

from typing import Any

from tocad.data.letters import letters_of
from tocad.data.tasks import subject_of
from tocad.evals.analysis.diagnosis import first_wrong_call, first_wrong_letter, true_output
from tocad.evals.harness.run_folder import Json
from tocad.evals.report.series import Series
from tocad.signatures.tasks import LETTER_TASKS

_OUTPUTS = {"atomize": "letters", "manipulate": "edited"}
_CHECKS = {
    "atomize": "The model joins its spelling back into the word",
    "manipulate": "The model edits the letters alike when it is asked in another way",
    "reconstruct": "The model spells its answer back as the edited letters",
}
_COUNT_CHECK = "The model counts alike one by one and at once"


def line_of(series: Series, row: Json) -> dict[str, Any]:
    line = {
        "key": row["key"],
        "data": series.source,
        "word": subject_of(row),
        "model": series.model,
        "program": series.name,
        "task": row["task"],
        "expected": row["expected"],
        "answer": row["answer"],
        "outcome": row["status"].replace("_", " "),
        "verification": {True: "verified", False: "not verified", None: "not checked"}[row["verified"]],
        "stage": row["failed_stage"],
        "error": row["error_type"],
    }
    if row["status"] == "wrong":  # the answer before, at and after its first wrong letter
        letters, place = letters_of(row["answer"]), first_wrong_letter(row["expected"], row["answer"])
        line["parts"] = ["".join(part) for part in (letters[:place], letters[place : place + 1], letters[place + 1 :])]
    return line


def details_of(row: Json) -> dict[str, Any]:
    stages, failed = dict(row["stages"]), row["failed_stage"]
    checks = stages.pop("checks") if isinstance(stages.get("checks"), dict) else {}
    gave = stages.get(_OUTPUTS[failed]) if failed in _OUTPUTS else row["answer"]
    return {
        "question": row["question"],
        "outputs": stages,
        "checks": [[stage, _check_of(row, stage), bool(agreed)] for stage, agreed in checks.items()],
        "mistake": row["error_type"] and [gave, true_output(row, failed)],
        "wrongCall": first_wrong_call(row) if row["error_type"] else None,
        "failure": row["error"],
        "calls": [
            [call[key] for key in ("stage", "prompt", "question", "reply", "tokens_in", "tokens_out", "truncated")]
            for call in row["calls"]
        ],
    }


def _check_of(row: Json, stage: str) -> str:
    task = row["task"]
    if stage == "reconstruct" and row["stages"].get("route") == "tally":
        return _COUNT_CHECK
    return (
        _CHECKS[stage]
        if (task in LETTER_TASKS or "becomes" in row) and stage in _CHECKS
        else "The program confirms this step's output"
    )
