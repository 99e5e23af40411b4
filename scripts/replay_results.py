"""Which published rows a change outdates, without a model: python -m scripts.replay_results [RUN ...]

Today's programs are given each row's recorded replies. A question that was not recorded gets an unreadable reply.
A row that ends as it did needs no new measurement.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dspy

from tocad.data.tasks import inputs_of
from tocad.evals.analysis.ablation import variants
from tocad.evals.harness.entry import Entry, entries_for, takes_shots
from tocad.evals.harness.playback import playback_of
from tocad.evals.harness.run_folder import Record, Run, read_run
from tocad.evals.harness.scoring import Item, run_row
from tocad.evals.stages import stage_entries
from tocad.evals.tuning.program_file import loaded_entries
from tocad.models.backend import ChatRequest, OfflineBackend, Reply
from tocad.models.call_log import Call
from tocad.models.load import build_lm
from tocad.models.settings import ModelSettings
from tocad.terminal import aligned

ROOT = Path(__file__).parent.parent
_OUTCOMES = ("the same", "the same, with new questions", "the same answer", "outdated")


class _NoModel(OfflineBackend):
    def complete(self, request: ChatRequest) -> Reply:
        raise AssertionError("every call is played back")


def outcome_of(entry: Entry, record: Record, run: Run) -> str:
    recorded, new = playback_of(record, run.prompts), []

    def play(*question: Any) -> Call:
        if not (call := recorded(*question)):
            new.append(question)
        return call or {**record["calls"][0], "reply": "", "finish": "length"}

    row = inputs_of(record) | {"answer": record["expected"]}
    lm = build_lm(ModelSettings(run.settings["model"]["name"]), _NoModel())
    with dspy.context(lm=lm, disable_history=True, tocad_scoring=True):
        again, _ = run_row(Item(entry, 0, row, playback=play))
    if again and (again["answer"], again["verified"]) == (record["answer"], record["verified"]):
        return _OUTCOMES[bool(new)]
    return _OUTCOMES[2 if again and again["answer"] == record["answer"] else 3]


def entries_of(run: Run) -> Iterator[Entry]:
    tasks = list(next(iter(run.settings["programs"].values()))["rows"])
    if run.settings["kind"] == "stages":
        yield from stage_entries(["tocad"], tasks, shot_counts=None, seed=0)
    elif run.settings["kind"] == "ablation":
        yield from (Entry(name, program, 0) for name, program in variants().items())
    elif (saved := run.folder / "program.json").exists():
        yield from loaded_entries(None, [saved], tasks, shots=None, seed=0)
    else:
        for name, described in run.settings["programs"].items():
            if (example := ROOT / "examples" / f"{name}.py").exists():
                yield from entries_for(f"{example}:{name}", tasks)
            else:
                yield from entries_for(name, tasks, shots=described["shots"] if takes_shots(name) else None)


def main(names: list[str]) -> None:
    table = [["run", "task", *_OUTCOMES]]
    folders = (path.parent for name in names or ["."] for path in (ROOT / "results" / name).glob("**/settings.json"))
    for run in map(read_run, sorted(folders)):
        rows = ((entry, record) for entry in entries_of(run) for record in run.records_of(entry.name))
        counts = Counter((record["task"], outcome_of(entry, record, run)) for entry, record in rows)
        for task in dict.fromkeys(task for task, _ in counts):
            table.append([run.folder.name, task, *(str(counts[task, outcome]) for outcome in _OUTCOMES)])
    print(aligned(table))


if __name__ == "__main__":
    main(sys.argv[1:])
