"""ToCAD+ whole, and with each of its parts left out."""

from collections.abc import Sequence

from tocad.errors import ToCADError
from tocad.programs.plus import PARTS, ToCADPlus

_RECASING = "recasing"  # all of it: capitals, two cases and alternating case


def variants(parts: Sequence[str] | None = None) -> dict[str, ToCADPlus]:
    known = (*PARTS, _RECASING)
    programs = {"tocad-plus": ToCADPlus()}
    for part in parts or known:
        if part not in known:
            raise ToCADError(f"unknown part {part!r}: choose from {', '.join(known)}")
        programs[f"no {part}"] = program = ToCADPlus(recase=part != _RECASING)
        program._left_out = frozenset({part})
    return programs
