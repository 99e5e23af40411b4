"""What the page's row browser is given: a short line for every row, and the details that an opened row shows."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import regex

from tocad.data.letters import letters_of
from tocad.data.tasks import subject_of
from tocad.evals.analysis.diagnosis import NO_PLAN, first_wrong_letter, true_output
from tocad.evals.harness.run_folder import Json
from tocad.evals.report.cells import grouped
from tocad.evals.report.series import Series
from tocad.signatures.tasks import KNOWN_TASKS, is_rule, worded_as

_OUTPUTS = {"atomize": "letters", "manipulate": "edited"}
_LONG_WORDING = 40  # characters; a shorter one is repeated in every line


def lines_of(series: Sequence[Series]) -> list[dict[str, Any]]:
    lines = [_line_of(one, row) for one in series for row in one.rows]
    for its in grouped(lines, "task"):
        shorter = what_differs({line["word"] for line in its})
        for line in (line for line in its if line["word"] in shorter):
            line["shown"] = shorter[line["word"]]
    return lines


def what_differs(texts: set[str]) -> dict[str, str]:
    """Each text without the whole words that all of them begin and end with. Empty if those are few."""
    start = _shared_start(list(texts))
    end = _shared_start([text.removeprefix(start)[::-1] for text in texts])[::-1]
    if len(texts) < 2 or len(start + end) < _LONG_WORDING:
        return {}
    before, after = "… " if start else "", " …" if end else ""
    return {text: before + text.removeprefix(start).removesuffix(end) + after for text in texts}


def _shared_start(texts: list[str]) -> str:
    columns = zip(*(regex.findall(r"\S*+\s|\S++", text) for text in (min(texts), max(texts))), strict=False)
    return "".join(word for word, _ in takewhile(lambda pair: pair[0] == pair[1] and pair[0][-1].isspace(), columns))


def _line_of(series: Series, row: Json) -> dict[str, Any]:
    line = {
        "key": row["key"],
        "run": row["run"],
        "data": series.source,
        "word": subject_of(row),
        "model": series.model,
        "program": series.name,
        "task": row["task"],
        "expected": row["expected"],
        "answer": row["answer"],
        "outcome": row["status"].replace("_", " "),
        "verification": {True: "verified", False: "not verified", None: "not checked"}[row["verified"]],
        "reading": None if "understood" not in row["stages"] else "a plan" if _plan_of(row) else NO_PLAN,
        "step": row["failed_step"],
        "error": row["error_type"],
    }
    if row["status"] == "wrong":  # the answer before, at and after its first wrong letter
        letters, place = letters_of(row["answer"]), first_wrong_letter(row["expected"], row["answer"])
        line["parts"] = ["".join(part) for part in (letters[:place], letters[place : place + 1], letters[place + 1 :])]
    return line


def details_of(row: Json) -> dict[str, Any]:
    stages, failed, ledger = row["stages"], row["failed_stage"], row.get("ledger")
    gave = stages.get(_OUTPUTS[failed]) if failed in _OUTPUTS else row["answer"]
    return {
        "question": row["question"],
        "plan": _plan_of(row),
        "reason": stages.get("reason"),
        "ledger": ledger,
        "outputs": {name: value for name, value in stages.items() if name not in ("understood", "reason")},
        "failedStage": {"name": failed, "output": gave, "expected": true_output(row, failed)} if failed else None,
        "failure": row["error"],
        "calls": [
            [call[key] for key in ("stage", "prompt", "question", "reply", "tokens_in", "tokens_out", "truncated")]
            for call in row["calls"]
        ],
    }


def _plan_of(row: Json) -> str:
    """The one that was read from its request, or else its task's, if it was run."""
    if isinstance(lines := row["stages"].get("understood"), list):
        return "\n".join(map(str, lines))
    task = KNOWN_TASKS.get(worded_as(row["task"], row))
    if not (row.get("ledger") and task and task.plan):
        return ""
    return f"{task}({', '.join(task.inputs)})" if is_rule(task) else task.plan.text
