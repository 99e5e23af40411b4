"""What all our modules share, so that they behave as DSPy users expect."""

import inspect
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any

import dspy

from tocad.programs.saved import check_fits
from tocad.threads import in_thread


class Program(dspy.Module):
    """A subclass writes `forward` alone, and gets `acall` and typed arguments from it."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "forward" not in vars(cls) or "__call__" in vars(cls):
            return
        inherited = cls.__call__

        @wraps(cls.forward, assigned=("__annotations__",))
        def __call__(self: Program, *args: Any, **inputs: Any) -> Any:
            return inherited(self, *args, **inputs)

        # `dspy.Tool` reads a module's arguments from `__call__`, where DSPy's own takes anything.
        named = [one for one in inspect.signature(cls.forward).parameters.values() if one.kind != one.VAR_KEYWORD]
        __call__.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
        cls.__call__ = __call__

    async def aforward(self, *args: Any, **inputs: Any) -> Any:
        return await in_thread(lambda: type(self).forward(self, *args, **inputs))

    def load_state(self, state: dict[str, Any], **options: Any) -> None:
        check_fits(state, self, type(self).__name__)
        super().load_state(state, **options)
        self._unused_state = {name: state[name] for name in state.keys() - {"metadata", *dict(self.named_parameters())}}

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        """What a loaded file held for predictors that this program lacks is saved again, unchanged."""
        return {**vars(self).get("_unused_state", {}), **super().dump_state(json_mode)}


class Frozen(dspy.Module):
    """Steps that optimizers and `save` leave alone, and that a saved program therefore need not have."""

    def __init__(self, **steps: dspy.Module) -> None:
        super().__init__()
        for name, step in steps.items():
            setattr(self, name, step)
        self._compiled = True  # DSPy's mark for such a part


def with_its_lm(module: dspy.Module) -> AbstractContextManager[None]:
    """`set_lm` does not reach a frozen part, so that follows the module's other steps."""
    own = [predictor.lm for predictor in module.predictors()]
    context: AbstractContextManager[None] = dspy.context(**({"lm": own[0]} if own and all(own) else {}))
    return context
