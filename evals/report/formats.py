"""A table as Markdown, CSV and LaTeX. In each, a cell stays text."""

import csv
import io
import re
from collections.abc import Callable

from tabulate import tabulate

from tocad.evals.report.tables import Table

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
    """With a BOM, which Excel needs. A leading apostrophe keeps a spreadsheet from running a cell."""
    text = io.StringIO()
    for line in (table.header, *table.lines):
        csv.writer(text).writerow(f"'{cell}" if re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell for cell in line)
    return "\ufeff" + text.getvalue()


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
    header, *lines = (list(map(escape, line)) for line in (table.header, *table.lines))
    return tabulate(lines, header, style, disable_numparse=True)
