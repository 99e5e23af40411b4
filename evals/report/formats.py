"""A table as Markdown, CSV and LaTeX. In each, a cell stays text."""

import csv
import io
import re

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
    def line(cells: list[str]) -> str:
        escaped = (re.sub(r"[\\`*_<>|&~$]|\](?=[(\[])", r"\\\g<0>", " ".join(cell.split())) for cell in cells)
        return f"| {' | '.join(escaped)} |\n"

    rule = "|" + "---|" * len(table.header) + "\n"
    return f"## {table.title}\n\n{table.note}\n\n{line(table.header)}{rule}{''.join(map(line, table.lines))}"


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

    header, *lines = (" & ".join(map(escape, line)) + r" \\" for line in (table.header, *table.lines))
    return "\n".join(
        [
            r"\begin{table}\centering\small",
            rf"\caption{{{escape(table.title)}. {escape(table.note)}}}",
            rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
            *(r"\toprule", header, r"\midrule", *lines, r"\bottomrule"),
            "\\end{tabular}\n\\end{table}\n",
        ]
    )
