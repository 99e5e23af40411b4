"""`tocad-plus` in int8 on a few dev rows of every kind of task: python -m scripts.dev_set [MODEL] [FOLDER]

Run it before and after any change to a prompt. Replies are cached, so only the questions that changed take time.
The rows in `dev_rows.jsonl` are generated from dev words or model-written, and none is a test row.
"""

import json
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

import dspy

import tocad
from scripts.rounds import Rounds
from tocad.data.tasks import inputs_of, row_id, subject_of
from tocad.evals.harness.entry import entries_for
from tocad.evals.harness.playback import playback_of
from tocad.evals.harness.run_folder import Record, Run, read_run
from tocad.evals.harness.scoring import Item, run_row
from tocad.models.settings import DEFAULT_MODEL
from tocad.terminal import aligned, printable

ROWS = Path(__file__).with_name("dev_rows.jsonl")


def rounds_of(record: Record, run: Run, lm: Any) -> int:
    """By playing its calls back."""
    rounds, recorded = Rounds(), playback_of(record, run.prompts)

    def play(*question: Any) -> Any:
        rounds.wait()
        return recorded(*question)

    with dspy.context(lm=lm, disable_history=True):
        row = inputs_of(record) | {"answer": record["expected"]}
        run_row(Item(entries_for("tocad-plus", [])[0], 0, row, playback=play))
    return rounds.count


def line_of(kind: str, records: list[Record], rounds: dict[str, int]) -> list[str]:
    verified = [record for record in records if record["verified"]]
    calls = [call for record in records for call in record["calls"]]
    tokens = (sum(call["tokens_in"] or 0 for call in calls), sum(call["tokens_out"] or 0 for call in calls))
    shares = (f"{sum(bool(one['correct']) for one in some)} of {len(some)}" for some in (records, verified))
    means = (f"{total / len(records):,.0f}" for total in (len(calls), *tokens))
    return [kind, *shares, *means, f"{fmean(rounds[record['id']] for record in records):.0f}"]


def main(model: str = DEFAULT_MODEL, folder: str = "runs/dev-set") -> None:
    rows = list(map(json.loads, ROWS.read_text("utf-8").splitlines()))
    kinds = [row.pop("group") for row in rows]
    checked, lm = tocad.load_dataset(rows)["test"].to_list(), tocad.load_lm(model, dtype="int8", cache=True)
    tocad.evaluate("tocad-plus", rows, lm=lm, out=folder)
    run = read_run(Path(folder))
    records = [record for row in checked if (record := run.records.get("tocad-plus", row_id(row), 0))]
    rounds = {record["id"]: rounds_of(record, run, lm) for record in records}
    table = [["kind", "right", "verified answers right", "calls a row", "tokens in", "tokens out", "rounds"]]
    for kind in dict.fromkeys(kinds):
        table.append(line_of(kind, [one for one, its in zip(records, kinds, strict=True) if its == kind], rounds))
    print(aligned([*table, line_of("all", records, rounds)]))
    for one in (record for record in records if not (record["correct"] and record["verified"])):
        outcome = f"{one['status']}, {'verified' if one['verified'] else 'not verified'}"
        print(printable(f"{outcome}: {one['task']} of {subject_of(one)!r:.80} gave {one['answer']!r}"))


if __name__ == "__main__":
    main(*sys.argv[1:])
