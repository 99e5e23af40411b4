"""From records of text, whatever their source, to checked rows with true answers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from tocad.data.tasks import Row, data_of, scorer_of, solved_row, task_named
from tocad.errors import ToCADError
from tocad.signatures.table import QUESTION
from tocad.signatures.task import VERDICTS, Kind
from tocad.signatures.tasks import BUILT_IN_TASKS, CUTE_NAMES, KNOWN_TASKS, input_names, worded_as
from tocad.text import checked_word, plain_number

Record = tuple[str, dict[str, str]]
"""Its place, such as "line 3", and the cells under our column names."""
_ANSWER_COLUMNS = ("answer", "label")
_ROW_COLUMNS = {"task", "target", "new", "item", "question", *_ANSWER_COLUMNS}
_CLOSED_QUESTION = re.compile(
    r"(^|[.?!:,] )(is|are|was|were|do|does|did|has|have|can|will|would)\b|yes\W+(or\W+)?no\b|true\W+(or\W+)?false", re.I
)
_SEVERAL_VALUES = re.compile(r"""[\[({]\s*+(?:['"].*['"\]]|[-\d.]++(?:,\s*+[-\d.]++)*+),?\s*+[\])}]""", re.DOTALL)
_ONE_VALUE = re.compile(r""".\s*+(['"]?)(?P<value>[^'"\\,]++|(?<=['"])(?:(?!\1)[^\\])++)\1,?\s*+.""")
_ASKS_FOR_CODE = re.compile(r"\b(?:python|json|array|tuple|brackets?|parenthes[ei]s|as a list)\b|[\[({]['\"\d]", re.I)
_VERDICT_AND_REASON = re.compile(r"\A(yes|no|true|false)(?:[.,;:!\n]| [-–—(]).*", re.IGNORECASE | re.DOTALL)
_COUNT_AND_REASON = re.compile(r"\A(\d++)(?:(?:[.,;:] |\n| [-–—] | \()\D.*|\.\Z)", re.DOTALL)


@contextmanager
def at(source: object, where: str) -> Iterator[None]:
    """Makes an error say where it is."""
    try:
        yield
    except ToCADError as error:
        raise ToCADError(f"{source}, {where}: {error}") from None


def is_bare_word(record: Record) -> bool:
    return _ROW_COLUMNS.isdisjoint(record[1])


def checked_words(source: object, records: Iterable[Record]) -> list[str]:
    words = []
    for record in records:
        try:  # not `at`, which would take most of the time on a long list
            if not is_bare_word(record):
                raise ToCADError("this row has a task's columns, but the first has only a word")
            words.append(checked_word(record[1].get("word", "")))
        except ToCADError as error:
            raise ToCADError(f"{source}, {record[0]}: {error}") from None
    return words


def checked_rows(source: object, records: Iterable[Record], tasks: Sequence[str] | None) -> list[Row]:
    """All the rows of `tasks`, or of the records' own."""
    rows = []
    for where, cells in records:
        with at(source, where):
            if "task" in cells or is_a_question(cells) or not tasks:
                rows.append(checked_row(cells))
            else:  # the command names the task, and each takes the columns that it needs
                rows += [checked_row(_for_task(task, cells)) for task in tasks]
    if len(rows) > 1 and all(row["answer"] == "-1" for row in rows):
        raise ToCADError(f"{source}: every answer is -1, which is how a test set hides its labels")
    return of_tasks(source, rows, tasks)


def of_tasks(source: object, rows: list[Row], tasks: Sequence[str] | None) -> list[Row]:
    if absent := set(tasks or ()) - {row["task"] for row in rows}:
        raise ToCADError(f"{source} has no {min(absent)} rows")
    return [row for row in rows if not tasks or row["task"] in tasks]


def is_a_question(cells: dict[str, str]) -> bool:
    asks = cells.get("question") or ("question" in cells and "word" not in cells)
    return bool(asks) and not _is_our_task(_task_in(cells), cells)


def _task_in(cells: dict[str, str]) -> str:
    name = cells.get("task", "").strip().lower()
    return CUTE_NAMES.get(name, name) if cells.get("word") else name


def _needed_by(task: str, cells: dict[str, str]) -> list[str]:
    return [data_of(task, cells).inputs[0], *KNOWN_TASKS[task].inputs[1:]]


def _for_task(task: str, cells: dict[str, str]) -> dict[str, str]:
    wanted = (*_needed_by(task, cells), *_ANSWER_COLUMNS)
    return {name: cell for name, cell in cells.items() if name in wanted} | {"task": task}


def _as_scored(answer: str, kind: Kind) -> str:
    """Spreadsheets and pandas write counts and verdicts in their own ways."""
    if kind == "number":
        return plain_number(answer)
    return VERDICTS.get(answer.lower(), answer) if kind == "verdict" else answer


def _answer_to_question(cells: dict[str, str]) -> str:
    """As a right reply would be read."""
    answer, question = cells.get("answer") or cells.get("label") or "", cells.get("question", "")
    if worked := re.search(r"^#### *(.+)\Z", answer, re.MULTILINE):  # a worked solution, as in GSM8K
        answer = worked[1]
    if _SEVERAL_VALUES.fullmatch(answer) and not _ASKS_FOR_CODE.search(question):
        if not (only := _ONE_VALUE.fullmatch(answer)):
            raise ToCADError(f"the answer {answer:.80} is a list, which no reply could match: keep one answer")
        answer = only["value"]
    if _CLOSED_QUESTION.search(question):
        answer = _as_scored(_VERDICT_AND_REASON.sub(r"\1", answer), "verdict")
    if "how many" in question.lower():
        answer = _COUNT_AND_REASON.sub(r"\1", answer)
    if len(answer.splitlines()) > 1:
        raise ToCADError("the answer has several lines, which no reply could match: keep only the final answer")
    number = plain_number(answer, " ".join(re.findall(r"""["“'](\S+)["”']""", question)))
    is_about_writing_it = number in re.findall(r"\d+(?:\.\d+)?", question)
    return number if re.fullmatch(r"[-−]?[0-9,.]+", answer) and not is_about_writing_it else answer


def _is_our_task(name: str, cells: dict[str, str]) -> bool:
    """Otherwise the name only sorts a table's questions."""
    return name in KNOWN_TASKS and worded_as(name, cells) == name


def checked_row(cells: dict[str, str]) -> Row:
    if is_a_question(cells):
        row, task = solved_row(QUESTION, cells | {"answer": _answer_to_question(cells)}), _task_in(cells) or QUESTION
        own = {name: cells[name] for name in input_names() if cells.get(name) and task not in BUILT_IN_TASKS}
        return own | row | {"task": task}
    if "task" not in cells:
        raise ToCADError("no 'task' column: give --task, or name the column with --columns task=NAME")
    task = task_named(cells["task"])
    if absent := [name for name in _needed_by(task, cells) if name not in cells]:
        raise ToCADError(f"no {absent[0]!r} column, which {task} needs: name it with --columns {absent[0]}=NAME")
    row = solved_row(task, cells)
    for given in (cells.get(name) for name in _ANSWER_COLUMNS):
        if given and not scorer_of(task)(_as_scored(given, KNOWN_TASKS[task].kind), row["answer"]):
            raise ToCADError(f"the answer {given!r:.120} disagrees with the rule, which gives {row['answer']!r}")
    return row
