"""A table as Markdown and CSV. In each, text stays text."""

import csv
import io
import re

from tabulate import tabulate

from tocad.evals.report.cells import Figure, Table
from tocad.terminal import printable


def as_markdown(table: Table) -> str:
    return f"## {printable(table.title)}\n\n{printable(table.note)}\n\n{markdown_grid(table)}\n"


def markdown_grid(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_<>&~$]|\](?=[(\[])", r"\\\g<0>", printable(" ".join(text.split()))).replace("|", r"\|")

    lines = [[escape(str(cell)) for cell in line] for line in table.lines]
    return tabulate(lines, list(map(escape, table.header)), "github", disable_numparse=True)


def as_csv(table: Table) -> str:
    """A column for each of a figure's numbers, and a BOM, which Excel needs."""
    columns: list[list[str | float]] = []
    for name, *cells in zip(table.header, *table.lines, strict=True):
        if figures := [cell for cell in cells if isinstance(cell, Figure)]:
            for part in dict.fromkeys(["", *(part for figure in figures for part in figure.numbers)]):
                numbers = (figure.numbers.get(part) for figure in figures)
                columns.append([_inert(f"{name}{part}"), *("" if one is None else one for one in numbers)])
        else:
            columns.append([_inert(str(cell)) for cell in (name, *cells)])
    text = io.StringIO()
    csv.writer(text).writerows(zip(*columns, strict=True))
    return "\ufeff" + text.getvalue()


def _inert(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a cell."""
    return f"'{printable(text)}" if re.match(r"\s*[=+\-@]", text) else printable(text)
