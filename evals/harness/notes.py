"""What a reader must know beside a score: when something other than the model explains it, and the remedy."""

from collections import Counter

from tocad.evals.harness.schema import is_final
from tocad.evals.harness.store import Record, Run
from tocad.programs.calls.replies import read_answer

_ROOM = "Raise the limit with --max-tokens N, or turn thinking off (--reasoning none, or the server's own switch)"
_CAUSES = {
    "thinking": f"were cut off while the model was thinking, and count as wrong. {_ROOM}",
    "cut_off": "were cut off at the token limit, and count as wrong. If the replies are only long, raise it with "
    "--max-tokens N",
    "filtered": "were stopped by the server's content filter, and count as wrong. Relax the filter to score them",
    "aborted": "were aborted by the server, so there is no score. Look at its log, or lower --concurrency, and resume",
    "failed": "had a call that failed, so there is no score. Resume to try them again",
    "raised": "failed in the program, and count as wrong",
    "unread": "would be right if the program passed its reply through tocad.read_answer",
}


def notes_on(run: Run) -> list[str]:
    notes, total = [], sum(run.settings["rows"]["per_task"].values())
    for program in run.settings["programs"]:
        causes: dict[str | None, list[Record]] = {}
        for row in run.rows:
            if row["program"] == program:
                causes.setdefault(_cause(row), []).append(row)
        for cause, meaning in _CAUSES.items():
            if rows := causes.get(cause):
                example = f" ({rows[0]['error']:.300})" if rows[0]["error"] else ""
                notes.append(f"{program}: {len(rows):,} of {total:,} rows {meaning}{example}.")
    calls = [call for row in run.rows for call in row["calls"]]
    for name, count in Counter(call["served_by"] for call in calls if call["served_by"]).most_common(5):
        notes.append(f"{count:,} of {len(calls):,} replies came from {name}, not from {run.settings['model']['name']}.")
    if cached := sum(call["cached"] for call in calls):
        notes.append(f"{cached:,} replies came from the cache, free. Time and cost are those of making them.")
    if adaptations := run.settings.get("adaptations"):
        notes.append(f"Requests were adapted: {', '.join(adaptations)}.")
    return notes


def problem_in(run: Run) -> str | None:
    if failed := [row for row in run.rows if not is_final(row)]:
        verdict = "the run is incomplete" if any(row["correct"] is None for row in failed) else "the program raised"
        return f"{verdict}: {len(failed)} rows failed ({failed[0]['error']:.400})"
    causes = Counter(map(_cause, run.rows))
    if causes["thinking"] > len(run.rows) / 2:
        return f"most replies were cut off while the model was thinking, so the score is not the model's. {_ROOM}"
    if causes["thinking"] + causes["cut_off"] + causes["filtered"] == len(run.rows):
        return "every row was cut off or filtered, so the score is not the model's: see the note under the table"
    return None


def _cause(row: Record) -> str | None:
    if row["status"] == "cut_off" and any(call["finish"] == "thinking" for call in row["calls"]):
        return "thinking"
    if row["status"] == "failed" and row["correct"] is not None:
        return "raised"
    if row["status"] == "wrong" and read_answer(row["answer"]) == row["expected"]:
        return "unread"
    return row["status"] if row["status"] in _CAUSES else None
