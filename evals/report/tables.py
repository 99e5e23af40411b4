"""The report's tables."""

from collections.abc import Sequence
from dataclasses import replace

from tocad.data.letters import letters_of
from tocad.evals.analysis import published
from tocad.evals.analysis.diagnosis import ERROR_TYPES, STAGES, has_repeated_target
from tocad.evals.harness.run_folder import Json
from tocad.evals.harness.summary import measured_in_words
from tocad.evals.report import beside, comparisons, tuning
from tocad.evals.report.cells import (
    BLANK,
    BRACKETS,
    INCOMPLETE,
    POOLING,
    Cell,
    Figure,
    Table,
    accuracy,
    count,
    dollars,
    grouped,
    number,
)
from tocad.evals.report.long_texts import words_table
from tocad.evals.report.scores import means_table, on_task, spread_note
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


def all_tables(series: Sequence[Series], findings: Sequence[comparisons.Finding]) -> list[Table]:
    programs = [one for one in series if one.kind != "stages"]
    tables = [
        comparisons.findings_table(findings),
        means_table(programs),
        _notes(series),
        _accuracy(programs),
        beside.paper_table(programs),
        *beside.benchmark_tables(programs),
        tuning.gains_table(programs),
        tuning.prompts_table(programs),
        comparisons.overall_table(programs),
        comparisons.paired_table(programs),
        comparisons.models_table(programs),
        _cost(programs),
        _errors(programs),
        _verified(programs),
        _lengths(programs),
        words_table(programs),
        _stages([one for one in series if one.kind == "stages"]),
        _runs(series),
    ]
    return [table for table in tables if table.lines]


def by_length(rows: Sequence[Json]) -> dict[str, list[Json]]:
    lengths = [len(letters_of(row.get("word", ""))) for row in rows]
    return {name: [row for row, n in zip(rows, lengths, strict=True) if n in span] for name, span in LENGTHS.items()}


def has_words(one: Series) -> bool:
    return any("word" in row for row in one.complete_rows())


def lengths_in(series: Sequence[Series]) -> list[str]:
    """The lengths up to the longest that occurs."""
    groups = by_length([row for one in series for row in one.complete_rows()])
    return list(groups)[: max((place + 1 for place, rows in enumerate(groups.values()) if rows), default=1)]


def _accuracy(series: Sequence[Series]) -> Table:
    tasks = list(dict.fromkeys(task for one in series for task in one.results))
    lines: list[list[Cell]] = [
        [one.model, one.name, number(one.shots), *(on_task(one, task) for task in tasks)] for one in series
    ]
    note = (
        f"The share of answers that are exactly right; an unreadable reply is wrong. {BRACKETS}{spread_note(series)} "
        "Shots are the most worked examples in one prompt. A task with rows still to run is incomplete."
    )
    header = ["model", "program", "shots", *tasks]
    if any(one.warning for one in series):  # a table is often copied without the notes
        header, lines = [*header, "warning"], [[*line, one.warning] for line, one in zip(lines, series, strict=True)]
    return Table("accuracy", "Accuracy", note, header, lines)


