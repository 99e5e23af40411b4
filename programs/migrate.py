"""From a saved program of any format to today's. No other code knows the earlier ones. See docs/formats.md."""

from typing import Any

from tocad.errors import ToCADError

FORMAT = 3


def upgrade_step(saved: dict[str, Any], built_in: list[dict[str, str]]) -> dict[str, Any]:
    """One predictor's state, given the demos that it has today.

    It is done for each predictor, since that is all that DSPy calls when a user's program holds one of ours.
    """
    state = dict(saved)
    version = state.pop("format", 2)  # formats 1 and 2 had no mark here
    if version > FORMAT:
        raise ToCADError("the program was saved by a later release: upgrade tocad")
    if version < 3 and "examples" in state:
        # Earlier formats had no demos for some forms of a question, such as alternating case.
        known = {None, *(demo.get("form") for demo in state["examples"])}
        state["examples"] = [*state["examples"], *(demo for demo in built_in if demo.get("form") not in known)]
    return state
