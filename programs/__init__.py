"""The DSPy modules. They never import `data`, `evals` or torch, so they cannot reach a true answer."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any


def _from_present_home(module: str, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{module}"), name)


# Programs that release 0.1 saved whole (`save_program=True`) name their classes by these modules.
for _former, _present in {"method": "tocad", "step": "calls.step"}.items():
    _alias = sys.modules[f"{__name__}.{_former}"] = ModuleType(f"{__name__}.{_former}")
    vars(_alias)["__getattr__"] = partial(_from_present_home, _present)
