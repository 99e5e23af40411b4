"""A table as Markdown, CSV and LaTeX. In each, text stays text."""

import csv
import io
import re
from collections.abc import Callable

from tabulate import tabulate

from tocad.evals.report.cells import Figure, Table

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break, a bare [ would open an argument
    "]": "{]}",
    "*": "{*}",
}


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_<>&~$]|\](?=[(\[])", r"\\\g<0>", " ".join(text.split())).replace("|", r"\|")

    return f"## {table.title}\n\n{table.note}\n\n{_laid_out(table, escape, 'github')}\n"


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
    return f"'{text}" if re.match(r"\s*[=+\-@]|[\t\r]", text) else text


def as_latex(table: Table) -> str:
    """Needs the booktabs package."""

    def escape(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(_LATEX))

    # tabulate's own booktabs format escapes too little, so its raw one gets the rules afterwards.
    top, middle, bottom, end = _laid_out(table, escape, "latex_raw").split(r"\hline")
    caption = rf"\caption{{{escape(table.title)}. {escape(table.note)}}}"
    body = rf"{top}\toprule{middle}\midrule{bottom}\bottomrule{end}"
    return "\n".join([r"\begin{table}\centering\small", caption, body, "\\end{table}\n"])


def _laid_out(table: Table, escape: Callable[[str], str], style: str) -> str:
    lines = [[escape(str(cell)) for cell in line] for line in table.lines]
    return tabulate(lines, list(map(escape, table.header)), style, disable_numparse=True)
