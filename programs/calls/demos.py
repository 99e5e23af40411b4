"""Dataset rows as demos. `LabeledFewShot` and `BootstrapFewShot` hand them to every predictor as they are."""

from collections.abc import Mapping
from typing import Any

from tocad.programs.inputs import question_for
from tocad.signatures.tasks import KNOWN_TASKS, worded_as


def is_solved_row(demo: Mapping[str, Any]) -> bool:
    """A bootstrapped demo is a call's own question and reply, even where its fields are named like a row's."""
    if "task" not in demo or demo.get("augmented"):
        return False
    wording = KNOWN_TASKS.get(worded_as(demo["task"], demo))
    return wording is not None and all(name in demo for name in (*wording.inputs, "answer"))


def solved_demo(row: Mapping[str, Any]) -> dict[str, str]:
    task = worded_as(row["task"], row)
    return {"task": str(task), "question": question_for(task, row), "answer": f'"{row["answer"]}"'}
