"""Writing a report's files. An earlier report is replaced whole, and no other file is touched."""

import hashlib
import json
from pathlib import Path

from tocad.errors import ToCADError
from tocad.files import as_bytes, write_atomically, write_json

_MANIFEST = ".tocad-report.json"


def replace_report(folder: Path, files: dict[str, bytes | str]) -> None:
    """A file is ours if it is as we wrote it, which the manifest tells by its hash."""
    contents = {name: as_bytes(content) for name, content in files.items()}
    hashes = {name: _hash(content) for name, content in contents.items()}
    known = _known_hashes(folder) + list(hashes.items())
    present = {path.name: path for path in folder.iterdir()} if folder.is_dir() else {}
    named = {name: present[name] for name in dict(known) if name in present and present[name].is_file()}
    ours = {name for name, path in named.items() if (name, _hash(path.read_bytes())) in known}
    if theirs := [name for name in contents if name not in ours and (folder / name).exists()]:
        raise ToCADError(
            f"{folder / theirs[0]} is not as a report wrote it, and would be lost: move it, or use another --out"
        )
    write_json(folder / _MANIFEST, known)  # old and new alike, in case the writing is cut short
    for name, content in contents.items():
        write_atomically(folder / name, content)
    for name in ours - contents.keys():
        (folder / name).unlink()
    write_json(folder / _MANIFEST, list(hashes.items()))


def _known_hashes(folder: Path) -> list[tuple[str, str]]:
    try:
        return [(str(name), str(value)) for name, value in json.loads((folder / _MANIFEST).read_bytes())]
    except (FileNotFoundError, ValueError, TypeError):
        return []


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
