"""CUTE, the paper's test set: fetched once, checked and cached, or read from the user's own copy.

EXECUTE's files have the same names and columns.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import regex

from tocad.data.benchmarks.download import downloaded
from tocad.data.rows import Record, at, checked_row
from tocad.data.tasks import Row, data_of, solved_row
from tocad.errors import ToCADError
from tocad.files import cache_folder
from tocad.text import nfc

CREDIT = "CUTE (Edman, Schmid and Fraser 2024; MIT licence; github.com/Leukas/CUTE)"
_URL = "https://raw.githubusercontent.com/Leukas/CUTE/8db264aac392bbf6e3864fefcaef0baf08df3117/data"
_SHA256 = {
    "contains_char": "bbdcc14954df8d2f748da1e82ead3cd594f89c8611de167af562ab23d2df4086",
    "contains_char_rand": "ce9e702373182231a66b72cf549701f0a039072c4dc798c50b255e2c7778a6d7",
    "contains_word": "f6bb4f50f383a1c67a26452952333b6d475803d09a136f5e365d12207eb1c268",
    "del_char": "c83b2afa2997303b733770b7aa796b7ed9ba10e30f61fde67097ac8d923b1805",
    "del_char_rand": "c08735ac9246155cf3a3ff6b2b2383f55200c3dca129653ca9b340a9be201725",
    "del_word": "777a56b27c9581c4c664b80abd4dc8b03e80f9acee2126c570f04efa3075580d",
    "ins_char": "9977f6210655b2c72bca619e1cf690dcc43cf2ce7cf5daed80b749b18568553a",
    "ins_char_rand": "5cab930eab6c561751013ff60c95b6ea91ac5aa33e6b8beafa3ac0398b2cd52f",
    "ins_word": "01f15e16f5ebbe96b54b12df39f9b4539c7fb9365c06c23f9c3bf147889ff5a1",
    "orth": "e7e8d34c3926636a32d1ca07ad84287f02c6bdf22888858ba6ec5d72945594fd",
    "sem": "cc1d5a7f323c41dc82d961b336e723bcce5b7ecd49364a22f79b7baa3faaed42",
    "spell": "346ea707e7f22375c73da6cd0902d29ee0ba2fe68bff671798003fb5d18ced8d",
    "spell_inverse": "b7f8cf065070cb6bfc605a4164aeb135fb89f50fc16d9cf4a56a6dde301eeed9",
    "spell_inverse_rand": "186928f3ba2d06798fec9fab0ec76bc6cd00aeda85c020b19f337bfb1f954326",
    "spell_rand": "4cc5e4c54529a4485122e6b031d29a2889f50da71549b544ae7243648ec50e22",
    "sub_char": "96ca0acfe79c685b011d33a465d587e2ee1db3845f208aa0da1b45c835387e68",
    "sub_char_rand": "8b87e1aa9eaa6160e91b2d6c8eb3c40ce3a89c25cae3b36f41b63f52b72a8f54",
    "sub_word": "3297c889a2e6d702cfd7c00e0d76b74c32d274fb56a7fcc585962cb4ee8cc5fd",
    "swap_char": "021b86699458dfe84653db4c99fcd464a596f7893e120a33985b3e341a9fd260",
    "swap_char_rand": "d570cda1a99b5b0c5577ef7b348cb1b4db49f1a18f9f60518bde2ec72e3e72dd",
    "swap_word": "80b3ee77cd304d3b91c61ecf70dbff8dd8d8b062d8c13c71cf8172f1e35de6d3",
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
    "spell": _File("spell", ("word",)),
    "spell_inverse": _File("spell_inverse", ("spelling",)),
    "contains_char": _File("contains_char", ("target", "word")),
    "contains_word": _File("contains_word", ("item", "sentence")),
    "orth": _File("orth", ("word", "first", "second")),
    "sem": _File("sem", ("word", "first", "second")),
    "del_word": _File("del_word", ("item", "sentence")),
    "ins_word": _File("ins_word", ("other", "item", "sentence")),
    "sub_word": _File("sub_word", ("item", "other", "sentence")),
    "swap_word": _File("swap_word", ("item", "other", "sentence")),
}
NAMES = {"cute": "", "cute-random": "_rand"}
"""What `--data` calls its two sets, and how their files' names end."""
_VIRAMA = regex.compile(r"\p{ccc=Virama}")


def tasks_of(name: str) -> list[str]:
    return [task for task, file in _FILES.items() if file.name + NAMES[name] in _SHA256]


def tasks_in(folder: Path) -> list[str]:
    present = {file.name.lower() for file in folder.iterdir()}
    if tasks := [task for task, file in _FILES.items() if f"{file.name}.tsv" in present]:
        return tasks
    raise ToCADError(f"{folder} has none of CUTE's files, such as del_char.tsv")


def downloaded_file(task: str, of: str = "cute") -> Path:
    if task not in tasks_of(of):
        raise ToCADError(f"CUTE has no {task} task in {of}, only {', '.join(tasks_of(of))}")
    name = _FILES[task].name + NAMES[of]
    path = cache_folder() / "cute" / f"{name}.tsv"
    url = f"{os.environ.get('TOCAD_CUTE_URL', _URL).rstrip('/')}/{path.name}"
    return downloaded(url, _SHA256[name], path, CREDIT, "with a copy on disk, use --data FOLDER")


def file_in(folder: Path, task: str) -> Path:
    name = f"{_FILES[task].name if task in _FILES else task}.tsv"
    if found := [file for file in folder.iterdir() if file.name.lower() == name]:
        return found[0]
    raise ToCADError(f"{folder} has no {name}: give a file, or a folder of a benchmark's files")


def rows_of(path: Path, records: list[Record]) -> list[Row]:
    rows = []
    for where, cells in _renamed(_task_of(path, records), records):
        with at(path, where):
            # EXECUTE ends a letter after a virama, where Unicode now goes on. Its label then stands.
            if cells.get("label") and _VIRAMA.search(cells.get("word", "")):
                rows.append(solved_row(cells["task"], cells) | {"answer": nfc(cells["label"])})
            else:
                rows.append(checked_row(cells))
    return rows


def _task_of(path: Path, records: list[Record]) -> str:
    """The files share one header, so the name tells the task, or failing that the labels."""
    width = sum(name.startswith("input") for name in records[0][1])
    fitting = [task for task, file in _FILES.items() if len(file.columns) == width]
    named = [task for task in fitting if _is_named(path, _FILES[task].name)]
    scores = {task: _agreeing(_renamed(task, records[:50])) for task in fitting if data_of(task).truth}
    best = named or [task for task in scores if scores[task] == max(scores.values()) > 0]
    if len(best) != 1:
        known = ", ".join(file.name for file in _FILES.values())
        raise ToCADError(f"{path} has CUTE's header, but neither its name nor its labels tell one of {known}")
    return best[0]


def _is_named(path: Path, name: str) -> bool:
    """A short name must stand as a word, since "north" and "assembly" hold one."""
    pattern = name if "_" in name else rf"(?<![a-z]){name}(?![a-z]|_inverse)"
    return bool(regex.search(pattern, path.name.lower()))


def _renamed(task: str, records: list[Record]) -> list[Record]:
    names = {f"input{place}": name for place, name in enumerate(_FILES[task].columns, 1)}
    return [(line, {names.get(k, k): v for k, v in cells.items()} | {"task": task}) for line, cells in records]


def _agreeing(records: list[Record]) -> int:
    count = 0
    for _, cells in records:
        with suppress(ToCADError):
            count += checked_row(cells)["answer"] == cells.get("label")
    return count
