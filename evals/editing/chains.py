"""Several edits in order, on many words at once. Each edit starts from the model's answer to the last."""

from collections.abc import Sequence
from typing import Any

from tocad.data.tasks import TASKS, Row, solved_row
from tocad.errors import ToCADError
from tocad.evals.harness.entry import Entry
from tocad.evals.harness.run_folder import Json
from tocad.evals.harness.scoring import score_in_memory
from tocad.models.call_log import messages_of
from tocad.text import nfc


def run_chains(entry: Entry, words: Sequence[str], edits: Sequence[Row], lm: Any) -> list[list[Json]]:
    """Each word's records, one per edit, with every call's `messages`. They end early at an answer that is no word.

    A record's `expected` is the truth after all the edits so far, so an earlier mistake keeps a later row wrong.
    """
    chains: list[list[Json]] = [[] for _ in words]
    truths, current = list(words), dict(enumerate(words))
    for edit in edits:
        rows = {place: row for place, word in current.items() if (row := _row(word, edit))}
        if not rows:
            break
        records, prompts = score_in_memory([entry], list(rows.values()), lm)
        task, current = TASKS[edit["task"]], {}
        assert task.truth  # `edit` offers no task without a rule
        for place, record in zip(rows, sorted(records, key=lambda record: record["index"]), strict=True):
            truths[place] = truth = task.truth({**rows[place], task.inputs[0]: truths[place]})
            if record["answer"] is not None:
                current[place], correct = record["answer"], task.scorer(record["answer"], truth)
                record["correct"], record["status"] = correct, "correct" if correct else "wrong"
            calls = [{**call, "messages": messages_of(call, prompts)} for call in record["calls"]]
            chains[place].append({**record, "expected": nfc(truth), "calls": calls})
    return chains


def _row(word: str, edit: Row) -> Row | None:
    try:
        return solved_row(edit["task"], {**edit, TASKS[edit["task"]].inputs[0]: word})
    except ToCADError:  # nothing is left of it, or it has grown past the limit
        return None
