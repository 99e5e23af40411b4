"""Answering a program from a stored row's calls, in place of the models."""

import threading

from tocad.evals.harness.run_folder import Json, Record
from tocad.models.backend import Turn, without_system_role
from tocad.models.call_log import Call, Playback, Prompts, messages_of

_OUTPUTS = ("answer", "verified", "stages", "error")


def playback_of(record: Record, prompts: Prompts) -> Playback:
    """Each call answers once."""
    unused, lock = list(record["calls"]), threading.Lock()

    def play(lm_name: str, turns: list[Turn], options: Json) -> Call | None:
        with lock:
            for place, call in enumerate(unused):
                is_alike = call["lm"] == lm_name and call["options"] in (options, None)
                if is_alike and messages_of(call, prompts) in (turns, without_system_role(turns)):
                    return unused.pop(place)
        return None

    return play


def has_same_outputs(record: Record, other: Record | None) -> bool:
    return other is not None and all(record.get(key) == other.get(key) for key in _OUTPUTS)
