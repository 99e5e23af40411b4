"""Our figures beside those that others have published."""

from collections.abc import Sequence

from tocad.data.tasks import PAPER_TASKS
from tocad.evals.analysis import published
from tocad.evals.report.cells import BRACKETS, Cell, Table, number
from tocad.evals.report.scores import on_task
from tocad.evals.report.series import Series

_IN_THE_PAPER = {"fs1": "fs1", "fs4": "fs4", "cot": "cot"} | dict.fromkeys(
    ("tocad", "tocad-paper", "tocad-plus"), "tocad"
)


def benchmark_tables(series: Sequence[Series]) -> list[Table]:
    lines: dict[str, list[list[Cell]]] = {}
    for task in dict.fromkeys(task for one in series for task in one.results):
        for one in series:
            if task in one.results and (name := published.benchmark_of(one.data_name, task)):
                best, whose = published.BENCHMARKS[name].best[task]
                line: list[Cell] = [task, one.model, one.short_name, whose, number(best, 3), on_task(one, task)]
                line.append(number(one.results[task]["requests"] / one.results[task]["runs"], 1))
                lines.setdefault(name, []).append(line)
    header = ["task", "model", "program", "published for", "published", "accuracy", "calls per row"]
    return [
        Table(
            f"published-{name}", f"Beside the best published on {its.title}", f"{its.protocol} {BRACKETS}", header, own
        )
        for name, its in published.BENCHMARKS.items()
        if (own := lines.get(name))
    ]


def paper_table(series: Sequence[Series]) -> Table:
    """Each of our programs stands above the paper's figures for the same method."""
    series = [one for one in series if one.results.keys() & PAPER_TASKS]
    lines: list[list[Cell]] = []
    for method in ("tocad", "cot", "fs4", "fs1"):
        ours = [one for one in series if _IN_THE_PAPER.get(one.program) == method]
        for one in ours:
            lines.append(["measured here", one.model, one.name, *(on_task(one, task) for task in PAPER_TASKS)])
            lines[-1].append(_likeness(one, method))
        for model, figures in published.TABLE_1.items() if ours or (series and method == "tocad") else ():
            lines.append(["the paper", model, method, *(number(value, 3) for value in figures[method]), ""])
    note = f"The paper's figures are as published in its Table 1, on all 1,000 CUTE rows of each task. {BRACKETS}"
    return Table("paper", "Beside the paper", note, ["source", "model", "program", *PAPER_TASKS, "compare with"], lines)


def _likeness(one: Series, method: str) -> str:
    differences = {
        "checks and retries": one.program == "tocad-plus",
        "worked examples": method == "tocad" and one.shots > 0,
        "tuned prompts": bool(one.optimizer),
        "other words": one.data_name.lower() != "cute",
    }
    unlike = ", ".join(name for name, differs in differences.items() if differs)
    return f"the paper's {method} rows" + (f"; ours has {unlike}" if unlike else "")