def _verified(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = []
    for one in series:
        if rows := [row for row in one.complete_rows() if row["verified"] is not None]:
            passed, rest = ([row for row in rows if row["verified"] is verdict] for verdict in (True, False))
            right = [row for row in rows if row["correct"]]
            figures = _share_verified(rows), accuracy(passed), accuracy(rest), _share_verified(right)
            lines.append([one.model, one.name, accuracy(rows), *figures])
    note = f"An answer is verified if the model's own checks agreed at every stage. {BRACKETS} {POOLING}"
    header = [
        "model",
        "program",
        "accuracy",
        "verified",
        "right when verified",
        "right when not",
        "verified when right",
    ]
    return Table("verified", "Self-checks", note, header, lines)


def _share_verified(rows: Sequence[Json]) -> Figure:
    """It opens the verified ones."""
    share = accuracy(row | {"correct": row["verified"]} for row in rows)
    return replace(share, rows=count([row for row in rows if row["verified"]]).rows)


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
        line += [number(one.spent("requests", per=right), 1) if right else BLANK]
        line += [number(one.spent("tokens_in", "tokens_out", per=right)) if right else BLANK]
        lines.append([*line, number(one.spent("seconds", per=n), 2)])
    money = ["dollars per 1,000 rows", "dollars per right answer"] if priced else []
    header = ["model", "program", "accuracy", *money, "calls per row", "tokens per row"]
    header += ["calls per right answer", "tokens per right answer"]
    note = (
        "Over all finished tasks. Tokens count as requested, in and out, though engines compute a shared prefix once. "
        "Money and time count a repeated call once. Money is known for runs that were given --price."
    )
    return Table("cost", "Cost", note, [*header, "seconds per row"], lines)


def _stages(series: Sequence[Series]) -> Table:
    shots = sorted({int(one.program.rpartition("@")[2]) for one in series})
    cells: dict[tuple[str, str, str], dict[int, Figure]] = {}
    for one in series:
        name, _, demos = one.program.rpartition("@")
        owner, _, stage = name.rpartition(" ")
        # Tasks share their words, and atomizing a word again is no new evidence.
        rows = [row | {"id": row["word"]} if stage == "atomize" else row for row in one.complete_rows()]
        source = ", ".join(filter(None, [owner, one.run.folder.name]))
        cells.setdefault((stage, one.model, source), {})[int(demos)] = accuracy(rows) if rows else INCOMPLETE
    for stage in dict.fromkeys(stage for stage, _, _ in cells):
        cells[stage, "not named", "the paper's Table 2"] = dict(
            enumerate(number(x, 3) for x in published.TABLE_2[stage])
        )
    in_order = sorted(cells, key=lambda key: list(STAGES).index(key[0]))
    lines: list[list[Cell]] = [[*key, *(cells[key].get(n, BLANK) for n in shots)] for key in in_order]
    header = ["stage", "model", "source", *(f"{n} demos" for n in shots)]
    note = "The stages spell the word, edit its letters and join them. Each is given its true input, over all tasks."
    return Table("stages", "Each stage alone", f"{note} {BRACKETS}", header, lines)


def _errors(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = []
    for one in series:
        by_step = grouped((row for row in one.rows if row["error_type"]), "failed_step")
        for wrong in sorted(by_step, key=len, reverse=True):
            kinds = ([row for row in wrong if row["error_type"] == kind] for kind in ERROR_TYPES)
            lines.append(
                [one.model, one.name, wrong[0]["failed_step"] or "not known", *map(count, kinds), count(wrong)]
            )
    header = ["model", "program", "first wrong step", *ERROR_TYPES, "total"]
    note = "Wrong rows, sorted by a rule from their answers. The step is known where a program reports its steps."
    return Table("errors", "Errors", note, header, lines)


def _lengths(series: Sequence[Series]) -> Table:
    names = lengths_in(series)
    lines: list[list[Cell]] = []
    for one in filter(has_words, series):
        groups, repeated = by_length(one.complete_rows()), filter(has_repeated_target, one.complete_rows())
        lines.append([one.model, one.name, *(accuracy(groups[name]) for name in names), accuracy(repeated)])
    header = ["model", "program", *(f"{name} letters" for name in names), "repeated target"]
    note = f"Over all tasks. A repeated target is a letter to edit that occurs more than once. {BRACKETS}"
    return Table("lengths", "Accuracy by word length", note, header, lines)


def _notes(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = [
        [one.model, folder, note] for folder, one in _by_folder(series).items() for note in one.notes
    ]
    note = "Where something other than the model explains a figure."
    return Table("notes", "Notes on the runs", note, ["model", "folder", "note"], lines)


def _by_folder(series: Sequence[Series]) -> dict[str, Series]:
    return {part.shown_folder: part for one in series for part in one.parts}


def _fingerprint(one: Series) -> str:
    return digest(sorted({record["id"] for record in one.run.records}))


def _runs(series: Sequence[Series]) -> Table:
    lines: list[list[Cell]] = [
        [folder, one.model, one.source, number(its["seed"]), _fingerprint(one), when]
        for folder, one in _by_folder(series).items()
        for its, when in [(one.run.settings, measured_in_words(one.summary["measured"]) or "not recorded")]
    ]
    note = "Where the figures come from. Runs with the same fingerprint have the same rows."
    return Table("runs", "Runs", note, ["folder", "model", "data", "seed", "fingerprint", "measured"], lines)
