"""A table as LaTeX that fits a paper's page in its usual type: text wraps, and a large table comes in parts.

It needs the booktabs and array packages. Lengths are in points, for `\\small` in a 10-point document.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from tocad.evals.report.cells import Cell, Figure, Table
from tocad.terminal import printable

COLUMN, PAGE = 215, 340  # a little under a column of two, and under the narrowest one-column page, `article`'s
_GAP = 8
_LONGEST_WORD = 90  # a longer one may be broken
_WIDTHS = dict.fromkeys("ijlft.,:;'![] ", 3.7) | dict.fromkeys("mwMW%@+=<>&#", 9.6)
_MOST_WAITING = 10  # parts; LaTeX holds only so many floats back
_MOST_LINES = 40  # of text in a part, with its caption
_ESCAPES = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break, a bare [ would open an argument
    "]": "{]}",
    "*": "{*}",
    " ": "~",  # inside an interval
}
_ESCAPING = str.maketrans(_ESCAPES)


def as_latex(table: Table) -> str:
    table = _with_constants_in_the_note(table)
    blocks = [(block, _fitted_widths(block)) for block in _blocks_of_columns(table)]
    parts = [(part, widths) for block, widths in blocks for part in _blocks_of_lines(block, widths)]
    return "\n".join(_float(part, widths, number) for number, (part, widths) in enumerate(parts, 1))


def _with_constants_in_the_note(table: Table) -> Table:
    """A text that every line has, such as the only model, is said once."""
    if len(table.lines) < 2:
        return table
    columns = list(zip(*table.lines, strict=True))
    constant = [n for n, cells in enumerate(columns) if isinstance(cells[0], str) and len(set(map(str, cells))) == 1]
    said = "".join(f" {table.header[n].capitalize()}: {columns[n][0]}." for n in constant if columns[n][0])
    kept = [n for n in range(len(columns)) if n not in constant]
    return replace(_with_columns(table, kept), note=table.note + said) if kept else table


def _blocks_of_columns(table: Table) -> Iterator[Table]:
    """Each block repeats the text columns at the left, which say whose figures they are."""
    widths = _narrowest(table)
    names = next((n for n, cell in enumerate(table.lines[0]) if isinstance(cell, Figure)), len(widths))
    block = list(range(names))
    for place in range(names, len(widths)):
        if len(block) > names and _total([widths[n] for n in (*block, place)]) > PAGE:
            yield _with_columns(table, block)
            block = list(range(names))
        block.append(place)
    yield _with_columns(table, block)


def _blocks_of_lines(table: Table, widths: Sequence[int]) -> Iterator[Table]:
    lines: list[list[Cell]] = []
    heading = max(map(_height, table.header, widths))
    height = heading + _height(f"{table.title}. {table.note}", COLUMN if _total(widths) <= COLUMN else PAGE)
    for line in table.lines:
        its_height = max(map(_height, line, widths))
        if lines and height + its_height > _MOST_LINES:
            yield replace(table, lines=lines)
            lines, height = [], heading + 1
        lines.append(line)
        height += its_height
    yield replace(table, lines=lines)


def _float(table: Table, widths: Sequence[int], number: int) -> str:
    kind = "table" if _total(widths) <= COLUMN else "table*"
    caption = f"{table.title}. {table.note}" if number == 1 else f"{table.title}, continued."
    columns = "".join(rf">{{\raggedright\arraybackslash}}p{{{width}pt}}" for width in widths)
    cells: list[Sequence[Cell]] = [table.header, *table.lines]
    header, *lines = (" & ".join(map(_written, line, widths)) + r" \\" for line in cells)
    return "\n".join(
        [
            rf"\begin{{{kind}}}[tp]\centering\small\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}",
            rf"\caption{{\raggedright {_written(caption, COLUMN)}}}\smallskip",
            rf"\label{{tab:{table.name}{f':part{number}' if number > 1 else ''}}}",
            rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
            *(r"\toprule", header, r"\midrule", *lines, r"\bottomrule"),
            r"\end{tabular}",
            rf"\end{{{kind}}}" + r"\clearpage" * (number % _MOST_WAITING == 0),
            "",
        ]
    )


def _fitted_widths(table: Table) -> list[int]:
    """As little wrapping as the page allows."""
    widths = _narrowest(table)
    while _total(widths) > PAGE:  # then names are broken
        widths[widths.index(max(widths))] -= 1
    columns = zip(*table.lines, strict=True)
    lacking = [
        max(0, *(_width(str(cell)) - width for cell in cells)) for cells, width in zip(columns, widths, strict=True)
    ]
    for place in sorted(range(len(widths)), key=lacking.__getitem__):
        widths[place] += min(lacking[place], PAGE - _total(widths))
    return widths


def _narrowest(table: Table) -> list[int]:
    """Each column's width if its cells wrap at every space."""
    columns = zip(table.header, *table.lines, strict=True)
    return [min(_LONGEST_WORD, max(_width(word) for cell in cells for word in _words(cell))) for cells in columns]


def _words(cell: Cell) -> list[str]:
    """An interval is one word."""
    text = " ".join(printable(str(cell)).split())
    return re.findall(r"\[.*?\]|\S+" if isinstance(cell, Figure) else r"\S+", text) or [""]


def _pieces(word: str, width: int) -> list[str]:
    """A word that is wider than its column is broken after its marks, and if need be anywhere."""
    if _width(word) <= width:
        return [word]
    parts = re.findall(r"[^/_,-]+[/_,-]*|.", word)
    return [piece for part in parts for piece in ([part] if _width(part) <= width else part)]


def _height(cell: Cell, width: int) -> int:
    lines, taken = 1, 0
    for piece in (piece for word in _words(cell) for piece in (*_pieces(word, width), " ")):
        if taken + _width(piece) > width and piece != " ":
            lines, taken = lines + 1, 0
        taken += _width(piece)
    return lines


def _written(cell: Cell, width: int) -> str:
    words = [
        r"\allowbreak{}".join(piece.translate(_ESCAPING) for piece in _pieces(word, width)) for word in _words(cell)
    ]
    if isinstance(cell, Figure) and cell.is_best:
        words[0] = rf"\textbf{{{words[0]}}}"
    return " ".join(words)


def _width(text: str) -> int:
    """Never less than in Computer Modern, which is wider than the Times of most papers."""
    return ceil(sum(_WIDTHS.get(char, 7.3 if char.isupper() else 5.3) for char in text)) or 1


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _with_columns(table: Table, places: Sequence[int]) -> Table:
    lines = [[line[place] for place in places] for line in table.lines]
    return replace(table, header=[table.header[place] for place in places], lines=lines)
