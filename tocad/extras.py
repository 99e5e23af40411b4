"""The packages that only local models need."""

from collections.abc import Iterable
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec

from tocad.errors import ToCADError

_LOCAL = ("torch", "transformers", "accelerate", "safetensors")


def need_local_extra() -> None:
    if missing := [name for name in _LOCAL if find_spec(name) is None]:
        remedy = 'in a clone, pip install ".[local]". Or name an API model, as --model openai/NAME'
        raise ToCADError(f"a local model needs the `local` extra, and {missing[0]} is not installed: {remedy}")


def versions_of(packages: Iterable[str]) -> dict[str, str]:
    """Of those that are installed."""
    found = {}
    for name in packages:
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            continue
    return found
