"""ToCAD+ whole, and with each of its parts left out."""

from tocad.programs.plus import PARTS, ToCADPlus


def variants() -> dict[str, ToCADPlus]:
    programs = {"tocad-plus": ToCADPlus()}
    for part in PARTS:
        programs[f"no {part}"] = program = ToCADPlus()
        program._parts -= {part}
    return programs
