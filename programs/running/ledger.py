"""The ledger: a tree of the steps that a request took. `verified` is read off it. See docs/formats.md."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import dspy

from tocad.programs.running.each import apart
from tocad.terminal import printable

T = TypeVar("T")
Node = dict[str, Any]
"""A step has `step`, `inputs`, `output`, `held`, `route`, `calls` and maybe `in_doubt`.
A group has `for` and `steps`."""

_VERDICTS = {True: "checked", False: "CHECK FAILED", None: "not checked"}


class Ledger(list[Node]):
    """`print` shows the tree. Its `repr` is short, since an agent that uses us as a tool reads that."""

    def steps(self) -> Iterator[Node]:
        for node in self:
            yield from Ledger(node["steps"]).steps() if "steps" in node else [node]

    def in_doubt(self) -> list[str]:
        """The words or lines on which a check failed."""
        return list(dict.fromkeys(_doubts_in(self, None)))

    def __repr__(self) -> str:
        return f"<{sum(1 for _ in self.steps())} steps>"

    def __str__(self) -> str:
        return "\n".join(map(printable, _lines_of(self, "")))


def ledger_of(entries: Iterable[object], seen: set[str] | None = None) -> Ledger:
    """A step that was taken again stands only once, and a group of one step is just that step."""
    seen, ledger = set() if seen is None else seen, Ledger()
    for node in (entry for entry in entries if isinstance(entry, dict)):
        if "steps" in node:
            own = list(ledger_of(node["steps"], seen))
            ledger += [node | {"steps": own}] if own[1:] else own
        elif (key := repr([node["step"], node["inputs"], node["held"]])) not in seen:
            seen.add(key)
            ledger.append(node)
    return ledger


def note_call(question: str, reply: str) -> None:
    _add(("call", question, reply))


def note_verdict(held: bool | None, route: str | None = None) -> None:
    """On a part of the step that is under way. None says that the part has no check."""
    _add(("verdict", held, route))


def note_doubt(line: str) -> None:
    """The check failed on this line of the step's text."""
    _add(("doubt", line, None))


def recorded(step: str, inputs: Sequence[object], work: Callable[[], T]) -> T:
    """The step holds if each of its parts did. One that needed no model leaves no entry."""
    branch = apart(work)
    # A reply that the step used again has left the very same note again.
    notes = list({id(entry): entry for entry in branch.entries if isinstance(entry, tuple)}.values())
    verdicts = [held for kind, held, _ in notes if kind == "verdict"]
    node = {
        "step": step,
        "inputs": list(inputs),
        "output": branch.value,
        "held": False if branch.error or False in verdicts else None if None in verdicts else True,
        "route": next((route for kind, _, route in reversed(notes) if kind == "verdict"), None),
        "calls": [list(call) for kind, *call in notes if kind == "call"],
    }
    if doubts := [line for kind, line, _ in notes if kind == "doubt"]:
        node["in_doubt"] = doubts
    branch.entries = [node] if notes or branch.error else []
    branch.merge()
    return branch.result()


def grouped(heading: str, work: Callable[[], T]) -> T:
    branch = apart(work)
    branch.entries = [{"for": heading, "steps": branch.entries}] if branch.entries else []
    branch.merge()
    return branch.result()


def _add(entry: object) -> None:
    if (entries := dspy.settings.get("tocad_ledger")) is not None:
        entries.append(entry)


def _doubts_in(nodes: Sequence[Node], heading: str | None) -> Iterator[str]:
    for node in nodes:
        if "steps" in node:
            yield from _doubts_in(node["steps"], node["for"])
        elif node["held"] is False:
            texts = (one for one in (heading, node["inputs"][0], node["output"]) if isinstance(one, str))
            yield from node.get("in_doubt") or [next(texts, _shown(node["inputs"][0]))]


def _lines_of(nodes: Sequence[Node], indent: str) -> Iterator[str]:
    for node in nodes:
        twig, below = ("└─ ", "   ") if node is nodes[-1] else ("├─ ", "│  ")
        if "steps" in node:
            yield f"{indent}{twig}for {_shown(node['for'])}"
            yield from _lines_of(node["steps"], indent + below)
            continue
        inputs = ", ".join(_shown(one) for one in node["inputs"] if one != {})
        output = "no readable reply" if node["output"] is None else _shown(node["output"])
        calls = f"{len(node['calls'])} call{'' if len(node['calls']) == 1 else 's'}"
        wrong = f"  <- WRONG: should be {_shown(node['expected'])}" if "expected" in node else ""
        yield f"{indent}{twig}{node['step']} {inputs} -> {output}  ({_VERDICTS[node['held']]}, {calls}){wrong}"


def _shown(value: object) -> str:
    if isinstance(value, list) and all(isinstance(one, str) and one.split() == [one] for one in value):
        return f"[{' '.join(value)}]"
    return json.dumps(value, ensure_ascii=False)
