"""The report's tables."""

from collections import Counter
from collections.abc import Sequence

from tocad.data.letters import letters_of
from tocad.data.tasks import PAPER_TASKS
from tocad.evals.analysis import paper
from tocad.evals.analysis.diagnosis import ERROR_TYPES, STAGES, has_repeated_target
from tocad.evals.harness.run_folder import Json
from tocad.evals.report import comparisons
from tocad.evals.report.cells import BLANK, INCOMPLETE, Cell, Figure, Table, accuracy, dollars, number
from tocad.evals.report.series import Series
from tocad.files import digest

LENGTHS = {
    "1-4": range(1, 5),
    "5-6": range(5, 7),
    "7-8": range(7, 9),
    "9-11": range(9, 12),
    "12-16": range(12, 17),
    "17-24": range(17, 25),
    "25-32": range(25, 33),
    "33+": range(33, 10**6),
}
_BRACKETS = "Brackets hold the 95% Wilson interval, and n is the number of rows."
_IN_THE_PAPER = {"fs1": "fs1", "fs4": "fs4", "cot": "cot"} | dict.fromkeys(
    ("tocad", "tocad-paper", "tocad-plus"), "tocad"
)


def all_tables(series: Sequence[Series], findings: Sequence[comparisons.Finding]) -> list[Table]:
    programs = [one for one in series if one.kind != "stages"]
    tables = [
        _notes(series),
        comparisons.findings_table(findings),
        _accuracy(programs),
        _paper(programs),
        comparisons.optimizers_table(programs),
        comparisons.overall_table(programs),
        comparisons.paired_table(programs),
        comparisons.models_table(programs),
        _cost(programs),
        _errors(programs),
        _verified(programs),
        _lengths(programs),
        _stages([one for one in series if one.kind == "stages"]),
        _runs(series),
    ]
    return [table for table in tables if table.lines]


def by_length(rows: Sequence[Json]) -> dict[str, list[Json]]:
    lengths = [len(letters_of(row.get("word", ""))) for row in rows]
    return {name: [row for row, n in zip(rows, lengths, strict=True) if n in span] for name, span in LENGTHS.items()}


def lengths_in(series: Sequence[Series]) -> list[str]:
    """The lengths up to the longest that occurs."""
    groups = by_length([row for one in series for row in one.complete_rows()])
    return list(groups)[: max((place + 1 for place, rows in enumerate(groups.values()) if rows), default=1)]


def on_task(one: Series, task: str) -> Figure:
    if task not in one.results:
        return BLANK
    return accuracy(rows) if (rows := one.complete_rows(task)) else INCOMPLETE


def _accuracy(series: Sequence[Series]) -> Table:
    tasks = list(dict.fromkeys(task for one in series for task in one.results))
    lines: list[list[Cell]] = [
        [one.model, one.name, number(one.shots), *(on_task(one, task) for task in tasks)] for one in series
    ]
    note = (
        f"The share of answers that are exactly right; an unreadable reply is wrong. {_BRACKETS} "
        "Shots are the most worked examples in one prompt. A task with rows still to run is incomplete."
    )
    header = ["model", "program", "shots", *tasks]
    if any(one.warning for one in series):  # a table is often copied without the notes
        header, lines = [*header, "warning"], [[*line, one.warning] for line, one in zip(lines, series, strict=True)]
    return Table("accuracy", "Accuracy", note, header, lines)


def _paper(series: Sequence[Series]) -> Table:
    """Each of our programs stands above the paper's figures for the same method."""
    lines: list[list[Cell]] = []
    for method in ("tocad", "cot", "fs4", "fs1"):
        ours = [one for one in series if _IN_THE_PAPER.get(one.program) == method and one.results.keys() & PAPER_TASKS]
        for one in ours:
            lines.append(["measured here", one.model, one.name, *(on_task(one, task) for task in PAPER_TASKS)])
            lines[-1].append(_likeness(one, method))
        for model, figures in paper.TABLE_1.items() if ours or (series and method == "tocad") else ():
            lines.append(["the paper", model, method, *(number(value, 3) for value in figures[method]), ""])
    note = f"The paper's figures are as published in its Table 1, on all 1,000 CUTE rows of each task. {_BRACKETS}"
    return Table("paper", "Beside the paper", note, ["source", "model", "program", *PAPER_TASKS, "compare with"], lines)


def _likeness(one: Series, method: str) -> str:
    differences = {
        "checks and retries": one.program == "tocad-plus",
        "worked examples": method == "tocad" and one.shots > 0,
        "tuned prompts": bool(one.optimizer),
        "other words": one.source.lower() != "cute",
    }
    unlike = ", ".join(name for name, differs in differences.items() if differs)
    return f"the paper's {method} rows" + (f"; ours has {unlike}" if unlike else "")


