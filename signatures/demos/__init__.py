"""The built-in demos, which stand in the TOML files here. A list in a demo holds the lines of one text.

Where some demos of a form are `brief`, a first try shows only those.
"""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

Demo = dict[str, Any]


def demos_of(prompt: str) -> list[Demo]:
    return [dict(demo) for demo in all_demos()[prompt]]


@cache
def all_demos() -> dict[str, list[Demo]]:
    texts = (file.read_text("utf-8") for file in files(__name__).iterdir() if file.name.endswith(".toml"))
    return {name: list(map(_with_lines, demos)) for text in texts for name, demos in tomllib.loads(text).items()}


def _with_lines(demo: Demo) -> Demo:
    return {name: "\n".join(value) if isinstance(value, list) else value for name, value in demo.items()}
