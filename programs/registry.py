"""Our programs, by the names that the commands use."""

from importlib import import_module
from typing import Any, NamedTuple


class Listing(NamedTuple):
    path: str
    """`module.Class`, imported on use so that `--help` stays quick."""
    shots: int
    """Demos per prompt, by default."""
    set_by: str | None = None
    """The keyword through which `--shots` reaches it: `shots` takes a number, `demos` train rows."""
    options: dict[str, Any] | None = None


PROGRAMS = {
    "tocad": Listing("tocad.ToCAD", 4, set_by="shots"),
    "tocad-plus": Listing("plus.ToCADPlus", 13),
    "tocad-paper": Listing("paper.PaperToCAD", 0),
    "direct": Listing("baselines.Direct", 0, set_by="demos"),
    "fs1": Listing("baselines.FewShot", 1, options={"shots": 1}),
    "fs4": Listing("baselines.FewShot", 4, options={"shots": 4}),
    "cot": Listing("baselines.CoT", 0),
    "cute": Listing("cute.Cute", 4),
    "direct-recased": Listing("baselines.Direct", 0, set_by="demos", options={"recase": True}),
    "cot-recased": Listing("baselines.CoT", 0, options={"recase": True}),
}


def build_program(name: str, **options: Any) -> Any:
    listing = PROGRAMS[name]
    module, _, attribute = listing.path.partition(".")
    return getattr(import_module(f"tocad.programs.{module}"), attribute)(**(listing.options or {}), **options)