def _verified(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = []
    for one in series:
        if rows := [row for row in one.complete_rows() if row["verified"] is not None]:
            passed, rest = ([row for row in rows if row["verified"] is verdict] for verdict in (True, False))
            share = accuracy(row | {"correct": row["verified"]} for row in rows)
            lines.append([one.model, one.name, share, accuracy(passed), accuracy(rest)])
    note = f"An answer is verified if the model's own checks agreed at every stage. Over all tasks. {_BRACKETS}"
    header = ["model", "program", "verified", "right when verified", "right when not"]
    return Table("verified", "Self-checks", note, header, lines)


def _cost(series: Sequence[Series]) -> Table:
    priced = any(one.spent("cost") is not None for one in series)
    lines: list[list[Cell]] = []
    for one in filter(Series.complete_rows, series):
        n, right = len(one.complete_rows()), sum(row["correct"] for row in one.complete_rows())
        line: list[Cell] = [one.model, one.name, accuracy(one.complete_rows())]
        if priced:
            line += [
                dollars(one.spent("cost", per=n / 1000)),
                dollars(one.spent("cost", per=right)) if right else BLANK,
            ]
        line += [number(one.spent("requests", per=n), 1), number(one.spent("tokens_in", "tokens_out", per=n))]
        line += [number(one.spent("tokens_in", "tokens_out", per=right)) if right else BLANK]
        lines.append([*line, number(one.spent("seconds", per=n), 2)])
    money = ["dollars per 1,000 rows", "dollars per right answer"] if priced else []
    header = ["model", "program", "accuracy", *money, "calls per row", "tokens per row", "tokens per right answer"]
    note = (
        "Over all finished tasks. Tokens count as requested, in and out, though engines compute a shared prefix once. "
        "Money and time count a repeated call once. Money is known for runs that were given --price."
    )
    return Table("cost", "Cost", note, [*header, "seconds per row"], lines)


def _stages(series: Sequence[Series]) -> Table:
    shots = sorted({int(one.program.rpartition("@")[2]) for one in series})
    cells: dict[tuple[str, str, str], dict[int, Figure]] = {}
    for one in series:
        name, _, count = one.program.rpartition("@")
        owner, _, stage = name.rpartition(" ")
        # Tasks share their words, and atomizing a word again is no new evidence.
        rows = [row | {"id": row["word"]} if stage == "atomize" else row for row in one.complete_rows()]
        source = ", ".join(filter(None, [owner, one.run.folder.name]))
        cells.setdefault((stage, one.model, source), {})[int(count)] = accuracy(rows) if rows else INCOMPLETE
    for stage in dict.fromkeys(stage for stage, _, _ in cells):
        cells[stage, "not named", "the paper's Table 2"] = dict(enumerate(number(x, 3) for x in paper.TABLE_2[stage]))
    in_order = sorted(cells, key=lambda key: STAGES.index(key[0]))
    lines: list[list[Cell]] = [[*key, *(cells[key].get(n, BLANK) for n in shots)] for key in in_order]
    header = ["stage", "model", "source", *(f"{n} demos" for n in shots)]
    return Table("stages", "Each stage alone", f"On true inputs, over all tasks. {_BRACKETS}", header, lines)


def _errors(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = []
    for one in series:
        counts = Counter((row["failed_stage"], row["error_type"]) for row in one.rows if row["error_type"])
        for stage in (*STAGES, None):
            if any(kinds := [counts[stage, kind] for kind in ERROR_TYPES]):
                lines.append([one.model, one.name, stage or "not known", *map(number, [*kinds, sum(kinds)])])
    header = ["model", "program", "first failed stage", *ERROR_TYPES, "total"]
    note = "Wrong rows, sorted by a rule from their answers. The stage is known for programs that report their stages."
    return Table("errors", "Errors", note, header, lines)


def _lengths(series: Sequence[Series]) -> Table:
    names = lengths_in(series)
    lines: list[list[Cell]] = []
    for one in filter(Series.complete_rows, series):
        groups, repeated = by_length(one.complete_rows()), filter(has_repeated_target, one.complete_rows())
        lines.append([one.model, one.name, *(accuracy(groups[name]) for name in names), accuracy(repeated)])
    header = ["model", "program", *(f"{name} letters" for name in names), "repeated target"]
    note = f"Over all tasks. A repeated target is a letter to edit that occurs more than once. {_BRACKETS}"
    return Table("lengths", "Accuracy by word length", note, header, lines)


def _notes(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = [
        [one.model, str(folder), note]
        for folder, one in {one.run.folder: one for one in series}.items()
        for note in one.notes
    ]
    note = "Where something other than the model explains a figure."
    return Table("notes", "Notes on the runs", note, ["model", "folder", "note"], lines)


def _fingerprint(one: Series) -> str:
    return digest(sorted({record["id"] for record in one.run.records}))


def _runs(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = [
        [str(folder), one.model, one.source, number(its["seed"]), _fingerprint(one)]
        for folder, one in {one.run.folder: one for one in series}.items()
        for its in [one.run.settings]
    ]
    note = "Where the figures come from. Runs with the same fingerprint have the same rows."
    return Table("runs", "Runs", note, ["folder", "model", "data", "seed", "fingerprint"], lines)
