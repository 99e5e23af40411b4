"""A run's figures, from its folder alone."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from tocad.data.letters import letters_of
from tocad.evals.analysis.statistics import wilson
from tocad.evals.harness.notes import notes_on
from tocad.evals.harness.schema import FORMAT, STATUSES
from tocad.evals.harness.store import Record, Run


def summarize(run: Run) -> Record:
    settings = run.settings
    results = []
    for program, described in settings["programs"].items():
        rows = sorted((row for row in run.rows if row["program"] == program), key=lambda row: row["index"])
        counted: set[str] = set()
        for task, n in settings["rows"]["per_task"].items():
            own = [row for row in rows if row["task"] == task]
            results.append(
                {"program": program, "shots": described["shots"], "optimizer": described["optimizer"], "task": task}
                | _outcomes(own, n)
                | _spending(own, counted, settings.get("price"))
            )
    return {
        "format": FORMAT,
        "complete": all(result["accuracy"] is not None for result in results),
        "model": settings["model"],
        "data": settings["data"],
        "results": results,
        "adaptations": settings.get("adaptations", []),
        "notes": notes_on(run),
    }


def is_repeated(row: Record) -> bool:
    return letters_of(row.get("word", "")).count(row.get("target", "")) > 1


def _outcomes(rows: list[Record], n: int) -> Record:
    statuses = Counter(row["status"] for row in rows)
    complete = sum(row["correct"] is not None for row in rows) == n  # a figure over fewer rows would mislead
    checked = [row for row in rows if row["verified"] is not None]
    return {
        "n": n,
        "accuracy": statuses["correct"] / n if complete else None,
        "interval": wilson(statuses["correct"], n) if complete else None,
        **{status: statuses[status] for status in STATUSES},
        "not_run": n - len(rows),
        "repeated_target": _tally(row for row in rows if is_repeated(row)),
        "verified": _tally(row for row in checked if row["verified"]) if checked else None,
    }


def _tally(rows: Iterable[Record]) -> Record:
    outcomes = [row["status"] == "correct" for row in rows]
    return {"n": len(outcomes), "correct": sum(outcomes)}


def _spending(rows: list[Record], counted: set[str], price: Any) -> Record:
    """Tokens count as requested. Time counts each reply once, at what it took when it was made."""
    calls = [call for row in rows for call in row["calls"]]
    distinct = {call["id"]: call for call in calls if call["id"] not in counted}
    counted.update(distinct)

    paid_in, paid_out = _total(distinct.values(), "tokens_in"), _total(distinct.values(), "tokens_out")
    known = price and paid_in is not None and paid_out is not None
    return {
        "requests": len(calls),
        "cached_requests": sum(call["cached"] for call in calls),
        "tokens_in": _total(calls, "tokens_in"),
        "tokens_out": _total(calls, "tokens_out"),
        "seconds": round(sum(call["seconds"] for call in distinct.values()), 2),
        "cost": (paid_in * price[0] + paid_out * price[1]) / 1e6 if known else None,
    }


def _total(calls: Iterable[Record], key: str) -> Any:
    """None if a server left a call's usage out."""
    counts = [call[key] for call in calls]
    return None if None in counts else sum(counts)
