"""Whether a saved state belongs to a program."""

from typing import Any

from tocad.errors import ToCADError
from tocad.programs.migrate import upgrade_program
from tocad.programs.registry import PROGRAMS, build_program


def named_owner(state: dict[str, Any]) -> str | None:
    """The program's name, which `tocad optimize` saves with it."""
    owner = state.get("metadata", {}).get("tocad", {}).get("program")
    return owner if isinstance(owner, str) else None


def check_fits(state: dict[str, Any], program: Any, name: str, source: object = "the file") -> None:
    if not _fits(state, program):
        ours = " or ".join(known for known in PROGRAMS if _fits(state, build_program(known)))
        predictors = ", ".join(key for key in state if key != "metadata") or "none"
        owner = named_owner(state) or ours or f"another program (its predictors: {predictors:.200})"
        raise ToCADError(f"{source} holds {owner}, and is not a saved {name} program")


def _fits(state: dict[str, Any], program: Any) -> bool:
    try:
        state = upgrade_program(state, program)
        return all(
            len(state[name]["signature"]["fields"]) == len(predictor.signature.fields)
            for name, predictor in program.named_predictors()
        )
    except (KeyError, TypeError, AttributeError):
        return False
