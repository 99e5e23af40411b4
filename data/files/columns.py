"""Which of a table's columns are read, and under which of our names."""

from collections.abc import Collection, Iterable, Mapping

from tocad.data.tasks import TASKS
from tocad.errors import ToCADError

MAX_BYTES = 50_000_000
MAX_LINES = 1_000_000
_BENCHMARKS_COLUMNS = ("input1", "input2", "input3", "input", "del", "ins", "sub", "obj", "tar")
_ALWAYS_READ = ("word", "task", "target", "new", "answer", "label", "input1", "input2", "input3")
_SUBJECTS = (
    {"word"},
    {"input1"},
    {"question", "answer"},
    {"question", "label"},
    {"sentence", "task"},
    {"spelling", "task"},
    {"input", "del"},
    {"input", "label"},
)


class Columns:
    """`renamed` maps our names to the table's. Case and surrounding spaces never count."""

    def __init__(self, renamed: Mapping[str, str] | None = None) -> None:
        ours = list(dict.fromkeys([*(name for task in TASKS.values() for name in task.inputs), "task", "answer"]))
        self.renamed = {_plain(name): _plain(theirs) for name, theirs in (renamed or {}).items()}
        if unknown := self.renamed.keys() - set(ours):
            raise ToCADError(f"columns can name {', '.join(ours)}, but not {min(unknown)!r}")
        if len(set(self.renamed.values())) < len(self.renamed):
            raise ToCADError("columns gives one column two names")
        usual = {name: name for name in (*ours, *_BENCHMARKS_COLUMNS)} | {"words": "word"}
        usual |= {} if "answer" in self.renamed else {"label": "label"}
        self._ours = {theirs: name for theirs, name in usual.items() if name not in self.renamed}
        self._ours |= {theirs: name for name, theirs in self.renamed.items()}

    def known(self, header: Iterable[object]) -> set[str]:
        return {name for cell in header if (name := self._ours.get(_plain(cell)))}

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


def names_a_subject(names: Collection[str]) -> bool:
    """Whether these of our columns say what a row is about."""
    return any(subject.issubset(names) for subject in _SUBJECTS)


def as_text(name: str, value: object) -> str:
    """A typed cell's text. A word that was stored as 7 or TRUE may once have been "007" or "true"."""
    if isinstance(value, str | None):
        return (value or "").strip()
    if type(value) is int and name != "word":
        return str(value)
    if name not in _ALWAYS_READ:  # a task that needs it will say that it is missing
        return ""
    raise ToCADError(f"the {name} must be text, not {value!r:.40}")


def _plain(name: object) -> str:
    return "" if name is None else str(name).strip().lower()
