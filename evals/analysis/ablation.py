"""ToCAD+ whole, and with each of its parts left out."""

from collections.abc import Sequence

from tocad.errors import ToCADError
from tocad.programs.casing import RECASING
from tocad.programs.plus import PARTS, ToCADPlus


def variants(parts: Sequence[str] | None = None) -> dict[str, ToCADPlus]:
    known = (*PARTS, RECASING)
    programs = {"tocad-plus": ToCADPlus()}
    for part in parts or known:
        if part not in known:
            raise ToCADError(f"unknown part {part!r}: choose from {', '.join(known)}")
        programs[f"no {part}"] = program = ToCADPlus(recase=part != RECASING)
        program.prompts.options.left_out = frozenset({part})
    return programs
