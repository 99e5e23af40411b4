"""Train, dev and held-out parts of data that has no splits of its own."""

from collections.abc import Iterable

from tocad.data.tasks import Row, subject_of
from tocad.files import digest

HELD_OUT = "held-out"
_PARTS = ("train", "train", "dev", HELD_OUT, HELD_OUT)


def key_of(subject: str) -> str:
    """A hash of a word or sentence, however it is cased or spaced."""
    return digest("".join(subject.lower().split()))[:12]


def keys_of(rows: Iterable[Row]) -> set[str]:
    return {key_of(subject_of(row)) for row in rows}


def part_of(subject: str) -> str:
    """It depends on nothing else, so a word stays in its part for every task, seed and version of the file."""
    return _PARTS[int(key_of(subject), 16) % len(_PARTS)]
