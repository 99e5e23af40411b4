"""The built-in demos, which stand in the TOML files here. A list in a demo holds the lines of one text.

Where some demos of a form are `brief`, a first try shows only those.
"""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

Demo = dict[str, Any]
_GENERATED = "scripts.toml"


def demos_of(prompt: str) -> list[Demo]:
    return [dict(demo) for demo in (*written_demos()[prompt], *_demos_in(_GENERATED).get(prompt, ()))]


@cache
def written_demos() -> dict[str, list[Demo]]:
    """Without the generated ones, whose words stay in their train split."""
    names = (file.name for file in files(__name__).iterdir() if file.name.endswith(".toml"))
    return {prompt: demos for name in names if name != _GENERATED for prompt, demos in _demos_in(name).items()}


@cache
def _demos_in(name: str) -> dict[str, list[Demo]]:
    lists = tomllib.loads(files(__name__).joinpath(name).read_text("utf-8"))
    return {prompt: list(map(_with_lines, demos)) for prompt, demos in lists.items()}


def _with_lines(demo: Demo) -> Demo:
    return {name: "\n".join(value) if isinstance(value, list) else value for name, value in demo.items()}
