"""Dataset rows as demos. `LabeledFewShot` and `BootstrapFewShot` hand them to every predictor as they are."""

from collections.abc import Mapping
from typing import Any

from tocad.programs.inputs import question_for
from tocad.signatures.tasks import WORDINGS


def is_solved_row(demo: Mapping[str, Any]) -> bool:
    wording = WORDINGS.get(demo.get("task", ""))
    return wording is not None and all(name in demo for name in (*wording.inputs, "answer"))


def solved_demo(row: Mapping[str, Any]) -> dict[str, str]:
    return {"task": row["task"], "question": question_for(row["task"], row), "answer": f'"{row["answer"]}"'}
