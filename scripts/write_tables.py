"""Writes the tables of the README and the docs from the rows in `results/`: python -m scripts.write_tables

A page asks for one of the report's tables, by its name, in a comment. The table stands below it:

    <!-- accuracy of cute cute-fs4: program, deletion, insertion -->

After `of` come folders of `results/`. After the colon come the columns to keep; without it, all are kept.
`probes` is one more table, of what each probe found. `output of RUN` fills the block of text below it with the table
that the run printed.
"""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from tocad.evals.harness.result import load_run
from tocad.evals.report.cells import Table
from tocad.evals.report.comparisons import findings_in
from tocad.evals.report.formats import markdown_grid
from tocad.evals.report.scores import score_tables
from tocad.evals.report.series import gather
from tocad.evals.report.tables import all_tables

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_OUTPUT = re.compile(r"(?P<comment><!-- output of (?P<run>\S+) -->\n```text\n)[^`]*")
_TABLE = re.compile(
    r"(?P<comment><!-- (?!output)(?P<name>\S+) of (?P<runs>[^:\n]+)(?:: (?P<columns>.+))? -->\n)(?:\|.*\n)*"
)


def with_current_tables(page: str) -> str:
    page = _OUTPUT.sub(lambda request: f"{request['comment']}{_output_of(request['run'])}\n", page)
    return _TABLE.sub(lambda request: f"{request['comment']}{markdown_grid(_table_for(request))}\n", page)


def _output_of(run: str) -> str:
    return load_run(ROOT / "results" / run).details.partition("Saved in")[0].strip()


def _table_for(request: re.Match[str]) -> Table:
    table = _tables_of(request["runs"])[request["name"]]
    header = request["columns"].split(", ") if request["columns"] else table.header
    places = list(map(table.header.index, header))
    return replace(table, header=header, lines=[[line[place] for place in places] for line in table.lines])


@cache
def _tables_of(runs: str) -> dict[str, Table]:
    series, probes = gather([ROOT / "results" / name for name in runs.split()])
    if probes:
        return {"probes": Table("probes", "", "", ["probe", "finding"], [[one.name, one.headline] for one in probes])}
    findings = findings_in([one for one in series if one.kind != "stages"])
    return {table.name: table for table in (*score_tables(series), *all_tables(series, findings))}


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(with_current_tables(path.read_text("utf-8")), "utf-8")
