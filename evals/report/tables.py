"""The report's tables, as plain text cells."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from tocad.data.letters import letters_of
from tocad.data.tasks import PAPER_TASKS, TASKS
from tocad.evals.analysis import paper
from tocad.evals.analysis.diagnosis import ERROR_TYPES, STAGES
from tocad.evals.analysis.statistics import Paired, paired, share
from tocad.evals.harness.store import Record
from tocad.evals.harness.summary import is_repeated
from tocad.evals.harness.table import model_label
from tocad.evals.report.series import Series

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


@dataclass
class Table:
    name: str
    title: str
    note: str
    header: list[str]
    lines: list[list[str]]


def all_tables(series: Sequence[Series]) -> list[Table]:
    programs = [one for one in series if one.kind != "stages"]
    tables = [
        _accuracy(programs),
        _paper(programs),
        _paired(programs),
        _overall(programs),
        _verified(programs),
        _cost(programs),
        _stages([one for one in series if one.kind == "stages"]),
        _errors(programs),
        _lengths(programs),
        _runs(series),
    ]
    return [table for table in tables if table.lines]


def by_length(rows: Sequence[Record]) -> dict[str, list[Record]]:
    lengths = [len(letters_of(row.get("word", ""))) for row in rows]
    return {name: [row for row, n in zip(rows, lengths, strict=True) if n in span] for name, span in LENGTHS.items()}


def lengths_in(series: Sequence[Series]) -> list[str]:
    """The lengths up to the longest that occurs."""
    groups = by_length([row for one in series for row in one.complete_rows()])
    return list(groups)[: max((place + 1 for place, rows in enumerate(groups.values()) if rows), default=1)]


def _share(rows: Iterable[Record]) -> str:
    outcomes = [row["correct"] for row in rows]
    return f"{share(sum(outcomes), len(outcomes))} n={len(outcomes)}" if outcomes else ""


def _accuracy(series: Sequence[Series]) -> Table:
    tasks = list(dict.fromkeys(task for one in series for task in one.results))

    def cell(one: Series, task: str) -> str:
        return (_share(one.complete_rows(task)) or "incomplete") if task in one.results else ""

    lines = [
        [one.name, str(next(iter(one.results.values()))["shots"]), *(cell(one, t) for t in tasks)] for one in series
    ]
    note = "Exact match, with 95% Wilson intervals. Unreadable replies count as wrong."
    return Table("accuracy", "Accuracy (the paper's Table 1)", note, ["program", "shots", *tasks], lines)


def _paper(series: Sequence[Series]) -> Table:
    lines = [
        [model, *(" / ".join(f"{value:.3f}" for value in values) for values in programs.values())]
        for model, programs in paper.TABLE_1.items()
        if series
    ]
    note = f"As published, on other models and all of CUTE: {' / '.join(PAPER_TASKS)}. Not measured here."
    return Table("paper", "The paper's figures (other models)", note, ["other model", *paper.TABLE_1["GPT-3.5"]], lines)


def _paired(series: Sequence[Series]) -> Table:
    lines, unpaired = [], 0
    for first, second in combinations(series, 2):
        if "ablation" in (first.kind, second.kind) and not (first.run is second.run and first.program == "tocad-plus"):
            continue
        for task in (task for task in first.results if task in second.results):
            if (test := _compared(first, second, task)) is None:
                unpaired += 1
                continue
            counts = map(str, (len(first.complete_rows(task)), test.wins, test.losses))
            lines.append([first.name, second.name, task, _difference(test), *counts, f"{test.p:.2g}"])
    note = "First minus second on the very same rows, with a 95% interval and the exact McNemar test (uncorrected)."
    if unpaired:
        note += f" Not paired: {unpaired} comparisons whose rows differ or are incomplete."
        lines = lines or [["none", *[""] * 7]]
    header = ["first", "second", "task", "difference", "n", "only first right", "only second right", "p"]
    return Table("paired", "Paired differences", note, header, lines)


def _overall(series: Sequence[Series]) -> Table:
    whole = [one for one in series if len(one.results) > 1 and all(map(one.complete_rows, one.results))]
    lines = []
    for place, one in enumerate(whole):
        comparisons = (
            [earlier.name, _difference(test), f"{test.p:.2g}"]
            for earlier in whole[:place]
            if earlier.run.settings["model"] == one.run.settings["model"] and (test := _compared(one, earlier))
        )
        lines.append([one.name, _share(one.complete_rows()), *next(comparisons, ["", "", ""])])
    note = (
        "Each program less the first one on its model that has the very same rows. "
        "Tasks may share their words, so these intervals can be a little narrow."
    )
    return Table("overall", "All tasks together", note, ["program", "accuracy", "against", "difference", "p"], lines)


def _compared(first: Series, second: Series, task: str | None = None) -> Paired | None:
    """None unless both have finished the very same rows."""
    ours, theirs = (sorted(one.complete_rows(task), key=_question) for one in (first, second))
    if not ours or list(map(_question, ours)) != list(map(_question, theirs)):
        return None
    return paired([row["correct"] for row in ours], [row["correct"] for row in theirs])


def _difference(test: Paired) -> str:
    return f"{test.difference:+.2f} [{test.low:+.2f}, {test.high:+.2f}]"


def _question(row: Record) -> list[str]:
    inputs = TASKS[row["task"]].inputs if row["task"] in TASKS else ()
    return [row[name] for name in ("task", *inputs, "expected")]


def _verified(series: Sequence[Series]) -> Table:
    lines = []
    for one in series:
        if rows := [row for row in one.complete_rows() if row["verified"] is not None]:
            passed = [row for row in rows if row["verified"]]
            rest = _share(row for row in rows if not row["verified"])
            lines.append([one.name, f"{share(len(passed), len(rows))} n={len(rows)}", _share(passed), rest])
    header = ["program", "verified", "right when verified", "right when not"]
    return Table("verified", "Self-checks", "Over all tasks.", header, lines)


def _cost(series: Sequence[Series]) -> Table:
    lines = []
    for one in series:
        n = len(one.rows) or 1
        line = [one.name]
        for key, decimals in (("requests", 1), ("tokens_in", 0), ("tokens_out", 0), ("seconds", 2)):
            values = [result[key] for result in one.results.values()]
            line.append("unknown" if None in values else f"{sum(values) / n:.{decimals}f}")
        lines.append(line)
    note = "Means per row. Tokens count as requested, although engines compute a shared prefix once."
    return Table("cost", "Cost", note, ["program", "calls", "tokens in", "tokens out", "seconds"], lines)


def _stages(series: Sequence[Series]) -> Table:
    shots = sorted({int(one.program.rpartition("@")[2]) for one in series})
    cells: dict[tuple[str, str], dict[int, str]] = {}
    for one in series:
        name, _, count = one.program.rpartition("@")
        owner, _, stage = name.rpartition(" ")
        # Tasks share their words, and atomizing a word again is no new evidence.
        rows = {row["word"] if stage == "atomize" else row["index"]: row for row in one.complete_rows()}
        source = ", ".join(filter(None, [owner, one.run.settings["model"]["name"], one.run.folder.name]))
        cells.setdefault((stage, source), {})[int(count)] = _share(rows.values()) or "incomplete"
    for stage in dict.fromkeys(stage for stage, _ in cells):
        cells[stage, "the paper (other model)"] = {n: f"{value:.3f}" for n, value in enumerate(paper.TABLE_2[stage])}
    lines = [[*key, *(cells[key].get(n, "") for n in shots)] for key in sorted(cells, key=lambda k: STAGES.index(k[0]))]
    header = ["stage", "source", *(f"{n} demos" for n in shots)]
    return Table("stages", "Each stage alone (Table 2)", "On true inputs, over all tasks.", header, lines)


def _errors(series: Sequence[Series]) -> Table:
    lines = []
    for one in series:
        counts = Counter((row["failed_stage"], row["error_type"]) for row in one.rows if row["error_type"])
        for stage in (*STAGES, None):
            if total := sum(counts[stage, kind] for kind in ERROR_TYPES):
                lines.append(
                    [one.name, stage or "no stages", *(str(counts[stage, k]) for k in ERROR_TYPES), str(total)]
                )
    header = ["program", "first failed stage", *ERROR_TYPES, "total"]
    return Table("errors", "Errors (Table 3)", "Wrong rows, typed by rule from their answers.", header, lines)


def _lengths(series: Sequence[Series]) -> Table:
    names = lengths_in(series)
    lines = [
        [one.name, *map(_share, map(by_length(rows).__getitem__, names)), _share(filter(is_repeated, rows))]
        for one in series
        if (rows := one.complete_rows())
    ]
    header = ["program", *(f"{name} letters" for name in names), "repeated target"]
    return Table("lengths", "Accuracy by word length", "Over all tasks.", header, lines)


def _runs(series: Sequence[Series]) -> Table:
    lines = [
        [
            str(run.folder),
            model_label(run.settings["model"]),
            str(run.settings["data"]["source"]),
            str(run.settings["seed"]),
            run.settings["rows"]["fingerprint"],
        ]
        for run in {one.run.folder: one.run for one in series}.values()
    ]
    return Table("runs", "Runs", "Where the figures come from.", ["folder", "model", "data", "seed", "rows"], lines)
