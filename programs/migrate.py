"""From a saved program of any format to today's. No other code knows the earlier ones. See docs/formats.md."""

import re
from typing import Any

import dspy

from tocad.errors import ToCADError
from tocad.terminal import say

FORMAT = 7
State = dict[str, Any]

_OPTIONS = "prompts.options"
# What formats 1 to 3 called each predictor. They saved no others.
_STAGES = {
    "spell": ("atomize.spell", "spell"),
    "edit": ("manipulate.edit", "edit"),
    **{name: (f"reconstruct.{name}", name) for name in ("join", "glue", "spell_back", "tally", "count")},
}
_OTHER_STEPS = {
    "direct.solve": "solve.direct.solve",
    "one_line": "solve.texts.join",
    "related": "solve.related",
}
_RETIRED = re.compile(r"others\.(solve\.|read$)|prompts\.(read_request|restate|fits)$")
_IN_EVERY_FORMAT = ("spell_back", "edit")


def upgrade_program(saved: State, program: dspy.Module) -> State:
    """Predictors of ours get today's names, and one that the file lacks keeps its default."""
    state, parameters = dict(saved), dict(program.named_parameters())
    for path, options in parameters.items():
        if not (path.endswith(_OPTIONS) and type(options).__module__.startswith("tocad.")):
            continue
        owner = path.removesuffix(_OPTIONS)
        own = {
            name.removeprefix(f"{owner}prompts."): name for name in parameters if name.startswith(f"{owner}prompts.")
        }
        if path not in state:
            _rename(state, owner, own, parameters)
        for name, its_path in own.items():
            if its_path not in state and name not in _IN_EVERY_FORMAT:
                state[its_path] = parameters[its_path].dump_state()
    return state


def warn_of_retired_prompts(upgraded: State) -> None:
    if tuned := [name for name, state in upgraded.items() if _RETIRED.search(name) and state.get("demos")]:
        say(f"warning: the tuned prompts {', '.join(tuned)} belong to steps that no longer exist: tune again")


def upgrade_predictor(saved: State, built_in: list[dict[str, str]]) -> State:
    """One predictor's state, given the demos that it has today."""
    state = dict(saved)
    version = state.pop("format", 2)  # formats 1 and 2 had no mark here
    if version > FORMAT:
        raise ToCADError("the program was saved by a later release: upgrade tocad")
    if version < FORMAT and "examples" in state:
        # Earlier formats had no demos for some forms of a question, such as alternating case.
        known = {None, *(demo.get("form") for demo in state["examples"])}
        state["examples"] = [*state["examples"], *(demo for demo in built_in if demo.get("form") not in known)]
    return state


def _rename(state: State, owner: str, own: dict[str, str], parameters: State) -> None:
    """`owner` is the path of a module with prompts, and `own` has the path of each of those."""
    if owner.endswith("editor."):  # an Ask held the other steps itself, and its editor among them
        ask = owner.removesuffix("editor.")
        for old in [name for name in state if name.startswith(f"{ask}solve.") or name == f"{ask}read"]:
            rest = old.removeprefix(ask)
            new = rest.removeprefix("solve.editor.") if rest.startswith("solve.editor.") else f"others.{rest}"
            state[owner + new] = state.pop(old)
    # A stage that was given to a program had some of its predictors saved as that program's own.
    program = owner.removesuffix("atomize.").removesuffix("reconstruct.")
    options: State = {"route_order": []}
    for name, path in own.items():
        olds = [owner + old for old in _STAGES.get(name, ())] + [
            f"{owner}others.{_OTHER_STEPS.get(name)}",
            program + name,
        ]
        if found := [old for old in olds if old in state and old not in parameters]:
            state[path] = state.pop(found[0])
            its = state[path].get("options", {})  # each stage kept them in its first predictor
            options = its | options | {"route_order": [*options["route_order"], *its.get("route_order", ())]}
    state[owner + _OPTIONS] = options | {"route_order": list(dict.fromkeys(options["route_order"]))}
