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
    if not _predictors_in(state, program):
        counts = {known: _predictors_in(state, build_program(known)) for known in PROGRAMS}
        ours = " or ".join(known for known, count in counts.items() if 0 < count == max(counts.values()))
        predictors = ", ".join(key for key in state if key != "metadata") or "none"
        owner = named_owner(state) or ours or f"another program (its predictors: {predictors:.200})"
        raise ToCADError(f"{source} holds {owner}, and is not a saved {name} program")


def _predictors_in(saved: dict[str, Any], program: Any) -> int:
    """How many of the program's it holds; 0 if any does not fit. A default that fills a gap does not count."""
    try:
        state = upgrade_program(saved, program)
        named = program.named_predictors()
        if any(len(state[name]["signature"]["fields"]) != len(one.signature.fields) for name, one in named):
            return 0
    except (KeyError, TypeError, AttributeError):
        return 0
    return sum(any(state[name] is one for one in saved.values()) for name, _ in named) if named else 1
