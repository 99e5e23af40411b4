"""What all our modules share, so that they behave as DSPy users expect."""

import inspect
from functools import wraps
from typing import Any

import dspy

from tocad.programs.migrate import upgrade_program, warn_of_retired_prompts
from tocad.programs.saved import check_fits
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS
from tocad.threads import in_thread

_load_by_name = dspy.Module.load_state


def _load_upgraded(program: dspy.Module, state: dict[str, Any], **options: Any) -> None:
    _load_by_name(program, state := upgrade_program(state, program), **options)
    warn_of_retired_prompts(state)


# DSPy looks each predictor's name up in the file, and asks none of the modules on the way. So a user's program that
# holds ours can be upgraded nowhere else. The state of a program that holds none of ours passes through as it is.
dspy.Module.load_state = _load_upgraded


class Program(dspy.Module):
    """A subclass writes `forward` alone, and gets `acall` and typed arguments from it."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "forward" not in vars(cls) or "__call__" in vars(cls):
            return
        inherited = cls.__call__

        @wraps(cls.forward, assigned=())
        def __call__(self: Program, *args: Any, **inputs: Any) -> Any:
            return inherited(self, *args, **inputs)

        # `dspy.Tool` reads a module's arguments from `__call__`, where DSPy's own takes anything.
        given = inspect.signature(cls.forward).parameters
        named = {name: one for name, one in given.items() if one.kind != one.VAR_KEYWORD}
        for name in (name for task in BUILT_IN_TASKS for name in KNOWN_TASKS[task].inputs if "others" in given):
            named.setdefault(name, inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default="", annotation=str))
        __call__.__signature__ = inspect.Signature(list(named.values()))  # type: ignore[attr-defined]
        __call__.__annotations__ = {name: one.annotation for name, one in named.items() if one.annotation != one.empty}
        cls.__call__ = __call__

    async def aforward(self, *args: Any, **inputs: Any) -> Any:
        return await in_thread(lambda: type(self).forward(self, *args, **inputs))

    def load_state(self, state: dict[str, Any], **options: Any) -> None:
        check_fits(state, self, type(self).__name__)
        state = upgrade_program(state, self)
        super().load_state(state, **options)
        self._unused_state = {name: state[name] for name in state.keys() - {"metadata", *dict(self.named_parameters())}}

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        """What a loaded file held for predictors that this program lacks is saved again, unchanged."""
        return {**vars(self).get("_unused_state", {}), **super().dump_state(json_mode)}
