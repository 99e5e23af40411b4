"""What was read from a user's table, in words; and the refusal of one whose task would be lost."""

import re
from collections.abc import Iterator, Sequence

from tocad.data.files.columns import Columns
from tocad.data.files.decoding import WINDOWS_WESTERN
from tocad.data.rows import Record, is_a_question
from tocad.data.tasks import Row, subject_of
from tocad.errors import ToCADError
from tocad.signatures.tasks import input_names
from tocad.text import is_letter

_SHOWN = 5
_AN_EDIT = re.compile(
    r"(del|ins|sub)(_char)?|delet(e|ion)|remove|insert(ion)?|substitut(e|ion)|replace|swap|count|reverse"
)
_OTHER_NAMES = {
    "task": r"op|operation|action|edit|rule|command|instruction|question|prompt",
    "target": r"letter|char|character|old|anchor|after|delete|remove|del",
    "new": r"replacement|insert|inserted|ins|sub|with",
    "answer": r"answer|expected|output|result|gold|solution|correct|truth|edited",
    "position": r"position|occurrence|nth",
}
"""For each of our columns, the words in the headers that others give it. We have none for a position."""
_PART_OF_A_QUESTION = re.compile(
    r"[a-j]|(\w*[ _])?(option|choice|alternative|distractor|candidate)s?[ _]?\w?|context|passage|instruction|input"
    r"|prompt|text|sentence|word|body|stem|story|premise|hypothesis"
)
_PROSE_OR_A_LIST = re.compile(r"\S++(\s++\S++){2,}(?<=[.?:])|\[.*,.*\]", re.DOTALL)
_ABOUT_A_ROW = re.compile(
    r"answer|expla|reason|rational|solution|thought|cot|step|response|output|predict|note|comment|source|tag|meta"
)


def refuse_ignored_task(source: object, top: Sequence[Record], columns: Columns) -> None:
    """`top` is the table's first records."""
    records = [cells for _, cells in top]
    is_about_words = "word" in records[0] and not records[0].get("question")
    if is_a_question(records[0]):
        if lost := list(_parts_of_questions(records, columns)):
            raise ToCADError(
                f"{source}: only the question would be sent, without {', '.join(lost):.200}. Write all that the model "
                f"needs into the question, or give --columns ignore={'+'.join(lost):.200}"
            )
    elif is_about_words and (roles := dict(_roles_of_ignored(records, columns))):
        mapped = ",".join(f"{role}={name}" for name, role in roles.items() if role != "position")
        remedy = f"give --columns {mapped:.200}, or" if mapped else "a task here applies to every occurrence, so give"
        raise ToCADError(
            f"{source}: {', '.join(roles):.200} would be ignored, but may hold the task: "
            f"{remedy} --columns ignore={'+'.join(roles):.200}"
        )


def account_of(source: object, columns: Columns, rows: Sequence[Row], words: Sequence[str]) -> str:
    """A plain list has `words`, and any other table `rows`."""
    subjects = words or [subject_of(row) for row in rows]
    inputs = {name for row in rows for name in row} or {"word"}
    unused = [name for name in columns.used if name not in inputs and name in input_names()]
    used = [name if name == ours else f"{name} as {ours}" for ours, name in columns.used.items() if ours not in unused]
    layout = f"Columns used: {', '.join(used)}" if used else "It has no header"
    if ignored := [*(columns.used[name] for name in unused), *columns.ignored]:
        layout += f"; ignored: {', '.join(ignored):.200}"
    edits = "Their edits are drawn at random, from the seed." if words else "The edits or questions are the file's own."
    lines = [
        f"Read {len(subjects):,} {'words' if words else 'rows'} from {source}. {layout}.",
        f"First: {_listed(subjects)}. {edits}",
    ]
    if columns.encoding == WINDOWS_WESTERN:
        accented = _listed([one for one in subjects if not one.isascii()])
        lines.append(
            f"It is not Unicode, and was read as Western Windows text. If this is wrong, save it as UTF-8: {accented}"
        )
    return "\n".join(lines)


def _listed(texts: Sequence[str]) -> str:
    return ", ".join(repr(text if len(text) <= 30 else f"{text[:27]}...") for text in texts[:_SHOWN])


def _roles_of_ignored(records: Sequence[dict[str, str]], columns: Columns) -> Iterator[tuple[str, str]]:
    """Each ignored column that, by its header or its cells, holds something that the table otherwise lacks."""
    taken = {"answer" if name == "label" else name for name in columns.used}
    # "kind" is one of our settings, and also a likely header for the kind of edit.
    kinds = {"kind": [one.get("kind", "") for one in records]} if columns.used.get("kind") == "kind" else {}
    for name, cells in (columns.unexplained() | kinds).items():
        header = re.split(r"[\W_]+", name)
        roles = [role for role, words in _OTHER_NAMES.items() if any(re.fullmatch(words, word) for word in header)]
        if (filled := list(filter(None, cells))) and all(_AN_EDIT.fullmatch(cell.lower()) for cell in filled):
            roles.insert(0, "task")
        if filled and all(is_letter(cell) and cell.isalpha() for cell in filled) and "task" not in columns.used:
            roles += ["target", "new"]
        is_a_figure = all(re.fullmatch(r"[\d.]*", cell) for cell in cells)  # such as letter_count
        role = next(
            (one for one in roles if one not in taken and (one in ("answer", "position") or not is_a_figure)), None
        )
        if role and filled:
            taken.add(role)
            yield name, role


def _parts_of_questions(records: Sequence[dict[str, str]], columns: Columns) -> Iterator[str]:
    """The columns that by their header or their cells seem to belong to the question, and that it does not repeat."""
    others = {columns.used[name]: [one.get(name, "") for one in records] for name in columns.used if name != "question"}
    for name, cells in (others | columns.unexplained()).items():
        pairs = zip(cells, records, strict=False)
        has_content = all(map(_PROSE_OR_A_LIST.fullmatch, cells)) and not _ABOUT_A_ROW.search(name)
        if (
            (_PART_OF_A_QUESTION.fullmatch(name) or (has_content and name in columns.ignored))
            and name != columns.used.get("answer")
            and any(cell.lower() not in record.get("question", "").lower() for cell, record in pairs)
        ):
            yield name
