"""The table that shows one or more runs' summaries."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean

from tocad.evals.analysis.statistics import rounded
from tocad.evals.harness.store import Record
from tocad.terminal import aligned, printable

_SETBACKS = ("unreadable", "cut_off", "filtered", "aborted", "failed", "not_run")


def label(result: Record) -> str:
    return f"{result['program']} ({result['optimizer']})" if result["optimizer"] else str(result["program"])


def model_label(model: Record) -> str:
    details = [model.get("dtype") or model.get("server"), model.get("reasoning") and f"reasoning {model['reasoning']}"]
    return f"{model['name']} ({', '.join(filter(None, details))})" if any(details) else str(model["name"])


def model_names(models: Sequence[Record]) -> list[str]:
    """As short as still tells them apart."""
    for names in ([model["name"] for model in models], list(map(model_label, models))):
        if len(set(names)) == len(names):
            return names
    return [f"{name} #{place}" for place, name in enumerate(names, 1)]


def describe_summaries(summaries: Sequence[Record]) -> str:
    """One line per model, program and task, then the notes. A column that no line fills is left out."""
    models = [summary["model"] for summary in summaries]
    names = model_names(models) if len(models) > 1 else [""]
    named = list(zip(names, summaries, strict=True))
    lines = [{"model": name, **_cells(result)} for name, summary in named for result in summary["results"]]
    header = [column for column in lines[0] if any(line[column] for line in lines)]
    table = aligned([header, *([line[column] for column in header] for line in lines)])
    notes = [f"{name}: {note}" if name else note for name, summary in named for note in summary["notes"]]
    means = [f"{name}: {mean}" if name else mean for name, summary in named for mean in _means(summary["results"])]
    title = f"{', '.join(map(model_label, models))} on {summaries[0]['data']['source']}"
    return printable("\n".join([title, "", table, "", *means, *notes]))


def _means(results: Sequence[Record]) -> Iterator[str]:
    """Over more than the paper's three tasks, each counting alike."""
    for name, group in groupby(results, label):
        accuracies = [result["accuracy"] for result in group]
        if len(accuracies) > 3 and None not in accuracies:
            yield f"{name}: a mean of {rounded(fmean(accuracies), 3)} over {len(accuracies)} tasks"


def _cells(result: Record) -> dict[str, str]:
    n, interval, verified = result["n"], result["interval"], result["verified"]
    counted = result["tokens_in"] is not None and result["tokens_out"] is not None
    return {
        "program": label(result),
        "shots": str(result["shots"]),
        "task": result["task"],
        "accuracy": rounded(result["accuracy"], 3) if interval else "incomplete",
        "95% interval": "-".join(rounded(end, 2) for end in interval) if interval else "",
        "n": str(n),
        **{name.replace("_", " "): str(result[name] or "") for name in _SETBACKS},
        "verified": f"{verified['n']} ({verified['correct']} right)" if verified else "",
        "calls/row": f"{result['requests'] / n:.1f}",
        "tokens in+out/row": f"{result['tokens_in'] / n:.0f}+{result['tokens_out'] / n:.0f}" if counted else "unknown",
        "time": f"{result['seconds']:.0f} s",
        "cost": f"${result['cost']:.4f}" if result["cost"] is not None else "" if counted else "unknown",
    }
