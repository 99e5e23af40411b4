"""Lists of words that are no table: one to a line, all on a line, a list from code, or a Hunspell dictionary."""

import ast
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from tocad.data.files import grid
from tocad.data.files.columns import MAX_LINES, as_text
from tocad.data.rows import Record
from tocad.errors import ToCADError

SEPARATORS = "\t,;|"
_HAS_CELLS = re.compile(f'[{SEPARATORS}"]')
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_LITERAL = re.compile(
    rf"\s*+(?:\w++ ?= ?)?(?:[\[({{]\s*+(?:(?:{_STRING})[,\s]*+)++[\])}}]|(?:'[^'\n]++'[,\s]++){{2,}}+);?\s*+"
)
_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx")
_USUAL_HEADERS = re.compile(r"answers?|questions?|text|terms?|tokens?|strings?|inputs?|lemmas?|vocab(ulary)?|values?")


def listed_words(path: Path, lines: list[str], after: int) -> Iterator[Record]:
    """`after` is the line of its header, or 0."""
    if not after and _LITERAL.fullmatch(text := "".join(lines) + "\n"):
        return _from_code(path, text)
    if not after and path.suffix.lower() == ".dic" and lines[0].strip().isdigit():
        # Hunspell's count of words, and after each word its affix flags.
        lines, after = [re.sub(r"[/\t].*", "", line) for line in lines], 1
    top = islice(((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()), grid.HEADER_LINES)
    after = after or grid.index_header([(number, _cells_of(line)) for number, line in top])
    words = _by_line(path, lines, after)
    return words if after else below_any_header(path, words)


def below_any_header(path: Path, words: Iterator[Record]) -> Iterator[Record]:
    """One column has no other to tell its header by. A first word that is unlike those below it may be one."""
    top = list(islice(words, grid.HEADER_LINES))
    first, *below = [record["word"] for _, record in top] or [""]
    if first == "0" and below and not any(map(str.isdigit, below)):  # pandas' name for a nameless column
        return chain(top[1:], words)
    stands_out = _USUAL_HEADERS.fullmatch(first.lower()) or (not first.islower() and all(map(str.islower, below)))
    if stands_out and below and path.name.lower().removesuffix(".gz").endswith(_TABLE_ENDINGS):
        raise ToCADError(
            f"{path}, {top[0][0]}: {first!r:.60} may be a header. If it is, give --columns word=NAME; "
            "if it is a word, put a line that says `word` above it"
        )
    return chain(top, words)


def _by_line(path: Path, lines: list[str], after: int) -> Iterator[Record]:
    one_line = sum(1 for _ in islice(filter(str.strip, lines[after:]), 2)) == 1
    for number, line in enumerate(islice(lines, after, None), after + 1):
        if _HAS_CELLS.search(line):
            yield from grid.bare_words(path, [(number, _cells_of(line.strip()))], "line", one_line=one_line)
        elif word := as_text("word", line):
            if not word.strip("[]{}"):
                raise ToCADError(f"{path}, line {number}: this looks like code, but is no plain list of quoted words")
            yield f"line {number}", {"word": word}


def _cells_of(line: str) -> list[str]:
    """Without a header nothing says that the file is CSV, so a quote counts only around a whole cell."""
    cells = re.findall(f'\\s*+"(?:[^"]|"")*+"\\s*+(?=[{SEPARATORS}]|$)|[^{SEPARATORS}]++', line)
    stripped = (cell.strip() for cell in cells)
    return [one[1:-1].replace('""', '"') if len(one) > 1 and one[0] == one[-1] == '"' else one for one in stripped]


def _from_code(path: Path, text: str) -> Iterator[Record]:
    for number, string in enumerate(re.finditer(_STRING, text), 1):
        if number > MAX_LINES:
            raise ToCADError(f"{path} has more items than the limit of {MAX_LINES:,}")
        try:
            word = ast.literal_eval(string[0]) if "\\" in string[0] else string[0][1:-1]
        except (SyntaxError, ValueError):
            raise ToCADError(f"{path}, item {number}: {string[0]:.60} has a damaged escape") from None
        yield f"item {number}", {"word": as_text("word", word)}
