"""Whether a wrapping that the readers do not know, and not the model, makes rows wrong.

A wrapping is what stands around the right text in the same way in several rows, whatever that text is.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import regex

from tocad.data.letters import letters_of
from tocad.data.tasks import kind_of, subject_of
from tocad.programs.calls.answers import read_answer
from tocad.programs.calls.markup import spoken_part
from tocad.programs.calls.replies import read_letters

_NEARBY = 100  # characters before the right text, and of a reply that is shown
_MORE_THAN_PUNCTUATION = regex.compile(r"""[^\w\s"'“”.,!?-]|\p{L}{3}""")


class Wrapping:
    def __init__(self) -> None:
        self._rows: Counter[int] = Counter()
        self._first: dict[int, tuple[str, str]] = {}
        """For the hash of each frame: the first right text that it held, and that reply."""
        self._shared: set[int] = set()

    @property
    def rows(self) -> int:
        return sum(self._rows[frame] for frame in self._shared)

    @property
    def example(self) -> str:
        reply = self._first[max(self._shared, key=lambda frame: (self._rows[frame], self._first[frame]))][1]
        return reply if len(reply) <= 2 * _NEARBY else f"{reply[:_NEARBY]}...{reply[-_NEARBY:]}"

    def look_at(self, record: Mapping[str, Any]) -> None:
        if record["status"] in ("wrong", "unreadable") and (found := next(_unread_in(record), None)):
            frame, right, reply = found
            self._rows[frame] += 1
            if self._first.setdefault(frame, (right, reply))[0] != right:
                self._shared.add(frame)


def _unread_in(record: Mapping[str, Any]) -> Iterator[tuple[int, str, str]]:
    """The frame, the right text and the reply, wherever a reply holds a right text and is read as another."""
    subject, expected = subject_of(record), record["expected"]
    rights: dict[str, Callable[[str], str | None]] = {}
    if "letters" in record["stages"] and record.get("word"):  # a staged program is lost from its first stage on
        rights[" ".join(letters_of(subject))] = lambda reply: " ".join(read_letters(reply, subject) or ())
    kind = kind_of({**record, "answer": expected})
    if expected and not (kind == "text" and expected in subject):  # a mere copy of the text would hold it
        rights[expected] = partial(read_answer, source=subject, kind=kind)
    for right, read in rights.items():
        for call in (*record["calls"][:1], *record["calls"][1:][-1:]):  # those between may be attempts that it rejected
            reply = spoken_part(call["reply"], subject)
            if (frame := _frame_of(right, reply)) and (read(reply) or "").casefold() != right.casefold():
                yield hash(frame), right, call["reply"]


def _frame_of(right: str, reply: str) -> str | None:
    """Its line up to the right text, and all that follows. An extra letter, digit or full stop is the model's error."""
    apart = rf"(?r)(?<![\p{{L}}\p{{N}}−-]|\d[.,/]){regex.escape(right)}(?![\p{{L}}\p{{N}}\p{{M}}]|[.,/]\d)"
    if not (found := regex.search(apart, reply, regex.IGNORECASE)):
        return None
    before, after = reply[: found.start()].rstrip().rpartition("\n")[2][-_NEARBY:], reply[found.end() :]
    if not _MORE_THAN_PUNCTUATION.search(frame := f"{before}\n{after}"):
        return None
    return frame if right.isdigit() else str(regex.sub(r"\d+", "0", frame))  # such as an id or a confidence
