"""The files that the paper's authors publish beside CUTE's (github.com/Eric2i/CharDC).

`mixed_char.csv` has chained edits. Each `abl-step` file has one stage's inputs and outputs, as Python lists.
"""

import re
from collections.abc import Iterable, Iterator

from tocad.data.rows import Record, at
from tocad.errors import ToCADError

Cells = dict[str, str]
_PAIR = re.compile(r"\('(\S+?)', ?'(\S+?)'\)")
_LIST = re.compile(r"\['[^']*'(?:, ?'[^']*')*\]")


def has_their_columns(cells: Cells) -> bool:
    return "input" in cells and "word" not in cells and "task" not in cells and "question" not in cells


def with_our_columns(source: object, records: Iterable[Record]) -> Iterator[Record]:
    for where, cells in records:
        with at(source, where):
            ours = _chained_edits(cells) if "del" in cells else _one_stage(cells)
        yield where, ours


def _chained_edits(cells: Cells) -> Cells:
    (anchor, inserted), (replaced, replacement) = _pair(cells, "ins"), _pair(cells, "sub")
    edits = {"anchor": anchor, "inserted": inserted, "replaced": replaced, "replacement": replacement}
    return cells | edits | {"task": "mixed_char", "word": cells.get("input", ""), "deleted": cells["del"]}


def _one_stage(cells: Cells) -> Cells:
    given, label = _items(cells.get("input", "")), _items(cells.get("label", ""))
    if given and label and "obj" in cells:  # `obj` becomes `tar`, and a deleted letter is a space in the label
        target, result = cells["obj"], cells.get("tar", "")
        task = "deletion" if not result else "insertion" if len(result) > 1 else "substitution"
        answer = "".join(label).replace(" ", "")
        return {"task": task, "word": "".join(given), "target": target, "new": result[-1:], "answer": answer}
    if label and not given:
        return {"task": "spell", "word": cells.get("input", ""), "answer": " ".join(label)}
    if given and not label:
        return {"task": "spell_inverse", "spelling": " ".join(given), "answer": cells.get("label", "")}
    raise ToCADError("input and label hold no list of letters; for a table of questions use --columns question=input")


def _items(text: str) -> list[str]:
    return re.findall(r"'([^']*)'", text) if _LIST.fullmatch(text) else []


def _pair(cells: Cells, column: str) -> tuple[str, str]:
    if not (match := _PAIR.fullmatch(cells.get(column, ""))):
        raise ToCADError(f"{column} must be a pair such as ('a', 'b'), not {cells.get(column)!r:.40}")
    return match[1], match[2]
