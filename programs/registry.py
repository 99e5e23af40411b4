"""Our programs, by the names that the commands use."""

from importlib import import_module
from typing import Any, NamedTuple

MAX_SAMPLES = 1_000
"""Of `cot-vote`."""


class Listing(NamedTuple):
    path: str
    """`folder.module.Class`, imported on use so that `--help` stays quick."""
    shots: int
    """Demos per prompt, by default."""
    set_by: str | None = None
    """The keyword through which `--shots` reaches it: `shots` takes a number, `demos` train rows."""
    options: dict[str, Any] | None = None


PROGRAMS = {
    "tocad": Listing("programs.tocad.ToCAD", 4, set_by="shots"),
    "tocad-plus": Listing("programs.plus.ToCADPlus", 13),
    "tocad-paper": Listing("programs.paper.PaperToCAD", 0),
    "direct": Listing("programs.baselines.Direct", 0, set_by="demos"),
    "fs1": Listing("programs.baselines.FewShot", 1, options={"shots": 1}),
    "fs4": Listing("programs.baselines.FewShot", 4, options={"shots": 4}),
    "cot": Listing("programs.baselines.CoT", 0),
    "cot-vote": Listing("programs.baselines.CoTVote", 0),
    "pot": Listing("evals.program_of_thought.ProgramOfThought", 0),
    "cute": Listing("programs.cute.Cute", 4),
    "direct-recased": Listing("programs.baselines.Direct", 0, set_by="demos", options={"recase": True}),
    "cot-recased": Listing("programs.baselines.CoT", 0, options={"recase": True}),
}


def build_program(name: str, **options: Any) -> Any:
    listing = PROGRAMS[name]
    module, _, attribute = listing.path.rpartition(".")
    return getattr(import_module(f"tocad.{module}"), attribute)(**(listing.options or {}), **options)
