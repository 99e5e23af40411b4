"""The chained edits that the paper's authors publish as `mixed_char.csv` (github.com/Eric2i/CharDC)."""

import re
from collections.abc import Iterable, Iterator

from tocad.data.rows import Record, at
from tocad.errors import ToCADError

COLUMNS = {"input", "del", "ins", "sub"}
_PAIR = re.compile(r"\('(\S+?)', ?'(\S+?)'\)")


def with_our_columns(source: object, records: Iterable[Record]) -> Iterator[Record]:
    for where, cells in records:
        with at(source, where):
            (anchor, inserted), (replaced, replacement) = _pair(cells, "ins"), _pair(cells, "sub")
        edits = {"anchor": anchor, "inserted": inserted, "replaced": replaced, "replacement": replacement}
        yield (
            where,
            cells | edits | {"task": "mixed_char", "word": cells.get("input", ""), "deleted": cells.get("del", "")},
        )


def _pair(cells: dict[str, str], column: str) -> tuple[str, str]:
    if not (match := _PAIR.fullmatch(cells.get(column, ""))):
        raise ToCADError(f"{column} must be a pair such as ('a', 'b'), not {cells.get(column)!r:.40}")
    return match[1], match[2]
