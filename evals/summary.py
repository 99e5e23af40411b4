"""A run's figures, from its folder alone, and the table that shows them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from tocad.data.tasks import letters_of
from tocad.evals.statistics import wilson
from tocad.evals.store import FORMAT, Record, Run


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
    }


def is_repeated(row: Record) -> bool:
    return letters_of(row["word"]).count(row["target"]) > 1


def _outcomes(rows: list[Record], n: int) -> Record:
    statuses = Counter(row["status"] for row in rows)
    complete = len(rows) == n and not statuses["failed"]  # a figure over the other rows would mislead
    checked = [row for row in rows if row["verified"] is not None]
    return {
        "n": n,
        "accuracy": statuses["correct"] / n if complete else None,
        "interval": wilson(statuses["correct"], n) if complete else None,
        **{status: statuses[status] for status in ("correct", "wrong", "unreadable", "failed")},
        "not_run": n - len(rows),
        "repeated_target": _tally(row for row in rows if is_repeated(row)),
        "verified": _tally(row for row in checked if row["verified"]) if checked else None,
    }


def _tally(rows: Iterable[Record]) -> Record:
    outcomes = [row["status"] == "correct" for row in rows]
    return {"n": len(outcomes), "correct": sum(outcomes)}


def _spending(rows: list[Record], counted: set[str], price: Sequence[float] | None) -> Record:
    """Tokens count as requested. Time counts each reply once, at what it took when it was made."""
    calls = [call for row in rows for call in row["calls"]]
    distinct = {call["id"]: call for call in calls if call["id"] not in counted}
    counted.update(distinct)

    def cost(some: Iterable[Record]) -> float | None:
        return sum(c["tokens_in"] * price[0] + c["tokens_out"] * price[1] for c in some) / 1e6 if price else None

    return {
        "requests": len(calls),
        "cached_requests": sum(call["cached"] for call in calls),
        "tokens_in": sum(call["tokens_in"] for call in calls),
        "tokens_out": sum(call["tokens_out"] for call in calls),
        "seconds": round(sum(call["seconds"] for call in distinct.values()), 2),
        "cost": cost(distinct.values()),
    }


def label(result: Record) -> str:
    return f"{result['program']} ({result['optimizer']})" if result["optimizer"] else str(result["program"])


def model_label(model: Record) -> str:
    return f"{model['name']} ({model.get('dtype') or model.get('server')})"


def summary_table(summary: Record) -> list[list[str]]:
    """A header and one line per program and task. A column that no line fills is left out."""
    lines = [_cells(result) for result in summary["results"]]
    header = [name for name in lines[0] if any(line[name] for line in lines)]
    return [header, *([line[name] for name in header] for line in lines)]


def _cells(result: Record) -> dict[str, Any]:
    n, interval, verified = result["n"], result["interval"], result["verified"]
    return {
        "program": label(result),
        "shots": str(result["shots"]),
        "task": result["task"],
        "accuracy": f"{result['accuracy']:.3f}" if interval else "incomplete",
        "95% interval": f"{interval[0]:.2f}-{interval[1]:.2f}" if interval else "",
        "n": str(n),
        "unreadable": str(result["unreadable"] or ""),
        "failed": str(result["failed"] or ""),
        "not run": str(result["not_run"] or ""),
        "verified": f"{verified['n']} ({verified['correct']} right)" if verified else "",
        "calls/row": f"{result['requests'] / n:.1f}",
        "tokens in+out/row": f"{result['tokens_in'] / n:.0f}+{result['tokens_out'] / n:.0f}",
        "time": f"{result['seconds']:.0f} s",
        "cost": "" if result["cost"] is None else f"${result['cost']:.4f}",
    }


def aligned(table: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in table)
