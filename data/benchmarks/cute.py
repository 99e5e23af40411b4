"""CUTE, the paper's test set: fetched once, checked and cached, or read from the user's own copy."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pooch

from tocad.data.rows import Record, checked_row
from tocad.errors import ToCADError
from tocad.files import cache_folder
from tocad.terminal import say

CREDIT = "CUTE (Edman, Schmid and Fraser 2024; MIT licence; github.com/Leukas/CUTE)"
_URL = "https://raw.githubusercontent.com/Leukas/CUTE/8db264aac392bbf6e3864fefcaef0baf08df3117/data"
_SHA256 = {
    "del_char": "c83b2afa2997303b733770b7aa796b7ed9ba10e30f61fde67097ac8d923b1805",
    "ins_char": "9977f6210655b2c72bca619e1cf690dcc43cf2ce7cf5daed80b749b18568553a",
    "sub_char": "96ca0acfe79c685b011d33a465d587e2ee1db3845f208aa0da1b45c835387e68",
    "swap_char": "021b86699458dfe84653db4c99fcd464a596f7893e120a33985b3e341a9fd260",
}


class _File(NamedTuple):
    name: str
    columns: tuple[str, ...]
    """What `input1`, `input2` and so on hold."""


_FILES = {
    "deletion": _File("del_char", ("target", "word")),
    "insertion": _File("ins_char", ("new", "target", "word")),
    "substitution": _File("sub_char", ("target", "new", "word")),
    "swap": _File("swap_char", ("target", "new", "word")),
}


def downloaded_file(task: str) -> Path:
    if task not in _FILES:
        raise ToCADError(f"CUTE has no {task} task: leave out --data to use generated words")
    name = _FILES[task].name
    path = cache_folder() / "cute" / f"{name}.tsv"
    url = f"{os.environ.get('TOCAD_CUTE_URL', _URL).rstrip('/')}/{path.name}"
    if not path.is_file():
        say(f"Downloading {path.name} of {CREDIT}")
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, _SHA256[name], path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=30))
    except OSError as error:
        raise ToCADError(f"cannot download {url} ({error}); with a copy on disk, use --data FOLDER") from error
    except ValueError as error:
        raise ToCADError(f"{url} does not have the expected SHA-256 hash, so it was not used") from error
    return path


def file_in(folder: Path, task: str) -> Path:
    name = f"{_FILES[task].name if task in _FILES else task}.tsv"
    if found := [file for file in folder.iterdir() if file.name.lower() == name]:
        return found[0]
    raise ToCADError(f"{folder} has no {name}: give a file, or a folder of CUTE's files")


def with_our_columns(path: Path, records: list[Record]) -> list[Record]:
    """CUTE's files share one header, so the name tells the task, or failing that the labels."""
    width = sum(name.startswith("input") for name in records[0][1])
    fitting = [task for task, file in _FILES.items() if len(file.columns) == width]
    named = [task for task in fitting if _FILES[task].name in path.name.lower()]
    scores = {task: _agreeing(_renamed(task, records[:50])) for task in fitting}
    best = named or [task for task in fitting if scores[task] == max(scores.values()) > 0]
    if len(best) != 1:
        known = ", ".join(file.name for file in _FILES.values())
        raise ToCADError(f"{path} has CUTE's header, but neither its name nor its labels tell one of {known}")
    return _renamed(best[0], records)


def _renamed(task: str, records: list[Record]) -> list[Record]:
    names = {f"input{place}": name for place, name in enumerate(_FILES[task].columns, 1)}
    return [(line, {names.get(k, k): v for k, v in cells.items()} | {"task": task}) for line, cells in records]


def _agreeing(records: list[Record]) -> int:
    count = 0
    for _, cells in records:
        with suppress(ToCADError):
            count += checked_row(cells)["answer"] == cells.get("label")
    return count
