"""Every program, by the name that the commands use."""

from importlib import import_module
from typing import Any, NamedTuple


class Entry(NamedTuple):
    path: str
    """`module.Class`, imported on use so that `--help` stays quick."""
    shots: int
    """Demos per prompt, by default."""
    set_by: str | None = None
    """The keyword through which `--shots` reaches it: `shots` takes a number, `demos` train rows."""
    options: dict[str, Any] | None = None


PROGRAMS = {
    "tocad": Entry("method.ToCAD", 4, set_by="shots"),
    "tocad-plus": Entry("plus.ToCADPlus", 12),
    "direct": Entry("baselines.Direct", 0, set_by="demos"),
    "fs1": Entry("baselines.FewShot", 1, options={"shots": 1}),
    "fs4": Entry("baselines.FewShot", 4, options={"shots": 4}),
    "cot": Entry("baselines.CoT", 0),
}


def build_program(name: str, **options: Any) -> Any:
    entry = PROGRAMS[name]
    module, _, attribute = entry.path.partition(".")
    return getattr(import_module(f"tocad.programs.{module}"), attribute)(**(entry.options or {}), **options)
