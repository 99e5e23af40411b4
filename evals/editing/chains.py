"""Several edits in order, on many words at once. Each edit starts from the model's answer to the last."""

from collections.abc import Sequence
from typing import Any

from tocad.data.tasks import Row, data_of, scorer_of, solved_row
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
        # The first edit's texts are the user's, so an error in one of them is for the user to see.
        row_for = _solved if edit is edits[0] else _solved_if_possible
        rows = {place: row for place, word in current.items() if (row := row_for(word, edit))}
        if not rows:
            break
        records, prompts = score_in_memory([entry], list(rows.values()), lm)
        task, current = data_of(edit["task"], edit), {}
        assert task.truth  # `edit` offers no task without a rule
        for place, record in zip(rows, sorted(records, key=lambda record: record["index"]), strict=True):
            truths[place] = truth = task.truth({**rows[place], task.inputs[0]: truths[place]})
            if record["answer"] is not None:
                current[place], correct = record["answer"], scorer_of(edit["task"])(record["answer"], truth)
                record["correct"], record["status"] = correct, "correct" if correct else "wrong"
            calls = [{**call, "messages": messages_of(call, prompts)} for call in record["calls"]]
            chains[place].append({**record, "expected": nfc(truth), "calls": calls})
    return chains


def _solved(word: str, edit: Row) -> Row | None:
    return solved_row(edit["task"], {**edit, data_of(edit["task"], edit).inputs[0]: word})


def _solved_if_possible(word: str, edit: Row) -> Row | None:
    try:
        return _solved(word, edit)
    except ToCADError:  # nothing is left of it, or it has grown past the limit
        return None
