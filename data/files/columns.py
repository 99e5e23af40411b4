"""Which of a table's columns are read, and under which of our names."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from tocad.errors import ToCADError
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS, input_names, is_rule

MAX_BYTES = 50_000_000
MAX_LINES = 1_000_000
MAX_CELL = 131_072  # characters, as in Python's csv module
TOP_ROWS = 20
_IGNORE = "ignore"
# Web pages and word processors leave these in words. Joiners stay, since some scripts are spelt with them.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_BENCHMARKS_COLUMNS = ("input1", "input2", "input3", "input", "del", "ins", "sub", "obj", "tar")
_ALWAYS_READ = ("word", "task", "target", "new", "answer", "label", "input1", "input2", "input3")
_VISIBLE_ONLY = ("word", "task", "target", "new", "answer")
_SUBJECTS = (
    {"word"},
    {"input1"},
    {"question", "answer"},
    {"question", "label"},
    {"sentence", "task"},
    {"sentence", "item"},
    {"spelling", "task"},
    {"input", "del"},
    {"input", "label"},
)


class Columns:
    """`renamed` maps our names to the table's, and `ignore` to those that are of no use, joined by `+`.

    Case and surrounding spaces never count. It also remembers what it has met in one table.
    """

    def __init__(self, renamed: Mapping[str, str] | None = None) -> None:
        ours = [*input_names(), "task", "answer"]
        self.renamed = {_plain(name): _plain(theirs) for name, theirs in (renamed or {}).items()}
        unwanted = self.renamed.pop(_IGNORE, "")
        self._unwanted = {unwanted, *map(_plain, unwanted.split("+"))} - {""}
        self.used: dict[str, str] = {}
        """The table's name for each of ours."""
        self.ignored: dict[str, list[str]] = {}
        """The first cells of each other column."""
        self.encoding: str | None = None
        if unknown := self.renamed.keys() - set(ours):
            raise ToCADError(f"columns can name {', '.join(ours)} or {_IGNORE}, but not {min(unknown)!r}")
        if len(set(self.renamed.values())) < len(self.renamed):
            raise ToCADError("columns gives one column two names")
        usual = {name: name for name in (*ours, *_BENCHMARKS_COLUMNS)} | {"words": "word"}
        usual |= {} if "answer" in self.renamed else {"label": "label"}
        self._ours = {
            theirs: name for theirs, name in usual.items() if name not in self.renamed and theirs not in self._unwanted
        }
        self._ours |= {theirs: name for name, theirs in self.renamed.items()}

    def known(self, header: Iterable[object]) -> set[str]:
        return {name for cell in header if (name := self._ours.get(_plain(cell)))}

    def names_a_subject(self, header: Iterable[object]) -> bool:
        """Whether these columns say what a row is about."""
        known = self.known(header)
        of_users = (set(task.inputs) for task in KNOWN_TASKS.values() if task not in BUILT_IN_TASKS)
        rules = (task for task in KNOWN_TASKS.values() if is_rule(task))
        on_texts = ({"sentence", *rule.inputs[1:]} for rule in rules if rule.inputs[1:])
        return any(subject <= known for subject in (*_SUBJECTS, *of_users, *on_texts))

    def note(self, header: Sequence[object], cells: Sequence[object]) -> None:
        """Remember one of the first rows."""
        places = self.places(header)
        self.used |= {name: _plain(header[place]) for name, place in places.items()}
        for place, name in enumerate(map(_plain, header)):
            if name and place not in places.values():
                cell = cells[place] if place < len(cells) else None
                self.ignored.setdefault(name, []).append("" if cell is None else str(cell).strip())

    def unexplained(self) -> dict[str, list[str]]:
        """The ignored columns that the user did not ask to be."""
        return {name: cells for name, cells in self.ignored.items() if name not in self._unwanted}

    def places(self, header: Iterable[object]) -> dict[str, int]:
        """Where each column that we read stands."""
        names, places = list(map(_plain, header)), {}
        if "word" in names and self._ours.get("word") == "word":  # then "words" is some other column
            names = ["" if name == "words" and name not in self.renamed.values() else name for name in names]
        for place, theirs in enumerate(names):
            if (name := self._ours.get(theirs)) in places:
                raise ToCADError(f"the column {theirs!r} appears twice")
            if name:
                places[name] = place
        if absent := [theirs for name, theirs in self.renamed.items() if name not in places]:
            raise ToCADError(f"there is no column {absent[0]!r}")
        return places


def as_text(name: str, value: object) -> str:
    """A typed cell's text. A word that was stored as 7 or TRUE may once have been "007" or "true"."""
    if isinstance(value, str | None):
        return (_INVISIBLE.sub("", value or "") if name in _VISIBLE_ONLY else value or "").strip()
    if isinstance(value, bool) and name in ("answer", "label"):
        return "Yes" if value else "No"
    if type(value) in (int, float) and name != "word":
        return str(value).removesuffix(".0").replace("nan", "")
    if isinstance(value, list) and name in ("answer", "label"):  # as a CSV would hold it
        return json.dumps(value, ensure_ascii=False, default=str)
    if name not in _ALWAYS_READ:  # a task that needs it will say that it is missing
        return ""
    raise ToCADError(f"the {name} must be text, not {value!r:.40}")


def _plain(name: object) -> str:
    return "" if name is None else _INVISIBLE.sub("", str(name)).strip().lower()
